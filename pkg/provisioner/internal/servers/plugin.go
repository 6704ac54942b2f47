package servers

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
)

const waitingInterval = 30 * time.Second

// waiting is what is known of the nodes that a server keeps out for want of a proof.
type waiting struct {
	// knocking is the server's word, and withPods those of them that had a pod of the volume at some time.
	knocking, withPods []string
	at                 time.Time
}

// reportMissingPlugins looks at the pods, since anything on a node can knock.
func (p *pass) reportMissingPlugins() []action {
	if message := p.waiting.message(); message != "" {
		p.warn(p.subject(), naming.EventPluginMissing, "%s", message)
	}
	if len(p.waiting.knocking) == 0 || !p.elapsed(p.waiting.at, waitingInterval) {
		return nil
	}
	return []action{check("look for pods on the nodes that wait", func(ctx context.Context, a *actor) error {
		users, err := a.mountsOf(ctx, p.Users()...)
		if err == nil {
			a.waiting.at, a.waiting.withPods = a.Clock.Now(), slices.DeleteFunc(slices.Clone(a.waiting.knocking), func(node string) bool {
				return !slices.ContainsFunc(users, func(user mount) bool { return user.node == node })
			})
		}
		return err
	})}
}

func (w waiting) message() string {
	if len(w.withPods) == 0 {
		return ""
	}
	return fmt.Sprintf("the pods on node %s wait for the volume, because the node plugin there has not proved its node to the server. Check its pod of DaemonSet nfsrwx-node, and that the node can reach the server's port %d",
		strings.Join(w.withPods, " and "), serverapi.ProofPort)
}
