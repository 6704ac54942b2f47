package api

import (
	"context"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	keyAnnotation  = "nfsrwx.io/key"
	madeAnnotation = "nfsrwx.io/made"
	restoreLabel   = "velero.io/restore-name"
)

// backup holds one volume's objects as they were, and restores each as Velero does.
type backup struct {
	*tenant
	claim, backend *claim
	pv, disk       *corev1.PersistentVolume
	deployment     *appsv1.Deployment
	service        *corev1.Service
}

func (tn *tenant) backUp(c *claim) *backup {
	backend := tn.backendOf(c)
	return &backup{
		tenant: tn, claim: find(tn, tn.claims(), c.Name), backend: backend, deployment: tn.deploymentOf(c), service: tn.serviceOf(c),
		pv: find(tn, tn.volumes(), volumeName(c)), disk: find(tn, tn.volumes(), backend.Spec.VolumeName),
	}
}

// awaitKey returns the claim once it has a key other than the one that it was given with.
func (tn *tenant) awaitKey(c *claim) *claim {
	tn.t.Helper()
	tn.await("the claim has its key", func() bool {
		return find(tn, tn.claims(), c.Name).Annotations[keyAnnotation] != c.Annotations[keyAnnotation]
	})
	return find(tn, tn.claims(), c.Name)
}

type patcher[T any] interface {
	client[T]
	Patch(ctx context.Context, name string, kind types.PatchType, data []byte, options metav1.PatchOptions, subresources ...string) (*T, error)
}

func erase[T any](tn *tenant, objects patcher[T], name string) {
	tn.t.Helper()
	remove(tn, objects, name)
	if _, err := objects.Patch(tn.ctx, name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{}); !apierrors.IsNotFound(err) {
		require.NoError(tn.t, err)
	}
}

// loseEverything leaves the cluster as if the volume had never been there. No daemon may be running.
func (b *backup) loseEverything() {
	core := b.Client.CoreV1()
	erase(b.tenant, core.PersistentVolumes(), b.pv.Name)
	erase(b.tenant, core.PersistentVolumes(), b.disk.Name)
	erase(b.tenant, core.PersistentVolumeClaims(b.namespace), b.claim.Name)
	erase(b.tenant, core.PersistentVolumeClaims(home), b.backend.Name)
	remove(b.tenant, b.Client.AppsV1().Deployments(home), b.deployment.Name)
	remove(b.tenant, core.Services(home), b.service.Name)
}

// restoredMeta also makes the object an hour older, as no backup is seconds old.
func restoredMeta(old metav1.ObjectMeta) metav1.ObjectMeta {
	old = *old.DeepCopy()
	meta := metav1.ObjectMeta{Name: old.Name, Labels: old.Labels, Annotations: old.Annotations, Finalizers: old.Finalizers}
	metav1.SetMetaDataLabel(&meta, restoreLabel, "nightly")
	for _, key := range []string{
		"pv.kubernetes.io/bind-completed", "pv.kubernetes.io/bound-by-controller",
		"volume.kubernetes.io/storage-provisioner", "volume.beta.kubernetes.io/storage-provisioner",
	} {
		delete(meta.Annotations, key)
	}
	if meta.Annotations[madeAnnotation] != "" {
		meta.Annotations[madeAnnotation] = old.CreationTimestamp.Add(-time.Hour).UTC().Format(time.RFC3339)
	}
	return meta
}

func restoredClaim(old *claim, edits ...func(*claim)) *claim {
	c := &claim{ObjectMeta: restoredMeta(old.ObjectMeta), Spec: *old.Spec.DeepCopy()}
	for _, edit := range edits {
		edit(c)
	}
	return c
}

// withoutVolume is what Velero does to a claim whose PV it skips.
func withoutVolume(c *claim) { c.Spec.VolumeName = "" }

func fromSnapshot(c *claim) {
	c.Spec.VolumeName = ""
	c.Spec.DataSource = &corev1.TypedLocalObjectReference{APIGroup: new("snapshot.storage.k8s.io"), Kind: "VolumeSnapshot", Name: "nightly"}
}

func (b *backup) restoreClaim(edits ...func(*claim)) *claim {
	return create(b.tenant, b.claims(), restoredClaim(b.claim, edits...))
}

func (b *backup) restoreBackend(edits ...func(*claim)) *claim {
	return create(b.tenant, b.Client.CoreV1().PersistentVolumeClaims(home), restoredClaim(b.backend, edits...))
}

func (b *backup) restorePV(old *corev1.PersistentVolume, edits ...func(*corev1.PersistentVolume)) *corev1.PersistentVolume {
	pv := &corev1.PersistentVolume{ObjectMeta: restoredMeta(old.ObjectMeta), Spec: *old.Spec.DeepCopy()}
	pv.Spec.ClaimRef.UID, pv.Spec.ClaimRef.ResourceVersion = "", ""
	for _, edit := range edits {
		edit(pv)
	}
	return create(b.tenant, b.volumes(), pv)
}

func (b *backup) restoreDisk() {
	b.restorePV(b.disk)
	b.restoreBackend()
}

// restoreServer passes over what the daemon has made already.
func (b *backup) restoreServer() {
	service := &corev1.Service{ObjectMeta: restoredMeta(b.service.ObjectMeta), Spec: b.service.Spec}
	service.Spec.ClusterIP, service.Spec.ClusterIPs = "", nil
	_, serviceErr := b.Client.CoreV1().Services(home).Create(b.ctx, service, metav1.CreateOptions{})
	deployment := &appsv1.Deployment{ObjectMeta: restoredMeta(b.deployment.ObjectMeta), Spec: b.deployment.Spec}
	_, deploymentErr := b.Client.AppsV1().Deployments(home).Create(b.ctx, deployment, metav1.CreateOptions{})
	for _, err := range []error{serviceErr, deploymentErr} {
		if !apierrors.IsAlreadyExists(err) {
			require.NoError(b.t, err)
		}
	}
}
