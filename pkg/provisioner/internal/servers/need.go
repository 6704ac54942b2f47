package servers

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/cache"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/serverpod"
)

// Need is what a volume asks of its server, and all that the server knows of it. A pool sums its volumes up as one.
type Need struct {
	// Record says what to serve. It is complete only if RecordErr is nil, and Unreadable means that a later release wrote it.
	Record     volume.Record
	RecordErr  error
	Unreadable bool
	Phase      volume.Phase
	// Wanted are the settings as the class would have them now, and Live those that the daemon acts on.
	Wanted, Live settings.Settings
	// State is what the claim sees.
	State volume.State
	// Token is the restore token that the backend claim is to have.
	Token volume.RestoreToken

	// NewDisk is nil unless a new volume is being provisioned, and nothing in its claim or class is in the way.
	NewDisk *DiskRequest
	// GrowTo is nil unless the claim asks for more than the disk has.
	GrowTo *resource.Quantity
	// Released says that the volume is being deleted, so nothing is to be made or mended.
	Released bool
	// Paused says that an administrator has stopped repairs, and Restart that the claim allows a restart.
	Paused, Restart bool

	// PV and Claim are nil, or only for events and for confirming that they are unchanged. A pool has no Claim, and for a PV one of its volumes' or else its backend claim.
	PV, Claim cache.Object
	// HasClaim says that a claim has the volume, or any of a pool's.
	HasClaim bool
	// ClaimWaits says that the claim has never been bound, and AttachmentDone that it is bound to the disk that was attached to it.
	ClaimWaits, AttachmentDone bool
	// Claimed says that a claim which lacks the volume is to get it, Asked that one holds a delete up, and Named that one names it at all.
	Claimed, Asked, Named bool
	// Unused says that no claim has the volume or is about to, and that no node has it mounted. Abandoned adds that none names it.
	Unused, Abandoned bool
	// Claims are those through which pods can have the volume. InUse says whether a pod names one, if UseKnown.
	Claims          []types.NamespacedName
	InUse, UseKnown bool

	// HeldAddress has been the volume's since HeldSince, which decides between two volumes that name it.
	HeldAddress string
	HeldSince   metav1.Time
}

// DiskRequest is what the backend is asked for.
type DiskRequest struct {
	Size   resource.Quantity
	Source *corev1.TypedLocalObjectReference
	// BackendClass is nil for disks that were made by hand, whose class need not exist.
	BackendClass *storagev1.StorageClass
	// PlannedFor is the backend claim that existed then, if any. Such a plan lacks what it takes to make another.
	PlannedFor types.UID
	AskedAt    time.Time
}

// Former is all that is particular to the provisioner whose volumes we take over.
type Former interface {
	// Adopt makes the record of a volume that has none. class is nil if it is gone.
	Adopt(o volume.Objects, class *storagev1.StorageClass, defaults settings.Settings) (volume.Record, error)
	// Label adds a backend claim's labels to a patch. It hides one that has neither a claim nor a PV, which that provisioner would delete.
	Label(change *patch.Patch, backend *corev1.PersistentVolumeClaim, labels map[string]string, inUse bool) *patch.Patch
	// Guard returns the errand that makes one of its live servers safe, and SurveyArguments what passes that server's clients on to ours.
	Guard(record volume.Record, wanted settings.Settings, image string) serverpod.Errand
	SurveyArguments(record volume.Record) []string
	// Template returns what it would have made in place of ours, and Limits the variables of its server that ours does not read.
	Template(ours corev1.PodTemplateSpec, record volume.Record) corev1.PodTemplateSpec
	Limits(container *corev1.Container) []string
}
