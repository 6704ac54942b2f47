package api

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

const testdata = "test/api/testdata/"

func (tn *tenant) awaitRolledOut(deployment string) corev1.PodSpec {
	tn.t.Helper()
	tn.kubectl("rollout", "status", "-n", home, "deployment/"+deployment, "--timeout="+guard.String())
	return find(tn, tn.Client.AppsV1().Deployments(home), deployment).Spec.Template.Spec
}

func TestManifestReplacesOpenEBS(t *testing.T) {
	tn := onBarePlane(t)
	const name = "openebs-nfs-provisioner"
	tn.kubectl("apply", "-f", testdata+"openebs-manifest.yaml")
	old := tn.newLegacyVolume(shippedClass)
	untouched := func() string {
		return tn.kubectl("get", "-n", home, "storageclass/openebs-rwx", "serviceaccount/openebs-maya-operator", "-o=jsonpath={.items[*].metadata.resourceVersion}")
	}
	before := untouched()
	assert.NotContains(t, tn.plugin("doctor").exits(1, "is OpenEBS's provisioner"), "OPENEBS_IO_NFS_SERVER_IMG", "0.11 must not be given our image")

	tn.kubectl("apply", "-f", "deploy/kubectl/prerequisites.yaml", "-f", "deploy/kubectl/nfsrwx.yaml")
	pod := tn.awaitRolledOut(name)
	require.Len(t, pod.Containers, 1)
	assert.Nil(t, pod.Containers[0].LivenessProbe.Exec, "our image has no shell")
	assert.Equal(t, before, untouched())
	d := tn.startDeployed(home, name)
	assert.Equal(t, "44", environmentOf(tn.podsOf(tn.newVolume(shippedClass))[0].Spec)["NFS_LEASE_TIME"])
	assert.True(t, tn.isAdopted(old))
	tn.terminate(d)

	tn.kubectl("apply", "-f", testdata+"openebs-manifest.yaml")
	pod = tn.awaitRolledOut(name)
	assert.Nil(t, pod.Containers[0].ReadinessProbe, "0.11 would never pass it")
	assert.Equal(t, "openebs-maya-operator", pod.ServiceAccountName)
}

