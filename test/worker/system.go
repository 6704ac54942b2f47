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
	release  = "trixie"
	packages = "crun,containernetworking-plugins,nfs-common,udev,netbase,iptables,nftables,conntrack,kmod,iproute2,mount,procps,e2fsprogs,xfsprogs,btrfs-progs,dmsetup,attr,busybox-static,fio"
)

// HostPackages maps each program that this package runs on the host to its Debian package.
var HostPackages = map[string]string{
	"qemu-system-x86_64": "qemu-system-x86", "qemu-img": "qemu-utils", "mmdebstrap": "mmdebstrap",
	"mke2fs": "e2fsprogs", "ip": "iproute2", "depmod": "kmod", "xz": "xz-utils",
}

// System is what the workers boot from.
type System struct {
	Platform
	// Root is the directory of the disk that all share, and Kernels has that of each one's kernel.
	Root    string
	Kernels map[Worker]string
	// Programs go into each one's /state.
	Programs []string
}

// Busybox returns the path of a static busybox.
func (s System) Busybox() string { return filepath.Join(s.Root, "root/usr/bin/busybox") }

// PrepareSystem builds what the cache lacks.
func PrepareSystem(ctx context.Context, platform Platform) (s System, err error) {
	if runtime.GOARCH != "amd64" {
		return s, errors.Errorf("workers need an amd64 host, and this is %s", runtime.GOARCH)
	}
	s = System{Platform: platform, Kernels: map[Worker]string{}}
	if s.Root, err = prepareRoot(ctx); err != nil {
		return s, err
	}
	for _, w := range All {
		if s.Kernels[w], err = prepareKernel(ctx, platform.Linux.Of(w), s.Busybox()); err != nil {
			return s, err
		}
	}
	s.Programs, err = buildPrograms(ctx, platform.Network)
	return s, err
}

func prepareRoot(ctx context.Context) (string, error) {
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
	recipe := sha256.Sum256([]byte(release + packages + assembleSystem + version))
	dir, err := tools.Cached(ctx, fmt.Sprintf("worker-%x", recipe[:6]), func(dir string) error {
		if err := debian.Bootstrap(ctx, release, filepath.Join(dir, "root"), "--variant=essential", "--include="+packages); err != nil {
			return err
		}
		return runScript(ctx, dir, assembleSystem, kubelet, proxy)
	})
	return dir, errors.Wrap(err, "build the workers' system")
}

// buildPrograms compiles the container runtime, and what the network runs.
func buildPrograms(ctx context.Context, network Network) (paths []string, err error) {
	type build struct {
		module          string
		packages, names []string
	}
	for _, b := range append([]build{{tools.Module("containerd"), []string{"tool"}, []string{"containerd", "containerd-shim-runc-v2", "ctr"}}}, map[Network][]build{
		// Go names kube-network-policies after its package, "cmd".
		Flannel:  {{tools.Module("flannel"), []string{".", "tool"}, []string{"flannel", "cmd"}}},
		SocketLB: {{tools.RepositoryRoot(), []string{"./test/worker/socket-lb"}, []string{"socket-lb"}}},
	}[network]...) {
		dir, err := tools.BuildGo(ctx, b.module, b.packages...)
		if err != nil {
			return nil, err
		}
		for _, name := range b.names {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths, nil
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
