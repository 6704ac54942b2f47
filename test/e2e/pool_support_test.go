//go:build e2e

package e2e_test

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nfsrwx/nfsrwx/test/harness"
	"github.com/nfsrwx/nfsrwx/test/proc"
	"github.com/nfsrwx/nfsrwx/test/scenario"
	"github.com/nfsrwx/nfsrwx/test/tools"
)

const poolIdentity = "00000000-0000-0000-0000-00000000f001"

func pooledIdentity(number int) string { return fmt.Sprintf("00000000-0000-0000-0000-%012d", number) }

// installOn builds a command, or a package's tests, and returns its path on a node.
func installOn(t *testing.T, s *scenario.Scenario, node string, build ...string) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "program")
	command := proc.Command(t.Context(), "go", append([]string{"-C", tools.RepositoryRoot(), build[0], "-trimpath", "-ldflags=-s -w", "-o", binary}, build[1:]...)...)
	command.Env = append(os.Environ(), "CGO_ENABLED=0")
	_, err := proc.Output(command)
	require.NoError(t, err)
	path := strings.TrimSpace(s.Shell(node, "mktemp -p /var/tmp"))
	undoLater(t, s, node, "rm "+path)
	require.NoError(t, s.Cluster.InstallProgram(t.Context(), node, binary, path))
	return path
}

// poolServer is a pool's server that the test runs and gives orders to, with its client on the other node.
type poolServer struct {
	t            *testing.T
	s            *scenario.Scenario
	node, client string
	mode         corev1.PersistentVolumeMode
	size         resource.Quantity
	pod          *corev1.Pod
	address      string
	orderer      string
}

func newPoolServer(t *testing.T, node, class string, mode corev1.PersistentVolumeMode, size string) *poolServer {
	t.Helper()
	s := scenario.New(t)
	p := &poolServer{t: t, s: s, node: node, client: scenario.OtherNode(node), mode: mode, size: resource.MustParse(size)}
	s.Kubectl("label", "--overwrite", "namespace", s.Namespace.Name, "pod-security.kubernetes.io/enforce=privileged")
	_, err := s.Namespace.Claims.Create(t.Context(), &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: "pool"},
		Spec: corev1.PersistentVolumeClaimSpec{
			StorageClassName: &class, VolumeMode: &mode, AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources: corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: p.size}},
		},
	}, metav1.CreateOptions{})
	require.NoError(t, err)
	service, err := s.Cluster.Client.CoreV1().Services(s.Namespace.Name).Create(t.Context(), &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "pool"},
		Spec:       corev1.ServiceSpec{Selector: map[string]string{"app": "pool"}, Ports: []corev1.ServicePort{{Port: 2049}}, PublishNotReadyAddresses: true},
	}, metav1.CreateOptions{})
	require.NoError(t, err)
	p.address, p.orderer = service.Spec.ClusterIP, installOn(t, s, p.client, "build", "./test/e2e/orderer")
	p.start(poolIdentity)
	return p
}

