package standin

import (
	"context"
	stderrors "errors"
	"strings"
	"sync"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
)

const (
	// Provisioner is the name under which Backend serves classes.
	Provisioner = "example.com/disk"
	// MinimumSize is what Backend rounds a disk up to, as clouds do.
	MinimumSize = "10Gi"
	// NoBlockClass starts the name of a class that gives no block devices.
	NoBlockClass = "no-block"
	// DefaultZone is where a disk goes when no node was selected for it.
	DefaultZone = "a"
)

// Backend makes and deletes disks at once. Each is tied to one zone.
type Backend struct {
	client kubernetes.Interface
	claims *Loop

	mutex    sync.Mutex
	failures map[string]string
}

// StartBackend plays a provisioner until ctx ends.
func StartBackend(ctx context.Context, client kubernetes.Interface) (*Backend, error) {
	b := &Backend{client: client, failures: map[string]string{}}
	factory := informers.NewSharedInformerFactory(client, 0)
	var claimsErr error
	b.claims, claimsErr = StartLoop(ctx, factory.Core().V1().PersistentVolumeClaims().TypedInformer(), b.provision)
	_, volumesErr := StartLoop(ctx, factory.Core().V1().PersistentVolumes().TypedInformer(), b.reclaim)
	factory.StartWithContext(ctx)
	return b, errors.Wrap(stderrors.Join(claimsErr, volumesErr), "watch claims and volumes")
}

// Fail makes the disks of one tenant's claims fail with a message. An empty one mends them.
func (b *Backend) Fail(tenant, message string) {
	b.mutex.Lock()
	b.failures[tenant] = message
	b.mutex.Unlock()
	b.claims.syncAll()
}

func (b *Backend) provision(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	if claim.Annotations["volume.kubernetes.io/storage-provisioner"] != Provisioner || claim.Spec.VolumeName != "" || claim.DeletionTimestamp != nil {
		return nil
	}
	reference := corev1.ObjectReference{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID}
	b.mutex.Lock()
	failure := b.failures[claim.Labels[tenantLabel]]
	b.mutex.Unlock()
	if strings.HasPrefix(*claim.Spec.StorageClassName, NoBlockClass) && *claim.Spec.VolumeMode == corev1.PersistentVolumeBlock {
		failure = Provisioner + " does not support block volume provisioning"
	}
	if failure != "" {
		_, err := b.client.CoreV1().Events(claim.Namespace).Create(ctx, &corev1.Event{
			ObjectMeta: metav1.ObjectMeta{GenerateName: "backend-"}, InvolvedObject: reference,
			Type: corev1.EventTypeWarning, Reason: "ProvisioningFailed", Message: failure, LastTimestamp: metav1.Now(),
		}, metav1.CreateOptions{})
		return err
	}
	zone := DefaultZone
	if name := claim.Annotations["volume.kubernetes.io/selected-node"]; name != "" {
		node, err := b.client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		zone = node.Labels[corev1.LabelTopologyZone]
	}
	size := resource.MustParse(MinimumSize)
	if requested := *claim.Spec.Resources.Requests.Storage(); requested.Cmp(size) > 0 {
		size = requested
	}
	disk := Disk("disk-"+string(claim.UID), *claim.Spec.StorageClassName, zone, size, &reference)
	disk.Spec.VolumeMode = claim.Spec.VolumeMode
	_, err := b.client.CoreV1().PersistentVolumes().Create(ctx, disk, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

// Disk returns a PV as Backend makes it.
func Disk(name, class, zone string, size resource.Quantity, claim *corev1.ObjectReference) *corev1.PersistentVolume {
	source := corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: "/disks/" + name}}
	if class == CSIClass {
		source = corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: Driver, VolumeHandle: name}}
	}
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{"pv.kubernetes.io/provisioned-by": Provisioner}},
		Spec: corev1.PersistentVolumeSpec{
			Capacity:                      corev1.ResourceList{corev1.ResourceStorage: size},
			AccessModes:                   []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			StorageClassName:              class,
			ClaimRef:                      claim,
			PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
			PersistentVolumeSource:        source,
			NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
				MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: []string{zone}}},
			}}}},
		},
	}
}

func (b *Backend) reclaim(ctx context.Context, pv *corev1.PersistentVolume) error {
	if pv.Annotations["pv.kubernetes.io/provisioned-by"] != Provisioner || pv.DeletionTimestamp != nil ||
		pv.Status.Phase != corev1.VolumeReleased || pv.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete {
		return nil
	}
	return b.client.CoreV1().PersistentVolumes().Delete(ctx, pv.Name, *metav1.NewRVDeletionPrecondition(pv.ResourceVersion))
}
