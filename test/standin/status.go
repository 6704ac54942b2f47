package standin

import (
	"bufio"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	mathrand "math/rand/v2"
	"net"
	"net/http"

	"github.com/pkg/errors"
)

// PlayStatusPort answers as a server's status port until ctx ends, and returns its address on loopback. An empty answer turns the caller away.
// A request has TLS only if its caller chose that. Real servers have an address each, so a connection serves one request.
func PlayStatusPort(ctx context.Context, answer func(*http.Request) string) (string, error) {
	_, key, _ := ed25519.GenerateKey(nil) // The system's randomness does not fail.
	certificate, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, key.Public(), key)
	if err != nil {
		return "", errors.Wrap(err, "make a played server's certificate")
	}
	config := &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}, ClientAuth: tls.RequireAnyClientCert, SessionTicketsDisabled: true}
	address := fmt.Sprintf("127.%d.%d.1", 1+mathrand.IntN(254), mathrand.IntN(256))
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(address, "9501"))
	if err != nil {
		return "", errors.Wrap(err, "play a server's status port")
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	go func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			go answerOnce(peeked{socket, bufio.NewReader(socket)}, config, answer)
		}
	}()
	return address, nil
}

type peeked struct {
	net.Conn
	input *bufio.Reader
}

func (p peeked) Read(buffer []byte) (int, error) { return p.input.Read(buffer) }

func answerOnce(socket peeked, config *tls.Config, answer func(*http.Request) string) {
	defer socket.Close()
	var connection io.ReadWriter = socket
	if first, _ := socket.input.Peek(1); string(first) == "\x16" {
		connection = tls.Server(socket, config)
	}
	request, err := http.ReadRequest(bufio.NewReader(connection))
	if err != nil {
		return
	}
	if secure, is := connection.(*tls.Conn); is {
		request.TLS = new(secure.ConnectionState())
	}
	body, status := answer(request), "200 OK"
	if body == "" {
		status = "403 Forbidden"
	}
	fmt.Fprintf(connection, "HTTP/1.1 %s\r\nContent-Length: %d\r\n\r\n%s", status, len(body), body)
}
