package api

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
)

// serverOfObject returns the name of the server that any of a volume's objects belongs to, or "" for a guest's.
func serverOfObject(object metav1.Object) string {
	switch object := object.(type) {
	case *corev1.PersistentVolume:
		if isDisk(object) {
			return object.Spec.ClaimRef.Name
		}
		if strings.HasPrefix(object.Name, "guest-") {
			return ""
		}
		return "nfs-" + object.Name
	case *claim:
		if strings.HasPrefix(object.Spec.VolumeName, "guest-") {
			return ""
		}
		if object.Namespace != home {
			return "nfs-" + cmp.Or(object.Spec.VolumeName, volumeName(object))
		}
	case *corev1.Pod:
		// A pod that has lost its labels still has the disk.
		for _, volume := range object.Spec.Volumes {
			if volume.PersistentVolumeClaim != nil {
				return volume.PersistentVolumeClaim.ClaimName
			}
		}
		return ""
	}
	return object.GetName()
}

const serverLabel = "openebs.io/nfs-server"

// isProvisional reports whether a backend claim has never been handed over.
func isProvisional(backend *claim) bool {
	phase := backend.Annotations["nfsrwx.io/phase"]
	return (phase == "Preparing" || phase == "Deleting") && backend.Annotations["nfsrwx.io/address"] == ""
}

// wasSeenBound reports whether the daemon has seen this very PV bound to the very claim that it names.
func wasSeenBound(pv *corev1.PersistentVolume) bool {
	return pv.Annotations["nfsrwx.io/bound"] == string(pv.UID)+"/"+string(pv.Spec.ClaimRef.UID)
}

// awaitsItsPolicy reports whether a PV's restore is unfinished.
func awaitsItsPolicy(pv *corev1.PersistentVolume) bool {
	return pv.Annotations["nfsrwx.io/reclaim-policy"] != ""
}

// remains is all that exists of one volume.
type remains struct {
	claim, backend *claim
	pv             *corev1.PersistentVolume
	disks          []*corev1.PersistentVolume
	deployment     *appsv1.Deployment
	service        *corev1.Service
	pods           []*corev1.Pod
	// reported says that the PV, or with none the backend claim, or with neither the disk, has been reported as an orphan.
	reported bool
	// addressTaken says that Kubernetes, by chance, gave the address to another Service while the volume's was gone.
	addressTaken bool
}

func (r *remains) add(object metav1.Object) {
	switch object := object.(type) {
	case *claim:
		if object.Namespace == home {
			r.backend = object
		} else {
			r.claim = object
		}
	case *corev1.PersistentVolume:
		if isDisk(object) {
			r.disks = append(r.disks, object)
		} else {
			r.pv = object
		}
	case *appsv1.Deployment:
		r.deployment = object
	case *corev1.Service:
		r.service = object
	case *corev1.Pod:
		r.pods = append(r.pods, object)
	}
}

// allRemains reads every volume on the plane, by its server's name.
func (tn *tenant) allRemains() map[string]*remains {
	tn.t.Helper()
	all, holders, reported := map[string]*remains{}, map[string]string{}, sets.New[types.UID]()
	collect := func(list runtime.Object, err error) {
		require.NoError(tn.t, err)
		require.NoError(tn.t, meta.EachListItem(list, func(item runtime.Object) error {
			switch object := item.(type) {
			case *corev1.Event:
				reported.Insert(object.InvolvedObject.UID)
				return nil
			case *corev1.Service:
				holders[object.Spec.ClusterIP] = object.Name
			}
			server := serverOfObject(item.(metav1.Object))
			// The manifests put the daemon's own Deployment beside the servers.
			if !strings.HasPrefix(server, "nfs-") {
				return nil
			}
			all[server] = cmp.Or(all[server], &remains{})
			all[server].add(item.(metav1.Object))
			return nil
		}))
	}
	core, everything := tn.Client.CoreV1(), metav1.ListOptions{}
	collect(core.PersistentVolumeClaims("").List(tn.ctx, everything))
	collect(core.PersistentVolumes().List(tn.ctx, everything))
	collect(core.Services(home).List(tn.ctx, everything))
	collect(core.Pods(home).List(tn.ctx, everything))
	collect(tn.Client.AppsV1().Deployments(home).List(tn.ctx, everything))
	collect(core.Events("").List(tn.ctx, metav1.ListOptions{FieldSelector: "reason=Orphaned"}))
	for server, r := range all {
		switch {
		case r.pv != nil:
			r.reported = reported.Has(r.pv.UID)
		case r.backend != nil:
			r.reported = reported.Has(r.backend.UID)
		case len(r.disks) == 1:
			r.reported = reported.Has(r.disks[0].UID) && r.disks[0].Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain
		}
		r.addressTaken = r.pv != nil && cmp.Or(holders[addressOf(r.pv)], server) != server
	}
	return all
}

// isOrphan is also true of a released PV whose restore was unfinished, or that lacks the evidence for its Delete policy.
func (r *remains) isOrphan() bool {
	if r.pv == nil {
		return true
	}
	unproven := r.pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete && !wasSeenBound(r.pv)
	return r.claim == nil && (unproven || awaitsItsPolicy(r.pv))
}

