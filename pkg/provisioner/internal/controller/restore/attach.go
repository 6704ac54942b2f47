package restore

import (
	"context"
	"fmt"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/events"
	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// attach takes the next step towards a bound claim, or returns why it cannot. First comes a PV that
// is released, from which the repair loop brings up the server. The claim gets it once that serves.
func (j *job) attach(ctx context.Context, backend *corev1.PersistentVolumeClaim) error {
	server := nameOf(backend)
	if j.userOf(backend) != nil {
		return errors.Errorf("disk %s is in use by another claim, so it is not attached", server)
	}
	if err := volume.CheckFormat(backend); err != nil {
		return errors.Errorf("PVC %v; run the release that made it", err)
	}
	if size, asked := sizeOf(backend), j.claim.Spec.Resources.Requests.Storage(); size.Cmp(*asked) < 0 {
		return errors.Errorf("disk %s holds %s, and this claim asks for %s; create the claim again with less", server, &size, asked)
	}
	pv := j.Inventory.Volume(naming.Volume(server))
	if pv == nil {
		return j.makeVolume(ctx, backend)
	}
	if pv.Spec.ClaimRef != nil && pv.Spec.ClaimRef.UID == j.claim.UID {
		return nil
	}
	// Delete never waits for a claim that does not ask for the PV by name.
	if pv.DeletionTimestamp != nil || (volume.IsDoomed(pv) && j.claim.Spec.VolumeName == "") {
		return errors.Errorf("PV %s is being deleted, so it is not attached", pv.Name)
	}
	managed := j.Inventory.Managed(server)
	if managed == nil {
		return errors.Errorf("disk %s is attached once its PV has been adopted; see kubectl describe pv %s", server, pv.Name)
	}
	state := managed.State()
	if service, address := managed.Service, pv.Annotations[naming.AnnotationAddress]; service != nil && service.Spec.ClusterIP != address {
		state = volume.State{Reason: volume.Starting, Message: "its Service has yet to move to " + address}
	}
	if state.Reason == volume.Serving {
		return j.bind(ctx, pv, server)
	}
	message := fmt.Sprintf("disk %s is attached once it serves: %s", server, state.Message)
	if state.Fault() {
		return errors.New(message)
	}
	j.reminder.Tell(j.Events.Inform, j.claim, events.RestoreWaiting, message)
	return nil
}

func (j *job) bind(ctx context.Context, pv *corev1.PersistentVolume, server types.NamespacedName) error {
	if holder := pv.Spec.ClaimRef; holder != nil && holder.UID != "" {
		// The cache may not show yet the claim that has the volume.
		live, err := j.Client.CoreV1().PersistentVolumeClaims(holder.Namespace).Get(ctx, holder.Name, metav1.GetOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			return errors.Wrapf(err, "read the claim of PV %s", pv.Name)
		}
		if err == nil && live.UID == holder.UID {
			return nil
		}
	}
	change := patch.OfVersion(pv)
	change.Spec.ClaimRef = j.reference(j.claim.UID)
	if _, err := patch.Send(ctx, j.Client.CoreV1().PersistentVolumes(), change); err != nil {
		return errors.Wrapf(err, "bind PV %s", pv.Name)
	}
	j.Events.Inform(j.claim, events.Restored, fmt.Sprintf("disk %s is attached as PV %s", server, pv.Name))
	return nil
}

func (j *job) reference(uid types.UID) *corev1.ObjectReference {
	return &corev1.ObjectReference{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: j.claim.Namespace, Name: j.claim.Name, UID: uid}
}
