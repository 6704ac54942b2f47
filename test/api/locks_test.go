package api

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	lockName       = "openebs.io-nfsrwx"
	lockAnnotation = "control-plane.alpha.kubernetes.io/leader"
)

func TestTheDaemonWaitsAtItsStartWhileOpenEBSRenewsItsLock(t *testing.T) {
	tn := onOwnPlane(t)
	renewAs := func(holder string) bool {
		now := metav1.Now().UTC().Format(time.RFC3339)
		tn.kubectl("annotate", "--overwrite", "endpoints", "-n", home, lockName,
			lockAnnotation+`={"holderIdentity":"`+holder+`","leaseDurationSeconds":15,"acquireTime":"`+now+`","renewTime":"`+now+`","leaderTransitions":0}`)
		return true
	}
	const openEBS = "old_1"
	//nolint:staticcheck // Deprecated, but it is 0.11's lock.
	_, err := tn.Client.CoreV1().Endpoints(home).Create(tn.ctx, &corev1.Endpoints{ObjectMeta: metav1.ObjectMeta{Name: lockName}}, metav1.CreateOptions{})
	require.NoError(t, err)

	for holder, enabled := range map[string]string{"": "true", "nfsrwx/earlier_1": "true", openEBS: "false"} {
		renewAs(holder)
		d := tn.startDaemon("OPENEBS_IO_LEGACY_LOCK_ENABLED=" + enabled)
		tn.await("the daemon does not wait for "+holder, func() bool { return renewAs(holder) && d.leads() })
		tn.terminate(d)
	}

	renewAs(openEBS)
	var wrote atomic.Bool
	proxy := tn.throughProxy(func(r request) bool {
		wrote.CompareAndSwap(false, r.method != http.MethodGet)
		return true
	})
	leader, standby, stopped := tn.startDaemon(proxy...), tn.startDaemon(proxy...), tn.startDaemon(proxy...)
	tn.await("the daemons stand by", func() bool { return renewAs(openEBS) && leader.ready() && standby.ready() && stopped.ready() })
	tn.terminate(stopped)
	c := tn.newClaim(shippedClass)
	tn.holds("0.11 keeps the lead", 20*time.Second, func() bool { return renewAs(openEBS) && !wrote.Load() })
	tn.awaitBound(c)

	if standby.leads() {
		leader, standby = standby, leader
	}
	tn.await("the standby's wait is over too", func() bool { return strings.Contains(standby.log(), "Standing by") })
	tn.terminate(leader)
	tn.await("a takeover does not look at the lock again", func() bool { return renewAs(openEBS) && standby.leads() })
}
