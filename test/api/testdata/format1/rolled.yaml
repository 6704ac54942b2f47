apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  annotations:
    cas.openebs.io/config: '[{name: leaseTime, value: 25}]'
  creationTimestamp: "2026-12-29T03:51:53Z"
  generateName: class-
  name: rolled
  uid: 6b6cf40d-ac02-47e5-bfca-73f5693273b2
provisioner: openebs.io/nfsrwx
reclaimPolicy: Delete
volumeBindingMode: Immediate
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    nfsrwx.io/key: team-rolled/shared/pvc-1e40a6ac-7fe8-465e-b8bf-ac5fb756224f/QOM2VYKIJFTLB6MD4E5HN4HXBR
    nfsrwx.io/rollout: auto
    pv.kubernetes.io/bind-completed: "yes"
    pv.kubernetes.io/bound-by-controller: "yes"
    volume.beta.kubernetes.io/storage-provisioner: openebs.io/nfsrwx
    volume.kubernetes.io/storage-provisioner: openebs.io/nfsrwx
  creationTimestamp: "2026-12-29T03:51:53Z"
  finalizers:
  - kubernetes.io/pvc-protection
  generateName: claim-
  name: shared
  namespace: team-rolled
  uid: 1e40a6ac-7fe8-465e-b8bf-ac5fb756224f
spec:
  accessModes:
  - ReadWriteMany
  resources:
    requests:
      storage: 1Gi
  storageClassName: rolled
  volumeMode: Filesystem
  volumeName: pvc-1e40a6ac-7fe8-465e-b8bf-ac5fb756224f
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
    nfsrwx.io/address: 10.102.107.188
    nfsrwx.io/claim-name: shared
    nfsrwx.io/format: "1"
    nfsrwx.io/identity: 1e40a6ac-7fe8-465e-b8bf-ac5fb756224f
    nfsrwx.io/layout: data
    nfsrwx.io/made: "2026-12-29T03:51:54Z"
    nfsrwx.io/server-namespace: openebs
    nfsrwx.io/settings: '{"backendStorageClass":"disk","serverType":"kernel","leaseTime":25,"graceTime":30,"durability":"sync","serverPriorityClassName":"nfsrwx-server"}'
    pv.kubernetes.io/provisioned-by: openebs.io/nfsrwx
  creationTimestamp: "2026-12-29T03:51:54Z"
  finalizers:
  - external-provisioner.volume.kubernetes.io/finalizer
  - kubernetes.io/pv-protection
  labels:
    openebs.io/cas-type: nfs-kernel
  name: pvc-1e40a6ac-7fe8-465e-b8bf-ac5fb756224f
  uid: 700d4c98-c6fa-4bd3-a7bc-deac95de0bd8
spec:
  accessModes:
  - ReadWriteMany
  capacity:
    storage: 10Gi
  claimRef:
    apiVersion: v1
    kind: PersistentVolumeClaim
    name: shared
    namespace: team-rolled
    uid: 1e40a6ac-7fe8-465e-b8bf-ac5fb756224f
  mountOptions:
  - nfsvers=4.1
  - hard
  - noresvport
  nfs:
    path: /pvc-1e40a6ac-7fe8-465e-b8bf-ac5fb756224f
    server: 10.102.107.188
  persistentVolumeReclaimPolicy: Delete
  storageClassName: rolled
  volumeMode: Filesystem
status:
  lastPhaseTransitionTime: "2026-12-29T03:51:54Z"
  phase: Bound
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    nfsrwx.io/address: 10.102.107.188
    nfsrwx.io/claim-name: shared
    nfsrwx.io/format: "1"
    nfsrwx.io/identity: 1e40a6ac-7fe8-465e-b8bf-ac5fb756224f
    nfsrwx.io/key: team-rolled/shared/pvc-1e40a6ac-7fe8-465e-b8bf-ac5fb756224f/QOM2VYKIJFTLB6MD4E5HN4HXBR
    nfsrwx.io/layout: data
    nfsrwx.io/made: "2026-12-29T03:51:53Z"
    nfsrwx.io/server-namespace: openebs
    nfsrwx.io/settings: '{"backendStorageClass":"disk","serverType":"kernel","leaseTime":25,"graceTime":30,"durability":"sync","serverPriorityClassName":"nfsrwx-server"}'
    pv.kubernetes.io/bind-completed: "yes"
    pv.kubernetes.io/bound-by-controller: "yes"
    volume.beta.kubernetes.io/storage-provisioner: example.com/disk
    volume.kubernetes.io/storage-provisioner: example.com/disk
  creationTimestamp: "2026-12-29T03:51:53Z"
  finalizers:
  - kubernetes.io/pvc-protection
  labels:
    nfs.openebs.io/nfs-pvc-name: shared
    nfs.openebs.io/nfs-pvc-namespace: team-rolled
    nfs.openebs.io/nfs-pvc-uid: 1e40a6ac-7fe8-465e-b8bf-ac5fb756224f
    openebs.io/cas-type: nfs-kernel
    persistent-volume: pvc-1e40a6ac-7fe8-465e-b8bf-ac5fb756224f
  name: nfs-pvc-1e40a6ac-7fe8-465e-b8bf-ac5fb756224f
  namespace: openebs
  uid: 325bd796-39b2-436b-8e9e-1df62c5913cc
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  storageClassName: disk
  volumeMode: Filesystem
  volumeName: disk-325bd796-39b2-436b-8e9e-1df62c5913cc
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
    nfsrwx.io/disk-of: openebs/nfs-pvc-1e40a6ac-7fe8-465e-b8bf-ac5fb756224f
    nfsrwx.io/reclaim-policy: Delete
    pv.kubernetes.io/provisioned-by: example.com/disk
  creationTimestamp: "2026-12-29T03:51:53Z"
  finalizers:
  - kubernetes.io/pv-protection
  name: disk-325bd796-39b2-436b-8e9e-1df62c5913cc
  uid: b01b930b-43f1-4da1-8840-e51eea56bfef
