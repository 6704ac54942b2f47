package api

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/test/standin"
)

const shippedClass = "openebs-rwx"

func environmentOf(pod corev1.PodSpec) map[string]string {
	env := map[string]string{}
	for _, variable := range pod.Containers[0].Env {
		env[variable.Name] = variable.Value
	}
	return env
}

func asBackend(mode storagev1.VolumeBindingMode) func(*storagev1.StorageClass) {
	return func(class *storagev1.StorageClass) {
		class.Provisioner, class.VolumeBindingMode = standin.Provisioner, &mode
	}
}

func TestClaimBecomesAVolume(t *testing.T) {
	tn := onCommonPlane(t)
	c := tn.newClaim(shippedClass)
	pv := tn.awaitBound(c)

	assert.Equal(t, csiSourceOf(c), pv.Spec.PersistentVolumeSource)
	assert.Equal(t, standin.MinimumSize, pv.Spec.Capacity.Storage().String(), "the backend's real size")
	assert.Equal(t, []string{"nfsvers=4.2", "hard", "noresvport", "lookupcache=positive"}, pv.Spec.MountOptions)
	assert.Equal(t, c.Spec.AccessModes, pv.Spec.AccessModes)
	assert.Equal(t, "nfs-kernel", pv.Labels["openebs.io/cas-type"])

	backend := tn.backendOf(c)
	assert.Equal(t, map[string]string{
		"persistent-volume": pv.Name, "openebs.io/cas-type": "nfs-kernel", "nfs.openebs.io/nfs-pvc-name": c.Name,
		"nfs.openebs.io/nfs-pvc-namespace": c.Namespace, "nfs.openebs.io/nfs-pvc-uid": string(c.UID),
	}, backend.Labels)
	assert.Equal(t, "1Gi", backend.Spec.Resources.Requests.Storage().String())
	assert.JSONEq(t, `{"backendStorageClass":"disk","serverType":"kernel","leaseTime":20,"graceTime":30,"durability":"sync",
		"allowedClients":"nodes","serverPriorityClassName":"nfsrwx-server"}`, backend.Annotations["nfsrwx.io/settings"])
	for key, value := range pv.Annotations {
		if strings.HasPrefix(key, "nfsrwx.io/") && key != "nfsrwx.io/bound" && key != "nfsrwx.io/disk" && key != "nfsrwx.io/server-name" {
			assert.Equal(t, value, backend.Annotations[key], key)
		}
	}
	tn.assertHandedOver(c)

	pod := tn.podsOf(c)[0].Spec
	assert.Equal(t, serverName(c), pod.Hostname)
	for _, volume := range pod.Volumes {
		assert.Nil(t, volume.Projected, "an API token")
		assert.Nil(t, volume.EmptyDir, "it would block a drain")
	}
	for _, toleration := range pod.Tolerations {
		assert.Nil(t, toleration.TolerationSeconds, toleration.Key)
	}
	assert.Len(t, pod.Tolerations, 2)
	assert.True(t, tn.serviceOf(c).Spec.PublishNotReadyAddresses)
	assert.EqualValues(t, 1, tn.deploymentOf(c).Generation, "the hand-over must not restart the server")
	assert.Empty(t, tn.warningsOf(c))
}

func (tn *tenant) assertHandedOver(c *claim) {
	tn.t.Helper()
	assert.NotEqual(tn.t, "Preparing", tn.backendOf(c).Annotations["nfsrwx.io/phase"])
	disks, pods := tn.disksOf(c), tn.podsOf(c)
	require.Len(tn.t, disks, 1)
	assert.Equal(tn.t, corev1.PersistentVolumeReclaimRetain, disks[0].Spec.PersistentVolumeReclaimPolicy)
	assert.Equal(tn.t, "Delete", disks[0].Annotations["nfsrwx.io/reclaim-policy"])
	require.Len(tn.t, pods, 1)
	assert.NotContains(tn.t, pods[0].Annotations, "nfsrwx.io/initialise")
}

