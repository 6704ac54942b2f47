package api

import (
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nfsrwx/nfsrwx/test/standin"
)

// convert orders the other kind, as the plugin does, and does not wait.
func (l *lane) convert(op operation) {
	l.awaitBound(l.first)
	l.explainOrphan()
	l.await("there is a PV to convert", func() bool {
		pv, kind := find(l.tenant, l.volumes(), volumeName(l.first)), "csi"
		if pv == nil {
			return false
		} else if pv.Spec.CSI != nil {
			kind = "nfs"
		}
		l.note(op, kind)
		order := `{"metadata":{"annotations":{"nfsrwx.io/convert-to":"` + kind + "/" + string(pv.UID) + `"}}}`
		return patched(l.tenant, l.Client.CoreV1().PersistentVolumeClaims(home), serverName(l.first), order)
	})
}

// takeSnapshot keeps the snapshot to the end, unless the volume turns out to be of kind nfs or the operation deletes it.
func (l *lane) takeSnapshot(op operation) {
	l.awaitBound(l.first)
	s := l.newSnapshot(l.first, nil)
	l.note(op, s.Name)
	var taken bool
	l.awaitSnapshot(s, "is ready, or cannot be", func(ready bool, problem string) bool {
		taken = ready
		return ready || strings.Contains(problem, "kubectl nfsrwx convert")
	})
	if !taken || op.kind == passingSnapshot {
		remove(l.tenant, l.snapshots(), s.Name)
		return
	}
	disks := l.disksOf(l.first)
	require.Len(l.t, disks, 1)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.kept, l.keptOf = append(l.kept, s), append(l.keptOf, disks[0].Name)
}

// checkSnapshots finds a snapshot that was lost, or left behind.
func (run *randomRun) checkSnapshots(backend *standin.Snapshotter) {
	tn := run.owner
	slices.Sort(run.keptOf)
	tn.await("the backend has no more snapshots than were kept", func() bool { return len(backend.Sources()) <= len(run.keptOf) })
	assert.Equal(tn.t, run.keptOf, backend.Sources())
	for _, s := range run.kept {
		tn.awaitReady(s)
	}
	tn.t.Logf("%d snapshots were kept", len(run.kept))
}
