package api

import (
	"math/rand/v2"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nfsrwx/nfsrwx/test/cluster"
)

// rejectedShare is the part of the daemon's writes that fails while writes are rejected.
const rejectedShare = 0.4

var stallable = []string{"persistentvolumes", "persistentvolumeclaims", "deployments", "services", "pods", "volumesnapshots", "volumesnapshotcontents"}

// disturbance is how long an operation on the whole plane lasts.
func disturbance(op operation) time.Duration {
	return 2*time.Second + time.Duration(op.random().Int64N(int64(3*time.Second)))
}

// unreliableAPI stands between the daemons and the API server.
type unreliableAPI struct {
	rejecting atomic.Bool
	rejected  atomic.Int32
	// watches has a gate for each of stallable.
	watches map[string]*sync.RWMutex
}

// makeAPIUnreliable applies to every daemon that starts afterwards.
func (tn *tenant) makeAPIUnreliable() *unreliableAPI {
	tn.t.Helper()
	api := &unreliableAPI{watches: map[string]*sync.RWMutex{}}
	for _, resource := range stallable {
		api.watches[resource] = &sync.RWMutex{}
	}
	variables := tn.intercepted(api.handle)
	_, address, _ := strings.Cut(variables[len(variables)-1], "=")
	tn.account = filepath.Join(tn.Dir, "kubeconfig-unreliable")
	require.NoError(tn.t, cluster.WriteKubeconfig(tn.account, address, nil, ""))
	return api
}

func (api *unreliableAPI) handle(e exchange) {
	switch gate := api.watches[path.Base(e.path)]; {
	case gate != nil && e.raw.URL.Query().Has("watch"):
		e.passThrough(gate)
	// Losing the lock would only be one more kill.
	case e.writes() && !strings.Contains(e.path, "/leases") && api.rejecting.Load() && rand.Float64() < rejectedShare:
		api.rejected.Add(1)
		e.refuse()
	default:
		e.pass()
	}
}

func (api *unreliableAPI) rejectWrites(period time.Duration) {
	api.rejecting.Store(true)
	defer api.rejecting.Store(false)
	time.Sleep(period)
}

func (api *unreliableAPI) stall(resource string, period time.Duration) {
	api.watches[resource].Lock()
	defer api.watches[resource].Unlock()
	time.Sleep(period)
}
