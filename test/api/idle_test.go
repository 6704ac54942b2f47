package api

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nfsrwx/nfsrwx/test/standin"
)

// playStatus has a volume's server pod answer for its status, on a loopback address, with the JSON that was last stored.
func (tn *tenant) playStatus(c *claim, first string) *atomic.Pointer[string] {
	tn.t.Helper()
	var status atomic.Pointer[string]
	status.Store(&first)
	tn.playServer(c, func(*http.Request) string { return *status.Load() })
	return &status
}

func (tn *tenant) playServer(c *claim, answer func(*http.Request) string) {
	tn.t.Helper()
	address, err := standin.PlayStatusPort(tn.ctx, answer)
	require.NoError(tn.t, err)
	tn.kubectl("patch", "pod", tn.podsOf(c)[0].Name, "-n", tn.servers, "--subresource=status", fmt.Sprintf(`--patch={"status":{"podIP":%q,"podIPs":[{"ip":%[1]q}]}}`, address))
}

func TestOnlyAVolumeThatNothingUsesIsParked(t *testing.T) {
	tn := onCommonPlane(t)
	class := tn.newClass(nil)
	idle, withPod, withClient, unreachable := tn.newVolume(class), tn.newVolume(class), tn.newVolume(class), tn.newVolume(class)
	tn.playStatus(idle, `{}`)
	tn.playStatus(withPod, `{}`)
	clients := tn.playStatus(withClient, `{"clients": 1}`)
	tn.newPod(withPod)
	address := tn.serviceOf(idle).Spec.ClusterIP
	parked := func(c *claim) func() bool { return func() bool { return len(tn.podsOf(c)) == 0 } }

	tn.kubectl("annotate", "storageclass", class, configAnnotation+"=[{name: idleAfter, value: 10}]")
	set := time.Now()
	tn.await("the idle volume is parked", parked(idle))
	assert.GreaterOrEqual(t, time.Since(set), 9*time.Second)
	tn.awaitWarning(unreachable, "is not parked", "9501")
	tn.holds("the others run", 4*time.Second, func() bool { return !parked(withPod)() && !parked(withClient)() && !parked(unreachable)() })
	assert.Empty(t, tn.warningsOf(idle))
	assert.NotContains(t, strings.Join(tn.eventsOf(withPod, "Normal"), "\n"), "outdated", "idleAfter needs no restart")

	clients.Store(new(`{}`))
	tn.newPod(idle)
	tn.await("a pod wakes it", func() bool { return !parked(idle)() })
	assert.Equal(t, address, tn.serviceOf(idle).Spec.ClusterIP)
	tn.await("the volume whose client left is parked", parked(withClient))
	tn.kubectl("annotate", "storageclass", class, configAnnotation+"-")
	tn.await("without idleAfter it wakes", func() bool { return !parked(withClient)() })
}
