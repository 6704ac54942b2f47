package doctor

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/plugin/internal/console"
	"github.com/nfsrwx/nfsrwx/pkg/plugin/internal/inventory"
)

const cleanUpTimeout = 2 * time.Minute

// Smoke says how to try a volume out.
type Smoke struct {
	Namespace, Class, Image string
	Timeout                 time.Duration
	DryRun                  bool
	Console                 console.Console
}

// smokeRun is one claim, and a pod for each node.
type smokeRun struct {
	Smoke
	*Doctor
	claim *corev1.PersistentVolumeClaim
	nodes []string
	// outcomes has what was last seen of each node's pod.
	outcomes map[string]outcome
}

type outcome struct {
	phase corev1.PodPhase
	cause string
	// verdict is the termination message of one that has succeeded.
	verdict   string
	addresses []string
}

// Smoke provisions a volume, uses it from each node, and removes all that it made, even after ctx has ended.
// It returns an error only if it could not begin.
func (d *Doctor) Smoke(ctx context.Context, smoke Smoke) error {
	class, err := d.Reader.Class(ctx, smoke.Class)
	if err != nil {
		return err
	}
	settings, _, err := settings.Resolve(d.defaults(), class, nil)
	if err != nil {
		return err
	}
	s := &smokeRun{Smoke: smoke, Doctor: d, claim: smokeClaim(smoke.Namespace, "nfsrwx-smoke-"+rand.String(5), class.Name), outcomes: map[string]outcome{}}
	if err := s.chooseNodes(ctx); err != nil {
		return err
	}
	plan := fmt.Sprintf("claim %s, of class %s, and a pod on each of %d nodes", volume.NameOf(s.claim), class.Name, len(s.nodes))
	if smoke.DryRun {
		d.about("smoke", "").addf(Skipped, "it would create %s (dry run)", plan)
		return nil
	}
	smoke.Console.Notef("Creating %s", plan)
	if _, err := d.Reader.Client.CoreV1().PersistentVolumeClaims(s.Namespace).Create(ctx, s.claim, metav1.CreateOptions{}); err != nil && ctx.Err() == nil {
		return errors.Wrapf(err, "create claim %s", volume.NameOf(s.claim))
	}
	if err := s.try(ctx, settings); err != nil && ctx.Err() == nil {
		d.about("smoke", "").addf(Problem, "%v", err)
	}
	s.report()
	s.reportClosure(ctx, settings.Allowed())
	smoke.Console.Notef("Cleaning up")
	cleaning, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
	defer cancel()
	if err := s.cleanUp(cleaning); err != nil {
		d.about("smoke", "").addf(Problem, "%v. To clean up: kubectl delete -n %s pod,pvc -l %s", err, s.Namespace, s.selector().LabelSelector)
	}
	return nil
}

func (s *smokeRun) chooseNodes(ctx context.Context) error {
	nodes, err := s.Reader.Nodes(ctx)
	if err != nil {
		return err
	}
	for _, node := range nodes {
		if node.Labels[corev1.LabelOSStable] == string(corev1.Linux) && inventory.IsReady(node) && volume.Admits(node, nil) && !volume.IsVirtual(node) {
			s.nodes = append(s.nodes, node.Name)
		}
	}
	if len(s.nodes) == 0 {
		return errors.New("no Linux node is ready and takes new pods, so there is nowhere to mount from; uncordon one")
	}
	if left := len(nodes) - len(s.nodes); left > 0 {
		s.about("smoke", "").addf(Skipped, "%d of %d nodes are cordoned, tainted, not ready, virtual or not Linux", left, len(nodes))
	}
	return nil
}

func (s *smokeRun) selector() metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: labelInstance + "=" + s.claim.Name}
}

func (s *smokeRun) try(ctx context.Context, settings settings.Settings) error {
	for i := range s.nodes {
		pod := smokePod(s.claim, s.podName(i), s.nodes[i], s.Image, settings)
		if _, err := s.Reader.Client.CoreV1().Pods(s.Namespace).Create(ctx, pod, metav1.CreateOptions{}); err != nil {
			return errors.Wrapf(err, "create a pod for node %s", s.nodes[i])
		}
	}
	return s.Console.Await(ctx, s.Timeout, s.podsHaveEnded)
}

func (s *smokeRun) podName(node int) string { return fmt.Sprint(s.claim.Name, "-", node) }

