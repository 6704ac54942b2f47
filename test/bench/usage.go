package main

import (
	"os"
	"time"

	"github.com/pkg/errors"
	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

const (
	mebibyte = 1 << 20

	provisionerProcess = "provisioner"
	ownProcess         = "stand-ins and client"
)

// cpuTime reads a process's CPU clock, which is finer than the ticks in /proc.
func cpuTime(pid int) (time.Duration, error) {
	const schedulerClock = 2
	var now unix.Timespec
	err := unix.ClockGettime(int32(^pid<<3|schedulerClock), &now)
	return time.Duration(now.Nano()), errors.Wrapf(err, "read the CPU time of process %d", pid)
}

// cpuTimes returns the time of every process on the stage. d is nil for the floor.
func (s *stage) cpuTimes(d *daemon) (map[string]time.Duration, error) {
	pids := map[string]int{ownProcess: os.Getpid()}
	for _, process := range s.Processes() {
		pids[process.Name()] = process.PID()
	}
	if d != nil {
		pids[provisionerProcess] = d.PID()
	}
	times := map[string]time.Duration{}
	for name, pid := range pids {
		var err error
		if times[name], err = cpuTime(pid); err != nil {
			return nil, err
		}
	}
	return times, nil
}

// memory returns the provisioner's resident size in MiB, now and at its peak.
func (d *daemon) memory() (resident, peak float64, err error) {
	process, err := procfs.NewProc(d.PID())
	if err != nil {
		return 0, 0, errors.Wrapf(err, "find %s", d.Name())
	}
	status, err := process.NewStatus()
	return float64(status.VmRSS) / mebibyte, float64(status.VmHWM) / mebibyte, errors.Wrapf(err, "read the memory of %s", d.Name())
}
