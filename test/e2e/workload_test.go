//go:build e2e

package e2e_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nfsrwx/nfsrwx/test/harness"
	"github.com/nfsrwx/nfsrwx/test/scenario"
)

// locker is ./locker, running in a client's pod.
type locker struct {
	t      *testing.T
	client *scenario.Client
	log    string
	// reported counts the steps that longestStep has covered.
	reported int
}

func startLocker(t *testing.T, client *scenario.Client, role string) *locker {
	t.Helper()
	return runLocker(t, client, role, "/data/locked")
}

func runLocker(t *testing.T, client *scenario.Client, role, file string) *locker {
	t.Helper()
	l := &locker{t: t, client: client, log: role + ".log"}
	client.Run(fmt.Sprintf("locker %s %s >/tmp/%s 2>&1 &", role, file, l.log))
	l.longestStep()
	return l
}

// longestStep waits for a step that began after the call, and returns the
// longest since the last call. It fails the test if the locker met any error.
func (l *locker) longestStep() time.Duration {
	l.t.Helper()
	log := l.client.InScratch(`log=` + l.log + `; until [[ -e $log ]]; do sleep 0.1; done; lines=$(wc -l <$log)
		until [ "$(wc -l <$log)" -ge $((lines + 2)) ] || grep -q error $log; do sleep 0.5; done
		cat $log`)
	_, failure, failed := strings.Cut(log, "error:")
	require.False(l.t, failed, "%s: %s", l.client.Name, failure)

	var steps []time.Duration
	for _, line := range strings.Fields(log)[l.reported:] {
		step, err := time.ParseDuration(line)
		require.NoError(l.t, err)
		steps = append(steps, step)
	}
	l.reported += len(steps)
	return slices.Max(steps).Round(100 * time.Millisecond)
}

// workload is a client that writes under a lock, and also makes new files, which a grace period holds up for longer.
type workload struct{ holder, creator *locker }

func startWorkload(t *testing.T, client *scenario.Client) workload {
	t.Helper()
	client.Run("mkdir /data/files")
	return workload{runLocker(t, client, "hold", "/data/locked"), runLocker(t, client, "create", "/data/files/.first")}
}

func (w workload) longestStep() time.Duration {
	w.holder.t.Helper()
	return max(w.holder.longestStep(), w.creator.longestStep())
}

// verify reads every acknowledged file on the server, where no client's cache can answer.
func (w workload) verify(s *scenario.Scenario, volume *harness.Volume) {
	t := w.creator.t
	t.Helper()
	count := strconv.Itoa(w.creator.reported)
	assert.Equal(t, w.creator.client.InScratch("seq "+count), inServer(s, s.Server(volume), "cd "+volume.Directory+"/files; cat $(seq "+count+")"))
	t.Logf("%s files were acknowledged", count)
}
