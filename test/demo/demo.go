package main

import (
	"context"
	"fmt"

	"github.com/nfsrwx/nfsrwx/test/backend"
	"github.com/nfsrwx/nfsrwx/test/harness"
	"github.com/nfsrwx/nfsrwx/test/tools"
)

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

	if err := (tour{cluster, namespace, progress}).run(ctx); err != nil {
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
	fmt.Printf("\n%s\nIt works: non-root pods on two nodes share one ReadWriteMany volume, and its snapshot restores.\n\n", pods)
	return nil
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
