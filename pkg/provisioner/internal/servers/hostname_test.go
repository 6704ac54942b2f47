package servers

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestADeadHostsNameMatchesNoOtherNode(t *testing.T) {
	names := map[string]string{"node1": "node1", "node10": "node10", "ip-1.internal": "ip-1", "web": "", "web.eu": "web.eu", "10.0.0.1": "10.0.0.1", "10.0.0.2": "10.0.0.2"}
	var nodes []*corev1.Node
	for name := range names {
		nodes = append(nodes, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	for node, host := range names {
		assert.Equal(t, host, hostName(node, nodes), node)
	}
}
