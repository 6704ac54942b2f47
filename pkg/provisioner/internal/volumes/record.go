package volumes

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// readRecord takes the record from the request for a new volume, else from the backend claim, else from the PV, else from what the former provisioner made.
func (v *Volume) readRecord() (record volume.Record, err error) {
	backend, pv, request := v.Backend, v.PV, v.memory.Request
	if v.DisplacedDisk() != "" {
		backend = nil
	}
	record, err = volume.Record{Volume: v.Volume, Server: v.Server, Layout: serverapi.LayoutRoot}, v.CheckFormats()
	switch {
	case err != nil:
		return record, err
	case v.phase == volume.Preparing && request != nil && request.Obstacle.Reason == "":
		record = request.Record
	case backend != nil && volume.IsRecorded(backend):
		if record, err = volume.ReadRecord(backend); err != nil && pv != nil && volume.IsRecorded(pv) {
			record, err = volume.ReadVolumeRecord(pv)
		}
	case pv != nil && volume.IsRecorded(pv):
		record, err = volume.ReadVolumeRecord(pv)
	default:
		var adopted volume.Record
		if adopted, err = v.Former.Adopt(v.Objects, v.Class, v.Environment.Defaults); err == nil {
			record = adopted
		}
	}
	return v.followObjects(record, backend), err
}

// followObjects brings a record up to date with what only the objects can say.
func (v *Volume) followObjects(r volume.Record, backend *corev1.PersistentVolumeClaim) volume.Record {
	if backend != nil {
		r.Backend, r.Claim = volume.MetadataOf(backend), cmp.Or(r.Claim, volume.ClaimOf(backend))
		r.TokenDigest = cmp.Or(volume.TokenOf(backend).Digest(), r.TokenDigest)
	}
	if v.PV == nil {
		return r
	}
	if holder := v.PV.Spec.ClaimRef; holder != nil && (v.ClaimIsBound() || r.Claim.Namespace == "") {
		r.Claim = volume.Claim{NamespacedName: volume.HolderOf(v.PV), UID: holder.UID}
	}
	r.Terms, r.Address = volume.TermsOf(v.PV), cmp.Or(v.Promise.Address, r.Address)
	return r
}

// witnessBinding stores on the PV the one thing that will allow its deletion: that this very PV was bound to that very claim, and on which disk.
// It also ends a restore.
func (v *Volume) witnessBinding() step.Verdict {
	pv := v.PV
	// A PV with no record whose backend claim was not found may have its server anywhere.
	if pv == nil || v.CheckFormats() != nil || (v.Backend == nil && !volume.IsRecorded(pv)) {
		return step.Nothing
	}
	// A claim can go before we see it bound. For a PV that we have just made, we know whose it was.
	justMade := pv.UID == v.memory.Saved && pv.Spec.ClaimRef != nil && naming.VolumeOfClaim(pv.Spec.ClaimRef.UID) == pv.Name
	if !v.ClaimIsBound() && (!justMade || pv.Status.Phase != corev1.VolumeReleased) {
		return step.Annotate("note on the PV where its server is", pv, naming.AnnotationServerNamespace, v.Server.Namespace)
	}
	evidence := map[string]string{naming.AnnotationServerNamespace: v.Server.Namespace, naming.AnnotationBound: volume.Binding(pv), naming.AnnotationReclaimPolicy: ""}
	if v.ClaimIsBound() {
		evidence[naming.AnnotationKeepDeleted], evidence[naming.AnnotationKeptUntil] = v.periodToNote(), ""
	}
	if v.ClaimIsBound() && volume.IsGivenTo(pv, v.Claim) {
		evidence[naming.AnnotationAttachTo] = ""
	}
	if disk := v.Disk(); disk != nil && v.DisplacedDisk() == "" {
		evidence[naming.AnnotationDisk] = volume.IDOf(disk).String()
	}
	const what = "note on the PV that it is bound"
	if justMade {
		return step.UpdateIfChanged(what, pv, patch.Of(pv).Ensure(pv, evidence, nil))
	}
	change := patch.OfVersion(pv).Ensure(pv, evidence, nil)
	if change.IsEmpty() {
		return step.Nothing
	}
	change.Spec.ReclaimPolicy = volume.TermsOf(pv).ReclaimPolicy
	// A PV that was saved with its claim's UID looks bound for as long as the cache has that claim.
	exists := step.Confirm(step.Describe(v.Claim)+" exists", v.Claim, func(live *corev1.PersistentVolumeClaim) bool { return volume.Holds(live, pv) })
	return step.Do(exists, step.Update(what, pv, change))
}

// copyRecord writes the PV's copy of the record, which also adopts and migrates the PV.
func (v *Volume) copyRecord() step.Verdict {
	switch {
	case v.handedOver():
		annotations := v.Record.VolumeAnnotations()
		volume.Migrate(v.PV, annotations, naming.AnnotationBound)
		return step.UpdateIfChanged("record format, address and settings on the PV", v.PV, patch.OfVersion(v.PV).Ensure(v.PV, annotations, nil))
	case v.PV != nil && v.Lasted("no record", step.ReportDelay):
		return step.Warn(v.PV, naming.EventNotAdopted, "%v", v.RecordErr)
	}
	return step.Nothing
}

// token keeps one that either side still has, so that earlier backups go on matching.
func (v *Volume) token() volume.RestoreToken {
	switch {
	case v.Backend == nil && v.provisioning():
		return volume.NewToken(v.Record.Claim.NamespacedName, v.Record.Volume, v.NewSecret())
	case v.Backend == nil:
		return volume.RestoreToken{}
	case !v.ClaimIsBound():
		return volume.TokenOf(v.Backend)
	}
	name := volume.NameOf(v.Claim)
	for _, holder := range []*corev1.PersistentVolumeClaim{v.Backend, v.Claim} {
		if token := volume.TokenOf(holder); token.IsFor(name, v.PV.Name) {
			return token
		}
	}
	return volume.NewToken(name, v.PV.Name, v.NewSecret())
}

// giveToken readies a bound claim for its next restore, which must not inherit the choice of an empty volume, or of a source.
func (v *Volume) giveToken() step.Verdict {
	if !v.ClaimIsBound() || v.Backend == nil {
		return step.Nothing
	}
	token := volume.TokenOf(v.Backend)
	if v.Pooled() {
		token = v.tokenInPool()
	}
	if !token.IsFor(volume.NameOf(v.Claim), v.PV.Name) {
		return step.Nothing
	}
	change := patch.Of(v.Claim).Ensure(v.Claim, map[string]string{
		naming.AnnotationRestoreToken: token.String(), naming.AnnotationStartEmpty: "", naming.AnnotationFilledFrom: volume.VeleroSource(v.Claim),
	}, nil)
	if change.IsEmpty() {
		return step.Nothing
	}
	// Taking the state along spares a new volume a request.
	return step.Do(step.Update("give "+step.Describe(v.Claim)+" its restore token", v.Claim, report{v, v.ofServer}.withState(change)))
}

// enforceMountOptions applies to the volume's next mounts.
func (v *Volume) enforceMountOptions() step.Verdict {
	options := v.Record.Terms.EnforcedOptions()
	if !v.handedOver() || slices.Equal(options, v.PV.Spec.MountOptions) {
		return step.Nothing
	}
	change := patch.OfVersion(v.PV)
	change.Spec.MountOptions = options
	return step.Do(step.Update("complete the mount options of "+step.Describe(v.PV), v.PV, change))
}
