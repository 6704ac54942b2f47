package restore

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/nfsrwx/nfsrwx/pkg/internal/events"
	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	spec "github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	config "github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/controller"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/hook"
)

// makeVolume makes a disk's PV again, under its old name. It is set to Retain until the claim is bound,
// so that a claim that goes, or gets another volume, does not take the disk with it.
func (j *job) makeVolume(ctx context.Context, backend *corev1.PersistentVolumeClaim) error {
	if j.class == nil {
		return errors.Errorf("disk %s is attached once StorageClass %q exists; create it", nameOf(backend), storagehelpers.GetPersistentVolumeClaimClass(j.claim))
	}
	// The cache may not show yet that the claim or the disk has gone with the PV.
	for _, cached := range []*corev1.PersistentVolumeClaim{j.claim, backend} {
		if current, err := j.isCurrent(ctx, cached); !current {
			return err
		}
	}
	pv, err := j.volumeFor(ctx, backend)
	if err != nil {
		return err
	}
	policy := *j.class.ReclaimPolicy
	if j.claim.Spec.VolumeName != "" {
		// Velero leaves the name in a claim whose PV was set to Retain.
		policy = corev1.PersistentVolumeReclaimRetain
	}
	pv.Annotations[naming.AnnotationReclaimPolicy] = string(policy)
	pv.Annotations[naming.AnnotationProvisionedBy], pv.Annotations[naming.AnnotationMade] = naming.Provisioner, volume.MadeAt(time.Now())
	pv.Finalizers, pv.Spec.StorageClassName = []string{naming.LibraryFinalizer}, j.class.Name
	// With no UID, Kubernetes would bind whichever claim has the name.
	pv.Spec.ClaimRef = j.reference(cmp.Or(volume.ClaimOf(backend).UID, backend.UID))
	_, err = j.Client.CoreV1().PersistentVolumes().Create(ctx, hook.Born(j.Hooks, hook.NFSPV, pv), metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return nil
	} else if err != nil {
		return errors.Wrapf(err, "make PV %s again", pv.Name)
	}
	// Such a claim never reaches bind, and Kubernetes may have told it that its data is lost.
	if pv.Spec.ClaimRef.UID == j.claim.UID {
		j.Events.Inform(j.claim, events.Restored, fmt.Sprintf("PV %s was missing, and has been made again on its disk, %s", pv.Name, nameOf(backend)))
	}
	return nil
}

// volumeFor gives a disk of 0.11 that was never adopted a PV as 0.11 made them, from which adoption goes on.
func (j *job) volumeFor(ctx context.Context, backend *corev1.PersistentVolumeClaim) (*corev1.PersistentVolume, error) {
	record := volume.Record{Server: nameOf(backend), Claim: volume.ClaimOf(backend), Layout: serverapi.LayoutRoot}
	terms := spec.Terms{
		Capacity: sizeOf(backend), AccessModes: j.claim.Spec.AccessModes, ReclaimPolicy: corev1.PersistentVolumeReclaimRetain,
		MountOptions: j.class.MountOptions, UseClusterIP: j.UseClusterIP,
	}
	var err error
	if volume.IsRecorded(backend) {
		if record, err = volume.ReadRecord(backend); err != nil {
			return nil, err
		}
		if terms.MountOptions, err = config.MountOptions(j.class.MountOptions, record.Settings); err != nil {
			return nil, errors.Wrapf(err, "StorageClass %s", j.class.Name)
		}
	}
	if record.Address, err = j.addressFor(ctx, record); err != nil {
		return nil, err
	}
	pv := spec.PersistentVolume(record, terms)
	if !volume.IsRecorded(backend) {
		clear(pv.Annotations)
	}
	return pv, nil
}

// addressFor returns the volume's old address if it can have that, since a client may still have it mounted, and otherwise its Service's.
func (j *job) addressFor(ctx context.Context, record volume.Record) (string, error) {
	services := j.Client.CoreV1().Services(record.Server.Namespace)
	service, err := services.Get(ctx, record.Server.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		wanted := hook.Born(j.Hooks, hook.NFSService, spec.Service(record))
		wanted.Spec.ClusterIP = record.Address
		if service, err = services.Create(ctx, wanted, metav1.CreateOptions{}); apierrors.IsInvalid(err) {
			wanted.Spec.ClusterIP = ""
			service, err = services.Create(ctx, wanted, metav1.CreateOptions{})
		}
	}
	if err != nil {
		return "", errors.Wrapf(err, "find or make Service %s", record.Server)
	}
	if !volume.IsServerService(service) {
		return "", errors.Errorf("Service %s is not this volume's, so it is left alone; remove it", record.Server)
	}
	if record.Address == "" || record.Address == service.Spec.ClusterIP {
		return service.Spec.ClusterIP, nil
	}
	// A restored Service has a new address. Repair moves it to the PV's.
	if free, err := j.isFree(ctx, record); free || err != nil {
		return record.Address, err
	}
	return service.Spec.ClusterIP, nil
}

// isFree needs two requests, as a dry run checks only that the address is in the cluster's range.
func (j *job) isFree(ctx context.Context, record volume.Record) (bool, error) {
	trial := spec.Service(record)
	trial.Name, trial.GenerateName, trial.Spec.ClusterIP = "", "nfs-trial-", record.Address
	_, err := j.Client.CoreV1().Services(trial.Namespace).Create(ctx, trial, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if apierrors.IsInvalid(err) {
		return false, nil
	} else if err != nil {
		return false, errors.Wrapf(err, "try the address %s", record.Address)
	}
	holder, err := controller.HolderOf(ctx, j.Client, record.Address, record.Server)
	return holder == nil, err
}

// sizeOf falls back on the request, as a backend claim may not bind before it has a pod.
func sizeOf(backend *corev1.PersistentVolumeClaim) resource.Quantity {
	if size := backend.Status.Capacity.Storage(); !size.IsZero() {
		return *size
	}
	return *backend.Spec.Resources.Requests.Storage()
}