func TestChartUpgradesAnOpenEBSRelease(t *testing.T) {
	tn := onBarePlane(t)
	const name, values = "old-nfs-provisioner", "--values=" + testdata + "openebs-values.yaml"
	tn.helm("install", "old", testdata+"openebs-chart", "-n", home, "--create-namespace", values)
	tn.kubectl("create", "namespace", "earlier")
	earlier := tn.in("earlier")
	old := earlier.newLegacyVolume("shared")
	before := find(tn, tn.Client.AppsV1().Deployments(home), name).UID

	tn.kubectl("create", "deployment", "-n", home, "engine", "--image=engine")
	tn.kubectl("annotate", "deployment", "-n", home, "engine", "meta.helm.sh/release-name=old")
	_, err := tn.Helm(tn.ctx, "upgrade", "old", chart, "-n", home, values)
	assert.ErrorContains(t, err, "it owns Deployment engine")
	tn.kubectl("delete", "deployment", "-n", home, "engine")
	_, err = tn.Helm(tn.ctx, "upgrade", "old", chart, "-n", home, "--reuse-values")
	assert.ErrorContains(t, err, `nfsProvisioner.nfsServerAlpineImage is "example.com/openebs/nfs-server-alpine:1.2.0"`)
	tn.helm("upgrade", "old", chart, "-n", home, "--reuse-values",
		"--set=nfsProvisioner.image.repository=nfsrwx/provisioner-nfs,nfsProvisioner.nfsServerAlpineImage.repository=nfsrwx/nfs-server")
	tn.kubectl("scale", "-n", home, "deployment/"+name, "--replicas=0")
	tn.helm("rollback", "old", "1", "-n", home, "--force-conflicts")
	assert.Equal(t, "openebs/provisioner-nfs:0.11.0", tn.awaitRolledOut(name).Containers[0].Image)
	tn.helm("upgrade", "old", chart, "-n", home, values)

	pod := tn.awaitRolledOut(name)
	deployment := find(tn, tn.Client.AppsV1().Deployments(home), name)
	assert.Equal(t, before, deployment.UID)
	assert.Equal(t, "storage", deployment.Annotations["example.com/owner"])
	assert.Equal(t, "storage", deployment.Spec.Template.Labels["team"])
	assert.Equal(t, "nfs", find(tn, tn.Client.CoreV1().ServiceAccounts(home), name).Annotations["example.com/role"])
	require.Len(t, pod.Containers, 1)
	container := pod.Containers[0]
	assert.Equal(t, []string{"example.com/nfsrwx/provisioner-nfs:1.2.0", "Always", "200M", "daemon-pull", "a", "infra", "hooks", "/etc/nfs-provisioner"}, []string{
		container.Image, string(container.ImagePullPolicy), container.Resources.Limits.Memory().String(), pod.ImagePullSecrets[0].Name,
		pod.NodeSelector[corev1.LabelTopologyZone], pod.Tolerations[0].Key, pod.Volumes[0].ConfigMap.Name, container.VolumeMounts[0].MountPath,
	})
	assert.NotNil(t, pod.Affinity.NodeAffinity)
	assert.Nil(t, container.SecurityContext.Privileged)
	assert.EqualValues(t, 2000, *pod.SecurityContext.FSGroup)
	assert.EqualValues(t, 7, container.LivenessProbe.PeriodSeconds)
	assert.Subset(t, environmentOf(pod), map[string]string{
		"OPENEBS_IO_NFS_SERVER_GARBAGE_COLLECTION_ENABLED": "false", "OPENEBS_IO_NFS_SERVER_BACKEND_PVC_TIMEOUT": "300",
	})

	tn.startDeployed(home, name)
	c := tn.newClaim("shared")
	pv := tn.awaitBound(c)
	assert.Equal(t, []string{"vers=4.2", "hard", "lookupcache=positive"}, pv.Spec.MountOptions)
	assert.Equal(t, corev1.PersistentVolumeReclaimRetain, pv.Spec.PersistentVolumeReclaimPolicy)
	assert.Equal(t, csiSourceOf(c), pv.Spec.PersistentVolumeSource)
	server := tn.podsOf(c)[0].Spec
	assert.Subset(t, environmentOf(server), map[string]string{
		"NFS_LEASE_TIME": "30", "NFS_GRACE_TIME": "40", "FILEPERMISSIONS_UID": "1000", "FILEPERMISSIONS_GID": "2000", "FILEPERMISSIONS_MODE": "0750",
		"CUSTOM_EXPORTS_CONFIG": "/nfsshare *(rw,sync,no_root_squash)",
	})
	assert.Equal(t, []string{"example.com/nfsrwx/nfs-server:1.2.0", "server-pull", "50m", "100Mi"}, []string{
		server.Containers[0].Image, server.ImagePullSecrets[0].Name,
		server.Containers[0].Resources.Requests.Cpu().String(), server.Containers[0].Resources.Limits.Memory().String(),
	})
	assert.Empty(t, tn.warningsOf(c))
	tn.plugin("convert", c.Name, "--to=nfs").exits(0)
	assert.Contains(t, tn.awaitBound(c).Spec.NFS.Server, ".svc.cluster.local")
	assert.True(t, earlier.isAdopted(old), "the chart gives the daemon rights where it finds servers")
}

