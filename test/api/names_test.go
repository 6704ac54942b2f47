package api

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nfsrwx/nfsrwx/test/cluster"
	"github.com/nfsrwx/nfsrwx/test/proc"
	"github.com/nfsrwx/nfsrwx/test/tools"
)

// This file has the names that the docs of commits 2ba475b (format 1) and 5114a29 (format 2) show. Add to them, and remove none.

func TestPromisedFlags(t *testing.T) {
	t.Parallel()
	plugin, err := pluginBinary()
	require.NoError(t, err)
	for program, lines := range map[string][]string{
		binary: {
			"--listen-address=:9500 --metrics-path=/metrics --hook-config=file --version -v=2",
			"preupgrade --dry-run -n openebs", "rollback --dry-run --hook-config=file",
		},
		plugin: {
			"list -A -o wide --kubeconfig=file --context=other -n team --as=someone", "describe -o json", "orphans -o yaml",
			"doctor -o json --smoke --class=shared --image=tiny --dry-run --timeout=0",
			"import --to=team/files --class=shared --layout=root --yes --dry-run --timeout=5m",
			"snapshot --class=fast --dry-run --timeout=5m", "restart --dry-run --timeout=5m",
			"completion bash", "completion zsh", "completion fish", "completion powershell",
			// Since format 2.
			"list --all-namespaces --output=wide --no-headers --namespace=team", "describe --output=json", "orphans -A --all-namespaces --output=wide --no-headers",
			"doctor -A --all-namespaces --output=wide --no-headers", "report -A --all-namespaces -f file --file=file", "import -y",
			"delete -y --yes --unused-elsewhere --dry-run --timeout=5m", "convert --to=nfs --all -A --all-namespaces --dry-run --timeout=5m",
		},
	} {
		for _, line := range lines {
			// An unknown flag is an error even beside --help, and an unknown command gets its parent's help.
			words := strings.Fields(line)
			help, err := proc.Output(proc.Command(t.Context(), program, append(words, "--help")...))
			assert.NoError(t, err)
			if command, _, _ := strings.Cut(" "+line, " -"); command != "" {
				assert.Regexp(t, `Usage:\n.*`+command+`\b`, help)
			}
		}
	}
}

// A variable that is no longer read would be accepted in silence, so each gets a value that must stop the start.
func TestPromisedVariablesAreRead(t *testing.T) {
	t.Parallel()
	for _, name := range strings.Fields(`OPENEBS_NAMESPACE POD_NAMESPACE OPENEBS_IO_K8S_MASTER OPENEBS_IO_KUBE_CONFIG OPENEBS_IO_EXPORTS_SC
		OPENEBS_IO_NFS_SERVER_NS OPENEBS_IO_NFS_SERVER_IMG OPENEBS_IO_NFS_SERVER_IMAGE_PULL_SECRET OPENEBS_IO_NFS_SERVER_ROLLOUT
		OPENEBS_IO_NFS_SERVER_TYPE OPENEBS_IO_NFS_SERVER_PRIORITY_CLASS OPENEBS_IO_NFS_SERVER_USE_CLUSTERIP OPENEBS_IO_NFS_SERVER_NODE_AFFINITY
		OPENEBS_IO_NFS_SERVER_BACKEND_PVC_TIMEOUT OPENEBS_IO_NFS_SERVER_GARBAGE_COLLECTION_ENABLED ` +
		// Since format 2.
		`OPENEBS_IO_NFS_SERVER_ALLOWED_CLIENTS OPENEBS_IO_NFS_SERVER_FAILOVER OPENEBS_IO_FENCING_DRIVERS OPENEBS_IO_NODE_PLUGIN_ENABLED OPENEBS_IO_NODE_PLUGIN_NS`) {
		output, code := runBinary(t, []string{withNodePlugin, name + "=not valid!"}, "--listen-address=127.0.0.1:0")
		assert.Equal(t, 1, code, name)
		assert.Contains(t, output, name+` is "not valid!"`)
	}
}

