// Package debian installs Debian's packages on the host and makes Debian root filesystems.
package debian

import (
	"context"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/test/proc"
)

// Require installs the packages of those programs that are not on PATH. The map is from program to package.
func Require(ctx context.Context, packages map[string]string) error {
	var missing []string
	for _, program := range slices.Sorted(maps.Keys(packages)) {
		if _, err := exec.LookPath(program); err != nil {
			missing = append(missing, packages[program])
		}
	}
	if len(missing) == 0 {
		return nil
	}
	if _, err := exec.LookPath("apt-get"); err != nil || os.Geteuid() != 0 {
		return errors.Errorf("install these packages first (only root on Debian gets them automatically): %s", strings.Join(missing, " "))
	}
	if err := proc.Run(ctx, "apt-get", "update", "-qq"); err != nil {
		return err
	}
	// An interrupted dpkg would leave the host's packages half configured.
	install := proc.Command(context.WithoutCancel(ctx), "apt-get",
		append([]string{"install", "-qq", "--no-install-recommends", "-o", "DPkg::Lock::Timeout=120"}, missing...)...)
	install.Env = append(os.Environ(), "DEBIAN_FRONTEND=noninteractive")
	_, err := proc.Output(install)
	return err
}

// Bootstrap makes a root filesystem of a Debian release, without documentation or translations.
// The target is a directory or a .tar file; options go to mmdebstrap.
func Bootstrap(ctx context.Context, release, target string, options ...string) error {
	if err := Require(ctx, map[string]string{"mmdebstrap": "mmdebstrap"}); err != nil {
		return err
	}
	args := slices.Concat([]string{"mmdebstrap", "--quiet",
		"--dpkgopt=force-unsafe-io",
		"--dpkgopt=path-exclude=/usr/share/doc/*", "--dpkgopt=path-include=/usr/share/doc/*/copyright",
		"--dpkgopt=path-exclude=/usr/share/man/*", "--dpkgopt=path-exclude=/usr/share/info/*",
		"--dpkgopt=path-exclude=/usr/share/locale/*",
	}, options, []string{release, target})
	if os.Geteuid() == 0 {
		// In a mount namespace of its own, its mounts of /proc, /sys and /dev cannot outlive an interruption.
		args = append([]string{"unshare", "--mount"}, args...)
	}
	return proc.Run(ctx, args[0], args[1:]...)
}
