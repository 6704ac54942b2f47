package store

import (
	"encoding/json"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
)

// A mark is a root-layout disk's state, in an extended attribute of its root. Unlike the state file, it stays whatever clients do to files.
// Its name ends in the identity. NFS shows no trusted attribute, but only the kernel engine is privileged enough to use one.
const trustedMark, userMark = "trusted.nfsrwx.", "user.nfsrwx."

func (d *Disk) readMark(identity string) (state, bool) {
	content := make([]byte, maxStateSize)
	for _, prefix := range []string{trustedMark, userMark} {
		var s state
		size, err := unix.Fgetxattr(int(d.lock.Fd()), prefix+identity, content)
		if err == nil && json.Unmarshal(content[:size], &s) == nil && s.Identity == identity && s.Layout == serverapi.LayoutRoot {
			return s, true
		}
	}
	return state{}, false
}

// writeMark replaces any other volume's. Without a mark, the state file counts.
func (d *Disk) writeMark(identity string, content []byte) {
	err := unix.Fsetxattr(int(d.lock.Fd()), trustedMark+identity, content, 0)
	if err != nil {
		err = unix.Fsetxattr(int(d.lock.Fd()), userMark+identity, content, 0)
	}
	if err != nil {
		klog.ErrorS(nil, "Cannot mark the disk with an extended attribute", "cause", err.Error())
		return
	}
	for _, name := range d.marks() {
		if !strings.HasSuffix(name, identity) {
			_ = unix.Fremovexattr(int(d.lock.Fd()), name) // Our own outranks one that stays.
		}
	}
}

func (d *Disk) marks() []string {
	names := make([]byte, maxStateSize)
	size, _ := unix.Flistxattr(int(d.lock.Fd()), names)
	return slices.DeleteFunc(strings.Split(string(names[:max(size, 0)]), "\x00"), func(name string) bool {
		return !strings.HasPrefix(name, trustedMark) && !strings.HasPrefix(name, userMark)
	})
}
