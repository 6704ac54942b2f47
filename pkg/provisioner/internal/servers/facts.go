package servers

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/keys"
	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/nodes"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// unclaimedPatience leaves a person the time to remove, or to restore, the objects of a volume that no claim has.
const unclaimedPatience = 30 * time.Second

// Server is all that a server's steps may read. Its exported methods are what a volume may ask of it.
type Server struct {
	*step.Round
	volume.ServerObjects
	*Surroundings
	Need Need
	// memory is changed by actions alone.
	memory *Memory

	// Record is the volume's, with the address that the Service is to have.
	Record volume.Record
	// suspect is a pod on a node that is in doubt, or nil.
	suspect *corev1.Pod
}

// Surroundings are what the rest of the cluster, and of the daemon, means for one server.
type Surroundings struct {
	// Unwatched is true of a server in a namespace where the daemon has no rights.
	Unwatched bool
	Nodes     []*corev1.Node
	Cluster   types.UID
	// Karpenter says that the cluster had it when the daemon started.
	Karpenter bool
	// Watcher is the pod that runs until the last server's node has unmounted the disk.
	Watcher *corev1.Pod
	// NodeList holds the addresses that servers admit as nodes.
	NodeList *corev1.ConfigMap
	// Health is that of the nodes of the server's pods and its watcher, and of a deleted one that it is held back for.
	Health           map[string]nodes.Health
	MostNodesOverdue bool
	// Rivals are the other volumes' PVs that name the address that the Service has, or that the record names.
	Rivals []*corev1.PersistentVolume
	// LastClient is when the usage loop last heard of one.
	LastClient time.Time
	// DaemonKey is empty in a command, and until it has been read.
	DaemonKey keys.Public
	Turn      Turn
	Former    Former
}

// Observe reads a server's surroundings from the caches. The caller adds LastClient, Turn and Former.
func Observe(t *step.Tools, o volume.ServerObjects) *Surroundings {
	c := t.Cache
	found := &Surroundings{
		Unwatched: c.Namespaces[o.Server.Namespace] == nil, Nodes: c.AllNodes(), Cluster: c.Cluster, Karpenter: c.Karpenter,
		Watcher: c.UnmountWatcherOf(o.Server), NodeList: c.NodeList(o.Server.Namespace), Health: map[string]nodes.Health{}, DaemonKey: t.Identity.Public(),
	}
	names := []string{deletedNodeOf(o.Deployment), lastNodeOf(o.Backend)}
	for _, pod := range append(slices.Clip(o.Pods), found.Watcher) {
		if pod != nil {
			names = append(names, pod.Spec.NodeName)
		}
	}
	for _, node := range names {
		if node != "" {
			found.Health[node] = t.Nodes.Health(node)
			found.MostNodesOverdue = found.MostNodesOverdue || (found.Health[node].InDoubt() && t.Nodes.MostOverdue())
		}
	}
	recorded := o.Promise.Address
	if !o.Published() && o.Backend != nil {
		recorded = o.Backend.Annotations[naming.AnnotationAddress]
	}
	for _, address := range slices.Compact([]string{volume.AddressOf(o.Service), recorded}) {
		found.Rivals = append(found.Rivals, slices.DeleteFunc(c.VolumesAt(address), func(pv *corev1.PersistentVolume) bool {
			member, _ := volume.MemberOf(pv)
			return member.Pool == o.Server || (volume.IsPool(o.Server) && volume.HasLostItsRecord(pv))
		})...)
	}
	return found
}

// New derives what the steps need, before the first one runs.
func New(round *step.Round, o volume.ServerObjects, surroundings *Surroundings, memory *Memory, need Need) *Server {
	s := &Server{Round: round, ServerObjects: o, Surroundings: surroundings, memory: memory, Need: need, Record: need.Record}
	s.Record.Address, s.suspect = s.addressToRecord(), s.findSuspect()
	return s
}

// NodeInDoubt reports whether the server's node may be down.
func (s *Server) NodeInDoubt() bool { return s.suspect != nil }

// provisioning reports whether a new volume is being made.
func (s *Server) provisioning() bool { return s.Need.NewDisk != nil }

// handedOver reports whether the volume has its PV and its record, and so a server that is to be kept serving.
func (s *Server) handedOver() bool { return s.Published() && s.Need.RecordErr == nil }

func (s *Server) runsFormerServer() bool { return volume.RunsFormerServer(s.Deployment) }

func (s *Server) hasStranger(kind string) bool { return slices.Contains(s.Strangers, kind) }

// nameTaken says that a stranger's object of some kind has the server's name.
func (s *Server) nameTaken(kind string) step.Verdict {
	if kind == "PVC" && s.Published() {
		return step.Blocked("PVC %s has the name of this volume's backend claim, but neither its labels nor its disk, so it is left alone. Find out what it holds before you delete it", s.Server)
	}
	return step.Blocked("%s %s exists but was not made for this claim, so it is left alone. This volume needs that name, so delete the object once you know that it is not needed", kind, s.Server)
}
