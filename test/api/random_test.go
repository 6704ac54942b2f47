package api

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
)

var operationSeed = flag.Uint64("seed", 1, "seed of TestRandomOperations")

// randomRun is what the lanes of one run share.
type randomRun struct {
	audit         *audit
	objects       dynamic.Interface
	retainedClass string
	daemons       *replicas
	owner         *tenant

	mutex  sync.Mutex
	log    []string
	counts map[operationKind]int
}

func TestRandomOperations(t *testing.T) {
	tn := onBusyPlane(t)
	run := &randomRun{owner: tn, counts: map[operationKind]int{}}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the operations of -seed=%d were:\n%s", *operationSeed, strings.Join(run.log, "\n"))
		}
	})
	var err error
	run.objects, err = dynamic.NewForConfig(tn.Config)
	require.NoError(t, err)
	run.audit = tn.startAudit()
	run.retainedClass = tn.newClass(nil, func(class *storagev1.StorageClass) { class.ReclaimPolicy = new(corev1.PersistentVolumeReclaimRetain) })
	tn.kubelet.StopSlowly(2 * time.Second)
	run.daemons = tn.startReplicas()
	run.daemons.awaitLeader(tn)

	run.dispatch(t, planOperations(*operationSeed))
	require.False(t, t.Failed(), "an operation failed")
	orphans := tn.awaitAllSettled(func() *daemon { return run.daemons.awaitLeader(tn) })
	run.audit.catchUp()
	t.Logf("seed %d: %v; %d orphans", *operationSeed, run.counts, len(orphans))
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
	switch op.kind {
	case createClaim, createRetained:
		class := shippedClass
		if op.kind == createRetained {
			class = l.retainedClass
		}
		l.first = l.newClaim(class, func(c *claim) { c.Name = op.lane })
		l.note(op, "made "+serverName(l.first))
	case deleteClaim:
		l.noteUnboundDisk()
		remove(l.tenant, l.claims(), l.first.Name)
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
		remove(l.tenant, l.volumes(), volumeName(l.first))
	case restoreObjects:
		l.restore(op)
	case killLeader:
		l.daemons.killLeader(l.tenant)
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.counts[op.kind]++
}

// noteUnboundDisk marks the one disk that Delete may keep. Kubernetes can bind it even while Delete runs, so the end state does not tell.
func (l *lane) noteUnboundDisk() {
	for _, disk := range l.disksOf(l.first) {
		if disk.Spec.ClaimRef.UID == "" {
			note := `{"metadata":{"annotations":{"` + unboundAtDeletion + `":"true"}}}`
			_, err := l.Client.CoreV1().PersistentVolumes().Patch(l.ctx, disk.Name, types.MergePatchType, []byte(note), metav1.PatchOptions{})
			require.NoError(l.t, err)
		}
	}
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
