package tools

import (
	"os"
	"path/filepath"
)

// RepositoryRoot returns the nearest directory at or above the working directory that has a go.mod.
// It does not use this file's path, which -trimpath removes.
func RepositoryRoot() string {
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	panic("the working directory is not inside the nfsrwx repository")
}
