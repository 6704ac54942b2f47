package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/test/backend"
	"github.com/nfsrwx/nfsrwx/test/harness"
	"github.com/nfsrwx/nfsrwx/test/tools"
)

const claim, writer, reader = "shared", "writer", "reader"

func demo(ctx context.Context, keep bool) (err error) {
	progress := harness.NewProgress()
	cluster, err := harness.Start(ctx, progress, keep)
	if err != nil {
		return err
	}
	defer func() {
		if removal := cluster.Close(); err == nil {
			err = removal
		}
	}()
	namespace, err := cluster.NewNamespace(ctx, "demo")
	if err != nil {
		return err
	}
	if cluster.Kept {
		defer explainKeptCluster(context.WithoutCancel(ctx), cluster, namespace.Name)
	}

	if err := shareVolume(ctx, progress, namespace); err != nil {
		if ctx.Err() == nil {
			fmt.Println(cluster.Diagnose(ctx, namespace.Name))
		}
		return err
	}
	pods, err := cluster.Kubectl(ctx, "get", "pods", "--all-namespaces",
		"-o=custom-columns=NAMESPACE:.metadata.namespace,POD:.metadata.name,NODE:.spec.nodeName,IMAGE:.spec.containers[0].image")
	if err != nil {
		return err
	}
	fmt.Printf("\n%s\nIt works: non-root pods on two nodes share one ReadWriteMany volume.\n\n", pods)
	return nil
}

func shareVolume(ctx context.Context, progress *harness.Progress, namespace *harness.Namespace) error {
	progress.Say("Creating the ReadWriteMany claim %s/%s, of class %s", namespace.Name, claim, harness.Class)
	created := time.Now()
	if _, err := namespace.Claims.Create(ctx, harness.NewClaim(claim), metav1.CreateOptions{}); err != nil {
		return errors.Wrapf(err, "create claim %s", claim)
	}
	volume, err := namespace.AwaitBound(ctx, claim)
	if err != nil {
		return err
	}
	progress.Say("Bound after %.0f s, to %s:%s", time.Since(created).Seconds(), volume.PV.Spec.NFS.Server, volume.PV.Spec.NFS.Path)

	nodes := harness.Nodes()
	progress.Say("Starting the pods %s on %s and %s on %s", writer, nodes[0], reader, nodes[1])
	for i, name := range []string{writer, reader} {
		if _, err := namespace.Pods.Create(ctx, harness.NewClientPod(name, nodes[i], claim), metav1.CreateOptions{}); err != nil {
			return errors.Wrapf(err, "create pod %s", name)
		}
	}

	message := "Hello from " + nodes[0] + " at " + time.Now().Format(time.TimeOnly)
	if _, err := show(ctx, progress, namespace, writer, fmt.Sprintf("id; echo '%s' >/data/hello", message)); err != nil {
		return err
	}
	output, err := show(ctx, progress, namespace, reader, "id; df -Th /data; ls -ln /data; cat /data/hello")
	if err != nil {
		return err
	}
	if !strings.Contains(output, message) || !strings.Contains(output, "nfs4") {
		return errors.Errorf("%s did not read %q over NFS", reader, message)
	}
	return nil
}

// show runs a script in a pod, once that is ready, and prints both the script and its output.
func show(ctx context.Context, progress *harness.Progress, namespace *harness.Namespace, pod, script string) (string, error) {
	if err := namespace.AwaitReady(ctx, pod); err != nil {
		return "", err
	}
	progress.Say("%s$ %s", pod, script)
	ctx, cancel := context.WithTimeout(ctx, harness.Patience)
	defer cancel()
	output, err := namespace.Exec(ctx, pod, script)
	for line := range strings.Lines(output) {
		fmt.Print("       ", line)
	}
	return output, err
}

func explainKeptCluster(ctx context.Context, cluster *harness.Cluster, namespace string) {
	kubectl, err := tools.Path(ctx, "kubectl")
	if err != nil {
		kubectl = "kubectl"
	}
	fmt.Printf(`The cluster is still running. To use it, as root:

  export KUBECONFIG=%s
  alias kubectl=%s
  kubectl -n %s exec -it %s -- sh

Claims of class %s get their disks from the default class, %s.
It cannot pull images: use %s, which is busybox.
To remove it: sudo make down
`, cluster.Kubeconfig, kubectl, namespace, reader, harness.Class, backend.Class, harness.ClientImage)
}
