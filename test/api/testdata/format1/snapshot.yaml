apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshot
metadata:
  annotations:
    nfsrwx.io/address: 10.107.204.202
    nfsrwx.io/claim-name: shared
    nfsrwx.io/format: "1"
    nfsrwx.io/identity: c5ae53ce-c1e4-4410-88f6-4b1195a07c15
    nfsrwx.io/layout: data
    nfsrwx.io/server-namespace: openebs
    nfsrwx.io/settings: '{"backendStorageClass":"disk","serverType":"kernel","leaseTime":15,"graceTime":30,"durability":"sync","serverPriorityClassName":"nfsrwx-server"}'
    nfsrwx.io/size: 1Gi
  creationTimestamp: "2026-12-29T03:51:56Z"
  generation: 2
  labels:
    nfs.openebs.io/nfs-pvc-name: shared
    nfs.openebs.io/nfs-pvc-namespace: team-snapshot
  name: team-snapshot.weekly
  namespace: openebs
  uid: 81fdec00-bfc4-4969-a3b6-38070c5cf6e8
spec:
  source:
    persistentVolumeClaimName: nfs-pvc-c5ae53ce-c1e4-4410-88f6-4b1195a07c15
status:
  readyToUse: true
  restoreSize: 10Gi