// promisedValues gives each chart value that is not a switch a value, and the text that it must cause.
var promisedValues = map[string]string{
	`nameOverride="own-name"`:                                 `app: own-name`,
	`fullnameOverride="own-full-name"`:                        `name: "own-full-name"`,
	`imagePullSecrets=[{"name":"daemon-pull"}]`:               `name: daemon-pull`,
	`podSecurityContext={"fsGroup":4101}`:                     `fsGroup: 4101`,
	`serviceAccount.name="own-account"`:                       `serviceAccountName: "own-account"`,
	`serviceAccount.annotations={"of-account":"x"}`:           `of-account: x`,
	`nfsProvisioner.name="own-component"`:                     `component: own-component`,
	`nfsProvisioner.annotations={"of-daemon":"x"}`:            `of-daemon: x`,
	`nfsProvisioner.podLabels={"of-pod":"x"}`:                 `of-pod: x`,
	`nfsProvisioner.image.registry="a.example.com"`:           `a.example.com/`,
	`nfsProvisioner.image.repository="own/daemon"`:            `/own/daemon:`,
	`nfsProvisioner.image.tag="daemon-tag"`:                   `:daemon-tag`,
	`nfsProvisioner.image.pullPolicy="Never"`:                 `imagePullPolicy: Never`,
	`nfsProvisioner.nfsServerAlpineImage.registry="b.test"`:   `b.test/`,
	`nfsProvisioner.nfsServerAlpineImage.repository="server"`: `/server:`,
	`nfsProvisioner.nfsServerAlpineImage.tag="server-tag"`:    `:server-tag`,
	`nfsProvisioner.replicas=7`:                               `replicas: 7`,
	`nfsProvisioner.serverRollout="auto"`:                     `OPENEBS_IO_NFS_SERVER_ROLLOUT value: "auto"`,
	`nfsProvisioner.nfsHookConfigMap="own-hooks"`:             `name: "own-hooks"`,
	`nfsProvisioner.nfsServerNamespace="servers"`:             `OPENEBS_IO_NFS_SERVER_NS value: "servers"`,
	`nfsProvisioner.extraServerNamespaces=["more-servers"]`:   `namespace: "more-servers"`,
	`nfsProvisioner.nfsServerNodeAffinity="a/storage"`:        `OPENEBS_IO_NFS_SERVER_NODE_AFFINITY value: "a/storage"`,
	`nfsProvisioner.nfsBackendPvcTimeout=123`:                 `OPENEBS_IO_NFS_SERVER_BACKEND_PVC_TIMEOUT value: "123"`,
	`nfsProvisioner.resources={"limits":{"cpu":"4102m"}}`:     `cpu: 4102m`,
	`nfsProvisioner.nodeSelector={"of-node":"x"}`:             `of-node: x`,
	`nfsProvisioner.tolerations=[{"key":"tolerated"}]`:        `key: tolerated`,
	`nfsProvisioner.affinity={"podAffinity":{}}`:              `podAffinity: {}`,
	`nfsProvisioner.healthCheck.initialDelaySeconds=4103`:     `initialDelaySeconds: 4103`,
	`nfsProvisioner.healthCheck.periodSeconds=4104`:           `periodSeconds: 4104`,
	`nfsServer.imagePullSecret="pull"`:                        `OPENEBS_IO_NFS_SERVER_IMAGE_PULL_SECRET value: "pull"`,
	`nfsServer.priorityClass.name="first"`:                    `OPENEBS_IO_NFS_SERVER_PRIORITY_CLASS value: "first"`,
	`nfsServer.priorityClass.value=4105`:                      `value: 4105`,
	`nfsStorageClass.name="own-class"`:                        `name: "own-class"`,
	`nfsStorageClass.reclaimPolicy="Retain"`:                  `reclaimPolicy: Retain`,
	`nfsStorageClass.mountOptions=["nconnect=4"]`:             `- nconnect=4`,
	`nfsStorageClass.nfsServerType="ganesha"`:                 `NFSServerType value: ganesha`,
	`nfsStorageClass.backendStorageClass="ssd"`:               `BackendStorageClass value: ssd`,
	`nfsStorageClass.customServerConfig="/nfsshare *(ro)"`:    `CustomServerConfig value: /nfsshare *(ro)`,
	`nfsStorageClass.leaseTime=41`:                            `LeaseTime value: 41`,
	`nfsStorageClass.graceTime=42`:                            `GraceTime value: 42`,
	`nfsStorageClass.filePermissions={"GID":4106}`:            `GID: 4106`,
	`nfsStorageClass.nfsServerResources={"limits":{"cpu":9}}`: `NFSServerResourceLimits value: 'cpu: 9'`,
	`nfsStorageClass.parameters={"failover":"fast"}`:          `failover value: fast`,
	`monitoring.labels={"of-monitoring":"x"}`:                 `of-monitoring: x`,
	`monitoring.podMonitor=true`:                              `kind: PodMonitor`,
	`monitoring.alerts=true`:                                  `kind: PrometheusRule`,
	`monitoring.dashboard=true`:                               `grafana_dashboard`,
	`networkPolicy.enabled=true`:                              `kind: NetworkPolicy`,
	`networkPolicy.nodeCIDRs=["192.0.2.0/24"]`:                `cidr: "192.0.2.0/24"`,

	// Since format 2.
	`nfsServer.allowedClients="198.51.100.0/24"`:        `OPENEBS_IO_NFS_SERVER_ALLOWED_CLIENTS value: "198.51.100.0/24"`,
	`nfsServer.failover="safe"`:                         `OPENEBS_IO_NFS_SERVER_FAILOVER value: "safe"`,
	`nfsProvisioner.fencingDrivers=["a.test","b.test"]`: `OPENEBS_IO_FENCING_DRIVERS value: "a.test,b.test"`,
	`nfsProvisioner.priorityClassName="of-daemon"`:      `priorityClassName: "of-daemon"`,
	`nfsServer.keepDeleted=0`:                           `OPENEBS_IO_NFS_SERVER_KEEP_DELETED value: "0"`,
	`nfsServer.claimSettings="all"`:                     `OPENEBS_IO_NFS_SERVER_CLAIM_SETTINGS value: "all"`,
	`nfsServer.autoConvert=false`:                       `OPENEBS_IO_NFS_SERVER_AUTO_CONVERT value: "false"`,
	`nodePlugin.kubeletDir="/own/kubelet"`:              `"/own/kubelet/pods"`,
	`nodePlugin.giveUpAfter="47m"`:                      `--give-up-after=47m`,
	`nodePlugin.resources={"limits":{"cpu":"4107m"}}`:   `cpu: 4107m`,
}

