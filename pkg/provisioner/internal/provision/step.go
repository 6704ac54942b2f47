package provision

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// restartIntervals hold the faults for which Kubernetes backs off for many minutes, and how often we cut that short.
var restartIntervals = map[volume.Reason]time.Duration{
	volume.ServerRefused:     8 * time.Second,
	volume.ServerImageFailed: 35 * time.Second,
	volume.ServerFailed:      35 * time.Second,
}

// acceptanceLifetime is how long the API server's word holds that it would accept a PV.
const acceptanceLifetime = 10 * time.Minute

// acceptanceKey is what an admission policy is likely to tell PVs apart by.
type acceptanceKey struct{ class, namespace string }

// obstacleError is an error that already is a cause with its fix.
type obstacleError volume.State

func (o obstacleError) Error() string { return o.Message }

func blocked(reason volume.Reason, format string, args ...any) error {
	return obstacleError{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// step does whatever can be done now. It starts from the objects, so it may follow a crash at any point.
func (p *preparation) step(ctx context.Context) (*readyServer, volume.State) {
	ready, state, err := p.advance(ctx)
	var known obstacleError
	if errors.As(err, &known) {
		return nil, volume.State(known)
	}
	if err != nil {
		return nil, volume.State{Reason: volume.CreateFailed, Message: volume.Advise(err.Error(), p.server.Namespace)}
	}
	return ready, state
}

func (p *preparation) advance(ctx context.Context) (*readyServer, volume.State, error) {
	objects := p.Inventory.Objects(p.server)
	objects.Backend = p.backend.over(objects.Backend)
	objects.Deployment = p.deployment.over(objects.Deployment)
	objects.Service = p.service.over(objects.Service)
	objects.Pods = slices.DeleteFunc(objects.Pods, func(pod *corev1.Pod) bool { return !p.owns(pod) })

	plan, err := p.plan(ctx, objects.Backend)
	if err != nil {
		return nil, volume.State{}, err
	}
	if err := p.makeObjects(ctx, plan, &objects); err != nil {
		return nil, volume.State{}, err
	}
	if err := p.permitInitialising(ctx, plan, objects); err != nil {
		return nil, volume.State{}, err
	}
	state := objects.State()
	switch {
	case state.Reason == volume.Serving:
		plan.record.Address, plan.terms.Capacity = objects.Service.Spec.ClusterIP, *objects.Backend.Status.Capacity.Storage()
		return &readyServer{began: p.began, plan: plan, objects: objects, grants: p.grants}, state, p.checkVolume(ctx, plan)
	case p.misplaced(plan, state, objects.Backend):
		p.placements++
		return nil, state, p.Remover.Discard(ctx, objects.Backend)
	case state.Reason == volume.ServerUnschedulable && len(p.nodesFor(plan)) == 0:
		state.Message = noMatchingNodes + ": " + state.Message
	}
	return nil, state, p.cutBackoffShort(ctx, state)
}

// checkVolume asks whether the PV would be accepted. After the hand-over a refusal would leave
// a disk that is never collected, though no user has had it. One answer serves a burst of claims.
func (p *preparation) checkVolume(ctx context.Context, plan plan) error {
	key := acceptanceKey{p.class.Name, p.claim.Namespace}
	if version, _ := p.accepted.Get(key); version == p.class.ResourceVersion {
		return nil
	}
	pv := p.volumeFor(plan)
	pv.Annotations[naming.AnnotationProvisionedBy], pv.Spec.StorageClassName = naming.Provisioner, p.class.Name
	pv.Spec.ClaimRef = &corev1.ObjectReference{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: p.claim.Namespace, Name: p.claim.Name, UID: p.claim.UID}
	err := p.trySaving(ctx, pv)
	if err == nil {
		p.accepted.Set(key, p.class.ResourceVersion, acceptanceLifetime)
	}
	return err
}

// grant is a permission to initialise that the hand-over must withdraw.
type grant struct {
	pod *corev1.Pod
	// confirmed is false after an error, as the patch may or may not have been made.
	confirmed bool
}

// permitInitialising lets the server pod initialise a blank disk, as long as no user has had the volume.
func (p *preparation) permitInitialising(ctx context.Context, plan plan, objects volume.Objects) error {
	grants := map[types.UID]grant{}
	for _, pod := range objects.Pods {
		if pod.Annotations[naming.AnnotationInitialise] != "" {
			grants[pod.UID] = grant{pod, true}
		} else if earlier, found := p.grants[pod.UID]; found {
			grants[pod.UID] = earlier
		}
	}
	p.grants = grants
	pod := objects.Pod()
	if pod == nil || grants[pod.UID].confirmed || !volume.IsProvisional(objects.Backend) || objects.State().Reason == volume.Serving {
		return nil
	}
	change := patch.Of(pod).Annotate(naming.AnnotationInitialise, plan.record.Identity)
	_, err := patch.Send(ctx, p.Client.CoreV1().Pods(pod.Namespace), change)
	grants[pod.UID] = grant{pod, err == nil}
	return errors.Wrapf(err, "permit pod %s/%s to initialise its disk", pod.Namespace, pod.Name)
}

// cutBackoffShort deletes the ReplicaSet, which the Deployment makes again at once.
// So the claim goes on soon after the cause is mended, and a changed cause is seen.
func (p *preparation) cutBackoffShort(ctx context.Context, state volume.State) error {
	interval, backsOff := restartIntervals[state.Reason]
	if !backsOff || time.Since(p.lastRestart) < interval || p.report.faultAge() < settleTime {
		return nil
	}
	p.lastRestart = time.Now()
	selector := metav1.ListOptions{LabelSelector: naming.LabelServer + "=" + p.server.Name + "," + naming.LabelClaimUID + "=" + string(p.claim.UID)}
	err := p.Client.AppsV1().ReplicaSets(p.server.Namespace).DeleteCollection(ctx, metav1.DeleteOptions{}, selector)
	return errors.Wrapf(err, "restart the server of Deployment %s", p.server)
}

func (p *preparation) owns(object metav1.Object) bool {
	return volume.ClaimOf(object).UID == p.claim.UID
}
