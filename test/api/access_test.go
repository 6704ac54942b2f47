package api

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestTheListOfNodesFollowsThem(t *testing.T) {
	tn := onCommonPlane(t)
	c := tn.newVolume(tn.newClass(map[string]string{"allowedClients": "- Nodes\n- 192.0.2.7", "rootSquash": "yes"}))
	pod := tn.podsOf(c)[0].Spec
	assert.Subset(t, environmentOf(pod), map[string]string{"NFSRWX_ALLOWED_CLIENTS": "nodes,192.0.2.7/32", "NFSRWX_ROOT_SQUASH": "true"})
	lists := tn.Client.CoreV1().ConfigMaps(tn.servers)
	awaitList := func(what, want string) {
		tn.await(what, func() bool {
			list := find(tn, lists, "nfsrwx-nodes")
			return list != nil && list.Data["addresses"] == want
		})
	}

	create(tn, tn.Client.CoreV1().Nodes(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "many-addresses", Annotations: map[string]string{
			"flannel.alpha.coreos.com/backend-type": "vxlan", "projectcalico.org/IPv4VXLANTunnelAddr": "198.51.100.3", "nfsrwx.io/addresses": "198.51.100.4, 0.0.0.0/0",
		}},
		Spec:   corev1.NodeSpec{Unschedulable: true, PodCIDRs: []string{"203.0.113.0/24"}},
		Status: corev1.NodeStatus{Addresses: []corev1.NodeAddress{{Type: "InternalIP", Address: "198.51.100.2"}, {Type: "InternalIP", Address: "2001:db8::2"}, {Type: "Hostname", Address: "host"}}},
	})
	const all = "198.51.100.2\n198.51.100.3\n198.51.100.4\n2001:db8::2\n203.0.113.0\n"
	awaitList("the node is admitted", all)
	remove(tn, lists, "nfsrwx-nodes")
	awaitList("a deleted list returns", all)
	remove(tn, tn.Client.CoreV1().Nodes(), "many-addresses")
	awaitList("the node is struck off", "")
	assert.Contains(t, strings.Fields(find(tn, lists, "nfsrwx-nodes").Data["departed"]), "many-addresses")
}

func TestDeletingTheNodesKeyRotatesIt(t *testing.T) {
	tn := onOwnPlane(t)
	d := tn.startDaemon(noElection, withNodePlugin)
	secrets := tn.Client.CoreV1().Secrets(home)
	awaitKeys := func(count int) (keys []string) {
		tn.await("the servers' keys", func() bool {
			if list := find(tn, tn.Client.CoreV1().ConfigMaps(home), "nfsrwx-nodes"); list != nil {
				keys = strings.Fields(list.Data["keys"])
			}
			return len(keys) == count
		})
		block, _ := pem.Decode(find(tn, secrets, "nfsrwx-node-key").Data["key.pem"])
		private, err := x509.ParsePKCS8PrivateKey(block.Bytes)
		require.NoError(t, err)
		require.Equal(t, base64.StdEncoding.EncodeToString(private.(ed25519.PrivateKey).Public().(ed25519.PublicKey)), keys[0])
		return keys
	}
	first := awaitKeys(1)
	remove(tn, secrets, "nfsrwx-node-key")
	second := awaitKeys(2)
	assert.Equal(t, first, second[1:])

	tn.terminate(d)
	remove(tn, secrets, "nfsrwx-node-key")
	tn.startDaemon(noElection, withNodePlugin)
	assert.Equal(t, second, awaitKeys(3)[1:])
}

func TestOnlyTheNamedLabelsAreCopied(t *testing.T) {
	tn := onCommonPlane(t)
	c := tn.newClaim(tn.newClass(map[string]string{"copyLabels": "team, sidecar.istio.io/inject, absent"}), func(c *claim) {
		c.Labels = map[string]string{"team": "blue", "other": "x", "sidecar.istio.io/inject": "true"}
	})
	tn.awaitBound(c)
	pod := tn.podsOf(c)[0]
	for _, labels := range []map[string]string{tn.backendOf(c).Labels, tn.deploymentOf(c).Labels, pod.Labels} {
		assert.Equal(t, "blue", labels["team"])
		assert.NotContains(t, labels, "other")
		assert.NotContains(t, labels, "absent")
	}
	assert.Equal(t, "false", pod.Labels["sidecar.istio.io/inject"])
	tn.holds("the server is not outdated", 2*time.Second, func() bool { return !strings.Contains(strings.Join(tn.eventsOf(c, "Normal"), ""), "outdated") })
}

func TestTheNetworkPolicyIsAccepted(t *testing.T) {
	tn := onCommonPlane(t)
	_, err := tn.Helm(tn.ctx, "template", chart, "--set=networkPolicy.enabled=true")
	require.ErrorContains(t, err, "nodeCIDRs is empty")
	file := filepath.Join(t.TempDir(), "policy.yaml")
	policy := tn.helm("template", chart, "-n", tn.namespace, "--show-only=templates/networkpolicy.yaml", "--set=networkPolicy.enabled=true,networkPolicy.nodeCIDRs={192.0.2.0/24}")
	require.NoError(t, os.WriteFile(file, []byte(policy), 0o600))
	assert.Equal(t, "192.0.2.0/24 2049 20490 9501 9502", tn.kubectl("create", "-f", file, "-o=jsonpath={..cidr} {..port}"))
}
