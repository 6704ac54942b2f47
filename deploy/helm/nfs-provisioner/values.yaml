nameOverride: ""
fullnameOverride: ""
# For the daemon's image. Servers use nfsServer.imagePullSecret.
imagePullSecrets: []
# Laid over the daemon's own, which meets the restricted PodSecurity profile.
podSecurityContext: {}

serviceAccount:
  create: true
  name: ""
  annotations: {}

rbac:
  create: true

nfsProvisioner:
  enabled: true
  name: nfs-provisioner
  annotations: {}
  podLabels:
    name: openebs-nfs-provisioner
  # A tag defaults to the chart's appVersion.
  image:
    registry: ""
    repository: nfsrwx/provisioner-nfs
    tag: ""
    pullPolicy: IfNotPresent
  # The servers' image. The key keeps the name that it has in OpenEBS's chart.
  nfsServerAlpineImage:
    registry: ""
    repository: nfsrwx/nfs-server
    tag: ""
  # With the election off there is always one replica.
  replicas: 2
  enableLeaderElection: true
  # Wait at start-up while OpenEBS 0.11 renews its lock. With false the daemon never reads that lock.
  legacyLock: true
  # auto restarts outdated servers, one at a time. manual only reports them.
  serverRollout: auto
  # CSI drivers that cut a node off from a disk as they detach it, besides those of docs/reference/failover.md.
  fencingDrivers: []
  # A ConfigMap whose key hook-config holds a hook file.
  nfsHookConfigMap: ""
  # Remove what was made for a claim that was deleted before it bound.
  enableGarbageCollection: true
  # Where servers and their disks' claims go. Empty means the release's namespace.
  nfsServerNamespace: ""
  # Other namespaces that hold servers. Helm finds them itself when it can reach the cluster; Argo CD cannot.
  extraServerNamespaces: []
  # Nodes that may run servers, such as "topology.kubernetes.io/zone:[a,b],example.com/storage".
  nfsServerNodeAffinity: ""
  # Seconds that one attempt to provision waits. Empty means 60.
  nfsBackendPvcTimeout: ""
  # Enough for 1,000 volumes among 10,000 other claims and pods: see docs/reference/performance.md.
  resources:
    requests:
      cpu: 100m
      memory: 128Mi
  # Failover needs the daemon. Empty means the servers' class.
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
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
  # false puts the Service's DNS name in PVs, which nodes can rarely resolve.
  useClusterIP: true
  # The name of a Secret in the servers' namespace.
  imagePullSecret: ""
  # Make the servers' namespace, with its PodSecurity label, unless it exists.
  createNamespace: true
  # On OpenShift, admit servers of the type that nfsStorageClass names.
  securityContextConstraints: true
  priorityClass:
    create: true
    # Empty leaves servers without one.
    name: nfsrwx-server
    value: 1000000

# The DaemonSet that mounts csi volumes. It runs the servers' image, in the servers' namespace, and outlives the release.
nodePlugin:
  # Empty means true, unless rbac.create is false or the servers' image is of release 1.0.
  enabled: ""
  # The kubelet's --root-dir. Empty means what this plugin or the cluster's others already use, else that of k0s or MicroK8s there, else /var/lib/kubelet.
  kubeletDir: ""
  # How long a server must be silent before pods that are being deleted lose their unwritten data. At least 1m; empty means 15m.
  giveUpAfter: ""
  # For the plugin's container. Empty means requests of 10m and 32Mi.
  resources: {}

nfsStorageClass:
  enabled: true
  name: openebs-kernel-nfs
  isDefaultClass: false
  reclaimPolicy: Delete
  allowVolumeExpansion: true
  mountOptions: []
  # kernel, or ganesha, which is not privileged.
  nfsServerType: kernel
  # Empty means the cluster's default class.
  backendStorageClass: ""
  customServerConfig: ""
  leaseTime: ""
  graceTime: ""
  # UID, GID and mode. Quote the mode: "0770".
  filePermissions: {}
  # requests and limits.
  nfsServerResources: {}
  # Any parameter of docs/reference/parameters.md. They go into the class's annotation, which an upgrade can change.
  parameters: {}

# See docs/tasks/monitor.md.
monitoring:
  # These two need the Prometheus Operator.
  podMonitor: false
  alerts: false
  # A ConfigMap for Grafana's sidecar.
  dashboard: false
  # Added to all three, so that your Prometheus and Grafana select them.
  labels: {}

# Lets only nodes and the daemon reach servers, and servers reach nothing. See docs/reference/security.md.
networkPolicy:
  enabled: false
  # The networks from which nodes mount, their tunnel addresses included.
  nodeCIDRs: []