func TestChartValues(t *testing.T) {
	tn := onCommonPlane(t)
	tn.helm("lint", "--strict", chart)
	tn.helm("lint", "--strict", chart, "--values="+testdata+"openebs-values.yaml")
	render := func(values string) (string, error) {
		file := filepath.Join(t.TempDir(), "values.yaml")
		require.NoError(t, os.WriteFile(file, []byte(values), 0o600))
		return tn.Helm(tn.ctx, "template", "r", chart, "--values="+file)
	}
	mode := func(text string) string { return "nfsStorageClass: {filePermissions: {mode: " + text + "}}" }
	for values, want := range map[string]string{
		mode("644"): `mode: "644"`, mode("0644"): `mode: "644"`, mode("0777"): `mode: "777"`, mode("02775"): `mode: "2775"`, mode("g+s"): "mode: g+s",
		"nameOverride: other":                                `app: "other"`,
		"fullnameOverride: whole":                            `serviceAccountName: "whole"`,
		"serviceAccount: {create: false, name: mine}":        `serviceAccountName: "mine"`,
		"podSecurityContext: {runAsUser: 0}":                 "runAsNonRoot: false",
		"nfsProvisioner: {extraServerNamespaces: [another]}": `namespace: "another"`,
	} {
		rendered, err := render(values)
		require.NoError(t, err, values)
		assert.Contains(t, rendered, want, values)
	}
	// 0.11's README gives "" as the default of lists and maps, and --set-string makes text of anything.
	for typed, meant := range map[string]string{
		`{imagePullSecrets: "", nfsProvisioner: {tolerations: "", nodeSelector: "", affinity: "", annotations: "", extraServerNamespaces: ""}}`:     "{}",
		`{nfsStorageClass: {mountOptions: "", filePermissions: "", parameters: "", nfsServerResources: "", enabled: ""}, monitoring: {labels: ""}}`: "{}",
		`nfsStorageClass: {isDefaultClass: "true"}`: "nfsStorageClass: {isDefaultClass: true}",
		`{nfsStorageClass: {isDefaultClass: "false", allowVolumeExpansion: "No"}, serviceAccount: {create: "false"}, nfsProvisioner: {replicas: "3"}}`: "{nfsStorageClass: {allowVolumeExpansion: false}, serviceAccount: {create: false}, nfsProvisioner: {replicas: 3}}",
	} {
		got, err := render(typed)
		require.NoError(t, err, typed)
		want, err := render(meant)
		require.NoError(t, err, meant)
		assert.Equal(t, want, got, typed)
	}
	_, err := tn.Helm(tn.ctx, "install", "first", chart, "-n", tn.namespace, "--dry-run=server", "--set=nfs-provisioner.enabled=true")
	assert.ErrorContains(t, err, "Drop that key")
	for values, absent := range map[string]string{
		"rbac: {create: false}": "RoleBinding", "nfsProvisioner: {enabled: false}": "kind: Deployment", "nfsStorageClass: {enabled: false}": "kind: StorageClass",
	} {
		rendered, err := render(values)
		require.NoError(t, err, values)
		assert.NotContains(t, rendered, absent, values)
	}
	for values, says := range map[string]string{
		"nfs-provisioner: {enabled: true}":         "would delete the rest",
		"imagePullSecrets: mine":                   "imagePullSecrets",
		"nfsStorageClass: {isDefaultClass: maybe}": "isDefaultClass",
		mode("444"): "Put it in quotes",
		"nfsProvisioner: {nfsServerAlpineImage: {repository: mirror/nfs-server-alpine}}": "mirror/nfs-server-alpine",
		"nfsProvisioner: {image: {tag: 0.11.0}}":                                         "provisioner-nfs:0.11.0",
		"nfsStorageClass: {reclaimPolicy: Keep}":                                         "reclaimPolicy",
		"nfsProvisioner: {serverRollout: always}":                                        "serverRollout",
	} {
		_, err := render(values)
		assert.ErrorContains(t, err, says, values)
	}
	// A section whose keys are all commented out.
	for _, values := range []string{"serviceAccount:", "rbac:", "nfsProvisioner:", "nfsServer:", "nfsStorageClass:", "nfsProvisioner: {image: }", "nfsProvisioner: {nfsServerAlpineImage: }"} {
		_, err := render(values)
		assert.ErrorContains(t, err, "has nothing under it", values)
	}
}
