package bundle

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/snapshot"
	"github.com/nfsrwx/nfsrwx/pkg/internal/version"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/plugin/internal/inventory"
)

const nodePlugin = "nfsrwx-node"

var everything = metav1.ListOptions{}

// gatherer holds what one part of a report finds for the next.
type gatherer struct {
	*Bundle
	*inventory.Reader
	// claims are those in the report, backend claims included.
	claims sets.Set[types.NamespacedName]
	// nodes run one of its servers or clients.
	disks, nodes, namespaces sets.Set[string]
	// volumes are the names of its claims' PVs, and clients the UIDs of the pods that use them.
	volumes, clients sets.Set[string]
	// The pods whose logs are wanted, the most telling first.
	daemons, servers, plugins []*corev1.Pod
}

// Gather adds the install, and the volumes with their pods, snapshots, events and logs. With orphans it adds the disks that no claim has.
func (b *Bundle) Gather(ctx context.Context, reader *inventory.Reader, volumes []*inventory.Volume, orphans bool) {
	g := &gatherer{
		Bundle: b, Reader: reader, claims: sets.New[types.NamespacedName](),
		disks: sets.New[string](), nodes: sets.New[string](), namespaces: sets.New[string](), volumes: sets.New[string](), clients: sets.New[string](),
	}
	g.addVersions()
	g.addVolumes(ctx, volumes)
	if home := g.addInstall(ctx); orphans {
		g.addOrphans(ctx, home)
	}
	g.addCluster(ctx)
	g.addSnapshots(ctx)
	g.addEvents(ctx)
	g.addLogs(ctx)
}

// items returns the items of a list, or notes why there are none. A cluster need not have the snapshot API.
func items[T object, L runtime.Object](ctx context.Context, g *gatherer, what string, list func(context.Context, metav1.ListOptions) (L, error), options metav1.ListOptions) (found []T) {
	result, err := list(ctx, options)
	if err == nil {
		err = meta.EachListItem(result, func(item runtime.Object) error {
			if o, ok := item.(T); ok {
				found = append(found, o)
			}
			return nil
		})
	}
	if !apierrors.IsNotFound(err) {
		g.failed(err, "list "+what)
	}
	return found
}

func (g *gatherer) addVersions() {
	out := g.File("versions.txt")
	fmt.Fprintln(out, "kubectl nfsrwx:", version.Version)
	if server, err := g.Client.Discovery().ServerVersion(); !g.failed(err, "read Kubernetes' version") {
		fmt.Fprintln(out, "Kubernetes:", server.GitVersion)
	}
}

func (g *gatherer) addClaim(claim *corev1.PersistentVolumeClaim) {
	g.add("claims", claim)
	g.claims.Insert(volume.NameOf(claim))
	g.volumes.Insert(claim.Spec.VolumeName)
	g.namespaces.Insert(claim.Namespace)
}

func (g *gatherer) addServer(o volume.Objects) {
	if o.PV != nil {
		g.add("volumes", o.PV)
	}
	if o.Backend != nil {
		g.addClaim(o.Backend)
	}
	for _, disk := range o.Disks {
		g.add("disks", disk)
		g.disks.Insert(disk.Name)
	}
	if o.Deployment != nil {
		g.add("servers", o.Deployment)
	}
	if o.Service != nil {
		g.add("servers", o.Service)
	}
	for _, pod := range o.Pods {
		g.add("servers", pod)
		g.nodes.Insert(pod.Spec.NodeName)
	}
}

func (g *gatherer) addVolumes(ctx context.Context, volumes []*inventory.Volume) {
	var healthy []*corev1.Pod
	for _, v := range volumes {
		g.addClaim(v.Claim)
		o := ptr.Deref(v.Objects, volume.Objects{PV: v.PV})
		if g.addServer(o); v.State().Reason == volume.Serving {
			healthy = append(healthy, o.Pods...)
		} else {
			g.servers = append(g.servers, o.Pods...)
		}
	}
	g.servers = append(g.servers, healthy...)
	for _, namespace := range sets.List(g.namespaces) {
		for _, pod := range items[*corev1.Pod](ctx, g, "pods", g.Client.CoreV1().Pods(namespace).List, metav1.ListOptions{LabelSelector: "!" + naming.LabelServer}) {
			if slices.ContainsFunc(volume.ClaimsOf(pod), func(name string) bool { return g.claims.Has(types.NamespacedName{Namespace: namespace, Name: name}) }) {
				g.add("clients", outline(pod))
				g.clients.Insert(string(pod.UID))
				g.nodes.Insert(pod.Spec.NodeName)
			}
		}
	}
}

