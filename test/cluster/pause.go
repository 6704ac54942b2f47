package cluster

import "syscall"

// Pause freezes every component, or lets them go on. Connections stay open and get no answer.
func (p *ControlPlane) Pause(paused bool) error {
	signal := syscall.SIGCONT
	if paused {
		signal = syscall.SIGSTOP
	}
	for _, daemon := range p.daemons {
		if err := daemon.Signal(signal); err != nil {
			return err
		}
	}
	return nil
}
