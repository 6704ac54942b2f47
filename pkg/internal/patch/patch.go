// Package patch builds the merge patches through which the daemon changes objects.
package patch

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Patch changes one object, and never a later one of the same name.
type Patch struct {
	Metadata Metadata `json:"metadata"`
	Spec     Spec     `json:"spec,omitzero"`
}

// Metadata is merged into the object's. A nil value removes its key.
type Metadata struct {
	UID             types.UID          `json:"uid"`
	ResourceVersion string             `json:"resourceVersion,omitempty"`
	Annotations     map[string]*string `json:"annotations,omitempty"`
}

// Spec holds the fields of specs that the daemon changes.
type Spec struct {
	ReclaimPolicy corev1.PersistentVolumeReclaimPolicy `json:"persistentVolumeReclaimPolicy,omitempty"`
}

// Of starts a patch of an object.
func Of(object metav1.Object) *Patch {
	return &Patch{Metadata: Metadata{UID: object.GetUID(), Annotations: map[string]*string{}}}
}

// OfVersion starts a patch that fails with a conflict if the object has changed since it was read.
func OfVersion(object metav1.Object) *Patch {
	p := Of(object)
	p.Metadata.ResourceVersion = object.GetResourceVersion()
	return p
}

// Annotate sets an annotation.
func (p *Patch) Annotate(key, value string) *Patch {
	p.Metadata.Annotations[key] = &value
	return p
}

// AnnotateAll sets several annotations.
func (p *Patch) AnnotateAll(annotations map[string]string) *Patch {
	for key, value := range annotations {
		p.Annotate(key, value)
	}
	return p
}

// Unannotate removes an annotation.
func (p *Patch) Unannotate(key string) *Patch {
	p.Metadata.Annotations[key] = nil
	return p
}

// JSON returns the body for types.MergePatchType.
func (p *Patch) JSON() []byte {
	data, _ := json.Marshal(p) // A Patch holds nothing that JSON cannot.
	return data
}
