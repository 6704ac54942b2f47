package cluster

import (
	"slices"
	"syscall"

	"github.com/nfsrwx/nfsrwx/test/proc"
)

// Pause freezes every component, or lets them go on. Connections stay open and get no answer.
func (p *ControlPlane) Pause(paused bool) error { return pause(p.daemons, paused) }

// PauseControllers freezes the controller manager alone, as if it were busy, or lets it go on.
func (p *ControlPlane) PauseControllers(paused bool) error {
	i := slices.IndexFunc(p.daemons, func(daemon *proc.Daemon) bool { return daemon.Name() == "kube-controller-manager" })
	return pause(p.daemons[i:i+1], paused)
}

func pause(daemons []*proc.Daemon, paused bool) error {
	signal := syscall.SIGCONT
	if paused {
		signal = syscall.SIGSTOP
	}
	for _, daemon := range daemons {
		if err := daemon.Signal(signal); err != nil {
			return err
		}
	}
	return nil
}
