package volume

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

// DiskID names one very disk. A restore keeps the name, and changes the UID.
type DiskID struct {
	Name string
	UID  types.UID
}

// IDOf returns a disk's identity.
func IDOf(disk *corev1.PersistentVolume) DiskID { return DiskID{disk.Name, disk.UID} }

// String returns the value of naming.AnnotationDisk.
func (id DiskID) String() string { return id.Name + "/" + string(id.UID) }

// Disk returns the disk that the backend claim names or, with no backend claim, that the PV names. It may be nil.
func (o ServerObjects) Disk() *corev1.PersistentVolume {
	name := o.Promise.Disk.Name
	if o.Backend != nil {
		name = o.Backend.Spec.VolumeName
	}
	if i := slices.IndexFunc(o.Disks, func(disk *corev1.PersistentVolume) bool { return disk.Name == name }); i >= 0 {
		return o.Disks[i]
	}
	return nil
}

// DisksOfBackend returns the disks that are bound to this very backend claim.
func (o ServerObjects) DisksOfBackend() []*corev1.PersistentVolume {
	return slices.DeleteFunc(slices.Clone(o.Disks), func(disk *corev1.PersistentVolume) bool { return !Holds(o.Backend, disk) })
}

// UIDsOf returns the value of naming.AnnotationDisksToDelete.
func UIDsOf(disks []*corev1.PersistentVolume) string {
	var uids []string
	for _, disk := range disks {
		uids = append(uids, string(disk.UID))
	}
	return strings.Join(uids, ",")
}

// MarkedDisks returns the disks that have been handed over as this volume's.
func (o ServerObjects) MarkedDisks() []*corev1.PersistentVolume {
	return slices.DeleteFunc(slices.Clone(o.Disks), func(disk *corev1.PersistentVolume) bool { return !IsMarked(disk) })
}

// DisplacedDisk returns the name of the volume's disk if its backend claim has, or will get, another that may be blank.
func (o ServerObjects) DisplacedDisk() string {
	backend, marked := o.Backend, o.MarkedDisks()
	if backend == nil || backend.Spec.DataSourceRef != nil || len(marked) == 0 || IsProvisional(backend) {
		return ""
	}
	// A disk that is marked only because its claim is being deleted has not become the volume's.
	if i := slices.IndexFunc(marked, func(disk *corev1.PersistentVolume) bool { return IDOf(disk) == o.Promise.Disk }); i >= 0 && backend.DeletionTimestamp != nil {
		marked = marked[i : i+1]
	}
	if disk := o.Disk(); disk != nil && (slices.Contains(marked, disk) || disk.Name == o.Promise.Disk.Name) {
		return ""
	}
	return marked[0].Name
}

// KeptDisks returns the disks that may hold data and that the volume, if it is still there, has no use for.
func (o ServerObjects) KeptDisks() []*corev1.PersistentVolume {
	// Until the backend claim has the right disk, any of them may be that.
	if o.Published() && (o.Backend == nil || o.Backend.Spec.VolumeName == "" || o.DisplacedDisk() != "") {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(o.Disks), func(disk *corev1.PersistentVolume) bool {
		return disk == o.Disk() || disk.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimRetain ||
			(!IsMarked(disk) && !naming.IsGeneratedServerName(o.Server.Name))
	})
}

// IsMarked reports whether we set a disk to Retain for a server, and no one has given it to another claim since.
func IsMarked(disk *corev1.PersistentVolume) bool {
	return disk.Annotations[naming.AnnotationDiskOf] == HolderOf(disk).String()
}

// IsRetainedFor reports whether a disk is set to Retain for a server. It then outlives its backend claim and their namespace, with no daemon running.
func IsRetainedFor(disk *corev1.PersistentVolume, server types.NamespacedName) bool {
	return disk.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain && disk.Annotations[naming.AnnotationDiskOf] == server.String()
}

// OwnPolicy returns the reclaim policy that a disk would have without us.
func OwnPolicy(disk *corev1.PersistentVolume) corev1.PersistentVolumeReclaimPolicy {
	noted := cmp.Or(disk.Annotations[naming.AnnotationReclaimPolicy], disk.Labels[naming.LabelReclaimPolicy])
	return cmp.Or(corev1.PersistentVolumeReclaimPolicy(noted), disk.Spec.PersistentVolumeReclaimPolicy)
}

// NeverBound reports whether a disk names a claim but no UID, as a restore leaves it. Kubernetes never releases such a disk.
func NeverBound(disk *corev1.PersistentVolume) bool {
	return disk.Spec.ClaimRef != nil && disk.Spec.ClaimRef.UID == ""
}

// WasMadeFor reports whether a backend made a disk for this very claim. Provisioners name a disk after its claim's UID.
func WasMadeFor(disk string, backend *corev1.PersistentVolumeClaim) bool {
	return strings.HasSuffix(disk, string(backend.UID))
}

// DiskOfClaim returns the very disk that the claim was last seen to have, or none. Saved YAML can put an older one's name
// back on the PV, so the backend claim must agree or, if that is gone, no other disk may be in question.
func (o ServerObjects) DiskOfClaim() []*corev1.PersistentVolume {
	disk := o.Disk()
	if disk == nil || IDOf(disk) != o.Promise.Disk ||
		(o.Backend == nil && slices.ContainsFunc(o.MarkedDisks(), func(other *corev1.PersistentVolume) bool { return other != disk })) {
		return nil
	}
	return []*corev1.PersistentVolume{disk}
}
