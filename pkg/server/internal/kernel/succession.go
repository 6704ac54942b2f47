package kernel

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/pkg/errors"
	"golang.org/x/sys/unix"
)

// A client reclaims its locks only from a server of the same name, which nfsd takes from the host. Our pods all have their volume's.
// A server that has succeeded another goes on under that one's, which is kept among its records.
const nameFile = "server-name"

// isNameOf accepts the name of a pod of this very volume. On a root-layout disk a tenant may have written the records, and must not pose as another server.
func isNameOf(volume, name string) bool {
	const longestBase, longest = 58, 64
	base := "nfs-" + volume + "-"
	return len(name) <= longest && strings.HasPrefix(name, base[:min(len(base), longestBase)])
}

// RecordClients writes into an empty directory the records of the nfsd that runs in this pod, and returns its lease.
func RecordClients(ctx context.Context, directory, volume string, clients []Client) (time.Duration, error) {
	name, _ := os.Hostname() // It fails on no Linux.
	if !isNameOf(volume, name) {
		return 0, errors.Errorf("the pod's host name, %q, is not its own name", name)
	}
	text, err := os.ReadFile(filepath.Join(controlDirectory, "nfsv4leasetime"))
	lease, parseErr := time.ParseDuration(strings.TrimSpace(string(text)) + "s")
	if err := cmp.Or(err, parseErr, os.WriteFile(filepath.Join(directory, nameFile), []byte(name), 0o600), os.MkdirAll(pipeDirectory+"/nfsd", 0o700)); err != nil {
		return 0, errors.Wrap(err, "note the server's name and lease")
	}
	// It makes its own database, and has no pipe here through which it could reach nfsd.
	nfsdcld, err := startNfsdcld(ctx, directory, func(string) bool { return true })
	if err != nil {
		return 0, err
	}
	nfsdcld.Kill()
	return lease, editRecords(ctx, directory, func(table string) (inserts string) {
		for _, client := range clients {
			inserts += fmt.Sprintf(`INSERT OR IGNORE INTO "%s" (id) VALUES (x'%x');`, table, client.name)
		}
		return inserts
	})
}

// underItsName calls start on a thread of its own, as the pod's host name may be the node's.
func (e *Engine) underItsName(directory string, start func() error) error {
	name, _ := os.ReadFile(filepath.Join(directory, nameFile)) // Most servers have succeeded none.
	if !isNameOf(e.config.Name, string(name)) {
		return start()
	}
	result := make(chan error)
	go func() {
		// The thread ends with the goroutine.
		runtime.LockOSThread()
		err := unix.Unshare(unix.CLONE_NEWUTS)
		if err == nil {
			err = unix.Sethostname(name)
		}
		if err != nil {
			result <- errors.Wrap(err, "take the last server's name")
			return
		}
		result <- start()
	}()
	return <-result
}
