# This file is the reference of the chart's values. A switch or a number may be given as text, and "" stands for an empty list or map.

# Replaces the chart's name in the names of objects.
nameOverride: ""
# Replaces those names whole.
fullnameOverride: ""
# For the daemon's image. Servers use nfsServer.imagePullSecret.
imagePullSecrets: []
# Laid over the daemon's own, which meets the restricted PodSecurity profile.
podSecurityContext: {}

# The daemon's service account.
serviceAccount:
  create: true
  name: ""
  annotations: {}

# Create the roles and their bindings. If you make your own, copy templates/rbac.yaml.
rbac:
  create: true

nfsProvisioner:
  # Run the daemon.
  enabled: true
  # The value of the daemon's label component.
  name: nfs-provisioner
  # For the daemon's Deployment.
  annotations: {}
  # For the daemon's pods.
  podLabels:
    name: openebs-nfs-provisioner
  # The daemon's image. An empty tag means the chart's appVersion.
  image:
    registry: ""
    repository: nfsrwx/provisioner-nfs
    tag: ""
    pullPolicy: IfNotPresent
  # The image of the servers and the node plugin. The key keeps the name that it has in OpenEBS's chart.
  nfsServerAlpineImage:
    registry: ""
    repository: nfsrwx/nfs-server
    tag: ""
  # With the election off there is always one replica.
  replicas: 2
  # Let the replicas elect a leader.
  enableLeaderElection: true
  # Wait at start-up while OpenEBS 0.11 renews its lock. With false the daemon never reads that lock.
  legacyLock: true
  # auto restarts outdated servers, one at a time. manual only reports them.
  serverRollout: auto
  # CSI drivers that cut a node off from a disk as they detach it, besides those of docs/reference/failover.md.
  fencingDrivers: []
  # A ConfigMap whose key hook-config holds a hook file: see docs/reference/daemon.md.
  nfsHookConfigMap: ""
  # Remove what was made for a claim that was deleted before it bound.
  enableGarbageCollection: true
  # Where servers and their disks' claims go. Empty means the release's namespace.
  nfsServerNamespace: ""
  # Other namespaces that hold servers. Helm finds them itself when it can reach the cluster; Argo CD cannot.
  extraServerNamespaces: []
  # Labels that a server's node must have, such as "topology.kubernetes.io/zone:[a,b],example.com/storage".
  # A list allows those values, and a bare key any value.
  nfsServerNodeAffinity: ""
  # After how many seconds without progress a claim gets a timeout event, up to a day. Empty means 60.
  # The claim goes on waiting. In a burst, the progress of the claims ahead of it counts.
  nfsBackendPvcTimeout: ""
  # Enough for 1,000 volumes among 10,000 other claims and pods: see docs/reference/performance.md.
  resources:
    requests:
      cpu: 100m
      memory: 128Mi
  # Failover needs the daemon. Empty means the servers' class.
  priorityClassName: ""
  # The daemon's nodeSelector, affinity and tolerations, as in a pod.
  nodeSelector: {}
  affinity: {}
  # With the election on, a replica leaves a node 5 s after it is marked not ready or unreachable, unless you tolerate that here.
  tolerations: []
  # The daemon's liveness probe.
  healthCheck:
    initialDelaySeconds: 10
    periodSeconds: 20

nfsServer:
  # Who may mount a volume whose class does not say: nodes, networks such as 10.0.0.0/8, or all. Empty means nodes.
  # For a csi volume, nodes are only those of its own pods.
  allowedClients: ""
  # The failover of a volume whose class does not say: auto, safe or fast. Empty means auto.
  failover: ""
  # How long a deleted volume can be had back, such as 12h or 7d, if its class does not say. 0 deletes at once; empty means 24h.
  keepDeleted: ""
  # What a claim's annotation may set, if its class does not say: all, safe, permissions or none. Empty means safe.
  claimSettings: ""
  # Turn nfs volumes, which any pod can reach, into csi volumes. Empty means true.
  autoConvert: ""
  # false puts the Service's DNS name in the PVs of nfs volumes, which nodes can rarely resolve.
  useClusterIP: true
  # The name of a Secret in the servers' namespace.
  imagePullSecret: ""
  # Make the servers' namespace, with its PodSecurity label, unless it exists.
  createNamespace: true
  # On OpenShift, admit servers of the type that nfsStorageClass names, through the default account of their namespace.
  # The SecurityContextConstraints allow privileged pods only for the kernel engine, and outlive an uninstall.
  securityContextConstraints: true
  # The servers' priority class.
  priorityClass:
    create: true
    # Empty leaves servers without one.
    name: nfsrwx-server
    value: 1000000

