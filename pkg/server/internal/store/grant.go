package store

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/pkg/errors"
	"k8s.io/klog/v2"

	"github.com/nfsrwx/nfsrwx/pkg/server/internal/wait"
)

const reminderInterval = 30 * time.Second

var errDenied = errors.New("the daemon says that the volume has had a disk before")

// Grant is the file in which the daemon says whether the server may take a disk that does not carry the volume's identity.
type Grant string

// wait has no limit: only the daemon can tell a new volume's disk from one that was replaced.
func (g Grant) wait(ctx context.Context, identity string) error {
	var reminded time.Time
	return wait.Until(ctx, wait.Forever, func() (bool, error) {
		// A file that cannot be read says nothing.
		content, _ := os.ReadFile(string(g))
		switch answer := strings.TrimSpace(string(content)); {
		case strings.EqualFold(answer, identity):
			return true, nil
		case answer != "":
			return false, errDenied
		case time.Since(reminded) > reminderInterval:
			reminded = time.Now()
			klog.InfoS("The disk does not carry the volume's identity yet. Waiting for the daemon to say whether it may; if this lasts, check that the daemon has a leader")
		}
		return false, nil
	})
}

// Await returns nil once the daemon has said that the disk may be initialised.
func (g Grant) Await(ctx context.Context, identity string) error {
	err := g.wait(ctx, identity)
	if errors.Is(err, errDenied) {
		return errors.Errorf("the disk was replaced: it does not carry the identity of volume %q, and a blank disk is never served in its place: "+
			"bind the backend claim to this volume's own disk, or restore that from a backup", identity)
	}
	return err
}
