package store

import (
	"crypto/rand"
	"strconv"

	"golang.org/x/sys/unix"
	"k8s.io/klog/v2"
)

// The reserve holds back blocks and inodes for the client records. It is in
// pieces because clients take whatever is released, and the disk may still be
// full at the next start.
const (
	reserveDirectory = "reserve"
	reservePieces    = 16
	pieceSize        = 128 << 10
)

// balanceReserve releases pieces until there is room, or replaces missing ones if there is plenty.
func (d *Disk) balanceReserve() {
	reserve, err := openDirectory(d.root, true, stateDirectory, reserveDirectory)
	if err != nil {
		klog.ErrorS(nil, "Cannot keep a reserve on the disk", "cause", err.Error())
		return
	}
	defer reserve.Close()
	if !d.hasRoom() {
		for piece := range reservePieces {
			if reserve.Remove(strconv.Itoa(piece)) == nil && d.hasRoom() {
				klog.InfoS("The disk is full; released part of the reserve", "piecesLeft", reservePieces-piece-1)
				return
			}
		}
		return
	}
	for piece := range reservePieces {
		name := strconv.Itoa(piece)
		if info, err := reserve.Lstat(name); err == nil && info.Size() == pieceSize {
			continue
		}
		if !d.hasPlenty() || createFile(reserve, name, filler(pieceSize), false) != nil {
			return
		}
	}
}

func (d *Disk) hasPlenty() bool {
	var usage unix.Statfs_t
	if unix.Fstatfs(int(d.lock.Fd()), &usage) != nil {
		return false
	}
	// Some filesystems have no fixed number of inodes, and report none.
	return usage.Bavail*uint64(usage.Bsize) > 2*reservePieces*pieceSize && (usage.Files == 0 || usage.Ffree > 2*reservePieces)
}

// tryWriting makes two files, as a database and its journal do. Free-space figures would miss a quota.
func (d *Disk) tryWriting() bool {
	directory, err := openDirectory(d.root, true, stateDirectory)
	if err != nil {
		return false
	}
	defer directory.Close()
	names := []string{"trial-1", "trial-2"}
	defer func() {
		for _, name := range names {
			_ = directory.Remove(name)
		}
	}()
	for _, name := range names {
		if createFile(directory, name, filler(pieceSize/2), false) != nil {
			return false
		}
	}
	return true
}

// filler is random so that it takes space on a filesystem that compresses.
func filler(size int) []byte {
	content := make([]byte, size)
	_, _ = rand.Read(content) // It never fails.
	return content
}
