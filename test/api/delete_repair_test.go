package api

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// The repair's create is held until the volume would have been deleted, had nothing waited for it.
func TestDeleteLetsARepairEndFirst(t *testing.T) {
	tn := onOwnPlane(t)
	c := tn.newClaim(shippedClass)
	var damaged, repairing atomic.Bool
	proceed, repaired := make(chan struct{}), make(chan struct{})
	letRepairProceed, endRepair := sync.OnceFunc(func() { close(proceed) }), sync.OnceFunc(func() { close(repaired) })
	defer letRepairProceed()
	tn.startDaemon(append(tn.intercepted(func(e exchange) {
		if damaged.Load() && e.method == http.MethodPost && strings.HasSuffix(e.path, "/deployments") {
			repairing.Store(true)
			<-proceed
			defer endRepair()
		}
		e.pass()
	}), noElection)...)
	tn.awaitKey(c)

	pod := tn.podThatOutlives(c)
	damaged.Store(true)
	tn.kubectl("delete", "-n", home, "deployment", serverName(c))
	tn.await("a repair is under way", repairing.Load)
	remove(tn, tn.Client.CoreV1().Pods(tn.namespace), pod.Name)
	tn.holds("the delete waits", pastAllowance, func() bool { return tn.serviceOf(c) != nil })
	letRepairProceed()
	<-repaired
	tn.awaitNothingLeft(c)
}