# The DaemonSet that mounts csi volumes. It runs the servers' image, in the servers' namespace, and outlives the release.
# A node has room for only one, so Helm leaves it where it is if the servers' namespace changes.
nodePlugin:
  # Empty means true, unless rbac.create is false or the servers' image is of release 1.0.
  enabled: ""
  # The kubelet's --root-dir. Empty means what this plugin or the cluster's others already use, else that of k0s or MicroK8s there, else /var/lib/kubelet.
  kubeletDir: ""
  # How long a server must be silent before pods that are being deleted lose their unwritten data. At least 1m; empty means 15m.
  giveUpAfter: ""
  # For the plugin's container. Empty means requests of 10m and 32Mi.
  resources: {}

# The chart makes three storage classes from these values.
nfsStorageClass:
  # false makes none.
  enabled: true
  # The first class. Its provisioner is openebs.io/nfsrwx.
  name: openebs-kernel-nfs
  # The second class, which the manual uses. Empty leaves it out. So does Helm if somebody else's class has this name,
  # but Argo CD cannot see that. Its provisioner is nfsrwx.io, or openebs.io/nfsrwx without the node plugin.
  # It keeps that provisioner, so delete the class before the upgrade that switches the node plugin off.
  secondName: nfsrwx
  # The third class, whose claims share disks of poolSize: see docs/tasks/pool.md. Empty leaves it out, as for the second.
  # So do Ganesha, customServerConfig, the parameter allowedClients, and switching the node plugin off.
  pooledName: nfsrwx-pooled
  # The size of each of its disks.
  poolSize: 20Gi
  # Make the first class the cluster's default. Set backendStorageClass too.
  isDefaultClass: false
  # Delete or Retain. To change it, delete the classes before you upgrade the release.
  reclaimPolicy: Delete
  # Let claims grow.
  allowVolumeExpansion: true
  # For new volumes.
  mountOptions: []
  # kernel, or ganesha, which is not privileged.
  nfsServerType: kernel
  # The class of the disks. Empty means the cluster's default class.
  backendStorageClass: ""
  # CustomServerConfig (an exports line), leaseTime and graceTime of docs/reference/parameters.md.
  customServerConfig: ""
  leaseTime: ""
  graceTime: ""
  # UID, GID and mode. Quote the mode: "0770".
  filePermissions: {}
  # The servers' requests and limits.
  nfsServerResources: {}
  # Any parameter of docs/reference/parameters.md. They go into the class's annotation, which an upgrade can change.
  parameters: {}

# See docs/tasks/monitor.md.
monitoring:
  # A PodMonitor, and a PrometheusRule with the alerts. These two need the Prometheus Operator.
  podMonitor: false
  alerts: false
  # A ConfigMap for Grafana's sidecar.
  dashboard: false
  # Added to all three, so that your Prometheus and Grafana select them.
  labels: {}

# Lets only nodes and the daemon reach servers, and servers reach nothing. See docs/reference/security.md.
networkPolicy:
  enabled: false
  # The networks from which nodes mount, their tunnel addresses included: under flannel, the first address of each node's pod range.
  # Include the control plane's addresses, or kubectl nfsrwx cannot show usage.
  # Cilium does not match nodes by CIDR unless its policyCIDRMatchMode includes nodes.
  nodeCIDRs: []
