apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    nfsrwx.io/key: team-adopted/claim-5rwqz/pvc-3aff9c45-7cd8-4314-a9df-fbbf6c9ebd37/WQASFFB6IDVESKIVN7ZKPEPLVO
    pv.kubernetes.io/bind-completed: "yes"
    pv.kubernetes.io/bound-by-controller: "yes"
    volume.beta.kubernetes.io/storage-provisioner: openebs.io/nfsrwx
    volume.kubernetes.io/storage-provisioner: openebs.io/nfsrwx
  creationTimestamp: "2026-12-29T03:51:52Z"
  finalizers:
  - kubernetes.io/pvc-protection
  generateName: claim-
  name: claim-5rwqz
  namespace: team-adopted
  uid: 3aff9c45-7cd8-4314-a9df-fbbf6c9ebd37
spec:
  accessModes:
  - ReadWriteMany
  resources:
    requests:
      storage: 1Gi
  storageClassName: openebs-rwx
  volumeMode: Filesystem
  volumeName: pvc-3aff9c45-7cd8-4314-a9df-fbbf6c9ebd37
status:
  accessModes:
  - ReadWriteMany
  capacity:
    storage: 10Gi
  phase: Bound
---
apiVersion: v1
kind: PersistentVolume
metadata:
  annotations:
    nfsrwx.io/address: 10.103.201.72
    nfsrwx.io/claim-name: claim-5rwqz
    nfsrwx.io/format: "1"
    nfsrwx.io/identity: 3aff9c45-7cd8-4314-a9df-fbbf6c9ebd37
    nfsrwx.io/layout: root
    nfsrwx.io/made: "2026-12-29T03:51:52Z"
    nfsrwx.io/server-namespace: openebs
    nfsrwx.io/settings: '{"backendStorageClass":"disk","serverType":"kernel","leaseTime":90,"graceTime":90,"durability":"async"}'
    pv.kubernetes.io/provisioned-by: openebs.io/nfsrwx
  creationTimestamp: "2026-12-29T03:51:52Z"
  finalizers:
  - kubernetes.io/pv-protection
  - external-provisioner.volume.kubernetes.io/finalizer
  labels:
    openebs.io/cas-type: nfs-kernel
  name: pvc-3aff9c45-7cd8-4314-a9df-fbbf6c9ebd37
  uid: 9f50e5a7-c680-4563-a868-c2d2f2313194
spec:
  accessModes:
  - ReadWriteMany
  capacity:
    storage: 10Gi
  claimRef:
    apiVersion: v1
    kind: PersistentVolumeClaim
    name: claim-5rwqz
    namespace: team-adopted
    uid: 3aff9c45-7cd8-4314-a9df-fbbf6c9ebd37
  nfs:
    path: /
    server: 10.103.201.72
  persistentVolumeReclaimPolicy: Delete
  storageClassName: openebs-rwx
  volumeMode: Filesystem
status:
  lastPhaseTransitionTime: "2026-12-29T03:51:52Z"
  phase: Bound
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    nfsrwx.io/address: 10.103.201.72
    nfsrwx.io/claim-name: claim-5rwqz
    nfsrwx.io/format: "1"
    nfsrwx.io/identity: 3aff9c45-7cd8-4314-a9df-fbbf6c9ebd37
    nfsrwx.io/key: team-adopted/claim-5rwqz/pvc-3aff9c45-7cd8-4314-a9df-fbbf6c9ebd37/WQASFFB6IDVESKIVN7ZKPEPLVO
    nfsrwx.io/layout: root
    nfsrwx.io/server-namespace: openebs
    nfsrwx.io/settings: '{"backendStorageClass":"disk","serverType":"kernel","leaseTime":90,"graceTime":90,"durability":"async"}'
    pv.kubernetes.io/bind-completed: "yes"
    pv.kubernetes.io/bound-by-controller: "yes"
    volume.beta.kubernetes.io/storage-provisioner: example.com/disk
    volume.kubernetes.io/storage-provisioner: example.com/disk
  creationTimestamp: "2026-12-29T03:51:52Z"
  finalizers:
  - kubernetes.io/pvc-protection
  labels:
    nfs.openebs.io/nfs-pvc-name: claim-5rwqz
    nfs.openebs.io/nfs-pvc-namespace: team-adopted
    nfs.openebs.io/nfs-pvc-uid: 3aff9c45-7cd8-4314-a9df-fbbf6c9ebd37
    openebs.io/cas-type: nfs-kernel
    persistent-volume: pvc-3aff9c45-7cd8-4314-a9df-fbbf6c9ebd37
  name: nfs-pvc-3aff9c45-7cd8-4314-a9df-fbbf6c9ebd37
  namespace: openebs
  uid: a060be89-ac4a-46b5-bc22-dfd5de14bb61
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  storageClassName: disk
  volumeMode: Filesystem
  volumeName: disk-a060be89-ac4a-46b5-bc22-dfd5de14bb61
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
    nfsrwx.io/disk-of: openebs/nfs-pvc-3aff9c45-7cd8-4314-a9df-fbbf6c9ebd37
    nfsrwx.io/reclaim-policy: Delete
    pv.kubernetes.io/provisioned-by: example.com/disk
  creationTimestamp: "2026-12-29T03:51:52Z"
  finalizers:
  - kubernetes.io/pv-protection
  name: disk-a060be89-ac4a-46b5-bc22-dfd5de14bb61
  uid: 53dd0883-cd55-4b8f-bc59-d784457cd13f
