package api

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// The repair's create is held until Delete has either removed the Deployment or come back for a second look.
func TestDeleteLetsARepairEndFirst(t *testing.T) {
	tn := onOwnPlane(t)
	c := tn.newClaim(shippedClass)
	var damaged, repairing atomic.Bool
	var looks atomic.Int32
	proceed, repaired := make(chan struct{}), make(chan struct{})
	letRepairProceed, endRepair := sync.OnceFunc(func() { close(proceed) }), sync.OnceFunc(func() { close(repaired) })
	defer letRepairProceed()
	defer endRepair()
	tn.startDaemon(append(tn.intercepted(func(e exchange) {
		switch {
		case damaged.Load() && e.method == http.MethodPost && strings.HasSuffix(e.path, "/deployments"):
			repairing.Store(true)
			<-proceed
			e.pass()
			endRepair()
		case repairing.Load() && e.method == http.MethodGet && strings.HasSuffix(e.path, "/persistentvolumeclaims/"+c.Name) && looks.Add(1) > 1,
			repairing.Load() && strings.Contains(e.path, "/services/"):
			letRepairProceed()
			<-repaired
			e.pass()
		default:
			e.pass()
		}
	}), noElection)...)
	tn.awaitBound(c)
	server := tn.backendOf(c).Name

	pod := tn.podThatOutlives(c)
	damaged.Store(true)
	tn.kubectl("delete", "-n", home, "deployment", server)
	tn.await("a repair is under way", repairing.Load)
	remove(tn, tn.Client.CoreV1().Pods(tn.namespace), pod.Name)
	tn.awaitNothingLeft(c)
}
