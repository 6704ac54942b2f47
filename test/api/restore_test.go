package api

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/test/standin"
)

// restoreCase starts from a volume that was backed up and then lost.
type restoreCase struct {
	name string
	// legacy is for a backup that was taken under 0.11.
	legacy bool
	// whileStopped runs before the daemon starts.
	whileStopped, run func(*backup)
}

// TestRestore shares one control plane among its cases, as only a stopped daemon lets a volume vanish.
func TestRestore(t *testing.T) {
	tn := onOwnPlane(t)
	cases := []restoreCase{
		{name: "daemon stopped", whileStopped: restoreAllButThePV, run: returnsAndCanBeDeleted},
		{name: "claim before its disk", run: claimWaitsForItsDisk},
		{name: "disk before its claim", run: diskWaitsForItsClaim},
		{name: "into another namespace", run: administratorAttaches},
		{name: "file backup", run: filesGetAnEmptyVolume},
		{name: "another Service range", run: volumeMovesToAnotherRange},
		{name: "stale claimRef", run: staleVolumeIsKept},
		{name: "stale claimRef of 0.11", legacy: true, run: staleVolumeIsKept},
		{name: "given up", run: abandonedDiskIsReported},
		{name: "deleted before its disk is bound", run: unboundDiskIsReported},
		{name: "backed up before its hand-over", run: staleMarkCollectsNothing},
		{name: "0.11 with its PV", legacy: true, run: legacyVolumeIsAdopted},
		{name: "0.11 without its PV", legacy: true, run: legacyDiskIsAttached},
	}
	backups := make([]*backup, len(cases))
	for i, c := range cases {
		owner := tn.newTenant(t)
		if c.legacy {
			backups[i] = owner.backUp(owner.newLegacyVolume(shippedClass))
		} else {
			backups[i] = &backup{tenant: owner, claim: owner.newClaim(shippedClass)}
		}
	}
	d := tn.startDaemon(noElection)
	for i, b := range backups {
		if !cases[i].legacy {
			backups[i] = b.backUp(b.awaitKey(b.claim))
		}
	}
	tn.terminate(d)
	for _, b := range backups {
		b.loseEverything()
	}
	for i, b := range backups {
		b.await("the volume is lost", func() bool { return b.hasNothing(b.claim) })
		if cases[i].whileStopped != nil {
			cases[i].whileStopped(b)
		}
	}
	tn.await("the daemon is ready", tn.startDaemon(noElection, manualRollout).ready)
	for i, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			backups[i].t, backups[i].ctx = t, t.Context()
			c.run(backups[i])
		})
	}
}

// awaitSameVolume waits until a claim has the volume of the backup, and both are ready for the next one.
func (b *backup) awaitSameVolume(owner *tenant, c *claim, policy corev1.PersistentVolumeReclaimPolicy) {
	b.t.Helper()
	pv := owner.awaitBound(c)
	require.Equal(b.t, b.pv.Name, pv.Name)
	assert.Equal(b.t, b.pv.Spec.NFS.Path, pv.Spec.NFS.Path)
	b.await("the backend claim is bound", func() bool { return b.backendOf(b.claim).Status.Phase == corev1.ClaimBound })
	b.await("the restore is over", func() bool {
		pv, backend := find(b.tenant, b.volumes(), pv.Name), b.backendOf(b.claim).Annotations
		return pv.Spec.PersistentVolumeReclaimPolicy == policy && pv.Annotations["nfsrwx.io/reclaim-policy"] == "" &&
			backend["nfsrwx.io/attach-to"] == "" && backend["nfsrwx.io/address"] == pv.Spec.NFS.Server &&
			strings.HasPrefix(backend[keyAnnotation], c.Namespace+"/"+c.Name+"/") &&
			backend[keyAnnotation] == find(owner, owner.claims(), c.Name).Annotations[keyAnnotation]
	})
	b.awaitServing(b.claim, b.backendOf(b.claim).Spec.VolumeName)
	assert.Equal(b.t, environmentOf(b.deployment.Spec.Template.Spec), environmentOf(b.podsOf(b.claim)[0].Spec))
	assert.Nil(b.t, b.backendOf(c), "no empty volume was made")
}

func (tn *tenant) assertWaiting(c *claim, parts ...string) {
	tn.t.Helper()
	tn.awaitWarning(c, parts...)
	require.False(tn.t, tn.isBound(c))
	require.Nil(tn.t, tn.backendOf(c), "no empty volume is made")
}

