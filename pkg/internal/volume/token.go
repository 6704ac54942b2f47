package volume

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

// RestoreToken ties a claim to its disk across a restore, which changes every UID. It is not on the PV, which tenants can often read.
type RestoreToken struct {
	Claim  types.NamespacedName
	Volume string
	secret string
}

// NewToken takes a secret that nobody can guess.
func NewToken(claim types.NamespacedName, volume, secret string) RestoreToken {
	return RestoreToken{Claim: claim, Volume: volume, secret: secret}
}

// TokenOf returns the token on a claim or a backend claim, or the zero value if it has none that is well formed.
func TokenOf(object metav1.Object) RestoreToken {
	parts := strings.Split(object.GetAnnotations()[naming.AnnotationRestoreToken], "/")
	if len(parts) != 4 || parts[3] == "" || len(validation.IsDNS1123Subdomain(parts[2])) > 0 {
		return RestoreToken{}
	}
	return RestoreToken{Claim: types.NamespacedName{Namespace: parts[0], Name: parts[1]}, Volume: parts[2], secret: parts[3]}
}

// String returns the stored form.
func (t RestoreToken) String() string { return t.Claim.String() + "/" + t.Volume + "/" + t.secret }

// Digest identifies a token without giving it away. It is empty for the zero value.
func (t RestoreToken) Digest() string {
	if t.secret == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(t.String()))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

// Derive returns a volume's token from its pool's, so that the pool keeps one secret for all. The zero value gives the zero value.
func (t RestoreToken) Derive(claim types.NamespacedName, volume string) RestoreToken {
	if t.secret == "" {
		return RestoreToken{}
	}
	mac := hmac.New(sha256.New, []byte(t.secret))
	mac.Write([]byte(claim.String() + "/" + volume))
	return NewToken(claim, volume, base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:18]))
}

// IsFor reports whether the token was made for this claim and this volume.
func (t RestoreToken) IsFor(claim types.NamespacedName, volume string) bool {
	return t.Claim == claim && t.Volume == volume
}

// AttachmentTo returns the value of naming.AnnotationAttachTo for a claim. The UID keeps it from any later claim of that name.
func AttachmentTo(claim metav1.Object) string {
	return claim.GetNamespace() + "/" + claim.GetName() + "/" + string(claim.GetUID())
}

// ClaimsNamedBy returns the claims that a backend claim, or a pooled volume's PV, was made for, last served, and is to be attached to.
func ClaimsNamedBy(object metav1.Object) []types.NamespacedName {
	names := []types.NamespacedName{ClaimOf(object).NamespacedName}
	if pv, isPV := object.(*corev1.PersistentVolume); isPV {
		names[0] = HolderOf(pv)
	}
	for _, annotation := range []string{naming.AnnotationRestoreToken, naming.AnnotationAttachTo} {
		if parts := strings.Split(object.GetAnnotations()[annotation], "/"); len(parts) > 1 {
			names = append(names, types.NamespacedName{Namespace: parts[0], Name: parts[1]})
		}
	}
	return names
}

// Keeper returns the object whose record of the volume counts, and that an administrator marks for a claim: the backend claim, or in a pool the PV. It may be nil.
func (o Objects) Keeper() metav1.Object {
	switch {
	case o.Pooled() && o.PV != nil:
		return o.PV
	case !o.Pooled() && o.Backend != nil:
		return o.Backend
	}
	return nil
}

// NamedClaims returns those that the Keeper names.
func (o Objects) NamedClaims() []types.NamespacedName {
	if keeper := o.Keeper(); keeper != nil {
		return ClaimsNamedBy(keeper)
	}
	return nil
}
