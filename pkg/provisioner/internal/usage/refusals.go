package usage

import (
	"fmt"
	"net/netip"
	"slices"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/nodes"
)

// Kubernetes drops a claim's events once they come faster than one in 5 minutes, so strangers could otherwise silence all others.
const refusalEventsAtOnce, refusalEventInterval = 8, 10 * time.Minute

// reportRefusals also notices a server whose copy of the nodes' ConfigMap may be out of date.
func (c *Collector) reportRefusals(o volume.Objects, claim *corev1.PersistentVolumeClaim, s *sample, allowed serverapi.Allowed) {
	csi := o.Promise.Kind == volume.CSI
	hasLeft := func(a serverapi.Admission) bool { return c.cache.Nodes.Get("", a.Node) == nil }
	if csi && (len(s.status.Refused) > 0 || slices.ContainsFunc(s.status.Admitted, hasLeft)) {
		c.servers.StaleNodeList(o.Server)
	}
	for _, address := range s.status.Refused {
		isNode := slices.Contains(nodes.Listed(c.cache.NodeList(o.Server.Namespace)), address)
		if !csi && allowed.Nodes && isNode {
			c.servers.StaleNodeList(o.Server)
			continue
		}
		if s.refusalEvents == nil {
			s.refusalEvents = rate.NewLimiter(rate.Every(refusalEventInterval), refusalEventsAtOnce)
		}
		if s.refusalEvents.Tokens() >= 1 && s.reminder.Warn(c.events, claim, naming.EventClientRefused, explainRefusal(address, csi, isNode)) {
			s.refusalEvents.Allow()
		}
	}
}

// reportWaiting names the nodes whose mounts try to connect, while no proof comes.
func (c *Collector) reportWaiting(o volume.Objects, s *sample) {
	var names []string
	if s.status != nil {
		for _, address := range s.status.Waiting {
			names = append(names, c.nodes.NodeAt(address))
		}
	}
	if !slices.Equal(names, s.waiting) {
		s.waiting = names
		c.servers.KeepsWaiting(o.Server, names)
	}
}

func explainRefusal(address netip.Addr, csi, isNode bool) string {
	if csi && isNode {
		return fmt.Sprintf("the server has refused %s, which is a node's address. Something on that node has tried to mount the volume without this claim. "+
			"If a pod that uses the claim hangs there, check the node plugin's log, and that the node can reach the server's port %d", address, serverapi.ProofPort)
	}
	if csi {
		return fmt.Sprintf("the server has refused %s. Only pods that use this claim can reach the volume. To admit another client, add it to the class's allowedClients", address)
	}
	return fmt.Sprintf("the server has refused %s, which allowedClients does not admit. If that is a node's address: kubectl annotate node NODE %s=%[1]s", address, naming.AnnotationAddresses)
}
