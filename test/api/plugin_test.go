package api

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/test/proc"
	"github.com/nfsrwx/nfsrwx/test/standin"
	"github.com/nfsrwx/nfsrwx/test/tools"
)

// answerStatus answers for the servers, as played pods have no address.
func answerStatus(w http.ResponseWriter, r *http.Request) bool {
	asked := strings.HasSuffix(r.URL.Path, ":9501/proxy/status")
	if asked {
		fmt.Fprint(w, `{"bytesUsed":1610612736,"bytesFree":9126805504,"inodesUsed":2041,"inodesFree":653319,"clients":1}`)
	}
	return asked
}

func TestPluginListsAndDescribesVolumes(t *testing.T) {
	tn := onCommonPlane(t)
	tn.plugin("list").exits(0, "No shared claims found in "+tn.namespace)
	assert.Contains(t, tn.plugin("list", "-o", "json").exits(0), `"items": []`)

	tn.newClaim("disk", called("private"))
	tn.newClaim(shippedClass, called("media"))
	c := tn.newVolumeCalled("uploads", shippedClass)
	user, server := tn.newPod(c), tn.podsOf(c)[0]
	var requests atomic.Int32
	played := tn.pluginProxy(func(w http.ResponseWriter, r *http.Request) bool {
		answered := answerStatus(w, r)
		if !answered {
			requests.Add(1)
		}
		return answered
	})
	tn.awaitBound(find(tn, tn.claims(), "media"))

	table := tn.plugin("list", played).exits(0)
	assert.Regexp(t, `^NAME +SIZE +USED +STATE +NODE +AGE\nmedia .*\nuploads +10Gi +1\.5Gi +Serving +`+server.Spec.NodeName+` +\w+\n$`, table)
	assert.LessOrEqual(t, requests.Load(), int32(10), "the requests are made in bulk")
	assert.Regexp(t, tn.namespace+` +uploads .* `+volumeName(c), tn.plugin("list", "-A", "-owide").exits(0))
	tn.plugin("list", played, "-o=yaml").exits(0, "kind: VolumeList", "usedBytes: 1610612736")

	unanswered := tn.plugin("list", "--no-headers")
	assert.Regexp(t, `^media +10Gi +- +Serving`, unanswered.exits(0))
	assert.Equal(t, 1, strings.Count(unanswered.stderr.String(), "Usage is not shown"))
	silent := tn.pluginProxy(func(_ http.ResponseWriter, r *http.Request) bool {
		hangs := strings.Contains(r.URL.Path, "/proxy/")
		if hangs {
			<-r.Context().Done()
		}
		return hangs
	})
	tn.plugin("list", silent).exits(0, "Serving", "does not answer through the API server")

	disk := tn.backendOf(c).Spec.VolumeName
	for _, name := range [][]string{{"uploads"}, {"pvc/uploads"}, {"PVC", "uploads"}, {tn.namespace + "/uploads", "-n", "default"}} {
		tn.plugin(append([]string{"describe", played}, name...)...).exits(0, "1.5Gi used", "└─ PV "+volumeName(c), "└─ Pod "+server.Name, "└─ Disk "+disk, user.Name)
	}
	item := tn.plugin("describe", "uploads", played, "-ojson").document(0).Items[0]
	assert.Equal(t, []string{"Serving", volumeName(c), server.Name, "data", disk, "Retain", user.Name},
		[]string{item.State, item.Volume.Name, item.Server.Pod.Name, item.Backend.Layout, item.Disk.Name, item.Disk.ReclaimPolicy, item.Pods[0].Name})
	assert.EqualValues(t, 1610612736, item.Usage.UsedBytes)

	tenant := tn.asTenant()
	tn.awaitKey(c)
	assert.Regexp(t, `uploads +10Gi +- +Serving +- `, tn.plugin("list", tenant).exits(0, "You may not list PVs", "the last that the daemon wrote"))
	assert.NotContains(t, tn.plugin("describe", "uploads", tenant).exits(0, user.Name, "ProvisioningSucceeded", "You may not list PVs"), disk)
	assert.NotEmpty(t, tn.plugin("list", tenant, "-ojson").document(0).Missing)
	tn.plugin("doctor", "-A", tenant).exits(0, "skipped", "only "+tn.namespace+" is checked")
	tn.plugin("restart", "uploads", tenant).exits(1, "an administrator's rights")
	tn.plugin("list", "-A", tenant).exits(1, "forbidden")

	tn.pauseRepair(c, "true")
	tn.kubectl("scale", "-n", home, "deployment", serverName(c), "--replicas=0")
	tn.plugin("describe", "uploads").exits(0, "Stopped", "--replicas=1")
	tn.awaitStateAs(tenant, "Stopped", "--replicas=1")
	tn.kubectl("delete", "-n", home, "service", serverName(c))
	tn.plugin("describe", "uploads").exits(0, "Damaged")
	tn.awaitStateAs(tenant, "Damaged", "is missing")
	tn.pauseRepair(c, "false")
	tn.kubectl("scale", "-n", home, "deployment", serverName(c), "--replicas=1")
	tn.awaitStateAs(tenant, "Serving", "")
	tn.kubectl("annotate", "--overwrite", "-n", tn.namespace, "pvc", "uploads", "nfsrwx.io/state=Parked")
	tn.awaitStateAs(tenant, "Serving", "")
}

