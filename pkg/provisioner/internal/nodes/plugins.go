package nodes

import (
	"context"
	"net/netip"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// pluginPatience is how long the list of addresses waits for a plugin's objects. The daemon may lack the right to read them.
const pluginPatience = 10 * time.Second

// pluginResources are the objects, each named after a Node, in which a network plugin keeps an address that the Node does not show.
var pluginResources = []schema.GroupVersionResource{
	{Group: "cilium.io", Version: "v2", Resource: "ciliumnodes"},
	{Group: "crd.antrea.io", Version: "v1beta1", Resource: "antreaagentinfos"},
}

// pluginNode is all that is kept of such an object.
type pluginNode struct {
	metav1.ObjectMeta
	addresses []netip.Addr
}

func readPluginNode(object *unstructured.Unstructured) *pluginNode {
	var fields struct {
		// Cilium's.
		Spec struct {
			Addresses []struct {
				Type string `json:"type"`
				IP   string `json:"ip"`
			} `json:"addresses"`
		} `json:"spec"`
		// Antrea's, whose gateway has the first address that a host can have.
		NodeSubnets []string `json:"nodeSubnets"`
	}
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &fields) // What cannot be read admits nobody.
	node := &pluginNode{metav1.ObjectMeta{Name: object.GetName(), ResourceVersion: object.GetResourceVersion()}, volume.NthOfEach(fields.NodeSubnets, 1)}
	for _, entry := range fields.Spec.Addresses {
		if address, err := netip.ParseAddr(entry.IP); err == nil && address.Zone() == "" && entry.Type == "CiliumInternalIP" {
			node.addresses = append(node.addresses, address.Unmap())
		}
	}
	return node
}

type watchedPlugin struct {
	informer toolscache.SharedIndexInformer
}

func (p watchedPlugin) addressesOf(node string) []netip.Addr {
	stored, _, _ := p.informer.GetStore().GetByKey(node)
	return addressesIn(stored)
}

func addressesIn(stored any) []netip.Addr {
	if node, ok := stored.(*pluginNode); ok {
		return node.addresses
	}
	return nil
}

// watchPlugins looks for each plugin once. The daemon's own pod could not have started without it.
func watchPlugins(ctx context.Context, server discovery.DiscoveryInterface, client dynamic.Interface, changed func()) (plugins []watchedPlugin) {
	for _, resource := range pluginResources {
		if !isServed(ctx, server, resource) {
			continue
		}
		informer := dynamicinformer.NewFilteredDynamicInformer(client, resource, "", 0, nil, nil).Informer()
		// These fail only once the informer runs.
		_ = informer.SetTransform(func(stored any) (any, error) {
			if object, ok := stored.(*unstructured.Unstructured); ok {
				return readPluginNode(object), nil
			}
			return stored, nil
		})
		_, _ = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
			AddFunc: func(any) { changed() }, DeleteFunc: func(any) { changed() },
			UpdateFunc: func(before, after any) {
				if !slices.Equal(addressesIn(before), addressesIn(after)) {
					changed()
				}
			},
		})
		go informer.RunWithContext(ctx)
		filling, cancel := context.WithTimeout(ctx, pluginPatience)
		toolscache.WaitFor(filling, "", informer.HasSyncedChecker())
		cancel()
		plugins = append(plugins, watchedPlugin{informer})
	}
	return plugins
}

func isServed(ctx context.Context, server discovery.DiscoveryInterface, resource schema.GroupVersionResource) (served bool) {
	_ = wait.PollUntilContextCancel(ctx, time.Second, true, func(context.Context) (bool, error) {
		list, err := server.ServerResourcesForGroupVersion(resource.GroupVersion().String())
		if err == nil {
			served = slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == resource.Resource })
		} else if !apierrors.IsNotFound(err) {
			klog.FromContext(ctx).Error(err, "Cannot look for a network plugin", "resource", resource.Resource)
			return false, nil
		}
		return true, nil
	})
	return served
}
