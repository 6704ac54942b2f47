package proof

import (
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strconv"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/pkg/internal/keys"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
)

// maxBytes is several times what a proof takes. TLS alone would buffer 256 KiB for a stranger's certificate.
const maxBytes = 8 << 10

// Judge decides on proofs, and learns of their outcome.
type Judge interface {
	// Trusts reports whether a node may prove itself with a key.
	Trusts(node string, key keys.Public) bool
	Admit(node serverapi.Admission) error
	Dismiss(node string)
	Refuse(address netip.Addr)
}

// Serve takes proofs for a volume until the listener is closed.
func Serve(listener net.Listener, volume string, answer Answer, judge Judge) error {
	config, err := keys.ServerTLS()
	if err != nil {
		return err
	}
	routes := http.NewServeMux()
	routes.HandleFunc("PUT "+path, requireProof(volume, answer, judge, judge.Admit))
	routes.HandleFunc("DELETE "+path, requireProof(volume, answer, judge, func(admission serverapi.Admission) error {
		judge.Dismiss(admission.Node)
		return nil
	}))
	// Strangers must not be able to fill the log.
	server := &http.Server{Handler: routes, ReadTimeout: timeout, WriteTimeout: timeout, ErrorLog: log.New(io.Discard, "", 0)}
	server.SetKeepAlivesEnabled(false)
	err = server.Serve(tls.NewListener(shortListener{listener}, config))
	if errors.Is(err, net.ErrClosed) {
		return nil
	}
	return errors.Wrap(err, "take proofs")
}

// requireProof relies on the handshake, which has shown that the client holds the key of its certificate.
func requireProof(volume string, answer Answer, judge Judge, act func(serverapi.Admission) error) http.HandlerFunc {
	return func(response http.ResponseWriter, request *http.Request) {
		remote, _ := netip.ParseAddrPort(request.RemoteAddr) // It is a TCP connection's.
		address, certificate := remote.Addr().Unmap().WithZone(""), request.TLS.PeerCertificates[0]
		key, node := keys.OfPeer(*request.TLS), certificate.Subject.CommonName
		switch {
		case key == "" || !slices.Equal(certificate.DNSNames, []string{volume}) || !judge.Trusts(node, key):
			judge.Refuse(address)
			response.WriteHeader(http.StatusForbidden)
		case act(serverapi.Admission{Node: node, Address: address, OldWay: request.Header.Get(oldWayHeader) == "true"}) != nil:
			response.WriteHeader(http.StatusServiceUnavailable)
		default:
			response.Header().Set(sharedHeader, strconv.FormatBool(answer.SharedFilesystem))
			response.WriteHeader(http.StatusNoContent)
		}
	}
}

// shortListener ends each connection's input after maxBytes.
type shortListener struct{ net.Listener }

func (l shortListener) Accept() (net.Conn, error) {
	connection, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return serverapi.ReadingFrom(connection, io.LimitReader(connection, maxBytes)), nil
}
