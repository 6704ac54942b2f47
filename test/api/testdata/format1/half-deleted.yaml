apiVersion: v1
kind: PersistentVolume
metadata:
  annotations:
    nfsrwx.io/address: 10.105.253.240
    nfsrwx.io/claim-name: shared
    nfsrwx.io/format: "1"
    nfsrwx.io/identity: f3be581c-05ea-4da7-ae74-6ba23af3aa92
    nfsrwx.io/layout: data
    nfsrwx.io/made: "2026-12-29T03:51:54Z"
    nfsrwx.io/server-namespace: openebs
    nfsrwx.io/settings: '{"backendStorageClass":"disk","serverType":"kernel","leaseTime":15,"graceTime":30,"durability":"sync","serverPriorityClassName":"nfsrwx-server"}'
    pv.kubernetes.io/provisioned-by: openebs.io/nfsrwx
  creationTimestamp: "2026-12-29T03:51:54Z"
  finalizers:
  - external-provisioner.volume.kubernetes.io/finalizer
  - kubernetes.io/pv-protection
  labels:
    openebs.io/cas-type: nfs-kernel
  name: pvc-f3be581c-05ea-4da7-ae74-6ba23af3aa92
  uid: e81e62da-97e3-4ae2-9ec9-3d4d77478039
spec:
  accessModes:
  - ReadWriteMany
  capacity:
    storage: 10Gi
  claimRef:
    apiVersion: v1
    kind: PersistentVolumeClaim
    name: shared
    namespace: team-half-deleted
    uid: f3be581c-05ea-4da7-ae74-6ba23af3aa92
  mountOptions:
  - nfsvers=4.1
  - hard
  - noresvport
  nfs:
    path: /pvc-f3be581c-05ea-4da7-ae74-6ba23af3aa92
    server: 10.105.253.240
  persistentVolumeReclaimPolicy: Delete
  storageClassName: openebs-rwx
  volumeMode: Filesystem
status:
  lastPhaseTransitionTime: "2026-12-29T03:51:55Z"
  phase: Released
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    nfsrwx.io/address: 10.105.253.240
    nfsrwx.io/claim-name: shared
    nfsrwx.io/format: "1"
    nfsrwx.io/identity: f3be581c-05ea-4da7-ae74-6ba23af3aa92
    nfsrwx.io/key: team-half-deleted/shared/pvc-f3be581c-05ea-4da7-ae74-6ba23af3aa92/NCBITXAZDFXNU5FU2FJ7CV5AMU
    nfsrwx.io/layout: data
    nfsrwx.io/made: "2026-12-29T03:51:53Z"
    nfsrwx.io/server-namespace: openebs
    nfsrwx.io/settings: '{"backendStorageClass":"disk","serverType":"kernel","leaseTime":15,"graceTime":30,"durability":"sync","serverPriorityClassName":"nfsrwx-server"}'
    pv.kubernetes.io/bind-completed: "yes"
    pv.kubernetes.io/bound-by-controller: "yes"
    volume.beta.kubernetes.io/storage-provisioner: example.com/disk
    volume.kubernetes.io/storage-provisioner: example.com/disk
  creationTimestamp: "2026-12-29T03:51:53Z"
  finalizers:
  - kubernetes.io/pvc-protection
  labels:
    nfs.openebs.io/nfs-pvc-name: shared
    nfs.openebs.io/nfs-pvc-namespace: team-half-deleted
    nfs.openebs.io/nfs-pvc-uid: f3be581c-05ea-4da7-ae74-6ba23af3aa92
    openebs.io/cas-type: nfs-kernel
    persistent-volume: pvc-f3be581c-05ea-4da7-ae74-6ba23af3aa92
  name: nfs-pvc-f3be581c-05ea-4da7-ae74-6ba23af3aa92
  namespace: openebs
  uid: b36bb4fa-0ecf-499e-b4bb-18a66cbd7b38
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  storageClassName: disk
  volumeMode: Filesystem
  volumeName: disk-b36bb4fa-0ecf-499e-b4bb-18a66cbd7b38
status:
  accessModes:
  - ReadWriteOnce
  capacity:
    storage: 10Gi
  phase: Bound
---
apiVersion: v1
kind: PersistentVolume
metadata:
  annotations:
    nfsrwx.io/disk-of: openebs/nfs-pvc-f3be581c-05ea-4da7-ae74-6ba23af3aa92
    nfsrwx.io/reclaim-policy: Delete
    pv.kubernetes.io/provisioned-by: example.com/disk
  creationTimestamp: "2026-12-29T03:51:53Z"
  finalizers:
  - kubernetes.io/pv-protection
  name: disk-b36bb4fa-0ecf-499e-b4bb-18a66cbd7b38
  uid: 847c046a-f9e2-4830-b8c5-cd144c329df2
spec:
  accessModes:
  - ReadWriteOnce
  capacity:
    storage: 10Gi
  claimRef:
    apiVersion: v1
    kind: PersistentVolumeClaim
    name: nfs-pvc-f3be581c-05ea-4da7-ae74-6ba23af3aa92
    namespace: openebs
    uid: b36bb4fa-0ecf-499e-b4bb-18a66cbd7b38
  local:
    path: /disks/disk-b36bb4fa-0ecf-499e-b4bb-18a66cbd7b38
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - key: topology.kubernetes.io/zone
          operator: In
          values:
          - a
  persistentVolumeReclaimPolicy: Retain
  storageClassName: disk
  volumeMode: Filesystem
status:
  lastPhaseTransitionTime: "2026-12-29T03:51:53Z"
  phase: Bound
