package servers

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/loop"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/nodes"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/serverpod"
)

func tainted(key string) edit {
	return func(o *observed) { o.nodes[0].Spec.Taints = append(o.nodes[0].Spec.Taints, corev1.Taint{Key: key}) }
}

func unreachable(o *observed) { tainted(corev1.TaintNodeUnreachable)(o) }

func probed(reply serverpod.Reply) edit {
	return func(o *observed) { o.probe = probe{"p", reply, start} }
}

func TestDecisionsToFence(t *testing.T) {
	const (
		fences   = "confirm that node a is down; keep servers off node a, and release the disk; "
		briefs   = fences + "tell the next server of the dead client"
		abandons = "abandon pod server; event Failover"
	)
	overdue := func(o *observed) { o.health["a"] = nodes.Health{Node: o.nodes[0], Overdue: true} }
	fast, off := all(classSays("failover", "fast"), recorded), tainted(corev1.TaintNodeOutOfService)
	silent, briefed := probed(serverpod.Silent), func(o *observed) { o.briefed = "p" }
	mostOverdue := func(o *observed) { o.mostNodesOverdue = true }
	attached := func(guards bool) edit {
		return func(o *observed) { o.attachment = attachment{guards, start.Add(time.Minute)} }
	}
	local := func(o *observed) {
		o.Disks[0].Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: objects.TopologySelector([]corev1.TopologySelectorTerm{{
			MatchLabelExpressions: []corev1.TopologySelectorLabelRequirement{{Key: corev1.LabelHostname, Values: []string{"a"}}},
		}})}
	}
	stays := says("NodeLost: kubectl taint node a")
	decideEach(t, inUse, map[string]row{
		"safe ignores a missed heartbeat":        {given: when(overdue), after: time.Hour},
		"a node in doubt is probed":              {given: when(off), does: "probe the server"},
		"one probe at a time":                    {given: when(off, func(o *observed) { o.asking = sets.New("probe the server") })},
		"an old answer counts for nothing":       {given: when(off, func(o *observed) { o.probe = probe{"p", serverpod.Silent, start.Add(-time.Minute)} }), does: "probe the server"},
		"proof moves a server":                   {given: when(off, silent), does: briefs},
		"the cloud's too":                        {given: when(tainted(naming.TaintShutdown), probed(serverpod.Refused)), does: briefs},
		"and a deleted Node":                     {given: when(func(o *observed) { o.health["a"] = nodes.Health{} }, silent), does: briefs},
		"but never one that accepts connections": {given: when(off, probed(serverpod.Accepted)), says: says("NodeLost: still accepts connections")},
		"its ReplicaSet scales down first":       {given: when(off, silent, briefed), after: 2 * time.Second},
		"then the pod is abandoned":              {given: when(fast, overdue, silent, briefed, podGoing, func(o *observed) { o.Pods[0].Status.PodIP = "" }), does: fences + abandons},
		"or after a while":                       {given: when(off, silent, briefed), after: 3 * time.Second, does: fences + abandons},
		"once":                                   {given: when(off, silent, func(o *observed) { o.abandoned = "p" })},
		"a rollout's history is kept":            {given: when(off, silent, notReady, onDeployment(naming.AnnotationRestarting, "x")), does: fences + abandons},
		"a local disk cannot move":               {given: when(off, silent, local), says: says("NodeLost: no other node can reach")},
		"fast moves on a missed heartbeat":       {given: when(fast, overdue, silent), does: briefs},
		"not if a kernel answers":                {given: when(fast, overdue, probed(serverpod.Refused))},
		"nor if most nodes look dead":            {given: when(fast, overdue, silent, mostOverdue)},
		"the class makes it safe at once":        {given: when(fast, overdue, silent, classSays("failover", "safe")), does: "record format, phase and settings on PVC; record format, address and settings on the PV"},
		"so does the backend claim":              {given: when(fast, overdue, silent, onBackend(naming.AnnotationFailover, " Safe"), recorded)},
		"and a value there that cannot be read":  {given: when(fast, overdue, silent, onBackend(naming.AnnotationFailover, "slow"), recorded), says: says("SettingIgnored: so safe applies")},
		"an unreachable node may be writing":     {given: when(unreachable, silent), after: 59 * time.Second, says: stays},
		"after a minute an attachment counts":    {given: when(unreachable, silent), after: time.Minute, does: "look for the disk's attachment", says: stays},
		"without one the server stays":           {given: when(unreachable, silent, attached(false)), after: time.Minute, says: stays},
		"and while most nodes look dead":         {given: when(unreachable, silent, attached(true), mostOverdue), after: time.Minute, says: stays},
		"with one it moves":                      {given: when(unreachable, silent, attached(true)), after: time.Minute, does: "confirm that node a is unreachable; keep servers off node a; " + abandons},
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
