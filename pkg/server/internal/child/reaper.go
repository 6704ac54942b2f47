package child

import (
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
)

// reaper collects every child, including the orphans that a first process inherits.
type reaper struct {
	mutex sync.Mutex
	exits map[int]chan<- syscall.WaitStatus
}

// There is one, because waiting for any child takes it from every other waiter.
var sharedReaper = sync.OnceValue(func() *reaper {
	r := &reaper{exits: map[int]chan<- syscall.WaitStatus{}}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGCHLD)
	go func() {
		for range signals {
			r.collect()
		}
	}()
	return r
})

// start holds the mutex so that a child cannot be collected before it is known.
func (r *reaper) start(command *exec.Cmd) (<-chan syscall.WaitStatus, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if err := command.Start(); err != nil {
		return nil, err
	}
	exit := make(chan syscall.WaitStatus, 1)
	r.exits[command.Process.Pid] = exit
	return exit, nil
}

func (r *reaper) collect() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if err != nil || pid == 0 {
			return
		}
		if exit, known := r.exits[pid]; known {
			delete(r.exits, pid)
			exit <- status
		}
	}
}
