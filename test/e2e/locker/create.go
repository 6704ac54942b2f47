package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
)

// startCreating returns a step that makes the next of the files 1, 2, 3…, each holding its
// number, as a database does: write under another name, fsync, rename, and fsync the directory.
func startCreating(directory string) func(*os.File) error {
	count := 0
	return func(*os.File) error {
		count++
		name := filepath.Join(directory, strconv.Itoa(count))
		file, err := os.Create(name + ".new")
		if err != nil {
			return err
		}
		_, err = fmt.Fprintln(file, count)
		if err := cmp.Or(err, file.Sync(), file.Close()); err != nil {
			return err
		}
		// A rename whose reply died with the server is sent again, and then finds its work done.
		if err := os.Rename(file.Name(), name); err != nil && !os.IsNotExist(err) {
			return err
		}
		parent, err := os.Open(directory)
		if err != nil {
			return err
		}
		return cmp.Or(parent.Sync(), parent.Close())
	}
}
