// Package proof is how a node shows a csi volume's server that it runs our node plugin, and wants that very volume.
// A proof is a request over TLS 1.3 with a client certificate. The handshake signs the server's fresh random values
// and the certificate, which names the node and the volume, so a proof cannot be replayed or passed on to another volume.
package proof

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

// KeyFile is the entry of the Secret that holds the private key.
const KeyFile = "key.pem"

const path, oldWayHeader, sharedHeader = "/admission", "Nfsrwx-Old-Way", "Nfsrwx-Shared-Filesystem"

// NewKey returns a private key in the form that ParseKey reads.
func NewKey() []byte {
	encoded, _ := x509.MarshalPKCS8PrivateKey(randomKey()) // It knows this kind of key.
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded})
}

func randomKey() ed25519.PrivateKey {
	_, key, _ := ed25519.GenerateKey(nil) // The system's randomness does not fail.
	return key
}

// ParseKey reads a private key. Its errors hold nothing of the text.
func ParseKey(text []byte) (ed25519.PrivateKey, error) {
	if block, _ := pem.Decode(text); block != nil {
		parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
		if key, ok := parsed.(ed25519.PrivateKey); ok {
			return key, nil
		}
	}
	return nil, errors.New(KeyFile + " holds no Ed25519 private key in PEM form")
}

// PublicKey is the half of a key that servers know, as text.
type PublicKey string

// PublicKeyOf returns a key's public half.
func PublicKeyOf(key ed25519.PrivateKey) PublicKey {
	public, _ := key.Public().(ed25519.PublicKey)
	return textOf(public)
}

func textOf(key ed25519.PublicKey) PublicKey {
	return PublicKey(base64.StdEncoding.EncodeToString(key))
}

// certify signs a certificate with its own key. It has no dates, so that no node's clock matters.
func certify(key ed25519.PrivateKey, node, volume string) (tls.Certificate, error) {
	template := &x509.Certificate{Subject: pkix.Name{CommonName: node}, DNSNames: []string{volume}}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key}, errors.Wrapf(err, "make a certificate for %s", volume)
}
