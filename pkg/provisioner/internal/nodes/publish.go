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
	"k8s.io/utils/ptr"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/loop"
)

const (
	// namesFile, in the nodes' ConfigMap, lets the daemon notice a node that left while it did not run.
	namesFile = "names"
	// maxDeparted keeps the ConfigMap small under an autoscaler.
	maxDeparted = 1000
)

// Publish keeps in a ConfigMap what servers must know to admit nodes, until ctx ends. The kubelet brings it to them,
// so they need no API token, and it outlives the daemon. pluginNamespace is the node plugin's, or "" if there is none.
func (m *Monitor) Publish(ctx context.Context, client dynamic.Interface, pluginNamespace string) {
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
	var key *nodeKey
	if pluginNamespace != "" {
		key = m.keepKey(ctx, pluginNamespace, changed)
	}
	plugins := watchPlugins(ctx, m.client.Discovery(), client, changed)
	m.plugins.Store(&plugins)
	changed()
	queue.Run(ctx, "nodes", 1, func(ctx context.Context, namespace string) (time.Duration, error) {
		list, nodes, data := m.cache.NodeList(namespace), m.cache.Nodes.List(), map[string]string{}
		if list != nil {
			maps.Copy(data, list.Data)
		}
		data[serverapi.NodesFile] = listAddresses(nodes, plugins, list)
		noteDepartures(data, nodes)
		public, _ := key.public() // keepKey reports an error, and the listed keys stay.
		return trustKey(data, public, time.Now()), m.store(ctx, namespace, list, data)
	})
}

// AddressesOf returns those from which a node can mount.
func (m *Monitor) AddressesOf(node *corev1.Node) []netip.Addr {
	addresses := volume.AddressesOf(node)
	for _, plugin := range ptr.Deref(m.plugins.Load(), nil) {
		addresses = append(addresses, plugin.addressesOf(node.Name)...)
	}
	return addresses
}

// NodeAt returns the name of the node that has an address, or "".
func (m *Monitor) NodeAt(address netip.Addr) string {
	for _, node := range m.cache.AllNodes() {
		if slices.Contains(m.AddressesOf(node), address) {
			return node.Name
		}
	}
	return ""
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

func listAddresses(nodes []*corev1.Node, plugins []watchedPlugin, list *corev1.ConfigMap) string {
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
	texts := sets.New[string]()
	for _, address := range addresses {
		texts.Insert(address.String())
	}
	return linesOf(sets.List(texts))
}

// noteDepartures lists the nodes that have left, the latest last. A list of those that are present would keep a new node waiting for it.
func noteDepartures(data map[string]string, nodes []*corev1.Node) {
	present := sets.New[string]()
	for _, node := range nodes {
		present.Insert(node.Name)
	}
	departed := slices.DeleteFunc(serverapi.Words(data[serverapi.DepartedFile]+"\n"+data[namesFile]), present.Has)
	data[serverapi.DepartedFile], data[namesFile] = linesOf(departed[max(0, len(departed)-maxDeparted):]), linesOf(sets.List(present))
}

func linesOf(words []string) string { return strings.Join(append(words, ""), "\n") }

func (m *Monitor) store(ctx context.Context, namespace string, list *corev1.ConfigMap, data map[string]string) (err error) {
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
