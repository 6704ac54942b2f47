package servers

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/placement"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

const (
	// An unused server is asked this many times within its idleAfter, or once in longestIdleCheck if that is more often.
	idleChecks       = 5
	longestIdleCheck = time.Minute
)

// Clients is what a server last said of its clients.
type Clients struct {
	// Active is when it last had one, or could not be asked.
	At, Active time.Time
	Unknown    bool
	// Names has those that it last reported, at NamesAt. It is empty once it has reported none.
	Names   string
	NamesAt time.Time
}

// isUnclaimed reports whether a server that has had a user is kept with none, and none in sight.
func (s *Server) isUnclaimed() bool {
	return s.Need.Unused && s.Backend != nil && s.Need.Phase != volume.Preparing
}

// parkOrWake stops the server of a volume that nothing uses, and starts it for the next pod.
func (s *Server) parkOrWake() step.Verdict {
	after, inUse := time.Duration(s.Need.Live.IdleSeconds)*time.Second, s.Need.InUse
	switch {
	case s.Deployment == nil:
		return step.Nothing
	// A pod may name a later claim of the same name, so only the server's word counts.
	case s.isUnclaimed():
		after, inUse = unclaimedPatience, false
	case !s.Published():
		return step.Nothing
	case after > 0 && !s.Need.UseKnown:
		return s.countUsers()
	}
	// A filesystem grows only while it is mounted, and a claim is attached only to a server that serves.
	wanted := after == 0 || inUse || s.Need.GrowTo != nil || s.Need.Claimed
	switch parked := volume.ParkedFor(s.Deployment); {
	// The mark also goes from a server that was started by hand, or its next stop by hand would be undone.
	case wanted && parked == volume.Idle, parked == "" && s.Deployment.Annotations[naming.AnnotationParked] != "":
		return step.Do(s.wake(), step.Event(s.Subject, false, naming.EventWoken, "the parked server is starting again"))
	case wanted || !s.Serves() || volume.IsRestarting(s.Deployment):
		return step.Nothing
	}
	return s.parkIfDue(after)
}

// parkIfDue asks the server itself, because a client that no pod accounts for would hang without it.
func (s *Server) parkIfDue(after time.Duration) (verdict step.Verdict) {
	last := s.memory.Clients
	unused := slices.MaxFunc([]time.Time{s.Since("no pod"), last.Active, s.LastClient}, time.Time.Compare)
	// Far from the end, what the usage loop hears of a bound volume will do.
	if s.Need.HasClaim && !s.Elapsed(unused, after-idleChecks*longestIdleCheck) && !last.Unknown {
		return step.Nothing
	}
	if last.Unknown && s.Lasted("unknown clients", after) {
		verdict = step.Blocked("the idle server is not parked (scaled to 0), because it cannot be asked whether it has clients. Either it still runs %s's image, or the nfsrwx daemon cannot reach its port %d", naming.Former, serverapi.StatusPort)
	}
	switch due := s.Elapsed(unused, after); {
	case due && last.At.Sub(unused) >= after && s.Now.Sub(last.At) < probeLifetime:
		return verdict.Then(s.park(volume.Idle, patch.OfVersion(s.Deployment), ""),
			step.Event(s.Subject, false, naming.EventParked, "nothing has used the volume for %s, so its server is stopped until a pod needs it", after))
	case !due && !s.Elapsed(last.At, min(after/idleChecks, longestIdleCheck)):
		return verdict
	}
	return verdict.And(s.AskForClients())
}

// AskForClients renews the memory's Clients.
func (s *Server) AskForClients() step.Verdict {
	pod, known := s.Pod(), &s.memory.Clients
	return s.Ask("ask the server for its clients", func(ctx context.Context, a *step.Actor) func(time.Time) {
		answer, err := a.Identity.API(pod).Status(ctx)
		return func(now time.Time) {
			// A server that turns the daemon away is alive, and may well have clients.
			answered := err == nil || errors.Is(err, serverapi.ErrUnknownKey)
			if known.At, known.Unknown = now, !answered; err != nil || answer.Clients > 0 {
				known.Active = now
			}
			if err == nil {
				known.Names, known.NamesAt = nameClients(answer), now
			} else if answered {
				known.Names, known.NamesAt = "it cannot say which, as "+err.Error(), now
			}
		}
	})
}

func nameClients(answer serverapi.Status) string {
	var names []string
	for _, address := range answer.Addresses {
		names = append(names, address.String())
	}
	switch unnamed := answer.Clients - len(names); {
	case unnamed > 0:
		names = append(names, fmt.Sprint(unnamed, " whose addresses are not known"))
	case answer.InGrace && len(names) == 0:
		return "those that have yet to reconnect after the server's restart"
	}
	return strings.Join(names, ", ")
}

// park stops a server and keeps its address, if it could start again. prefix starts the message that says why not.
func (s *Server) park(purpose volume.Purpose, change *patch.Patch, prefix string) step.Action {
	change.Annotate(naming.AnnotationParked, string(purpose)).Spec.Replicas = new(int32(0))
	return step.Write("park the server for "+string(purpose), func(ctx context.Context, a *step.Actor) error {
		err := s.confirmItCouldStart(ctx, a)
		if step.IsRefusal(err) {
			return step.Refuse("%s%v", prefix, err)
		} else if err == nil {
			_, err = a.Patch(ctx, s.Deployment, change.JSON())
		}
		return err
	})
}

func (s *Server) confirmItCouldStart(ctx context.Context, a *step.Actor) error {
	if s.runsFormerServer() {
		return placement.Refuse("it still runs %s's image, and the claim's %s event says when it is replaced", naming.Former, naming.EventServerOutdated)
	}
	whole, err := readWhole(ctx, a, s.Deployment)
	if err != nil {
		return err
	}
	return placement.Check(ctx, a.Client, whole.Spec.Template.Spec, s.Backend, s.Disk(), s.Nodes)
}

func (s *Server) wake() step.Action {
	return step.Update("wake the server", s.Deployment, objects.Wake(s.Deployment))
}

// readWhole returns what the cache has trimmed.
func readWhole(ctx context.Context, a *step.Actor, cached *appsv1.Deployment) (*appsv1.Deployment, error) {
	live, err := step.Read(ctx, a, cached)
	if err == nil && (live == nil || live.ResourceVersion != cached.ResourceVersion) {
		return nil, step.ErrStale
	}
	return live, err
}