func TestBoundMeansServing(t *testing.T) {
	tn := onCommonPlane(t)
	tn.kubelet.Fail(tn.namespace, standin.Fault{})
	c := tn.newClaim(shippedClass)
	tn.await("the disk is bound", func() bool { return tn.hasServer(c) && tn.backendOf(c).Status.Phase == corev1.ClaimBound })
	tn.holds("the claim waits", 5*time.Second, func() bool { return find(tn, tn.volumes(), volumeName(c)) == nil })
	tn.kubelet.Mend(tn.namespace)
	tn.awaitBound(c)
	assert.Empty(t, tn.warningsOf(c), "a slow start is healthy")
}

func TestBindingModesAndTopology(t *testing.T) {
	t.Parallel()
	modes := []storagev1.VolumeBindingMode{storagev1.VolumeBindingImmediate, storagev1.VolumeBindingWaitForFirstConsumer}
	for _, ours := range modes {
		for _, backends := range modes {
			t.Run(string(ours)+" over "+string(backends), func(t *testing.T) {
				tn := onCommonPlane(t)
				backend := tn.newClass(nil, asBackend(backends))
				c := tn.newClaim(tn.newClass(map[string]string{"backendStorageClass": backend}, func(class *storagev1.StorageClass) {
					class.VolumeBindingMode = &ours
					class.AllowedTopologies = []corev1.TopologySelectorTerm{{MatchLabelExpressions: []corev1.TopologySelectorLabelRequirement{
						{Key: corev1.LabelTopologyZone, Values: []string{"b"}},
					}}}
				}))
				if ours == storagev1.VolumeBindingWaitForFirstConsumer {
					tn.holds("nothing is made without a consumer", 2*time.Second, func() bool { return tn.backendOf(c) == nil })
					tn.newPod(c)
				}
				assert.Nil(t, tn.awaitBound(c).Spec.NodeAffinity, "the NFS volume mounts anywhere")
				assert.Equal(t, "node-b", tn.podsOf(c)[0].Spec.NodeName)
				assert.Equal(t, []string{"b"}, tn.disksOf(c)[0].Spec.NodeAffinity.Required.NodeSelectorTerms[0].MatchExpressions[0].Values)
				assert.Empty(t, tn.warningsOf(c))
			})
		}
	}
}

func TestSettingsReachTheServer(t *testing.T) {
	tn := onCommonPlane(t)
	class := tn.newClass(map[string]string{
		"durability": "async", "leaseTime": "20s", "uid": "1000",
		"serverResources":    "limits: {memory: 16Mi}",
		"serverNodeSelector": "topology.kubernetes.io/zone: b",
		"serverTolerations":  "- {key: storage, operator: Equal, value: true, effect: NoSchedule}",
		"serverLabels":       "team: 007",
		"serverAnnotations":  "linkerd.io/inject: enabled",
	}, withConfig("- {name: LeaseTime, value: 40}\n- {name: GraceTime, value: 45}"),
		func(class *storagev1.StorageClass) { class.MountOptions = []string{"vers=4.2", "noatime"} })
	c := tn.newClaim(class, func(c *claim) {
		c.Annotations = map[string]string{configAnnotation: "- {name: GraceTime, value: 99}\n- {name: FilePermissions, data: {UID: 5, GID: 2000, mode: 0770}}"}
	})
	assert.Equal(t, []string{"vers=4.2", "noatime", "hard", "noresvport", "lookupcache=positive"}, tn.awaitBound(c).Spec.MountOptions)

	pod := tn.podsOf(c)[0]
	assert.Subset(t, environmentOf(pod.Spec), map[string]string{
		"NFS_LEASE_TIME": "20", "NFS_GRACE_TIME": "45", "NFSRWX_DURABILITY": "async",
		"FILEPERMISSIONS_UID": "1000", "FILEPERMISSIONS_GID": "2000", "FILEPERMISSIONS_MODE": "0770",
	})
	assert.Equal(t, "node-b", pod.Spec.NodeName)
	assert.Equal(t, "16Mi", pod.Spec.Containers[0].Resources.Requests.Memory().String(), "the default request yields to a lower limit")
	assert.Contains(t, pod.Spec.Tolerations, corev1.Toleration{Key: "storage", Operator: "Equal", Value: "true", Effect: "NoSchedule"})
	assert.Subset(t, pod.Labels, map[string]string{"team": "007", "sidecar.istio.io/inject": "false"})
	assert.Equal(t, "enabled", pod.Annotations["linkerd.io/inject"])
	assert.Empty(t, tn.warningsOf(c))
}

