// Package keys has the private keys by which servers know the daemon and the nodes.
package keys

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"

	"github.com/pkg/errors"
)

// File is the entry of a Secret that holds a private key.
const File = "key.pem"

// New returns a private key.
func New() ed25519.PrivateKey {
	_, key, _ := ed25519.GenerateKey(nil) // The system's randomness does not fail.
	return key
}

// Format returns the form that Parse reads.
func Format(key ed25519.PrivateKey) []byte {
	encoded, _ := x509.MarshalPKCS8PrivateKey(key) // It knows this kind of key.
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded})
}

// Parse reads a private key. Its errors hold nothing of the text.
func Parse(text []byte) (ed25519.PrivateKey, error) {
	if block, _ := pem.Decode(text); block != nil {
		parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
		if key, ok := parsed.(ed25519.PrivateKey); ok {
			return key, nil
		}
	}
	return nil, errors.New(File + " holds no Ed25519 private key in PEM form")
}

// Public is the half of a key that servers know, as text.
type Public string

// PublicOf returns a key's public half.
func PublicOf(key ed25519.PrivateKey) Public {
	public, _ := key.Public().(ed25519.PublicKey)
	return Public(base64.StdEncoding.EncodeToString(public))
}

// OfPeer returns the key that a handshake has shown a client to hold, or "".
func OfPeer(state tls.ConnectionState) Public {
	if len(state.PeerCertificates) == 0 {
		return ""
	}
	public, _ := state.PeerCertificates[0].PublicKey.(ed25519.PublicKey)
	return Public(base64.StdEncoding.EncodeToString(public))
}

// Sign returns a signature as text.
func Sign(key ed25519.PrivateKey, message string) string {
	return base64.StdEncoding.EncodeToString(ed25519.Sign(key, []byte(message)))
}

// HasSigned reports whether Sign gave a signature.
func (p Public) HasSigned(message, signature string) bool {
	public, _ := base64.StdEncoding.DecodeString(string(p))
	signed, _ := base64.StdEncoding.DecodeString(signature)
	return len(public) == ed25519.PublicKeySize && ed25519.Verify(public, []byte(message), signed)
}

// Certify signs a certificate with its own key. It has no dates, so that no node's clock matters.
func Certify(key ed25519.PrivateKey, holder string, names ...string) (tls.Certificate, error) {
	template := &x509.Certificate{Subject: pkix.Name{CommonName: holder}, DNSNames: names}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key}, errors.Wrapf(err, "make a certificate for %q", names)
}

// ServerTLS asks every client for a certificate, which the caller then judges by OfPeer.
func ServerTLS() (*tls.Config, error) {
	certificate, err := Certify(New(), "")
	return &tls.Config{
		MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{certificate}, ClientAuth: tls.RequireAnyClientCert,
		// A resumed session would prove nothing anew.
		SessionTicketsDisabled: true, CurvePreferences: curves,
	}, err
}

// ClientTLS does not check the server: it is told no secret, and NFS itself does not know who the server is.
func ClientTLS(certificate tls.Certificate) *tls.Config {
	return &tls.Config{MinVersion: tls.VersionTLS13, InsecureSkipVerify: true, Certificates: []tls.Certificate{certificate}, CurvePreferences: curves}
}

// Nothing secret passes, so the cheapest key exchange will do.
var curves = []tls.CurveID{tls.X25519}
