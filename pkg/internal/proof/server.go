package proof

import (
	"crypto/ed25519"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strconv"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
)

// maxBytes is several times what a proof takes. TLS alone would buffer 256 KiB for a stranger's certificate.
const maxBytes = 8 << 10

// Judge decides on proofs, and learns of their outcome.
type Judge interface {
	// Trusts reports whether a node may prove itself with a key.
	Trusts(node string, key PublicKey) bool
	Admit(node serverapi.Admission) error
	Dismiss(node string)
	Refuse(address netip.Addr)
}

// Serve takes proofs for a volume until the listener is closed.
func Serve(listener net.Listener, volume string, answer Answer, judge Judge) error {
	certificate, err := certify(randomKey(), "", volume)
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
	err = server.Serve(tls.NewListener(shortListener{listener}, &tls.Config{
		MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{certificate}, ClientAuth: tls.RequireAnyClientCert,
		// A resumed session would prove nothing anew. Nothing secret passes, so the cheapest key exchange will do.
		SessionTicketsDisabled: true, CurvePreferences: []tls.CurveID{tls.X25519},
	}))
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
		key, _ := certificate.PublicKey.(ed25519.PublicKey)
		node := certificate.Subject.CommonName
		switch {
		case key == nil || !slices.Equal(certificate.DNSNames, []string{volume}) || !judge.Trusts(node, textOf(key)):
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
	return shortConnection{connection, io.LimitReader(connection, maxBytes)}, nil
}

type shortConnection struct {
	net.Conn
	input io.Reader
}

func (c shortConnection) Read(buffer []byte) (int, error) { return c.input.Read(buffer) }