spec:
  accessModes:
  - ReadWriteOnce
  capacity:
    storage: 10Gi
  claimRef:
    apiVersion: v1
    kind: PersistentVolumeClaim
    name: nfs-pvc-1e40a6ac-7fe8-465e-b8bf-ac5fb756224f
    namespace: openebs
    uid: 325bd796-39b2-436b-8e9e-1df62c5913cc
  local:
    path: /disks/disk-325bd796-39b2-436b-8e9e-1df62c5913cc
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
    deployment.kubernetes.io/revision: "2"
    nfsrwx.io/settings: '{"backendStorageClass":"disk","serverType":"kernel","leaseTime":25,"graceTime":30,"durability":"sync","serverPriorityClassName":"nfsrwx-server"}'
    nfsrwx.io/undo-to: "1"
  creationTimestamp: "2026-12-29T03:51:53Z"
  generation: 3
  labels:
    nfs.openebs.io/nfs-pvc-name: shared
    nfs.openebs.io/nfs-pvc-namespace: team-rolled
    nfs.openebs.io/nfs-pvc-uid: 1e40a6ac-7fe8-465e-b8bf-ac5fb756224f
    openebs.io/nfs-server: nfs-pvc-1e40a6ac-7fe8-465e-b8bf-ac5fb756224f
  name: nfs-pvc-1e40a6ac-7fe8-465e-b8bf-ac5fb756224f
  namespace: openebs
  uid: add9cb4c-4749-49a1-87e3-c0f5e2ce77ce
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 1
  selector:
    matchLabels:
      openebs.io/nfs-server: nfs-pvc-1e40a6ac-7fe8-465e-b8bf-ac5fb756224f
  strategy:
    type: Recreate
  template:
    metadata:
      annotations:
        consul.hashicorp.com/connect-inject: "false"
        linkerd.io/inject: disabled
        nfsrwx.io/revision: 5e97d76ef142
      labels:
        istio.io/dataplane-mode: none
        kuma.io/sidecar-injection: disabled
        nfs.openebs.io/nfs-pvc-name: shared
        nfs.openebs.io/nfs-pvc-namespace: team-rolled
        nfs.openebs.io/nfs-pvc-uid: 1e40a6ac-7fe8-465e-b8bf-ac5fb756224f
        openebs.io/nfs-server: nfs-pvc-1e40a6ac-7fe8-465e-b8bf-ac5fb756224f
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
                openebs.io/nfs-server: nfs-pvc-1e40a6ac-7fe8-465e-b8bf-ac5fb756224f
            topologyKey: kubernetes.io/os
      automountServiceAccountToken: false
      containers:
      - env:
        - name: SHARED_DIRECTORY
          value: /nfsshare/data
        - name: CUSTOM_EXPORTS_CONFIG
        - name: NFS_LEASE_TIME
          value: "25"
        - name: NFS_GRACE_TIME
          value: "30"
        - name: FILEPERMISSIONS_UID
        - name: FILEPERMISSIONS_GID
        - name: FILEPERMISSIONS_MODE
        - name: NFSRWX_LAYOUT
          value: data
        - name: NFSRWX_IDENTITY
          value: 1e40a6ac-7fe8-465e-b8bf-ac5fb756224f
        - name: NFSRWX_NAME
          value: pvc-1e40a6ac-7fe8-465e-b8bf-ac5fb756224f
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
      hostname: nfs-pvc-1e40a6ac-7fe8-465e-b8bf-ac5fb756224f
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
          claimName: nfs-pvc-1e40a6ac-7fe8-465e-b8bf-ac5fb756224f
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
  creationTimestamp: "2026-12-29T03:51:53Z"
  labels:
    nfs.openebs.io/nfs-pvc-name: shared
    nfs.openebs.io/nfs-pvc-namespace: team-rolled
    nfs.openebs.io/nfs-pvc-uid: 1e40a6ac-7fe8-465e-b8bf-ac5fb756224f
    openebs.io/nfs-server: nfs-pvc-1e40a6ac-7fe8-465e-b8bf-ac5fb756224f
  name: nfs-pvc-1e40a6ac-7fe8-465e-b8bf-ac5fb756224f
  namespace: openebs
  uid: 0e5f7227-290f-43e1-aae1-ff3779028037
spec:
  clusterIP: 10.102.107.188
  clusterIPs:
  - 10.102.107.188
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
    openebs.io/nfs-server: nfs-pvc-1e40a6ac-7fe8-465e-b8bf-ac5fb756224f
  sessionAffinity: None
  type: ClusterIP
