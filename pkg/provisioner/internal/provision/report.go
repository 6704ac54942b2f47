package provision

import (
	"fmt"
	"regexp"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nfsrwx/nfsrwx/pkg/internal/events"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// How long a fault must last to be reported, so that a healthy claim gets no Warning.
const (
	// settleTime allows for caches that lag.
	settleTime = 2 * time.Second
	// retryTime is for faults that we know from an event, which does not say that the next try succeeded.
	retryTime = 7 * time.Second
)

// podSuffix is what tells one server pod from the next, and would make each repeat of a cause look new.
var podSuffix = regexp.MustCompile(`(nfs-pvc-[0-9a-f-]{36})-[a-z0-9]{5,10}-[a-z0-9]{5}\b`)

// reporter tells a waiting claim why it waits: each cause once, and again whenever an attempt times out.
type reporter struct {
	provisioner *Provisioner
	server      types.NamespacedName

	deadline   time.Time
	faultSince time.Time
	told       sets.Set[string]
	// steps are the healthy states that the claim has been in.
	steps sets.Set[string]
	// stalled says that the claim has been told of a delay.
	stalled bool
}

func newReporter(p *Provisioner, server types.NamespacedName) reporter {
	return reporter{provisioner: p, server: server, deadline: time.Now().Add(p.Environment.AttemptTimeout), told: sets.New[string](), steps: sets.New[string]()}
}

// observe reports what is due, and returns how soon something else may be.
func (r *reporter) observe(claim *corev1.PersistentVolumeClaim, state volume.State, backend *corev1.PersistentVolumeClaim) time.Duration {
	state.Message = podSuffix.ReplaceAllString(state.Message, "$1")
	if !state.Fault() {
		r.faultSince = time.Time{}
	} else if r.faultSince.IsZero() {
		r.faultSince = time.Now()
	}
	bound := volume.Objects{Backend: backend}.Bound()
	// In a burst, a claim waits its turn at every step, and is not slow as long as it takes new ones.
	if bound && !state.Fault() && !r.steps.Has(state.Message) {
		r.steps.Insert(state.Message)
		r.deadline = time.Now().Add(r.provisioner.Environment.AttemptTimeout)
	}
	if !time.Now().Before(r.deadline) {
		r.deadline = time.Now().Add(r.provisioner.Environment.AttemptTimeout)
		r.timedOut(claim, state, bound)
	}
	if state.Fault() && !r.told.Has(state.Message) {
		patience := settleTime
		if state.Reason == volume.BackendFailed || state.Reason == volume.ServerStuck {
			patience = retryTime
		}
		if age := r.faultAge(); age < patience {
			return min(patience-age, time.Until(r.deadline))
		}
		r.told.Insert(state.Message)
		r.warn(claim, state.Reason, state.Message)
	}
	return time.Until(r.deadline)
}

func (r *reporter) faultAge() time.Duration {
	if r.faultSince.IsZero() {
		return 0
	}
	return time.Since(r.faultSince)
}

func (r *reporter) timedOut(claim *corev1.PersistentVolumeClaim, state volume.State, bound bool) {
	r.told = sets.New(state.Message)
	switch {
	case state.Reason == volume.Serving:
	case !bound && state.Reason != volume.Refused:
		// The first words are 0.11's, which people search for.
		r.warn(claim, "TimedOut", fmt.Sprintf("timed out waiting for PVC{%s} to bind: %s", r.server, state.Message))
	case state.Fault():
		r.warn(claim, state.Reason, state.Message)
	default:
		// A first pull of the image, or the attachment of a cloud disk, can take this long.
		r.stalled = true
		r.provisioner.Events.Inform(claim, events.ProvisioningSlow, "still waiting: "+state.Message)
	}
}

func (r *reporter) warn(claim *corev1.PersistentVolumeClaim, reason volume.Reason, message string) {
	r.stalled = true
	r.provisioner.Metrics.FailedToCreate(string(reason))
	r.provisioner.Events.Warn(claim, events.ProvisioningFailed, message)
}

// ignored reports settings that have no effect.
func (r *reporter) ignored(claim *corev1.PersistentVolumeClaim, warnings []string) {
	for _, warning := range warnings {
		if !r.told.Has(warning) {
			r.told.Insert(warning)
			r.provisioner.Events.Warn(claim, events.SettingIgnored, warning)
		}
	}
}
