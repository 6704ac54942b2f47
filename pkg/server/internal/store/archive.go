package store

import (
	"archive/tar"
	"bytes"
	"cmp"
	"io"
	"os"
	"strings"

	"github.com/pkg/errors"
)

// maxArchiveSize is room for thousands of clients.
const maxArchiveSize = 8 << 20

// boundedBuffer keeps a file that a tenant has planted among the records from filling the pod's memory.
type boundedBuffer struct{ content []byte }

func (b *boundedBuffer) Write(more []byte) (int, error) {
	if len(b.content)+len(more) > maxArchiveSize {
		return 0, errors.Errorf("the records exceed %d MiB", maxArchiveSize>>20)
	}
	b.content = append(b.content, more...)
	return len(more), nil
}

func pack(directory *os.Root) ([]byte, error) {
	var archive boundedBuffer
	writer := tar.NewWriter(&archive)
	err := cmp.Or(writer.AddFS(directory.FS()), writer.Close())
	return archive.content, err
}

// unpack trusts nothing, as a tenant may have written the archive. The engine follows links, so each must lead to its own neighbour.
func unpack(archive []byte, directory string) error {
	root, err := os.OpenRoot(directory)
	if err != nil {
		return err
	}
	defer root.Close()
	room := int64(len(archive))
	for reader := tar.NewReader(bytes.NewReader(archive)); err == nil; {
		var entry *tar.Header
		switch entry, err = reader.Next(); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
		case entry.Typeflag == tar.TypeDir:
			err = root.Mkdir(strings.TrimSuffix(entry.Name, "/"), 0o700)
		case entry.Typeflag == tar.TypeSymlink && !strings.Contains(entry.Linkname, "/") && entry.Linkname != "..":
			err = root.Symlink(entry.Linkname, entry.Name)
		// Sparse files can claim more than the archive holds.
		case entry.Typeflag == tar.TypeReg && entry.Size <= room:
			room -= entry.Size
			var content []byte
			if content, err = io.ReadAll(reader); err == nil {
				err = root.WriteFile(entry.Name, content, 0o600)
			}
		default:
			err = errors.Errorf("%.80q is no record", entry.Name)
		}
	}
	return err
}
