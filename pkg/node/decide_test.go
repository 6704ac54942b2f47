package node

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nfsrwx/nfsrwx/pkg/node/internal/mounts"
	"github.com/nfsrwx/nfsrwx/pkg/node/internal/watch"
)

func TestDecisionsToStage(t *testing.T) {
	mounted := &mounts.Staged{Server: netip.MustParseAddrPort("10.96.0.7:20490")}
	unknown, same, other := netip.Addr{}, mounted.Server.Addr(), netip.MustParseAddr("10.96.0.8")
	for name, test := range map[string]struct {
		found    *mounts.Staged
		podHasIt bool
		server   netip.Addr
		want     step
	}{
		"a first mount needs the address":        {nil, false, unknown, locateServer},
		"and is then made":                       {nil, false, same, makeMount},
		"one that a pod has needs no API server": {mounted, true, unknown, keepMount},
		"and is never taken from that pod":       {mounted, true, other, keepMount},
		"one that no pod has is checked":         {mounted, false, unknown, locateServer},
		"and kept at the same address":           {mounted, false, same, keepMount},
		"or replaced at another":                 {mounted, false, other, replaceMount},
	} {
		assert.Equal(t, test.want, toStage(test.found, test.podHasIt, test.server), name)
	}
}

func TestDecisionsToUnstage(t *testing.T) {
	for health, want := range map[watch.Health]step{watch.Answers: unmount, watch.Silent: awaitServer, watch.Gone: discardWrites} {
		assert.Equal(t, want, toUnstage(health, false))
	}
	for health, want := range map[watch.Health]step{watch.Answers: unmount, watch.Silent: awaitServer, watch.Gone: leaveToPod} {
		assert.Equal(t, want, toUnstage(health, true))
	}
}

func TestATargetNamesItsPodAndItsPV(t *testing.T) {
	for target, want := range map[string][2]string{
		"/k/pods/a/volumes/kubernetes.io~csi/guest-1/mount": {"/k/pods/a", "guest-1"},
		"/k/pods/a/volumes/kubernetes.io~csi/pvc-1/mount/":  {"/k/pods/a", "pvc-1"},
		"/elsewhere/target": {"", "pvc-1"},
	} {
		pod, pv := podOf(target, "pvc-1")
		assert.Equal(t, want, [2]string{pod, pv})
	}
}