// awaitStateAs waits until a user is told a state for the claim uploads.
func (tn *tenant) awaitStateAs(user, state, cause string) {
	tn.t.Helper()
	tn.await("the tenant sees "+state, func() bool {
		item := tn.plugin("describe", "uploads", user, "-ojson").document(0).Items[0]
		return item.State == state && strings.Contains(item.Message, cause) && item.Fault == (cause != "")
	})
}

func TestPluginGivesTheCauseAndEscapesIt(t *testing.T) {
	tn := onCommonPlane(t)
	refused := tn.newClaim(tn.newClass(map[string]string{"backendStorageClass": "absent"}), called("refused"))
	// It fails only once it is bound. Until then the daemon would keep replacing its pod, and the cause with it.
	broken := tn.newVolumeCalled("broken", shippedClass)
	tn.kubelet.Fail(tn.namespace, standin.Fault{LastEnd: &corev1.ContainerStateTerminated{ExitCode: 1, Message: "no nfsd\x1b[2J\u009b\n\u202eforged"}})
	tn.awaitWarning(broken, "no nfsd")
	tn.awaitWarning(refused, "absent")
	create(tn, tn.Client.CoreV1().Events(tn.namespace), &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "odd-"}, Reason: "Odd\a", Message: "a\tb\r", Type: corev1.EventTypeNormal,
		InvolvedObject: corev1.ObjectReference{Kind: "PersistentVolumeClaim", Namespace: tn.namespace, Name: broken.Name, UID: broken.UID},
	})

	const escaped = `no nfsd\x1b[2J\u009b\n\u202eforged`
	tn.plugin("describe", "broken").exits(0, "ServerFailed", escaped, `Odd\a`, `a\tb\r`)
	tn.plugin("list", "-owide").exits(0, escaped, "Blocked", `"absent" does not exist`)
	tn.plugin("doctor").exits(1, escaped)
	tn.plugin("describe", "broken", "-oyaml").exits(0, "state: ServerFailed")
	item := tn.plugin("list", "-ojson").document(0).Items[0]
	assert.True(t, item.Fault)
	assert.Contains(t, item.Message, "\x1b[2J\u009b\n")
	// A tenant's cause is the last warning, which also speaks of a timeout once the claim is a minute old.
	assert.Regexp(t, `(?m)^Cause: .* the backend StorageClass "absent" does not exist`, tn.plugin("describe", "refused", tn.asTenant()).exits(0, "State:   Blocked"))
	tn.plugin("restart", "refused").exits(1, "no server to act on")
}

