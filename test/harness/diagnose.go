package harness

import (
	"context"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/test/proc"
)

// Diagnose describes the cluster after a failure in a namespace: objects, events, and the logs of the
// daemon, the servers and the nodes. What cannot be read is replaced by the reason.
func (c *Cluster) Diagnose(ctx context.Context, namespace string) string {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()

	var report strings.Builder
	add := func(title, text string, err error) {
		if err != nil {
			text = err.Error()
		}
		fmt.Fprintf(&report, "\n==> %s\n%s\n", title, proc.Tail(text, 40))
	}
	kubectl := func(args ...string) {
		text, err := c.Kubectl(ctx, args...)
		add("kubectl "+strings.Join(args, " "), text, err)
	}

	kubectl("get", "nodes,pods,pvc,pv", "--all-namespaces", "-o=wide")
	kubectl("events", "-n", namespace)
	kubectl("events", "--all-namespaces", "--types=Warning")
	pods, err := c.Client.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil {
		add("pods", "", err)
		return report.String()
	}
	for i := range pods.Items {
		pod := &pods.Items[i]
		if pod.Spec.Containers[0].Image == ClientImage && pod.Namespace != namespace {
			continue
		}
		kubectl("logs", "-n", pod.Namespace, pod.Name)
		if statuses := pod.Status.ContainerStatuses; len(statuses) > 0 && statuses[0].RestartCount > 0 {
			kubectl("logs", "-n", pod.Namespace, pod.Name, "--previous")
		}
	}
	for _, node := range Nodes() {
		text, err := c.Shell(ctx, node, "dmesg | tail -n 15; sed -n '/^E/p' /var/log/kubelet.log | tail -n 15 | cut -c -400")
		add("the kernel's log and the kubelet's errors on "+node, text, err)
	}
	return report.String()
}
