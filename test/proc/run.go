// Package proc runs the programs that tests depend on, so that none outlives its caller.
package proc

import (
	"bytes"
	"context"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/pkg/errors"
)

// Command is exec.CommandContext, except that cancellation asks the program and all its children to
// stop, and gives them time to undo their mounts and temporary files.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = 20 * time.Second
	return cmd
}

// Output runs cmd and returns its standard output. An error includes its standard error.
func Output(cmd *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		reason := stderr.String()
		if reason == "" {
			reason = stdout.String()
		}
		return stdout.String(), errors.Errorf("run %s %s: %v\n%s",
			filepath.Base(cmd.Path), strings.Join(cmd.Args[1:], " "), err, Tail(reason, 40))
	}
	return stdout.String(), nil
}

// Run runs a program for its effect.
func Run(ctx context.Context, name string, args ...string) error {
	_, err := Output(Command(ctx, name, args...))
	return err
}

// Tail returns the last lines of text.
func Tail(text string, count int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-count):], "\n")
}
