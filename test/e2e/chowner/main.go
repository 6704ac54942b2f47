// Command chowner gives a file 1,000 owners and groups of 1 to 10 digits, in a random order, and reads each back from the server.
package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"

	"github.com/pkg/errors"
	"golang.org/x/sys/unix"
)

func main() {
	const tries = 1000
	for try := range tries {
		if err := chown(os.Args[1], randomID(), randomID()); err != nil {
			fmt.Printf("try %d: %v\n", try+1, err)
			os.Exit(1)
		}
	}
	fmt.Println(tries, "exact")
}

// randomID never returns the largest value, which chown reads as "no change".
func randomID() uint32 {
	least := uint64(math.Pow10(rand.IntN(10)))
	return uint32(least + rand.Uint64N(min(10*least, math.MaxUint32)-least))
}

func chown(file string, uid, gid uint32) error {
	if err := os.Chown(file, int(uid), int(gid)); err != nil {
		return errors.Wrapf(err, "set %d:%d", uid, gid)
	}
	var status unix.Statx_t
	if err := unix.Statx(unix.AT_FDCWD, file, unix.AT_STATX_FORCE_SYNC, unix.STATX_BASIC_STATS, &status); err != nil {
		return errors.Wrap(err, "read the owner")
	}
	if status.Uid != uid || status.Gid != gid {
		return errors.Errorf("set %d:%d, and got %d:%d", uid, gid, status.Uid, status.Gid)
	}
	return nil
}
