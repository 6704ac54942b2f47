// Command orderer gives a pool's server orders, as the daemon would: orderer URL SEED.
// Each line of its input is a call's name and its body. It prints each answer's status, time and text, and sends up to 32 at once.
package main

import (
	"bufio"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

func main() {
	seed := sha256.Sum256([]byte(os.Args[2]))
	key := ed25519.NewKeyFromSeed(seed[:])
	certificate, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, key.Public(), key)
	if err != nil {
		log.Fatal(err)
	}
	client := &http.Client{Timeout: 2 * time.Minute, Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{
		InsecureSkipVerify: true, Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}, CurvePreferences: []tls.CurveID{tls.X25519},
	}}}
	var orders errgroup.Group
	orders.SetLimit(32)
	for input := bufio.NewScanner(os.Stdin); input.Scan(); {
		call, body, _ := strings.Cut(input.Text(), " ")
		orders.Go(func() error { return send(client, os.Args[1]+"/"+call, body) })
	}
	if err := orders.Wait(); err != nil {
		log.Fatal(err)
	}
}

func send(client *http.Client, url, body string) error {
	began := time.Now()
	request, err := http.NewRequestWithContext(context.Background(), http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	fmt.Println(response.StatusCode, time.Since(began).Round(time.Millisecond), strings.TrimSpace(string(answer)))
	return err
}
