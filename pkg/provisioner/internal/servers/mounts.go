package servers

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// mount is a pod that may have a claim's volume mounted.
type mount struct {
	pod, node string
	uid       types.UID
	scheduled time.Time
	// started says that the pod has its sandbox, which comes after its volumes. overdue says that it should have ended by now.
	started, overdue bool
}

// mountSurveys lets the volumes of a namespace that are deleted together share one live list of its pods.
type mountSurveys struct {
	mutex sync.Mutex
	// A namespace has an entry only while someone asks about it.
	byNamespace map[string]*mountSurvey
}

type mountSurvey struct {
	askers int

	mutex   sync.Mutex
	began   time.Time
	byClaim map[string][]mount
}

// of returns the result of a list that began after the call did.
func (m *mountSurveys) of(namespace string, list func() (map[string][]mount, error)) (map[string][]mount, error) {
	asked, survey := time.Now(), m.countAsker(namespace, 1)
	defer m.countAsker(namespace, -1)
	survey.mutex.Lock()
	defer survey.mutex.Unlock()
	if !survey.began.After(asked) {
		began := time.Now()
		byClaim, err := list()
		if err != nil {
			return nil, err
		}
		survey.began, survey.byClaim = began, byClaim
	}
	return survey.byClaim, nil
}

func (m *mountSurveys) countAsker(namespace string, change int) *mountSurvey {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.byNamespace == nil {
		m.byNamespace = map[string]*mountSurvey{}
	}
	survey := cmp.Or(m.byNamespace[namespace], &mountSurvey{})
	m.byNamespace[namespace] = survey
	if survey.askers += change; survey.askers == 0 {
		delete(m.byNamespace, namespace)
	}
	return survey
}

// mountsOf reads live the pods that are on a node and name any of the claims.
func (r *Reconciler) mountsOf(ctx context.Context, claims ...types.NamespacedName) (all []mount, err error) {
	for _, claim := range claims {
		mounts, err := r.mounts.of(claim.Namespace, func() (map[string][]mount, error) { return r.listMounts(ctx, claim.Namespace) })
		if err != nil {
			return nil, err
		}
		all = append(all, mounts[claim.Name]...)
	}
	return all, nil
}

// findUser returns a pod that may have the claim's volume mounted, or "".
func (r *Reconciler) findUser(ctx context.Context, claim *corev1.ObjectReference) (string, error) {
	name := types.NamespacedName{Namespace: claim.Namespace, Name: claim.Name}
	mounts, err := r.mountsOf(ctx, name)
	if err != nil {
		return "", err
	}
	successor := r.Cache.Claim(name)
	for _, m := range mounts {
		// A StatefulSet gives its next claim the same name.
		if usesSuccessor := successor != nil && successor.UID != claim.UID && !m.scheduled.Before(successor.CreationTimestamp.Time); !usesSuccessor {
			return claim.Namespace + "/" + m.pod, nil
		}
	}
	return "", nil
}

func (r *Reconciler) listMounts(ctx context.Context, namespace string) (map[string][]mount, error) {
	pods, err := r.Client.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{
		FieldSelector: "spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed",
	})
	if err != nil {
		return nil, errors.Wrapf(err, "list the pods of namespace %s", namespace)
	}
	byClaim := map[string][]mount{}
	for i := range pods.Items {
		pod := &pods.Items[i]
		scheduled := cmp.Or(volume.PodCondition(pod, corev1.PodScheduled).LastTransitionTime.Time, pod.CreationTimestamp.Time)
		for _, claim := range volume.ClaimsOf(pod) {
			byClaim[claim] = append(byClaim[claim], mount{
				pod: pod.Name, node: pod.Spec.NodeName, uid: pod.UID, scheduled: scheduled,
				started: pod.Status.Phase == corev1.PodRunning || volume.PodCondition(pod, corev1.PodReadyToStartContainers).Status == corev1.ConditionTrue,
				overdue: pod.DeletionTimestamp != nil && pod.DeletionTimestamp.Time.Before(r.Clock.Now()),
			})
		}
	}
	return byClaim, nil
}
