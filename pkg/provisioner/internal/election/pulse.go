package election

import (
	"context"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

const pulseInterval = 30 * time.Second

// Pulse renews, until ctx ends, the Lease by which tenants know that the states on their claims are kept up. Unlike the lock, it needs no election.
func Pulse(ctx context.Context, client kubernetes.Interface, namespace string) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		body := fmt.Appendf(nil, `{"apiVersion":%q,"kind":"Lease","metadata":{"name":%q,"labels":{%q:"true"}},"spec":{"leaseDurationSeconds":%.0f,"renewTime":%q}}`,
			coordinationv1.SchemeGroupVersion, naming.Pulse, naming.LabelExcludeFromBackup, volume.PulseLife.Seconds(), time.Now().UTC().Format(metav1.RFC3339Micro))
		_, err := client.CoordinationV1().Leases(namespace).Patch(ctx, naming.Pulse, types.ApplyPatchType, body, metav1.PatchOptions{FieldManager: naming.Component, Force: new(true)})
		if err != nil && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "Cannot show tenants that the daemon runs", "lease", naming.Pulse)
		}
	}, pulseInterval)
}
