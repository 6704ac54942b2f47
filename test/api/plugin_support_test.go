package api

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/nfsrwx/nfsrwx/test/cluster"
	"github.com/nfsrwx/nfsrwx/test/proc"
)

// pluginBinary is built beside the daemon's, by the first test that needs it.
var pluginBinary = sync.OnceValues(func() (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Minute)
	defer cancel()
	path := filepath.Join(filepath.Dir(binary), "kubectl-nfsrwx")
	build := proc.Command(ctx, "go", "build", "-trimpath", "-o", path, "./cmd/kubectl-nfsrwx")
	build.Dir, build.Env = cluster.RepositoryRoot(), append(os.Environ(), "CGO_ENABLED=0")
	_, err := proc.Output(build)
	return path, err
})

// pluginRun is one run of the plugin. Its output may be read once it has ended.
type pluginRun struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr bytes.Buffer
}

// pluginCommand runs as the administrator, in the tenant's namespace, unless args say otherwise.
func (tn *tenant) pluginCommand(args ...string) *pluginRun {
	tn.t.Helper()
	path, err := pluginBinary()
	require.NoError(tn.t, err)
	ctx, cancel := context.WithTimeout(tn.ctx, guard)
	tn.t.Cleanup(cancel)
	run := &pluginRun{t: tn.t, Cmd: proc.Command(ctx, path, append([]string{"--kubeconfig=" + tn.Kubeconfig, "-n", tn.namespace}, args...)...)}
	run.Stdout, run.Stderr = &run.stdout, &run.stderr
	return run
}

func (tn *tenant) plugin(args ...string) *pluginRun {
	tn.t.Helper()
	run := tn.pluginCommand(args...)
	require.NoError(tn.t, run.Start())
	return run
}

// exits waits for the run to end with a code, checks that it said each of the parts, and returns its standard output.
func (r *pluginRun) exits(code int, parts ...string) string {
	r.t.Helper()
	_ = r.Wait() // The exit code tells.
	r.t.Logf("$ kubectl nfsrwx %s\n%s%s", strings.Join(r.Args[1:], " "), &r.stderr, &r.stdout)
	require.Equal(r.t, code, r.ProcessState.ExitCode())
	for _, part := range parts {
		assert.Contains(r.t, r.stderr.String()+r.stdout.String(), part)
	}
	return r.stdout.String()
}

// pluginDocument spells the promised JSON out again, so that a renamed field fails a test.
type pluginDocument struct {
	APIVersion, Kind string
	Missing          []string
	Items            []struct {
		Namespace, Name, State, Message, Reason, FormerClaim, Result, Check, Subject string

		Fault         bool
		CapacityBytes int64
		Usage         *struct{ UsedBytes, FreeBytes int64 }
		Volume, Disk  struct{ Name, ReclaimPolicy string }
		Backend       struct{ Name, Layout string }
		Server        struct{ Pod struct{ Name, Node string } }
		Pods          []struct{ Name string }
	}
}

func (r *pluginRun) document(code int) pluginDocument {
	r.t.Helper()
	var document pluginDocument
	require.NoError(r.t, json.Unmarshal([]byte(r.exits(code)), &document))
	assert.Equal(r.t, "nfsrwx.io/v1", document.APIVersion)
	return document
}

// pluginProxy returns the flag that sends the plugin's requests to the control plane, but for those that answer takes.
func (tn *tenant) pluginProxy(answer func(http.ResponseWriter, *http.Request) bool) string {
	tn.t.Helper()
	target, err := url.Parse(tn.Config.Host)
	require.NoError(tn.t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	proxy.Transport, err = rest.TransportFor(tn.Config)
	require.NoError(tn.t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !answer(w, r) {
			proxy.ServeHTTP(w, r)
		}
	}))
	tn.t.Cleanup(server.Close)
	path := filepath.Join(tn.t.TempDir(), "kubeconfig")
	require.NoError(tn.t, cluster.WriteKubeconfig(path, server.URL, nil, ""))
	return "--kubeconfig=" + path
}

func isWrite(r *http.Request) bool {
	return request{method: r.Method, path: r.URL.Path, dryRun: r.URL.Query().Has("dryRun")}.writes()
}

// writingNothing returns the flag under which a write fails the test.
func (tn *tenant) writingNothing() string {
	return tn.pluginProxy(func(_ http.ResponseWriter, r *http.Request) bool {
		return !assert.False(tn.t, isWrite(r), "%s %s", r.Method, r.URL.Path)
	})
}

// asTenant returns the flag that leaves the plugin with rights in the tenant's namespace alone.
func (tn *tenant) asTenant() string {
	tn.kubectl("create", "role", "-n", tn.namespace, "reader", "--verb=get,list", "--resource=pvc,pods,events")
	tn.kubectl("create", "rolebinding", "-n", tn.namespace, "reader", "--role=reader", "--user="+tn.namespace)
	tn.await("the rights hold", func() bool {
		_, err := tn.Kubectl(tn.ctx, "get", "pvc", "-n", tn.namespace, "--as="+tn.namespace)
		return err == nil
	})
	return "--as=" + tn.namespace
}

func called(name string) func(*claim) { return func(c *claim) { c.Name = name } }

func (tn *tenant) newVolumeCalled(name, class string) *claim {
	tn.t.Helper()
	c := tn.newClaim(class, called(name))
	tn.awaitBound(c)
	return c
}
