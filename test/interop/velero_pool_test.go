//go:build e2e

package interop_test

import (
	"context"
	"strings"
	"testing"

	"github.com/pkg/errors"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nfsrwx/nfsrwx/test/harness"
	"github.com/nfsrwx/nfsrwx/test/scenario"
)

// Each way backs up what the one before has restored. In the first, the pool holds nothing but a snapshot for a while.
func TestVeleroRestoresAPooledVolume(t *testing.T) {
	v := newVelero(t)
	v.install()
	s := scenario.New(t)
	s.PoolSize, s.Provisioner = "8Gi", scenario.CSI
	pool := s.Volume("data").ServerName
	a, name := newApp(t, s, "data"), s.Namespace.Name
	awaitGone := func(what string, args ...string) {
		a.Await(what+" to go", func(context.Context) error {
			if left := a.Kubectl(args...); strings.Contains(left, pool) {
				return errors.New(left)
			}
			return nil
		})
	}
	destroy := func() {
		a.Kubectl("delete", "namespace", name)
		awaitGone("the volumes", "get", "pv", `-o=jsonpath={.items[*].metadata.annotations.nfsrwx\.io/server-name}`)
	}
	for _, way := range []struct{ name, flag string }{{"snapshot", "--snapshot-move-data=false"}, {"mover", "--snapshot-move-data"}, {"files", "--default-volumes-to-fs-backup"}} {
		a.change()
		v.create("backup", "pooled-"+way.name, "--include-namespaces="+name, way.flag)
		destroy()
		v.restore("pooled-" + way.name)
		require.Equal(t, a.files, a.in(name, list), way.name)
		assert.Empty(t, a.Kubectl("get", "events", "--field-selector=type=Warning,source=nfsrwx", "-o=jsonpath={.items[*].message}"))
	}
	destroy()
	require.NotEmpty(t, a.Kubectl("get", "pvc", pool, "--namespace="+harness.DaemonNamespace), "it has the first backup's snapshot")
	v.run("backup", "delete", "pooled-snapshot", "--confirm")
	awaitGone("the pool", "get", "pv")
}
