# A values file for OpenEBS 0.11 that sets nearly everything, as people type it.
imagePullSecrets: [{name: daemon-pull}]
podSecurityContext: {fsGroup: 2000}
serviceAccount: {annotations: {example.com/role: nfs}}
rbac: {pspEnabled: true}
analytics: {enabled: false}
nfsServer: {useClusterIP: false, imagePullSecret: server-pull}
nfsProvisioner:
  name: daemon
  annotations: {example.com/owner: storage}
  podLabels: {team: storage}
  image: {registry: example.com/, pullPolicy: Always}
  nfsServerAlpineImage: {registry: example.com/}
  resources: {limits: {memory: 200M}}
  nodeSelector: {topology.kubernetes.io/zone: a}
  tolerations: [{key: infra, operator: Exists}]
  affinity:
    nodeAffinity:
      preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {matchExpressions: [{key: infra, operator: Exists}]}}]
  privileged: true
  healthCheck: {initialDelaySeconds: 5, periodSeconds: 7}
  enableLeaderElection: "true"
  enableGarbageCollection: false
  nfsServerNodeAffinity: "topology.kubernetes.io/zone:[a,b],kubernetes.io/os"
  nfsBackendPvcTimeout: 300
  nfsHookConfigMap: hooks
nfsStorageClass:
  name: shared
  reclaimPolicy: Retain
  isDefaultClass: true
  backendStorageClass: disk
  mountOptions: [vers=4.2]
  customServerConfig: /nfsshare *(rw,fsid=0,sync,no_root_squash)
  leaseTime: 30
  graceTime: "40"
  filePermissions: {UID: 1000, GID: "2000", mode: 0750}
  nfsServerResources:
    requests: {memory: 50Mi, cpu: 50m}
    limits: {memory: 100Mi}
