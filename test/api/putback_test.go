package api

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/test/standin"
)

// putBack makes the claim again as its user would, with its old name and its PV's.
func (b *backup) putBack(edits ...func(*claim)) *claim {
	b.t.Helper()
	asBefore := func(c *claim) { c.Name, c.Spec.VolumeName = b.claim.Name, b.pv.Name }
	return b.newClaim(b.pv.Spec.StorageClassName, append([]func(*claim){asBefore}, edits...)...)
}

func (b *backup) attachTo(c *claim) {
	b.t.Helper()
	b.kubectl("annotate", "--overwrite", "-n", home, "pvc", b.backend.Name, "nfsrwx.io/attach-to="+c.Namespace+"/"+c.Name+"/"+string(c.UID))
}

func TestClaimPutBackBindsByItself(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ key, terminating bool }{
		"with its key":                     {key: true},
		"without its key":                  {},
		"with its key, to a deleted PV":    {key: true, terminating: true},
		"without its key, to a deleted PV": {terminating: true},
	} {
		t.Run(name, func(t *testing.T) {
			tn := onCommonPlane(t)
			b := tn.newBackedUpVolume(shippedClass)
			defer tn.explainOnFailure(b.claim)
			if test.terminating {
				remove(tn, tn.volumes(), b.pv.Name)
			}
			// The pod holds the deletion up, so this test does not race the allowance.
			pod := tn.podThatOutlives(b.claim)
			again := b.putBack(func(c *claim) {
				if test.key {
					c.Annotations = map[string]string{keyAnnotation: b.claim.Annotations[keyAnnotation]}
				}
			})
			remove(tn, tn.Client.CoreV1().Pods(tn.namespace), pod.Name)
			b.awaitItsDisk(tn, again)

			b.awaitSeenBound()
			remove(tn, tn.claims(), again.Name)
			tn.awaitNothingLeft(b.claim)
		})
	}
}

// A namespace of the same name may be another tenant's.
func TestClaimInANamespaceMadeAgainNeedsAnAdministrator(t *testing.T) {
	tn := onCommonPlane(t)
	b := tn.newBackedUpVolume(tn.newClass(nil, underRetain))
	defer tn.explainOnFailure(b.claim)
	namespaces := tn.Client.CoreV1().Namespaces()
	remove(tn, namespaces, tn.namespace)
	tn.await("the namespace is gone", func() bool { return find(tn, namespaces, tn.namespace) == nil })
	tn.awaitReleased(b.claim)
	create(tn, namespaces, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: tn.namespace}})

	stranger := b.putBack()
	tn.holds("the PV is not given to the claim", 15*time.Second, func() bool {
		return find(tn, tn.volumes(), b.pv.Name).Spec.ClaimRef.UID == b.claim.UID
	})
	require.False(t, tn.isBound(stranger))
	b.attachTo(stranger)
	b.awaitItsDisk(tn, stranger)
}

func TestAttachmentHoldsADeleteUp(t *testing.T) {
	t.Parallel()
	for name, elsewhere := range map[string]bool{"in the same namespace": false, "in another namespace": true} {
		t.Run(name, func(t *testing.T) {
			tn := onCommonPlane(t)
			b, owner := tn.newBackedUpVolume(shippedClass), tn
			defer tn.explainOnFailure(b.claim)
			if elsewhere {
				owner = tn.newTenant(t)
			}
			pod := tn.podThatOutlives(b.claim)
			tn.kubelet.Fail(tn.namespace, standin.Fault{})
			tn.await("the server is not ready", func() bool { return tn.deploymentOf(b.claim).Status.ReadyReplicas == 0 })
			rescue := owner.newClaim(shippedClass, func(c *claim) { c.Spec.VolumeName = b.pv.Name })
			b.attachTo(rescue)
			remove(tn, tn.Client.CoreV1().Pods(tn.namespace), pod.Name)

			tn.holds("the disk is kept", pastAnyDelete, func() bool { return tn.keeps(b.disk.Name) })
			tn.kubelet.Mend(tn.namespace)
			b.awaitItsDisk(owner, rescue)
		})
	}
}
