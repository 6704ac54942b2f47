package servers

import (
	"cmp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/openebs"
)

// readRecord takes the record from the request for a new volume, else from the backend claim, else from the PV, else from what 0.11 made.
func (p *pass) readRecord() {
	backend, pv := p.Backend, p.PV
	if p.DisplacedDisk() != "" {
		backend = nil
	}
	p.record, p.recordErr = volume.Record{Server: p.Server, Layout: serverapi.LayoutRoot}, p.CheckFormats()
	switch {
	case p.recordErr != nil:
		return
	case p.phase == volume.Preparing && p.request != nil && p.request.Obstacle.Reason == "":
		p.record = p.request.Record
	case backend != nil && volume.IsRecorded(backend):
		if p.record, p.recordErr = volume.ReadRecord(backend); p.recordErr != nil && pv != nil && volume.IsRecorded(pv) {
			p.record, p.recordErr = volume.ReadVolumeRecord(pv)
		}
	case pv != nil && volume.IsRecorded(pv):
		p.record, p.recordErr = volume.ReadVolumeRecord(pv)
	default:
		var adopted volume.Record
		if adopted, p.recordErr = openebs.Adopt(p.Objects, p.class, p.environment.Defaults); p.recordErr == nil {
			p.record = adopted
		}
	}
	p.followObjects(backend)
}

// followObjects brings the record up to date with what only the objects can say.
func (p *pass) followObjects(backend *corev1.PersistentVolumeClaim) {
	r := &p.record
	if backend != nil {
		r.Backend, r.Claim = volume.MetadataOf(backend), cmp.Or(r.Claim, volume.ClaimOf(backend))
		r.TokenDigest = cmp.Or(volume.TokenOf(backend).Digest(), r.TokenDigest)
	}
	if p.PV == nil {
		return
	}
	if holder := p.PV.Spec.ClaimRef; holder != nil && (p.claimIsBound() || r.Claim.Namespace == "") {
		r.Claim = volume.Claim{NamespacedName: volume.HolderOf(p.PV), UID: holder.UID}
	}
	r.Terms, r.Address = volume.TermsOf(p.PV), cmp.Or(volume.AddressOfVolume(p.PV), r.Address)
	// Clients resolve a name once, so the Service must return where it is now. A csi volume's have mounted the recorded address, so that stays if it can.
	if address := volume.AddressOf(p.Service); p.FixedAddress() == "" && address != "" && p.rivalAt(address) == nil && (!r.Terms.CSI || p.wantedAddress() == "") {
		r.Address = address
	}
}

func (p *pass) claimIsBound() bool {
	return p.PV != nil && p.Claim != nil && p.Claim.Status.Phase == corev1.ClaimBound && p.Claim.Spec.VolumeName == p.PV.Name
}

// readSettings finds what the class says now. What only the daemon reads applies at once, and the rest with a rollout.
func (p *pass) readSettings() {
	running := p.runningSettings()
	p.ofClass = running
	switch {
	case !p.handedOver():
	case p.class == nil || !naming.IsProvisioner(p.class.Provisioner):
		p.ofClass = settings.WithoutClass(running, p.environment.Defaults)
	default:
		if refreshed, err := settings.Refresh(running, p.environment.Defaults, p.class); err == nil {
			p.ofClass, p.followsClass = refreshed, true
			p.restoreDroppedLine()
		} else {
			p.ofClass = settings.WithoutClass(running, p.environment.Defaults)
			p.ofClass.Policy = settings.PolicyOf(p.class)
			p.warn(p.subject(), naming.EventSettingIgnored, "the volume keeps its current settings, because those of its class are invalid: %v", err)
		}
	}
	// 0.11 was async by accident, not by choice.
	if p.runsLegacyServer() && !p.followsClass {
		p.ofClass.Durability, p.ofClass.LegacyLimits = settings.Sync, nil
	}
	p.admitKeptClients(running)
	p.live = p.ofClass
	p.record.Settings.Failover = p.live.Failover
	// A server of 0.11 has nothing that would keep its replacement off the dead node.
	if p.runsLegacyServer() {
		p.live.Failover = settings.Safe
	}
	if p.Backend != nil {
		var err error
		if p.live, err = p.live.Overrule(p.Backend.Annotations); err != nil {
			p.warn(p.subject(), naming.EventSettingIgnored, "%v", err)
		}
	}
}

