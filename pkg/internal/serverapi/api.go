package serverapi

import (
	"context"
	"crypto/ed25519"
	"net/http"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/pkg/internal/keys"
)

// API is all that the daemon can ask of a running server. Caller is the one end, and Serve the other.
type API interface {
	// Status says how the volume is.
	Status(ctx context.Context) (Status, error)
	// Flush returns once the disk has all that the server has acknowledged.
	Flush(ctx context.Context) error
	// Hurry ends a stopping server's wait for its node's clients.
	Hurry(ctx context.Context) error
	// Watched tells a stopping server that the next is held back until the disk is unmounted.
	Watched(ctx context.Context) error
	// Pool fails unless the server is that pool's.
	Pool(identity string) (Pool, error)
}

// ErrUnknownKey lasts for a moment after the key has changed, until the kubelet has passed the new one on.
var ErrUnknownKey = errors.New("the server does not know the daemon's key yet")

// ErrNotStopping means that the kubelet has yet to signal the server.
var ErrNotStopping = errors.New("the server is not stopping")

// refusals are the errors that a caller can tell apart, by the status that carries each.
var refusals = map[int]error{
	http.StatusForbidden: ErrUnknownKey, http.StatusConflict: ErrNotStopping, http.StatusInsufficientStorage: ErrNoRoom, http.StatusGone: ErrNoDirectory,
	http.StatusTooEarly: ErrCopying,
}

const (
	// StatusPath also answers whoever sends the ticket in TicketHeader, as the API server's proxy can show no certificate.
	StatusPath = "/status"
	// TicketHeader is not Authorization, which that proxy would not pass on.
	TicketHeader = "Nfsrwx-Ticket"

	flushPath, hurryPath, watchedPath = "/flush", "/hurry", "/watched"
	ticketMessage                     = "nfsrwx: read a server's status"
)

// Ticket returns what lets its holder read the status and the contents of the servers that trust a key, and give them no order.
func Ticket(key ed25519.PrivateKey) string { return keys.Sign(key, ticketMessage) }
