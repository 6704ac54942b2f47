package api

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	lockName       = "openebs.io-nfsrwx"
	lockAnnotation = "control-plane.alpha.kubernetes.io/leader"
)

func TestTheTwoLocks(t *testing.T) {
	tn := onOwnPlane(t)
	record := func() string {
		return tn.kubectl("get", "endpoints", "-n", home, lockName, "--ignore-not-found", "-o=jsonpath={.metadata.annotations.control-plane\\.alpha\\.kubernetes\\.io/leader}")
	}
	renewAsLegacy := func() bool {
		now := metav1.Now().UTC().Format(time.RFC3339)
		tn.kubectl("annotate", "--overwrite", "endpoints", "-n", home, lockName,
			lockAnnotation+`={"holderIdentity":"old_1","leaseDurationSeconds":15,"acquireTime":"`+now+`","renewTime":"`+now+`","leaderTransitions":0}`)
		return true
	}

	d := tn.startDaemon("OPENEBS_IO_LEGACY_LOCK_ENABLED=false")
	tn.await("the daemon leads", d.leads)
	assert.Empty(t, record())
	tn.terminate(d)

	d = tn.startDaemon()
	tn.await("the daemon leads", d.leads)
	first := record()
	assert.Regexp(t, `"holderIdentity":"nfsrwx/.+","leaseDurationSeconds":15`, first)
	tn.await("0.11's lock is renewed", func() bool { return record() != first })
	tn.terminate(d)
	assert.Contains(t, record(), `"holderIdentity":""`)

	renewAsLegacy()
	var wrote atomic.Bool
	d = tn.startDaemon(tn.throughProxy(func(r request) bool {
		wrote.CompareAndSwap(false, r.method != http.MethodGet && !strings.Contains(r.path, "/leases"))
		return true
	})...)
	tn.await("the daemon stands by", func() bool { return renewAsLegacy() && d.ready() })
	c := tn.newClaim(shippedClass)
	tn.holds("0.11 keeps the lead", 20*time.Second, func() bool { return renewAsLegacy() && !wrote.Load() })
	tn.awaitBound(c)

	tn.await("the daemon gives way when it loses either lock", func() bool { return renewAsLegacy() && strings.Contains(d.log(), "lost the lock") })
	assert.Equal(t, 1, tn.exitCode(d))
}
