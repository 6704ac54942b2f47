package servers

import (
	"crypto/rand"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/types"
	storagehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/nodes"
)

// observed is all that a decision may read.
type observed struct {
	volume.Objects
	memory

	environment *settings.Environment
	// newSecret returns a secret for a key or a server's token.
	newSecret func() string
	// upgrading is true in the pre-upgrade phase, and unwatched for a server in a namespace where the daemon has no rights.
	upgrading, unwatched bool

	// class is the PV's, and classes those of the claims that lack the volume.
	class   *storagev1.StorageClass
	classes map[string]*storagev1.StorageClass
	nodes   []*corev1.Node
	cluster types.UID
	// karpenter says that the cluster had it when the daemon started.
	karpenter bool
	// watcher is the pod that runs until the last server's node has unmounted the disk.
	watcher *corev1.Pod
	// nodeList holds the addresses that servers admit as nodes.
	nodeList *corev1.ConfigMap
	// health is that of the nodes of the server's pods and its watcher, and of a deleted one that it is held back for.
	health           map[string]nodes.Health
	mostNodesOverdue bool
	// rivals are the other volumes' PVs that name the address that the Service has, or that the record names.
	rivals []*corev1.PersistentVolume
	// handMade are the PVs of others that mount this server, and kept those of deleted volumes, while a new one lacks its disk.
	handMade, kept []*corev1.PersistentVolume
	// givenElsewhere holds the claims that an administrator has marked another disk for.
	givenElsewhere []types.UID
	// inUse says whether a pod names the claim or a guest's, if useKnown.
	inUse, useKnown bool
	// lastClient is when the usage loop last heard of one.
	lastClient time.Time
	// ownTurn and freeTurn say who may restart a server for a rollout.
	ownTurn, freeTurn bool
	// rolloutHalted says that some new server has failed.
	rolloutHalted bool
	// lastPeer is the last new server of the same backend class that got past the stage at which this one is.
	lastPeer advance
}

func (r *Reconciler) observe(server types.NamespacedName, m memory) observed {
	c := r.Cache
	o := observed{
		Objects: c.Objects(server), memory: m, environment: &r.Environment, newSecret: rand.Text, cluster: c.Cluster, karpenter: c.Karpenter, watcher: c.UnmountWatcherOf(server),
		unwatched: c.Namespaces[server.Namespace] == nil, nodes: c.AllNodes(), nodeList: c.NodeList(server.Namespace), health: map[string]nodes.Health{},
	}
	if m.request != nil && o.Claim == nil && o.PV == nil {
		if claim := c.Claim(m.request.Record.Claim.NamespacedName); claim != nil && claim.UID == m.request.Record.Claim.UID && claim.Spec.VolumeName == "" {
			o.Claim = claim
		}
	}
	r.observeNodes(&o)
	if m.request != nil && !o.Bound() {
		o.kept = c.Kept()
	}
	if o.PV != nil && o.Service != nil && !volume.IsCSI(o.PV) {
		o.handMade = c.HandMadeFor(o.Service)
	}
	addresses := []string{volume.AddressOf(o.Service)}
	if o.PV != nil {
		o.class, addresses = c.Classes.Get("", o.PV.Spec.StorageClassName), append(addresses, volume.AddressOfVolume(o.PV))
		o.inUse, o.useKnown = c.InUse(o.Users()...)
		o.lastClient = r.LastClient(server)
	} else if o.Backend != nil {
		addresses = append(addresses, o.Backend.Annotations[naming.AnnotationAddress])
	}
	for _, address := range slices.Compact(addresses) {
		o.rivals = append(o.rivals, slices.DeleteFunc(c.VolumesAt(address), func(pv *corev1.PersistentVolume) bool { return pv.Name == naming.Volume(server) })...)
	}
	if o.PV == nil || o.Claim == nil {
		r.observeClaims(&o)
	}
	r.observePeers(&o)
	return o
}

func (r *Reconciler) observeNodes(o *observed) {
	names := []string{deletedNodeOf(o.Deployment), lastNodeOf(o.Backend)}
	for _, pod := range append(slices.Clip(o.Pods), o.watcher) {
		if pod != nil {
			names = append(names, pod.Spec.NodeName)
		}
	}
	for _, node := range names {
		if node != "" {
			o.health[node] = r.Nodes.Health(node)
			o.mostNodesOverdue = o.mostNodesOverdue || (o.health[node].InDoubt() && r.Nodes.MostOverdue())
		}
	}
}

func (r *Reconciler) observeClaims(o *observed) {
	o.classes = map[string]*storagev1.StorageClass{}
	for _, claim := range append([]*corev1.PersistentVolumeClaim{o.Claim}, o.Others...) {
		if claim == nil {
			continue
		}
		class := storagehelpers.GetPersistentVolumeClaimClass(claim)
		o.classes[class] = r.Cache.Classes.Get("", class)
		if slices.ContainsFunc(r.Cache.ServersNaming(volume.NameOf(claim)), func(other types.NamespacedName) bool {
			return other != o.Server && volume.IsGivenTo(r.Cache.Claim(other), claim)
		}) {
			o.givenElsewhere = append(o.givenElsewhere, claim.UID)
		}
	}
}
