package worker

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/test/debian"
	"github.com/nfsrwx/nfsrwx/test/proc"
	"github.com/nfsrwx/nfsrwx/test/tools"
)

//go:embed scripts/assemble-system
var assembleSystem string

const (
	release  = "bookworm"
	packages = "containerd,runc,containernetworking-plugins,nfs-common,netbase,iptables,conntrack,kmod,iproute2,mount,procps,e2fsprogs,xfsprogs,dmsetup,attr,busybox-static,fio"

	// The kernel is only unpacked: installing it would build an initrd that we do not use.
	fetchKernel = `mkdir "$1/kernel" && cd "$1/kernel" && export APT_CONFIG="$MMDEBSTRAP_APT_CONFIG" &&
		apt-get download "$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends: linux-image/ {print $2}')"`
)

// HostPackages maps each program that this package runs on the host to its Debian package.
var HostPackages = map[string]string{
	"qemu-system-x86_64": "qemu-system-x86", "qemu-img": "qemu-utils", "mmdebstrap": "mmdebstrap",
	"mke2fs": "e2fsprogs", "ip": "iproute2",
}

// System is the directory that holds what every worker boots from: a kernel, an initrd and a root disk.
type System string

// Busybox returns the path of a static busybox.
func (s System) Busybox() string { return s.file("root/usr/bin/busybox") }

func (s System) file(name string) string { return filepath.Join(string(s), name) }

// PrepareSystem builds the system unless the cache has it.
func PrepareSystem(ctx context.Context) (System, error) {
	if runtime.GOARCH != "amd64" {
		return "", errors.Errorf("workers need an amd64 host, and this is %s", runtime.GOARCH)
	}
	kubelet, err := tools.Path(ctx, "kubelet")
	if err != nil {
		return "", err
	}
	proxy, err := tools.Path(ctx, "kube-proxy")
	if err != nil {
		return "", err
	}
	version, err := proc.Output(proc.Command(ctx, kubelet, "--version"))
	if err != nil {
		return "", err
	}
	recipe := sha256.Sum256([]byte(release + packages + fetchKernel + assembleSystem + version))
	dir, err := tools.Cached(ctx, fmt.Sprintf("worker-%x", recipe[:6]), func(dir string) error {
		err := debian.Bootstrap(ctx, release, filepath.Join(dir, "root"),
			"--variant=essential", "--include="+packages, "--customize-hook="+fetchKernel)
		if err != nil {
			return err
		}
		return runScript(ctx, dir, assembleSystem, kubelet, proxy)
	})
	return System(dir), errors.Wrap(err, "build the workers' system")
}

// runScript runs a script in dir, in namespaces that take its mounts and processes with them when it ends.
func runScript(ctx context.Context, dir, script string, args ...string) error {
	path := filepath.Join(dir, "script")
	if err := os.WriteFile(path, []byte(script), 0o600); err != nil {
		return errors.WithStack(err)
	}
	defer os.Remove(path)
	cmd := proc.Command(ctx, "unshare", append([]string{"--mount", "--net", "--pid", "--kill-child", "bash", path}, args...)...)
	cmd.Dir = dir
	// unshare ignores SIGTERM, and nothing here needs a chance to tidy up.
	cmd.Cancel = func() error { return cmd.Process.Kill() }
	_, err := proc.Output(cmd)
	return err
}
