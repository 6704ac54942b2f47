package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pkg/errors"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	defaultFailoverBurst = 500
	dyingNode            = "dying"
	// burstDelay starts the burst a few seconds before fast failover is due, so that the failover meets the longest queue on any machine.
	burstDelay = 10 * time.Second
	// maxFailoverDelay is what the burst may add, in seconds.
	maxFailoverDelay = 2
)

// failover is timed from the node's last heartbeat.
type failover struct {
	// started is the provisioner's first write, which labels the node, and removed its removal of the old pod.
	started, removed time.Duration
}

func (b *bench) measureFailover(ctx context.Context) error {
	during := func(claims int) func() (failover, error) {
		return func() (failover, error) {
			return onStage(ctx, func(ctx context.Context, s *stage) (f failover, err error) {
				d, err := b.program.start(ctx, s)
				if err != nil {
					return f, err
				}
				err = d.explain(ctx, func(ctx context.Context) error {
					f, err = s.timeFailover(ctx, claims)
					return err
				})
				return f, err
			})
		}
	}
	samples, err := repeat(b.runs, during(0), during(b.failoverBurst))
	if err != nil {
		return err
	}
	add := func(what string, read func(failover) float64) {
		idle, busy := each(samples[0], read), each(samples[1], read)
		delays := make([]float64, len(busy))
		for i := range delays {
			delays[i] = max(0, busy[i]-idle[i])
		}
		b.report.compare(fmt.Sprintf("From a node's last heartbeat until %s, among %d new claims", what, b.failoverBurst), seconds, busy, "idle", idle, noTarget)
		b.report.state("Of that, what the claims add", seconds, delays, maxFailoverDelay)
	}
	add("failover starts", func(f failover) float64 { return f.started.Seconds() })
	add("its server is removed", func(f failover) float64 { return f.removed.Seconds() })
	return nil
}

func (s *stage) timeFailover(ctx context.Context, claims int) (failover, error) {
	pod, err := s.placeOnDyingNode(ctx)
	if err == nil {
		err = s.awaitQuiet(ctx)
	}
	if err != nil {
		return failover{}, errors.Wrap(err, "put a server on a node of its own")
	}
	s.kubelet.CutOff(dyingNode, true)
	// A heartbeat may be under way.
	if err := pause(ctx, afterwork); err != nil {
		return failover{}, err
	}
	// A loopback address would refuse connections, which shows a live node. With none the server is silent, without the probe's timeout.
	const noAddress = `{"status":{"podIP":null,"podIPs":null}}`
	if _, err := s.Client.CoreV1().Pods(home).Patch(ctx, pod.Name, types.MergePatchType, []byte(noAddress), metav1.PatchOptions{}, "status"); err != nil {
		return failover{}, errors.Wrap(err, "silence the server")
	}
	lease, err := s.Client.CoordinationV1().Leases(corev1.NamespaceNodeLease).Get(ctx, dyingNode, metav1.GetOptions{})
	if err != nil {
		return failover{}, errors.Wrap(err, "read the last heartbeat")
	}
	died := lease.Spec.RenewTime.Time
	if err := pause(ctx, time.Until(died.Add(burstDelay))); err != nil {
		return failover{}, err
	}

	var made burst
	group, both := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		made, err = s.timeCreation(both, user{s}, claims)
		return err
	})
	group.Go(func() error { return s.awaitRemoval(both, pod) })
	if err := group.Wait(); err != nil {
		return failover{}, err
	}
	f, err := s.readFailover(ctx, pod, died)
	if err != nil {
		return f, err
	}
	progress("failover among %d new claims, made in %.1f s: started after %.2f s, the server removed after %.2f s", claims, made.took.Seconds(), f.started.Seconds(), f.removed.Seconds())
	if claims > 0 && burstDelay+made.took < f.started {
		progress("the burst was over before the failover started; if that started on time, give a larger -burst")
	}
	return f, nil
}

// placeOnDyingNode makes a volume whose server is alone on a new node, and can move to the others.
func (s *stage) placeOnDyingNode(ctx context.Context) (*corev1.Pod, error) {
	if err := s.addNode(ctx, dyingNode); err != nil {
		return nil, err
	}
	const taint = `{"spec":{"taints":[{"key":"example.com/dying","effect":"NoSchedule"}]}}`
	if _, err := s.Client.CoreV1().Nodes().Patch(ctx, dyingNode, types.MergePatchType, []byte(taint), metav1.PatchOptions{}); err != nil {
		return nil, err
	}
	class := sharedClass(dyingNode, "disk")
	class.Parameters["serverTolerations"] = "[{key: example.com/dying, operator: Exists}]"
	class.Parameters["serverAffinity"] = `nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [
  {weight: 100, preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [` + dyingNode + `]}]}}]}`
	if _, err := s.Client.StorageV1().StorageClasses().Create(ctx, class, metav1.CreateOptions{}); err != nil {
		return nil, err
	}
	serving := s.census.now().bound
	if _, err := s.createClaim(ctx, dyingNode, class.Name); err != nil {
		return nil, err
	}
	if err := s.census.awaitServing(ctx, serving+1); err != nil {
		return nil, err
	}
	pods, err := s.Client.CoreV1().Pods(home).List(ctx, metav1.ListOptions{LabelSelector: serverLabel, FieldSelector: "spec.nodeName=" + dyingNode})
	if err != nil {
		return nil, err
	}
	if len(pods.Items) != 1 {
		return nil, errors.Errorf("node %s has %d servers", dyingNode, len(pods.Items))
	}
	return &pods.Items[0], nil
}

func (s *stage) awaitRemoval(ctx context.Context, pod *corev1.Pod) error {
	return errors.Wrap(wait.PollUntilContextTimeout(ctx, time.Second, stallTimeout, false, func(ctx context.Context) (bool, error) {
		_, err := s.Client.CoreV1().Pods(home).Get(ctx, pod.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return true, nil
		}
		return false, err
	}), "wait until the old server is removed")
}

// readFailover takes the times from the audit log, as a watch would lag behind in the burst.
func (s *stage) readFailover(ctx context.Context, pod *corev1.Pod, died time.Time) (failover, error) {
	node, err := s.Client.CoreV1().Nodes().Get(ctx, dyingNode, metav1.GetOptions{})
	if err != nil {
		return failover{}, errors.Wrap(err, "read the dead node")
	}
	// The log gets a request only after its reply.
	if err := pause(ctx, afterwork); err != nil {
		return failover{}, err
	}
	requests, err := s.audit.since(died)
	if err != nil {
		return failover{}, err
	}
	var labellings, removals []time.Duration
	for _, r := range requests {
		switch after := r.RequestReceivedTimestamp.Sub(died); {
		case !r.writes() || r.failed():
		case r.ObjectRef.Resource == "nodes" && r.ObjectRef.Name == dyingNode:
			labellings = append(labellings, after)
		case r.Verb == "delete" && r.ObjectRef.Name == pod.Name:
			removals = append(removals, after)
		}
	}
	if node.Labels["nfsrwx.io/silent"] == "" || len(labellings) == 0 || len(removals) == 0 {
		return failover{}, errors.Errorf("pod %s is gone, but the provisioner did not both label its node and delete it", pod.Name)
	}
	return failover{started: slices.Min(labellings), removed: slices.Max(removals)}, nil
}
