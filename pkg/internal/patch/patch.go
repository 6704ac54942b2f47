// Package patch builds the patches through which the daemon changes objects.
package patch

import (
	"context"
	"encoding/json"
	stderrors "errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
)

// Patch changes one object, and never a later one of the same name.
type Patch struct {
	name string

	Metadata Metadata `json:"metadata"`
	Spec     Spec     `json:"spec,omitzero"`
}

// Metadata is merged into the object's. A nil value removes its key.
type Metadata struct {
	UID              types.UID          `json:"uid"`
	ResourceVersion  string             `json:"resourceVersion,omitempty"`
	Annotations      map[string]*string `json:"annotations,omitempty"`
	Labels           map[string]*string `json:"labels,omitempty"`
	AddFinalizers    []string           `json:"finalizers,omitempty"`
	RemoveFinalizers []string           `json:"$deleteFromPrimitiveList/finalizers,omitempty"`
}

// Spec holds the fields of specs that the daemon changes.
type Spec struct {
	ReclaimPolicy            corev1.PersistentVolumeReclaimPolicy `json:"persistentVolumeReclaimPolicy,omitempty"`
	Template                 *Template                            `json:"template,omitempty"`
	ClaimRef                 *corev1.ObjectReference              `json:"claimRef,omitempty"`
	Capacity                 corev1.ResourceList                  `json:"capacity,omitempty"`
	Resources                *corev1.VolumeResourceRequirements   `json:"resources,omitempty"`
	MountOptions             []string                             `json:"mountOptions,omitempty"`
	Tolerations              []corev1.Toleration                  `json:"tolerations,omitempty"`
	Replicas                 *int32                               `json:"replicas,omitempty"`
	Paused                   *bool                                `json:"paused,omitempty"`
	Gates                    []Gate                               `json:"schedulingGates,omitempty"`
	PublishNotReadyAddresses bool                                 `json:"publishNotReadyAddresses,omitempty"`
}

// Template is merged into a Deployment's pod template.
type Template struct {
	Metadata metav1.ObjectMeta `json:"metadata,omitzero"`
	Spec     Spec              `json:"spec,omitzero"`
}

// Gate is merged into a pod's scheduling gates.
type Gate struct {
	Name      string `json:"name"`
	Directive string `json:"$patch,omitempty"`
}

// Of starts a patch of an object.
func Of(object metav1.Object) *Patch {
	return &Patch{name: object.GetName(), Metadata: Metadata{UID: object.GetUID(), Annotations: map[string]*string{}, Labels: map[string]*string{}}}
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

// Unannotate removes an annotation.
func (p *Patch) Unannotate(key string) *Patch {
	p.Metadata.Annotations[key] = nil
	return p
}

// Ensure sets those annotations and labels that the object lacks or has otherwise. An empty annotation is removed.
func (p *Patch) Ensure(object metav1.Object, annotations, labels map[string]string) *Patch {
	for key, value := range annotations {
		if old, present := object.GetAnnotations()[key]; value == "" && present {
			p.Unannotate(key)
		} else if old != value {
			p.Annotate(key, value)
		}
	}
	for key, value := range labels {
		if object.GetLabels()[key] != value {
			p.Label(key, value)
		}
	}
	return p
}

// IsEmpty reports whether the patch would leave an object's metadata as it is.
func (p *Patch) IsEmpty() bool {
	m := p.Metadata
	return len(m.Annotations)+len(m.Labels)+len(m.AddFinalizers)+len(m.RemoveFinalizers) == 0
}

// JSON returns the patch as a strategic merge, which leaves other finalizers alone with no need to read them first.
func (p *Patch) JSON() []byte {
	data, _ := json.Marshal(p) // A Patch holds nothing that JSON cannot.
	return data
}

// Label sets a label.
func (p *Patch) Label(key, value string) *Patch {
	p.Metadata.Labels[key] = &value
	return p
}

// Unlabel removes a label.
func (p *Patch) Unlabel(key string) *Patch {
	p.Metadata.Labels[key] = nil
	return p
}

// Client is any typed client of client-go.
type Client[T metav1.Object] interface {
	Patch(ctx context.Context, name string, kind types.PatchType, data []byte, options metav1.PatchOptions, subresources ...string) (T, error)
}

// Send applies a patch.
func Send[T metav1.Object](ctx context.Context, client Client[T], p *Patch) (T, error) {
	return client.Patch(ctx, p.name, types.StrategicMergePatchType, p.JSON(), metav1.PatchOptions{})
}

// Between returns the strategic merge from one version of an object to the next. It fails with a conflict
// if the object has changed since it was read. Unlike an update, it keeps fields that we do not know.
func Between(read, next runtime.Object) ([]byte, error) {
	// Without a version on the one side, the other's becomes part of the patch.
	unversioned := read.DeepCopyObject()
	versionErr := meta.NewAccessor().SetResourceVersion(unversioned, "")
	before, beforeErr := json.Marshal(unversioned)
	after, afterErr := json.Marshal(next)
	if err := stderrors.Join(versionErr, beforeErr, afterErr); err != nil {
		return nil, err
	}
	return strategicpatch.CreateTwoWayMergePatch(before, after, next)
}
