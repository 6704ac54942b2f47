package servers

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

const waitingInterval = 30 * time.Second

// Waiting is what is known of the nodes that a server keeps out for want of a proof.
type Waiting struct {
	// Knocking is the server's word, and WithPods those of them that had a pod of the volume at some time.
	Knocking, WithPods []string
	At                 time.Time
}

// reportMissingPlugins looks at the pods, since anything on a node can knock.
func (s *Server) reportMissingPlugins() (verdict step.Verdict) {
	waiting := &s.memory.Waiting
	if len(waiting.WithPods) > 0 {
		verdict = step.Warn(s.Subject, naming.EventPluginMissing, "the pods on node %s wait for the volume, because the node plugin there has not proved its node to the server. Check its pod of DaemonSet nfsrwx-node, and that the node can reach the server's port %d",
			strings.Join(waiting.WithPods, " and "), serverapi.ProofPort)
	}
	if len(waiting.Knocking) == 0 || !s.Elapsed(waiting.At, waitingInterval) {
		return verdict
	}
	return verdict.Then(step.Check("look for pods on the nodes that wait", func(ctx context.Context, a *step.Actor) error {
		users, err := a.UsersOf(ctx, s.Need.Claims...)
		if err == nil {
			waiting.At, waiting.WithPods = a.Clock.Now(), slices.DeleteFunc(slices.Clone(waiting.Knocking), func(node string) bool {
				return !slices.ContainsFunc(users, func(user volume.User) bool { return user.Node == node })
			})
		}
		return err
	}))
}
