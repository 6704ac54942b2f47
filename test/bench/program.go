package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/test/proc"
)

// program is the provisioner under test. It must read OpenEBS 0.11's variables.
type program struct {
	path  string
	args  []string
	admin bool
}

func (p *program) locate() error {
	path, err := exec.LookPath(p.path)
	if err == nil {
		p.path, err = filepath.Abs(path)
	}
	return errors.Wrapf(err, "-provisioner is %q; give the path of a binary, such as the one that `make build` makes", p.path)
}

// prepare returns the provisioner's environment on a stage.
func (p *program) prepare(ctx context.Context, s *stage) ([]string, error) {
	if p.admin {
		if _, err := s.Kubectl(ctx, "create", "clusterrolebinding", "bench", "--clusterrole=cluster-admin", "--serviceaccount="+home+":"+account); err != nil {
			return nil, err
		}
	}
	kubeconfig, err := s.KubeconfigFor(ctx, home, account)
	// The user's may override the first few, but must not point it at another cluster.
	return slices.Concat(
		[]string{"OPENEBS_IO_NFS_SERVER_PRIORITY_CLASS=nfsrwx-server", "OPENEBS_IO_NFS_SERVER_ROLLOUT=auto", "OPENEBS_IO_NODE_PLUGIN_ENABLED=true", "OPENEBS_IO_ENABLE_ANALYTICS=false"},
		slices.DeleteFunc(os.Environ(), func(variable string) bool {
			return !strings.HasPrefix(variable, "OPENEBS_") && !strings.HasPrefix(variable, "GO")
		}),
		[]string{"OPENEBS_NAMESPACE=" + home, "POD_NAMESPACE=" + home, "OPENEBS_IO_KUBE_CONFIG=" + kubeconfig, "OPENEBS_IO_K8S_MASTER="},
	), err
}

// daemon is the provisioner, running on a stage.
type daemon struct {
	*proc.Daemon
	*program
	stage       *stage
	environment []string
}

// start returns once a first volume serves, and so the provisioner leads and its caches are full.
func (p *program) start(ctx context.Context, s *stage) (*daemon, error) {
	environment, err := p.prepare(ctx, s)
	if err != nil {
		return nil, err
	}
	d := &daemon{program: p, stage: s, environment: environment}
	if err := d.launch(ctx); err != nil {
		return nil, err
	}
	return d, d.explain(ctx, func(ctx context.Context) error {
		_, err := s.timeCreation(ctx, user{s}, 1)
		return err
	})
}

// launch starts a process that ends with ctx.
func (d *daemon) launch(ctx context.Context) (err error) {
	command := exec.CommandContext(ctx, d.path, append([]string{"--listen-address=127.0.0.1:0"}, d.args...)...)
	command.Env = d.environment
	d.Daemon, err = proc.Start(command, d.logFile())
	return err
}

func (d *daemon) logFile() string { return filepath.Join(d.stage.Dir, "provisioner.log") }

// explain ends a wait as soon as the provisioner exits, and adds the end of its log to an error.
func (d *daemon) explain(ctx context.Context, wait func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	exited := d.Exited()
	go func() {
		select {
		case <-exited:
			cancel()
		case <-ctx.Done():
		}
	}()
	if err := wait(ctx); err != nil {
		log, _ := os.ReadFile(d.logFile())
		return errors.Errorf("%v; the log of %s ends:\n%s", err, d.Name(), proc.Tail(string(log), 10))
	}
	return nil
}

func (d *daemon) terminate(ctx context.Context) error {
	if err := d.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	select {
	case <-d.Exited():
		return nil
	case <-ctx.Done():
		return errors.Wrapf(ctx.Err(), "wait for %s to stop", d.Name())
	}
}
