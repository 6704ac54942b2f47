package api

import (
	"flag"
	"fmt"
	"math/rand/v2"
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
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
)

var operationSeed = flag.Uint64("seed", 1, "seed of TestRandomOperations")

// leaseOnly leaves a killed leader one lock to be relieved of.
const leaseOnly = "OPENEBS_IO_LEGACY_LOCK_ENABLED=false"

// randomRun is what the lanes of one run share.
type randomRun struct {
	audit         *audit
	objects       dynamic.Interface
	retainedClass string
	// daemons are the leader and its standby. Only the leader's lane changes them.
	daemons []*daemon
	// owner outlives the lanes, as the daemons must.
	owner *tenant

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
	run.daemons = []*daemon{tn.startDaemon(leaseOnly), tn.startDaemon(leaseOnly)}
	run.awaitLeader(tn)

	run.dispatch(t, planOperations(*operationSeed))
	require.False(t, t.Failed(), "an operation failed")
	orphans := tn.awaitAllSettled(run.awaitLeader(tn))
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

func (run *randomRun) awaitLeader(tn *tenant) *daemon {
	tn.t.Helper()
	var i int
	tn.await("a daemon leads", func() bool {
		i = slices.IndexFunc(run.daemons, (*daemon).leads)
		return i >= 0
	})
	return run.daemons[i]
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
		leader := l.awaitLeader(l.tenant)
		leader.Kill()
		// Its holder is dead, so the standby need not wait for the lock to expire.
		remove(l.tenant, l.Client.CoordinationV1().Leases(home), "openebs.io-nfsrwx")
		l.daemons[slices.Index(l.daemons, leader)] = l.owner.startDaemon(leaseOnly)
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.counts[op.kind]++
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

// backedUp is one object in a backup.
type backedUp struct {
	*unstructured.Unstructured
	client dynamic.ResourceInterface
}

// restore saves the volume's objects, removes them, and creates them again as Velero does.
func (l *lane) restore(op operation) {
	l.awaitBound(l.first)
	l.awaitKey(l.first)
	backup := l.backUp()
	// The objects are lost together. With its claim still alive, the daemon would make the PV again at once.
	_, err := l.Client.CoreV1().PersistentVolumeClaims(l.namespace).Patch(l.ctx, l.first.Name, types.MergePatchType, []byte(`{"metadata":{"finalizers":["example.com/hold"]}}`), metav1.PatchOptions{})
	require.NoError(l.t, err)
	remove(l.tenant, l.claims(), l.first.Name)
	for _, object := range backup {
		l.audit.excuse(object.GetUID())
		l.erase(object)
	}
	random := rand.New(rand.NewPCG(op.seed, 0))
	random.Shuffle(len(backup), func(i, j int) { backup[i], backup[j] = backup[j], backup[i] })
	// One pause, often long enough for repair to start on what has come back so far.
	pauseAt, pause := random.IntN(6), time.Duration(random.Int64N(int64(3*time.Second)))
	for i, object := range backup {
		if i == pauseAt {
			<-time.After(pause)
		}
		stripForRestore(object.Unstructured)
		made, err := object.client.Create(l.ctx, object.Unstructured, metav1.CreateOptions{})
		l.note(op, fmt.Sprintf("%s %s: %v", object.GetKind(), object.GetName(), err))
		if !apierrors.IsAlreadyExists(err) {
			require.NoError(l.t, err)
			if made.GetKind() == "Service" {
				l.audit.excuse(made.GetUID())
			}
		}
	}
	// A claim that is deleted before this would never release its PV.
	l.awaitBound(l.first)
}

// backUp returns what exists of the volume. The PV comes first, so that removing them in order neither releases nor repairs it.
func (l *lane) backUp() []backedUp {
	disks := l.disksOf(l.first)
	require.Len(l.t, disks, 1)
	var backup []backedUp
	for _, wanted := range []struct{ group, resource, namespace, name string }{
		{"", "persistentvolumes", "", volumeName(l.first)},
		{"", "persistentvolumeclaims", l.namespace, l.first.Name},
		{"apps", "deployments", home, serverName(l.first)},
		{"", "services", home, serverName(l.first)},
		{"", "persistentvolumeclaims", home, serverName(l.first)},
		{"", "persistentvolumes", "", disks[0].Name},
	} {
		objects := l.objects.Resource(schema.GroupVersionResource{Group: wanted.group, Version: "v1", Resource: wanted.resource}).Namespace(wanted.namespace)
		object, err := objects.Get(l.ctx, wanted.name, metav1.GetOptions{})
		if !apierrors.IsNotFound(err) {
			require.NoError(l.t, err)
			backup = append(backup, backedUp{object, objects})
		}
	}
	return backup
}

// erase removes an object past its finalizers.
func (l *lane) erase(object backedUp) {
	err := object.client.Delete(l.ctx, object.GetName(), metav1.DeleteOptions{})
	if err == nil {
		_, err = object.client.Patch(l.ctx, object.GetName(), types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
	}
	if !apierrors.IsNotFound(err) {
		require.NoError(l.t, err)
	}
}
