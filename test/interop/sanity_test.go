//go:build e2e

package interop_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nfsrwx/nfsrwx/test/scenario"
	"github.com/nfsrwx/nfsrwx/test/tools"
)

const pluginSocket = "/var/lib/kubelet/plugins/nfsrwx.io/csi.sock"

var (
	sanitySkip = regexp.MustCompile(`\[SKIPPED\] (\w.*)`)
	// expectedSkips are csi-sanity's reasons. The kubelet itself enforces ReadWriteOncePod, and a claim's events tell of its health.
	expectedSkips = []string{"Service does not have single node multi writer capability", "NodeGetVolumeHealth not supported", "NodeGetStorageHealth not supported"}
)

// The controller's tests are left out, as we serve no controller: the daemon does that work through the API server.
func TestCSISanity(t *testing.T) {
	const node = scenario.Node2
	_, err := tools.BuildGo(t.Context(), tools.Module("sanity"), "tool")
	require.NoError(t, err)
	programs, err := tools.BuildGo(t.Context(), tools.RepositoryRoot(), "./test/interop/controller")
	require.NoError(t, err)
	for _, name := range []string{"csi-sanity", "controller"} {
		require.NoError(t, scenario.Cluster().InstallProgram(t.Context(), node, filepath.Join(programs, name), "/run/"+name))
	}
	scenario.WithEachEngine(t, func(t *testing.T, s *scenario.Scenario) {
		volume := s.Volume("data").PV.Name
		// The plugin sees no other directory of the node but the pods', which the kubelet would tidy.
		output := s.Shell(node, fmt.Sprintf(`dir=/var/lib/kubelet/plugins/kubernetes.io/csi/nfsrwx.io; rm -f /run/sanity.sock
			/run/controller %[1]s /run/sanity.sock %[2]s >/dev/null 2>&1 & trap "kill $!" EXIT
			sanity() { /run/csi-sanity -csi.stagingdir $dir/sanity-staging -csi.mountdir $dir/sanity-target -ginkgo.no-color -ginkgo.v -ginkgo.fail-on-empty "$@"; }
			sanity -csi.endpoint %[1]s -ginkgo.focus 'Identity Service'
			sanity -csi.endpoint /run/sanity.sock -ginkgo.focus 'Node Service'`, pluginSocket, volume))
		for _, skip := range sanitySkip.FindAllStringSubmatch(output, -1) {
			if !strings.HasPrefix(skip[1], "in [") {
				assert.Contains(t, expectedSkips, skip[1])
			}
		}
		t.Log(regexp.MustCompile(`SUCCESS!.*`).FindAllString(output, -1), "of which the plugin skips", strings.Count(output, "[SKIPPED] in ["))

		s.Client("client", node, "data").Run("head -c 3000000 /dev/zero >/data/file; sync /data/file")
		path := "/var/lib/kubelet/pods/" + s.Kubectl("get", "pod/client", "-o=jsonpath={.metadata.uid}") + "/volumes/kubernetes.io~csi/" + volume + "/mount"
		assert.Equal(t, strings.Fields(s.Shell(node, "echo BYTES; df -B1 --output=size,used,avail "+path+" | tail -n1; echo INODES; df --output=itotal,iused,iavail "+path+" | tail -n1")),
			strings.Fields(s.Shell(node, "/run/controller "+pluginSocket+" usage "+volume+" "+path)))
	})
}