// addInstall returns the servers' namespace, if it is known.
func (g *gatherer) addInstall(ctx context.Context) string {
	core := g.Client.CoreV1()
	for _, plugin := range items[object](ctx, g, "DaemonSets", g.Client.AppsV1().DaemonSets(metav1.NamespaceAll).List, metav1.ListOptions{FieldSelector: "metadata.name=" + nodePlugin}) {
		g.add("install", plugin)
		g.namespaces.Insert(plugin.GetNamespace())
		for _, pod := range items[*corev1.Pod](ctx, g, "pods", core.Pods(plugin.GetNamespace()).List, metav1.ListOptions{LabelSelector: "app.kubernetes.io/name=" + nodePlugin}) {
			if g.nodes.Has(pod.Spec.NodeName) || volume.PodCondition(pod, corev1.PodReady).Status != corev1.ConditionTrue {
				g.add("install", pod)
				g.plugins = append(g.plugins, pod)
			}
		}
	}
	install, err := g.Install(ctx)
	if g.failed(err, "find the daemon") {
		return ""
	}
	daemon := install.Deployment
	g.add("install", daemon)
	g.namespaces.Insert(daemon.Namespace)
	g.daemons = items[*corev1.Pod](ctx, g, "pods", core.Pods(daemon.Namespace).List, metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(daemon.Spec.Selector)})
	for _, pod := range g.daemons {
		g.add("install", pod)
	}
	for _, lease := range items[object](ctx, g, "Leases", g.Client.CoordinationV1().Leases(daemon.Namespace).List, metav1.ListOptions{FieldSelector: "metadata.name=" + naming.Lock}) {
		g.add("install", lease)
	}
	return install.ServerNamespace
}

func (g *gatherer) addOrphans(ctx context.Context, home string) {
	storage, err := g.Storage(ctx, home)
	if g.failed(err, "look for orphans") {
		return
	}
	for _, orphan := range storage.Orphans() {
		if orphan.Volume != nil {
			g.addServer(volume.GatherFor(storage, storage.PVs[orphan.Volume.Name], types.NamespacedName{}))
			continue
		}
		if orphan.Backend == nil {
			g.addServer(volume.Objects{ServerObjects: volume.ServerObjects{Disks: []*corev1.PersistentVolume{storage.PVs[orphan.Disk.Name]}}})
			continue
		}
		server := types.NamespacedName{Namespace: orphan.Backend.Namespace, Name: orphan.Backend.Name}
		g.addServer(storage.ObjectsOf(server))
		if running, err := g.Server(ctx, server); !g.failed(err, "read the orphans' servers") {
			g.addServer(running)
			g.servers = append(g.servers, running.Pods...)
		}
	}
}

func (g *gatherer) addCluster(ctx context.Context) {
	storage := g.Client.StorageV1()
	for _, class := range slices.Concat(
		items[object](ctx, g, "StorageClasses", storage.StorageClasses().List, everything),
		items[object](ctx, g, "CSIDrivers", storage.CSIDrivers().List, everything),
		items[object](ctx, g, "VolumeSnapshotClasses", g.Snapshots.VolumeSnapshotClasses().List, everything),
	) {
		g.add("classes", class)
	}
	for _, node := range slices.Concat(items[object](ctx, g, "nodes", g.Client.CoreV1().Nodes().List, everything), items[object](ctx, g, "CSINodes", storage.CSINodes().List, everything)) {
		g.add("nodes", node)
	}
	for _, attachment := range items[*storagev1.VolumeAttachment](ctx, g, "VolumeAttachments", storage.VolumeAttachments().List, everything) {
		if g.disks.Has(ptr.Deref(attachment.Spec.Source.PersistentVolumeName, "")) {
			g.add("disks", attachment)
		}
	}
}

func (g *gatherer) addSnapshots(ctx context.Context) {
	contents := sets.New[string]()
	for _, namespace := range sets.List(g.namespaces) {
		for _, s := range items[*snapshot.Snapshot](ctx, g, "VolumeSnapshots", g.Snapshots.VolumeSnapshots(namespace).List, everything) {
			if g.claims.Has(types.NamespacedName{Namespace: namespace, Name: ptr.Deref(s.Spec.Source.PersistentVolumeClaimName, "")}) {
				g.add("snapshots", s)
				contents.Insert(string(s.UID))
			}
		}
	}
	if len(contents) == 0 {
		return
	}
	for _, content := range items[*snapshot.Content](ctx, g, "VolumeSnapshotContents", g.Snapshots.VolumeSnapshotContents().List, everything) {
		if contents.Has(string(content.Spec.VolumeSnapshotRef.UID)) {
			g.add("snapshots", content)
		}
	}
}