// obey runs the kubectl commands in an object's warning that the pattern's groups pick out.
func (tn *tenant) obey(object metav1.Object, pattern string) {
	tn.t.Helper()
	for _, command := range tn.advice(object, pattern) {
		tn.kubectl(strings.Fields(strings.ReplaceAll(command, "'", ""))...)
	}
}

// advice waits for a warning that matches, and returns the pattern's groups.
func (tn *tenant) advice(object metav1.Object, pattern string) []string {
	tn.t.Helper()
	var commands []string
	tn.await("a warning gives the command "+pattern, func() bool {
		commands = regexp.MustCompile(pattern).FindStringSubmatch(strings.Join(tn.warningsOf(object), "\n"))
		return commands != nil
	})
	return commands[1:]
}

// obeyDeletion runs the plugin as an Orphaned event says.
func (tn *tenant) obeyDeletion(object metav1.Object) {
	tn.t.Helper()
	tn.plugin("delete", "--yes", tn.advice(object, deleteCommand)[0], tn.withClients(0)).exits(0, "Deleted disk")
}

const (
	attachCommand     = `kubectl (annotate --overwrite -n \S+ pvc \S+ nfsrwx.io/attach-to=[\w/-]+)`
	deleteCommand     = `may hold data.*kubectl nfsrwx delete (\S+)`
	startEmptyCommand = `kubectl (annotate -n \S+ pvc \S+ nfsrwx.io/start-empty=true)`
)

func restoreAllButThePV(b *backup) {
	b.restoreDisk()
	b.restoreClaim(withoutVolume)
	b.restoreServer()
}

func returnsAndCanBeDeleted(b *backup) {
	b.awaitSameVolume(b.tenant, find(b.tenant, b.claims(), b.claim.Name), corev1.PersistentVolumeReclaimDelete)
	assert.Equal(b.t, b.disk.Name, b.backendOf(b.claim).Spec.VolumeName)
	remove(b.tenant, b.claims(), b.claim.Name)
	b.awaitNothingLeft(b.claim)
}

func claimWaitsForItsDisk(b *backup) {
	c := b.restoreClaim(withoutVolume)
	b.assertWaiting(c, "waits for its disk", b.backend.Name, "start-empty=true")

	b.kubelet.Fail(b.namespace, standin.Fault{LastEnd: &corev1.ContainerStateTerminated{ExitCode: 1, Message: "the disk was replaced"}})
	b.restoreBackend(fromSnapshot)
	b.assertWaiting(c, "once server", "the disk was replaced")
	// The disk outlives a claim that gives up.
	assert.Equal(b.t, corev1.PersistentVolumeReclaimRetain, find(b.tenant, b.volumes(), b.pv.Name).Spec.PersistentVolumeReclaimPolicy)
	b.kubelet.Mend(b.namespace)
	b.awaitSameVolume(b.tenant, c, corev1.PersistentVolumeReclaimDelete)
	assert.Equal(b.t, b.service.Spec.ClusterIP, b.serviceOf(b.claim).Spec.ClusterIP)
}

func diskWaitsForItsClaim(b *backup) {
	b.awaitWarning(b.restoreBackend(fromSnapshot), "may hold data")
	b.await("the orphan's disk is retained", func() bool {
		return b.backendOf(b.claim).Spec.VolumeName != "" && b.diskPolicy(b.claim) == "Retain"
	})
	b.restoreServer()

	// A tenant knows the names and Velero's labels, and can put a backend claim of its own beside a claim.
	forged := b.namespace + "/" + b.claim.Name + "/" + b.pv.Name + "/GUESS"
	withForgedKey := func(c *claim) { c.Spec.VolumeName, c.Annotations[keyAnnotation] = "", forged }
	guess := b.restoreClaim(withForgedKey)
	create(b.tenant, b.claims(), restoredClaim(b.backend, withForgedKey, func(c *claim) { c.Spec.StorageClassName = new("absent") }))
	b.kubectl("annotate", "-n", b.namespace, "pvc", "--all", "nfsrwx.io/attach-to="+b.namespace+"/"+guess.Name+"/"+string(guess.UID))
	b.assertWaiting(guess, "nothing proves", "openebs/"+b.backend.Name)
	erase(b.tenant, b.Client.CoreV1().PersistentVolumeClaims(b.namespace), guess.Name)

	plain := b.newClaim(shippedClass, func(c *claim) { c.Name = b.claim.Name })
	assert.Equal(b.t, volumeName(plain), b.awaitBound(plain).Name)
	assert.Empty(b.t, b.warningsOf(plain))
	require.Nil(b.t, find(b.tenant, b.volumes(), b.pv.Name))
	erase(b.tenant, b.Client.CoreV1().PersistentVolumeClaims(b.namespace), plain.Name)

	b.awaitSameVolume(b.tenant, b.restoreClaim(withoutVolume), corev1.PersistentVolumeReclaimDelete)
}

