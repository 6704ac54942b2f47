// Package tools finds or installs the programs that the tests and the Makefile run.
package tools

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/test/proc"
)

// Path returns the location of a program: on PATH if that copy is of a compatible version, else in the
// user's cache, where it is installed from conda-forge or, without conda, from its project's release.
func Path(ctx context.Context, name string) (string, error) {
	for _, t := range catalog() {
		if t.name == name {
			path, err := t.locate(ctx)
			return path, errors.Wrapf(err, "install %s %s", t.name, t.version)
		}
	}
	return "", errors.Errorf("no version of %q is pinned in test/tools", name)
}

func (t tool) locate(ctx context.Context) (string, error) {
	if path, err := exec.LookPath(t.name); err == nil {
		version, err := proc.Output(proc.Command(ctx, path, t.versionArgs...))
		if err == nil && strings.Contains(version, t.compatible) {
			return path, nil
		}
	}
	dir, err := Cached(ctx, filepath.Join("tools", t.name+"-"+t.version), func(dir string) error {
		if _, err := exec.LookPath("apt-get"); err == nil && len(t.debianPackages) > 0 {
			return t.unpackFromDebian(ctx, dir)
		}
		for _, manager := range []string{"micromamba", "conda"} {
			if path, err := exec.LookPath(manager); err == nil && t.condaPackage != "" {
				return t.installWithConda(ctx, path, filepath.Join(dir, t.name))
			}
		}
		if t.url == "" {
			return errors.Errorf("put it on PATH, or install micromamba, which finds it as the package %s", t.condaPackage)
		}
		return t.download(ctx, filepath.Join(dir, t.name))
	})
	return filepath.Join(dir, t.name), err
}

func (t tool) installWithConda(ctx context.Context, manager, destination string) error {
	// Several tools come in one package, and conda's environments cannot be moved once made.
	dir, err := Cached(ctx, filepath.Join("conda", t.condaPackage+"-"+t.version), func(dir string) error {
		return proc.Run(ctx, manager, "create", "--quiet", "--yes", "--prefix", filepath.Join(dir, "env"),
			"--override-channels", "--channel", "conda-forge", t.condaPackage+"="+t.version)
	})
	if err != nil {
		return err
	}
	program := filepath.Join(dir, "env", "bin", t.name)
	if _, err := os.Stat(program); err != nil {
		return errors.WithStack(err)
	}
	return errors.WithStack(os.Symlink(program, destination))
}

// unpackFromDebian installs nothing, and keeps apt's lists to itself, so it needs no root. The version is the distribution's.
func (t tool) unpackFromDebian(ctx context.Context, dir string) error {
	const script = `cd "$1"; name=$2; shift 2; mkdir -p work/lists/partial; cd work
		apt() { apt-get -qq -o Dir::State::lists="$PWD/lists" -o Dir::Cache="$PWD" -o APT::Sandbox::User="$(id -un)" "$@"; }
		apt update
		for package; do ! apt download "$package" || break; done
		dpkg-deb --extract ./*.deb root
		mv "root/usr/bin/$name" ..; cd ..; rm -r work`
	return proc.Run(ctx, "sh", append([]string{"-ec", script, "sh", dir, t.name}, t.debianPackages...)...)
}
