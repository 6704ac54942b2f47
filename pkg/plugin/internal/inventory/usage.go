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

// AddUsage asks each server that serves for its status, through the API server.
func (r *Reader) AddUsage(ctx context.Context, volumes []*Volume) {
	ctx, cancel := context.WithTimeout(ctx, usageTimeout)
	defer cancel()
	var group errgroup.Group
	group.SetLimit(requestsAtOnce)
	for _, v := range volumes {
		switch {
		case v.Objects == nil || !v.Objects.Serves():
		case volume.RunsFormerServer(v.Objects.Deployment):
			r.miss("Usage is not shown for servers that are still OpenEBS's, which do not report it")
		default:
			header, err := r.headerFor(ctx, v.Objects.Pod())
			group.Go(func() error {
				if err != nil {
					return err
				}
				v.Status, err = r.status(ctx, v.Objects.Pod(), header)
				if err != nil && !apierrors.IsForbidden(err) {
					// The cause is a proxy's, and has little but its URL.
					return errors.Errorf("the server of %s does not answer through the API server on port %d. It may be busy; if this lasts, check your network policies", volume.NameOf(v.Claim), serverapi.StatusPort)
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
}

// UsageOf asks the server of a volume that has no claim. It returns nil if no server is ready.
func (r *Reader) UsageOf(ctx context.Context, o volume.Objects) (*Usage, error) {
	pod := o.Pod()
	if pod == nil || volume.PodCondition(pod, corev1.PodReady).Status != corev1.ConditionTrue {
		return nil, nil
	}
	header, err := r.headerFor(ctx, pod)
	if err != nil {
		return nil, err
	}
	status, err := r.status(ctx, pod, header)
	return usageOf(status), errors.Wrapf(err, "ask the server on port %d, through the API server", serverapi.StatusPort)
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

func (r *Reader) status(ctx context.Context, pod *corev1.Pod, header http.Header) (*serverapi.Status, error) {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	request := r.Client.CoreV1().RESTClient().Get().Namespace(pod.Namespace).Resource("pods").Name("http:" + pod.Name + ":" + strconv.Itoa(serverapi.StatusPort)).
		SubResource("proxy").Suffix(serverapi.StatusPath)
	for name, values := range header {
		request.SetHeader(name, values...)
	}
	body, err := request.Stream(ctx)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	status := &serverapi.Status{}
	if err := json.NewDecoder(io.LimitReader(body, serverapi.MaxReply)).Decode(status); err != nil {
		return nil, err
	}
	return status, nil
}