// unsettled returns "" for a volume that serves, for its claim or under Retain, and for a reported orphan.
func (r *remains) unsettled() string {
	switch {
	case r.claim != nil && (r.claim.Status.Phase != corev1.ClaimBound || r.claim.DeletionTimestamp != nil || r.pv == nil):
		return fmt.Sprintf("claim %s is %s", r.claim.Name, r.claim.Status.Phase)
	case r.claim != nil && (r.pv.Spec.ClaimRef.UID != r.claim.UID || !wasSeenBound(r.pv) || awaitsItsPolicy(r.pv)):
		return fmt.Sprintf("the daemon has not finished binding claim %s", r.claim.Name)
	case r.claim == nil && !r.isOrphan() && r.pv.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimRetain:
		return fmt.Sprintf("the PV of %s is left, %s", r.pv.Spec.ClaimRef.Name, r.pv.Status.Phase)
	case r.backend == nil && r.reported && r.pv == nil && r.deployment == nil && r.service == nil && len(r.pods) == 0:
		return ""
	case r.backend == nil:
		return fmt.Sprintf("it has no backend claim, but %d disks, %d pods, PV %t, Deployment %t, Service %t",
			len(r.disks), len(r.pods), r.pv != nil, r.deployment != nil, r.service != nil)
	case r.backend.Status.Phase != corev1.ClaimBound || r.backend.DeletionTimestamp != nil || isProvisional(r.backend):
		return fmt.Sprintf("its backend claim is %s, provisional %t, deleted at %v", r.backend.Status.Phase, isProvisional(r.backend), r.backend.DeletionTimestamp)
	case len(r.disks) != 1 || r.disks[0].Spec.ClaimRef.UID != r.backend.UID:
		return fmt.Sprintf("it has %d disks, and needs one that is bound to its backend claim", len(r.disks))
	case r.isOrphan() && !r.reported:
		return "it is an orphan that is not reported"
	case r.pv == nil:
		return ""
	}
	return r.notServing()
}

func (r *remains) notServing() string {
	switch {
	case !r.addressTaken && (r.service == nil || r.service.Spec.ClusterIP != addressOf(r.pv)):
		return "it has no Service at its address"
	case !r.addressTaken && !isIntact(r.service):
		return fmt.Sprintf("its Service has the labels %v, the selector %v and the ports %v", r.service.Labels, r.service.Spec.Selector, r.service.Spec.Ports)
	case r.deployment == nil:
		return "it has no Deployment"
	case r.deployment.Labels[serverLabel] != r.deployment.Name || r.backend.Labels["persistent-volume"] != r.pv.Name:
		return "its Deployment or its backend claim has lost its labels"
	case len(r.pods) != 1 || r.pods[0].DeletionTimestamp != nil:
		return fmt.Sprintf("it has %d pods, and needs one that is not terminating", len(r.pods))
	case len(r.pods[0].Status.ContainerStatuses) == 0 || !r.pods[0].Status.ContainerStatuses[0].Ready:
		return fmt.Sprintf("its pod is not ready: %v", r.pods[0].Status.Conditions)
	case r.pods[0].Annotations["nfsrwx.io/initialise"] != "":
		return "its pod may still initialise a blank disk"
	}
	return ""
}

// isIntact reports whether a Service has its label, and leads to its own server's NFS port.
func isIntact(service *corev1.Service) bool {
	return service.Labels[serverLabel] == service.Name && service.Spec.Selector[serverLabel] == service.Name && service.Spec.Type == corev1.ServiceTypeClusterIP &&
		slices.ContainsFunc(service.Spec.Ports, func(port corev1.ServicePort) bool {
			return port.Port == 2049 && (port.TargetPort.IntVal == 2049 || port.TargetPort.StrVal == "nfs")
		})
}

// awaitSettled waits until the volumes of the claims, or with none all volumes, have settled or are gone. It returns what is left of them.
func (tn *tenant) awaitSettled(claims ...*claim) map[string]*remains {
	tn.t.Helper()
	start := time.Now()
	var left map[string]*remains
	var problems []string
	// Each look reads every object, so they are few.
	err := wait.PollUntilContextTimeout(tn.ctx, time.Second, guard, true, func(context.Context) (bool, error) {
		left, problems = tn.allRemains(), nil
		maps.DeleteFunc(left, func(server string, _ *remains) bool {
			return len(claims) > 0 && !slices.ContainsFunc(claims, func(c *claim) bool { return serverName(c) == server })
		})
		for server, r := range left {
			if problem := r.unsettled(); problem != "" {
				problems = append(problems, server+": "+problem)
			}
		}
		return len(problems) == 0, nil
	})
	for _, problem := range problems {
		tn.t.Error(problem)
	}
	require.NoError(tn.t, err, "waiting until the volumes have settled")
	tn.t.Logf("%.1f s until the volumes had settled", time.Since(start).Seconds())
	return left
}

// awaitAllSettled returns the servers of the orphans, which the leader's gauge must count.
func (tn *tenant) awaitAllSettled(leader func() *daemon) []string {
	tn.t.Helper()
	var orphans []string
	for server, r := range tn.awaitSettled() {
		if r.isOrphan() {
			orphans = append(orphans, server)
		}
	}
	tn.await("the gauge counts the orphans", func() bool { return leader().metric("nfsrwx_orphaned_disks") == float64(len(orphans)) })
	return orphans
}
