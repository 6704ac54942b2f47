package backend

import (
	"context"
	"time"

	"github.com/pkg/errors"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"

	"github.com/nfsrwx/nfsrwx/test/backend/driver"
	"github.com/nfsrwx/nfsrwx/test/standin"
	"github.com/nfsrwx/nfsrwx/test/worker"
)

// attacher answers VolumeAttachments in place of upstream's external-attacher, which is not to be had as a Go module.
type attacher struct {
	client kubernetes.Interface
	pool   *Pool
}

func startAttacher(ctx context.Context, client kubernetes.Interface, pool *Pool) error {
	factory := informers.NewSharedInformerFactory(client, 0)
	_, err := standin.StartLoop(ctx, factory.Storage().V1().VolumeAttachments().TypedInformer(), attacher{client, pool}.sync)
	factory.StartWithContext(ctx)
	return errors.Wrap(err, "watch VolumeAttachments")
}

func (a attacher) sync(ctx context.Context, cached *storagev1.VolumeAttachment) error {
	attachments, attachment := a.client.StorageV1().VolumeAttachments(), cached.DeepCopy()
	leaving := attachment.DeletionTimestamp != nil
	if attachment.Spec.Attacher != driver.Fenced || (attachment.Status.Attached && !leaving) {
		return nil
	}
	if len(attachment.Finalizers) == 0 && !leaving {
		// The handle outlasts the PV.
		pv, err := a.client.CoreV1().PersistentVolumes().Get(ctx, *attachment.Spec.Source.PersistentVolumeName, metav1.GetOptions{})
		if err != nil {
			return err
		}
		attachment.Finalizers, attachment.Labels = []string{driver.Fenced + "/attached"}, map[string]string{"disk": pv.Spec.CSI.VolumeHandle}
		_, err = attachments.Update(ctx, attachment, metav1.UpdateOptions{})
		return err
	}
	w, err := worker.Named(attachment.Spec.NodeName)
	if err != nil {
		return err
	}
	if leaving {
		time.Sleep(driver.DetachTime)
		if err = a.pool.detach(ctx, attachment.Labels["disk"], w); err == nil {
			attachment.Finalizers = nil
			_, err = attachments.Update(ctx, attachment, metav1.UpdateOptions{})
		}
		return err
	}
	failure := a.pool.attach(ctx, attachment.Labels["disk"], w)
	if attachment.Status = (storagev1.VolumeAttachmentStatus{Attached: failure == nil}); failure != nil {
		attachment.Status.AttachError = &storagev1.VolumeError{Message: failure.Error()}
	}
	if _, err := attachments.UpdateStatus(ctx, attachment, metav1.UpdateOptions{}); err != nil {
		return err
	}
	return failure
}
