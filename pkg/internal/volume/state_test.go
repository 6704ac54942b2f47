package volume

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

// starting is a healthy volume whose pod has a node and is not ready yet.
func starting() Objects {
	return Objects{ServerObjects: ServerObjects{
		Server:     naming.Server("servers", "pv"),
		Backend:    &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{UID: "backend"}, Status: corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound}},
		Deployment: &appsv1.Deployment{},
		Service: &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "nfs-pv"}, Spec: corev1.ServiceSpec{
			ClusterIP: "10.0.0.7", Selector: map[string]string{naming.LabelServer: "nfs-pv"}, Ports: []corev1.ServicePort{{Port: 2049, TargetPort: intstr.FromInt32(2049)}},
		}},
		Pods: []*corev1.Pod{{
			ObjectMeta: metav1.ObjectMeta{UID: "pod"},
			Status:     corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{Name: naming.ServerContainer}}},
		}},
	}}
}

type edit func(*Objects)

func ready(o *Objects) {
	o.Pods[0].Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	o.Pods[0].Status.ContainerStatuses[0].Ready = true
}

func placed(o *Objects) { o.Pods[0].Spec.NodeName = "node" }

func withoutServer(o *Objects) { o.Deployment, o.Service, o.Pods = nil, nil, nil }

func unbound(o *Objects) { o.Backend.Status.Phase = corev1.ClaimPending }

func revised(o *Objects) {
	o.Deployment.Spec.Template.Annotations = map[string]string{naming.AnnotationRevision: "next"}
}

func terminating(o *Objects) { o.Pods[0].DeletionTimestamp = &metav1.Time{} }

func withPredecessor(o *Objects) {
	o.Pods = append(o.Pods, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{DeletionTimestamp: &metav1.Time{}}})
}

func unschedulable(message string) edit {
	return func(o *Objects) {
		o.Pods[0].Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Reason: corev1.PodReasonUnschedulable, Message: message}}
	}
}

func ended(reason, message string) edit {
	return func(o *Objects) {
		o.Pods[0].Status.ContainerStatuses[0].LastTerminationState.Terminated = &corev1.ContainerStateTerminated{ExitCode: 1, Reason: reason, Message: message}
	}
}

func warned(uid types.UID, reason, message string, second int64) edit {
	return func(o *Objects) {
		o.Warnings = append(o.Warnings, &corev1.Event{
			InvolvedObject: corev1.ObjectReference{UID: uid}, Reason: reason, Message: message, LastTimestamp: metav1.NewTime(time.Unix(second, 0)),
		})
	}
}

func claimIs(phase corev1.PersistentVolumeClaimPhase) edit {
	return func(o *Objects) {
		o.Claim = &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{UID: "claim"}, Status: corev1.PersistentVolumeClaimStatus{Phase: phase}}
	}
}

func pvOf(claim types.UID) edit {
	return func(o *Objects) {
		o.PV = &corev1.PersistentVolume{Spec: corev1.PersistentVolumeSpec{ClaimRef: &corev1.ObjectReference{UID: claim}}}
	}
}

func told(reason string) edit {
	return func(o *Objects) { o.ClaimWarnings = []*corev1.Event{{Reason: reason, Message: "as told"}} }
}

func byUs(o *Objects) { o.Warnings[0].Source.Component = naming.Component }

