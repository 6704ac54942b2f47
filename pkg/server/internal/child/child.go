// Package child runs programs on behalf of a container's first process.
package child

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/pkg/errors"
	"github.com/prometheus/procfs"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/server/internal/wait"
)

// Process is a running or finished child.
type Process struct {
	name    string
	process *os.Process
	done    chan struct{}
	// Both are set before done is closed.
	status   syscall.WaitStatus
	lastLine string
}

// Start runs a program from PATH and logs its output. From the first call on
// this package collects every child of the process, so os/exec cannot wait for one.
func Start(name string, arguments ...string) (*Process, error) {
	return StartWatched(func(string) bool { return true }, name, arguments...)
}

// StartWatched is Start, but shows each line to watch, and logs it only if that returns true.
func StartWatched(watch func(line string) bool, name string, arguments ...string) (*Process, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, errors.Wrapf(err, "start %s", name)
	}
	defer writer.Close()
	// Not tied to a context: the caller stops its children in an order that matters.
	command := exec.CommandContext(context.Background(), name, arguments...)
	command.Stdout, command.Stderr = writer, writer
	// Its own group keeps a signal meant for the supervisor from ending the child first.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	exit, err := sharedReaper().start(command)
	if err != nil {
		_ = reader.Close()
		return nil, errors.Wrapf(err, "start %s", name)
	}
	p := &Process{name: name, process: command.Process, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		defer reader.Close()
		p.relay(bufio.NewReader(reader), watch)
		p.status = <-exit
	}()
	return p, nil
}

func (p *Process) relay(output *bufio.Reader, watch func(string) bool) {
	for {
		line, _, err := output.ReadLine()
		if err != nil {
			return
		}
		// A daemon that loops on an error repeats itself.
		if text := strings.TrimSpace(string(line)); text != "" && watch(text) && text != p.lastLine {
			p.lastLine = text
			klog.InfoS("Output", "program", p.name, "line", text)
		}
	}
}

// Run runs a program to its end, fails unless it succeeds, and returns the last line that it printed.
func Run(ctx context.Context, name string, arguments ...string) (string, error) {
	p, err := Start(name, arguments...)
	if err == nil {
		err = p.succeed(ctx)
	}
	if err != nil {
		return "", err
	}
	return p.lastLine, nil
}

// Output is Run for a program that prints little, and returns all its lines.
func Output(ctx context.Context, name string, arguments ...string) (lines []string, err error) {
	p, err := StartWatched(func(line string) bool {
		lines = append(lines, line)
		return true
	}, name, arguments...)
	if err == nil {
		err = p.succeed(ctx)
	}
	return lines, err
}

func (p *Process) succeed(ctx context.Context) error {
	select {
	case <-ctx.Done():
		p.Kill()
		return errors.WithStack(ctx.Err())
	case <-p.done:
	}
	if p.status.ExitStatus() != 0 {
		return p.Exit()
	}
	return nil
}

// Done is closed when the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Exit returns an error that says how the process has ended, whatever its status, and nil until then.
func (p *Process) Exit() error {
	select {
	case <-p.done:
	default:
		return nil
	}
	text := fmt.Sprintf("%s exited with status %d", p.name, p.status.ExitStatus())
	if p.status.Signaled() {
		text = fmt.Sprintf("%s was ended by signal %d (%s)", p.name, p.status.Signal(), p.status.Signal())
	}
	if p.lastLine != "" {
		text += fmt.Sprintf(" after %q", p.lastLine)
	}
	return errors.New(text)
}

// Kill ends the process and waits for that.
func (p *Process) Kill() {
	// This fails only if the process has ended already.
	_ = p.process.Kill()
	<-p.done
}

// Pause returns once the process has stopped, until Resume.
func (p *Process) Pause(ctx context.Context) error {
	process, err := procfs.NewProc(p.process.Pid)
	if err = cmp.Or(err, p.process.Signal(syscall.SIGSTOP)); err == nil {
		err = wait.Until(ctx, time.Minute, func() (bool, error) {
			status, err := process.Stat()
			return status.State == "T", err
		})
	}
	return errors.Wrapf(err, "pause %s", p.name)
}

// Resume does nothing to a process that runs, or has ended.
func (p *Process) Resume() { _ = p.process.Signal(syscall.SIGCONT) }

// HasOpen reports whether the process holds a file whose name ends in suffix.
// It is the only sign of readiness that some daemons give.
func (p *Process) HasOpen(suffix string) bool {
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", p.process.Pid))
	for _, descriptor := range descriptors {
		if target, err := os.Readlink(descriptor); err == nil && strings.HasSuffix(target, suffix) {
			return true
		}
	}
	return false
}