func TestPromisedChartValues(t *testing.T) {
	t.Parallel()
	helm, err := tools.Path(t.Context(), "helm")
	require.NoError(t, err)
	render := func(values ...string) string {
		args := []string{"template", chart, "--api-versions=security.openshift.io/v1"}
		for _, value := range values {
			args = append(args, "--set-json="+value)
		}
		command := proc.Command(t.Context(), helm, args...)
		command.Dir = cluster.RepositoryRoot()
		text, err := proc.Output(command)
		require.NoError(t, err)
		return strings.Join(strings.Fields(text), " ")
	}

	all := render(sets.List(sets.KeySet(promisedValues))...)
	for value, text := range promisedValues {
		if !strings.Contains(all, text) {
			t.Errorf("%s does not give %s", value, text)
		}
	}
	defaults := render()
	for _, value := range strings.Fields(`serviceAccount.create=false rbac.create=false nfsProvisioner.enabled=false
		nfsProvisioner.enableLeaderElection=false nfsProvisioner.enableGarbageCollection=false nfsServer.useClusterIP=false
		nfsServer.createNamespace=false nfsServer.securityContextConstraints=false nfsServer.priorityClass.create=false
		nfsStorageClass.enabled=false nfsStorageClass.isDefaultClass=true nfsStorageClass.allowVolumeExpansion=false nodePlugin.enabled=false`) {
		if render(value) == defaults {
			t.Errorf("%s changes nothing", value)
		}
	}
	// These need only be accepted.
	for _, on := range []string{"true", "false"} {
		render("nfsProvisioner.legacyLock="+on, "nfsProvisioner.privileged="+on, "rbac.pspEnabled="+on, "analytics.enabled="+on)
	}
}

