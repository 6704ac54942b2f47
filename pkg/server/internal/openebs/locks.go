package openebs

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/pkg/errors"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/kernel"
)

const (
	// lookInterval is short so as to catch a program that locks briefly and often.
	lookInterval = 100 * time.Millisecond
	// returnTime lets clients give recalled delegations back.
	returnTime = 3 * time.Second
)

// AwaitUnlocked returns once no client has held a lock for some time. The old server keeps no record of its clients,
// so a lock that is held when it stops cannot be reclaimed.
func AwaitUnlocked(ctx context.Context, quiet time.Duration) error {
	if err := requireNeighbour(); err != nil {
		return err
	}
	if err := kernel.MountControl(); err != nil {
		return err
	}
	klog.InfoS("Waiting until no client holds a lock", "for", quiet)
	for calm, recalled := time.Now(), false; ; {
		locked, delegated, err := holdings()
		switch {
		case err != nil:
			return err
		case locked:
			calm, recalled = time.Now(), false
		case time.Since(calm) < quiet:
		case recalled || len(delegated) == 0:
			return nil
		default:
			// A client tells the server of its locks on a delegated file only when it gives the delegation back.
			recall(serverRoot+serverapi.DiskPath, delegated)
			calm, recalled = time.Now().Add(returnTime-quiet), true
		}
		select {
		case <-ctx.Done():
			return errors.New("stopped while a client held a lock")
		case <-time.After(lookInterval):
		}
	}
}

func holdings() (locked bool, delegated map[uint64]bool, err error) {
	clients, err := kernel.Clients()
	delegated = map[uint64]bool{}
	for _, client := range clients {
		if locks, inodes := client.Holdings(); !client.Lapsed {
			locked = locked || locks
			for _, inode := range inodes {
				delegated[inode] = true
			}
		}
	}
	return locked, delegated, err
}

// recall opens files for writing, which changes nothing in them. nfsd knows them only by their inodes.
func recall(directory string, inodes map[uint64]bool) {
	_ = filepath.WalkDir(directory+"/", func(name string, entry fs.DirEntry, _ error) error {
		if entry == nil || !entry.Type().IsRegular() {
			return nil
		}
		if info, err := entry.Info(); err == nil {
			if status, ok := info.Sys().(*syscall.Stat_t); ok && inodes[status.Ino] {
				// It fails at once while the delegation stands.
				if file, err := os.OpenFile(name, os.O_WRONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0); err == nil {
					_ = file.Close()
				}
				delete(inodes, status.Ino)
			}
		}
		if len(inodes) == 0 {
			return fs.SkipAll
		}
		return nil
	})
}
