package api

import (
	"time"

	"github.com/stretchr/testify/assert"
)

// undelete races the volume's expiry, with a start of at least the allowance.
func (l *lane) undelete() {
	l.awaitBound(l.first)
	l.explainOrphan()
	l.awaitSettled(l.first)
	disk := l.backendOf(l.first).Spec.VolumeName
	remove(l.tenant, l.claims(), l.first.Name)
	l.await("the claim is back", func() bool {
		run := l.pluginCommand("undelete", "pv/"+disk)
		if err := run.Run(); err != nil {
			l.t.Log(run.stderr.String())
		}
		back := find(l.tenant, l.claims(), l.first.Name)
		return back != nil && back.DeletionTimestamp == nil
	})
	assert.Equal(l.t, volumeName(l.first), l.awaitBound(l.first).Name)
}

// share does nothing to a volume that is of kind nfs at the moment.
func (l *lane) share() {
	l.awaitBound(l.first)
	if name := l.first.Name + "-guest"; l.pluginCommand("share", l.first.Name, "--to="+l.namespace+"/"+name).Run() == nil {
		l.guest = name
	} else {
		removed(l.tenant, l.claims(), name)
		l.guest = ""
	}
}

// outliveAsGuest keeps a deleted volume's guest for a while, at times past the allowance.
func (l *lane) outliveAsGuest(op operation) {
	if l.guest == "" {
		return
	}
	l.holds("the guest keeps the disk", time.Duration(1+op.random().Int64N(int64(2*pastAllowance))), func() bool { return len(l.disksOf(l.first)) == 1 })
	remove(l.tenant, l.claims(), l.guest)
}

// convertUnderPod waits until the order has been carried out or withdrawn. To nfs it must be withdrawn.
func (l *lane) convertUnderPod(op operation) {
	l.awaitBound(l.first)
	l.awaitSettled(l.first)
	pod := l.newPod(l.first)
	wasCSI := l.awaitBound(l.first).Spec.CSI != nil
	l.convert(op)
	l.await("the conversion has ended", func() bool {
		backend := l.backendOf(l.first)
		return backend != nil && backend.Annotations["nfsrwx.io/convert-to"] == "" && l.isBound(l.first)
	})
	assert.True(l.t, !wasCSI || l.awaitBound(l.first).Spec.CSI != nil)
	remove(l.tenant, l.Client.CoreV1().Pods(l.namespace), pod.Name)
	l.await("the pod is gone", func() bool { return find(l.tenant, l.Client.CoreV1().Pods(l.namespace), pod.Name) == nil })
}
