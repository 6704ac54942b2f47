package volumes

import (
	"context"
	"time"

	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// This file finds out how far a volume has come on its way out. Time and clients only ever delay a delete that the evidence allows.

const (
	// unmountAllowance is the least wait, and all of it if the server cannot be asked. A pod that was force-deleted leaves
	// the API before its node has unmounted, and without its server that unmount hangs until the node reboots.
	unmountAllowance = 15 * time.Second
	// useCheckInterval applies only while a pod or a client outlives the claim.
	useCheckInterval = 3 * time.Second
)

type releaseStage int

// The stages, in the order in which a volume passes them.
const (
	// wanted is that of a volume that has no PV, is not released for deletion, or that a claim asks for.
	wanted releaseStage = iota
	unreadable
	kept
	podsUnknown
	usedByPod
	unmounting
	clientsUnknown
	usedByClients
	unused
	ordered
)

func (s releaseStage) isMounted() bool { return s == usedByPod || s == usedByClients }

// isGoing is false while the server must go on serving.
func (s releaseStage) isGoing() bool { return s >= podsUnknown && !s.isMounted() }

// findRelease relies on this: no pod can start to use a claim that is gone. So once there is none, only the allowance and the server's own word are left.
func (v *Volume) findRelease() releaseStage {
	user := v.memory.User
	switch {
	case v.PV == nil || !volume.IsReleasedForDeletion(v.PV) || v.claimant != nil || len(v.askers)+len(v.Guests)+v.Pool.Twins > 0:
		return wanted
	case v.CheckFormats() != nil:
		return unreadable
	case v.phase == volume.Deleting:
		return ordered
	case v.isKept():
		return kept
	case user == nil || user.About != string(v.PV.Spec.ClaimRef.UID):
		return podsUnknown
	case user.Value != "":
		return usedByPod
	case !v.Lasted("unused", unmountAllowance):
		return unmounting
	// Only what the server has said since then counts. If it falls silent, its last clients get the allowance anew.
	case v.canBeAsked() && v.Clients.At.Before(v.Since("unused").Add(unmountAllowance)):
		return clientsUnknown
	case v.Clients.Names != "" && ((v.canBeAsked() && !v.Clients.Unknown) || !v.Elapsed(v.Clients.NamesAt, unmountAllowance)):
		return usedByClients
	}
	return unused
}

// canBeAsked is false in a pool, whose server knows only nodes, and stays for those that have yet to unmount.
func (v *Volume) canBeAsked() bool {
	return !v.Pooled() && v.Serves() && !volume.RunsFormerServer(v.Deployment)
}

func (v *Volume) lookForUser() step.Action {
	claim, uid := volume.HolderOf(v.PV), v.PV.Spec.ClaimRef.UID
	return step.Find("look for pods that use the volume", &v.memory.User, string(uid), func(ctx context.Context, a *step.Actor) (string, error) {
		users, err := a.UsersOf(ctx, claim)
		successor := a.Cache.Claim(claim)
		for _, user := range users {
			// A StatefulSet gives its next claim the same name.
			if successor == nil || successor.UID == uid || user.Scheduled.Before(successor.CreationTimestamp.Time) {
				return user.String(), nil
			}
		}
		return "", err
	})
}
