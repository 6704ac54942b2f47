# Every key of 0.11 with its default, blank ones included, and none of ours.
nameOverride: ""
fullnameOverride: ""
imagePullSecrets:
podSecurityContext: {}
serviceAccount: {create: true, name: null, annotations: {}}
rbac: {create: true, pspEnabled: false}
analytics: {enabled: "true"}
nfsServer: {useClusterIP: "true", imagePullSecret: ""}
nfsProvisioner:
  {name: nfs-provisioner, enabled: true, annotations: {}, podLabels: {name: openebs-nfs-provisioner}, resources: null,
  image: {registry: null, repository: openebs/provisioner-nfs, tag: null, pullPolicy: IfNotPresent},
  nfsServerAlpineImage: {registry: null, repository: openebs/nfs-server-alpine, tag: null},
  nodeSelector: {}, tolerations: [], affinity: {}, privileged: true, healthCheck: {initialDelaySeconds: 30, periodSeconds: 60},
  enableLeaderElection: "true", enableGarbageCollection: true, nfsHookConfigMap: ""}
nfsStorageClass:
  {name: openebs-kernel-nfs, enabled: true, reclaimPolicy: Delete, nfsServerType: kernel, isDefaultClass: false, backendStorageClass: "",
  mountOptions: [], customServerConfig: "", leaseTime: null, graceTime: null, filePermissions: {}, nfsServerResources: {}}
