package api

import (
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

// This file has what becomes of the fixtures' volumes.

// wouldHaveActed is long enough for a restart that should not happen to have begun.
const wouldHaveActed = 5 * time.Second

func servesOnUndisturbed(f *fixture) {
	f.awaitInUse()
	f.holds("the server is left alone", wouldHaveActed, f.hasItsPod)
	f.assertUpgraded()
	f.assertRepairedAlike()
	f.wakeIfParked()
	f.deleteCompletely()
}

// daemonsWarningsOf leaves out those of Kubernetes, which warns of a class that its cache has yet to see.
func (tn *tenant) daemonsWarningsOf(c *claim) []string {
	return tn.eventsOf(c, corev1.EventTypeWarning+",source!=persistentvolume-controller")
}

// hasItsPod reports whether the server has the pod that it had, or still has none.
func (f *fixture) hasItsPod() bool {
	pods := f.podsOf(f.claim)
	if f.pod == "" {
		return len(pods) == 0
	}
	return len(pods) == 1 && pods[0].UID == f.pod && pods[0].DeletionTimestamp == nil
}

func (f *fixture) keepsItsDisk() bool {
	backend, disk := f.backendOf(f.claim), find(f.tenant, f.volumes(), f.disk.Name)
	return backend != nil && backend.DeletionTimestamp == nil && backend.Spec.VolumeName == f.disk.Name &&
		disk != nil && disk.DeletionTimestamp == nil && disk.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain
}

func (f *fixture) assertUpgraded() {
	f.t.Helper()
	f.assertSameVolume()
	assert.True(f.t, f.hasItsPod(), "no server restarts, and a parked one stays parked")
	assert.Equal(f.t, addressOf(f.pv), f.serviceOf(f.claim).Spec.ClusterIP)
	// OpenEBS's server is open to all, which a daemon that closes volumes rightly warns of.
	assert.Empty(f.t, slices.DeleteFunc(f.daemonsWarningsOf(f.claim), func(warning string) bool {
		return f.name == "adopted" && !slices.Contains(f.format.daemon, stayOpen) && strings.Contains(warning, "still runs OpenEBS's image")
	}))
}

// assertSameVolume checks all that an upgrade and a restore both keep.
func (f *fixture) assertSameVolume() {
	f.t.Helper()
	c, pv := find(f.tenant, f.claims(), f.claim.Name), find(f.tenant, f.volumes(), f.pv.Name)
	require.Equal(f.t, f.pv.Name, c.Spec.VolumeName)
	assert.True(f.t, f.keepsItsDisk())
	f.assertSameRecord()
	address, source := f.serviceOf(f.claim).Spec.ClusterIP, f.pv.Spec.PersistentVolumeSource.DeepCopy()
	if source.NFS != nil {
		source.NFS.Server = address
	}
	assert.Equal(f.t, *source, pv.Spec.PersistentVolumeSource)
	assert.Equal(f.t, address, addressOf(pv))
	assert.Subset(f.t, pv.Labels, f.pv.Labels)
	assert.Equal(f.t, f.deployment.Spec.Template, f.deploymentOf(f.claim).Spec.Template)
	assert.Equal(f.t, f.pv.Spec.PersistentVolumeReclaimPolicy, pv.Spec.PersistentVolumeReclaimPolicy)
	// Format 1 records no mount options, so a PV that is made again gets those of a new one.
	options := slices.Clone(f.pv.Spec.MountOptions)
	if i := slices.Index(options, "nfsvers=4.1"); i >= 0 && f.pvIsLost && f.format.number == "1" {
		options[i] = "nfsvers=4.2"
	}
	assert.Subset(f.t, pv.Spec.MountOptions, options)
	if f.name != "adopted" {
		assert.False(f.t, f.hasEvent(c, "ServerOutdated"))
	}
}

// assertRepairedAlike shows that the record still has the settings, by having the server made from it.
func (f *fixture) assertRepairedAlike() {
	f.t.Helper()
	if f.name == "adopted" || f.name == "parked" {
		return // The first would get today's server, and the second might not start.
	}
	remove(f.tenant, f.Client.AppsV1().Deployments(home), f.deployment.Name)
	f.await("the server is made again", func() bool { pods := f.podsOf(f.claim); return len(pods) == 1 && pods[0].UID != f.pod })
	stored, made := f.deployment.Spec.Template, f.deploymentOf(f.claim).Spec.Template
	variables := environmentOf(stored.Spec)
	delete(variables, "NFSRWX_DAEMON_TOKEN")
	assert.Subset(f.t, environmentOf(made.Spec), variables)
	assert.Subset(f.t, made.Labels, stored.Labels)
	assert.Subset(f.t, made.Spec.Tolerations, stored.Spec.Tolerations)
	assert.Equal(f.t, stored.Spec.NodeSelector, made.Spec.NodeSelector)
	assert.Equal(f.t, stored.Spec.Containers[0].Resources.Limits, made.Spec.Containers[0].Resources.Limits)
	// Only the class's own affinity counts, as the default placement may change between releases.
	if f.class != nil && f.class.Parameters["serverAffinity"] != "" {
		var asked corev1.Affinity
		require.NoError(f.t, yaml.Unmarshal([]byte(f.class.Parameters["serverAffinity"]), &asked))
		required := func(affinity *corev1.Affinity) []corev1.NodeSelectorRequirement {
			return affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0].MatchExpressions
		}
		assert.Subset(f.t, required(made.Spec.Affinity), required(&asked))
	}
}