func administratorAttaches(b *backup) {
	b.restoreDisk()
	other := b.newTenant(b.t)
	moved := create(other, other.claims(), restoredClaim(b.claim, withoutVolume))
	other.assertWaiting(moved, "nothing proves")
	other.obey(moved, attachCommand)
	b.awaitSameVolume(other, moved, corev1.PersistentVolumeReclaimDelete)

	// Not even an administrator's word takes a disk from its claim.
	late := b.restoreClaim(withoutVolume)
	b.assertWaiting(late, "the data that it had", "is in use")
	assert.Equal(b.t, other.namespace, b.backendOf(b.claim).Labels["nfs.openebs.io/nfs-pvc-namespace"])
	b.kubectl("annotate", "-n", home, "pvc", b.backend.Name, "nfsrwx.io/attach-to="+b.namespace+"/"+late.Name+"/"+string(late.UID))
	b.assertWaiting(late, "which is in use by another claim")
	assert.Equal(b.t, moved.UID, find(b.tenant, b.volumes(), b.pv.Name).Spec.ClaimRef.UID)
	b.obey(late, startEmptyCommand)
	assert.Equal(b.t, volumeName(late), b.awaitBound(late).Name)
}

// filesGetAnEmptyVolume restores into a cluster that has kept the old volume, which is newer than the backup.
func filesGetAnEmptyVolume(b *backup) {
	b.restoreDisk()
	b.restorePV(b.pv, func(pv *corev1.PersistentVolume) {
		pv.Annotations, pv.Spec.ClaimRef, pv.Spec.PersistentVolumeReclaimPolicy = b.pv.Annotations, b.pv.Spec.ClaimRef, corev1.PersistentVolumeReclaimRetain
		delete(pv.Annotations, "nfsrwx.io/bound")
	})
	b.awaitServing(b.claim, b.disk.Name)
	c := b.restoreClaim(withoutVolume)
	restorePod := func(filled string) {
		create(b.tenant, b.Client.CoreV1().Pods(b.namespace), &corev1.Pod{
			ObjectMeta: restoredMeta(metav1.ObjectMeta{Name: "fills-" + filled}),
			Spec: corev1.PodSpec{
				InitContainers: []corev1.Container{{Name: "restore-wait", Image: "velero", VolumeMounts: []corev1.VolumeMount{{Name: filled, MountPath: "/restores/" + filled}}}},
				Containers:     []corev1.Container{{Name: "app", Image: "app"}},
				Volumes: []corev1.Volume{{Name: "scratch"}, {Name: "data", VolumeSource: corev1.VolumeSource{
					PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: c.Name},
				}}},
			},
		})
	}
	restorePod("scratch")
	b.assertWaiting(c, "nothing proves")
	restorePod("data")
	assert.Equal(b.t, volumeName(c), b.awaitBound(c).Name)
	keyed := b.awaitKey(c)
	assert.Contains(b.t, keyed.Annotations[keyAnnotation], volumeName(c))
	assert.NotContains(b.t, keyed.Annotations, "nfsrwx.io/start-empty")
}

func volumeMovesToAnotherRange(b *backup) {
	const foreign = "192.0.2.7"
	b.backend.Annotations["nfsrwx.io/address"] = foreign
	b.restorePV(b.pv, func(pv *corev1.PersistentVolume) {
		pv.Spec.NFS.Server, pv.Annotations["nfsrwx.io/address"], pv.Spec.PersistentVolumeReclaimPolicy = foreign, foreign, corev1.PersistentVolumeReclaimRetain
	})
	c := b.restoreClaim()
	b.restoreDisk()
	b.restoreServer()
	b.awaitBound(c)
	b.obey(c, `outside this cluster's Service range.*kubectl (delete [^;]+); kubectl (patch .+)`)
	b.await("the PV is made again", func() bool {
		pv := find(b.tenant, b.volumes(), b.pv.Name)
		return pv != nil && pv.Spec.NFS.Server != foreign
	})
	b.awaitSameVolume(b.tenant, c, corev1.PersistentVolumeReclaimRetain)
}

