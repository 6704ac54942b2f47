package servers

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/serverpod"
)

const (
	// pluginInterval is how often a volume looks whether every node has the plugin by now, and pluginPatience outlasts a rollout of that.
	pluginInterval, pluginPatience = 15 * time.Second, 10 * time.Minute
	// reconvertInterval is how soon a conversion that was refused is ordered again.
	reconvertInterval = 30 * time.Minute
)

// orderConversion has nfs volumes become csi volumes, one at a time. It orders what `kubectl nfsrwx convert` does.
func (p *pass) orderConversion() []action {
	if !p.wantsConversion() {
		return nil
	}
	if why := p.whoNeedsTheOldKind(); why != "" {
		p.lookAgain(pluginPatience)
		return p.stillOpen(why)
	}
	if i := slices.IndexFunc(p.nodes, p.lacksPlugin); i >= 0 {
		if p.lookAgain(pluginInterval); p.lasted("no plugin", pluginPatience) {
			p.stillOpen("some nodes lack this release's node plugin; kubectl nfsrwx doctor names them")
		}
		return nil
	}
	if obstacle := p.obstacleToConversion(volume.CSI); obstacle != "" {
		if p.lasted("not converted", pluginPatience) {
			p.stillOpen(obstacle)
		}
		return nil
	}
	if !p.isSettled() || !p.elapsed(p.convertedAt, reconvertInterval) || !p.awaitTurn() {
		return nil
	}
	order := patch.OfVersion(p.Backend).Annotate(naming.AnnotationConvertTo, volume.Conversion{To: volume.CSI, PV: p.PV.UID}.String())
	return []action{takeTurn(), update("order the conversion to csi", p.Backend, order), note("note the order", func(a *actor) { a.convertedAt = a.Clock.Now() })}
}

func (p *pass) stillOpen(why string) []action {
	return p.blocked("the volume stays of kind nfs, which any pod can reach, because %s. To keep it so: kubectl nfsrwx convert %s --to nfs", why, volume.NameOf(p.Claim))
}

// wantsConversion is false wherever the operator restarts servers by hand, as a conversion ends with a restart.
func (p *pass) wantsConversion() bool {
	if !p.environment.AutoConvert || !p.environment.NodePlugin || !p.handedOver() || p.record.Terms.CSI || !p.claimIsBound() || p.Claim.DeletionTimestamp != nil || p.Deployment == nil {
		return false
	}
	allowed, _, _ := p.rolloutRule()
	return allowed && !volume.KeepsItsKind(p.Backend) && p.PV.DeletionTimestamp == nil
}

// whoNeedsTheOldKind finds the clients that an administrator has made a way for, and that come in as nodes.
func (p *pass) whoNeedsTheOldKind() string {
	switch service := p.Service; {
	case !p.ofClass.Allowed().Nodes:
	case len(p.handMade) > 0:
		return fmt.Sprintf("PV %s was made by hand for its server, and could no longer be mounted. Convert this volume, and replace that PV with kubectl nfsrwx share", p.handMade[0].Name)
	case service != nil && (service.Spec.Type == corev1.ServiceTypeNodePort || service.Spec.Type == corev1.ServiceTypeLoadBalancer || len(service.Spec.ExternalIPs) > 0):
		return "its Service leads out of the cluster, and clients there could no longer mount it. List them in allowedClients, and convert this volume"
	}
	return ""
}

// lacksPlugin passes over the nodes that can never have one, and those that are down. Their pods are looked at before the PV goes.
func (p *pass) lacksPlugin(node *corev1.Node) bool {
	return !volume.HasPlugin(node) && node.Labels[corev1.LabelOSStable] == "linux" && !volume.IsVirtual(node) && !volume.Tainted(node, corev1.TaintNodeUnreachable)
}

// isSettled reports whether the restart would follow at once, as no new pod can mount the volume before it.
func (p *pass) isSettled() bool {
	if volume.ParkedFor(p.Deployment) == volume.Idle {
		return true
	}
	wanted := p.record
	wanted.Settings = p.ofClass
	if !p.Serves() || p.nodeInDoubt || p.Growing() || volume.IsRestarting(p.Deployment) || !wanted.HasRevision(volume.RevisionOf(p.Deployment), p.environment.Image) {
		return false
	}
	running := serverpod.ServerStatus(p.Pod()).State.Running
	return running != nil && p.elapsed(running.StartedAt.Time, time.Duration(max(p.record.Settings.LeaseSeconds, settings.LegacyPeriod))*time.Second)
}