// These are format 2's event reasons, states, checks, alerts and the like. Many take a fault on a real node to provoke, so each must only still be declared.
func TestPromisedWordsAreDeclared(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ files, pattern, words string }{
		{"pkg/internal/naming/events.go", `Event\w+ += "%s"`, `ProvisioningFailed ProvisioningSlow SettingIgnored NotAdopted NotServing NodeLost Failover MoveHeld
			Repaired RepairBlocked AlmostFull WritesDiscarded ClientRefused ClientsKept FSGroupIgnored Resizing VolumeResizeSuccessful VolumeResizeFailed
			Parked Woken NotParked Converted NotConverted ServerOutdated ServerRestarting ServerRestarted RestartRefused RolloutStopped
			VolumeInUse DeletionHeld VolumeFailedDelete Orphaned RestoreWaiting Restored`},
		{"pkg/internal/naming/naming.go", `= prefix \+ "%s"`, "skip-disarm silent import"},
		{"pkg/internal/naming/naming.go", `= "%s"`, "nfsrwx-nodes nfsrwx-node-key"},
		{"pkg/provisioner/internal/snapshots/*.go", `[=:] "%s"`, "backendSnapshotClass nfsrwx openebs-nfsrwx"},
		{"pkg/internal/volume/state.go", `Reason += "%s"`, `Serving Starting Parked Blocked BackendFailed ServerRefused ServerUnschedulable ServerImageFailed
			ServerStuck ServerFailed NodeLost Damaged Stopped`},
		{"pkg/plugin/internal/inventory/*.go", `= "%s"`, "MountFailed Unknown ClaimGone VolumeGone BackendGone ImportUnfinished"},
		{"pkg/plugin/internal/doctor/*.go", `about\("%s"`, "daemon leader namespace priority class platform volume csi snapshot orphan smoke closure"},
		{chart + "/files/alerts.yaml", `alert: NFSRWX%s\n`, "VolumeDown NoLeader VolumeAlmostFull VolumeAlmostOutOfInodes ServerRestarting ProvisioningFails RolloutStopped OrphanedDisks"},
	} {
		files, err := fs.Glob(os.DirFS(cluster.RepositoryRoot()), c.files)
		require.NoError(t, err)
		var source strings.Builder
		for _, file := range files {
			source.WriteString(readRepository(t, file))
		}
		for _, word := range strings.Fields(c.words) {
			if !regexp.MustCompile(fmt.Sprintf(c.pattern, word)).MatchString(source.String()) {
				t.Errorf("%s no longer declares %s", c.files, word)
			}
		}
	}
}

func TestPromisedNamesOnACluster(t *testing.T) {
	tn := onOwnPlane(t)
	// The daemon asks a server for its usage at once, and then only after a minute.
	measured := tn.loadAllLive(&format1, "plain")[0].claim
	tn.playStatus(measured, `{"bytesUsed": 1, "bytesFree": 9, "inodesUsed": 1, "inodesFree": 9}`)
	d := tn.startDaemon(noElection, manualRollout, "OPENEBS_IO_LEGACY_LOCK_ENABLED=true",
		"OPENEBS_IO_ENABLE_ANALYTICS=true", "OPENEBS_IO_INSTALLER_TYPE=helm", "OPENEBS_SERVICE_ACCOUNT=any", "NODE_NAME=any")
	tn.await("the daemon is ready", d.ready)
	assert.Nil(t, find(tn, tn.Client.CoordinationV1().Leases(home), "openebs.io-nfsrwx"), noElection)
	for name, check := range map[string]func(*tenant){
		"parameters": promisedParameters, "claim settings": promisedClaimSettings, "plugin JSON": promisedJSON,
		"annotations": promisedAnnotations, "restore annotations": promisedRestoreAnnotations,
		"backend annotations": promisedBackendAnnotations, "claim annotations": promisedClaimAnnotations, "plugin tables": promisedTables,
		"metrics": func(tn *tenant) { promisedMetrics(tn, d, measured) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check(tn.newTenant(t))
		})
	}
}

