package api

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/test/proc"
)

// report returns the archive's files, as tar unpacks them.
func (tn *tenant) report(args ...string) map[string]string {
	t := tn.t
	t.Helper()
	archive, dir := filepath.Join(t.TempDir(), "my report.tar.gz"), t.TempDir()
	tn.plugin(append([]string{"report", "--file", archive}, args...)...).exits(0, "Wrote "+archive)
	require.NoError(t, proc.Run(tn.ctx, "tar", "--extract", "--strip-components=1", "--file", archive, "--directory", dir))
	files := map[string]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var text []byte
			text, err = os.ReadFile(filepath.Join(dir, path))
			files[path] = string(text)
		}
		return err
	}))
	return files
}

func TestPluginReportsAllButSecrets(t *testing.T) {
	tn := onCommonPlane(t)
	const secret = "hunter2"
	backend := tn.newClass(map[string]string{"restuserkey": secret}, asBackend(storagev1.VolumeBindingImmediate), func(class *storagev1.StorageClass) {
		class.MountOptions = []string{"noatime,secret=x," + secret}
	})
	class := tn.newClass(map[string]string{"backendStorageClass": backend, "leaseTime": "21", "serverAnnotations": `{agent: '{"password": "` + secret + `"}'}`})
	c := tn.awaitKey(tn.newVolumeCalled("uploads", class))
	other := tn.awaitKey(tn.newVolumeCalled("media", shippedClass))
	b, user := tn.backUp(c), tn.newPod(c)
	for _, object := range []string{"pvc/uploads", "pod/" + user.Name, "pv/" + b.pv.Name} {
		tn.kubectl("annotate", "-n", tn.namespace, object, "example.com/note="+secret)
	}
	tell := func(pod *corev1.Pod, field, reason, message string) {
		create(tn, tn.Client.CoreV1().Events(pod.Namespace), &corev1.Event{
			ObjectMeta: metav1.ObjectMeta{GenerateName: "kubelet-"}, Reason: reason, Message: message,
			InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, FieldPath: field},
		})
	}
	tell(user, "spec.containers{app}", "Unhealthy", "GET /?token="+secret)
	tell(user, "", "FailedMount", `MountVolume.SetUp failed for volume "vault" : bad token `+secret)
	tell(user, "", "FailedMount", `MountVolume.SetUp failed for volume "`+b.pv.Name+`" : the share timed out`)
	tn.kubectl("set", "env", "-n", home, "deployment", b.deployment.Name, "HTTPS_PROXY=me:"+secret)
	tn.await("the new server serves", func() bool {
		pods := tn.podsOf(c)
		return len(pods) == 1 && environmentOf(pods[0].Spec)["HTTPS_PROXY"] != "" && len(pods[0].Status.ContainerStatuses) > 0
	})
	server := tn.podsOf(c)[0]
	tell(&server, "", "FailedMount", "mount failed: exit status 32\nMounting command: mount\nMounting arguments: -t ext4 -o noatime,secret=x,"+secret+" /dev/sdb /mnt\nOutput: bad superblock")
	secrets := []string{secret, filepath.Base(c.Annotations[keyAnnotation]), filepath.Base(other.Annotations[keyAnnotation])}
	// Played pods have no logs.
	withLogs := tn.pluginProxy(func(w http.ResponseWriter, r *http.Request) bool {
		asked := strings.HasSuffix(r.URL.Path, "/log")
		if asked {
			fmt.Fprintln(w, "a line with", secrets[1:])
		}
		return asked
	})

	files := tn.report("uploads", withLogs)
	for file, part := range map[string]string{
		"doctor.txt": "replicas are ready", "volumes.txt": b.pv.Name, "versions.txt": "Kubernetes: v1.", "events.txt": "ProvisioningSucceeded",
		"objects/claims.yaml": "name: " + b.backend.Name, "objects/volumes.yaml": `"leaseTime":21`, "objects/disks.yaml": "name: " + b.disk.Name,
		"objects/servers.yaml": "kind: Service", "objects/clients.yaml": user.Name, "objects/classes.yaml": `leaseTime: "21"`,
		"objects/install.yaml": "OPENEBS_IO_NFS_SERVER_IMG", "objects/nodes.yaml": "name: node-a",
		"logs/" + home + "/" + server.Name + "/nfs-server.log": "a line with",
	} {
		assert.Contains(t, files[file], part, file)
	}
	assert.Contains(t, files["events.txt"], "the share timed out")
	assert.Contains(t, files["events.txt"], "bad superblock")
	assert.Contains(t, files["objects/install.yaml"], "kind: DaemonSet")
	assert.NotContains(t, files["objects/claims.yaml"], "media")

	whole, tenants := tn.report(withLogs), tn.report(tn.asTenant())
	assert.Contains(t, whole["objects/claims.yaml"], "name: media")
	assert.Contains(t, tenants["objects/claims.yaml"], "name: media")
	assert.Contains(t, tenants["missing.txt"], "You may not list PVs")
	for _, archive := range []map[string]string{files, whole, tenants} {
		for file, text := range archive {
			for _, secret := range secrets {
				assert.False(t, strings.Contains(text, secret), "%s has %s", file, secret) //nolint:testifylint // NotContains would print the whole file.
			}
		}
	}

	path := filepath.Join(t.TempDir(), "report.tar.gz")
	tn.plugin("report", "absent", "-f", path).exits(1, `has no claim "absent"`)
	assert.NoFileExists(t, path)
	require.NoError(t, os.WriteFile(path, []byte("mine"), 0o600))
	tn.plugin("report", "-f", path).exits(1, "is not overwritten")
	kept, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "mine", string(kept))
}
