apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    volume.beta.kubernetes.io/storage-provisioner: openebs.io/nfsrwx
    volume.kubernetes.io/storage-provisioner: openebs.io/nfsrwx
  creationTimestamp: "2026-12-29T03:51:55Z"
  finalizers:
  - kubernetes.io/pvc-protection
  generateName: claim-
  name: shared
  namespace: team-half-provisioned
  uid: 0acdc40e-98f8-4932-bcbf-76646767427e
spec:
  accessModes:
  - ReadWriteMany
  resources:
    requests:
      storage: 1Gi
  storageClassName: openebs-rwx
  volumeMode: Filesystem
status:
  phase: Pending
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    nfsrwx.io/claim-name: shared
    nfsrwx.io/format: "1"
    nfsrwx.io/identity: 0acdc40e-98f8-4932-bcbf-76646767427e
    nfsrwx.io/key: team-half-provisioned/shared/pvc-0acdc40e-98f8-4932-bcbf-76646767427e/O7RM5MYMW7ZWBAM3MVJKLL5QJN
    nfsrwx.io/layout: data
    nfsrwx.io/made: "2026-12-29T03:51:55Z"
    nfsrwx.io/provisional: "043791336999"
    nfsrwx.io/server-namespace: openebs
    nfsrwx.io/settings: '{"backendStorageClass":"disk","serverType":"kernel","leaseTime":15,"graceTime":30,"durability":"sync","serverPriorityClassName":"nfsrwx-server"}'
    pv.kubernetes.io/bind-completed: "yes"
    pv.kubernetes.io/bound-by-controller: "yes"
    volume.beta.kubernetes.io/storage-provisioner: example.com/disk
    volume.kubernetes.io/storage-provisioner: example.com/disk
  creationTimestamp: "2026-12-29T03:51:55Z"
  finalizers:
  - kubernetes.io/pvc-protection
  labels:
    nfs.openebs.io/nfs-pvc-name: shared
    nfs.openebs.io/nfs-pvc-namespace: team-half-provisioned
    nfs.openebs.io/nfs-pvc-uid: 0acdc40e-98f8-4932-bcbf-76646767427e
    openebs.io/cas-type: nfs-kernel
    persistent-volume: pvc-0acdc40e-98f8-4932-bcbf-76646767427e
  name: nfs-pvc-0acdc40e-98f8-4932-bcbf-76646767427e
  namespace: openebs
  uid: ff5f027f-e484-4469-acf8-8c6356c518d5
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  storageClassName: disk
  volumeMode: Filesystem
  volumeName: disk-ff5f027f-e484-4469-acf8-8c6356c518d5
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
    pv.kubernetes.io/provisioned-by: example.com/disk
  creationTimestamp: "2026-12-29T03:51:55Z"
  finalizers:
  - kubernetes.io/pv-protection
  name: disk-ff5f027f-e484-4469-acf8-8c6356c518d5
  uid: 67438876-e358-438e-96ec-59350c2c7cb3
spec:
  accessModes:
  - ReadWriteOnce
  capacity:
    storage: 10Gi
  claimRef:
    apiVersion: v1
    kind: PersistentVolumeClaim
    name: nfs-pvc-0acdc40e-98f8-4932-bcbf-76646767427e
    namespace: openebs
    uid: ff5f027f-e484-4469-acf8-8c6356c518d5
  local:
    path: /disks/disk-ff5f027f-e484-4469-acf8-8c6356c518d5
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - key: topology.kubernetes.io/zone
          operator: In
          values:
          - a
  persistentVolumeReclaimPolicy: Delete
  storageClassName: disk
  volumeMode: Filesystem
status:
  lastPhaseTransitionTime: "2026-12-29T03:51:55Z"
  phase: Bound
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    deployment.kubernetes.io/revision: "1"
  creationTimestamp: "2026-12-29T03:51:55Z"
  generation: 1
  labels:
    nfs.openebs.io/nfs-pvc-name: shared
    nfs.openebs.io/nfs-pvc-namespace: team-half-provisioned
    nfs.openebs.io/nfs-pvc-uid: 0acdc40e-98f8-4932-bcbf-76646767427e
    openebs.io/nfs-server: nfs-pvc-0acdc40e-98f8-4932-bcbf-76646767427e
  name: nfs-pvc-0acdc40e-98f8-4932-bcbf-76646767427e
  namespace: openebs
  uid: 8f1abc82-d009-4891-9bc8-290124741bd3
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 1
  selector:
    matchLabels:
      openebs.io/nfs-server: nfs-pvc-0acdc40e-98f8-4932-bcbf-76646767427e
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
        nfs.openebs.io/nfs-pvc-namespace: team-half-provisioned
        nfs.openebs.io/nfs-pvc-uid: 0acdc40e-98f8-4932-bcbf-76646767427e
        openebs.io/nfs-server: nfs-pvc-0acdc40e-98f8-4932-bcbf-76646767427e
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
                openebs.io/nfs-server: nfs-pvc-0acdc40e-98f8-4932-bcbf-76646767427e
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
          value: 0acdc40e-98f8-4932-bcbf-76646767427e
        - name: NFSRWX_NAME
          value: pvc-0acdc40e-98f8-4932-bcbf-76646767427e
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
      hostname: nfs-pvc-0acdc40e-98f8-4932-bcbf-76646767427e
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
          claimName: nfs-pvc-0acdc40e-98f8-4932-bcbf-76646767427e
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
    nfs.openebs.io/nfs-pvc-namespace: team-half-provisioned
    nfs.openebs.io/nfs-pvc-uid: 0acdc40e-98f8-4932-bcbf-76646767427e
    openebs.io/nfs-server: nfs-pvc-0acdc40e-98f8-4932-bcbf-76646767427e
  name: nfs-pvc-0acdc40e-98f8-4932-bcbf-76646767427e
  namespace: openebs
  uid: ef57beec-45cd-427e-b9b1-818cc2017568
spec:
  clusterIP: 10.107.47.93
  clusterIPs:
  - 10.107.47.93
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
    openebs.io/nfs-server: nfs-pvc-0acdc40e-98f8-4932-bcbf-76646767427e
  sessionAffinity: None
  type: ClusterIP