func promisedParameters(tn *tenant) {
	// That an unknown parameter is refused shows that the others are known.
	tn.awaitWarning(tn.newClaim(tn.newClass(map[string]string{"unheardOf": "x"})), "unheardOf")
	c := tn.newClaim(tn.newClass(map[string]string{
		"backendStorageClass": "disk", "serverType": "ganesha", "uid": "1000", "gid": "2000", "mode": "2770", "leaseTime": "1m", "graceTime": "70",
		"durability": "async", "failover": "fast", "allowedClients": "192.0.2.0/24", "rootSquash": "true", "claimSettings": "none",
		"idleAfter": "365d", "copyLabels": "cost", "autoscalerShield": "true", "serverResources": "{limits: {memory: 1Gi}}",
		"serverNodeSelector": "{kubernetes.io/os: linux}", "serverAffinity": "{podAffinity: {}}", "serverTolerations": "[{key: storage, operator: Exists}]",
		"serverPriorityClassName": "system-cluster-critical", "serverLabels": "{tier: storage}", "serverAnnotations": "{note: kept}",
		"threads": "7",
	}), func(c *claim) { c.Labels = map[string]string{"cost": "research"} })
	tn.awaitBound(c)
	assert.Empty(tn.t, tn.daemonsWarningsOf(c))
	pod := tn.podsOf(c)[0]
	assert.Subset(tn.t, environmentOf(pod.Spec), map[string]string{
		"NFSRWX_ENGINE": "ganesha", "FILEPERMISSIONS_UID": "1000", "FILEPERMISSIONS_GID": "2000", "FILEPERMISSIONS_MODE": "2770",
		"NFS_LEASE_TIME": "60", "NFS_GRACE_TIME": "70", "NFSRWX_DURABILITY": "async", "NFSRWX_ALLOWED_CLIENTS": "192.0.2.0/24", "NFSRWX_ROOT_SQUASH": "true",
		"NFSRWX_THREADS": "7",
	})
	assert.Subset(tn.t, pod.Labels, map[string]string{"tier": "storage", "cost": "research", "openebs.io/nfs-server": serverName(c)})
	assert.Equal(tn.t, []string{"kept", "linux", "system-cluster-critical", "1Gi"}, []string{
		pod.Annotations["note"], pod.Spec.NodeSelector[corev1.LabelOSStable], pod.Spec.PriorityClassName, pod.Spec.Containers[0].Resources.Limits.Memory().String(),
	})
	assert.Contains(tn.t, pod.Spec.Tolerations, corev1.Toleration{Key: "storage", Operator: corev1.TolerationOpExists})
}

func promisedClaimSettings(tn *tenant) {
	class := tn.newClass(map[string]string{"claimSettings": "all"})
	serverWith := func(config string) corev1.PodSpec {
		c := tn.newClaim(class, func(c *claim) { c.Annotations = map[string]string{configAnnotation: config} })
		tn.awaitBound(c)
		assert.Empty(tn.t, tn.daemonsWarningsOf(c), "an unknown name is a warning")
		return tn.podsOf(c)[0].Spec
	}
	pod := serverWith(`[{name: BackendStorageClass, value: disk}, {name: NFSServerType, value: ganesha}, {name: LeaseTime, value: 20}, {name: GraceTime, value: 40},
		{name: FilePermissions, data: {UID: 1000, GID: 2000, mode: 2770}},
		{name: NFSServerResourceRequests, value: {cpu: 2}}, {name: NFSServerResourceLimits, value: {cpu: 3}}]`)
	assert.Subset(tn.t, environmentOf(pod), map[string]string{
		"NFSRWX_ENGINE": "ganesha", "NFS_LEASE_TIME": "20", "NFS_GRACE_TIME": "40", "FILEPERMISSIONS_UID": "1000", "FILEPERMISSIONS_GID": "2000", "FILEPERMISSIONS_MODE": "2770",
	})
	resources := pod.Containers[0].Resources
	assert.Equal(tn.t, []string{"2", "3"}, []string{resources.Requests.Cpu().String(), resources.Limits.Cpu().String()})

	pod = serverWith(`[{name: FSGID, value: 120}, {name: CustomServerConfig, value: "/nfsshare 10.0.0.0/8(rw,sync,root_squash)"}]`)
	assert.Equal(tn.t, new(int64(120)), pod.SecurityContext.FSGroup)
	assert.Contains(tn.t, environmentOf(pod)["CUSTOM_EXPORTS_CONFIG"], "10.0.0.0/8")
}

