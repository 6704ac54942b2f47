// Package hook adds and removes annotations and finalizers on a volume's objects, as a hook file of OpenEBS 0.11 says.
package hook

import (
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

const currentTime = "$current-time"

// Event is what happens to a volume.
type Event string

// Delete hooks run before the object is deleted.
const (
	Create Event = "Create"
	Delete Event = "Delete"
)

// Target is one of a volume's objects, under its name in the file.
type Target string

// The five objects of a volume.
const (
	BackendPV     Target = "backendPV"
	BackendPVC    Target = "backendPVC"
	NFSPV         Target = "nfsPV"
	NFSService    Target = "nfsService"
	NFSDeployment Target = "nfsDeployment"
)

type entries struct {
	annotations map[string]string
	finalizers  []string
}

type rule struct {
	event   Event
	removes bool
	target  Target
}

// Hooks are a parsed file. A nil *Hooks does nothing.
type Hooks struct{ rules map[rule]entries }

// metadata returns what the hooks make of an object's annotations and finalizers. Removal comes second, so it wins.
func (h *Hooks) metadata(event Event, target Target, object metav1.Object) entries {
	result := entries{map[string]string{}, slices.Clone(object.GetFinalizers())}
	maps.Copy(result.annotations, object.GetAnnotations())
	if h == nil {
		return result
	}
	added, removed := h.rules[rule{event, false, target}], h.rules[rule{event, true, target}]
	now := time.Now().UTC().Format(time.RFC3339)
	for key, value := range added.annotations {
		result.annotations[key] = strings.ReplaceAll(value, currentTime, now)
	}
	for key := range removed.annotations {
		delete(result.annotations, key)
	}
	// The API server refuses a new finalizer on an object that is being deleted.
	if object.GetDeletionTimestamp() == nil {
		result.finalizers = append(result.finalizers, without(added.finalizers, result.finalizers)...)
	}
	result.finalizers = without(result.finalizers, removed.finalizers)
	return result
}

func without(all, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(item string) bool { return slices.Contains(unwanted, item) })
}

// born applies the create hooks to an object that is about to be created, and returns it. One that is made again keeps the values that it had.
func born[T metav1.Object](h *Hooks, target Target, object T) T {
	result := h.metadata(Create, target, object)
	maps.Copy(result.annotations, object.GetAnnotations())
	object.SetAnnotations(result.annotations)
	object.SetFinalizers(result.finalizers)
	return object
}

// addTo adds to a patch what an event's hooks change of an object that exists, and returns the patch.
func (h *Hooks) addTo(change *patch.Patch, event Event, target Target, object metav1.Object) *patch.Patch {
	result := h.metadata(event, target, object)
	for key, value := range result.annotations {
		if old, present := object.GetAnnotations()[key]; !present || old != value {
			change.Annotate(key, value)
		}
	}
	for key := range object.GetAnnotations() {
		if _, stays := result.annotations[key]; !stays {
			change.Unannotate(key)
		}
	}
	edits := &change.Metadata
	edits.AddFinalizers, edits.RemoveFinalizers = without(result.finalizers, object.GetFinalizers()), without(object.GetFinalizers(), result.finalizers)
	return change
}

func targetOf(object metav1.Object) Target {
	switch object := object.(type) {
	case *corev1.PersistentVolume:
		if volume.IsOurs(object) {
			return NFSPV
		}
		return BackendPV
	case *corev1.PersistentVolumeClaim:
		return BackendPVC
	case *corev1.Service:
		return NFSService
	}
	return NFSDeployment
}

// BeforeCreate is part of step.Hooks.
func (h *Hooks) BeforeCreate(object metav1.Object) { born(h, targetOf(object), object) }

// AfterCreate is part of step.Hooks.
func (h *Hooks) AfterCreate(change *patch.Patch, object metav1.Object) *patch.Patch {
	return h.addTo(change, Create, targetOf(object), object)
}

// BeforeDelete is part of step.Hooks.
func (h *Hooks) BeforeDelete(change *patch.Patch, object metav1.Object) *patch.Patch {
	return h.addTo(change, Delete, targetOf(object), object)
}
