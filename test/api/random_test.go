package api

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"

	"github.com/nfsrwx/nfsrwx/test/standin"
)

var operationSeed = flag.Uint64("seed", 1, "seed of TestRandomOperations and TestFaultsAtEveryWrite")

// randomRun is what the lanes of one run share.
type randomRun struct {
	audit   *audit
	objects dynamic.Interface
	// classes has one of each kind of volume, and retainedClasses the same under Retain.
	classes, retainedClasses []string
	daemons                  *replicas
	owner                    *tenant
	api                      *unreliableAPI

	mutex  sync.Mutex
	log    []string
	counts map[operationKind]int
	// explained holds the servers that may end as orphans.
	explained sets.Set[string]
	// kept are the snapshots that nothing deletes, and keptOf their disks.
	kept   []*snapshot
	keptOf []string
}

func TestRandomOperations(t *testing.T) {
	tn := onBusyPlane(t)
	run := &randomRun{owner: tn, counts: map[operationKind]int{}, explained: sets.New[string]()}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the operations of -seed=%d were:\n%s", *operationSeed, strings.Join(run.log, "\n"))
		}
	})
	var err error
	run.objects, err = dynamic.NewForConfig(tn.Config)
	require.NoError(t, err)
	run.audit = tn.startAudit()
	backend, onCSI := tn.serveSnapshots(&standin.Snapshotter{}), map[string]string{"backendStorageClass": standin.CSIClass}
	keeping := map[string]string{"backendStorageClass": standin.CSIClass, "keepDeleted": "15s"}
	run.classes = []string{snapshotClass, tn.newClass(onCSI), tn.newClass(keeping), tn.newClass(keeping, ofCSIDriver)}
	run.retainedClasses = []string{tn.newClass(onCSI, underRetain, ofCSIDriver), tn.newClass(onCSI, underRetain)}
	tn.kubelet.StopSlowly(2 * time.Second)
	tn.registerNodePlugin()
	run.api = tn.makeAPIUnreliable()
	run.daemons = tn.startReplicas()
	run.daemons.awaitLeader(tn)

	run.dispatch(t, planOperations(*operationSeed))
	require.False(t, t.Failed(), "an operation failed")
	orphans := tn.awaitAllSettled(func() *daemon { return run.daemons.awaitLeader(tn) })
	run.audit.catchUp()
	run.checkSnapshots(backend)
	for _, server := range orphans {
		assert.True(t, run.explained.Has(server), "%s is an orphan, though nothing happened to it that explains that", server)
	}
	if run.counts[rejectWrites] > 0 {
		assert.Positive(t, run.api.rejected.Load(), "no write was rejected")
	}
	t.Logf("seed %d: %v; %d writes rejected; %d orphans, of %d volumes that could have been",
		*operationSeed, run.counts, run.api.rejected.Load(), len(orphans), run.explained.Len())
}

// dispatch hands the operations to their lanes, each a subtest, and returns when all are done.
func (run *randomRun) dispatch(t *testing.T, operations []operation) {
	t.Helper()
	var lanes sync.WaitGroup
	queues := map[string]chan operation{}
	underWay := make(chan struct{}, operationsAtOnce)
	pace := time.NewTicker(operationPace)
	defer pace.Stop()
	for _, op := range operations {
		<-pace.C
		if t.Failed() {
			break
		}
		underWay <- struct{}{}
		if queues[op.lane] == nil {
			queue := make(chan operation, operationsAtOnce)
			queues[op.lane] = queue
			lanes.Go(func() {
				t.Run(op.lane, func(t *testing.T) {
					l := lane{tenant: new(*run.owner), randomRun: run}
					l.t = t
					t.Cleanup(func() { l.explainFailure(op.lane) })
					for next := range queue {
						func() {
							defer func() { <-underWay }()
							l.perform(next)
						}()
					}
				})
			})
		}
		queues[op.lane] <- op
	}
	for _, queue := range queues {
		close(queue)
	}
	lanes.Wait()
}

type lane struct {
	*tenant
	*randomRun
	// first is the claim as it was created. The volume keeps its names from it through every restore.
	first *claim
	// saved holds copies of the volume's objects from earlier in the run.
	saved [][]backedUp
	// guest is the name of a claim that shares the volume, or "".
	guest string
}

