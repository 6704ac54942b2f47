package api

import (
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/test/standin"
)

// These are the writes for one snapshot, in order.
var (
	takeWrites = []daemonWrite{
		{"order the disk's snapshot", http.MethodPost, "/volumesnapshots", ""},
		{"retain it", http.MethodPatch, "/volumesnapshotcontents/", `"Retain"`},
		{"write the status", http.MethodPut, "/status", "snapshotHandle"},
	}
	releaseWrites = []daemonWrite{
		{"stop retaining it", http.MethodPatch, "/volumesnapshotcontents/", `"Delete"`},
		{"delete its content", http.MethodDelete, "/volumesnapshotcontents/", ""},
		{"delete the disk's snapshot", http.MethodDelete, "/volumesnapshots/", ""},
		{"release the content", http.MethodPatch, "/volumesnapshotcontents/", "finalizers"},
	}
)

func TestFaultsAtEveryWriteOfASnapshot(t *testing.T) {
	tn := onOwnPlane(t)
	backend := tn.serveSnapshots(&standin.Snapshotter{})
	d := tn.startDaemon(noElection)
	c := tn.newVolume(snapshotClass)
	kept := tn.newSnapshot(c, nil)
	tn.awaitReady(kept)
	tn.terminate(d)

	for _, fault := range []writeFault{killBefore, killAfter, errorReply, lostReply} {
		for _, abandoned := range []bool{false, true} {
			d, unfinished := tn.runSnapshotsTo(fault, c)
			if abandoned {
				tn.kubectl(append([]string{"delete", "volumesnapshots", "-n", tn.namespace, "--wait=false"}, unfinished...)...)
			}
			if d == nil {
				d = tn.startDaemon(noElection)
			}
			if !abandoned {
				tn.kubectl(append([]string{"wait", "volumesnapshots", "-n", tn.namespace, "--for=jsonpath={.status.readyToUse}=true", "--timeout=" + guard.String()}, unfinished...)...)
				tn.kubectl(append([]string{"delete", "volumesnapshots", "-n", tn.namespace, "--wait=false"}, unfinished...)...)
			}
			tn.await("only the kept snapshot is left", func() bool {
				contents, err := tn.contents().List(tn.ctx, metav1.ListOptions{})
				require.NoError(t, err)
				return len(contents.Items) == 2 && len(backend.Sources()) == 1
			})
			d.Kill()
		}
	}
	tn.startDaemon(noElection)
	tn.awaitBound(tn.newClaim(snapshotClass, restoreOf(kept.Name)))
}

// runSnapshotsTo gives a snapshot of its own the fault at each write. It returns the daemon, unless the fault kills it, and the snapshots that were being taken.
func (tn *tenant) runSnapshotsTo(fault writeFault, c *claim) (d *daemon, unfinished []string) {
	var taken []*snapshot
	var trials []*trial
	for _, write := range slices.Concat(takeWrites, releaseWrites) {
		taken, trials = append(taken, tn.newSnapshot(c, nil)), append(trials, &trial{write: write, fault: fault})
	}
	d = tn.startDaemon(append(tn.intercepted(func(e exchange) {
		if i := tn.indexOfSnapshot(e.request, taken); i >= 0 {
			tn.strike(e, trials[i])
		} else {
			e.pass()
		}
	}), noElection)...)
	for i, s := range taken {
		if i < len(takeWrites) {
			unfinished = append(unfinished, s.Name)
		} else {
			tn.awaitReady(s)
			remove(tn, tn.snapshots(), s.Name)
		}
		tn.await("the daemon comes to "+trials[i].name(), trials[i].struck.Load)
	}
	if trials[0].kills() {
		d.Kill()
		return nil, unfinished
	}
	return d, unfinished
}

// indexOfSnapshot finds the snapshot that a write is about, or returns -1.
func (tn *tenant) indexOfSnapshot(r request, snapshots []*snapshot) int {
	if !r.writes() {
		return -1
	}
	about := r.path + string(r.body)
	// The backend's content names the tenant's only in an annotation.
	if backend, err := tn.contents().Get(tn.ctx, path.Base(r.path), metav1.GetOptions{}); err == nil {
		about += backend.Annotations["nfsrwx.io/content"]
	}
	return slices.IndexFunc(snapshots, func(s *snapshot) bool { return strings.Contains(about, string(s.UID)) })
}
