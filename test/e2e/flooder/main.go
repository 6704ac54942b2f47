// Flooder holds 1,000 idle connections to each port of a test's server, and sends it malformed proofs until it is killed.
package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"sync"
	"time"
)

const idle, attempts = 1000, 3

func main() {
	server := os.Args[1]
	dial := func(port string) (net.Conn, error) {
		return (&net.Dialer{Timeout: 10 * time.Second, KeepAlive: -1}).DialContext(context.Background(), "tcp", net.JoinHostPort(server, port))
	}
	var mutex sync.Mutex
	var dialling sync.WaitGroup
	held := map[string][]net.Conn{}
	for range idle {
		for _, port := range os.Args[2:] {
			dialling.Go(func() {
				connection, err := dial(port)
				// The first port takes everyone, but a busy node loses a few attempts.
				for try := 1; err != nil && port == os.Args[2] && try < attempts; try++ {
					connection, err = dial(port)
				}
				if err == nil {
					mutex.Lock()
					defer mutex.Unlock()
					held[port] = append(held[port], connection)
				}
			})
		}
		time.Sleep(10 * time.Millisecond)
	}
	dialling.Wait()
	fmt.Println("opened", len(held[os.Args[2]]))

	// A TLS record and a handshake message that both announce their greatest length.
	junk := append([]byte{22, 3, 1, 0x40, 0, 1, 0, 0xff, 0xff}, make([]byte, 16<<10)...)
	for range time.Tick(50 * time.Millisecond) {
		if connection, err := dial(os.Args[2]); err == nil {
			_, _ = rand.Read(junk[9:])
			_, _ = connection.Write(junk) // The server hangs up.
			held[""] = append(held[""], connection)
		}
	}
}