func promisedAnnotations(tn *tenant) {
	tn.kubectl("annotate", "node", "node-a", "nfsrwx.io/addresses=192.0.2.77")
	class := tn.newClass(map[string]string{"allowedClients": "nodes"})
	c := tn.awaitKey(tn.newVolume(class))
	assert.Equal(tn.t, c.Annotations["nfsrwx.io/key"], tn.backendOf(c).Annotations["nfsrwx.io/key"])
	assert.Subset(tn.t, tn.backendOf(c).Labels, map[string]string{"nfs.openebs.io/nfs-pvc-namespace": tn.namespace, "openebs.io/cas-type": "nfs-kernel"})
	assert.Contains(tn.t, tn.disksOf(c)[0].Annotations, "nfsrwx.io/disk-of")
	tn.await("servers are told the node's address", func() bool {
		return strings.Contains(tn.kubectl("get", "configmaps", "-n", home, "-o=jsonpath={.items[*].data}"), "192.0.2.77")
	})

	tn.kubectl("annotate", "pv", volumeName(c), "nfsrwx.io/pause-repair=true")
	tn.kubectl("annotate", "-n", home, "pvc", serverName(c), "nfsrwx.io/rollout=manual")
	tn.kubectl("annotate", "-n", tn.namespace, "pvc", c.Name, "nfsrwx.io/rollout=auto")
	tn.kubectl("delete", "-n", home, "service", serverName(c))
	tn.holds("repair is paused", wouldHaveActed, func() bool { return tn.serviceOf(c) == nil })
	tn.kubectl("annotate", "pv", volumeName(c), "nfsrwx.io/pause-repair-")
	tn.awaitServing(c, tn.backendOf(c).Spec.VolumeName)

	first := tn.podsOf(c)[0].UID
	tn.kubectl("annotate", "storageclass", class, configAnnotation+"=[{name: leaseTime, value: 25}]")
	tn.holds("manual wins", wouldHaveActed, func() bool { pods := tn.podsOf(c); return len(pods) == 1 && pods[0].UID == first })
	tn.kubectl("annotate", "-n", home, "pvc", serverName(c), "nfsrwx.io/rollout-")
	tn.awaitRestart(c, func(pod corev1.PodSpec) bool { return environmentOf(pod)["NFS_LEASE_TIME"] == "25" })
}

// promisedBackendAnnotations are those of format 2 that change one volume.
func promisedBackendAnnotations(tn *tenant) {
	c := tn.newVolume(tn.newClass(nil, ofCSIDriver))
	// That a wrong value is reported shows that the name is read.
	for _, name := range []string{"nfsrwx.io/failover", "nfsrwx.io/idleAfter", "nfsrwx.io/autoscalerShield"} {
		tn.annotateBackend(c, name+"=wrong")
		tn.awaitWarning(c, "annotation "+name+" of the backend claim")
	}
	tn.awaitEvent(c, "SettingIgnored")

	tn.annotateBackend(c, "nfsrwx.io/rollout=auto")
	tn.annotateBackend(c, "nfsrwx.io/admitted-clients=198.51.100.0/24")
	tn.awaitRestart(c, func(pod corev1.PodSpec) bool {
		return strings.Contains(environmentOf(pod)["NFSRWX_ALLOWED_CLIENTS"], "198.51.100.0/24")
	})
}

