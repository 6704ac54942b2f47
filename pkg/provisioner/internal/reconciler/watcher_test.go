package reconciler

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/servers"
)

func unattached(o *facts) {
	o.Disks[0].Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: "iscsi"}
	o.Pods[0].Status.ContainerStatuses = []corev1.ContainerStatus{{Name: naming.ServerContainer, ContainerID: "first", Ready: true}}
	retained(o.Disks[0])
}

func TestDecisionsToMarkAnUnattachedDisk(t *testing.T) {
	const asks = "ask for the disk's device"
	answer := func(number string, answered bool) edit {
		return func(o *facts) {
			o.server.Device = servers.Device{Container: "first", Number: number, Answered: answered, At: start}
		}
	}
	decideEach(t, gatedInUse, map[string]row{
		"an attachment orders the mounts":        {given: when(unattached, fencing, func(o *facts) { o.environment.FencingDrivers = nil })},
		"without one the server is asked":        {given: when(unattached), does: asks},
		"and its answer goes on its pod":         {given: when(unattached, answer("8:16", true)), does: "note the disk's device on pod server"},
		"once":                                   {given: when(unattached, onPod(naming.AnnotationUnattached, "8:16 first"))},
		"and again after a reboot":               {given: when(unattached, onPod(naming.AnnotationUnattached, "8:16 earlier")), does: asks},
		"a network filesystem needs no watcher":  {given: when(unattached, answer("", true)), after: time.Hour},
		"a server that does not answer has time": {given: when(unattached, answer("", false)), after: 59 * time.Second},
		"and is asked again":                     {given: when(unattached, answer("", false)), after: time.Minute, does: asks},
		"a disk that cannot move needs no watcher": {given: when(unattached, func(o *facts) {
			o.Disks[0].Spec.CSI, o.Disks[0].Spec.Local, o.ofServer.Nodes = nil, &corev1.LocalVolumeSource{Path: "/dev/sdb"}, o.ofServer.Nodes[:1]
			retained(o.Disks[0])
		})},
	})
}

func TestDecisionsToWatchForAnUnmount(t *testing.T) {
	const creates, lets, deletes = "create the pod that watches for the disk's unmount", "let the server stop", "delete the pod that watched for the disk's unmount"
	stopping := all(unattached, onPod(naming.AnnotationUnattached, "8:16 first"), podGoing, func(o *facts) { o.server.Hurry.Pod = "p" })
	watcher := func(phase corev1.PodPhase) edit {
		return func(o *facts) {
			o.Pods[0].Spec.Containers = []corev1.Container{{}}
			o.ofServer.Watcher = objects.UnmountWatcher(server, o.Pods[0], "8:16")
			o.ofServer.Watcher.Status = corev1.PodStatus{Phase: phase}
		}
	}
	running := all(stopping, watcher(corev1.PodRunning))
	decideEach(t, inUse, map[string]row{
		"a stopping server gets a watcher":          {given: when(stopping), does: creates},
		"unless its disk is attached":               {given: when(stopping, fencing, onPod(naming.AnnotationUnattached, ""))},
		"it serves until that runs":                 {given: when(stopping, watcher(corev1.PodPending))},
		"and no longer":                             {given: when(running), does: lets},
		"it is told once":                           {given: when(running, func(o *facts) { o.server.Watched.Pod = "p" })},
		"or until it has heard":                     {given: when(running, func(o *facts) { o.server.Watched = servers.Hurry{Pod: "p", Early: true, At: start} }), after: time.Second, does: lets},
		"an earlier server's watcher is no use":     {given: when(running, func(o *facts) { o.Pods[0].UID, o.server.Hurry.Pod = "next", "next" }), does: deletes},
		"the watcher outlasts the server":           {given: when(running, noPods), after: 9 * time.Second},
		"a long wait is explained":                  {given: when(running, noPods), after: 10 * time.Second, says: says("MoveHeld: kubectl delete pod -n servers nfs-pvc-c-unmount --force")},
		"an unreachable node may be writing":        {given: when(running, noPods, unreachable, overdue), after: time.Hour, says: says("MoveHeld: waits until node a has unmounted")},
		"one that is off is not":                    {given: when(running, noPods, tainted(naming.TaintShutdown)), does: "confirm that node a is down; " + deletes},
		"a deleted Node is no proof":                {given: when(running, noPods, nodeDeleted), after: 5 * time.Second, does: "confirm that node a is deleted; hold the next server back"},
		"a number from before a reboot is not used": {given: when(stopping, onPod(naming.AnnotationUnattached, "8:16 earlier")), does: lets},
		"a watcher that has ended goes":             {given: when(stopping, watcher(corev1.PodSucceeded), noPods), does: deletes},
		"its failure is reported":                   {given: when(stopping, watcher(corev1.PodFailed), noPods), does: deletes + "; event MoveHeld"},
		"one that came too late holds up nobody":    {given: when(running, gated, func(o *facts) { o.Pods[0].DeletionTimestamp = nil }), does: deletes},
	})
}
