package api

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
)

func TestAServerWithAntiAffinityOfItsOwnIsReplacedAtOnce(t *testing.T) {
	tn := onOwnPlane(t)
	tn.startDaemon()
	c := tn.newVolume(tn.newClass(map[string]string{"serverAffinity": `podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
  [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: noisy}}}]}`}))
	old := tn.podsOf(c)[0]
	tn.kubelet.CutOff(old.Spec.NodeName, true)
	remove(tn, tn.Client.CoreV1().Pods(home), old.Name)
	tn.await("the scheduler has turned the next pod away", func() bool {
		return tn.kubectl("get", "events", "-n", home, "--field-selector=reason=FailedScheduling", "-o=name") != ""
	})
	tn.holds("it waits for the last", 2*time.Second, func() bool { return len(tn.podsOf(c)) == 2 })

	start := time.Now()
	tn.kubelet.CutOff(old.Spec.NodeName, false)
	tn.await("the server is back", func() bool {
		pods := tn.podsOf(c)
		return len(pods) == 1 && pods[0].UID != old.UID && pods[0].Status.Phase == corev1.PodRunning
	})
	assert.Less(t, time.Since(start), 2*time.Minute, "the scheduler's own retry comes after five")
}
