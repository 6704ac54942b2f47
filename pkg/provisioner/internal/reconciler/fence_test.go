package reconciler

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/loop"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/nodes"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/serverpod"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/servers"
)

func tainted(key string) edit {
	return func(o *facts) {
		o.ofServer.Nodes[0].Spec.Taints = append(o.ofServer.Nodes[0].Spec.Taints, corev1.Taint{Key: key})
	}
}

func unreachable(o *facts) { tainted(corev1.TaintNodeUnreachable)(o) }

func overdue(o *facts) {
	o.ofServer.Health["a"] = nodes.Health{Node: o.ofServer.Nodes[0], Overdue: true}
}

func nodeDeleted(o *facts) { o.ofServer.Health["a"] = nodes.Health{} }

func fencing(o *facts) {
	o.Disks[0].Spec.CSI, o.environment.FencingDrivers = &corev1.CSIPersistentVolumeSource{Driver: "cloud"}, []string{"cloud"}
	o.ofServer.Nodes[0].Status.VolumesAttached = []corev1.AttachedVolume{{Name: "kubernetes.io/csi/cloud^"}}
	retained(o.Disks[0])
}

func probed(reply serverpod.Reply) edit {
	return func(o *facts) { o.server.Probe = servers.Probe{Pod: "p", Reply: reply, At: start} }
}

func TestDecisionsToFence(t *testing.T) {
	const (
		fences   = "confirm that node a is down; keep servers off node a, and release the disk; "
		briefs   = fences + "tell the next server of the dead client"
		abandons = "abandon pod server; event Failover"
	)
	fast, off := all(classSays("failover", "fast"), recorded), tainted(corev1.TaintNodeOutOfService)
	silent, briefed := probed(serverpod.Silent), func(o *facts) { o.server.Briefed = "p" }
	mostOverdue := func(o *facts) { o.ofServer.MostNodesOverdue = true }
	attached := func(guards bool) edit {
		return func(o *facts) { o.server.Attachment = servers.Attachment{Guards: guards, At: start.Add(time.Minute)} }
	}
	local := func(o *facts) {
		o.Disks[0].Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: objects.TopologySelector([]corev1.TopologySelectorTerm{{
			MatchLabelExpressions: []corev1.TopologySelectorLabelRequirement{{Key: corev1.LabelHostname, Values: []string{"a"}}},
		}})}
	}
	safe, attachedNow := all(fencing, classSays("failover", "safe"), recorded), func(guards bool) edit {
		return func(o *facts) { o.server.Attachment = servers.Attachment{Guards: guards, At: start} }
	}
	otherDriver := all(fencing, func(o *facts) { o.environment.FencingDrivers = nil })
	const looks = "look for the disk's attachment"
	stays := says("NodeLost: kubectl taint node a")
	decideEach(t, inUse, map[string]row{
		"safe ignores a missed heartbeat":      {given: when(safe, overdue), after: time.Hour},
		"so does auto, with an unknown driver": {given: when(otherDriver, overdue), after: time.Hour},
		"or a disk that many nodes may have": {given: when(fencing, overdue, func(o *facts) {
			o.Disks[0].Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteMany}
		}), after: time.Hour},
		"with one that fences, auto looks":        {given: when(fencing, overdue, silent), does: looks},
		"and moves an attached disk":              {given: when(fencing, overdue, silent, attachedNow(true)), does: briefs},
		"but no other":                            {given: when(fencing, overdue, silent, attachedNow(false))},
		"another driver's attachment is no fence": {given: when(otherDriver, unreachable, silent, attached(true)), after: time.Minute, says: stays},
		"a node in doubt is probed":               {given: when(off), does: "probe the server"},
		"one probe at a time":                     {given: when(off, func(o *facts) { o.steps.Asking = sets.New("probe the server") })},
		"an old answer counts for nothing": {given: when(off, func(o *facts) {
			o.server.Probe = servers.Probe{Pod: "p", Reply: serverpod.Silent, At: start.Add(-time.Minute)}
		}), does: "probe the server"},
		"proof moves a server":                   {given: when(off, silent), does: briefs},
		"the cloud's too":                        {given: when(tainted(naming.TaintShutdown), probed(serverpod.Refused)), does: briefs},
		"a deleted Node does under fast":         {given: when(fast, nodeDeleted, silent), does: briefs},
		"or with a backend that fences":          {given: when(fencing, nodeDeleted, silent, attachedNow(true)), does: briefs},
		"but never one that accepts connections": {given: when(off, probed(serverpod.Accepted)), says: says("NodeLost: still accepts connections")},
		"its ReplicaSet scales down first":       {given: when(off, silent, briefed), after: 2 * time.Second},
		"then the pod is abandoned":              {given: when(fast, overdue, silent, briefed, podGoing, func(o *facts) { o.Pods[0].Status.PodIP = "" }), does: fences + abandons},
		"or after a while":                       {given: when(off, silent, briefed), after: 3 * time.Second, does: fences + abandons},
		"once":                                   {given: when(off, silent, func(o *facts) { o.server.Abandoned = "p" })},
		"a rollout's history is kept":            {given: when(off, silent, notReady, onDeployment(naming.AnnotationRestarting, "x")), does: fences + abandons},
		"a local disk cannot move":               {given: when(off, silent, local), says: says("NodeLost: no other node can reach")},
		"fast moves on a missed heartbeat":       {given: when(fast, overdue, silent), does: briefs},
		"not if a kernel answers":                {given: when(fast, overdue, probed(serverpod.Refused))},
		"nor if most nodes look dead":            {given: when(fast, overdue, silent, mostOverdue)},
		"the class makes it safe at once":        {given: when(fast, overdue, silent, classSays("failover", "safe")), does: "record format, phase and settings on PVC; record format, address and settings on the PV"},
		"so does the backend claim":              {given: when(fast, overdue, silent, onBackend(naming.AnnotationFailover, " Safe"), recorded)},
		"and a value there that cannot be read":  {given: when(fast, overdue, silent, onBackend(naming.AnnotationFailover, "slow"), recorded), says: says("SettingIgnored: so safe applies")},
		"an unreachable node may be writing":     {given: when(unreachable, silent), after: 59 * time.Second, says: stays},
		"after a minute an attachment counts":    {given: when(safe, unreachable, silent), after: time.Minute, does: looks, says: stays},
		"without one the server stays":           {given: when(safe, unreachable, silent, attached(false)), after: time.Minute, says: stays},
		"and while most nodes look dead":         {given: when(safe, unreachable, silent, attached(true), mostOverdue), after: time.Minute, says: stays},
		"with one it moves":                      {given: when(safe, unreachable, silent, attached(true)), after: time.Minute, does: "confirm that node a is unreachable; keep servers off node a; " + abandons},
	})
}