// promisedClaimAnnotations are those of format 2 that the daemon writes, and that people have told their GitOps tools to ignore.
func promisedClaimAnnotations(tn *tenant) {
	c := tn.awaitKey(tn.newClaim(shippedClass, func(c *claim) {
		c.Labels = map[string]string{restoreLabel: "nightly", "velero.io/volume-snapshot-name": "nightly"}
	}, cloneOf(tn.newVolume(shippedClass).Name)))
	assert.Equal(tn.t, c.Spec.DataSource.Name, c.Annotations["nfsrwx.io/filled-from"])
	tn.await("the claim has its state", func() bool { return find(tn, tn.claims(), c.Name).Annotations["nfsrwx.io/state"] == "Serving" })
}

func promisedTables(tn *tenant) {
	tn.newVolumeCalled("uploads", shippedClass)
	tn.newOrphanedVolume()
	played := tn.pluginProxy(answerStatus)
	for command, columns := range map[string]string{
		"list":            "NAME SIZE USED STATE NODE AGE",
		"list -A":         "NAMESPACE NAME SIZE USED STATE NODE AGE",
		"list -o wide":    "NAME SIZE USED STATE NODE AGE CLIENTS CLASS VOLUME MESSAGE",
		"orphans":         "SOURCE SIZE REASON FORMER CLAIM AGE LEFT",
		"orphans -o wide": "SOURCE SIZE REASON FORMER CLAIM AGE BACKEND CLAIM LEFT",
		"doctor":          "RESULT CHECK SUBJECT MESSAGE",
	} {
		run := tn.plugin(append(strings.Fields(command), played)...)
		_ = run.Wait() // The doctor finds problems here, and so exits 1.
		header, _, _ := strings.Cut(run.stdout.String(), "\n")
		assert.Equal(tn.t, strings.Fields(columns), strings.Fields(header), "%s: %s", command, &run.stderr)
	}
	assert.Regexp(tn.t, `(?m)^pv/\S+ +\S+ +VolumeGone +`+tn.namespace+"/", tn.plugin("orphans").exits(0))
	tn.plugin("describe", "uploads", played).exits(0, "State:", "Usage:", "Admitted:")
	files := tn.report("uploads")
	for _, name := range []string{"doctor.txt", "volumes.txt", "versions.txt", "events.txt"} {
		assert.Contains(tn.t, files, name)
	}
}

func (tn *tenant) newOrphanedVolume() *claim {
	tn.t.Helper()
	c := tn.awaitKey(tn.newVolume(shippedClass))
	tn.setPolicy(c, "Retain")
	remove(tn, tn.claims(), c.Name)
	tn.kubectl("delete", "pv", volumeName(c))
	tn.awaitWarning(tn.backendOf(c), "may hold data")
	return c
}

func promisedRestoreAnnotations(tn *tenant) {
	restored := tn.newClaim(shippedClass, func(c *claim) { c.Labels = map[string]string{restoreLabel: "nightly"} })
	tn.assertWaiting(restored, "start-empty")
	tn.kubectl("annotate", "-n", tn.namespace, "pvc", restored.Name, "nfsrwx.io/start-empty=true")
	tn.awaitBound(restored)

	orphan := tn.newOrphanedVolume()
	heir := tn.newClaim(shippedClass, func(c *claim) { c.Spec.VolumeName = volumeName(orphan) })
	tn.kubectl("annotate", "-n", home, "pvc", serverName(orphan), "nfsrwx.io/attach-to="+tn.namespace+"/"+heir.Name+"/"+string(heir.UID))
	assert.Equal(tn.t, volumeName(orphan), tn.awaitBound(heir).Name)
}

