package kernel

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/pkg/errors"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/wait"
)

// recallPatience outlasts the lease of OpenEBS's server, after which nfsd takes a delegation back unasked.
const recallPatience = 100 * time.Second

// stopPatience bounds what a dead client, or a search through a large tree, adds to a stop. The server serves meanwhile.
const stopPatience = 5 * time.Second

// recallBeforeStop is for a next server whose node has delegations off.
func recallBeforeStop() {
	clients, _ := Clients() // Before Linux 5.3 nobody knows.
	if clients = slices.DeleteFunc(clients, func(c Client) bool { return c.Lapsed }); len(clients) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), stopPatience)
	defer cancel()
	if err := RecallDelegations(ctx, serverapi.DiskPath, clients); err != nil {
		klog.ErrorS(nil, "Stopping with files still delegated", "cause", err.Error())
	}
}

// RecallDelegations makes clients send the locks that they have kept to themselves. If the next server does not give a delegation again,
// Linux's client reclaims no lock on that file, and does not tell its program.
func RecallDelegations(ctx context.Context, disk string, clients []Client) error {
	forbidDelegations()
	sought, recalled := delegatedInodes(clients), map[uint64]bool{}
	// nfsd names no path. A file that is not found has been removed.
	_ = filepath.WalkDir(disk, func(path string, entry fs.DirEntry, err error) error {
		if len(recalled) == len(sought) || ctx.Err() != nil {
			return fs.SkipAll
		}
		var status syscall.Stat_t
		if err == nil && entry.Type().IsRegular() && syscall.Lstat(path, &status) == nil && sought[status.Ino] {
			recalled[status.Ino] = true
			// This starts the recall, and fails while that lasts.
			if file, err := os.OpenFile(path, os.O_WRONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0); err == nil {
				file.Close()
			}
		}
		return nil
	})
	return errors.Wrap(wait.Until(ctx, recallPatience, func() (bool, error) {
		// An older kernel may delegate a file anew, at its next open.
		left := delegatedInodes(clients)
		maps.DeleteFunc(recalled, func(inode uint64, _ bool) bool { return !left[inode] })
		return len(recalled) == 0, nil
	}), "recall the clients' delegations")
}

func delegatedInodes(clients []Client) map[uint64]bool {
	inodes := map[uint64]bool{}
	for _, client := range clients {
		states, _ := os.ReadFile(filepath.Join(client.directory, "states")) // It has just left.
		for _, match := range delegationLine.FindAllSubmatch(states, -1) {
			if inode, err := strconv.ParseUint(string(match[1]), 10, 64); err == nil {
				inodes[inode] = true
			}
		}
	}
	return inodes
}
