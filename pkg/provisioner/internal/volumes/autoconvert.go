package volumes

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// pluginInterval is how often a volume looks whether every node has the plugin by now, and pluginPatience outlasts a rollout of that.
const pluginInterval, pluginPatience = 15 * time.Second, 10 * time.Minute

// orderConversion has nfs volumes become csi volumes, one at a time.
func (v *Volume) orderConversion() step.Verdict {
	if !v.wantsConversion() {
		return step.Nothing
	}
	if why := v.whoNeedsTheOldKind(); why != "" {
		v.LookAgain(pluginPatience)
		return v.stillOpen(why, true)
	}
	if slices.ContainsFunc(v.server.Nodes, lacksPlugin) {
		v.LookAgain(pluginInterval)
		return v.stillOpen("some nodes lack this release's node plugin; kubectl nfsrwx doctor names them", v.Lasted("no plugin", pluginPatience))
	}
	if obstacle := v.obstacleToConversion(volume.CSI); obstacle != "" {
		return v.stillOpen(obstacle, v.Lasted("not converted", pluginPatience))
	}
	return v.server.OrderConversion(volume.Conversion{To: volume.CSI, PV: v.PV.UID})
}

func (v *Volume) stillOpen(why string, lasts bool) step.Verdict {
	if !lasts {
		return step.Nothing
	}
	return step.Blocked("the volume stays of kind nfs, which any pod can reach, because %s. To keep it so: kubectl nfsrwx convert %s --to nfs", why, volume.NameOf(v.Claim))
}

// wantsConversion is false wherever the operator restarts servers by hand, as a conversion ends with a restart.
func (v *Volume) wantsConversion() bool {
	if !v.Environment.AutoConvert || !v.Environment.NodePlugin || !v.handedOver() || v.Record.Terms.CSI || !v.ClaimIsBound() || v.Claim.DeletionTimestamp != nil || v.Deployment == nil {
		return false
	}
	allowed, _ := v.server.RolloutRule()
	return allowed && !volume.KeepsItsKind(v.Backend) && v.PV.DeletionTimestamp == nil
}

// whoNeedsTheOldKind finds the clients that an administrator has made a way for, and that come in as nodes.
func (v *Volume) whoNeedsTheOldKind() string {
	switch service := v.Service; {
	case !v.wanted.Allowed().Nodes:
	case len(v.HandMade) > 0:
		return fmt.Sprintf("PV %s was made by hand for its server, and could no longer be mounted. Convert this volume, and replace that PV with kubectl nfsrwx share", v.HandMade[0].Name)
	case service != nil && (service.Spec.Type == corev1.ServiceTypeNodePort || service.Spec.Type == corev1.ServiceTypeLoadBalancer || len(service.Spec.ExternalIPs) > 0):
		return "its Service leads out of the cluster, and clients there could no longer mount it. List them in allowedClients, and convert this volume"
	}
	return ""
}

// lacksPlugin passes over the nodes that can never have one, and those that are down. Their pods are looked at before the PV goes.
func lacksPlugin(node *corev1.Node) bool {
	return !volume.HasPlugin(node) && node.Labels[corev1.LabelOSStable] == "linux" && !volume.IsVirtual(node) && !volume.Tainted(node, corev1.TaintNodeUnreachable)
}
