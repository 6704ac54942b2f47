apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    nfsrwx.io/key: team-plain/shared/pvc-051c0d2d-e29a-4ade-a1d1-7c2e98eee744/FO2XXIPZAIZ4FJC2M3X7A4AKD5
    pv.kubernetes.io/bind-completed: "yes"
    pv.kubernetes.io/bound-by-controller: "yes"
    volume.beta.kubernetes.io/storage-provisioner: openebs.io/nfsrwx
    volume.kubernetes.io/storage-provisioner: openebs.io/nfsrwx
  creationTimestamp: "2026-12-29T03:51:53Z"
  finalizers:
  - kubernetes.io/pvc-protection
  generateName: claim-
  name: shared
  namespace: team-plain
  uid: 051c0d2d-e29a-4ade-a1d1-7c2e98eee744
spec:
  accessModes:
  - ReadWriteMany
  resources:
    requests:
      storage: 1Gi
  storageClassName: openebs-rwx
  volumeMode: Filesystem
  volumeName: pvc-051c0d2d-e29a-4ade-a1d1-7c2e98eee744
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
    nfsrwx.io/address: 10.97.208.193
    nfsrwx.io/claim-name: shared
    nfsrwx.io/format: "1"
    nfsrwx.io/identity: 051c0d2d-e29a-4ade-a1d1-7c2e98eee744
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
  name: pvc-051c0d2d-e29a-4ade-a1d1-7c2e98eee744
  uid: 14bcb3a6-aba1-493e-b1fb-955f02c9f7cd
spec:
  accessModes:
  - ReadWriteMany
  capacity:
    storage: 10Gi
  claimRef:
    apiVersion: v1
    kind: PersistentVolumeClaim
    name: shared
    namespace: team-plain
    uid: 051c0d2d-e29a-4ade-a1d1-7c2e98eee744
  mountOptions:
  - nfsvers=4.1
  - hard
  - noresvport
  nfs:
    path: /pvc-051c0d2d-e29a-4ade-a1d1-7c2e98eee744
    server: 10.97.208.193
  persistentVolumeReclaimPolicy: Delete
  storageClassName: openebs-rwx
  volumeMode: Filesystem
status:
  lastPhaseTransitionTime: "2026-12-29T03:51:54Z"
  phase: Bound
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    nfsrwx.io/address: 10.97.208.193
    nfsrwx.io/claim-name: shared
    nfsrwx.io/format: "1"
    nfsrwx.io/identity: 051c0d2d-e29a-4ade-a1d1-7c2e98eee744
    nfsrwx.io/key: team-plain/shared/pvc-051c0d2d-e29a-4ade-a1d1-7c2e98eee744/FO2XXIPZAIZ4FJC2M3X7A4AKD5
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
    nfs.openebs.io/nfs-pvc-namespace: team-plain
    nfs.openebs.io/nfs-pvc-uid: 051c0d2d-e29a-4ade-a1d1-7c2e98eee744
    openebs.io/cas-type: nfs-kernel
    persistent-volume: pvc-051c0d2d-e29a-4ade-a1d1-7c2e98eee744
  name: nfs-pvc-051c0d2d-e29a-4ade-a1d1-7c2e98eee744
  namespace: openebs
  uid: 972894b5-1394-41f2-a02f-096dd162a67c
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  storageClassName: disk
  volumeMode: Filesystem
  volumeName: disk-972894b5-1394-41f2-a02f-096dd162a67c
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
    nfsrwx.io/disk-of: openebs/nfs-pvc-051c0d2d-e29a-4ade-a1d1-7c2e98eee744
    nfsrwx.io/reclaim-policy: Delete
    pv.kubernetes.io/provisioned-by: example.com/disk
  creationTimestamp: "2026-12-29T03:51:53Z"
  finalizers:
  - kubernetes.io/pv-protection
  name: disk-972894b5-1394-41f2-a02f-096dd162a67c
  uid: 5d044158-c7d4-4e3f-b674-25cabffe9163
