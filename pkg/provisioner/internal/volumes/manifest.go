package volumes

import (
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// Manifest is a pooled volume's record on its pool's disk, from which its PV can be made again.
// Its JSON form is stored, so a field may be added but never renamed.
type Manifest struct {
	Format int    `json:"format"`
	Volume string `json:"volume"`
	Claim  struct {
		Namespace string    `json:"namespace"`
		Name      string    `json:"name"`
		UID       types.UID `json:"uid"`
	} `json:"claim"`
	Born        string       `json:"born,omitempty"`
	TokenDigest string       `json:"tokenDigest,omitempty"`
	Terms       volume.Terms `json:"terms"`
	// Provisional marks a directory that has not been handed over.
	Provisional bool `json:"provisional,omitempty"`
}

func (m Manifest) claim() volume.Claim {
	return volume.Claim{NamespacedName: types.NamespacedName{Namespace: m.Claim.Namespace, Name: m.Claim.Name}, UID: m.Claim.UID}
}

// born is when the volume's first claim was made.
func (v *Volume) born() string {
	if v.PV != nil {
		return v.PV.Annotations[naming.AnnotationBorn]
	}
	return v.Claim.CreationTimestamp.UTC().Format(time.RFC3339)
}

// directory returns the order that gives the volume its record, and a size.
func (v *Volume) directory(size int64, provisional bool) serverapi.Directory {
	r := v.Record
	m := Manifest{Format: volume.Format, Volume: r.Volume, Born: v.born(), TokenDigest: r.TokenDigest, Terms: r.Terms, Provisional: provisional}
	m.Claim.Namespace, m.Claim.Name, m.Claim.UID = r.Claim.Namespace, r.Claim.Name, r.Claim.UID
	record, _ := json.Marshal(m) // A Manifest holds nothing that JSON cannot.
	if len(record) > serverapi.MaxRecord {
		m.Terms.Metadata = volume.Metadata{}
		record, _ = json.Marshal(m)
	}
	return serverapi.Directory{Identity: v.Identity, Size: max(size, serverapi.MinDirectorySize), Record: record}
}

// readManifest gives a directory whose manifest is lost the terms that keep it.
func (v *Volume) readManifest(record []byte) Manifest {
	var m Manifest
	if err := json.Unmarshal(record, &m); (err == nil && m.Volume != "" && m.Claim.UID != "") || m.Format > volume.Format {
		return m
	}
	m = Manifest{Volume: v.Volume, Born: volume.LongAgo, Terms: volume.Terms{
		Class: v.Record.Terms.Class, CSI: true, AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteMany}, ReclaimPolicy: corev1.PersistentVolumeReclaimRetain,
	}}
	m.Claim.Namespace, m.Claim.Name, m.Claim.UID = v.Server.Namespace, "unknown", types.UID(v.Identity)
	return m
}

// manifestOf returns nil unless the very manifest that a directory has now has been read.
func (m *Memory) manifestOf(directory *serverapi.Usage) *Manifest {
	if m.Manifest == nil || directory == nil || m.Manifest.About != directory.Digest {
		return nil
	}
	return &m.Manifest.Value
}
