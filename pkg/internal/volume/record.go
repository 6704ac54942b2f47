// Package volume reads one volume's objects: what they record, whose they are, and why it does or does not serve.
// Its functions are pure.
package volume

import (
	"cmp"
	"encoding/json"
	"strconv"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/yamltext"
)

// Format is the version of the records that this release writes. OpenEBS 0.11 wrote none, which counts as 0.
const Format = 1

// Claim identifies the user's claim that a volume was made for.
type Claim struct {
	types.NamespacedName
	UID types.UID
}

// Record is enough to make a volume's server again after its class has gone.
// It is stored on both the backend claim and the PV.
type Record struct {
	Server   types.NamespacedName
	Claim    Claim
	Layout   serverapi.Layout
	Identity string
	// Origin is the identity of the volume that this one was copied from, or empty.
	Origin string
	// Address is the Service's ClusterIP. It is empty before hand-over.
	Address  string
	Settings settings.Settings
}

// Annotations returns the stored form.
func (r Record) Annotations() map[string]string {
	annotations := map[string]string{
		naming.AnnotationFormat:          strconv.Itoa(Format),
		naming.AnnotationServerNamespace: r.Server.Namespace,
		naming.AnnotationClaimName:       r.Claim.Name,
		naming.AnnotationLayout:          string(r.Layout),
		naming.AnnotationIdentity:        r.Identity,
		naming.AnnotationSettings:        string(r.settingsJSON()),
	}
	if r.Address != "" {
		annotations[naming.AnnotationAddress] = r.Address
	}
	if r.Origin != "" {
		annotations[naming.AnnotationOrigin] = r.Origin
	}
	return annotations
}

// Revision is a digest of all that a server's pod template is made from.
func (r Record) Revision(image settings.Image) string {
	return naming.Digest(append(r.settingsJSON(), image.Name+" "+image.PullSecret...))
}

// DiskRevision is a digest of what decides a disk's kind and place.
func (r Record) DiskRevision() string {
	s := r.Settings
	return Record{Settings: settings.Settings{
		BackendClass: s.BackendClass, NodeSelector: s.NodeSelector, Affinity: s.Affinity, NodeRules: s.NodeRules, Topologies: s.Topologies,
	}}.Revision(settings.Image{})
}

func (r Record) settingsJSON() []byte {
	data, _ := json.Marshal(r.Settings) // Settings hold nothing that JSON cannot.
	return data
}

// ReadRecord reads the record on a backend claim.
func ReadRecord(backend metav1.Object) (Record, error) {
	return readRecord(backend, types.NamespacedName{Namespace: backend.GetNamespace(), Name: backend.GetName()}, ClaimOf(backend))
}

// ReadVolumeRecord reads the record on a PV.
func ReadVolumeRecord(pv *corev1.PersistentVolume) (Record, error) {
	var claim Claim
	if holder := pv.Spec.ClaimRef; holder != nil {
		claim = Claim{NamespacedName: types.NamespacedName{Namespace: holder.Namespace, Name: holder.Name}, UID: holder.UID}
	}
	return readRecord(pv, ServerOf(pv, ""), claim)
}

func readRecord(object metav1.Object, server types.NamespacedName, claim Claim) (Record, error) {
	annotations := object.GetAnnotations()
	record := Record{
		Server:   server,
		Claim:    claim,
		Layout:   serverapi.Layout(annotations[naming.AnnotationLayout]),
		Identity: annotations[naming.AnnotationIdentity],
		Origin:   annotations[naming.AnnotationOrigin],
		Address:  annotations[naming.AnnotationAddress],
	}
	err := json.Unmarshal([]byte(annotations[naming.AnnotationSettings]), &record.Settings)
	return record, errors.Wrapf(err, "read annotation %s of %s", naming.AnnotationSettings, object.GetName())
}

// ClaimOf returns the user's claim that a server's object was made for.
func ClaimOf(object metav1.Object) Claim {
	labels := object.GetLabels()
	return Claim{
		NamespacedName: types.NamespacedName{
			Namespace: labels[naming.LabelClaimNamespace],
			Name:      cmp.Or(object.GetAnnotations()[naming.AnnotationClaimName], labels[naming.LabelClaimName]),
		},
		UID: types.UID(labels[naming.LabelClaimUID]),
	}
}

// CheckFormat refuses an object whose record this release may misread.
func CheckFormat(object metav1.Object) error {
	text, recorded := object.GetAnnotations()[naming.AnnotationFormat]
	if format, err := strconv.Atoi(text); recorded && (err != nil || format > Format) {
		return errors.Errorf("%s has format %s in annotation %s, and this release knows formats up to %d",
			object.GetName(), yamltext.Quote(text), naming.AnnotationFormat, Format)
	}
	return nil
}

// IsNewer reports whether a later release wrote an object's record.
func IsNewer(object metav1.Object) bool {
	format, _ := strconv.Atoi(object.GetAnnotations()[naming.AnnotationFormat])
	return format > Format
}

// IsRecorded reports whether nfsrwx has made or adopted an object.
func IsRecorded(object metav1.Object) bool {
	return object.GetAnnotations()[naming.AnnotationFormat] != ""
}

// RecordOn returns the annotations that make up an object's record.
func RecordOn(object metav1.Object) map[string]string {
	record := Record{Address: "any"}.Annotations()
	for key := range record {
		record[key] = object.GetAnnotations()[key]
	}
	return record
}
