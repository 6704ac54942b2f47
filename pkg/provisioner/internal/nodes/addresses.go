package nodes

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/loop"
)

// PublishAddresses keeps the nodes' addresses in a ConfigMap, for servers that admit only nodes, until ctx ends.
// The kubelet brings it to them, so they need no API token, and it outlives the daemon.
func (m *Monitor) PublishAddresses(ctx context.Context) {
	queue := loop.New[string](nil)
	for namespace, n := range m.cache.Namespaces {
		m.cache.Nodes.Watch(func(before, after *corev1.Node) {
			if before == nil || after == nil || !slices.Equal(volume.AddressesOf(before), volume.AddressesOf(after)) {
				queue.Add(namespace)
			}
		})
		n.NodeLists.Watch(func(_, _ *corev1.ConfigMap) { queue.Add(namespace) })
		n.Deployments.Watch(func(_, deployment *appsv1.Deployment) {
			if needsList(deployment) && n.NodeLists.Get(namespace, naming.Nodes) == nil {
				queue.Add(namespace)
			}
		})
	}
	queue.Run(ctx, "addresses", 1, m.publish)
}

func needsList(deployment *appsv1.Deployment) bool {
	return deployment != nil && slices.ContainsFunc(deployment.Spec.Template.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == naming.Nodes })
}

func (m *Monitor) publish(ctx context.Context, namespace string) (time.Duration, error) {
	n := m.cache.Namespaces[namespace]
	list := n.NodeLists.Get(namespace, naming.Nodes)
	if list == nil && !slices.ContainsFunc(n.Deployments.List(), needsList) {
		return 0, nil
	}
	lines := sets.New[string]()
	for _, node := range m.cache.Nodes.List() {
		for _, address := range volume.AddressesOf(node) {
			lines.Insert(address.String() + "\n")
		}
	}
	data := map[string]string{serverapi.NodesFile: strings.Join(sets.List(lines), "")}

	var err error
	if lists := m.client.CoreV1().ConfigMaps(namespace); list == nil {
		_, err = lists.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: naming.Nodes}, Data: data}, metav1.CreateOptions{})
	} else if !maps.Equal(list.Data, data) {
		list = list.DeepCopy()
		list.Data = data
		_, err = lists.Update(ctx, list, metav1.UpdateOptions{})
	}
	// The cache is behind, and brings us here again.
	if apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err) {
		return 0, nil
	}
	return 0, errors.Wrapf(err, "write ConfigMap %s/%s", namespace, naming.Nodes)
}