func TestState(t *testing.T) {
	for name, test := range map[string]struct {
		edits  []edit
		reason Reason
		says   string
	}{
		"starting":                     {nil, Starting, "is starting"},
		"ready":                        {[]edit{ready}, Serving, ""},
		"ready but terminating":        {[]edit{ready, terminating}, Starting, "no pod"},
		"ready before the cache":       {[]edit{ready, unbound}, Starting, "no disk"},
		"ready after old failures":     {[]edit{ready, ended("Error", "x"), warned("pod", "FailedMount", "x", 1), warned("backend", "X", "x", 1)}, Serving, ""},
		"newest backend error":         {[]edit{unbound, warned("backend", "X", "new", 2), warned("backend", "X", "old", 1)}, BackendFailed, ": new"},
		"slow CSI driver":              {[]edit{unbound, warned("backend", "X", "rpc error: code = DeadlineExceeded", 1)}, Starting, "DeadlineExceeded"},
		"ready pod of an old revision": {[]edit{ready, revised}, Starting, "no pod"},
		"waits for its disk":           {[]edit{unbound, unschedulable("0/2 nodes: pod has unbound immediate PersistentVolumeClaims")}, Starting, "no disk"},
		"waits for its predecessor":    {[]edit{unschedulable("anti-affinity"), withPredecessor}, Starting, ""},
		"unschedulable":                {[]edit{unschedulable("Insufficient cpu")}, ServerUnschedulable, "Insufficient cpu"},
		"placed, and then tried again": {[]edit{unschedulable("anti-affinity"), placed}, Starting, "is starting"},
		"backend error before the pod": {[]edit{claimIs(corev1.ClaimPending), unbound, withoutServer, warned("backend", "X", "full", 1)}, BackendFailed, ": full"},
		"termination message":          {[]edit{ended("Error", "no nfsd\n")}, ServerFailed, "no nfsd"},
		"no message":                   {[]edit{ended("Error", "")}, ServerFailed, "exit code 1"},
		"its node has rebooted":        {[]edit{ended("Unknown", "")}, ServerFailed, "when a node reboots"},
		"out of memory":                {[]edit{ended("OOMKilled", "")}, ServerFailed, "serverResources"},
		"disk cannot be attached":      {[]edit{warned("pod", "FailedAttachVolume", "limit reached", 1)}, ServerStuck, "limit reached"},
		"nor is our own report":        {[]edit{unbound, warned("backend", naming.EventOrphaned, "x", 1), byUs}, Starting, "no disk"},
		"an object is missing":         {[]edit{withoutServer}, Damaged, "is missing"},
		"and cannot be made":           {[]edit{withoutServer, told(naming.EventRepairBlocked)}, Damaged, "as told"},
		"another selector":             {[]edit{ready, func(o *Objects) { o.Service.Spec.Selector = nil }}, Damaged, "selector"},
		"another port":                 {[]edit{ready, func(o *Objects) { o.Service.Spec.Ports[0].Port = 80 }}, Damaged, "port"},
		"no address":                   {[]edit{ready, func(o *Objects) { o.Service.Spec.ClusterIP = "None" }}, Damaged, "address"},
		"scaled to nothing":            {[]edit{func(o *Objects) { o.Deployment.Spec.Replicas = new(int32(0)) }}, Stopped, "kubectl scale"},
		"its node is lost":             {[]edit{told(naming.EventNodeLost)}, NodeLost, "as told"},
		"its claim has lost the PV":    {[]edit{ready, claimIs(corev1.ClaimLost)}, Damaged, "is gone"},
		"its PV is another claim's":    {[]edit{ready, claimIs(corev1.ClaimLost), pvOf("other")}, Damaged, "belongs to another claim"},
		"its PV has been made again":   {[]edit{ready, claimIs(corev1.ClaimLost), pvOf("claim")}, Starting, "yet to bind"},
		"its claim cannot bind":        {[]edit{ready, claimIs(corev1.ClaimPending), told(naming.EventProvisioningFailed)}, Blocked, "as told"},
		"its claim has yet to bind":    {[]edit{ready, claimIs(corev1.ClaimPending)}, Starting, "not bound yet"},
		"a failed probe is no fault":   {[]edit{warned("pod", "Unhealthy", "refused", 1)}, Starting, ""},
	} {
		objects := starting()
		for _, edit := range test.edits {
			edit(&objects)
		}
		state := objects.State()
		assert.Equal(t, test.reason, state.Reason, name)
		assert.Contains(t, state.Message, test.says, name)
	}
}
