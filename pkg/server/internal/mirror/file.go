package mirror

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"
	"golang.org/x/sys/unix"
)

// copyFile takes anything but a directory. The names of one version of a file get one copy.
func (m *Mirror) copyFile(from, to string, source *unix.Stat_t) error {
	var link string
	if source.Nlink > 1 {
		link = fmt.Sprint(m.links, "/", source.Ino, "-", source.Ctim.Nano())
		if err := unix.Link(link, to); !errors.Is(err, unix.ENOENT) {
			return err
		}
		// After that, a further version has another time.
		if age := time.Since(time.Unix(source.Ctim.Unix())); age.Abs() < tick {
			time.Sleep(2 * tick)
		}
	}
	if err := m.copyContent(from, to, source); err != nil {
		return err
	}
	if err := copyAttributes(from, to, source); err != nil || link == "" {
		return err
	}
	// The name may have passed to another file meanwhile, which must not stand for this one's other names.
	var now unix.Stat_t
	if err := unix.Lstat(from, &now); err != nil || now.Ino != source.Ino || now.Ctim != source.Ctim {
		return err
	}
	return unix.Link(to, link)
}

func (m *Mirror) copyContent(from, to string, source *unix.Stat_t) error {
	switch kind := source.Mode & unix.S_IFMT; {
	case kind == unix.S_IFLNK:
		target, err := os.Readlink(from)
		if errors.Is(err, unix.EINVAL) {
			return unix.ENOENT
		} else if err != nil {
			return err
		}
		return unix.Symlink(target, to)
	case kind != unix.S_IFREG || source.Size == 0:
		return unix.Mknod(to, kind|0o600, int(source.Rdev))
	}
	original, opened, err := open(from, unix.O_RDONLY)
	if err != nil {
		return err
	}
	defer original.Close()
	if opened.Mode&unix.S_IFMT != unix.S_IFREG {
		return unix.ENOENT
	}
	made, _, err := open(to, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL)
	if err != nil {
		return err
	}
	return cmp.Or(m.clone(made, original), made.Close())
}

// copyAttributes sets the owner first, as that clears the set-user-ID bit and capabilities.
func copyAttributes(from, to string, source *unix.Stat_t) error {
	err := cmp.Or(unix.Lchown(to, int(source.Uid), int(source.Gid)), copyExtended(from, to))
	if err == nil && source.Mode&unix.S_IFMT != unix.S_IFLNK {
		err = unix.Chmod(to, source.Mode&^unix.S_IFMT)
	}
	return cmp.Or(err, unix.UtimesNanoAt(unix.AT_FDCWD, to, []unix.Timespec{source.Atim, source.Mtim}, unix.AT_SYMLINK_NOFOLLOW))
}

// copyExtended also removes those that the copy has inherited from its directory's ACL.
func copyExtended(from, to string) error {
	wanted, err := listExtended(from)
	if err != nil {
		return err
	}
	present, err := listExtended(to)
	for _, name := range present {
		if !slices.Contains(wanted, name) {
			err = cmp.Or(err, unix.Lremovexattr(to, name))
		}
	}
	for _, name := range wanted {
		value := make([]byte, maxExtended)
		if size, readErr := unix.Lgetxattr(from, name, value); readErr == nil {
			err = cmp.Or(err, unix.Lsetxattr(to, name, value[:size], 0))
		} else if !errors.Is(readErr, unix.ENODATA) {
			return readErr
		}
	}
	return err
}

// maxExtended is Linux's limit on one value, and on a list of names.
const maxExtended = 64 << 10

// listExtended leaves out those that NFS does not show: XFS's second names for ACLs, and the node's own label.
func listExtended(path string) ([]string, error) {
	size, err := unix.Llistxattr(path, nil)
	if size <= 0 {
		return nil, err
	}
	names := make([]byte, maxExtended)
	if size, err = unix.Llistxattr(path, names); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(strings.Split(string(names[:size]), "\x00"), func(name string) bool {
		return name == "" || name == "security.selinux" || strings.HasPrefix(name, "trusted.")
	}), nil
}
