apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    nfsrwx.io/key: team-cloned/shared/pvc-291c6c42-fe72-4467-85fc-e65cc99b9f4a/D6RGQAKJGDCCWYI3EC7X6P7MNJ
    pv.kubernetes.io/bind-completed: "yes"
    pv.kubernetes.io/bound-by-controller: "yes"
    volume.beta.kubernetes.io/storage-provisioner: openebs.io/nfsrwx
    volume.kubernetes.io/storage-provisioner: openebs.io/nfsrwx
  creationTimestamp: "2026-12-29T03:51:54Z"
  finalizers:
  - kubernetes.io/pvc-protection
  generateName: claim-
  name: shared
  namespace: team-cloned
  uid: 291c6c42-fe72-4467-85fc-e65cc99b9f4a
spec:
  accessModes:
  - ReadWriteMany
  dataSource:
    apiGroup: null
    kind: PersistentVolumeClaim
    name: source
  dataSourceRef:
    apiGroup: null
    kind: PersistentVolumeClaim
    name: source
  resources:
    requests:
      storage: 1Gi
  storageClassName: openebs-rwx
  volumeMode: Filesystem
  volumeName: pvc-291c6c42-fe72-4467-85fc-e65cc99b9f4a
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
    nfsrwx.io/address: 10.98.73.84
    nfsrwx.io/claim-name: shared
    nfsrwx.io/format: "1"
    nfsrwx.io/identity: 291c6c42-fe72-4467-85fc-e65cc99b9f4a
    nfsrwx.io/layout: data
    nfsrwx.io/made: "2026-12-29T03:51:55Z"
    nfsrwx.io/origin: 512353a2-5a50-4c9d-a087-53c84aa35011
    nfsrwx.io/server-namespace: openebs
    nfsrwx.io/settings: '{"backendStorageClass":"disk","serverType":"kernel","leaseTime":15,"graceTime":30,"durability":"sync","serverPriorityClassName":"nfsrwx-server"}'
    pv.kubernetes.io/provisioned-by: openebs.io/nfsrwx
  creationTimestamp: "2026-12-29T03:51:55Z"
  finalizers:
  - external-provisioner.volume.kubernetes.io/finalizer
  - kubernetes.io/pv-protection
  labels:
    openebs.io/cas-type: nfs-kernel
  name: pvc-291c6c42-fe72-4467-85fc-e65cc99b9f4a
  uid: b39d829e-0a18-4713-bbdf-ddf4f4ba1e83
spec:
  accessModes:
  - ReadWriteMany
  capacity:
    storage: 10Gi
  claimRef:
    apiVersion: v1
    kind: PersistentVolumeClaim
    name: shared
    namespace: team-cloned
    uid: 291c6c42-fe72-4467-85fc-e65cc99b9f4a
  mountOptions:
  - nfsvers=4.1
  - hard
  - noresvport
  nfs:
    path: /pvc-291c6c42-fe72-4467-85fc-e65cc99b9f4a
    server: 10.98.73.84
  persistentVolumeReclaimPolicy: Delete
  storageClassName: openebs-rwx
  volumeMode: Filesystem
status:
  lastPhaseTransitionTime: "2026-12-29T03:51:55Z"
  phase: Bound
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    nfsrwx.io/address: 10.98.73.84
    nfsrwx.io/claim-name: shared
    nfsrwx.io/format: "1"
    nfsrwx.io/identity: 291c6c42-fe72-4467-85fc-e65cc99b9f4a
    nfsrwx.io/key: team-cloned/shared/pvc-291c6c42-fe72-4467-85fc-e65cc99b9f4a/D6RGQAKJGDCCWYI3EC7X6P7MNJ
    nfsrwx.io/layout: data
    nfsrwx.io/made: "2026-12-29T03:51:54Z"
    nfsrwx.io/origin: 512353a2-5a50-4c9d-a087-53c84aa35011
    nfsrwx.io/server-namespace: openebs
    nfsrwx.io/settings: '{"backendStorageClass":"disk","serverType":"kernel","leaseTime":15,"graceTime":30,"durability":"sync","serverPriorityClassName":"nfsrwx-server"}'
    pv.kubernetes.io/bind-completed: "yes"
    pv.kubernetes.io/bound-by-controller: "yes"
    volume.beta.kubernetes.io/storage-provisioner: example.com/disk
    volume.kubernetes.io/storage-provisioner: example.com/disk
  creationTimestamp: "2026-12-29T03:51:54Z"
  finalizers:
  - kubernetes.io/pvc-protection
  labels:
    nfs.openebs.io/nfs-pvc-name: shared
    nfs.openebs.io/nfs-pvc-namespace: team-cloned
    nfs.openebs.io/nfs-pvc-uid: 291c6c42-fe72-4467-85fc-e65cc99b9f4a
    openebs.io/cas-type: nfs-kernel
    persistent-volume: pvc-291c6c42-fe72-4467-85fc-e65cc99b9f4a
  name: nfs-pvc-291c6c42-fe72-4467-85fc-e65cc99b9f4a
  namespace: openebs
  uid: df4ada4c-ed6a-42d9-b99f-f9905e72f994
