package importer

import (
	"encoding/json"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
)

// journal is what an import decided before its first write. It is stored on the disk's PV, so a field may be added but never renamed.
// It holds no step: each step starts from the objects.
type journal struct {
	// Source is the claim that had the disk, if any did.
	Source name `json:"source,omitzero"`
	// Holder is the UID in the disk's claimRef until the backend claim has it.
	Holder types.UID         `json:"holder"`
	Labels map[string]string `json:"labels,omitempty"`

	Target   name             `json:"target"`
	Class    string           `json:"class"`
	Server   name             `json:"server"`
	Layout   serverapi.Layout `json:"layout"`
	Identity string           `json:"identity"`
}

// name is a types.NamespacedName with a stored form.
type name struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func (n name) key() types.NamespacedName { return types.NamespacedName(n) }

func (n name) String() string { return n.key().String() }

func (j journal) String() string {
	data, _ := json.Marshal(j) // A journal holds nothing that JSON cannot.
	return string(data)
}

func hasJournal(pv *corev1.PersistentVolume) bool {
	return pv != nil && pv.Annotations[naming.AnnotationImport] != ""
}

func readJournal(pv *corev1.PersistentVolume) (journal, error) {
	var j journal
	err := json.Unmarshal([]byte(pv.Annotations[naming.AnnotationImport]), &j)
	if err == nil && (j.Server.Name == "" || j.Target.Name == "" || j.Holder == "" || j.Identity == "" || j.Layout == "") {
		err = errors.New("it is incomplete")
	}
	return j, errors.Wrapf(err, "annotation %s of PV %s is damaged, so remove it and start again", naming.AnnotationImport, pv.Name)
}
