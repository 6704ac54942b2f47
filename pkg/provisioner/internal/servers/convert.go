package servers

import (
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/openebs/hook"
)

// conversionPatience leaves the earlier steps the time to mend what stands in the way.
const conversionPatience = 10 * time.Second

// restartWait outlasts the longest survey. A restart that has not begun by then holds up no other.
const restartWait = 2 * time.Minute

// convert changes a volume's kind. A PV's source cannot be edited, so the PV is removed, and the attach step makes it again from the record.
// The record changes only while there is no PV, when no further pod can mount the old kind.
func (p *pass) convert() []action {
	if p.Backend == nil || p.recordErr != nil {
		return nil
	}
	order, ordered := volume.ConversionOf(p.Backend)
	pv := p.PV
	// The turn lasts until the restart, so that a server that fails then is the only one that new pods cannot mount.
	p.hasTurn = p.ownTurn && (ordered || slices.Contains(p.Backend.Finalizers, naming.FinalizerConverting) || (p.changesKind() && !p.lasted("old kind", restartWait)))
	switch {
	case !ordered:
		return p.orderConversion()
	case p.Claim == nil || p.Claim.DeletionTimestamp != nil:
		return p.refuseConversion("its claim is gone or being deleted")
	case order.To != volume.CSI && order.To != volume.NFS, pv != nil && (pv.UID != order.PV || volume.KindOf(pv) == order.To):
		return p.refuseConversion("the request is out of date, or the volume has that kind already; run kubectl nfsrwx convert again")
	case pv == nil:
		change := p.withoutOrder().Annotate(naming.AnnotationVolume, p.converted(order.To).BackendAnnotations()[naming.AnnotationVolume])
		if change.Unannotate(naming.AnnotationAutoConvert); order.To == volume.NFS {
			change.Annotate(naming.AnnotationAutoConvert, "false")
		}
		return p.unlessPodsObject(order.To, "record the new kind", update("record the new kind", p.Backend, change), event(p.Claim, false, naming.EventConverted, "the volume's kind is now %s", order.To))
	}
	switch obstacle, going := p.obstacleToConversion(order.To), pv.DeletionTimestamp != nil; {
	case obstacle != "" && !p.lasted("not converted", conversionPatience):
		return nil
	// A backend claim that is being deleted cannot be repaired while the order holds it.
	case obstacle != "" && going && p.Backend.DeletionTimestamp == nil:
		return p.blocked("the conversion has deleted the PV, and cannot create the new one yet, because %s", obstacle)
	case obstacle != "":
		return p.refuseConversion(obstacle)
	case !slices.Contains(p.Backend.Finalizers, naming.FinalizerConverting):
		change := patch.OfVersion(p.Backend)
		change.Metadata.AddFinalizers = []string{naming.FinalizerConverting}
		return []action{update("hold "+describe(p.Backend)+" for the conversion", p.Backend, change)}
	case going:
		change := patch.OfVersion(pv)
		change.Metadata.RemoveFinalizers = pv.Finalizers
		return updateIfChanged("remove the finalizers of "+describe(pv), pv, change)
	}
	return p.unlessPodsObject(order.To, "delete the PV", confirmUnchanged(p.Backend), p.removeForConversion(order.To))
}

// changesKind reports whether the volume has been converted, and its server still admits the nodes of the other kind.
func (p *pass) changesKind() bool {
	return p.handedOver() && p.Deployment != nil && volume.KindServedBy(p.Deployment) != p.record.Terms.Kind()
}

// endConversion lets go of the backend claim once there is a PV that stays, or no claim that would get one.
func (p *pass) endConversion() []action {
	if p.Backend == nil || !slices.Contains(p.Backend.Finalizers, naming.FinalizerConverting) {
		return nil
	}
	_, ordered := volume.ConversionOf(p.Backend)
	change := patch.OfVersion(p.Backend)
	change.Metadata.RemoveFinalizers = []string{naming.FinalizerConverting}
	release := update("end the hold on "+describe(p.Backend), p.Backend, change)
	switch {
	case p.Claim == nil || p.Claim.DeletionTimestamp != nil:
		return []action{release}
	case p.PV != nil && !ordered:
		return []action{confirmUnchanged(p.PV), release}
	}
	return nil
}

