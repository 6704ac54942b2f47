package nodes

import (
	"context"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/loop"
)

// PublishAddresses keeps the nodes' addresses in a ConfigMap, for servers that admit only nodes, until ctx ends.
// The kubelet brings it to them, so they need no API token, and it outlives the daemon.
func (m *Monitor) PublishAddresses(ctx context.Context, client dynamic.Interface) {
	queue := loop.New[string](nil)
	changed := func() {
		for namespace := range m.cache.Namespaces {
			queue.Add(namespace)
		}
	}
	m.cache.Nodes.Watch(func(before, after *corev1.Node) {
		if before == nil || after == nil || !slices.Equal(volume.AddressesOf(before), volume.AddressesOf(after)) {
			changed()
		}
	})
	for namespace, n := range m.cache.Namespaces {
		n.NodeLists.Watch(func(_, _ *corev1.ConfigMap) { queue.Add(namespace) })
	}
	plugins := watchPlugins(ctx, m.client.Discovery(), client, changed)
	changed()
	queue.Run(ctx, "addresses", 1, func(ctx context.Context, namespace string) (time.Duration, error) {
		return 0, m.publish(ctx, namespace, plugins)
	})
}

// Listed returns the addresses in the ConfigMap, which may be nil.
func Listed(list *corev1.ConfigMap) (addresses []netip.Addr) {
	if list == nil {
		return nil
	}
	for _, word := range serverapi.Words(list.Data[serverapi.NodesFile]) {
		if address, err := netip.ParseAddr(word); err == nil {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

func (m *Monitor) publish(ctx context.Context, namespace string, plugins []watchedPlugin) error {
	list, nodes := m.cache.NodeList(namespace), m.cache.Nodes.List()
	addresses := volume.AddressesOf(nodes...)
	for _, plugin := range plugins {
		// A mounted node that is left off the list gets errors.
		if !plugin.informer.HasSynced() {
			addresses = append(addresses, Listed(list)...)
		}
		for _, node := range nodes {
			addresses = append(addresses, plugin.addressesOf(node.Name)...)
		}
	}
	lines := sets.New[string]()
	for _, address := range addresses {
		lines.Insert(address.String() + "\n")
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
		return nil
	}
	return errors.Wrapf(err, "write ConfigMap %s/%s", namespace, naming.Nodes)
}