// start makes a pod, with the daemon's word on whether it may format.
func (p *poolServer) start(grant string) {
	p.t.Helper()
	seed := sha256.Sum256([]byte(p.s.Namespace.Name))
	key := base64.StdEncoding.EncodeToString(ed25519.NewKeyFromSeed(seed[:])[ed25519.SeedSize:])
	server := corev1.Container{
		Name: "nfs-server", ImagePullPolicy: corev1.PullIfNotPresent, SecurityContext: &corev1.SecurityContext{Privileged: new(true)},
		Image: p.s.Kubectl("get", "daemonsets", "--namespace="+harness.DaemonNamespace, "-o=jsonpath={.items[0].spec.template.spec.containers[0].image}"),
		Env: []corev1.EnvVar{
			{Name: "NFSRWX_LAYOUT", Value: "pool"}, {Name: "NFSRWX_IDENTITY", Value: poolIdentity}, {Name: "NFSRWX_NAME", Value: "pool"},
			{Name: "NFSRWX_POOL_SIZE", Value: fmt.Sprint(p.size.Value())},
		},
		VolumeMounts: []corev1.VolumeMount{{Name: "notices", MountPath: "/etc/nfsrwx"}},
		StartupProbe: &corev1.Probe{
			ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/readyz", Port: intstr.FromInt32(9501)}}, PeriodSeconds: 1, TimeoutSeconds: 30, FailureThreshold: 600,
		},
	}
	if p.mode == corev1.PersistentVolumeBlock {
		server.VolumeDevices = []corev1.VolumeDevice{{Name: "disk", DevicePath: "/dev/nfsrwx-disk"}}
	} else {
		server.VolumeMounts = append(server.VolumeMounts, corev1.VolumeMount{Name: "disk", MountPath: "/nfsshare"})
	}
	notices, annotations := &corev1.DownwardAPIVolumeSource{}, map[string]string{"initialise": grant, "daemon-key": key}
	for name := range annotations {
		notices.Items = append(notices.Items, corev1.DownwardAPIVolumeFile{Path: name, FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.annotations['" + name + "']"}})
	}
	_, err := p.s.Namespace.Pods.Create(p.t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "pool", Labels: map[string]string{"app": "pool"}, Annotations: annotations},
		Spec: corev1.PodSpec{
			NodeSelector: map[string]string{corev1.LabelHostname: p.node}, Containers: []corev1.Container{server},
			Volumes: []corev1.Volume{
				{Name: "disk", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "pool"}}},
				{Name: "notices", VolumeSource: corev1.VolumeSource{DownwardAPI: notices}},
			},
		},
	}, metav1.CreateOptions{})
	require.NoError(p.t, err)
	require.NoError(p.t, p.s.Namespace.AwaitReady(p.t.Context(), "pool"))
	p.pod, err = p.s.Namespace.Pods.Get(p.t.Context(), "pool", metav1.GetOptions{})
	require.NoError(p.t, err)
}

func (p *poolServer) restart() {
	p.t.Helper()
	p.s.Kubectl("delete", "pod/pool")
	p.start("no")
}

// send returns a line for each order, with its status, its time and the answer.
func (p *poolServer) send(pool string, orders ...string) string {
	p.t.Helper()
	url := "https://" + net.JoinHostPort(p.pod.Status.PodIP, "9501") + "/pools/" + pool
	return p.s.Shell(p.client, fmt.Sprintf("%s %s %s <<'END'\n%s\nEND", p.orderer, url, p.s.Namespace.Name, strings.Join(orders, "\n")))
}

func (p *poolServer) order(orders ...string) string {
	p.t.Helper()
	answers := p.send(poolIdentity, orders...)
	assert.Regexp(p.t, fmt.Sprintf(`^(200 .*\n){%d}$`, len(orders)), answers)
	return answers
}

func about(call string, number, mebibytes int) string {
	return fmt.Sprintf(`%s {"identity": %q, "size": %d}`, call, pooledIdentity(number), mebibytes<<20)
}

// mount gives each volume a directory that is named by its number, and returns what runs a script above those.
func (p *poolServer) mount(numbers ...int) func(script string) string {
	p.t.Helper()
	directory := strings.TrimSpace(p.s.Shell(p.client, "mktemp -d"))
	// A mount that outlasts its server hangs the node's sync.
	undoLater(p.t, p.s, p.client, fmt.Sprintf(`touch %s/stop
		while mounts=$(grep -o '%[1]s/[0-9]*' /proc/mounts); do umount --internal-only --no-canonicalize $mounts || sleep 0.5; done`, directory))
	beside := func(script string) string { return p.s.Shell(p.client, "cd "+directory+"\n"+script) }
	var script string
	for _, number := range numbers {
		script += fmt.Sprintf("mkdir %d; mount.nfs '%s' %[1]d -o nfsvers=4.2\n", number, mountSource(p.address, "/"+pooledIdentity(number)))
	}
	beside(script)
	return beside
}