// obstacleToConversion is empty only when all that brings the PV back is in place.
func (p *pass) obstacleToConversion(kind volume.Kind) string {
	switch disk, others := p.Disk(), slices.DeleteFunc(slices.Clone(p.PV.Finalizers), goesByItself); {
	case p.paused():
		return "its repair is paused; remove the PV's annotation " + naming.AnnotationPauseRepair
	case p.Deployment == nil || p.Deployment.Spec.Paused:
		return "its server's Deployment is missing or paused, and must be restarted for the new kind"
	case p.rolloutHalted && volume.KindServedBy(p.Deployment) != kind:
		return "its server would have to restart, and restarts are on hold since a new server failed; see the RolloutStopped events"
	case len(p.Guests) > 0 && kind == volume.NFS:
		return "claim " + volume.NameOf(p.Guests[0]).String() + " is its guest, which takes a csi volume; delete that claim"
	case len(others) > 0:
		return "its PV has the finalizers " + strings.Join(others, ", ") + "; remove them"
	case p.Backend.DeletionTimestamp != nil || !p.hasOwnAddress() || disk == nil || !volume.IsRetainedFor(disk, p.Server) || !p.isRecorded():
		return "its Service, disk or annotations need repair; see the claim's other events"
	}
	return ""
}

// isRecorded reports whether the backend claim describes the PV as it is.
func (p *pass) isRecorded() bool {
	stored, err := volume.ReadRecord(p.Backend)
	return err == nil && equality.Semantic.DeepEqual(stored.Terms, p.record.Terms) && stored.Address == p.record.Address
}

func (p *pass) converted(kind volume.Kind) volume.Record {
	record := p.record
	record.Terms = record.Terms.OfKind(kind, p.Server, p.environment.UseClusterIP)
	return record
}

// removeForConversion first asks whether the server can be restarted, and whether the next PV would be accepted, as a policy may allow only one kind.
func (p *pass) removeForConversion(kind volume.Kind) action {
	pv, next := p.PV, objects.PersistentVolume(p.converted(kind), p.Size())
	wanted := p.converted(kind)
	wanted.Settings = p.ofClass
	next.Spec.ClaimRef = referenceTo(p.Claim, p.Claim.UID)
	return write("delete "+describe(pv)+" to convert it", func(ctx context.Context, a *actor) error {
		if _, err := p.prepareRestart(ctx, a, wanted); isRefusal(err) && volume.KindServedBy(p.Deployment) != kind {
			return a.do(ctx, p.refuseConversion("its server cannot be restarted: "+err.Error()))
		} else if err != nil && !isRefusal(err) {
			return err
		}
		if err := a.tryCreating(ctx, hook.Born(a.Hooks, hook.NFSPV, next)); isDenial(err) {
			return a.do(ctx, p.refuseConversion("the API server would reject its new PV: "+err.Error()))
		} else if err != nil {
			return err
		}
		options := exactly(pv)
		options.Preconditions.ResourceVersion = &pv.ResourceVersion
		return a.remove(ctx, pv, options)
	})
}

// unlessPodsObject reads the pods live, and withdraws the order if one could not keep its mount.
func (p *pass) unlessPodsObject(kind volume.Kind, what string, actions ...action) []action {
	return []action{check("if no pod is in the way, "+what, func(ctx context.Context, a *actor) error {
		users, err := a.mountsOf(ctx, volume.NameOf(p.Claim))
		if err != nil {
			return err
		}
		for _, user := range users {
			if why := p.PodsObjection(kind, user.pod, a.Cache.Nodes.Get("", user.node)); why != "" {
				return a.do(ctx, p.refuseConversion(why))
			}
		}
		return a.do(ctx, actions)
	})}
}

func (p *pass) withoutOrder() *patch.Patch {
	return patch.OfVersion(p.Backend).Unannotate(naming.AnnotationConvertTo)
}

func (p *pass) refuseConversion(why string) []action {
	return []action{update("withdraw the order to convert", p.Backend, p.withoutOrder()), event(p.subject(), true, naming.EventNotConverted, "the volume was not converted, because %s", why)}
}
