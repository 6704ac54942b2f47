package volumes

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

const (
	// endingInterval outlasts an ordinary restart, which so costs no list of pods.
	endingInterval = 30 * time.Second
	// maxEndingPods keeps the annotation small.
	maxEndingPods = 1000
)

// listEndingPods tells the node plugins which pods are stuck on a server that does not serve, so that they need no right to read pods.
// A pod stays listed when it is deleted by force, as its processes are still there.
func (v *Volume) listEndingPods() step.Verdict {
	found := v.memory.Ending
	switch {
	case !volume.IsCSI(v.PV):
		return step.Nothing
	case v.Serves() || volume.ParkedFor(v.Deployment) == volume.Idle:
		return step.Annotate("forget the pods that could not end", v.PV, naming.AnnotationEndingPods, "")
	case (v.Claim == nil && len(v.Guests) == 0) || !v.Lasted("not serving", endingInterval):
		return step.Nothing
	case found == nil || v.Elapsed(found.At, endingInterval):
		return step.Do(step.Find("look for pods that cannot end", &v.memory.Ending, "", v.readOverduePods))
	}
	pods := strings.Fields(v.PV.Annotations[naming.AnnotationEndingPods])
	for _, uid := range found.Value {
		if !slices.Contains(pods, uid) {
			pods = append(pods, uid)
		}
	}
	return step.Annotate("list on the PV the pods that cannot end", v.PV, naming.AnnotationEndingPods, strings.Join(pods[max(0, len(pods)-maxEndingPods):], " "))
}

func (v *Volume) readOverduePods(ctx context.Context, a *step.Actor) (uids []string, err error) {
	users, err := a.UsersOf(ctx, v.Claims()...)
	for _, user := range users {
		if !user.Deadline.IsZero() && user.Deadline.Before(a.Clock.Now()) && len(uids) < maxEndingPods {
			uids = append(uids, string(user.UID))
		}
	}
	return uids, err
}
