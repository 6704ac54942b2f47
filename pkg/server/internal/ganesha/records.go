package ganesha

import (
	"context"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/store"
)

// Ganesha keeps a directory for each client, in a generation that each start makes anew.
// When a grace period ends, it points a link named after the host at the new generation.

// recordName matches a client's directory, and captures the name that the client gave itself.
var recordName = regexp.MustCompile(`^[^(]*-\(\d+:(.*)\)$`)

// Forget removes a client from the records, so that the grace period does not wait for it.
func (*Engine) Forget(_ context.Context, records *store.Records, dead serverapi.DeadClient) error {
	return errors.Wrap(forget(records.Directory(), dead), "edit the client records")
}

func forget(directory string, dead serverapi.DeadClient) error {
	return removeMatching(directory, "*/*", func(_ *os.Root, name string) bool {
		match := recordName.FindStringSubmatch(strings.ToLower(path.Base(name)))
		return match != nil && slices.ContainsFunc(dead.Globs(), func(glob string) bool {
			matches, _ := path.Match(glob, match[1]) // The globs are well formed.
			return matches
		})
	})
}

// tidyRecords removes the generations of starts that never got through their grace period.
func tidyRecords(directory string) error {
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	return removeMatching(directory, "*", func(root *os.Root, name string) bool {
		current, _ := root.Readlink(host)
		return name != host && name != current
	})
}

func removeMatching(directory, pattern string, unwanted func(root *os.Root, name string) bool) error {
	root, err := os.OpenRoot(directory)
	if err != nil {
		return err
	}
	defer root.Close()
	names, err := fs.Glob(root.FS(), pattern)
	if err != nil {
		return err
	}
	for _, name := range names {
		if unwanted(root, name) {
			if err := root.RemoveAll(name); err != nil {
				return err
			}
		}
	}
	return nil
}
