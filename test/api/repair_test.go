package api

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nfsrwx/nfsrwx/test/standin"
)

// awaitServing waits until the volume has all its objects, at its PV's address, on the given disk.
func (tn *tenant) awaitServing(c *claim, disk string) {
	tn.t.Helper()
	tn.await("the volume serves from its own disk", func() bool {
		backend, service, pods := tn.backendOf(c), tn.serviceOf(c), tn.podsOf(c)
		return backend != nil && backend.DeletionTimestamp == nil && backend.Status.Phase == corev1.ClaimBound && backend.Spec.VolumeName == disk &&
			service != nil && service.Spec.ClusterIP == addressOf(find(tn, tn.volumes(), volumeName(c))) && tn.deploymentOf(c) != nil &&
			len(pods) == 1 && pods[0].DeletionTimestamp == nil && pods[0].Status.Phase == corev1.PodRunning
	})
	// The first server of ours on a disk of 0.11 has the permission until it serves.
	tn.await("no adopted disk is vouched for", func() bool {
		backend := tn.backendOf(c).Annotations
		return backend["nfsrwx.io/layout"] != "root" || (backend["nfsrwx.io/accept-disk"] == "" &&
			!slices.ContainsFunc(tn.podsOf(c), func(pod corev1.Pod) bool { return pod.Annotations["nfsrwx.io/initialise"] != "" }))
	})
	tn.assertHandedOver(c)
}

func (tn *tenant) pauseRepair(c *claim, value string) {
	tn.t.Helper()
	tn.kubectl("annotate", "--overwrite", "pv", volumeName(c), "nfsrwx.io/pause-repair="+value)
}

func TestServerReturnsWithoutItsClass(t *testing.T) {
	tn := onCommonPlane(t)
	class := tn.newClass(map[string]string{"leaseTime": "21"})
	c := tn.newVolume(class)
	disk, before := tn.backendOf(c).Spec.VolumeName, tn.deploymentOf(c)
	tn.kubectl("delete", "storageclass", class)
	tn.kubectl("delete", "-n", home, "deployment,service", serverName(c))
	tn.awaitServing(c, disk)
	assert.Equal(t, before.Spec.Template, tn.deploymentOf(c).Spec.Template)
	tn.awaitWarning(c, "Deployment openebs/"+serverName(c), "made again")

	tn.kubectl("scale", "-n", home, "deployment/"+serverName(c), "--replicas=0")
	tn.pauseRepair(c, "Yes")
	tn.kubectl("delete", "-n", home, "service", serverName(c))
	tn.holds("repair is paused", 4*time.Second, func() bool { return tn.serviceOf(c) == nil })
	tn.pauseRepair(c, "no")
	tn.await("the Service is back", func() bool { return tn.serviceOf(c) != nil })
	assert.Zero(t, *tn.deploymentOf(c).Spec.Replicas, "an edit by hand stays")
}

func TestServiceReturnsToItsAddress(t *testing.T) {
	tn := onCommonPlane(t)
	c := tn.newVolume(shippedClass)
	// A csi volume that no pod has would take another address.
	tn.newPod(c)
	disk, service := tn.backendOf(c).Spec.VolumeName, tn.serviceOf(c)
	tn.pauseRepair(c, "true")
	remove(tn, tn.Client.CoreV1().Services(home), service.Name)
	tn.await("another Service has the address", func() bool {
		_, err := tn.Kubectl(tn.ctx, "create", "service", "clusterip", "squatter", "-n", tn.namespace, "--tcp=80", "--clusterip="+service.Spec.ClusterIP)
		return err == nil
	})
	tn.pauseRepair(c, "false")
	tn.awaitWarning(c, service.Spec.ClusterIP, "held by Service "+tn.namespace+"/squatter")

	// As a restore makes it: at another address, and without our label if it was 0.11's.
	create(tn, tn.Client.CoreV1().Services(home), &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: service.Name, Annotations: map[string]string{"by": "hand"}},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeNodePort, Selector: service.Spec.Selector, Ports: service.Spec.Ports},
	})
	port := tn.serviceOf(c).Spec.Ports[0].NodePort
	remove(tn, tn.Client.CoreV1().Services(tn.namespace), "squatter")
	tn.awaitServing(c, disk)
	assert.Equal(t, port, tn.serviceOf(c).Spec.Ports[0].NodePort)
	assert.Equal(t, "hand", tn.serviceOf(c).Annotations["by"])
}