// restoreDroppedLine reads the claim again for an exports line that an earlier release dropped when its class got allowedClients.
func (p *pass) restoreDroppedLine() {
	if p.Claim == nil || !p.ofClass.HasLostClaimsLine() {
		return
	}
	// The claim was accepted under the rules of its day.
	defaults := p.environment.Defaults
	defaults.ClaimSettings = settings.AllClaimSettings
	if asked, _, err := settings.Resolve(defaults, p.class, p.Claim.Annotations); err == nil {
		p.ofClass.ExportsLine = asked.ExportsLine
	} else {
		p.warn(p.Claim, naming.EventSettingIgnored, "the claim's CustomServerConfig does not apply: %v", err)
	}
}

// checkRights ends the look at a server whose Deployment and Service the daemon may not see.
func (p *pass) checkRights() []action {
	if p.ended = p.unwatched; p.unwatched && p.PV != nil {
		p.warn(p.PV, naming.EventNotAdopted, "this volume's disk is set to Retain, but its server cannot be managed: %s", volume.AdviseRights(p.Server.Namespace))
	}
	return nil
}

// witnessBinding stores on the PV the one thing that will allow its deletion: that this very PV was bound to that very claim, and on which disk.
// It also ends a restore.
func (p *pass) witnessBinding() []action {
	pv := p.PV
	// A PV of 0.11 whose backend claim was not found may have its server anywhere.
	if pv == nil || p.CheckFormats() != nil || (p.Backend == nil && !volume.IsRecorded(pv)) {
		return nil
	}
	// A claim can go before we see it bound. For a PV that we have just made, we know whose it was.
	justMade := pv.UID == p.saved && pv.Spec.ClaimRef != nil && naming.VolumeOfClaim(pv.Spec.ClaimRef.UID) == pv.Name
	evidence := map[string]string{naming.AnnotationServerNamespace: p.Server.Namespace}
	if !p.claimIsBound() && (!justMade || pv.Status.Phase != corev1.VolumeReleased) {
		return updateIfChanged("note on the PV where its server is", pv, patch.Of(pv).Ensure(pv, evidence, nil))
	}
	evidence[naming.AnnotationBound], evidence[naming.AnnotationReclaimPolicy] = volume.Binding(pv), ""
	if p.claimIsBound() {
		evidence[naming.AnnotationKeepDeleted], evidence[naming.AnnotationKeptUntil] = p.periodToNote(), ""
	}
	if disk := p.Disk(); disk != nil && p.DisplacedDisk() == "" {
		evidence[naming.AnnotationDisk] = volume.IDOf(disk).String()
	}
	const what = "note on the PV that it is bound"
	if justMade {
		return updateIfChanged(what, pv, patch.Of(pv).Ensure(pv, evidence, nil))
	}
	change := patch.OfVersion(pv).Ensure(pv, evidence, nil)
	if change.IsEmpty() {
		return nil
	}
	change.Spec.ReclaimPolicy = volume.TermsOf(pv).ReclaimPolicy
	// A PV that was saved with its claim's UID looks bound for as long as the cache has that claim.
	return []action{
		confirm(describe(p.Claim)+" exists", p.Claim, func(live *corev1.PersistentVolumeClaim) bool { return volume.Holds(live, pv) }),
		update(what, pv, change),
	}
}

// storeRecord writes the record and the phase on the backend claim, and then the PV's copy. That is also how 0.11's volumes
// are adopted, older formats migrated, and lost labels put back.
func (p *pass) storeRecord() []action {
	if p.recordErr != nil && p.PV != nil && p.lasted("no record", reportDelay) {
		p.warn(p.PV, naming.EventNotAdopted, "%v", p.recordErr)
	}
	if p.CheckFormats() != nil {
		return nil
	}
	var actions []action
	if backend := p.Backend; backend != nil && (backend.DeletionTimestamp == nil || p.PV != nil) && p.DisplacedDisk() == "" {
		actions = p.storeOnBackend(backend)
	}
	if p.handedOver() {
		annotations := p.record.VolumeAnnotations()
		migrateMade(p.PV, annotations, naming.AnnotationBound)
		actions = append(actions, updateIfChanged("record format, address and settings on the PV", p.PV, patch.OfVersion(p.PV).Ensure(p.PV, annotations, nil))...)
	}
	return actions
}

// migrateMade replaces the time by which format 1 knew a restored object.
func migrateMade(object metav1.Object, annotations map[string]string, successor string) {
	if annotations[naming.AnnotationMade] = ""; object.GetAnnotations()[successor] == "" && volume.WasRestored(object) {
		annotations[successor] = volume.Elsewhere
	}
}

