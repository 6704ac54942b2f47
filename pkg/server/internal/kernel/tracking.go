package kernel

import (
	"context"
	"os"
	"regexp"
	"sync/atomic"
	"time"

	"github.com/pkg/errors"
	"golang.org/x/sys/unix"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/server/internal/child"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/store"
	"github.com/nfsrwx/nfsrwx/pkg/server/internal/wait"
)

const (
	// trackingTries allows for a busy node: nfsd waits only a second for nfsdcld.
	trackingTries = 5
	// inotifyPatience allows for a predecessor that has yet to give its instances back.
	inotifyPatience = 5 * time.Second
	// explainedFile outlives the container, but not the pod.
	explainedFile = "/dev/shm/nfsrwx-explained"
	pipeSuffix    = "/nfsd/cld"
)

var errNoInotify = errors.New("this node has no inotify instances left, and the server needs two: raise the sysctl fs.inotify.max_user_instances on the node. The server waits for that")

// awaitInotify fails the pod's first start, since only a termination message reaches the claim. Later starts wait, which spares them the kubelet's back-off.
func awaitInotify(ctx context.Context) error {
	available := func() (bool, error) {
		for range 2 {
			instance, err := unix.InotifyInit1(unix.IN_CLOEXEC)
			if err != nil {
				return false, nil
			}
			defer unix.Close(instance)
		}
		return true, nil
	}
	err := wait.Until(ctx, inotifyPatience, available)
	if !errors.Is(err, wait.ErrTimeout) {
		return err
	}
	if _, err := os.Stat(explainedFile); err != nil && os.WriteFile(explainedFile, nil, 0o600) == nil {
		return errNoInotify
	}
	klog.ErrorS(nil, "Waiting", "cause", errNoInotify.Error())
	return wait.Until(ctx, wait.Forever, available)
}

// damageReport matches what nfsdcld, or SQLite within it, says of damaged records. It exits in the same way for a lack of inotify instances or of memory.
var damageReport = regexp.MustCompile(`Failed to open main database|malformed|not a database|no such (table|column)|already exists`)

// startTracked starts nfsd where no client can reach it, and makes sure that it tracks clients. It would serve without, and refuse every reclaim.
func (e *Engine) startTracked(ctx context.Context, records *store.Records) error {
	for range trackingTries {
		var damaged atomic.Bool
		err := e.startNfsd(ctx, records, func(line string) bool {
			damaged.CompareAndSwap(false, damageReport.MatchString(line))
			return true
		})
		// nfsd removes the pipe if it gives up on nfsdcld.
		if !damaged.Load() && (err != nil || e.nfsdcld.HasOpen(pipeSuffix)) {
			return err
		}
		if e.nfsdcld != nil {
			e.nfsdcld.Kill()
		}
		if err := stopThreads(controlDirectory); err != nil {
			return err
		}
		// Damaged records must cost the clients their locks, not their files.
		if damaged.Load() {
			klog.ErrorS(nil, "Discarding unreadable client records; clients cannot reclaim their locks")
			if err := records.Discard(); err != nil {
				return err
			}
		}
	}
	return errors.New("nfsd could not start its client tracking, so no lock would survive a restart: nfsdcld did not answer it within a second. " +
		"Check the node's load, its sysctls fs.inotify.*, and its kernel's log")
}

func (e *Engine) startNfsd(ctx context.Context, records *store.Records, watch func(string) bool) (err error) {
	if e.nfsdcld, err = startNfsdcld(ctx, records.Directory(), watch); err != nil {
		return err
	}
	return e.underItsName(records.Directory(), func() error { return startThreads(e.config) })
}

func startNfsdcld(ctx context.Context, directory string, watch func(string) bool) (*child.Process, error) {
	// With its database open, nfsdcld watches for the pipe that nfsd will make.
	return startDaemon(ctx, "inotify", watch, "nfsdcld", "--foreground", "--pipefsdir", pipeDirectory, "--storagedir", directory)
}
