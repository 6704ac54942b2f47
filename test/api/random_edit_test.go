package api

import (
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// patched returns false for an object that does not exist.
func patched[T any](tn *tenant, objects patcher[T], name, patch string) bool {
	tn.t.Helper()
	_, err := objects.Patch(tn.ctx, name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	if !apierrors.IsNotFound(err) {
		require.NoError(tn.t, err)
	}
	return err == nil
}

func (l *lane) stripLabels(op operation) {
	l.awaitBound(l.first)
	core, server := l.Client.CoreV1(), serverName(l.first)
	targets := []struct {
		name  string
		strip func() bool
	}{
		{"Deployment", func() bool { return patched(l.tenant, l.Client.AppsV1().Deployments(home), server, withoutLabels) }},
		{"backend claim", func() bool { return patched(l.tenant, core.PersistentVolumeClaims(home), server, withoutLabels) }},
		{"Service", func() bool { return l.patchedIntactService(withoutLabels) }},
		{"pod", func() bool {
			pods := l.podsOf(l.first)
			return len(pods) > 0 && patched(l.tenant, core.Pods(home), pods[0].Name, withoutLabels)
		}},
	}
	target := targets[op.random().IntN(len(targets))]
	l.note(op, target.name)
	l.await("there is a "+target.name+" to edit", target.strip)
}

func (l *lane) stripDisk() {
	l.awaitBound(l.first)
	l.explainOrphan()
	disks := l.disksOf(l.first)
	require.Len(l.t, disks, 1)
	require.True(l.t, patched(l.tenant, l.Client.CoreV1().PersistentVolumes(), disks[0].Name, withoutDiskMark))
}

func (l *lane) editService(op operation) {
	l.awaitBound(l.first)
	edit := serviceEdits[op.random().IntN(len(serviceEdits))]
	l.note(op, edit.name)
	l.await("there is a Service to edit", func() bool { return l.patchedIntactService(edit.patch) })
}

// patchedIntactService adds no edit to another, as a Service with neither its label nor its selector could be anyone's.
func (l *lane) patchedIntactService(patch string) bool {
	service := l.serviceOf(l.first)
	return service != nil && isIntact(service) && patched(l.tenant, l.Client.CoreV1().Services(home), service.Name, patch)
}
