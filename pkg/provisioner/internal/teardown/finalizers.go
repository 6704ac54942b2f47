package teardown

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/events"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/hook"
)

// letGo runs the delete hooks on an object that is about to be deleted, and reports finalizers that will still hold it.
func letGo[T object](ctx context.Context, r removal, target hook.Target, objects client[T], found T) (T, error) {
	found, err := hook.Run(ctx, r.Hooks, hook.Delete, target, objects, found)
	if err != nil {
		return found, err
	}
	if holding := slices.DeleteFunc(slices.Clone(found.GetFinalizers()), goesByItself); len(holding) > 0 {
		message := fmt.Sprintf("%s %s is being deleted, but stays while it has the finalizers %s. Remove them by hand, or in the hook removeEntriesOnDeleteVolumeEvent",
			target.Kind(), klog.KObj(found), strings.Join(holding, ", "))
		r.Warn(found, events.DeletionHeld, message)
		if r.pv != nil && target != hook.NFSPV {
			r.Warn(r.pv, events.DeletionHeld, message)
		}
	}
	return found, nil
}

// goesByItself reports whether a finalizer belongs to Kubernetes or a CSI sidecar.
func goesByItself(finalizer string) bool {
	domain, _, qualified := strings.Cut(finalizer, "/")
	return !qualified || domain == "external-attacher" || strings.HasSuffix("."+domain, ".kubernetes.io")
}
