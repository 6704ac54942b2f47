package worker

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"path/filepath"
	"time"

	"github.com/pkg/errors"
)

// Monitor is a running worker's hypervisor. Nothing that it does needs the guest's help.
type Monitor string

// Monitor returns that of the worker that was booted in dir.
func (w Worker) Monitor(dir string) Monitor { return Monitor(filepath.Join(dir, w.Name()+".qmp")) }

// Plug gives the worker a file as a SCSI disk, whose serial number is its name.
func (m Monitor) Plug(ctx context.Context, name, file string) error {
	drive := fmt.Sprintf("drive_add 0 if=none,id=%s-drive,format=raw,cache=unsafe,file.locking=off,file=%s", name, file)
	if err := m.run(ctx, drive, "OK\r\n"); err != nil {
		return err
	}
	return m.run(ctx, fmt.Sprintf("device_add scsi-hd,id=%s,serial=%[1]s,drive=%[1]s-drive", name), "")
}

// Unplug takes a disk away, mounted or not.
func (m Monitor) Unplug(ctx context.Context, name string) error {
	return m.run(ctx, "device_del "+name, "")
}

// Resize tells the worker a disk's new size, which must be whole mebibytes.
func (m Monitor) Resize(ctx context.Context, name string, bytes int64) error {
	return m.run(ctx, fmt.Sprintf("block_resize %s-drive %dM", name, bytes>>20), "")
}

// Pause stops the worker's processor and finishes its I/O, or lets it go on.
func (m Monitor) Pause(ctx context.Context, paused bool) error {
	return m.run(ctx, map[bool]string{true: "stop", false: "cont"}[paused], "")
}

// Answers returns nil once QEMU has started.
func (m Monitor) Answers(ctx context.Context) error {
	return m.run(ctx, "info status", "VM status: running\r\n")
}

// run sends a command of QEMU's text monitor, which reports a failure only by what it prints.
func (m Monitor) run(ctx context.Context, command, want string) error {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", string(m))
	if err != nil {
		return errors.WithStack(err)
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(time.Minute)) // A closed connection fails below.
	_, err = fmt.Fprintf(conn, `{"execute": "qmp_capabilities"} {"execute": "human-monitor-command", "arguments": {"command-line": %q}, "id": "ours"}`, command)
	for replies := json.NewDecoder(conn); err == nil; {
		var reply struct {
			ID            string
			Return, Error json.RawMessage
		}
		if err = replies.Decode(&reply); reply.ID == "" {
			continue
		}
		var printed string
		if json.Unmarshal(reply.Return, &printed) != nil || printed != want {
			return errors.Errorf("QEMU answered %q with %s%s", command, reply.Return, reply.Error)
		}
		return nil
	}
	return errors.Wrapf(err, "send %q to QEMU", command)
}
