package proc

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/pkg/errors"
)

// Daemon is a program that runs until it is killed.
type Daemon struct {
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
}

// Start runs cmd with its output appended to the file log. Unless cmd has a SysProcAttr of its own,
// the kernel kills it when this process ends, however that happens.
func Start(cmd *exec.Cmd, log string) (*Daemon, error) {
	output, err := os.OpenFile(log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	defer output.Close()
	cmd.Stdout, cmd.Stderr = output, output
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	}

	daemon := &Daemon{cmd: cmd, log: log, exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Pdeathsig follows the thread that forked, so that thread must last as long as the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // Await reports an exit, from ProcessState.
			close(daemon.exited)
		}
	}()
	if err := <-started; err != nil {
		return nil, errors.Wrapf(err, "start %s", cmd.Path)
	}
	return daemon, nil
}

// Name is the program's.
func (d *Daemon) Name() string { return filepath.Base(d.cmd.Args[0]) }

// PID is the process's.
func (d *Daemon) PID() int { return d.cmd.Process.Pid }

// Kill ends the program at once and waits until it is gone.
func (d *Daemon) Kill() {
	_ = d.cmd.Process.Kill() // It fails only if the program has already ended.
	<-d.exited
}

// Signal sends the program a signal.
func (d *Daemon) Signal(signal os.Signal) error {
	return errors.Wrapf(d.cmd.Process.Signal(signal), "signal %s", d.cmd.Path)
}

// Await calls ready until it succeeds. It fails, with the end of the log, as soon as the program exits.
func (d *Daemon) Await(ctx context.Context, ready func(context.Context) error) error {
	name := d.Name()
	for {
		err := ready(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-d.exited:
			return errors.Errorf("%s ended (%s):\n%s", name, d.cmd.ProcessState, d.lastWords())
		case <-ctx.Done():
			return errors.Errorf("gave up waiting for %s: %v\n%s", name, err, d.lastWords())
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func (d *Daemon) lastWords() string {
	text, err := os.ReadFile(d.log)
	if err != nil {
		return err.Error()
	}
	return Tail(string(text), 15)
}
