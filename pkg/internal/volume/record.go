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

// Format is the version of the records that this release writes. The former provisioner wrote none, which counts as 0.
const Format = 3

// Claim identifies the user's claim that a volume was made for.
type Claim struct {
	types.NamespacedName
	UID types.UID
}

// Record is enough to make a volume's objects again after its class has gone. The backend claim's is the one that counts.
// The PV has a copy, from which a lost backend claim is made again.
type Record struct {
	// Volume is the name of the PV, and Server that of the server which holds it.
	Volume   string
	Server   types.NamespacedName
	Claim    Claim
	Layout   serverapi.Layout
	Identity string
	// Origin is the identity of the volume that this one was copied from, or empty.
	Origin string
	// Address is the Service's ClusterIP. It is empty before hand-over.
	Address  string
	Settings settings.Settings
	// TokenDigest identifies the restore token of the volume's claim.
	TokenDigest string

	// Terms describe the PV, and are stored on the backend claim. They are empty before hand-over.
	Terms Terms
	// Backend describes the backend claim, and is stored on the PV.
	Backend Metadata
}

// BackendAnnotations returns the form that is stored on the backend claim. An empty value is not stored.
func (r Record) BackendAnnotations() map[string]string {
	return r.annotations(naming.AnnotationVolume, storedForm(r.Terms))
}

// VolumeAnnotations returns the form that is stored on the PV. An empty value is not stored.
func (r Record) VolumeAnnotations() map[string]string {
	annotations := r.annotations(naming.AnnotationBackend, storedForm(r.Backend))
	annotations[naming.AnnotationServerName] = r.Volume + "/" + r.Server.Name
	return annotations
}

func (r Record) annotations(counterpart, description string) map[string]string {
	return map[string]string{
		naming.AnnotationFormat:          strconv.Itoa(Format),
		naming.AnnotationServerNamespace: r.Server.Namespace,
		naming.AnnotationClaimName:       r.Claim.Name,
		naming.AnnotationLayout:          string(r.Layout),
		naming.AnnotationIdentity:        r.Identity,
		naming.AnnotationSettings:        r.SettingsJSON(),
		naming.AnnotationAddress:         r.Address,
		naming.AnnotationOrigin:          r.Origin,
		naming.AnnotationTokenDigest:     r.TokenDigest,
		counterpart:                      description,
	}
}

// Path returns the path that the volume's clients mount.
func (r Record) Path() string { return serverapi.PathOf(r.Layout, r.Volume, r.Identity) }

// SettingsJSON returns the stored form of the settings.
func (r Record) SettingsJSON() string { return storedForm(r.Settings) }

func storedForm[T settings.Settings | Terms | Metadata](value T) string {
	data, _ := json.Marshal(value) // These types hold nothing that JSON cannot.
	if string(data) == "{}" {
		return ""
	}
	return string(data)
}

// Revision is a digest of all that a server's pod template is made from. That leaves out failover, which only the daemon reads.
func (r Record) Revision(image settings.Image) string { return r.digest(image, "") }

// HasRevision reports whether a pod template of some revision is what the record gives. Format 1 counted failover in.
func (r Record) HasRevision(revision string, image settings.Image) bool {
	return revision == r.Revision(image) || revision == r.digest(image, settings.Fast)
}

func (r Record) digest(image settings.Image, failover settings.Failover) string {
	if r.Settings.Failover = failover; r.Settings.AllowedClients == serverapi.Everyone {
		r.Settings.AllowedClients = ""
	}
	text := r.SettingsJSON() + image.Name + " " + image.PullSecret
	if r.Terms.CSI {
		text += " " + string(CSI)
	}
	return naming.Digest([]byte(text))
}

// DiskRevision is a digest of what decides a disk's kind and place.
func (r Record) DiskRevision() string {
	s := r.Settings
	return Record{Settings: settings.Settings{
		BackendClass: s.BackendClass, PoolSize: s.PoolSize, Block: s.Block, NodeSelector: s.NodeSelector, Affinity: s.Affinity, NodeRules: s.NodeRules, Topologies: s.Topologies,
	}}.Revision(settings.Image{})
}

// ReadRecord reads the record on a backend claim.
func ReadRecord(backend metav1.Object) (Record, error) {
	return readRecord(backend, naming.Volume(NameOf(backend)), NameOf(backend), ClaimOf(backend))
}

// ReadVolumeRecord reads the record on a PV.
func ReadVolumeRecord(pv *corev1.PersistentVolume) (Record, error) {
	var claim Claim
	if holder := pv.Spec.ClaimRef; holder != nil {
		claim = Claim{NamespacedName: HolderOf(pv), UID: holder.UID}
	}
	return readRecord(pv, pv.Name, ServerOf(pv, ""), claim)
}

func readRecord(object metav1.Object, volume string, server types.NamespacedName, claim Claim) (Record, error) {
	annotations := object.GetAnnotations()
	record := Record{
		Volume:      volume,
		Server:      server,
		Claim:       claim,
		Layout:      serverapi.Layout(annotations[naming.AnnotationLayout]),
		Identity:    annotations[naming.AnnotationIdentity],
		Origin:      annotations[naming.AnnotationOrigin],
		Address:     annotations[naming.AnnotationAddress],
		TokenDigest: annotations[naming.AnnotationTokenDigest],
	}
	// A description that cannot be read is written again from the object that it describes.
	_ = json.Unmarshal([]byte(annotations[naming.AnnotationVolume]), &record.Terms)
	_ = json.Unmarshal([]byte(annotations[naming.AnnotationBackend]), &record.Backend)
	if err := json.Unmarshal([]byte(annotations[naming.AnnotationSettings]), &record.Settings); err != nil {
		return record, errors.Wrapf(err, "read annotation %s of %s", naming.AnnotationSettings, object.GetName())
	}
	if record.Layout == "" || record.Identity == "" {
		return record, errors.Errorf("%s lacks the annotation %s or %s", object.GetName(), naming.AnnotationLayout, naming.AnnotationIdentity)
	}
	return record, nil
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