func (s *smokeRun) podsHaveEnded(ctx context.Context) (string, error) {
	claim, err := s.Reader.Client.CoreV1().PersistentVolumeClaims(s.Namespace).Get(ctx, s.claim.Name, metav1.GetOptions{})
	if err != nil {
		return "", errors.Wrapf(err, "read claim %s", volume.NameOf(s.claim))
	}
	warnings, err := s.Reader.Events(ctx, s.Namespace, "type="+corev1.EventTypeWarning)
	if err != nil {
		return "", err
	}
	if claim.Status.Phase != corev1.ClaimBound {
		return strings.TrimSuffix("the claim is not bound: "+lastWarning(warnings, claim), ": "), nil
	}
	pods, err := s.Reader.Client.CoreV1().Pods(s.Namespace).List(ctx, s.selector())
	if err != nil {
		return "", errors.Wrap(err, "list the pods")
	}
	for i := range pods.Items {
		pod := &pods.Items[i]
		s.outcomes[pod.Name] = outcomeOf(pod, warnings)
	}
	var waiting []string
	for i, node := range s.nodes {
		if seen := s.outcomes[s.podName(i)]; seen.phase != corev1.PodSucceeded && seen.phase != corev1.PodFailed {
			waiting = append(waiting, node+": "+seen.cause)
		}
	}
	if len(waiting) == 0 {
		return "", nil
	}
	return fmt.Sprintf("%d of %d pods have yet to finish. On %s", len(waiting), len(s.nodes), waiting[0]), nil
}

func outcomeOf(pod *corev1.Pod, warnings []*corev1.Event) outcome {
	seen := outcome{phase: pod.Status.Phase, cause: causeOf(pod, warnings)}
	for _, address := range pod.Status.PodIPs {
		seen.addresses = append(seen.addresses, address.IP)
	}
	for _, status := range pod.Status.ContainerStatuses {
		if end := status.State.Terminated; end != nil && end.ExitCode == 0 {
			seen.verdict = strings.TrimSpace(end.Message)
		}
	}
	return seen
}

func causeOf(pod *corev1.Pod, warnings []*corev1.Event) string {
	for _, status := range pod.Status.ContainerStatuses {
		if end := status.State.Terminated; end != nil {
			return strings.TrimSuffix(fmt.Sprintf("exit code %d: %s", end.ExitCode, strings.TrimSpace(end.Message)), ": ")
		}
		if waiting := status.State.Waiting; waiting != nil && strings.Contains(waiting.Reason, "Image") {
			return fmt.Sprintf("image %s cannot be pulled; name another with --image", status.Image)
		}
	}
	if pod.Spec.NodeName == "" {
		return cmp.Or(volume.PodCondition(pod, corev1.PodScheduled).Message, "the pod is not scheduled")
	}
	return cmp.Or(pod.Status.Message, lastWarning(warnings, pod), "the pod is "+string(pod.Status.Phase))
}

// lastWarning leaves out the scheduler's, which every pod gets while its claim is pending.
func lastWarning(warnings []*corev1.Event, object metav1.Object) string {
	var message string
	var last time.Time
	for _, event := range warnings {
		if seen := volume.LastSeen(event); event.InvolvedObject.UID == object.GetUID() && event.Reason != "FailedScheduling" && !seen.Before(last) {
			message, last = event.Message, seen
		}
	}
	return message
}

func (s *smokeRun) report() {
	for i, node := range s.nodes {
		switch seen, known := s.outcomes[s.podName(i)]; {
		case !known:
		case seen.phase == corev1.PodSucceeded:
			s.about("smoke", node).addf(OK, "a pod wrote a file and read it back")
		case seen.phase == corev1.PodFailed:
			s.about("smoke", node).addf(Problem, "the pod could not write and read a file: %s", seen.cause)
		default:
			s.about("smoke", node).addf(Problem, "the pod did not finish: %s", seen.cause)
		}
	}
}

// cleanUp waits for the pods before it deletes the claim, as a node cannot unmount without the server.
func (s *smokeRun) cleanUp(ctx context.Context) error {
	core := s.Reader.Client.CoreV1()
	err := s.Console.Await(ctx, 0, func(ctx context.Context) (string, error) {
		pods, err := core.Pods(s.Namespace).List(ctx, s.selector())
		if err != nil || len(pods.Items) == 0 {
			return "", err
		}
		return fmt.Sprintf("%d pods are ending", len(pods.Items)), core.Pods(s.Namespace).DeleteCollection(ctx, metav1.DeleteOptions{}, s.selector())
	})
	if err != nil {
		return errors.Wrap(err, "delete the pods")
	}
	claim, err := core.PersistentVolumeClaims(s.Namespace).Get(ctx, s.claim.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return errors.Wrap(err, "read the claim")
	}
	// Under a class that retains, each run would leave a disk.
	pv, err := core.PersistentVolumes().Get(ctx, naming.VolumeOfClaim(claim.UID), metav1.GetOptions{})
	if err == nil && volume.Holds(claim, pv) && pv.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete {
		change := patch.Of(pv)
		change.Spec.ReclaimPolicy = corev1.PersistentVolumeReclaimDelete
		if _, err := patch.Send(ctx, core.PersistentVolumes(), change); err != nil {
			s.about("smoke", "").addf(Warning, "PV %s stays, as its class retains it: %v", pv.Name, err)
		}
	}
	return errors.Wrap(core.PersistentVolumeClaims(s.Namespace).Delete(ctx, claim.Name, *metav1.NewPreconditionDeleteOptions(string(claim.UID))), "delete the claim")
}
