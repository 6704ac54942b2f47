package election

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/util/wait"
)

// Gate lets a leader write only while no standby could have taken its lock. So it can wait out a slow API server without giving the lock up.
// Its zero value is closed.
type Gate struct {
	// renewed is when the last renewal that succeeded was sent.
	renewed atomic.Pointer[time.Time]
}

func (g *Gate) isOpen(context.Context) (bool, error) {
	renewed := g.renewed.Load()
	return renewed != nil && time.Since(*renewed) < writeWindow, nil
}

// Wrap puts the gate in front of a client's transport.
func (g *Gate) Wrap(next http.RoundTripper) http.RoundTripper { return gated{g, next} }

type gated struct {
	gate *Gate
	next http.RoundTripper
}

func (g gated) RoundTrip(request *http.Request) (*http.Response, error) {
	// A write that has waited longer rests on old facts, and is better decided again.
	if request.Method != http.MethodGet && wait.PollUntilContextTimeout(request.Context(), 20*time.Millisecond, writeWindow, true, g.gate.isOpen) != nil {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, errors.New("the daemon writes nothing until it has renewed its lock; the API server is slow or out of reach")
	}
	return g.next.RoundTrip(request)
}
