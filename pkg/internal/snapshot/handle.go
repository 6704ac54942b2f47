package snapshot

import (
	"encoding/json"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/internal/yamltext"
)

// Handle is all that a backup keeps of a tenant's snapshot, so it must be enough in a cluster that has none of our objects.
// Its JSON form is stored: a field may be added, but never renamed.
type Handle struct {
	Format int `json:"format"`
	// Namespace, Name and UID are those of the disk's VolumeSnapshot, in the cluster that took it.
	// For a pooled volume they are those of its pool's server, and the identity of the snapshot's directory, which Source repeats.
	Namespace string    `json:"namespace"`
	Name      string    `json:"name"`
	UID       types.UID `json:"uid"`
	// Driver is the backend's, and ID its own handle.
	Driver string `json:"driver"`
	ID     string `json:"id"`
	Source
}

// Source is what a copy needs to know of the volume that it is made from.
type Source struct {
	Layout       serverapi.Layout `json:"layout"`
	Identity     string           `json:"identity"`
	BackendClass string           `json:"backendClass"`
	// Asked is what the volume's claim asked for, and Size what its backend made of that.
	Asked resource.Quantity `json:"asked"`
	Size  resource.Quantity `json:"size"`
}

// SourceOf returns the source that a record describes.
func SourceOf(record volume.Record, asked resource.Quantity) Source {
	return Source{Layout: record.Layout, Identity: record.Identity, BackendClass: record.Settings.BackendClass, Asked: asked}
}

// OfSize returns the source with its disk's size, unless that is 0 for unknown. A claim may have asked for more than it ever got.
func (s Source) OfSize(size resource.Quantity) Source {
	if !size.IsZero() {
		if s.Size = size; s.Asked.Cmp(size) > 0 {
			s.Asked = size
		}
	}
	return s
}

// ReadSource reads the record on a disk's snapshot.
func ReadSource(s *Snapshot) (Source, error) {
	if err := volume.CheckFormat(s); err != nil {
		return Source{}, errors.Errorf("VolumeSnapshot %v", err)
	}
	record, err := volume.ReadRecord(s)
	if err != nil {
		return Source{}, errors.Errorf("VolumeSnapshot %s lacks the annotations that describe its volume; take the snapshot again", volume.NameOf(s))
	}
	size := StatusOf(s).Size
	asked, err := resource.ParseQuantity(s.Annotations[naming.AnnotationSize])
	if err != nil {
		asked = size
	}
	return SourceOf(record, asked).OfSize(size), nil
}

// ParseHandle reads the stored form.
func ParseHandle(text string) (Handle, error) {
	var h Handle
	switch err := json.Unmarshal([]byte(text), &h); {
	case h.Format > volume.Format:
		return Handle{}, errors.Errorf("the snapshot's handle has format %d, and this release knows formats up to %d; run the release that took it", h.Format, volume.Format)
	case err != nil || h.UID == "" || h.Driver == "" || h.ID == "" || h.Identity == "" || h.Layout == "":
		return Handle{}, errors.Errorf("%s is not the handle of a snapshot of nfsrwx; copy the whole status.snapshotHandle of the VolumeSnapshotContent that took it", yamltext.Quote(text))
	}
	h.Source = h.OfSize(h.Size)
	return h, nil
}

// String returns the stored form.
func (h Handle) String() string {
	data, _ := json.Marshal(h) // A Handle holds nothing that JSON cannot.
	return string(data)
}

// Names reports whether a snapshot, which may be nil, is the very one that was taken.
func (h Handle) Names(s *Snapshot) bool { return s != nil && s.UID == h.UID }

// Original returns the name of the disk's snapshot in the cluster that took it.
func (h Handle) Original() types.NamespacedName {
	return types.NamespacedName{Namespace: h.Namespace, Name: h.Name}
}

// ContentName returns the name that the snapshot controller gives the content of a snapshot that it takes.
func ContentName(snapshot types.UID) string { return "snapcontent-" + string(snapshot) }

// ImportName returns the name of the VolumeSnapshot that stands in for an original that is elsewhere.
func ImportName(content *Content) string { return "nfsrwx-import-" + string(content.UID) }