func promisedMetrics(tn *tenant, d *daemon, c *claim) {
	tn.awaitWarning(tn.newClaim(tn.newClass(map[string]string{"backendStorageClass": "missing"})), "does not exist")
	series := strings.Fields(`nfsrwx_leader nfsrwx_failovers_total nfsrwx_orphaned_disks nfsrwx_outdated_servers nfsrwx_rollout_stopped
		nfsrwx_provision_duration_seconds_count nfsrwx_provision_duration_seconds_bucket{le="+Inf"} nfsrwx_provision_failures_total{reason="NoBackendClass"}`)
	for _, process := range []string{"create", "delete"} {
		for _, suffix := range []string{"total", "failed_total"} {
			series = append(series, fmt.Sprintf(`nfs_volume_provisioner_persistentvolume_%s_%s{process=%[1]q}`, process, suffix))
		}
	}
	for _, name := range strings.Fields("serving parked restarts_total used_bytes free_bytes used_inodes free_inodes clients read_bytes_total written_bytes_total in_grace refusals_total") {
		series = append(series, fmt.Sprintf(`nfsrwx_volume_%s{claim=%q,claim_namespace=%q,volume=%q}`, name, c.Name, c.Namespace, volumeName(c)))
	}
	for _, name := range series {
		tn.await(name+" is exported", func() bool { return d.metric(name) >= 0 })
	}
	status, _ := d.get("/healthz")
	assert.Equal(tn.t, http.StatusOK, status)
}

// fieldsOf maps each path in a JSON value, such as items.disk.name, to the Go type that it has.
func fieldsOf(path string, value any, fields map[string]string) {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			fieldsOf(strings.TrimPrefix(path+"."+key, "."), inner, fields)
		}
	case []any:
		for _, inner := range value {
			fieldsOf(path, inner, fields)
		}
	default:
		fields[path] = fmt.Sprintf("%T", value)
	}
}

func promisedJSON(tn *tenant) {
	c := tn.newVolumeCalled("uploads", tn.newClass(map[string]string{"allowedClients": "nodes,192.0.2.0/24"}, ofCSIDriver))
	tn.newPod(c)
	tn.awaitWarning(tn.newClaim(tn.newClass(map[string]string{"backendStorageClass": "absent"})), "absent")
	tn.newOrphanedVolume()
	const (
		storage = " backend.namespace backend.name backend.class backend.phase backend.layout disk.name disk.capacityBytes:float64 disk.reclaimPolicy"
		volume  = storage + ` namespace name class created phase state fault:bool requestedBytes:float64 capacityBytes:float64
			usage.usedBytes:float64 usage.freeBytes:float64 usage.usedInodes:float64 usage.freeInodes:float64 usage.clients:float64
			volume.name volume.address volume.path volume.reclaimPolicy
			server.namespace server.name server.engine server.image server.pod.name server.pod.node server.pod.phase` +
			// Since format 2, as is access.
			" volume.kind"
		access = " access.everyone:bool access.allNodes:bool access.networks access.nodes.node access.nodes.address access.moreNodes:float64 access.refused"
	)
	played := tn.pluginProxy(func(w http.ResponseWriter, r *http.Request) bool {
		asked := strings.HasSuffix(r.URL.Path, "/proxy/status")
		if asked {
			fmt.Fprint(w, `{"admitted": [{"node": "node-a", "address": "192.0.2.1"}], "moreAdmitted": 1, "refused": ["203.0.113.9"]}`)
		}
		return asked
	})
	for command, want := range map[string]struct{ kind, fields string }{
		"list":             {"VolumeList", volume + " message"},
		"describe uploads": {"VolumeList", volume + access + " pods.name pods.node pods.phase events.type events.reason events.message events.lastSeen"},
		"orphans":          {"OrphanList", storage + " reason formerClaim created"},
		"doctor":           {"FindingList", "result check subject message"},
	} {
		run := tn.plugin(append(strings.Fields(command), played, "-o=json")...)
		_ = run.Wait() // The doctor finds problems here, and so exits 1.
		var document map[string]any
		require.NoError(tn.t, json.Unmarshal(run.stdout.Bytes(), &document), "%s: %s", command, &run.stderr)
		assert.Subset(tn.t, document, map[string]any{"apiVersion": "nfsrwx.io/v1", "kind": want.kind}, command)
		assert.IsType(tn.t, []any{}, document["missing"], command)
		fields := map[string]string{}
		fieldsOf("", document["items"], fields)
		for _, field := range strings.Fields(want.fields) {
			path, kind, typed := strings.Cut(field, ":")
			if !typed {
				kind = "string"
			}
			assert.Equal(tn.t, kind, fields[path], "%s of %s", path, command)
		}
	}
}
