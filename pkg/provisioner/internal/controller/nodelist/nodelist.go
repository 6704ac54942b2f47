// Package nodelist keeps the nodes' addresses in a ConfigMap, for servers that admit only nodes.
// The kubelet brings it to them, so they need no API token, and it outlives the daemon.
package nodelist

import (
	"context"
	stderrors "errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/controller"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/inventory"
)

// Controller is the loop. Its queue holds ConfigMaps, not servers.
type Controller struct {
	Client    kubernetes.Interface
	Inventory *inventory.Inventory
}

// Run works until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	queue, lists := controller.NewQueue(), c.Inventory.NodeLists()
	add := func(namespace string) { queue.Add(types.NamespacedName{Namespace: namespace, Name: naming.Nodes}) }
	addAll := func() {
		for namespace := range lists {
			add(namespace)
		}
	}
	_, err := c.Inventory.Nodes.TypedInformer().AddTypedEventHandler(cache.TypedResourceEventHandlerFuncs[*corev1.Node]{
		AddFunc: func(*corev1.Node) { addAll() },
		UpdateFunc: func(before, after *corev1.Node) {
			if !slices.Equal(volume.AddressesOf(before), volume.AddressesOf(after)) {
				addAll()
			}
		},
		DeleteFunc: func(cache.DeletedObject[*corev1.Node]) { addAll() },
	})
	c.Inventory.OnServerChange(func(server types.NamespacedName) {
		if c.Inventory.Watches(server.Namespace) && c.list(server.Namespace) == nil && needsList(c.Inventory.Objects(server).Deployment) {
			add(server.Namespace)
		}
	})
	for _, informer := range lists {
		err = stderrors.Join(err, inventory.OnChange(informer.TypedInformer(), func(list *corev1.ConfigMap) { add(list.Namespace) }))
	}
	if err != nil {
		return errors.Wrap(err, "watch the nodes' addresses")
	}
	queue.Run(ctx, "nodelist", 1, c.sync)
	return nil
}

func (c *Controller) list(namespace string) *corev1.ConfigMap {
	list, _ := c.Inventory.NodeLists()[namespace].Lister().ConfigMaps(namespace).Get(naming.Nodes)
	return list
}

func needsList(deployment *appsv1.Deployment) bool {
	return deployment != nil && slices.ContainsFunc(deployment.Spec.Template.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == naming.Nodes })
}

func (c *Controller) sync(ctx context.Context, name types.NamespacedName) (time.Duration, error) {
	list := c.list(name.Namespace)
	if list == nil && !slices.ContainsFunc(c.Inventory.Deployments(name.Namespace), needsList) {
		return 0, nil
	}
	lines := sets.New[string]()
	for _, node := range c.Inventory.AllNodes() {
		for _, address := range volume.AddressesOf(node) {
			lines.Insert(address.String() + "\n")
		}
	}
	data := map[string]string{serverapi.NodesFile: strings.Join(sets.List(lines), "")}

	var err error
	if lists := c.Client.CoreV1().ConfigMaps(name.Namespace); list == nil {
		_, err = lists.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name.Name}, Data: data}, metav1.CreateOptions{})
	} else if !maps.Equal(list.Data, data) {
		list = list.DeepCopy()
		list.Data = data
		_, err = lists.Update(ctx, list, metav1.UpdateOptions{})
	}
	// The cache is behind, and brings us here again.
	if apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err) {
		return 0, nil
	}
	return 0, errors.Wrapf(err, "write ConfigMap %s", name)
}
