package failover

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

const scaleDownPatience = 3 * time.Second

// briefReplacement tells the next server not to wait for the dead node's client. That goes into the template, because
// the kubelet would pass a live pod's annotation on too late. Without it the server merely waits out its grace period.
func (c *Controller) briefReplacement(ctx context.Context, s *suspect) {
	host := hostName(s.node, c.Inventory.AllNodes())
	// A new template would push out of the history the one that a failed rollout is undone to.
	if host == "" || s.Deployment == nil || volume.RunsLegacyServer(s.Deployment) || s.Deployment.Annotations[naming.AnnotationRestarting] != "" {
		return
	}
	change := patch.Of(s.Deployment)
	notice := serverapi.DeadClient{At: time.Now(), Host: host}
	change.Spec.Template = &patch.Template{Metadata: metav1.ObjectMeta{Annotations: map[string]string{naming.AnnotationDeadClient: notice.String()}}}
	if _, err := patch.Send(ctx, c.Client.AppsV1().Deployments(s.Server.Namespace), change); err != nil {
		klog.FromContext(ctx).Error(err, "Cannot tell the next server of the dead client", "server", s.Server)
		return
	}
	// Until the old ReplicaSet is scaled down, it would replace the pod from the old template.
	_ = wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, scaleDownPatience, true, func(context.Context) (bool, error) {
		return c.Inventory.Objects(s.Server).Pod() == nil, nil
	})
}

// hostName returns a name that matches a node's host, with or without its domain, and no other node's. It may be "".
func hostName(node string, nodes []*corev1.Node) string {
	short, _, _ := strings.Cut(node, ".")
	for _, name := range []string{short, node} {
		if !slices.ContainsFunc(nodes, func(other *corev1.Node) bool {
			return other.Name != node && strings.HasPrefix(other.Name+".", name+".")
		}) {
			return name
		}
	}
	return ""
}
