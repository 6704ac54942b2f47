package volumes

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// conversionPatience leaves the server's steps the time to mend what stands in the way.
const conversionPatience = 10 * time.Second

// Trial is what was read live, and tried, before a step of a conversion.
type Trial struct {
	Users []volume.User
	// NoRestart and NoPV say why the server could not be restarted for the new kind, and why the API server would reject the new PV.
	NoRestart, NoPV string
}

// convert changes a volume's kind. A PV's source cannot be edited, so the PV is removed, and the attach step makes it again from the record.
// The record changes only while there is no PV, when no further pod can mount the old kind.
func (v *Volume) convert() step.Verdict {
	if v.Backend == nil || v.RecordErr != nil {
		return step.Nothing
	}
	order, ordered := volume.ConversionOf(v.Backend)
	pv := v.PV
	switch {
	case !ordered:
		return v.orderConversion()
	case v.Claim == nil || v.Claim.DeletionTimestamp != nil:
		return v.refuseConversion("its claim is gone or being deleted")
	case order.To != volume.CSI && order.To != volume.NFS, pv != nil && (pv.UID != order.PV || volume.KindOf(pv) == order.To):
		return v.refuseConversion("the request is out of date, or the volume has that kind already; run kubectl nfsrwx convert again")
	case pv == nil:
		return v.afterTrial(order.To, v.server.RecordKind(v.converted(order.To)), step.Event(v.Claim, false, naming.EventConverted, "the volume's kind is now %s", order.To))
	}
	switch obstacle, going := v.obstacleToConversion(order.To), pv.DeletionTimestamp != nil; {
	case obstacle != "" && !v.Lasted("not converted", conversionPatience):
		return step.Nothing
	// A backend claim that is being deleted cannot be repaired while the order holds it.
	case obstacle != "" && going && v.Backend.DeletionTimestamp == nil:
		return step.Blocked("the conversion has deleted the PV, and cannot create the new one yet, because %s", obstacle)
	case obstacle != "":
		return v.refuseConversion(obstacle)
	case !v.server.IsHeldForConversion():
		return step.Do(v.server.HoldForConversion())
	case going:
		change := patch.OfVersion(pv)
		change.Metadata.RemoveFinalizers = pv.Finalizers
		return step.UpdateIfChanged("remove the finalizers of "+step.Describe(pv), pv, change)
	}
	return v.afterTrial(order.To, step.ConfirmUnchanged(v.Backend), step.Write("delete "+step.Describe(pv)+" to convert it", func(ctx context.Context, a *step.Actor) error {
		options := step.Exactly(pv)
		options.Preconditions.ResourceVersion = &pv.ResourceVersion
		return a.Delete(ctx, pv, options)
	}))
}

// afterTrial goes on, or withdraws the order if a pod could not keep its mount, or the volume could not come back. A policy may allow only one kind.
func (v *Volume) afterTrial(kind volume.Kind, actions ...step.Action) step.Verdict {
	// A trial from before the PV went, or from an earlier order, does not count.
	about := fmt.Sprint(v.Backend.ResourceVersion, v.PV != nil)
	if !v.memory.Trial.IsFresh(v.Round, about) {
		return step.Do(step.Find("look for what stands in the conversion's way", &v.memory.Trial, about, func(ctx context.Context, a *step.Actor) (Trial, error) { return v.try(ctx, a, kind) }))
	}
	trial := v.memory.Trial.Value
	for _, user := range trial.Users {
		if why := v.PodsObjection(kind, user.Name, nodeCalled(user.Node, v.server.Nodes)); why != "" {
			return v.refuseConversion(why)
		}
	}
	switch {
	case trial.NoRestart != "" && volume.KindServedBy(v.Deployment) != kind:
		return v.refuseConversion("its server cannot be restarted: " + trial.NoRestart)
	case trial.NoPV != "":
		return v.refuseConversion("the API server would reject its new PV: " + trial.NoPV)
	}
	return step.Do(actions...)
}

func nodeCalled(name string, nodes []*corev1.Node) *corev1.Node {
	if i := slices.IndexFunc(nodes, func(node *corev1.Node) bool { return node.Name == name }); i >= 0 {
		return nodes[i]
	}
	return nil
}

// try reads only the pods once the PV has gone.
func (v *Volume) try(ctx context.Context, a *step.Actor, kind volume.Kind) (trial Trial, err error) {
	if v.PV != nil {
		record := v.converted(kind)
		next := objects.PersistentVolume(record, v.Size())
		record.Settings, next.Spec.ClaimRef = v.wanted, referenceTo(v.Claim, v.Claim.UID)
		if err := v.server.TryRestart(ctx, a, record); step.IsRefusal(err) {
			trial.NoRestart = err.Error()
		} else if err != nil {
			return trial, err
		}
		if err := tryCreating(ctx, a, next); step.IsDenial(err) {
			trial.NoPV = err.Error()
		} else if err != nil {
			return trial, err
		}
	}
	trial.Users, err = a.UsersOf(ctx, volume.NameOf(v.Claim))
	return trial, err
}

// obstacleToConversion is empty only when all that brings the PV back is in place.
func (v *Volume) obstacleToConversion(kind volume.Kind) string {
	switch disk, others := v.Disk(), step.HoldingFinalizers(v.PV); {
	case v.paused():
		return "its repair is paused; remove the PV's annotation " + naming.AnnotationPauseRepair
	case v.Deployment == nil || v.Deployment.Spec.Paused:
		return "its server's Deployment is missing or paused, and must be restarted for the new kind"
	case v.server.Turn.Halted && volume.KindServedBy(v.Deployment) != kind:
		return "its server would have to restart, and restarts are on hold since a new server failed; see the RolloutStopped events"
	case len(v.Guests) > 0 && kind == volume.NFS:
		return "claim " + volume.NameOf(v.Guests[0]).String() + " is its guest, which takes a csi volume; delete that claim"
	case len(others) > 0:
		return "its PV has the finalizers " + strings.Join(others, ", ") + "; remove them"
	case v.Backend.DeletionTimestamp != nil || !v.server.HasOwnAddress() || disk == nil || !volume.IsRetainedFor(disk, v.Server) || !v.isRecorded():
		return "its Service, disk or annotations need repair; see the claim's other events"
	}
	return ""
}

// isRecorded reports whether the backend claim describes the PV as it is.
func (v *Volume) isRecorded() bool {
	stored, err := volume.ReadRecord(v.Backend)
	return err == nil && equality.Semantic.DeepEqual(stored.Terms, v.Record.Terms) && stored.Address == v.Record.Address
}

func (v *Volume) converted(kind volume.Kind) volume.Record {
	record := v.Record
	record.Terms = record.Terms.OfKind(kind, v.Server, v.Environment.UseClusterIP)
	return record
}

func (v *Volume) refuseConversion(why string) step.Verdict {
	return step.Do(v.server.WithdrawConversion(), step.Event(v.Subject, true, naming.EventNotConverted, "the volume was not converted, because %s", why))
}
