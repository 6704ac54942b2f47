package step

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/placement"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/cache"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/events"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/metrics"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/nodes"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/serverpod"
)

// Action is one request, or a few that belong together. It writes, confirms or finds out, and decides nothing.
type Action struct {
	// What names it in logs, errors, dry runs and tests.
	What string
	Do   func(context.Context, *Actor) error
	// Writes is false for one that changes no object.
	Writes bool
}

// Hooks change the annotations and finalizers of a volume's objects, as an administrator has asked.
type Hooks interface {
	BeforeCreate(object metav1.Object)
	// AfterCreate is for an object that another has created. Like BeforeDelete, it adds to a patch and returns it.
	AfterCreate(change *patch.Patch, object metav1.Object) *patch.Patch
	BeforeDelete(change *patch.Patch, object metav1.Object) *patch.Patch
}

// Tools are what actions work with. All workers share them.
type Tools struct {
	Client   kubernetes.Interface
	Cache    *cache.Cache
	Nodes    *nodes.Monitor
	Identity *serverpod.Identity
	Hooks    Hooks
	Events   events.Sender
	Metrics  *metrics.Metrics
	Clock    clock.PassiveClock
	// Library has the provisioner library look at a claim or a PV again, and Changed asks for a look at a server.
	Library func(cache.Object)
	Changed func(types.NamespacedName)
	// Retries spaces out the tries of a step that fails, and bounds them over all servers.
	Retries workqueue.TypedRateLimiter[string]
	Pods    *PodLists
}

// Actor carries out the actions for one server and its volume.
type Actor struct {
	*Tools
	*Memory
	Server types.NamespacedName
	// Member is the identity of a pooled volume, or empty.
	Member string
	// Tell has the server's worker store a fact, from outside it.
	Tell func(store func())
}

// ErrStale means that the facts have changed since they were observed, which is no fault unless it lasts.
var ErrStale = errors.New("the object has changed meanwhile, so nfsrwx is trying again")

// Refuse returns an error that is a whole cause, with its fix.
func Refuse(format string, args ...any) error {
	return volume.Obstacle(volume.CreateFailed, format, args...)
}

// IsRefusal reports whether an error is a whole cause.
func IsRefusal(err error) bool {
	return errors.As(err, new(volume.ObstacleError)) || errors.Is(err, placement.ErrRefused)
}

// IsDenial includes Bad Request, which is how an admission webhook denies unless it says otherwise.
func IsDenial(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err)
}

// Act does the work of the first step that can do it. One that fails holds up no other, and is tried again after retry.
func (a *Actor) Act(ctx context.Context, wanted []Work, upgrading bool) (acted bool, retry time.Duration) {
	for name := range a.Failures {
		if !slices.ContainsFunc(wanted, func(w Work) bool { return w.Step == name }) {
			delete(a.Failures, name)
			a.Retries.Forget(a.Server.String() + a.Member + name)
		}
	}
	for _, w := range wanted {
		if wait := a.Failures[w.Step].retryAt.Sub(a.Clock.Now()); wait > 0 || (upgrading && !w.AtUpgrade) {
			retry = Soonest(retry, max(wait, 0))
			continue
		}
		switch err := a.Do(ctx, w.Actions); {
		case err == nil:
			if a.Failures[w.Step].Stale {
				delete(a.Failures, w.Step)
			}
			return true, 0
		case ctx.Err() != nil:
			return false, SettleTime
		case errors.Is(err, ErrStale), apierrors.IsConflict(err), apierrors.IsAlreadyExists(err):
			// The change that is missing brings the next round, so that is not held back.
			now := a.Clock.Now()
			since := cmp.Or(a.Failures[w.Step].Since, now)
			a.remember(w.Step, Failure{Message: err.Error(), Stale: true, Since: since})
			retry = Soonest(retry, min(max(SettleTime, now.Sub(since)/2), FaultPatience))
		default:
			a.fail(ctx, w.Step, err)
			return true, 0
		}
	}
	return false, retry
}

// Do carries actions out, up to the first that fails.
func (a *Actor) Do(ctx context.Context, actions []Action) error {
	for _, action := range actions {
		if err := action.Do(ctx, a); IsRefusal(err) {
			return err
		} else if err != nil {
			return errors.Wrap(err, action.What)
		}
		if action.Writes {
			klog.FromContext(ctx).V(1).Info("Done", "server", a.Server, "action", action.What)
		}
	}
	return nil
}

func (a *Actor) fail(ctx context.Context, step string, err error) {
	now := a.Clock.Now()
	f := Failure{
		Message: volume.Advise(err.Error(), a.Server.Namespace), Refused: IsRefusal(err),
		Since: cmp.Or(a.Failures[step].Since, now), retryAt: now.Add(a.Retries.When(a.Server.String() + a.Member + step)),
	}
	if refusal := (volume.ObstacleError{}); errors.As(err, &refusal) {
		f.Obstacle = volume.State(refusal)
	}
	if a.lostNamespace(ctx, err) {
		f.Message = fmt.Sprintf("the server's namespace, %s, is gone, or the nfsrwx daemon has lost its rights there. The disk is kept. "+
			"Once the namespace has finished terminating, install nfsrwx again (helm upgrade, or kubectl apply), and the volume returns", a.Server.Namespace)
	}
	if f.Message != a.Failures[step].Message {
		klog.FromContext(ctx).Error(err, "Will try again", "server", a.Server, "step", step)
	}
	a.remember(step, f)
}

func (a *Actor) remember(step string, f Failure) {
	if a.Failures == nil {
		a.Failures = map[string]Failure{}
	}
	a.Failures[step] = f
}

// lostNamespace asks, because the daemon's RoleBinding goes with the namespace, and a quota is Forbidden too.
func (a *Actor) lostNamespace(ctx context.Context, err error) bool {
	if !apierrors.IsForbidden(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return apierrors.IsForbidden(err)
	}
	allowed, askErr := a.Cache.MayManage(ctx, a.Server.Namespace)
	return !allowed && askErr == nil
}

// Write returns an action that changes an object.
func Write(what string, do func(context.Context, *Actor) error) Action {
	return Action{What: what, Do: do, Writes: true}
}

// Check returns one that changes none.
func Check(what string, do func(context.Context, *Actor) error) Action {
	return Action{What: what, Do: do}
}

// Note returns one that changes only what the daemon remembers or counts.
func Note(what string, do func(*Actor)) Action {
	return Check(what, func(_ context.Context, a *Actor) error {
		do(a)
		return nil
	})
}

// Event tells of something that has happened once.
func Event(subject cache.Object, warning bool, reason, format string, args ...any) Action {
	return Note("event "+reason, func(a *Actor) {
		send := a.Events.Inform
		if warning {
			send = a.Events.Warn
		}
		if subject != nil {
			send(subject, reason, fmt.Sprintf(format, args...))
		}
	})
}
