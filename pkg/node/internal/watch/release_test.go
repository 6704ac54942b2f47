package watch

import (
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/nfsrwx/nfsrwx/pkg/node/internal/mounts"
)

func TestDecisionsToDiscardWrites(t *testing.T) {
	const patience = 15 * time.Minute
	binds := []string{"/k/pods/a/volumes/kubernetes.io~csi/pvc-1/mount", "/k/pods/a/volume-subpaths/pvc-1/app/0", "/k/pods/b/volumes/kubernetes.io~csi/guest-1/mount"}
	for name, test := range map[string]struct {
		binds, ending []string
		missing       time.Duration
		want          bool
	}{
		"every pod is ending":           {binds, []string{"a", "b", "elsewhere"}, 0, true},
		"a guest's is not":              {binds, []string{"a"}, 0, false},
		"none is":                       {binds, nil, 0, false},
		"a UID's start is not the UID":  {binds, []string{"a", ""}, 0, false},
		"no pod has the volume":         {nil, []string{"a"}, patience, false},
		"the PV is missing for a while": {binds, nil, patience - time.Second, false},
		"or for good":                   {binds, nil, patience, true},
	} {
		assert.Equal(t, test.want, mayDiscard(test.binds, test.ending, test.missing, patience), name)
	}
}

func TestThePortsThatANodeNeeds(t *testing.T) {
	server := netip.MustParseAddrPort("10.96.0.7:20490")
	for name, test := range map[string]struct{ clients, want []uint16 }{
		"before its mount":              {nil, []uint16{20490}},
		"riding on the kubelet's mount": {[]uint16{2049}, []uint16{2049}},
		"beside one of another version": {[]uint16{2049, 20490}, []uint16{2049, 20490}},
	} {
		clients := mounts.Clients{server.Addr(): test.clients, netip.MustParseAddr("10.96.0.8"): {2049}}
		assert.Equal(t, test.want, portsOf(server, clients), name)
		assert.Equal(t, test.want[0] == 2049, hasOldWay(server.Addr(), clients), name)
	}
}
