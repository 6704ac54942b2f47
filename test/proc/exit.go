package proc

// Exited is closed once the program has ended and its command's ProcessState is set.
func (d *Daemon) Exited() <-chan struct{} { return d.exited }
