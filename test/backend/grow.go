package backend

import (
	"context"
	stderrors "errors"
	"fmt"
	"slices"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/test/worker"
)

// growDisks grows each mounted filesystem whose claim asks for more. The kubelet would grow it to the whole disk.
func (p *Pool) growDisks(ctx context.Context) error {
	claims, err := p.client.CoreV1().PersistentVolumeClaims("").List(ctx, metav1.ListOptions{ResourceVersion: "0"})
	if err != nil {
		return errors.Wrap(err, "list claims")
	}
	for i := range claims.Items {
		if claim := &claims.Items[i]; claim.Status.Phase == corev1.ClaimBound && claim.Spec.Resources.Requests.Storage().Cmp(*claim.Status.Capacity.Storage()) > 0 {
			err = stderrors.Join(err, errors.Wrapf(p.grow(ctx, claim), "grow %s", claim.Name))
		}
	}
	return err
}

func (p *Pool) grow(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	disk, size := slices.Index(p.owners, claim.Spec.VolumeName), claim.Spec.Resources.Requests.Storage()
	if disk < 0 {
		return nil
	}
	user, err := findUser(ctx, disk)
	if err != nil || user == 0 {
		return err
	}
	if _, err := user.Shell(ctx, fmt.Sprintf("resize2fs %s %dk", worker.SharedDevice(disk), size.Value()>>10), nil); err != nil {
		return err
	}
	// The claim first, so that the kubelet never sees work left to do.
	capacity := `{%q: {"capacity": {"storage": %q}}}`
	core := p.client.CoreV1()
	_, err = core.PersistentVolumeClaims(claim.Namespace).Patch(ctx, claim.Name, types.MergePatchType, fmt.Appendf(nil, capacity, "status", size), metav1.PatchOptions{}, "status")
	if err == nil {
		_, err = core.PersistentVolumes().Patch(ctx, claim.Spec.VolumeName, types.MergePatchType, fmt.Appendf(nil, capacity, "spec", size), metav1.PatchOptions{})
	}
	return err
}
