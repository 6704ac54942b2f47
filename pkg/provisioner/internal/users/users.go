// Package users tells a claim of a pod that will never have its volume.
package users

import (
	"context"
	"time"

	storagehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/cache"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/events"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/loop"
)

// recheckInterval is for a pod whose claim is not bound yet, or whose node is new.
const recheckInterval = 5 * time.Second

// Run works until ctx ends. It watches only Pending pods, which are few, and which every pod is at first.
func Run(ctx context.Context, c *cache.Cache, sender events.Sender) {
	// The queue holds the pod itself, which may have left the cache by its turn.
	pending, queue := c.NewUserCache("status.phase=Pending"), loop.New[*cache.User](nil)
	pending.Watch(func(_, pod *cache.User) {
		if pod != nil && len(pod.Claims) > 0 && (pod.Sandbox.Node != "" || pod.Sandbox.Fargate) {
			queue.Add(pod)
		}
	})
	go pending.Informer.RunWithContext(ctx)

	var reminder events.Reminder
	queue.Run(ctx, "users", 1, func(_ context.Context, pod *cache.User) (time.Duration, error) {
		for _, name := range pod.Claims {
			claim := c.Claims.Get(pod.Namespace, name)
			if claim == nil {
				continue
			}
			pv := c.Volumes.Get("", claim.Spec.VolumeName)
			ours := volume.Holds(claim, pv) && (volume.IsOurs(pv) || volume.HostOf(pv) != "")
			// A claim that waits for its first pod to get a node would wait for ever.
			if class := c.Classes.Get("", storagehelpers.GetPersistentVolumeClaimClass(claim)); class != nil && claim.Spec.VolumeName == "" {
				ours = naming.IsProvisioner(class.Provisioner)
			}
			if refusal := pod.Sandbox.Refusal(pod.Name, c.Nodes.Get("", pod.Sandbox.Node), pv); refusal != "" && ours {
				reminder.Warn(sender, claim, naming.EventMountFailed, refusal)
			}
		}
		if pending.Get(pod.Namespace, pod.Name) != pod {
			return 0, nil
		}
		return recheckInterval, nil
	})
}
