package api

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
)

func TestGaneshaIsNotPrivileged(t *testing.T) {
	tn := onCommonPlane(t)
	pod := tn.podsOf(tn.newVolume(tn.newClass(map[string]string{"serverType": "Ganesha"})))[0].Spec
	assert.Equal(t, "ganesha", environmentOf(pod)["NFSRWX_ENGINE"])
	rights := pod.Containers[0].SecurityContext
	assert.Nil(t, rights.Privileged)
	assert.Equal(t, []corev1.Capability{"ALL"}, rights.Capabilities.Drop)

	allowed := tn.helm("template", chart, "--values=deploy/examples/values/openshift.yaml", "--api-versions=security.openshift.io/v1", "--show-only=templates/openshift.yaml")
	for _, capability := range rights.Capabilities.Add {
		assert.Regexp(t, `allowedCapabilities: .*\b`+capability+`\b`, allowed)
	}
	assert.Contains(t, allowed, "allowPrivilegedContainer: false")
	assert.Contains(t, allowed, "system:serviceaccount:nfsrwx-servers:default")
	for _, example := range []string{"openshift", "talos", "cloud-disk"} {
		assert.NotContains(t, tn.helm("template", chart, "--values=deploy/examples/values/"+example+".yaml"), "SecurityContextConstraints")
	}
}
