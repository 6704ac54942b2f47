package volume

import (
	"encoding/json"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

// We set disks to Retain, and Velero restores such a PV, if it has no snapshot, onto the very same disk, in any cluster.
// So a PV notes which cluster its disk is from. A restore from a snapshot changes the PV's source, and so its owner.

const unknownCluster = "unknown"

// OwnerOf returns what a disk's naming.AnnotationOwner should be, as seen from a cluster.
func OwnerOf(disk *corev1.PersistentVolume, cluster types.UID) string {
	source, _ := json.Marshal(disk.Spec.PersistentVolumeSource) // It holds nothing that JSON cannot.
	// A restore may rewrite a secret's name or an attribute, and still name the same disk.
	if csi := disk.Spec.CSI; csi != nil {
		source = []byte(csi.Driver + " " + csi.VolumeHandle)
	}
	suffix, noted := "/"+naming.Digest(source), disk.Annotations[naming.AnnotationOwner]
	switch {
	case strings.HasSuffix(noted, suffix):
		return noted
	// The backup is from before disks had owners.
	case noted == "" && disk.Annotations[naming.AnnotationDiskOf] != "" && disk.Labels[naming.LabelRestore] != "":
		return unknownCluster + suffix
	}
	return string(cluster) + suffix
}

// MayBeShared reports whether another cluster may be using a disk.
func MayBeShared(disk *corev1.PersistentVolume, cluster types.UID) bool {
	return !strings.HasPrefix(OwnerOf(disk, cluster), string(cluster)+"/")
}

// Disowned is a value of naming.AnnotationOwner by which a person gives a disk to whichever cluster reads it.
const Disowned = "none"

// OwnCommand returns the command that does so.
func OwnCommand(disk *corev1.PersistentVolume) string {
	return "kubectl annotate --overwrite pv " + disk.Name + " " + naming.AnnotationOwner + "=" + Disowned
}