spec:
  accessModes:
  - ReadWriteOnce
  capacity:
    storage: 10Gi
  claimRef:
    apiVersion: v1
    kind: PersistentVolumeClaim
    name: nfs-pvc-051c0d2d-e29a-4ade-a1d1-7c2e98eee744
    namespace: openebs
    uid: 972894b5-1394-41f2-a02f-096dd162a67c
  local:
    path: /disks/disk-972894b5-1394-41f2-a02f-096dd162a67c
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
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    deployment.kubernetes.io/revision: "1"
  creationTimestamp: "2026-12-29T03:51:54Z"
  generation: 1
  labels:
    nfs.openebs.io/nfs-pvc-name: shared
    nfs.openebs.io/nfs-pvc-namespace: team-plain
    nfs.openebs.io/nfs-pvc-uid: 051c0d2d-e29a-4ade-a1d1-7c2e98eee744
    openebs.io/nfs-server: nfs-pvc-051c0d2d-e29a-4ade-a1d1-7c2e98eee744
  name: nfs-pvc-051c0d2d-e29a-4ade-a1d1-7c2e98eee744
  namespace: openebs
  uid: f7882910-7300-4a0f-b272-c9e7b19252c8
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 1
  selector:
    matchLabels:
      openebs.io/nfs-server: nfs-pvc-051c0d2d-e29a-4ade-a1d1-7c2e98eee744
  strategy:
    type: Recreate
  template:
    metadata:
      annotations:
        consul.hashicorp.com/connect-inject: "false"
        linkerd.io/inject: disabled
        nfsrwx.io/revision: 3d72f45fd67b
      labels:
        istio.io/dataplane-mode: none
        kuma.io/sidecar-injection: disabled
        nfs.openebs.io/nfs-pvc-name: shared
        nfs.openebs.io/nfs-pvc-namespace: team-plain
        nfs.openebs.io/nfs-pvc-uid: 051c0d2d-e29a-4ade-a1d1-7c2e98eee744
        openebs.io/nfs-server: nfs-pvc-051c0d2d-e29a-4ade-a1d1-7c2e98eee744
        sidecar.istio.io/inject: "false"
    spec:
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - preference:
              matchExpressions:
              - key: karpenter.sh/capacity-type
                operator: NotIn
                values:
                - spot
              - key: eks.amazonaws.com/capacityType
                operator: NotIn
                values:
                - SPOT
              - key: cloud.google.com/gke-spot
                operator: NotIn
                values:
                - "true"
              - key: cloud.google.com/gke-preemptible
                operator: NotIn
                values:
                - "true"
              - key: kubernetes.azure.com/scalesetpriority
                operator: NotIn
                values:
                - spot
            weight: 100
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: kubernetes.io/os
                operator: NotIn
                values:
                - windows
              - key: nfsrwx.io/silent
                operator: DoesNotExist
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchLabels:
                openebs.io/nfs-server: nfs-pvc-051c0d2d-e29a-4ade-a1d1-7c2e98eee744
            topologyKey: kubernetes.io/os
      automountServiceAccountToken: false
      containers:
      - env:
        - name: SHARED_DIRECTORY
          value: /nfsshare/data
        - name: CUSTOM_EXPORTS_CONFIG
        - name: NFS_LEASE_TIME
          value: "15"
        - name: NFS_GRACE_TIME
          value: "30"
        - name: FILEPERMISSIONS_UID
        - name: FILEPERMISSIONS_GID
        - name: FILEPERMISSIONS_MODE
        - name: NFSRWX_LAYOUT
          value: data
        - name: NFSRWX_IDENTITY
          value: 051c0d2d-e29a-4ade-a1d1-7c2e98eee744
        - name: NFSRWX_NAME
          value: pvc-051c0d2d-e29a-4ade-a1d1-7c2e98eee744
        - name: NFSRWX_DURABILITY
          value: sync
        - name: NFSRWX_ENGINE
          value: kernel
        - name: NFSRWX_ALLOWED_CLIENTS
        - name: NFSRWX_ROOT_SQUASH
          value: "false"
        - name: NFSRWX_ORIGIN
        - name: NFSRWX_NODE_ADDRESS
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: status.hostIP
        image: nfsrwx/nfs-server:1.0.0
        imagePullPolicy: IfNotPresent
        livenessProbe:
          failureThreshold: 12
          httpGet:
            path: /healthz
            port: status
            scheme: HTTP
          periodSeconds: 10
          successThreshold: 1
          timeoutSeconds: 5
        name: nfs-server
        ports:
        - containerPort: 2049
          name: nfs
          protocol: TCP
        - containerPort: 9501
          name: status
          protocol: TCP
        readinessProbe:
          failureThreshold: 3
          httpGet:
            path: /readyz
            port: status
            scheme: HTTP
          periodSeconds: 5
          successThreshold: 1
          timeoutSeconds: 5
        resources:
          requests:
            cpu: 10m
            memory: 32Mi
        securityContext:
          privileged: true
        startupProbe:
          failureThreshold: 21600
          httpGet:
            path: /readyz
            port: status
            scheme: HTTP
          periodSeconds: 1
          successThreshold: 1
          timeoutSeconds: 5
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /nfsshare
          name: exports-dir
        - mountPath: /etc/nfsrwx
          name: grant
          readOnly: true
      dnsPolicy: ClusterFirst
      enableServiceLinks: false
      hostname: nfs-pvc-051c0d2d-e29a-4ade-a1d1-7c2e98eee744
      priorityClassName: nfsrwx-server
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 75
      tolerations:
      - effect: NoExecute
        key: node.kubernetes.io/not-ready
        operator: Exists
      - effect: NoExecute
        key: node.kubernetes.io/unreachable
        operator: Exists
      volumes:
      - name: exports-dir
        persistentVolumeClaim:
          claimName: nfs-pvc-051c0d2d-e29a-4ade-a1d1-7c2e98eee744
      - downwardAPI:
          defaultMode: 420
          items:
          - fieldRef:
              apiVersion: v1
              fieldPath: metadata.annotations['nfsrwx.io/initialise']
            path: initialise
          - fieldRef:
              apiVersion: v1
              fieldPath: metadata.annotations['nfsrwx.io/dead-client']
            path: dead-client
        name: grant
---
apiVersion: v1
kind: Service
metadata:
  creationTimestamp: "2026-12-29T03:51:54Z"
  labels:
    nfs.openebs.io/nfs-pvc-name: shared
    nfs.openebs.io/nfs-pvc-namespace: team-plain
    nfs.openebs.io/nfs-pvc-uid: 051c0d2d-e29a-4ade-a1d1-7c2e98eee744
    openebs.io/nfs-server: nfs-pvc-051c0d2d-e29a-4ade-a1d1-7c2e98eee744
  name: nfs-pvc-051c0d2d-e29a-4ade-a1d1-7c2e98eee744
  namespace: openebs
  uid: edcbce72-50d7-4a39-a338-907793577641
spec:
  clusterIP: 10.97.208.193
  clusterIPs:
  - 10.97.208.193
  internalTrafficPolicy: Cluster
  ipFamilies:
  - IPv4
  ipFamilyPolicy: SingleStack
  ports:
  - name: nfs
    port: 2049
    protocol: TCP
    targetPort: 2049
  publishNotReadyAddresses: true
  selector:
    openebs.io/nfs-server: nfs-pvc-051c0d2d-e29a-4ade-a1d1-7c2e98eee744
  sessionAffinity: None
  type: ClusterIP