func TestPluginNamesBadInputAndTheFix(t *testing.T) {
	tn := onCommonPlane(t)
	tn.newClaim("disk", called("private"))
	for args, want := range map[string]string{
		"lsit":                       "did you mean list?",
		"list extra":                 `unexpected argument "extra"`,
		"list -o xml":                "wide, json, yaml",
		"describe":                   "write kubectl nfsrwx describe CLAIM",
		"describe absent":            `has no claim "absent"`,
		"describe private":           `of class "disk", is not a volume of nfsrwx`,
		"describe pv/disk":           "is a PV; name its claim",
		"describe a/b/c":             `"a/b/c" cannot be a claim`,
		"restart x --timeout=soon":   "such as 90s",
		"restart x --dry-run=maybe":  "client, server or none",
		"doctor --image=x":           "add --smoke",
		"import private --layout=up": "write data or root",
		"import pv/absent":           `there is no PV "absent"`,
		"delete":                     "an argument is missing",
		"delete absent":              "is neither a PV nor a backend claim",
		"delete pv/absent":           `there is no PV "absent"`,
		"delete private":             "deletes only volumes that have none",
		"report -f /absent/x.tar.gz": "no such file",
		"list --context=absent":      `"absent" does not exist`,
	} {
		assert.Empty(t, tn.plugin(strings.Fields(args)...).exits(1, "error: ", want))
	}
}

func TestKubectlCompletesThePlugin(t *testing.T) {
	tn := onCommonPlane(t)
	tn.newVolumeCalled("uploads", shippedClass)
	tn.newClaim("disk", called("unshared"))
	tn.plugin("completion", "bash").exits(0, "__start_kubectl-nfsrwx")

	path, err := pluginBinary()
	require.NoError(t, err)
	kubectl, err := tools.Path(tn.ctx, "kubectl")
	require.NoError(t, err)
	dir := t.TempDir()
	for _, name := range []string{"kubectl-nfsrwx", "kubectl_complete-nfsrwx"} {
		require.NoError(t, os.Symlink(path, filepath.Join(dir, name)))
	}
	for typed, want := range map[string]string{
		"desc": "describe", "describe u": "uploads", "restart pvc/": "pvc/uploads", "import u": "unshared", "list -o j": "wide\njson\nyaml", "doctor --class openebs-r": shippedClass,
	} {
		words := strings.Fields(typed)
		if len(words) > 1 {
			words = append([]string{words[0], "-n", tn.namespace}, words[1:]...)
		}
		command := proc.Command(tn.ctx, kubectl, append([]string{"__complete", "nfsrwx"}, words...)...)
		command.Env = []string{"PATH=" + dir, "KUBECONFIG=" + tn.Kubeconfig, "HOME=" + dir}
		output, err := proc.Output(command)
		require.NoError(t, err)
		assert.Regexp(t, `^`+want+`(\t.*)?\n:4\n$`, output)
	}
}

func TestPluginRestartsAServer(t *testing.T) {
	tn := onCommonPlane(t)
	c := tn.newVolumeCalled("uploads", shippedClass)
	old := tn.podsOf(c)[0]
	tn.plugin("restart", "uploads", "--dry-run=client", tn.writingNothing()).exits(0, old.Name, "(dry run)")
	tn.plugin("restart", "pvc/uploads").exits(0, "serves again")
	pods := tn.podsOf(c)
	require.Len(t, pods, 1)
	assert.NotEqual(t, old.UID, pods[0].UID)
	assert.True(t, pods[0].Status.ContainerStatuses[0].Ready)

	tn.kubelet.Linger(tn.namespace, true)
	tn.plugin("restart", "uploads", "--timeout=20").exits(1, "gave up after 20s: the old server is stopping")
	tn.kubelet.Linger(tn.namespace, false)
}

func TestATenantGetsNoStateThatNobodyKeepsUp(t *testing.T) {
	tn := onOwnPlane(t)
	d := tn.startDaemon(noElection)
	tn.newVolumeCalled("uploads", shippedClass)
	user := tn.asTenant()
	tn.awaitStateAs(user, "Serving", "")
	tn.terminate(d)
	tn.kubectl("patch", "lease/nfsrwx-pulse", "-n", home, "--type=merge", "-p", `{"spec":{"renewTime":"2000-01-01T00:00:00.000000Z"}}`)
	tn.plugin("list", user).exits(0, "Unknown")
	// So it is when the namespace is deleted.
	tn.kubectl("delete", "lease/nfsrwx-pulse", "-n", home)
	assert.NotContains(t, tn.plugin("list", user).exits(0), "Serving")
}
