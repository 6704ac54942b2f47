package servers

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/placement"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/serverpod"
)

const (
	// An unused server is asked this many times within its idleAfter, or once in longestIdleCheck if that is more often.
	idleChecks       = 5
	longestIdleCheck = time.Minute
)

// status is what a server last said of its clients.
type status struct {
	// active is when it last had one, or could not be asked.
	at, active time.Time
	unknown    bool
	// clients names those that it last reported, at clientsAt. It is empty once it has reported none.
	clients   string
	clientsAt time.Time
}

// isUnclaimed reports whether a server that has had a user is kept with none, and none in sight.
func (p *pass) isUnclaimed() bool {
	return p.Claim == nil && p.claimant == nil && len(p.Guests) == 0 && !p.stillMounted && p.Backend != nil && p.phase != volume.Preparing
}

// parkOrWake stops the server of a volume that nothing uses, and starts it for the next pod.
func (p *pass) parkOrWake() []action {
	after, inUse := time.Duration(p.live.IdleSeconds)*time.Second, p.inUse
	switch {
	case p.Deployment == nil:
		return nil
	// A pod may name a later claim of the same name, so only the server's word counts.
	case p.isUnclaimed():
		after, inUse = unclaimedPatience, false
	case p.PV == nil:
		return nil
	case after > 0 && !p.useKnown:
		return p.countUsers()
	}
	// A filesystem grows only while it is mounted, and a claim is attached only to a server that serves.
	wanted := after == 0 || inUse || p.Growing() || p.claimant != nil
	switch parked := volume.ParkedFor(p.Deployment); {
	// The mark also goes from a server that was started by hand, or its next stop by hand would be undone.
	case wanted && parked == volume.Idle, parked == "" && p.Deployment.Annotations[naming.AnnotationParked] != "":
		return []action{p.wake(), event(p.subject(), false, naming.EventWoken, "the parked server is starting again")}
	case wanted || !p.Serves() || volume.IsRestarting(p.Deployment):
		return nil
	}
	return p.parkIfDue(after)
}

// parkIfDue asks the server itself, because a client that no pod accounts for would hang without it.
func (p *pass) parkIfDue(after time.Duration) []action {
	unused, last := p.since("no pod"), p.status
	unused = slices.MaxFunc([]time.Time{unused, last.active, p.lastClient}, time.Time.Compare)
	// Far from the end, what the usage loop hears of a bound volume will do.
	if p.Claim != nil && !p.elapsed(unused, after-idleChecks*longestIdleCheck) && !last.unknown {
		return nil
	}
	if last.unknown && p.lasted("unknown clients", after) {
		p.blocked("the idle server is not parked (scaled to 0), because it cannot be asked whether it has clients. Either it still runs OpenEBS's image, or the nfsrwx daemon cannot reach its port %d", serverapi.StatusPort)
	}
	due := p.elapsed(unused, after)
	if due && last.at.Sub(unused) >= after && p.now.Sub(last.at) < probeLifetime {
		return []action{
			p.park(volume.Idle, patch.OfVersion(p.Deployment), ""),
			event(p.subject(), false, naming.EventParked, "nothing has used the volume for %s, so its server is stopped until a pod needs it", after),
		}
	}
	if !due && !p.elapsed(last.at, min(after/idleChecks, longestIdleCheck)) {
		return nil
	}
	return p.askForClients()
}

func (p *pass) askForClients() []action {
	pod := p.Pod()
	return p.ask("ask the server for its clients", func(ctx context.Context) func(*memory, time.Time) {
		answer, err := serverpod.Status(ctx, pod)
		return func(m *memory, now time.Time) {
			if m.status.at, m.status.unknown = now, err != nil; err != nil || answer.Clients > 0 {
				m.status.active = now
			}
			if err == nil {
				m.status.clients, m.status.clientsAt = nameClients(answer), now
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
func (p *pass) park(purpose volume.Purpose, change *patch.Patch, prefix string) action {
	change.Annotate(naming.AnnotationParked, string(purpose)).Spec.Replicas = new(int32(0))
	return write("park the server for "+string(purpose), func(ctx context.Context, a *actor) error {
		err := placement.Refuse("it still runs OpenEBS's image, and the claim's %s event says when it is replaced", naming.EventServerOutdated)
		if !volume.RunsLegacyServer(p.Deployment) {
			var whole *appsv1.Deployment
			if whole, err = a.readWhole(ctx, p.Deployment); err == nil {
				err = placement.Check(ctx, a.Client, whole.Spec.Template.Spec, p.Backend, p.Disk(), p.nodes)
			}
		}
		if isRefusal(err) {
			return refuse("%s%v", prefix, err)
		} else if err == nil {
			_, err = a.patch(ctx, p.Deployment, change.JSON())
		}
		return err
	})
}

func (p *pass) wake() action {
	return update("wake the server", p.Deployment, objects.Wake(p.Deployment))
}

// readWhole returns what the cache has trimmed.
func (a *actor) readWhole(ctx context.Context, cached *appsv1.Deployment) (*appsv1.Deployment, error) {
	live, err := read(ctx, a, cached)
	if err == nil && (live == nil || live.ResourceVersion != cached.ResourceVersion) {
		return nil, errStale
	}
	return live, err
}