// staleVolumeIsKept restores as `kubectl apply` of saved objects does, with the old UIDs in both claimRefs.
func staleVolumeIsKept(b *backup) {
	b.restorePV(b.disk, func(pv *corev1.PersistentVolume) {
		// 0.11 leaves a disk set to Delete, and its own backend would delete that on sight of the old UID.
		if pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain {
			pv.Spec.ClaimRef = b.disk.Spec.ClaimRef
		}
	})
	b.restoreBackend()
	b.restoreServer()
	pv := b.restorePV(b.pv, func(pv *corev1.PersistentVolume) { pv.Spec.ClaimRef = b.pv.Spec.ClaimRef })
	b.holds("the disk is kept", allowance+5*time.Second, func() bool { return b.backendOf(b.claim) != nil })
	b.awaitWarning(pv, "its claim has not come back")
	c := b.restoreClaim(func(c *claim) { c.Annotations = b.claim.Annotations })
	if c.Annotations[keyAnnotation] == "" {
		b.obey(c, attachCommand)
	}
	b.awaitSameVolume(b.tenant, c, corev1.PersistentVolumeReclaimDelete)
	b.await("the PV is an ordinary one", func() bool { return wasSeenBound(find(b.tenant, b.volumes(), pv.Name)) })
}

func abandonedDiskIsReported(b *backup) {
	b.kubelet.Fail(b.namespace, standin.Fault{})
	b.restoreDisk()
	c := b.restoreClaim(withoutVolume)
	b.await("the PV is made again", func() bool { return find(b.tenant, b.volumes(), b.pv.Name) != nil })
	remove(b.tenant, b.claims(), c.Name)
	b.awaitWarning(find(b.tenant, b.volumes(), b.pv.Name), "its claim has not come back", "may hold data")
}

func unboundDiskIsReported(b *backup) {
	// The pause stands in for a daemon that has not yet made the backend claim again.
	b.restorePV(b.pv, func(pv *corev1.PersistentVolume) { pv.Annotations["nfsrwx.io/pause-repair"] = "true" })
	disk := b.restorePV(b.disk)
	b.awaitBound(b.restoreClaim())
	b.await("the PV is an ordinary one", func() bool { return wasSeenBound(find(b.tenant, b.volumes(), b.pv.Name)) })
	remove(b.tenant, b.claims(), b.claim.Name)
	b.await("the PV is gone", func() bool { return find(b.tenant, b.volumes(), b.pv.Name) == nil })
	left := find(b.tenant, b.volumes(), disk.Name)
	require.NotNil(b.t, left)
	require.Equal(b.t, corev1.PersistentVolumeReclaimRetain, left.Spec.PersistentVolumeReclaimPolicy, "the disk is %s", left.Status.Phase)
	b.obeyDeletion(disk)
	b.awaitNothingLeft(b.claim)
}

func staleMarkCollectsNothing(b *backup) {
	disk := b.restorePV(b.disk)
	b.awaitWarning(disk, "are both gone", "may hold data")
	source := b.advice(disk, deleteCommand)[0]
	b.backend.Annotations["nfsrwx.io/phase"] = "Preparing"
	for _, later := range []string{"uid", "address", "volume"} {
		delete(b.backend.Annotations, "nfsrwx.io/"+later)
	}
	b.awaitWarning(b.restoreBackend(), "may hold data")
	b.awaitSameVolume(b.tenant, b.restoreClaim(withoutVolume), corev1.PersistentVolumeReclaimDelete)

	// The old event's command must not delete a disk that is in use again.
	b.plugin("delete", source, "--yes", b.writingNothing()).exits(1, "has volume")
}

func legacyVolumeIsAdopted(b *backup) {
	pv := b.restorePV(b.pv, func(pv *corev1.PersistentVolume) {
		pv.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimRetain
	})
	c := b.restoreClaim()
	b.restoreDisk()
	b.awaitWarning(pv, "this volume's Deployment", "is missing")
	b.restoreServer()
	b.awaitSameVolume(b.tenant, c, corev1.PersistentVolumeReclaimRetain)
	assert.True(b.t, b.isAdopted(b.claim))
}

func legacyDiskIsAttached(b *backup) {
	c := b.restoreClaim(withoutVolume)
	b.assertWaiting(c, "waits for its disk")
	b.restoreDisk()
	b.restoreServer()
	b.obey(c, attachCommand)
	b.awaitSameVolume(b.tenant, c, corev1.PersistentVolumeReclaimDelete)
	assert.True(b.t, b.isAdopted(b.claim))
}