spec:
  accessModes:
  - ReadWriteOnce
  capacity:
    storage: 10Gi
  claimRef:
    apiVersion: v1
    kind: PersistentVolumeClaim
    name: nfs-pvc-3aff9c45-7cd8-4314-a9df-fbbf6c9ebd37
    namespace: openebs
    uid: a060be89-ac4a-46b5-bc22-dfd5de14bb61
  local:
    path: /disks/disk-a060be89-ac4a-46b5-bc22-dfd5de14bb61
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
  lastPhaseTransitionTime: "2026-12-29T03:51:52Z"
  phase: Bound
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    deployment.kubernetes.io/revision: "1"
  creationTimestamp: "2026-12-29T03:51:52Z"
  generation: 1
  labels:
    nfs.openebs.io/nfs-pvc-name: claim-5rwqz
    nfs.openebs.io/nfs-pvc-namespace: team-adopted
    nfs.openebs.io/nfs-pvc-uid: 3aff9c45-7cd8-4314-a9df-fbbf6c9ebd37
    openebs.io/nfs-server: nfs-pvc-3aff9c45-7cd8-4314-a9df-fbbf6c9ebd37
  name: nfs-pvc-3aff9c45-7cd8-4314-a9df-fbbf6c9ebd37
  namespace: openebs
  uid: 4ad2073c-5ae9-4814-a222-81128011a805
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      nfs.openebs.io/nfs-pvc-name: claim-5rwqz
      nfs.openebs.io/nfs-pvc-namespace: team-adopted
      nfs.openebs.io/nfs-pvc-uid: 3aff9c45-7cd8-4314-a9df-fbbf6c9ebd37
      openebs.io/nfs-server: nfs-pvc-3aff9c45-7cd8-4314-a9df-fbbf6c9ebd37
  strategy:
    type: Recreate
  template:
    metadata:
      labels:
        nfs.openebs.io/nfs-pvc-name: claim-5rwqz
        nfs.openebs.io/nfs-pvc-namespace: team-adopted
        nfs.openebs.io/nfs-pvc-uid: 3aff9c45-7cd8-4314-a9df-fbbf6c9ebd37
        openebs.io/nfs-server: nfs-pvc-3aff9c45-7cd8-4314-a9df-fbbf6c9ebd37
    spec:
      containers:
      - env:
        - name: CUSTOM_EXPORTS_CONFIG
        - name: FILEPERMISSIONS_GID
        - name: FILEPERMISSIONS_MODE
        - name: FILEPERMISSIONS_UID
        - name: NFS_GRACE_TIME
          value: "90"
        - name: NFS_LEASE_TIME
          value: "90"
        - name: SHARED_DIRECTORY
          value: /nfsshare
        image: openebs/nfs-server-alpine:0.11.0
        imagePullPolicy: IfNotPresent
        name: nfs-server
        ports:
        - containerPort: 2049
          name: nfs
          protocol: TCP
        - containerPort: 111
          name: rpcbind
          protocol: TCP
        resources: {}
        securityContext:
          privileged: true
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
        volumeMounts:
        - mountPath: /nfsshare
          name: exports-dir
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
      volumes:
      - name: exports-dir
        persistentVolumeClaim:
          claimName: nfs-pvc-3aff9c45-7cd8-4314-a9df-fbbf6c9ebd37
---
apiVersion: v1
kind: Service
metadata:
  creationTimestamp: "2026-12-29T03:51:52Z"
  labels:
    openebs.io/nfs-server: nfs-pvc-3aff9c45-7cd8-4314-a9df-fbbf6c9ebd37
  name: nfs-pvc-3aff9c45-7cd8-4314-a9df-fbbf6c9ebd37
  namespace: openebs
  uid: aa12a617-8573-44c7-a4b3-df49daedd7cd
spec:
  clusterIP: 10.103.201.72
  clusterIPs:
  - 10.103.201.72
  internalTrafficPolicy: Cluster
  ipFamilies:
  - IPv4
  ipFamilyPolicy: SingleStack
  ports:
  - name: nfs
    port: 2049
    protocol: TCP
    targetPort: 2049
  - name: rpcbind
    port: 111
    protocol: TCP
    targetPort: 111
  selector:
    openebs.io/nfs-server: nfs-pvc-3aff9c45-7cd8-4314-a9df-fbbf6c9ebd37
  sessionAffinity: None
  type: ClusterIP
