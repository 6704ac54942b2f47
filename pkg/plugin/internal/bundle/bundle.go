// Package bundle gathers what a bug report needs into one archive, and leaves keys and secrets out.
package bundle

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/printers"
	"k8s.io/client-go/kubernetes/scheme"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
)

// Bundle is a report's files.
type Bundle struct {
	// Missing says what could not be read.
	Missing []string

	files map[string]*bytes.Buffer
	// printed holds the objects that are in a file, as several volumes can lead to one.
	printed map[string]bool
	kinds   *runtime.Scheme
}

// New returns an empty Bundle.
func New() (*Bundle, error) {
	b := &Bundle{files: map[string]*bytes.Buffer{}, printed: map[string]bool{}, kinds: runtime.NewScheme()}
	builder := runtime.NewSchemeBuilder(scheme.AddToScheme, snapshotv1.AddToScheme)
	return b, errors.Wrap(builder.AddToScheme(b.kinds), "list the kinds of object")
}

// File returns the writer of a file, which it makes if need be.
func (b *Bundle) File(name string) io.Writer {
	if b.files[name] == nil {
		b.files[name] = &bytes.Buffer{}
	}
	return b.files[name]
}

// failed notes an error, if there is one. A report is most needed when something cannot be read.
func (b *Bundle) failed(err error, what string) bool {
	if note := fmt.Sprintf("%s: %v", what, err); err != nil && !slices.Contains(b.Missing, note) {
		b.Missing = append(b.Missing, note)
	}
	return err != nil
}

// add appends an object to objects/<file>.yaml, without what may be secret.
func (b *Bundle) add(file string, o object) {
	if id := string(o.GetUID()); !b.printed[id] {
		b.printed[id] = true
		out := b.File("objects/" + file + ".yaml")
		fmt.Fprintln(out, "---")
		b.failed(printers.NewTypeSetter(b.kinds).ToPrinter(&printers.YAMLPrinter{}).PrintObj(redacted(o), out), "print "+o.GetName())
	}
}

// Write writes a gzipped tar whose files are in one directory.
func (b *Bundle) Write(out io.Writer, directory string) error {
	zipped := gzip.NewWriter(out)
	archive := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(b.files)) {
		content := redactedText(b.files[name].Bytes())
		if err := archive.WriteHeader(&tar.Header{Name: path.Join(directory, name), Mode: 0o600, Size: int64(len(content)), ModTime: time.Now()}); err != nil {
			return err
		}
		if _, err := archive.Write(content); err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return zipped.Close()
}
