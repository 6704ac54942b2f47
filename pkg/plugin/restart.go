package plugin

import (
	"context"
	"strings"

	"github.com/pkg/errors"
	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/placement"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/plugin/internal/inventory"
)

func (s *session) restartCommand() *cobra.Command {
	var o change
	command := &cobra.Command{
		Use: "restart CLAIM", Short: "Restart a claim's server, and wait until it serves; clients stall and keep their locks",
		Long: `Restart a claim's server, and wait until it serves; clients stall and keep their locks.
The new server has the same image and settings, and a parked one stays parked.
It refuses if the server's node is not ready, or if a new pod could not start.

Rights: delete pods in the servers' namespace, and create them for a dry run. Across the cluster, list nodes and get PriorityClasses.`,
		Args: takes(1, 1), ValidArgsFunction: s.completeClaim(true),
		RunE: s.connected(func(ctx context.Context, args []string) error { return s.restart(ctx, args, o) }),
	}
	o.addFlags(command)
	return command
}

func (s *session) restart(ctx context.Context, args []string, o change) error {
	v, err := s.serverNamed(ctx, args)
	if err != nil {
		return err
	}
	claim, old := volume.NameOf(v.Claim), v.Objects.Pod()
	switch {
	case volume.RunsFormerServer(v.Objects.Deployment):
		return errors.New(inventory.AdviseRollout(v.Claim))
	case volume.ParkedFor(v.Objects.Deployment) != "":
		s.Printf("The server of %s is parked, so there is nothing to restart: %s.", claim, v.Objects.State().Message)
		return nil
	case old == nil:
		return errors.Errorf("claim %s has no server pod to restart: %s", claim, v.State().Message)
	}
	if err := s.checkReplacement(ctx, v, old); err != nil {
		return err
	}
	if v.Objects.Pooled() {
		s.Notef("The server is that of %s, so the pool's other volumes stall too", naming.Volume(v.Objects.Server))
	}
	if o.dryRun {
		s.Printf("Stop pod %s (dry run)", volume.NameOf(old))
		return nil
	}
	s.Notef("Stop pod %s", volume.NameOf(old))
	err = s.reader.Client.CoreV1().Pods(old.Namespace).Delete(ctx, old.Name, *metav1.NewPreconditionDeleteOptions(string(old.UID)))
	if err != nil && !apierrors.IsNotFound(err) {
		return errors.Wrapf(err, "delete pod %s", volume.NameOf(old))
	}
	var outcome string
	err = s.Await(ctx, o.patience(), func(ctx context.Context) (string, error) {
		objects, err := s.reader.Server(ctx, v.Objects.Server)
		if err != nil {
			return "", err
		}
		for _, pod := range objects.Pods {
			if pod.UID == old.UID && !volume.Ended(pod) {
				return "the old server is stopping", nil
			}
		}
		state := objects.State()
		if outcome = "has been parked"; state.Reason == volume.Serving {
			outcome = "serves again, on node " + objects.Pod().Spec.NodeName
		} else if state.Reason != volume.Parked {
			return state.Message, nil
		}
		return "", nil
	})
	if err != nil {
		return errors.Wrap(err, "the server was told to stop, and no new one serves yet")
	}
	s.Printf("The server of %s %s.", claim, outcome)
	return nil
}

// checkReplacement refuses to stop a server that no other could follow.
func (s *session) checkReplacement(ctx context.Context, v *inventory.Volume, old *corev1.Pod) error {
	nodes, err := s.reader.Nodes(ctx)
	if err != nil {
		return err
	}
	for _, node := range nodes {
		if node.Name == old.Spec.NodeName && (!inventory.IsReady(node) || volume.Tainted(node, corev1.TaintNodeUnreachable)) {
			return errors.Wrapf(placement.ErrRefused, "node %s is unreachable or not ready, so it could not confirm a stop, and only failover may move its server; see the claim's events", node.Name)
		}
	}
	template := v.Objects.Deployment.Spec.Template
	if err := placement.Check(ctx, s.reader.Client, template.Spec, v.Objects.Backend, v.Disk, nodes); err != nil {
		return err
	}
	// Other refusals prove nothing: a quota still counts the old pod, and the user is not the one who creates the new.
	trial := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: old.GenerateName, Labels: template.Labels, Annotations: template.Annotations}, Spec: template.Spec}
	_, err = s.reader.Client.CoreV1().Pods(old.Namespace).Create(ctx, trial, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if err != nil && strings.Contains(err.Error(), "violates PodSecurity") {
		return errors.Wrap(placement.ErrRefused, volume.Advise(err.Error(), old.Namespace))
	}
	return nil
}
