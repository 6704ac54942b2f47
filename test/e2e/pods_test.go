//go:build e2e

package e2e_test

import (
	"context"
	"strings"
	"testing"

	"github.com/pkg/errors"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/test/scenario"
)

func asRoot(pod *corev1.Pod) {
	pod.Spec.SecurityContext, pod.Spec.Containers[0].SecurityContext = &corev1.PodSecurityContext{}, &corev1.SecurityContext{}
}

func TestAFileThatAnotherNodeMakesIsThereAtOnce(t *testing.T) {
	t.Parallel()
	s := scenario.New(t)
	s.Volume("data")
	reader, writer := s.Client("reader", scenario.Node1, "data"), s.Client("writer", scenario.Node2, "data")
	reader.Run("mkdir /data/uploads; ls /data/uploads; (until test -e /data/uploads/file; do sleep 0.1; done; touch /tmp/seen) >/dev/null 2>&1 &")
	writer.Run("touch /data/uploads/file")
	assert.Equal(t, "seen\n", reader.InScratch("sleep 2; ls"))
}

// It restarts a kubelet, so it may not run in parallel with another test.
func TestARestartOfTheKubeletChangesNothingForAPod(t *testing.T) {
	s := scenario.New(t)
	s.Volume("data")
	database := s.Client("database", scenario.Node2, "data", asRoot, withFSGroup(2000))
	require.Equal(t, "700\n", database.Run("chmod 00700 /data; stat -c %a /data"))
	restartKubelet(s, scenario.Node2)
	assert.Equal(t, "700\n", database.Run("ls /data; stat -c %a /data"))
}

func TestAClaimSaysHowToGiveAGroupRestoredFiles(t *testing.T) {
	t.Parallel()
	s := scenario.New(t)
	s.Volume("data")
	s.Client("restorer", scenario.Node1, "data").Run("mkdir /data/tree; echo old >/data/tree/file")
	app := s.Client("app", scenario.Node2, "data", withFSGroup(2000), func(pod *corev1.Pod) {
		pod.Spec.SecurityContext.RunAsUser, pod.Spec.SecurityContext.RunAsGroup = new(int64(2000)), new(int64(2000))
	})
	app.Run("! sh -c 'echo new >>/data/tree/file'")
	const command = "chgrp -R 2000 . && chmod -R g+rwX ."
	awaitEvent(s, "data", command)
	s.Client("root", scenario.Node2, "data", asRoot).Run("cd /data; " + command)
	app.Run("echo new >>/data/tree/file")
}

func TestMountOptionsMeanWhatTheyDoToMount(t *testing.T) {
	t.Parallel()
	s := scenario.New(t)
	class := s.CreateClass(&storagev1.StorageClass{
		Provisioner: scenario.CSI, Parameters: map[string]string{"csi.storage.k8s.io/fstype": "nfs"},
		MountOptions: []string{`context="system_u:object_r:container_file_t:s0:c1,c2"`, "defaults,users,exec,silent", "lazytime", "noatime", "lookupcache=all"},
	})
	volume := s.Volume("data", func(claim *corev1.PersistentVolumeClaim) { claim.Spec.StorageClassName = &class })
	s.Client("client", scenario.Node1, "data").Run("touch /data/file")
	mount := s.Shell(scenario.Node1, "grep "+volume.PV.Name+"/mount /proc/mounts")
	assert.Contains(t, mount, ",nosuid,nodev,noatime,")
	assert.NotContains(t, mount, "lookupcache")
}

func TestWhatAPodMountsBelowAVolumeStaysItsOwn(t *testing.T) {
	t.Parallel()
	s := scenario.New(t)
	volume := s.Volume("data")
	neighbour := s.Client("neighbour", scenario.Node1, "data", func(pod *corev1.Pod) {
		pod.Spec.Containers[0].VolumeMounts[0].MountPropagation = new(corev1.MountPropagationHostToContainer)
	})
	s.Client("propagator", scenario.Node1, "data", asRoot, func(pod *corev1.Pod) {
		container := &pod.Spec.Containers[0]
		container.SecurityContext.Privileged, container.VolumeMounts[0].MountPropagation = new(true), new(corev1.MountPropagationBidirectional)
		container.VolumeMounts[1].MountPath = "/data/scratch"
	}).Run("touch /data/scratch/private")
	assert.Empty(t, neighbour.Run("ls /data/scratch"))

	s.Kubectl("delete", "pod/propagator")
	s.Kubectl("delete", "pod/neighbour")
	s.Await("the unmount", func(ctx context.Context) error { return checkUnmounted(ctx, s, volume) })
}