func TestDecisionsForADeletedNode(t *testing.T) {
	silent, named := probed(serverpod.Silent), all(onDeployment(naming.AnnotationDeletedNode, "a"), onBackend(naming.AnnotationDeletedNode, "a"))
	held, advice := all(parked(volume.NodeDeleted), named), says("NodeLost: kubectl scale -n servers deployment/nfs-pvc-c --replicas=1")
	decideEach(t, inUse, map[string]row{
		"its kubelet may register again": {given: when(nodeDeleted, silent), after: 4 * time.Second},
		"then the next server is held":   {given: when(nodeDeleted, silent), after: 5 * time.Second, does: "confirm that node a is deleted; hold the next server back"},
		"the backend claim gets a copy":  {given: when(nodeDeleted, held, onBackend(naming.AnnotationDeletedNode, "")), does: "note the deleted node on PVC"},
		"for ever":                       {given: when(nodeDeleted, held, used), after: time.Hour, says: advice},
		"or until an administrator starts it": {
			given: when(nodeDeleted, silent, named), does: "confirm that node a is down; keep servers off node a, and release the disk; tell the next server of the dead client",
		},
		"whose word counts once":          {given: when(named), does: "forget the deleted node"},
		"a Node that is back cleans up":   {given: when(held), after: 89 * time.Second, says: advice},
		"and then the server starts":      {given: when(held), after: 90 * time.Second, does: "wake the server"},
		"not while that node is in doubt": {given: when(held, unreachable), after: time.Hour, says: advice},
	})
}

func TestAServerOnANodeInDoubtGoesFirst(t *testing.T) {
	urgent := sets.New("d")
	queue := loop.New(&urgentFirst{isUrgent: func(server types.NamespacedName) bool { return urgent.Has(server.Name) }})
	defer queue.ShutDown()
	for _, name := range []string{"a", "b", "c", "d"} {
		queue.Add(types.NamespacedName{Name: name})
	}
	urgent.Insert("c")
	queue.Add(types.NamespacedName{Name: "c"})
	var order string
	for queue.Len() > 0 {
		next, _ := queue.Get()
		order += next.Name
	}
	assert.Equal(t, "dcab", order)
}
