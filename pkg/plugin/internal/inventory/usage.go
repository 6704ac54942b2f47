package inventory

import (
	"context"
	"encoding/json"
	"io"
	"strconv"
	"time"

	"github.com/pkg/errors"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

const (
	// A network policy makes every request hang, so all of them together have a limit too.
	statusTimeout, usageTimeout = 6 * time.Second, 10 * time.Second
	requestsAtOnce              = 32
	maxStatus                   = 16 << 10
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
		case volume.RunsLegacyServer(v.Objects.Deployment):
			r.miss("Usage is not shown for servers that are still OpenEBS's, which do not report it")
		default:
			group.Go(func() (err error) {
				v.Status, err = r.status(ctx, v.Objects.Pod())
				if err != nil && !apierrors.IsForbidden(err) {
					// The cause is a proxy's, and has little but its URL.
					return errors.Errorf("the server of %s does not answer through the API server on port %d. It may be busy; if this lasts, check your network policies", volume.NameOf(v.Claim), serverapi.StatusPort)
				}
				return err
			})
		}
	}
	if err := group.Wait(); apierrors.IsForbidden(err) {
		r.miss("You may not get pods/proxy in the servers' namespace, so usage is not shown")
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
	status, err := r.status(ctx, pod)
	return usageOf(status), errors.Wrapf(err, "ask the server on port %d, through the API server", serverapi.StatusPort)
}

func usageOf(s *serverapi.Status) *Usage {
	if s == nil {
		return nil
	}
	return &Usage{UsedBytes: s.BytesUsed, FreeBytes: s.BytesFree, UsedInodes: s.InodesUsed, FreeInodes: s.InodesFree, Clients: s.Clients, SharedFilesystem: s.SharedFilesystem}
}

func (r *Reader) status(ctx context.Context, pod *corev1.Pod) (*serverapi.Status, error) {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	body, err := r.Client.CoreV1().RESTClient().Get().Namespace(pod.Namespace).Resource("pods").Name("http:"+pod.Name+":"+strconv.Itoa(serverapi.StatusPort)).
		SubResource("proxy").Suffix(serverapi.StatusPath).SetHeader(serverapi.TokenHeader, pod.Annotations[naming.AnnotationToken]).Stream(ctx)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	status := &serverapi.Status{}
	if err := json.NewDecoder(io.LimitReader(body, maxStatus)).Decode(status); err != nil {
		return nil, err
	}
	return status, nil
}