func TestFSGID(t *testing.T) {
	tn := onCommonPlane(t)
	c := tn.newVolume(tn.newClass(nil, withConfig("- {name: FSGID, value: 120}\n- {name: FilePermissions, data: {UID: 1000}}")))
	assert.EqualValues(t, 120, *tn.podsOf(c)[0].Spec.SecurityContext.FSGroup)
}

func TestLongestClaimName(t *testing.T) {
	tn := onCommonPlane(t)
	name := strings.Repeat("long-name.", 25) + "end"
	c := tn.newClaim(shippedClass, func(c *claim) { c.Name = name })
	tn.awaitBound(c)
	assert.Equal(t, name, tn.backendOf(c).Annotations["nfsrwx.io/claim-name"])
}

func TestDiskMadeByHandNeedsNoClass(t *testing.T) {
	tn := onCommonPlane(t)
	disk := standin.Disk(tn.namespace, "by-hand", "a", resource.MustParse("3Gi"), nil)
	create(tn, tn.volumes(), disk)
	c := tn.newClaim(tn.newClass(map[string]string{"backendStorageClass": "by-hand"}))
	assert.Equal(t, "3Gi", tn.awaitBound(c).Spec.Capacity.Storage().String())
	assert.Equal(t, disk.Name, tn.backendOf(c).Spec.VolumeName)
}

func TestReplacementWaitsForItsPredecessor(t *testing.T) {
	tn := onCommonPlane(t)
	// Two nodes can reach this disk, so only the anti-affinity keeps a second server off it.
	require.NoError(t, tn.kubelet.AddNode(tn.ctx, tn.namespace, map[string]string{corev1.LabelTopologyZone: standin.DefaultZone}))
	c := tn.newClaim(shippedClass)
	tn.awaitBound(c)
	tn.kubelet.Linger(tn.namespace, true)
	old := tn.podsOf(c)[0]
	remove(tn, tn.Client.CoreV1().Pods(home), old.Name)
	replacement := func() corev1.Pod {
		for _, pod := range tn.podsOf(c) {
			if pod.UID != old.UID {
				return pod
			}
		}
		return corev1.Pod{}
	}
	tn.await("there is a replacement", func() bool { return replacement().Name != "" })
	tn.holds("the replacement has no node", 4*time.Second, func() bool { return replacement().Spec.NodeName == "" })
	tn.kubelet.Linger(tn.namespace, false)
	tn.await("the replacement runs", func() bool { return replacement().Status.Phase == corev1.PodRunning })
	assert.NotContains(t, replacement().Annotations, "nfsrwx.io/initialise")
}