func (p *pass) storeOnBackend(backend *corev1.PersistentVolumeClaim) []action {
	change := patch.OfVersion(backend)
	switch {
	case p.recordErr != nil:
		change = p.labelBackend(change, backend, map[string]string{naming.LabelCASType: naming.CASType, naming.LabelVolume: naming.Volume(p.Server)})
	case p.phase == volume.Preparing:
		return p.storePreparing(backend)
	case p.PV == nil && p.ClaimWaits():
		// The hand-over step has the terms.
	default:
		change = p.recordOn(backend, p.phase)
	}
	return updateIfChanged("record format, phase and settings on "+describe(backend), backend, change)
}

// storePreparing notes the claim's UID only where nothing else would show that no user has had its disk, which spares most volumes a write.
func (p *pass) storePreparing(backend *corev1.PersistentVolumeClaim) []action {
	annotations := map[string]string{
		naming.AnnotationFormat: strconv.Itoa(volume.Format), naming.AnnotationPhase: string(volume.Preparing), naming.AnnotationProvisional: "", naming.AnnotationMade: "",
	}
	var actions []action
	if disk := p.Disk(); !p.IsUnused() && (disk == nil || !volume.IsMarked(disk)) {
		annotations[naming.AnnotationUID], actions = string(backend.UID), []action{confirmUnchanged(p.Claim)}
	}
	change := p.labelBackend(patch.OfVersion(backend).Ensure(backend, annotations, nil), backend, objects.BackendLabels(p.record))
	return append(actions, updateIfChanged("record the phase on "+describe(backend), backend, change)...)
}

// recordOn returns the patch that gives a backend claim the record, in some phase.
func (p *pass) recordOn(backend *corev1.PersistentVolumeClaim, phase volume.Phase) *patch.Patch {
	key := p.key()
	p.record.TokenDigest = cmp.Or(key.Digest(), p.record.TokenDigest)
	annotations := p.record.BackendAnnotations()
	annotations[naming.AnnotationPhase], annotations[naming.AnnotationDisksToDelete] = string(phase), ""
	annotations[naming.AnnotationProvisional] = ""
	if key.Digest() != "" {
		annotations[naming.AnnotationRestoreToken] = key.String()
	}
	if migrateMade(backend, annotations, naming.AnnotationUID); phase == volume.InUse {
		annotations[naming.AnnotationUID] = string(backend.UID)
	}
	if p.claimIsBound() && volume.IsGivenTo(backend, p.Claim) {
		annotations[naming.AnnotationAttachTo] = ""
	}
	return p.labelBackend(patch.OfVersion(backend).Ensure(backend, annotations, nil), backend, objects.BackendLabels(p.record))
}

// key keeps one that either side still has, so that earlier backups go on matching.
func (p *pass) key() volume.RestoreToken {
	if !p.claimIsBound() {
		return volume.TokenOf(p.Backend)
	}
	name := volume.NameOf(p.Claim)
	for _, key := range []volume.RestoreToken{volume.TokenOf(p.Backend), volume.TokenOf(p.Claim)} {
		if key.IsFor(name, p.PV.Name) {
			return key
		}
	}
	return volume.NewToken(name, p.PV.Name, p.newSecret())
}

// giveKey readies a bound claim for its next restore, which must not inherit the choice of an empty volume, or of a source.
func (p *pass) giveKey() []action {
	if !p.claimIsBound() || p.Backend == nil || !volume.TokenOf(p.Backend).IsFor(volume.NameOf(p.Claim), p.PV.Name) {
		return nil
	}
	annotations := map[string]string{
		naming.AnnotationRestoreToken: volume.TokenOf(p.Backend).String(), naming.AnnotationStartEmpty: "", naming.AnnotationFilledFrom: volume.VeleroSource(p.Claim),
	}
	change := patch.Of(p.Claim).Ensure(p.Claim, annotations, nil)
	// Taking the state along spares a new volume a request.
	if !change.IsEmpty() {
		p.withState(change)
	}
	return updateIfChanged("give "+describe(p.Claim)+" its key", p.Claim, change)
}

// enforceMountOptions applies to the volume's next mounts.
func (p *pass) enforceMountOptions() []action {
	options := p.record.Terms.EnforcedOptions()
	if !p.handedOver() || slices.Equal(options, p.PV.Spec.MountOptions) {
		return nil
	}
	change := patch.OfVersion(p.PV)
	change.Spec.MountOptions = options
	return []action{update("complete the mount options of "+describe(p.PV), p.PV, change)}
}
