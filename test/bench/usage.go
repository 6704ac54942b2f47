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

// profile is the CPU time of each process on a stage.
type profile map[string]time.Duration

// profileOf returns the time per volume that some work takes. d is nil for the floor.
func (s *stage) profileOf(d *daemon, volumes int, work func() error) (profile, error) {
	before, err := s.cpuTimes(d)
	if err != nil {
		return nil, err
	}
	if err := work(); err != nil {
		return nil, err
	}
	used, err := s.cpuTimes(d)
	for name := range used {
		used[name] = (used[name] - before[name]) / time.Duration(volumes)
	}
	return used, err
}

func (s *stage) cpuTimes(d *daemon) (profile, error) {
	pids := map[string]int{ownProcess: os.Getpid()}
	for _, process := range s.Processes() {
		pids[process.Name()] = process.PID()
	}
	if d != nil {
		pids[provisionerProcess] = d.PID()
	}
	times := profile{}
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
