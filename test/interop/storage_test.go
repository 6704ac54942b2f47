//go:build e2e

package interop_test

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/test/proc"
	"github.com/nfsrwx/nfsrwx/test/scenario"
	"github.com/nfsrwx/nfsrwx/test/tools"
)

const (
	// The workers cannot pull, so the suite's images are made here: busybox stands in for all but agnhost.
	suiteRegistries = "{promoterE2eRegistry: docker.io/nfsrwx-suite, gcRegistry: docker.io/nfsrwx-suite}"
	suiteDockerfile = `FROM scratch AS busybox
COPY root /
ENV PATH=/bin
CMD ["sleep", "2147483647"]
FROM busybox AS agnhost
ENTRYPOINT ["/agnhost"]
CMD ["pause"]
`
	// Disruptive tests restart a kubelet through ssh and systemd. The other needs a volume populator's images.
	suiteSkips = `\[Disruptive\]|any volume data source`
)

var suiteImage = regexp.MustCompile(`nfsrwx-suite/(agnhost|busybox|jessie-dnsutils|nginx|pause):\S+`)

// FOCUS picks some of the suite's tests, ENGINE the server's type, and POOL a poolSize.
func TestKubernetesStorageSuite(t *testing.T) {
	s, dir, module := scenario.New(t), t.TempDir(), tools.Module("conformance")
	programs, err := tools.BuildGo(t.Context(), module, "tool")
	require.NoError(t, err)
	suite, registries := filepath.Join(dir, "suite.test"), filepath.Join(dir, "registries.yaml")
	require.NoError(t, proc.Run(t.Context(), "go", "test", "-C", module, "-c", "-vet=off", "-ldflags=-s -w", "-o", suite))
	require.NoError(t, os.WriteFile(registries, []byte(suiteRegistries), 0o600))
	kubectl, err := tools.Path(t.Context(), "kubectl")
	require.NoError(t, err)
	driver, err := filepath.Abs("testdata/driver.yaml")
	require.NoError(t, err)
	t.Setenv("KUBE_TEST_REPO_LIST", registries)
	wanted, err := proc.Output(proc.Command(t.Context(), suite, "-list-images"))
	require.NoError(t, err)
	for _, match := range suiteImage.FindAllStringSubmatch(wanted, -1) {
		image := imageOf(t, match[0], "busybox", suiteDockerfile)
		if match[1] == "agnhost" {
			image = imageOf(t, match[0], "agnhost", suiteDockerfile, filepath.Join(programs, "agnhost"))
		}
		require.NoError(t, s.Cluster.Load(t.Context(), image))
	}

	_, err = s.Cluster.Client.StorageV1().StorageClasses().Create(t.Context(), &storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{Name: "conformance"}, Provisioner: scenario.CSI,
		Parameters:   map[string]string{"serverType": cmp.Or(os.Getenv("ENGINE"), string(scenario.Kernel)), "poolSize": os.Getenv("POOL")},
		MountOptions: []string{"vers=4.2", "hard", "noresvport"},
	}, metav1.CreateOptions{})
	require.NoError(t, err)
	defer s.Kubectl("delete", "storageclass/conformance")
	// The tests mostly wait for pods.
	run := proc.Command(t.Context(), filepath.Join(programs, "ginkgo"), "--procs=3", "--focus=External Storage.*("+os.Getenv("FOCUS")+")", "--skip="+suiteSkips,
		"--fail-on-empty", "--no-color", "--silence-skips", "-v", "--timeout=5h", suite,
		"--", "-provider=skeleton", "-kubeconfig="+s.Cluster.Kubeconfig, "-kubectl-path="+kubectl, "-storage.testdriver="+driver, "-disable-log-dump")
	run.Stdout, run.Stderr = os.Stdout, os.Stderr
	require.NoError(t, run.Run())
}