func TestRefusalsCreateNothing(t *testing.T) {
	t.Parallel()
	onClaim := func(text string) func(*claim) {
		return func(c *claim) { c.Annotations = map[string]string{configAnnotation: text} }
	}
	for name, test := range map[string]struct {
		parameters map[string]string
		edit       func(*claim)
		says       []string
	}{
		"block mode": {edit: func(c *claim) { c.Spec.VolumeMode = new(corev1.PersistentVolumeBlock) }, says: []string{"Block", "Filesystem"}},
		"selector": {edit: func(c *claim) { c.Spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"a": "b"}} },
			says: []string{"spec.selector"}},
		"data source": {edit: func(c *claim) {
			c.Spec.DataSourceRef = &corev1.TypedObjectReference{APIGroup: new("example.com"), Kind: "VolumeSnapshot", Name: "other"}
		}, says: []string{`a data source of kind "VolumeSnapshot"`}},
		"backend is ours":   {parameters: map[string]string{"backendStorageClass": shippedClass}, says: []string{shippedClass, "is also served by"}},
		"invalid value":     {parameters: map[string]string{"leaseTime": "soon"}, says: []string{`leaseTime is "soon"`, "seconds"}},
		"unknown parameter": {parameters: map[string]string{"backendClass": "disk"}, says: []string{`"backendClass"`, "backendStorageClass"}},
		"invalid toleration": {parameters: map[string]string{"serverTolerations": "- {key: a, operator: Maybe}"},
			says: []string{"serverTolerations", `"Maybe"`}},
		"claim sets a class's key": {edit: onClaim("- {name: durability, value: async}"), says: []string{"cannot set durability"}},
		"control characters":       {edit: onClaim(`- {name: LeaseTime, value: "\e[2J"}`), says: []string{`"\x1b[2J"`}},
	} {
		t.Run(name, func(t *testing.T) {
			tn := onCommonPlane(t)
			if test.edit == nil {
				test.edit = func(*claim) {}
			}
			c := tn.newClaim(tn.newClass(test.parameters), test.edit)
			tn.awaitWarning(c, test.says...)
			assert.True(t, tn.hasNothing(c))
		})
	}
}

func TestAClassOfAnotherNFSProvisionerBindsOrHearsOfEveryFault(t *testing.T) {
	tn := onCommonPlane(t)
	tn.newVolume(tn.newClass(map[string]string{"csi.storage.k8s.io/fstype": "nfs"}))
	refused := tn.newClaim(tn.newClass(map[string]string{"fsType": "nfs"}, func(class *storagev1.StorageClass) { class.MountOptions = []string{"nfsvers=3"} }))
	tn.awaitWarning(refused, "fsType", "nfsvers=3")
	assert.NotContains(t, strings.Join(tn.warningsOf(refused), "\n"), "nearest")
}

func TestAClaimChoosesItsBackendOnlyWhereItsClassAllowsAll(t *testing.T) {
	tn := onCommonPlane(t)
	backend := tn.newClass(nil, asBackend(storagev1.VolumeBindingImmediate))
	choosing := func(c *claim) {
		c.Annotations = map[string]string{configAnnotation: "[{name: BackendStorageClass, value: " + backend + "}]"}
	}
	class := tn.newClass(nil)
	c := tn.newClaim(class, choosing)
	tn.awaitWarning(c, "cannot choose its backend", "claimSettings", "nfsServer.claimSettings", "OPENEBS_IO_NFS_SERVER_CLAIM_SETTINGS")
	require.Nil(t, tn.backendOf(c))
	tn.kubectl("annotate", "storageclass", class, configAnnotation+"=[{name: claimSettings, value: all}]")
	tn.awaitBound(c)
	assert.Equal(t, backend, *tn.backendOf(c).Spec.StorageClassName)
}

func TestAClaimIsToldThatAttributesDoNotApply(t *testing.T) {
	tn := onCommonPlane(t)
	c := tn.newVolume(shippedClass)
	tn.kubectl("patch", "pvc", c.Name, "-n", tn.namespace, "-p", `{"spec":{"volumeAttributesClassName":"gold"}}`)
	// Before 1.34, Kubernetes drops the field.
	tn.await("the claim is told, if it has the field", func() bool {
		return (find(tn, tn.claims(), c.Name).Spec.VolumeAttributesClassName != nil) == strings.Contains(strings.Join(tn.warningsOf(c), "\n"), "volumeAttributesClassName gold does not apply")
	})
}
