package api

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The scheduler forgets a deleted Node's pods at once, so only the gate holds the replacement.
func TestNoServerFollowsOneOnADeletedNodeWithoutAnAttachment(t *testing.T) {
	t.Parallel()
	for name, daemonRuns := range map[string]bool{"with a daemon": true, "with none": false} {
		t.Run(name, func(t *testing.T) {
			tn := onOwnPlane(t)
			tn.kubelet.NameContainers()
			create(tn, tn.Client.StorageV1().CSIDrivers(), &storagev1.CSIDriver{ObjectMeta: metav1.ObjectMeta{Name: "disk.example.com"}, Spec: storagev1.CSIDriverSpec{AttachRequired: new(false)}})
			d := tn.startDaemon(noElection)
			p := tn.place("unattached", "auto", attached)
			tn.await("the server has its gate", func() bool {
				spec := tn.deploymentOf(p.claim).Spec
				return len(spec.Template.Spec.SchedulingGates) == 1 && !spec.Paused && tn.backendOf(p.claim).Annotations["nfsrwx.io/mounted-on"] != ""
			})
			require.True(t, tn.stays(p), "adding it restarts no server")
			if !daemonRuns {
				tn.terminate(d)
			}

			tn.kubectl("cordon", p.spare)
			tn.lose(p)
			remove(tn, tn.Client.CoreV1().Pods(home), p.pod.Name)
			tn.await("there is a replacement", func() bool { return len(tn.podsOf(p.claim)) == 2 })
			tn.kubectl("delete", "node", p.node)
			tn.kubectl("uncordon", p.spare)
			noneOnTheSpare := func() bool {
				return !slices.ContainsFunc(tn.podsOf(p.claim), func(pod corev1.Pod) bool { return pod.Spec.NodeName == p.spare })
			}
			tn.holds("no second server starts", 8*time.Second, noneOnTheSpare)
			if !daemonRuns {
				// Kubernetes removes the pod in the end, and with it the last sign of that node.
				tn.kubectl("delete", "pod", p.pod.Name, "-n", home, "--force", "--ignore-not-found")
				tn.startDaemon(noElection)
			}
			start := "scale -n openebs deployment/" + serverName(p.claim) + " --replicas=1"
			tn.awaitWarning(p.claim, "may still be writing", "kubectl "+start)
			require.True(t, noneOnTheSpare())

			tn.kubectl(strings.Fields(start)...)
			tn.awaitMove(p)
		})
	}
}
