package servers

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

const (
	// endingInterval outlasts an ordinary restart, which so costs no list of pods.
	endingInterval = 30 * time.Second
	// maxEndingPods keeps the annotation small.
	maxEndingPods = 1000
)

// listEndingPods tells the node plugins which pods are stuck on a server that does not serve, so that they need no right to read pods.
// A pod stays listed when it is deleted by force, as its processes are still there.
func (p *pass) listEndingPods() []action {
	if !volume.IsCSI(p.PV) {
		return nil
	}
	listed := func(pods []string) *patch.Patch {
		return patch.Of(p.PV).Ensure(p.PV, map[string]string{naming.AnnotationEndingPods: strings.Join(pods, " ")}, nil)
	}
	if p.Serves() || volume.ParkedFor(p.Deployment) == volume.Idle {
		return updateIfChanged("forget the pods that could not end", p.PV, listed(nil))
	}
	if (p.Claim == nil && len(p.Guests) == 0) || !p.lasted("not serving", endingInterval) || !p.elapsed(p.endingPodsAt, endingInterval) {
		return nil
	}
	return []action{check("look for pods that cannot end", func(ctx context.Context, a *actor) error {
		users, err := a.mountsOf(ctx, p.Users()...)
		if err != nil {
			return err
		}
		pods := strings.Fields(p.PV.Annotations[naming.AnnotationEndingPods])
		for _, user := range users {
			if user.overdue && !slices.Contains(pods, string(user.uid)) {
				pods = append(pods, string(user.uid))
			}
		}
		a.endingPodsAt = a.Clock.Now()
		return a.do(ctx, updateIfChanged("list on the PV the pods that cannot end", p.PV, listed(pods[max(0, len(pods)-maxEndingPods):])))
	})}
}
