package api

import (
	"crypto/ed25519"
	"encoding/base64"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
)

const daemonKeyAnnotation = "nfsrwx.io/daemon-key"

func TestServersKnowTheDaemonByAKeyThatCanBeRotated(t *testing.T) {
	tn := onOwnPlane(t)
	d := tn.startDaemon(noElection)
	c := tn.newVolume(shippedClass)
	var shown atomic.Value
	tn.playServer(c, func(request *http.Request) string {
		if request.TLS != nil {
			key, _ := request.TLS.PeerCertificates[0].PublicKey.(ed25519.PublicKey)
			shown.Store(base64.StdEncoding.EncodeToString(key))
		}
		return "{}"
	})
	restart := func() (corev1.Pod, string) {
		d.Kill()
		shown.Store("")
		d = tn.startDaemon(noElection)
		tn.await("the daemon shows the key that its server trusts", func() bool { return shown.Load() == tn.podsOf(c)[0].Annotations[daemonKeyAnnotation] })
		return tn.podsOf(c)[0], tn.kubectl("get", "secret/nfsrwx-usage-ticket", "-n", home, "-o=jsonpath={.data.ticket}")
	}

	first := tn.podsOf(c)[0]
	same, ticket := restart()
	assert.Equal(t, first.Annotations, same.Annotations)
	assert.NotContains(t, first.Annotations, "nfsrwx.io/token")

	tn.kubectl("delete", "secret/nfsrwx-daemon-key", "-n", home)
	rotated, nextTicket := restart()
	assert.Equal(t, first.UID, rotated.UID)
	assert.NotEqual(t, first.Annotations[daemonKeyAnnotation], rotated.Annotations[daemonKeyAnnotation])
	assert.NotEqual(t, ticket, nextTicket)
}

func TestAServerOfFormat2IsAskedWithItsTokenUntilItsRestart(t *testing.T) {
	tn := onOwnPlane(t)
	f := tn.loadAllLive(&format2, "csi")[0]
	var shown atomic.Value
	f.playServer(f.claim, func(request *http.Request) string {
		if request.TLS == nil {
			shown.Store(request.Header.Get("Nfsrwx-Token"))
		}
		return "{}"
	})
	tn.startDaemon(format2.daemon...)
	tn.await("the daemon shows the token", func() bool { return shown.Load() == f.deployment.Spec.Template.Annotations["nfsrwx.io/token"] })

	tn.kubectl("annotate", "--overwrite", "storageclass", f.class.Name, configAnnotation+"=[{name: threads, value: 8}]")
	pod := f.awaitRestart(f.claim, func(pod corev1.PodSpec) bool { return environmentOf(pod)["NFSRWX_THREADS"] == "8" })
	assert.NotContains(t, environmentOf(pod), "NFSRWX_DAEMON_TOKEN")
	assert.NotContains(t, f.podsOf(f.claim)[0].Annotations, "nfsrwx.io/token")
	assert.NotEmpty(t, f.podsOf(f.claim)[0].Annotations[daemonKeyAnnotation])
}

func TestAReleasedVolumeIsKeptWhileItsServerTurnsTheDaemonAway(t *testing.T) {
	tn := onOwnPlane(t)
	tn.startDaemon(noElection)
	c := tn.newVolume(shippedClass)
	answer := tn.playStatus(c, "")
	remove(tn, tn.claims(), c.Name)
	tn.await("the PV says why it stays", func() bool {
		return strings.Contains(tn.kubectl("get", "events", "-A", "--field-selector=reason=VolumeInUse"), "does not know the daemon's key")
	})
	assert.NotEmpty(t, tn.podsOf(c))
	answer.Store(new("{}"))
	tn.awaitNothingLeft(c)
}

func TestAKeyThatCannotBeReadHoldsNothingUpAndIsNotReplaced(t *testing.T) {
	tn := onOwnPlane(t)
	d := tn.startDaemon(noElection)
	stored := tn.podsOf(tn.newVolume(shippedClass))[0].Annotations[daemonKeyAnnotation]
	tn.terminate(d)

	var readable atomic.Bool
	tn.startDaemon(append(tn.intercepted(func(e exchange) {
		if strings.HasSuffix(e.path, "/nfsrwx-daemon-key") && !readable.Load() {
			e.refuse()
		} else {
			e.pass()
		}
	}), noElection)...)
	c := tn.newVolume(shippedClass)
	assert.Empty(t, tn.podsOf(c)[0].Annotations[daemonKeyAnnotation])
	readable.Store(true)
	tn.await("the new server learns the stored key", func() bool { return tn.podsOf(c)[0].Annotations[daemonKeyAnnotation] == stored })
}
