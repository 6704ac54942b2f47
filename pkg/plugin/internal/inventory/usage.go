package inventory

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/pkg/errors"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/older"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

const (
	// A network policy makes every request hang, so all of them together have a limit too.
	statusTimeout, usageTimeout = 6 * time.Second, 10 * time.Second
	requestsAtOnce              = 32
)

// answer is what a server has said. A pool's volumes share one.
type answer struct {
	status   *serverapi.Status
	contents *serverapi.Contents
}

// of returns a volume's part of it, or nil.
func (a *answer) of(o volume.Objects) *serverapi.Status {
	if a == nil || a.status == nil {
		return nil
	}
	status := *a.status
	if o.Pooled() {
		found := a.contents.Find(o.Identity)
		if found == nil {
			return nil
		}
		own := found.Status()
		status.BytesUsed, status.BytesFree, status.InodesUsed, status.InodesFree = own.BytesUsed, own.BytesFree, own.InodesUsed, own.InodesFree
	}
	return &status
}

// AddUsage asks each server that serves for its status, through the API server.
func (r *Reader) AddUsage(ctx context.Context, volumes []*Volume) {
	servers := map[types.NamespacedName]question{}
	for _, v := range volumes {
		if v.Objects != nil {
			servers[v.Objects.Server] = question{v.Objects.ServerObjects, volume.NameOf(v.Claim).String()}
		}
	}
	answers := r.askAll(ctx, servers)
	for _, v := range volumes {
		if v.Objects != nil {
			v.Status = answers[v.Objects.Server].of(*v.Objects)
		}
	}
}

// question has a server, and what a note calls it by.
type question struct {
	volume.ServerObjects
	subject string
}

func (r *Reader) askAll(ctx context.Context, servers map[types.NamespacedName]question) map[types.NamespacedName]*answer {
	ctx, cancel := context.WithTimeout(ctx, usageTimeout)
	defer cancel()
	var group errgroup.Group
	group.SetLimit(requestsAtOnce)
	answers := map[types.NamespacedName]*answer{}
	for name, q := range servers {
		switch {
		case !q.Serves():
		case volume.RunsFormerServer(q.Deployment):
			r.miss("Usage is not shown for servers that are still OpenEBS's, which do not report it")
		default:
			header, err := r.headerFor(ctx, q.Pod())
			found := &answer{}
			answers[name] = found
			group.Go(func() error {
				if err != nil {
					return err
				}
				if *found, err = r.ask(ctx, q.ServerObjects, header); err != nil && !apierrors.IsForbidden(err) {
					// The cause is a proxy's, and has little but its URL.
					return errors.Errorf("the server of %s does not answer through the API server on port %d. It may be busy; if this lasts, check your network policies", q.subject, serverapi.StatusPort)
				}
				return err
			})
		}
	}
	if err := group.Wait(); apierrors.IsForbidden(err) {
		r.miss("You may not get both pods/proxy and Secret " + naming.UsageTicket + " in the servers' namespace, so usage is not shown")
	} else if err != nil {
		r.miss("Usage is not shown for every volume: " + err.Error())
	}
	return answers
}

// UsageOf asks the server of a volume that has no claim. It returns nil if no server is ready, and contents only for a pool.
func (r *Reader) UsageOf(ctx context.Context, o volume.Objects) (*Usage, *serverapi.Contents, error) {
	pod := o.Pod()
	if pod == nil || volume.PodCondition(pod, corev1.PodReady).Status != corev1.ConditionTrue {
		return nil, nil, nil
	}
	header, err := r.headerFor(ctx, pod)
	if err != nil {
		return nil, nil, err
	}
	found, err := r.ask(ctx, o.ServerObjects, header)
	return usageOf(found.of(o)), found.contents, errors.Wrapf(err, "ask the server on port %d, through the API server", serverapi.StatusPort)
}

func usageOf(s *serverapi.Status) *Usage {
	if s == nil {
		return nil
	}
	return &Usage{UsedBytes: s.BytesUsed, FreeBytes: s.BytesFree, UsedInodes: s.InodesUsed, FreeInodes: s.InodesFree, Clients: s.Clients, SharedFilesystem: s.SharedFilesystem}
}

// ticket is what was read of a namespace's.
type ticket struct {
	text string
	err  error
}

// headerFor returns what lets us read a server's status.
func (r *Reader) headerFor(ctx context.Context, pod *corev1.Pod) (http.Header, error) {
	if header := older.HeaderFor(pod); header != nil {
		return header, nil
	}
	found, known := r.tickets[pod.Namespace]
	if !known {
		secret, err := r.Client.CoreV1().Secrets(pod.Namespace).Get(ctx, naming.UsageTicket, metav1.GetOptions{})
		found = ticket{string(secret.Data[naming.TicketFile]), errors.Wrapf(err, "read Secret %s/%s, which the daemon makes as it starts", pod.Namespace, naming.UsageTicket)}
		if r.tickets == nil {
			r.tickets = map[string]ticket{}
		}
		r.tickets[pod.Namespace] = found
	}
	return http.Header{serverapi.TicketHeader: {found.text}}, found.err
}

func (r *Reader) ask(ctx context.Context, o volume.ServerObjects, header http.Header) (found answer, err error) {
	if identity := volume.PoolIdentity(o.Server); identity != "" {
		if found.contents, err = get[serverapi.Contents](ctx, r, o.Pod(), serverapi.ContentsPath(identity), header); err != nil {
			return answer{}, err
		}
	}
	found.status, err = get[serverapi.Status](ctx, r, o.Pod(), serverapi.StatusPath, header)
	return found, err
}

func get[T serverapi.Status | serverapi.Contents](ctx context.Context, r *Reader, pod *corev1.Pod, path string, header http.Header) (*T, error) {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	request := r.Client.CoreV1().RESTClient().Get().Namespace(pod.Namespace).Resource("pods").Name("http:" + pod.Name + ":" + strconv.Itoa(serverapi.StatusPort)).
		SubResource("proxy").Suffix(path)
	for name, values := range header {
		request.SetHeader(name, values...)
	}
	body, err := request.Stream(ctx)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	result := new(T)
	if err := json.NewDecoder(io.LimitReader(body, serverapi.MaxContents)).Decode(result); err != nil {
		return nil, err
	}
	return result, nil
}