func TestBackendClaimReturnsToItsDisk(t *testing.T) {
	tn := onCommonPlane(t)
	c := tn.newVolume(shippedClass)
	disk := tn.backendOf(c).Spec.VolumeName
	remove(tn, tn.Client.CoreV1().PersistentVolumeClaims(home), serverName(c))
	tn.awaitServing(c, disk)
	remove(tn, tn.claims(), c.Name)
	tn.awaitNothingLeft(c)
}

// Kubernetes may tell such a claim that its data is lost, which must not be all that it hears.
func TestClaimIsToldThatItsPVIsBack(t *testing.T) {
	tn := onCommonPlane(t)
	c := tn.awaitKey(tn.newVolume(shippedClass))
	disk := tn.backendOf(c).Spec.VolumeName
	erase(tn, tn.Client.CoreV1().PersistentVolumes(), volumeName(c))
	tn.await("the claim is told", func() bool {
		return slices.Contains(tn.eventsOf(c, corev1.EventTypeNormal),
			fmt.Sprintf("PV %s was missing, and has been made again with the same server and disk, %s/%s", volumeName(c), home, serverName(c)))
	})
	tn.awaitBound(c)
	tn.awaitServing(c, disk)
}

func TestDiskThatIsGoneIsNotReplaced(t *testing.T) {
	tn := onCommonPlane(t)
	c := tn.newVolume(shippedClass)
	disk := tn.backendOf(c).Spec.VolumeName
	remove(tn, tn.volumes(), disk)
	remove(tn, tn.Client.CoreV1().PersistentVolumeClaims(home), serverName(c))
	tn.awaitWarning(c, "Copy the data out")
	require.Nil(t, tn.podsOf(c)[0].DeletionTimestamp)

	remove(tn, tn.Client.CoreV1().Pods(home), tn.podsOf(c)[0].Name)
	tn.await("the disk and its claim are gone", func() bool { return tn.backendOf(c) == nil && len(tn.disksOf(c)) == 0 })
	tn.awaitWarning(c, "disk is gone")
	tn.holds("no empty disk takes its place", 6*time.Second, func() bool { return tn.backendOf(c) == nil })
}

func TestDiskRestoredAloneReturnsToItsClaim(t *testing.T) {
	tn := onCommonPlane(t)
	c := tn.newVolume(shippedClass)
	disk := tn.backendOf(c).Spec.VolumeName
	saved := tn.takeAway("pv/" + disk)
	tn.await("the backend claim has lost its disk", func() bool { return tn.backendOf(c).Status.Phase == corev1.ClaimLost })
	tn.kubectl("create", "-f", saved)
	tn.awaitServing(c, disk)
}

func TestClaimIsToldWhenItsServerFails(t *testing.T) {
	tn := onCommonPlane(t)
	c := tn.newVolume(shippedClass)
	tn.kubelet.Fail(tn.namespace, standin.Fault{LastEnd: &corev1.ContainerStateTerminated{ExitCode: 1, Message: "the disk was replaced"}})
	tn.awaitWarning(c, "the disk was replaced")
}

func TestNamespaceDeletedAndObjectsRestored(t *testing.T) {
	tn := onBarePlane(t).in("servers")
	const release = "nfsrwx-nfs-provisioner"
	install := func() {
		tn.helm("upgrade", "--install", "nfsrwx", chart, "-n", home, "--create-namespace", "--set=nfsProvisioner.nfsServerNamespace=servers")
	}
	install()
	d := tn.startDeployed(home, release)
	d.lacksRights = true
	c := tn.newVolume("openebs-kernel-nfs")
	disk := tn.backendOf(c).Spec.VolumeName

	tn.kubectl("delete", "namespace", tn.servers)
	tn.awaitWarning(c, "namespace, servers, is gone", "install nfsrwx again")
	install()
	tn.awaitServing(c, disk)

	// Every object goes without a trace, and comes back with a new UID and no status: the PVs first, and the rest later.
	tn.terminate(d)
	first := tn.takeAway("pv/"+volumeName(c), "pv/"+disk)
	claims := tn.takeAway("--namespace="+tn.namespace, "pvc/"+c.Name)
	rest := tn.takeAway("--namespace="+tn.servers, "deployment/"+serverName(c), "service/"+serverName(c), "pvc/"+serverName(c))
	tn.startDeployed(home, release)
	tn.kubectl("apply", "-f", first)
	tn.awaitServing(c, disk)
	// Like Velero, this passes over what exists.
	_, err := tn.Kubectl(tn.ctx, "create", "-f", claims, "-f", rest)
	assert.ErrorContains(t, err, "already exists")
	assert.Equal(t, volumeName(c), tn.awaitBound(c).Name)
}

