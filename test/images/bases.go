package images

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/test/debian"
	"github.com/nfsrwx/nfsrwx/test/proc"
	"github.com/nfsrwx/nfsrwx/test/tools"
)

const (
	officialDebian = "docker.io/library/debian:13-slim"
	localDebian    = "localhost/nfsrwx-debian:13-"
	localGo        = "localhost/nfsrwx-host-go:1"
)

// baseFlags gives the Dockerfile base images that need no registry. Its Go image is a stand-in, into
// which the host's toolchain and caches are mounted, so that nothing is downloaded or compiled twice.
func baseFlags(ctx context.Context, image Image, arch string) ([]string, error) {
	native, err := debianImage(ctx, runtime.GOARCH)
	if err != nil {
		return nil, err
	}
	target := native
	if image.Target == serverTarget {
		if err := requireEmulator(arch); err != nil {
			return nil, err
		}
		if target, err = debianImage(ctx, arch); err != nil {
			return nil, err
		}
	}
	if archOf(ctx, localGo) == "" {
		err := derive(ctx, localGo, native, "", "--env=PATH=/host/go/bin:/usr/bin:/bin",
			"--env=GOMODCACHE=/host/modules", "--env=GOCACHE=/host/cache", "--env=GOPROXY=off", "--env=GOTOOLCHAIN=local")
		if err != nil {
			return nil, err
		}
	}
	host, err := prepareHostGo(ctx, image.Dir)
	if err != nil {
		return nil, err
	}
	return []string{
		// buildah 1.28 leaves this unset in a FROM line.
		"--build-arg=BUILDPLATFORM=linux/" + runtime.GOARCH,
		"--build-arg=GO_IMAGE=" + localGo, "--build-arg=DEBIAN_IMAGE=" + target,
		"--volume=" + host.Root + ":/host/go:ro",
		"--volume=" + host.Modules + ":/host/modules:ro",
		"--volume=" + host.Cache + ":/host/cache",
	}, nil
}

type goDirs struct {
	Root    string `json:"GOROOT"`
	Modules string `json:"GOMODCACHE"`
	Cache   string `json:"GOCACHE"`
}

// prepareHostGo downloads the modules that the commands import, and says where the host keeps Go's files.
func prepareHostGo(ctx context.Context, source string) (goDirs, error) {
	var dirs goDirs
	if err := proc.Run(ctx, "go", "-C", source, "list", "-deps", "./cmd/..."); err != nil {
		return dirs, err
	}
	if err := proc.Run(ctx, "go", "-C", tools.RegistrarModule(), "list", "-deps", "tool"); err != nil {
		return dirs, err
	}
	text, err := proc.Output(proc.Command(ctx, "go", "env", "-json", "GOROOT", "GOMODCACHE", "GOCACHE"))
	if err != nil {
		return dirs, err
	}
	err = json.Unmarshal([]byte(text), &dirs)
	return dirs, errors.Wrap(err, "parse the output of go env")
}

// debianImage returns the official image if the user has pulled it, else one made from Debian's packages.
func debianImage(ctx context.Context, arch string) (string, error) {
	name := localDebian + arch
	for _, candidate := range []string{officialDebian, name} {
		if archOf(ctx, candidate) == arch {
			return candidate, nil
		}
	}
	dir, err := os.MkdirTemp("", "nfsrwx-base-")
	if err != nil {
		return "", errors.WithStack(err)
	}
	defer os.RemoveAll(dir)
	root := filepath.Join(dir, "root.tar")
	err = debian.Bootstrap(ctx, "trixie", root, "--variant=minbase", "--architectures="+arch,
		// requireEmulator has checked already, and mmdebstrap's own check needs another package.
		"--skip=check/qemu",
		// As in the official image, installing a package must not start its service.
		`--customize-hook=printf '#!/bin/sh\nexit 101\n' >"$1/usr/sbin/policy-rc.d" && chmod +x "$1/usr/sbin/policy-rc.d"`,
		// mmdebstrap copies these from the host, and the image may be published.
		`--customize-hook=: >"$1/etc/hostname" && : >"$1/etc/resolv.conf"`)
	if err != nil {
		return "", errors.Wrapf(err, "make a base image (or run `buildah pull --arch %s %s`)", arch, officialDebian)
	}
	return name, derive(ctx, name, "scratch", root, "--arch="+arch, "--env=PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin")
}

// archOf returns the architecture of a stored image, or "" if there is no such image.
func archOf(ctx context.Context, name string) string {
	arch, err := buildahOutput(ctx, "inspect", "--type=image", "--format={{.OCIv1.Architecture}}", name)
	if err != nil {
		return ""
	}
	return arch
}

// derive stores an image made of another, the files of an optional archive, and `buildah config` settings.
func derive(ctx context.Context, name, from, archive string, settings ...string) error {
	const script = `name=$1 from=$2 archive=$3; shift 3
		container=$(buildah from --pull-never "$from")
		trap 'buildah rm "$container"' EXIT
		[ -z "$archive" ] || buildah add "$container" "$archive" /
		buildah config "$@" "$container"
		buildah commit --quiet "$container" "$name"`
	return proc.Run(ctx, "bash", append([]string{"-ec", script, "derive", name, from, archive}, settings...)...)
}
