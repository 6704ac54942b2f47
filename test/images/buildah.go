package images

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/test/proc"
)

// buildah never pulls, so it works where no registry can be reached; see bases.go.
type buildah struct{}

func (buildah) String() string { return "buildah" }

func (buildah) Build(ctx context.Context, image Image, arch string) (string, error) {
	// Chroot isolation and the host's network need neither a container runtime nor network plugins.
	args := []string{"build", "--layers", "--pull-never", "--isolation=chroot", "--network=host",
		"--platform=linux/" + arch, "--target=" + image.Target, "--tag=" + image.QualifiedName()}
	if image.compiles {
		bases, err := baseFlags(ctx, image, arch)
		if err != nil {
			return "", err
		}
		args = append(args, bases...)
	}
	if err := proc.Run(ctx, "buildah", append(args, image.Dir)...); err != nil {
		return "", err
	}
	return buildahOutput(ctx, "inspect", "--type=image", "--format={{.FromImageID}}", image.QualifiedName())
}

func (buildah) Save(ctx context.Context, image Image, archive string) error {
	return proc.Run(ctx, "buildah", "push", "--quiet", image.QualifiedName(), "docker-archive:"+archive+":"+image.QualifiedName())
}

func (b buildah) Push(ctx context.Context, image Image, archs []string, destination string) (err error) {
	list := "localhost/nfsrwx-list:" + rand.Text()
	if err := proc.Run(ctx, "buildah", "manifest", "create", list); err != nil {
		return err
	}
	defer func() {
		if removal := proc.Run(context.WithoutCancel(ctx), "buildah", "manifest", "rm", list); err == nil {
			err = removal
		}
	}()
	for _, arch := range archs {
		id, err := b.Build(ctx, image, arch)
		if err != nil {
			return err
		}
		if err := proc.Run(ctx, "buildah", "manifest", "add", list, "containers-storage:"+id); err != nil {
			return err
		}
	}
	return proc.Run(ctx, "buildah", "manifest", "push", "--quiet", "--all", list, "docker://"+destination)
}

func buildahOutput(ctx context.Context, args ...string) (string, error) {
	output, err := proc.Output(proc.Command(ctx, "buildah", args...))
	return strings.TrimSpace(output), err
}

// requireEmulator explains, before a long download, why another architecture's packages would not install.
func requireEmulator(arch string) error {
	if arch == runtime.GOARCH {
		return nil
	}
	machine := map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[arch]
	if _, err := os.Stat(filepath.Join("/proc/sys/fs/binfmt_misc", "qemu-"+machine)); err != nil {
		return errors.Errorf("the server image for %s installs packages, which needs an emulator here: install qemu-user-static and binfmt-support", arch)
	}
	return nil
}