func TestEachGuestGetsWhatItsOwnPVSays(t *testing.T) {
	t.Parallel()
	s, guests := scenario.New(t), scenario.New(t)
	volume := s.Volume("data", s.OfClass(map[string]string{"idleAfter": "10s"}))
	plugin(t, s, "share", "data", "--to="+guests.Namespace.Name+"/modes", "--read-only")
	plugin(t, s, "share", "data", "--to="+guests.Namespace.Name+"/writes")
	// These are copies with all the annotations, as people make them.
	for name, edit := range map[string]func(*corev1.PersistentVolume){
		"option": func(pv *corev1.PersistentVolume) { pv.Spec.MountOptions = append(pv.Spec.MountOptions, "ro") },
		"field":  func(pv *corev1.PersistentVolume) { pv.Spec.CSI.ReadOnly = true },
	} {
		pv := volume.PV.DeepCopy()
		pv.Name, pv.UID, pv.ResourceVersion, pv.Spec.ClaimRef = guests.Namespace.Name+"-"+name, "", "", &corev1.ObjectReference{Namespace: guests.Namespace.Name, Name: name}
		edit(pv)
		_, err := s.Cluster.Client.CoreV1().PersistentVolumes().Create(t.Context(), pv, metav1.CreateOptions{})
		require.NoError(t, err)
		guests.Claim(name, func(claim *corev1.PersistentVolumeClaim) {
			claim.Spec.VolumeName, claim.Spec.StorageClassName = pv.Name, &pv.Spec.StorageClassName
		})
	}
	awaitEvent(s, "data", "its server is stopped")

	var readers []*scenario.Client
	for _, name := range []string{"option", "modes", "field"} {
		readers = append(readers, guests.Client(name, scenario.Node1, name))
	}
	s.Client("owner", scenario.Node1, "data").Run("echo owner >/data/file")
	guests.Client("writes", scenario.Node1, "writes").Run("echo guest >>/data/file")
	for _, reader := range readers {
		assert.Equal(t, "owner\nguest\ntouch: /data/other: Read-only file system\n", reader.Run("cat /data/file; ! touch /data/other 2>&1"), reader.Name)
	}
	assert.Contains(t, plugin(t, s, "describe", "data"), guests.Namespace.Name+"/field")

	guests.Kubectl("delete", "pods,pvc", "--all")
	s.Await("the guests' PVs to go", func(context.Context) error {
		if claims := s.Kubectl("get", "pv", "-o=jsonpath={..claimRef.namespace}"); strings.Contains(claims, guests.Namespace.Name) {
			return errors.New("some are left")
		}
		return nil
	})
	assert.Equal(t, "owner\nguest\n", s.Client("later", scenario.Node2, "data").Run("cat /data/file"))
}

func TestADeletedVolumeIsKeptWithNoPodAndComesBack(t *testing.T) {
	t.Parallel()
	s := scenario.New(t)
	volume := s.Volume("data", s.OfClass(map[string]string{"keepDeleted": "1h"}))
	disk := s.Kubectl("get", "pvc", volume.ServerName, "--namespace="+volume.ServerNamespace, "-o=jsonpath={.spec.volumeName}")
	s.Client("writer", scenario.Node1, "data").Run("echo precious >/data/file")
	deleteAndAwaitRest := func() {
		s.Kubectl("delete", "pods,pvc", "--all")
		s.Await("the server and the attachment to go", func(context.Context) error {
			left := s.Kubectl("get", "pods", "--namespace="+volume.ServerNamespace, "--selector="+serverLabel(volume), "-o=name")
			if left != "" || strings.Contains(s.Kubectl("get", "volumeattachments", "-o=jsonpath={..persistentVolumeName}"), disk) {
				return errors.New("they have not")
			}
			return nil
		})
	}
	deleteAndAwaitRest()
	assert.Regexp(t, disk+` .* Deleted +`+s.Namespace.Name+`/data .* 5\dm\n`, plugin(t, s, "orphans"))

	plugin(t, s, "undelete", "data")
	assert.Equal(t, "precious\n", s.Client("reader", scenario.Node2, "data").Run("cat /data/file"))

	deleteAndAwaitRest()
	plugin(t, s, "delete", "pv/"+disk, "--yes")
	awaitRemoved(s, volume)
}
