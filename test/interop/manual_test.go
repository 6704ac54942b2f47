//go:build e2e

package interop_test

import (
	"strings"
	"testing"

	"github.com/nfsrwx/nfsrwx/test/harness"
	"github.com/nfsrwx/nfsrwx/test/manual"
)

func TestVeleroAsTheManualSays(t *testing.T) {
	v := newVelero(t)
	v.install()
	terminal := manual.NewTerminal(t, v.cluster.Kubeconfig, v.programs)
	t.Cleanup(func() { terminal.Run(t, "kubectl delete namespace team team-copy --ignore-not-found") })
	for _, step := range manual.Read(t, "docs/getting-started/first-volume.md").Steps {
		terminal.Run(t, strings.ReplaceAll(step.Command, "busybox:1.37", harness.ClientImage))
	}
	terminal.Follow(t, "docs/tasks/back-up.md")
}