func (l *lane) note(op operation, detail string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.log = append(l.log, fmt.Sprintf("%s #%d %s: %s %s", time.Now().Format("15:04:05.000"), op.number, op.lane, op.kind, detail))
}

// explainFailure shows one volume's part of the run, as the same seed may never fail again.
func (l *lane) explainFailure(name string) {
	if !l.t.Failed() || l.first == nil {
		return
	}
	l.mutex.Lock()
	own := slices.DeleteFunc(slices.Clone(l.log), func(line string) bool { return !strings.Contains(line, " "+name+": ") })
	l.mutex.Unlock()
	l.t.Logf("its operations were:\n%s\nand it is left with:\n%s", strings.Join(own, "\n"), l.describe(l.first))
}

func (l *lane) perform(op operation) {
	l.note(op, "")
	core := l.Client.CoreV1()
	if op.saves && l.first != nil {
		l.saved = append(l.saved, l.backUp())
	}
	switch op.kind {
	case createClaim, createRetained:
		classes := l.classes
		if op.kind == createRetained {
			classes = l.retainedClasses
		}
		l.first = l.newClaim(classes[op.random().IntN(len(classes))], func(c *claim) { c.Name = op.lane })
		l.note(op, "made "+serverName(l.first))
		if op.saves {
			// This copy is most often from before the hand-over.
			l.await("there is a backend claim", func() bool { return l.backendOf(l.first) != nil })
			l.saved = append(l.saved, l.backUp())
		}
	case deleteClaim:
		if pv := find(l.tenant, l.volumes(), volumeName(l.first)); pv == nil || !wasSeenBound(pv) {
			l.explainOrphan()
		}
		remove(l.tenant, l.claims(), l.first.Name)
		l.outliveAsGuest(op)
	case undeleteClaim:
		l.undelete()
	case shareVolume:
		l.share()
	case convertUnderPod:
		l.convertUnderPod(op)
	case removeService:
		removeOnceThere(l.tenant, core.Services(home), serverName(l.first))
	case removeDeployment:
		removeOnceThere(l.tenant, l.Client.AppsV1().Deployments(home), serverName(l.first))
	case removePod:
		l.await("there is a pod to remove", func() bool {
			pods := l.podsOf(l.first)
			return len(pods) > 0 && removed(l.tenant, core.Pods(home), pods[0].Name)
		})
	case removeBackend:
		l.awaitBound(l.first)
		removeOnceThere(l.tenant, core.PersistentVolumeClaims(home), serverName(l.first))
	case removePV:
		l.awaitBound(l.first)
		removeOnceThere(l.tenant, l.volumes(), volumeName(l.first))
	case restoreObjects, restoreStale:
		l.restore(op)
	case applySaved:
		l.applySaved(op)
	case stripLabels:
		l.stripLabels(op)
	case stripDisk:
		l.stripDisk()
	case editService:
		l.editService(op)
	case convertVolume:
		l.convert(op)
	case lastingSnapshot, passingSnapshot:
		l.takeSnapshot(op)
	case rejectWrites:
		l.api.rejectWrites(disturbance(op))
	case stallWatch:
		resource := stallable[op.seed%uint64(len(stallable))]
		l.note(op, resource)
		l.api.stall(resource, disturbance(op))
	case pauseControllers:
		require.NoError(l.t, l.PauseControllers(true))
		time.Sleep(disturbance(op))
		require.NoError(l.t, l.PauseControllers(false))
	case killLeader:
		l.daemons.killLeader(l.tenant)
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.counts[op.kind]++
}

// explainOrphan notes that the daemon may come to lack the evidence for deleting this volume.
func (l *lane) explainOrphan() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.explained.Insert(serverName(l.first))
}

func removed[T any](tn *tenant, objects client[T], name string) bool {
	tn.t.Helper()
	err := objects.Delete(tn.ctx, name, metav1.DeleteOptions{})
	if !apierrors.IsNotFound(err) {
		require.NoError(tn.t, err)
	}
	return err == nil
}

func removeOnceThere[T any](tn *tenant, objects client[T], name string) {
	tn.t.Helper()
	tn.await("there is a "+name+" to remove", func() bool { return removed(tn, objects, name) })
}
