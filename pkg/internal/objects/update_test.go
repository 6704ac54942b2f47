package objects

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/openebs"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

var (
	oldImage = settings.Image{Name: "nfs:1"}
	newImage = settings.Image{Name: "nfs:2", PullSecret: "registry"}
)

// recordWith takes members of the settings' stored form.
func recordWith(t *testing.T, members string) volume.Record {
	t.Helper()
	record := volume.Record{Volume: "pvc-1", Server: types.NamespacedName{Namespace: "openebs", Name: "nfs-pvc-1"}, Layout: serverapi.LayoutRoot, Identity: "ID"}
	require.NoError(t, json.Unmarshal([]byte("{"+members+"}"), &record.Settings))
	return record
}

func assertSameTemplate(t *testing.T, want, got *appsv1.Deployment) {
	t.Helper()
	wanted, err := json.MarshalIndent(want.Spec.Template, "", " ")
	require.NoError(t, err)
	actual, err := json.MarshalIndent(got.Spec.Template, "", " ")
	require.NoError(t, err)
	assert.Equal(t, string(wanted), string(actual))
}

func TestUpdate(t *testing.T) {
	type pod = corev1.PodTemplateSpec
	const lease = 2 // The index of NFS_LEASE_TIME.
	const ownPreference = `"serverAffinity":{"nodeAffinity":{"preferredDuringSchedulingIgnoredDuringExecution":[{"weight":1,"preference":{}}]}}`
	formerPreference := func(p *pod) {
		require.NoError(t, json.Unmarshal([]byte(`{"preferredDuringSchedulingIgnoredDuringExecution":[{"weight":100,"preference":{"matchExpressions":[
			{"key":"karpenter.sh/capacity-type","operator":"NotIn","values":["spot"]}, {"key":"eks.amazonaws.com/capacityType","operator":"NotIn","values":["SPOT"]},
			{"key":"cloud.google.com/gke-spot","operator":"NotIn","values":["true"]}, {"key":"cloud.google.com/gke-preemptible","operator":"NotIn","values":["true"]},
			{"key":"kubernetes.azure.com/scalesetpriority","operator":"NotIn","values":["spot"]}]}}]}`), p.Spec.Affinity.NodeAffinity))
	}
	for name, test := range map[string]struct {
		from, to string
		// The result must be the new record's template with the edit that stays, and without the one that is undone.
		stays, undone func(*pod)
	}{
		"only the image changes": {},
		"the class adds, changes and removes": {
			from: `"leaseTime":15,"serverLabels":{"old":"x","a":"1"},"serverLimits":{"cpu":"1"},"serverTolerations":[{"key":"old"}],"serverPriorityClassName":"low"`,
			to:   `"leaseTime":20,"serverLabels":{"a":"2"},"serverNodeSelector":{"zone":"b"},"serverTolerations":[{"key":"new"}],"nodeRules":[{"key":"k","operator":"Exists"}]`,
		},
		"an edit wins over the class": {
			from: `"leaseTime":15,"serverLabels":{"a":"1"}`, to: `"leaseTime":20,"serverLabels":{"a":"2"},"serverPriorityClassName":"high"`,
			stays: func(p *pod) {
				p.Labels["a"], p.Spec.PriorityClassName, p.Spec.Containers[0].Env[lease].Value = "mine", "mine", "77"
			},
		},
		"the class changes what lies beside an edit": {
			to: `"serverRequests":{"cpu":"1","memory":"1Gi"},"serverTolerations":[{"key":"new"}]`,
			stays: func(p *pod) {
				delete(p.Spec.Containers[0].Resources.Requests, corev1.ResourceMemory)
				p.Spec.Tolerations = append(p.Spec.Tolerations, corev1.Toleration{Key: "mine"})
			},
		},
		"a sidecar, a repeated variable and a repeated port stay": {to: `"serverLabels":{"a":"2"}`, stays: func(p *pod) {
			server := &p.Spec.Containers[0]
			server.Env = append(server.Env, corev1.EnvVar{Name: "NFS_LEASE_TIME", Value: "77"})
			server.Ports = append(server.Ports, corev1.ContainerPort{ContainerPort: serverapi.NFSPort, Protocol: corev1.ProtocolUDP})
			p.Spec.Containers = []corev1.Container{{Name: "sidecar", Env: server.Env, Ports: server.Ports}, *server}
		}},
		"the image, the probes, the fence and the selector's labels are always set": {undone: func(p *pod) {
			server := &p.Spec.Containers[0]
			server.Image, server.LivenessProbe, server.ReadinessProbe.PeriodSeconds = "mine", nil, 99
			p.Spec.Hostname, p.Spec.Tolerations, p.Spec.Affinity.PodAntiAffinity = "", nil, nil
			delete(p.Labels, "openebs.io/nfs-server")
		}},
		"what an earlier release did not write is added": {undone: func(p *pod) {
			server := &p.Spec.Containers[0]
			server.Env, server.Ports, server.VolumeMounts = server.Env[:7], server.Ports[:1], server.VolumeMounts[:1]
			p.Spec.Volumes[1].DownwardAPI.Items, p.Spec.TopologySpreadConstraints = nil, nil
			server.Resources.Requests, server.SecurityContext.SELinuxOptions = settings.Requests("10m", "32Mi"), nil
			p.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0].LabelSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"openebs.io/nfs-server": "nfs-pvc-1"}}
		}},
		"to Ganesha's too": {from: `"serverType":"ganesha"`, to: `"serverType":"ganesha"`, undone: func(p *pod) {
			server := &p.Spec.Containers[0]
			server.Env, server.Resources.Requests, p.Spec.TopologySpreadConstraints = server.Env[:7], settings.Requests("10m", "96Mi"), nil
			server.SecurityContext.Capabilities.Add = server.SecurityContext.Capabilities.Add[:7]
		}},
		"rules that we have added since are no edit": {from: `"nodeRules":[{"key":"old","operator":"Exists"}]`, to: `"nodeRules":[{"key":"new","operator":"Exists"}]`, undone: func(p *pod) {
			term := &p.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0]
			term.MatchExpressions = term.MatchExpressions[:3]
			delete(p.Annotations, "eks.amazonaws.com/compute-type")
		}},
		"a rule that was edited in stays beside them": {stays: func(p *pod) {
			term := &p.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0]
			term.MatchExpressions = append([]corev1.NodeSelectorRequirement{without("mine")}, term.MatchExpressions...)
		}, undone: func(p *pod) {
			term := &p.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0]
			term.MatchExpressions = term.MatchExpressions[:3]
		}},
		"ours come back if all are deleted": {undone: func(p *pod) { p.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = nil }},
		"the former preference is no edit":  {undone: formerPreference},
		"and yields to the class's":         {to: ownPreference, undone: formerPreference},
		"as does the one for Karpenter":     {to: ownPreference, undone: func(p *pod) { replacePreferences(&p.Spec, offSpot, offSpotPacked) }},
		"a preference that was edited in stays": {stays: func(p *pod) {
			p.Spec.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution = []corev1.PreferredSchedulingTerm{prefer(7, notSpot...)}
		}},
		"an SELinux type gains its level": {undone: func(p *pod) {
			p.Spec.Containers[0].SecurityContext.SELinuxOptions = &corev1.SELinuxOptions{Type: "spc_t"}
		}},
		"a level that was edited in stays": {stays: func(p *pod) { p.Spec.Containers[0].SecurityContext.SELinuxOptions.Level = "s0:c1,c2" }},
		"a request that is the first release's default stays if it was edited in": {stays: func(p *pod) {
			p.Spec.Containers[0].Resources.Requests = settings.Requests("10m", "32Mi")
		}},
		"a server of 0.11 gains all that ours has": {
			from: `"leaseTime":90,"serverLimits":{"memory":"100Mi"}`, to: `"leaseTime":15,"serverLimits":{"memory":"200Mi"},"allowedClients":"nodes"`,
			undone: func(p *pod) {
				server := p.Spec.Containers[0]
				p.Annotations, p.Labels = nil, map[string]string{"openebs.io/nfs-server": "nfs-pvc-1"}
				p.Spec = corev1.PodSpec{TerminationGracePeriodSeconds: new(int64(30)), Volumes: p.Spec.Volumes[:1], Containers: []corev1.Container{{
					Name: server.Name, Image: "openebs/nfs-server-alpine", ImagePullPolicy: server.ImagePullPolicy, SecurityContext: server.SecurityContext,
					Env: server.Env[:7], Ports: server.Ports[:1], VolumeMounts: server.VolumeMounts[:1],
					Resources: corev1.ResourceRequirements{Limits: server.Resources.Limits},
				}}}
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			from, to := recordWith(t, test.from), recordWith(t, test.to)
			live, want := Deployment(from, oldImage).DeepCopy(), Deployment(to, newImage).DeepCopy()
			if test.stays != nil {
				test.stays(&live.Spec.Template)
				test.stays(&want.Spec.Template)
			}
			if test.undone != nil {
				test.undone(&live.Spec.Template)
			}
			before := live.DeepCopy()
			assertSameTemplate(t, want, Update(live, from, to, newImage, openebs.Template))
			assert.Equal(t, before, live, "the argument may be a cache's")
		})
	}
}

func TestUpdateToTheSameSettingsAndImageKeepsTheTemplate(t *testing.T) {
	record := recordWith(t, `"leaseTime":15`)
	live := Deployment(record, oldImage)
	// The API server's defaults, and an edit that a real update would undo.
	pod := &live.Spec.Template.Spec
	pod.Containers[0].ReadinessProbe.SuccessThreshold, pod.Volumes[1].DownwardAPI.DefaultMode = 1, new(int32(0o644))
	pod.Containers[0].Image = "mine"
	assertSameTemplate(t, live, Update(live, record, record, oldImage, openebs.Template))
}
