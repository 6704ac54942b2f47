package reconciler

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// other adds a claim that lacks the volume.
func other(name, asksFor string) edit {
	return func(o *facts) {
		claim := newClaim("n")
		claim.Name, claim.Spec.VolumeName = name, asksFor
		o.Others = append(o.Others, claim)
	}
}

func givenToOther(o *facts) {
	o.Backend.Annotations[naming.AnnotationAttachTo] = volume.AttachmentTo(o.Others[0])
}

func TestDecisionsToAttach(t *testing.T) {
	const (
		remakesPV = "confirm that PVC team/data is unchanged; confirm that PVC is unchanged; create PV pvc-c"
		confirms  = "confirm that PVC team/data does not have the volume; "
		binds     = "bind PV pvc-c to PVC team/data; event Restored"
		patience  = 3 * time.Second
	)
	withKey := func(secret string) edit {
		return func(o *facts) {
			o.Others[0].Annotations[naming.AnnotationRestoreToken] = "team/data/pvc-c/" + secret
		}
	}
	byVelero := func(o *facts) { o.Others[0].Labels[naming.LabelRestore] = "nightly" }
	orphaned := all(noClaim, noPV, recorded)
	keyed := all(other("data", ""), withKey("secret"))
	copied := all(released, func(o *facts) { o.PV.UID = "copy" }, recorded)
	isOrphan := says("Orphaned: may hold data")
	decideEach(t, inUse, map[string]row{
		"a claim's lost PV returns":                {given: when(noPV), does: remakesPV + "; event Restored; event Restored"},
		"a key brings the PV back":                 {given: when(orphaned, keyed), does: remakesPV},
		"after its Service":                        {given: when(orphaned, keyed, noService, addressFree), does: "create Service"},
		"at any address if its own is another's":   {given: when(orphaned, keyed, noService, rival(0)), does: "create Service"},
		"a guess does not":                         {given: when(hasClient, orphaned, other("data", ""), withKey("guess")), after: patience, says: isOrphan},
		"nor a key in another claim":               {given: when(hasClient, orphaned, other("next", ""), withKey("secret")), after: patience, says: isOrphan},
		"nor if another disk is marked for it":     {given: when(hasClient, orphaned, keyed, func(o *facts) { o.ofVolume.GivenElsewhere = []types.UID{"n"} }), after: patience, says: isOrphan},
		"a disk that never left is not overridden": {given: when(hasClient, orphaned, keyed, byVelero), after: patience, says: isOrphan},
		"one that was restored too is attached":    {given: when(func(o *facts) { o.Backend.UID = "restored" }, orphaned, keyed, byVelero), does: remakesPV},
		"the claim needs its class":                {given: when(orphaned, keyed, func(o *facts) { o.ofVolume.Classes = nil }), after: patience, says: says(`RestoreWaiting: StorageClass "shared" exists`)},
		"and must fit":                             {given: when(orphaned, keyed, func(o *facts) { o.Others[0].Spec.Resources.Requests = size("2Gi") }), after: patience, says: says("RestoreWaiting: asks for 2Gi")},
		"a restored PV is bound":                   {given: when(copied, keyed), does: confirms + binds},
		"by the key's digest after a repair":       {given: when(copied, keyed, onBackend(naming.AnnotationRestoreToken, "")), does: confirms + binds},
		"is ready":                                 {given: when(copied, keyed, notReady), says: says("RestoreWaiting: is ready")},
		"a fault is a warning":                     {given: when(copied, keyed, failing), after: patience, says: says("RestoreWaiting: no nfsd")},
		"a retained PV must be asked for by name":  {given: when(hasClient, released, underRetain, keyed), after: time.Hour},
		"and with the key":                         {given: when(hasClient, released, underRetain, other("data", "pvc-c")), after: time.Hour},
		"a claim that is put back needs no key":    {given: when(released, other("data", "pvc-c")), does: confirms + "confirm that the namespace is the one that had the volume; " + binds},
		"and wakes its server": {
			given: when(released, other("data", "pvc-c"), classSays("idleAfter", "1h"), parked(volume.Idle)), does: "wake the server; event Woken", says: says("RestoreWaiting: is ready"),
		},
		"no mark takes a disk from its claim": {given: when(other("next", ""), givenToOther), after: patience, says: says("RestoreWaiting: in use by another claim")},
	})
}

func TestALostPVReturnsAsItWas(t *testing.T) {
	o := inUse()
	o.PV.Labels["team"], o.PV.Annotations["example.com/note"], o.PV.Spec.MountOptions = "blue", "x", []string{"noatime"}
	recorded(&o)
	record, err := volume.ReadRecord(o.Backend)
	require.NoError(t, err)
	again := objects.PersistentVolume(record, o.Size())
	again.Spec.ClaimRef = o.PV.Spec.ClaimRef
	assert.Equal(t, o.PV.Spec, again.Spec)
	assert.Equal(t, o.PV.Labels, again.Labels)
	assert.Equal(t, "x", again.Annotations["example.com/note"])
}
