// Package older reads what only the releases before format 3 have stored, and the pods that they have started.
package older

import (
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	storagev1 "k8s.io/api/storage/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
)

const (
	// Format 1 had these two: the phase Preparing, and the time at which the daemon made the object.
	provisional, made = "nfsrwx.io/provisional", "nfsrwx.io/made"

	// AnnotationToken is the secret by which a server of format 2 knows the daemon. It is on the pod template.
	AnnotationToken = "nfsrwx.io/token"

	tokenHeader, tokenVariable = "Nfsrwx-Token", "NFSRWX_DAEMON_TOKEN"
)

// IsProvisional reports whether a backend claim of format 1 was never handed over.
func IsProvisional(backend metav1.Object) bool { return backend.GetAnnotations()[provisional] != "" }

// WasRestored goes by a time, as format 1 noted no UID. It brought that up to date on a PV that was bound again.
func WasRestored(object metav1.Object) bool {
	at, err := time.Parse(time.RFC3339, object.GetAnnotations()[made])
	return err == nil && object.GetCreationTimestamp().Sub(at) > time.Minute
}

// Forget adds to a record's annotations the empty values that remove format 1's.
func Forget(annotations map[string]string) { annotations[provisional], annotations[made] = "", "" }

// HeaderFor returns what a server that knows no key wants of its callers, or nil for one that does.
func HeaderFor(pod *corev1.Pod) http.Header {
	if _, knowsKey := pod.Annotations[naming.AnnotationDaemonKey]; knowsKey {
		return nil
	}
	return http.Header{tokenHeader: {pod.Annotations[AnnotationToken]}}
}

// DropToken takes it out of a server's pod template and container.
func DropToken(template *corev1.PodTemplateSpec, server *corev1.Container) {
	delete(template.Annotations, AnnotationToken)
	server.Env = slices.DeleteFunc(server.Env, func(variable corev1.EnvVar) bool { return variable.Name == tokenVariable })
}

// ExportsLine returns a volume's. It reads the claim again for one that release 1.0 dropped when the class got allowedClients.
func ExportsLine(recorded, defaults settings.Settings, class *storagev1.StorageClass, claim *corev1.PersistentVolumeClaim) (string, error) {
	if claim == nil || !recorded.HasLostClaimsLine() {
		return recorded.ExportsLine, nil
	}
	// The claim was accepted under the rules of its day.
	defaults.ClaimSettings = settings.AllClaimSettings
	asked, _, err := settings.Resolve(defaults, class, claim.Annotations)
	if err != nil {
		return "", err
	}
	return asked.ExportsLine, nil
}