func (f *fixture) wakeIfParked() {
	f.t.Helper()
	if f.name != "parked" {
		return
	}
	user := f.newPod(f.claim)
	f.awaitServing(f.claim, f.disk.Name)
	assert.Equal(f.t, f.deployment.Spec.Template, f.deploymentOf(f.claim).Spec.Template)
	remove(f.tenant, f.Client.CoreV1().Pods(f.namespace), user.Name)
}

func (f *fixture) deleteCompletely() {
	f.t.Helper()
	remove(f.tenant, f.claims(), f.claim.Name)
	f.awaitNothingLeft(f.claim)
}

func pendingClaimBinds(f *fixture) {
	pv := f.awaitBound(f.claim)
	f.awaitInUse()
	f.awaitServing(f.claim, f.disk.Name)
	assert.Equal(f.t, f.service.Spec.ClusterIP, addressOf(pv))
	assert.Equal(f.t, f.sourceOfKind(f.class != nil && f.class.Provisioner == csiDriver), pv.Spec.PersistentVolumeSource)
}

// sourceOfKind is that of a PV that today's daemon makes for a disk of the data layout.
func (f *fixture) sourceOfKind(csi bool) corev1.PersistentVolumeSource {
	if csi {
		return csiSourceOf(f.claim)
	}
	return corev1.PersistentVolumeSource{NFS: &corev1.NFSVolumeSource{Server: f.serviceOf(f.claim).Spec.ClusterIP, Path: "/" + volumeName(f.claim)}}
}

func orphanIsKept(f *fixture) {
	f.awaitWarning(f.backendOf(f.claim), "may hold data")
	f.awaitMigrated()
	f.await("the disk is retained", f.keepsItsDisk)
	f.holds("the disk is kept", allowance+5*time.Second, f.keepsItsDisk)
}

// appliedVolumeIsKept restores the PV as kubectl apply does, with the UID of a claim that is gone.
func appliedVolumeIsKept(f *fixture) {
	pv := f.restorePV(f.pv, func(pv *corev1.PersistentVolume) { pv.Spec.ClaimRef = f.pv.Spec.ClaimRef })
	f.awaitReleased(f.claim)
	f.holds("the disk is kept", allowance+5*time.Second, f.keepsItsDisk)
	f.await("the PV has an Orphaned event", func() bool { return f.hasEvent(pv, "Orphaned") })
}

// provisionalDiskIsKept allows for a hand-over that followed the backup.
func provisionalDiskIsKept(f *fixture) {
	c := f.restoreClaim()
	f.obey(c, startEmptyCommand)
	assert.Equal(f.t, volumeName(c), f.awaitBound(c).Name)
	orphanIsKept(f)
}

// restoreAllButTheVolume leaves out the claim and its PV. The server comes before them, or repair would make one of today's.
func (f *fixture) restoreAllButTheVolume() {
	if f.deployment != nil {
		f.restoreServer()
	}
	if f.backend != nil {
		f.restoreDisk()
	}
}

// returnsWithoutItsPV restores as Velero does under the Delete policy.
func returnsWithoutItsPV(f *fixture) {
	f.restoreClaim(withoutVolume)
	f.pvIsLost = true
	f.checkRestored()
}

func returnsWithItsPV(f *fixture) {
	f.restorePV(f.pv)
	f.restoreClaim()
	f.await("the Service has the PV's address again", func() bool {
		service := f.serviceOf(f.claim)
		return service != nil && service.Spec.ClusterIP == addressOf(f.pv)
	})
	f.checkRestored()
}

func (f *fixture) checkRestored() {
	f.t.Helper()
	f.awaitBound(f.claim)
	f.awaitInUse()
	f.wakeIfParked()
	f.awaitServing(f.claim, f.disk.Name)
	f.pod = f.podsOf(f.claim)[0].UID
	f.holds("the server is left alone", wouldHaveActed, f.hasItsPod)
	f.assertSameVolume()

	// The disk is from another cluster, or in format 1 from an unknown one.
	remove(f.tenant, f.claims(), f.claim.Name)
	// The disk may have had the warning already, while it waited for its backend claim.
	f.await("only the disk is left", func() bool { return f.hasOnlyDisks(f.claim) })
	f.awaitWarning(find(f.tenant, f.volumes(), f.disk.Name), "another cluster still uses", "kubectl nfsrwx delete pv/"+f.disk.Name)
	f.plugin("delete", "pv/"+f.disk.Name, "--yes").exits(1, "another cluster may still use")
	f.plugin("delete", "pv/"+f.disk.Name, "--yes", "--unused-elsewhere", f.withClients(0)).exits(0)
	f.awaitNothingLeft(f.claim)
}
