package serverapi

import (
	"context"
	"crypto/ed25519"
	"net"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nfsrwx/nfsrwx/pkg/internal/keys"
)

// obedient counts its orders. It is not stopping.
type obedient struct{ orders atomic.Int32 }

func (*obedient) Status(context.Context) (Status, error) { return Status{Clients: 7}, nil }
func (o *obedient) Flush(context.Context) error          { o.orders.Add(1); return nil }
func (o *obedient) Hurry(context.Context) error          { o.orders.Add(1); return ErrNotStopping }
func (o *obedient) Watched(context.Context) error        { o.orders.Add(1); return nil }

func (*obedient) Pool(string) (Pool, error) { return nil, assert.AnError }

func TestOnlyTheDaemonsKeyGivesOrders(t *testing.T) {
	daemon, node := keys.New(), keys.New()
	holding := func(key ed25519.PrivateKey) Caller {
		certificate, err := keys.Certify(key, "")
		require.NoError(t, err)
		return Caller{TLS: keys.ClientTLS(certificate)}
	}
	showing := func(key ed25519.PrivateKey) Caller { return Caller{Header: http.Header{TicketHeader: {Ticket(key)}}} }
	impostor := holding(daemon)
	impostor.TLS.Certificates[0].PrivateKey = node

	for name, test := range map[string]struct {
		caller        Caller
		trusted       keys.Public
		reads, orders bool
	}{
		"the daemon":                {holding(daemon), keys.PublicOf(daemon), true, true},
		"its ticket":                {showing(daemon), keys.PublicOf(daemon), true, false},
		"another key":               {holding(node), keys.PublicOf(daemon), false, false},
		"another key's ticket":      {showing(node), keys.PublicOf(daemon), false, false},
		"its certificate alone":     {impostor, keys.PublicOf(daemon), false, false},
		"nothing":                   {Caller{}, keys.PublicOf(daemon), false, false},
		"nothing, to a new server":  {Caller{}, "", false, false},
		"a key, to one with no key": {holding(daemon), "", false, false},
	} {
		t.Run(name, func(t *testing.T) {
			listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
			require.NoError(t, err)
			defer listener.Close()
			server, caller := &obedient{}, test.caller
			go func() {
				assert.NoError(t, Serve(listener, http.NewServeMux(), server, func() keys.Public { return test.trusted }))
			}()
			caller.Address = listener.Addr().String()
			silent, err := new(net.Dialer).DialContext(t.Context(), "tcp", caller.Address)
			require.NoError(t, err)
			defer silent.Close()

			status, err := caller.Status(t.Context())
			assert.Equal(t, test.reads, err == nil && status.Clients == 7, err)
			flushed, watched, hurried := caller.Flush(t.Context()), caller.Watched(t.Context()), caller.Hurry(t.Context())
			if test.orders {
				assert.NoError(t, flushed)
				assert.NoError(t, watched)
				assert.ErrorIs(t, hurried, ErrNotStopping)
			}
			assert.Equal(t, map[bool]int32{true: 3}[test.orders], server.orders.Load())
		})
	}
}