// takeAway deletes objects past their finalizers, and returns a file that holds them as Velero restores them.
func (tn *tenant) takeAway(objects ...string) string {
	tn.t.Helper()
	var list unstructured.UnstructuredList
	// Naming one twice makes kubectl print a list.
	require.NoError(tn.t, list.UnmarshalJSON([]byte(tn.kubectl(append([]string{"get", "-o=json", objects[len(objects)-1]}, objects...)...))))
	list.Items = list.Items[1:]
	for i := range list.Items {
		list.Items[i].SetFinalizers(nil)
		stripForRestore(&list.Items[i])
	}
	data, err := json.Marshal(&list)
	require.NoError(tn.t, err)
	file := filepath.Join(tn.t.TempDir(), "restored.json")
	require.NoError(tn.t, os.WriteFile(file, data, 0o600))
	tn.kubectl("delete", "--wait=false", "-f", file)
	tn.await("the objects are gone", func() bool {
		_, _ = tn.Kubectl(tn.ctx, "patch", "-f", file, "-p", `{"metadata":{"finalizers":null}}`) // Some are gone already.
		return tn.kubectl("get", "--ignore-not-found", "-o=name", "-f", file) == ""
	})
	return file
}

// stripForRestore drops what Velero drops.
func stripForRestore(object *unstructured.Unstructured) {
	for _, path := range [][]string{
		{"status"}, {"metadata", "uid"}, {"metadata", "resourceVersion"}, {"metadata", "deletionTimestamp"}, {"spec", "clusterIP"}, {"spec", "clusterIPs"},
		{"spec", "claimRef", "uid"}, {"spec", "claimRef", "resourceVersion"},
		{"metadata", "annotations", "pv.kubernetes.io/bind-completed"}, {"metadata", "annotations", "pv.kubernetes.io/bound-by-controller"},
	} {
		unstructured.RemoveNestedField(object.Object, path...)
	}
}

func TestAdoptedVolumeIsRepairedOnlyWithItsDiskAndItsLimits(t *testing.T) {
	tn := onOwnPlane(t)
	c, readOnly := tn.newLegacyVolume(shippedClass), tn.newLegacyVolume(shippedClass, withEnvironment(map[string]string{"READ_ONLY": ""}))
	disk, backend := tn.backendOf(c).Spec.VolumeName, tn.backendOf(c)
	d := tn.startDaemon(manualRollout)
	tn.await("the volumes are adopted", d.ready)
	remove(tn, tn.Client.AppsV1().Deployments(home), serverName(readOnly))

	// Someone puts a blank claim in the place of the one that they deleted.
	tn.pauseRepair(c, "true")
	tn.kubectl("delete", "-n", home, "deployment,pvc", serverName(c))
	backend.Spec.VolumeName = ""
	create(tn, tn.Client.CoreV1().PersistentVolumeClaims(home), &claim{ObjectMeta: metav1.ObjectMeta{Name: backend.Name, Labels: backend.Labels}, Spec: backend.Spec})
	tn.await("the blank claim is bound", func() bool { return tn.backendOf(c).Status.Phase == corev1.ClaimBound })
	tn.terminate(d)
	tn.startDaemon(manualRollout)
	tn.pauseRepair(c, "false")
	tn.awaitWarning(c, "is not bound to the volume's disk, "+disk)
	tn.awaitWarning(c, "once its backend claim is bound to the volume's own disk")
	tn.awaitWarning(readOnly, "limited access with READ_ONLY")
	assert.Nil(t, tn.deploymentOf(c))
	assert.Nil(t, tn.deploymentOf(readOnly))

	tn.pauseRepair(c, "true")
	tn.kubectl("delete", "-n", home, "pvc", serverName(c))
	tn.await("the blank disk is gone", func() bool { return len(tn.disksOf(c)) == 1 })
	tn.pauseRepair(c, "false")
	tn.awaitServing(c, disk)
	assert.Subset(t, environmentOf(tn.awaitImage(c, ourImage)), map[string]string{"NFSRWX_LAYOUT": "root", "NFSRWX_DURABILITY": "sync"})
	assert.True(t, tn.serviceOf(c).Spec.PublishNotReadyAddresses)
}
