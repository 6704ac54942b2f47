package api

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/pkg/errors"
	"github.com/stretchr/testify/require"

	"github.com/nfsrwx/nfsrwx/test/proc"
)

// daemon is a running provisioner-nfs.
type daemon struct {
	*proc.Daemon
	process *exec.Cmd
	logFile string
	// lacksRights is set by a test that takes them away.
	lacksRights bool
}

// launch starts the daemon with the variables of the shipped Deployment but withNodePlugin, and then the given variables and flags.
func (p *plane) launch(settings ...string) (*daemon, error) {
	process := exec.CommandContext(context.Background(), cmp.Or(p.program, binary), "--listen-address=127.0.0.1:0", "-v=2")
	process.Env = []string{
		"OPENEBS_NAMESPACE=" + home, "POD_NAMESPACE=" + home, "OPENEBS_IO_KUBE_CONFIG=" + p.account,
		"OPENEBS_IO_NFS_SERVER_PRIORITY_CLASS=nfsrwx-server", "GORACE=atexit_sleep_ms=0",
	}
	for _, setting := range settings {
		if strings.HasPrefix(setting, "--") {
			process.Args = append(process.Args, setting)
		} else {
			process.Env = append(process.Env, setting)
		}
	}
	logFile := filepath.Join(p.Dir, "daemon-"+rand.Text()+".log")
	running, err := proc.Start(process, logFile)
	if err != nil {
		return nil, err
	}
	return &daemon{Daemon: running, process: process, logFile: logFile}, nil
}

// noElection lets a daemon work at once after its predecessor was killed.
const noElection = "LEADER_ELECTION_ENABLED=false"

func (tn *tenant) startDaemon(variables ...string) *daemon {
	tn.t.Helper()
	d, err := tn.launch(variables...)
	require.NoError(tn.t, err)
	tn.t.Cleanup(func() {
		d.Kill()
		if err := d.misconduct(); err != nil {
			tn.t.Error(err)
		} else if tn.t.Failed() {
			log := d.log()
			tn.t.Logf("the daemon's log ends:\n%s", log[max(0, len(log)-6000):])
		}
	})
	return d
}

// startDeployed starts the daemon with the account and the variables of an installed Deployment.
func (tn *tenant) startDeployed(namespace, name string) *daemon {
	tn.t.Helper()
	pod := find(tn, tn.Client.AppsV1().Deployments(namespace), name).Spec.Template.Spec
	var err error
	tn.account, err = tn.KubeconfigFor(tn.ctx, namespace, pod.ServiceAccountName)
	require.NoError(tn.t, err)
	variables := []string{"OPENEBS_IO_NFS_SERVER_PRIORITY_CLASS="}
	for variable, value := range environmentOf(pod) {
		variables = append(variables, variable+"="+value)
	}
	return tn.startDaemon(append(variables, "OPENEBS_NAMESPACE="+namespace, "POD_NAMESPACE="+namespace)...)
}

func (d *daemon) log() string {
	text, _ := os.ReadFile(d.logFile)
	return string(text)
}

var misconduct = regexp.MustCompile(`(?s)(DATA RACE|panic:|is forbidden: User).{0,1000}`)

// misconduct finds what no test may provoke, including a request that the shipped RBAC refuses.
func (d *daemon) misconduct() error {
	log := d.log()
	if d.lacksRights {
		log = strings.ReplaceAll(log, "is forbidden: User", "")
	}
	if found := misconduct.FindString(log); found != "" {
		return errors.Errorf("the daemon's log has: %s", found)
	}
	return nil
}

func (tn *tenant) exitCode(d *daemon) int {
	tn.t.Helper()
	select {
	case <-d.Exited():
	case <-time.After(guard):
		require.FailNow(tn.t, "the daemon did not exit")
	}
	return d.process.ProcessState.ExitCode()
}

func (tn *tenant) terminate(d *daemon) {
	tn.t.Helper()
	require.NoError(tn.t, d.process.Process.Signal(syscall.SIGTERM))
	require.Zero(tn.t, tn.exitCode(d))
}

var listening = regexp.MustCompile(`address="(127\.0\.0\.1:\d+)"`)

// get returns 0 while the daemon does not answer.
func (d *daemon) get(path string) (status int, body string) {
	// It listens anew after a lost lock.
	addresses := listening.FindAllStringSubmatch(d.log(), -1)
	if addresses == nil {
		return 0, ""
	}
	address := addresses[len(addresses)-1]
	ctx, cancel := context.WithTimeout(context.Background(), guard)
	defer cancel()
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address[1]+path, http.NoBody)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, ""
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func (d *daemon) ready() bool {
	status, _ := d.get("/readyz")
	return status == http.StatusOK
}

func (d *daemon) leads() bool { return d.metric("nfsrwx_leader") == 1 }

// metric returns -1 for a series that is missing.
func (d *daemon) metric(series string) float64 {
	_, body := d.get("/metrics")
	for line := range strings.Lines(body) {
		if text, found := strings.CutPrefix(line, series+" "); found {
			value, _ := strconv.ParseFloat(strings.TrimSpace(text), 64)
			return value
		}
	}
	return -1
}
