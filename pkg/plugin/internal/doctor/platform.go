package doctor

import (
	"context"
	"slices"
	"strings"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/plugin/internal/inventory"
)

// checkPlatform looks for what other software does that nfsrwx cannot mend. It reports only what it finds.
func (d *Doctor) checkPlatform(ctx context.Context) {
	if d.install == nil {
		return
	}
	d.checkKubernetes()
	var err error
	if d.nodes, err = d.Reader.Nodes(ctx); !d.about("platform", "").failed(err) {
		d.checkCilium(ctx, d.nodes)
		d.checkRelabelling(d.nodes)
	}
}

// oldestKubernetes is the oldest that `make test` is run on.
var oldestKubernetes = version.MajorMinor(1, 29)

func (d *Doctor) checkKubernetes() {
	t := d.about("platform", "kubernetes")
	info, err := d.Reader.Client.Discovery().ServerVersion()
	if t.failed(errors.Wrap(err, "read Kubernetes' version")) {
		return
	}
	if running, err := version.ParseGeneric(info.GitVersion); err == nil && running.LessThan(oldestKubernetes) {
		t.addf(Warning, "this cluster runs Kubernetes %s, and nfsrwx supports %s and later. Upgrade the cluster", info.GitVersion, oldestKubernetes)
	}
}

// someOf names up to three of the nodes that pass a test, or returns "".
func someOf(nodes []*corev1.Node, test func(corev1.NodeSystemInfo) bool) string {
	var names []string
	for _, node := range nodes {
		if inventory.IsReady(node) && !volume.IsVirtual(node) && test(node.Status.NodeInfo) {
			names = append(names, node.Name)
		}
	}
	if len(names) > 3 {
		names = append(names[:3], "others")
	}
	return strings.Join(names, ", ")
}

func (d *Doctor) checkCilium(ctx context.Context, nodes []*corev1.Node) {
	old := someOf(nodes, func(system corev1.NodeSystemInfo) bool {
		kernel, err := version.ParseGeneric(system.KernelVersion)
		return err == nil && kernel.LessThan(version.MajorMinor(6, 6))
	})
	if old == "" {
		return
	}
	t := d.about("platform", "cilium")
	list, err := d.Reader.Client.CoreV1().ConfigMaps(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=cilium-config"})
	if !t.failed(errors.Wrap(err, "look for Cilium's settings")) && slices.ContainsFunc(list.Items, func(config corev1.ConfigMap) bool {
		return slices.Contains([]string{"true", "strict"}, config.Data["kube-proxy-replacement"]) || config.Data["bpf-lb-sock"] == "true"
	}) {
		t.addf(Warning, "Cilium balances Services in the socket, and Linux is older than 6.6 on %s. A mount there hangs for ever once its server restarts, "+
			`unless the kernel has the fix "net: Avoid address overwrite in kernel_connect". Test it with kubectl nfsrwx restart on a spare volume, or upgrade the kernel`, old)
	}
}

func (d *Doctor) checkRelabelling(nodes []*corev1.Node) {
	if crio := someOf(nodes, func(system corev1.NodeSystemInfo) bool {
		return strings.HasPrefix(system.ContainerRuntimeVersion, "cri-o")
	}); crio != "" && d.usesGanesha {
		d.about("platform", "cri-o").addf(Warning, "if SELinux is on, CRI-O on %s relabels every file of a ganesha volume each time that its server starts, and clients wait for that. "+
			"Use serverType kernel for volumes with many files", crio)
	}
}