spec:
  accessModes:
  - ReadWriteOnce
  dataSource:
    apiGroup: null
    kind: PersistentVolumeClaim
    name: nfs-pvc-512353a2-5a50-4c9d-a087-53c84aa35011
  dataSourceRef:
    apiGroup: null
    kind: PersistentVolumeClaim
    name: nfs-pvc-512353a2-5a50-4c9d-a087-53c84aa35011
  resources:
    requests:
      storage: 10Gi
  storageClassName: disk
  volumeMode: Filesystem
  volumeName: disk-df4ada4c-ed6a-42d9-b99f-f9905e72f994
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
    nfsrwx.io/disk-of: openebs/nfs-pvc-291c6c42-fe72-4467-85fc-e65cc99b9f4a
    nfsrwx.io/reclaim-policy: Delete
    pv.kubernetes.io/provisioned-by: example.com/disk
  creationTimestamp: "2026-12-29T03:51:54Z"
  finalizers:
  - kubernetes.io/pv-protection
  name: disk-df4ada4c-ed6a-42d9-b99f-f9905e72f994
  uid: 11be3f0b-7f16-423b-af32-ade05895dc10
spec:
  accessModes:
  - ReadWriteOnce
  capacity:
    storage: 10Gi
  claimRef:
    apiVersion: v1
    kind: PersistentVolumeClaim
    name: nfs-pvc-291c6c42-fe72-4467-85fc-e65cc99b9f4a
    namespace: openebs
    uid: df4ada4c-ed6a-42d9-b99f-f9905e72f994
  local:
    path: /disks/disk-df4ada4c-ed6a-42d9-b99f-f9905e72f994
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
  lastPhaseTransitionTime: "2026-12-29T03:51:54Z"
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
    nfs.openebs.io/nfs-pvc-namespace: team-cloned
    nfs.openebs.io/nfs-pvc-uid: 291c6c42-fe72-4467-85fc-e65cc99b9f4a
    openebs.io/nfs-server: nfs-pvc-291c6c42-fe72-4467-85fc-e65cc99b9f4a
  name: nfs-pvc-291c6c42-fe72-4467-85fc-e65cc99b9f4a
  namespace: openebs
  uid: b64ecf51-c5bd-430d-b659-b2dca620a02c
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 1
  selector:
    matchLabels:
      openebs.io/nfs-server: nfs-pvc-291c6c42-fe72-4467-85fc-e65cc99b9f4a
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
        nfs.openebs.io/nfs-pvc-namespace: team-cloned
        nfs.openebs.io/nfs-pvc-uid: 291c6c42-fe72-4467-85fc-e65cc99b9f4a
        openebs.io/nfs-server: nfs-pvc-291c6c42-fe72-4467-85fc-e65cc99b9f4a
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
                openebs.io/nfs-server: nfs-pvc-291c6c42-fe72-4467-85fc-e65cc99b9f4a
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
          value: 291c6c42-fe72-4467-85fc-e65cc99b9f4a
        - name: NFSRWX_NAME
          value: pvc-291c6c42-fe72-4467-85fc-e65cc99b9f4a
        - name: NFSRWX_DURABILITY
          value: sync
        - name: NFSRWX_ENGINE
          value: kernel
        - name: NFSRWX_ALLOWED_CLIENTS
        - name: NFSRWX_ROOT_SQUASH
          value: "false"
        - name: NFSRWX_ORIGIN
          value: 512353a2-5a50-4c9d-a087-53c84aa35011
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
      hostname: nfs-pvc-291c6c42-fe72-4467-85fc-e65cc99b9f4a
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
          claimName: nfs-pvc-291c6c42-fe72-4467-85fc-e65cc99b9f4a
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
  creationTimestamp: "2026-12-29T03:51:55Z"
  labels:
    nfs.openebs.io/nfs-pvc-name: shared
    nfs.openebs.io/nfs-pvc-namespace: team-cloned
    nfs.openebs.io/nfs-pvc-uid: 291c6c42-fe72-4467-85fc-e65cc99b9f4a
    openebs.io/nfs-server: nfs-pvc-291c6c42-fe72-4467-85fc-e65cc99b9f4a
  name: nfs-pvc-291c6c42-fe72-4467-85fc-e65cc99b9f4a
  namespace: openebs
  uid: ca39e21d-382a-4431-914c-505fdf20d2bd
spec:
  clusterIP: 10.98.73.84
  clusterIPs:
  - 10.98.73.84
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
    openebs.io/nfs-server: nfs-pvc-291c6c42-fe72-4467-85fc-e65cc99b9f4a
  sessionAffinity: None
  type: ClusterIP
