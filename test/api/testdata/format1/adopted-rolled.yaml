apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    nfsrwx.io/key: team-adopted-rolled/claim-88b5b/pvc-a1662a66-848e-4815-be11-7be535d2175f/Q6ZR3N6DREU5D7P7GJXFP56O3Q
    nfsrwx.io/rollout: auto
    pv.kubernetes.io/bind-completed: "yes"
    pv.kubernetes.io/bound-by-controller: "yes"
    volume.beta.kubernetes.io/storage-provisioner: openebs.io/nfsrwx
    volume.kubernetes.io/storage-provisioner: openebs.io/nfsrwx
  creationTimestamp: "2026-12-29T03:51:53Z"
  finalizers:
  - kubernetes.io/pvc-protection
  generateName: claim-
  name: claim-88b5b
  namespace: team-adopted-rolled
  uid: a1662a66-848e-4815-be11-7be535d2175f
spec:
  accessModes:
  - ReadWriteMany
  resources:
    requests:
      storage: 1Gi
  storageClassName: openebs-rwx
  volumeMode: Filesystem
  volumeName: pvc-a1662a66-848e-4815-be11-7be535d2175f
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
    nfsrwx.io/address: 10.102.205.69
    nfsrwx.io/claim-name: claim-88b5b
    nfsrwx.io/format: "1"
    nfsrwx.io/identity: a1662a66-848e-4815-be11-7be535d2175f
    nfsrwx.io/layout: root
    nfsrwx.io/made: "2026-12-29T03:51:53Z"
    nfsrwx.io/server-namespace: openebs
    nfsrwx.io/settings: '{"backendStorageClass":"disk","serverType":"kernel","leaseTime":15,"graceTime":30,"durability":"sync","serverPriorityClassName":"nfsrwx-server"}'
    pv.kubernetes.io/provisioned-by: openebs.io/nfsrwx
  creationTimestamp: "2026-12-29T03:51:53Z"
  finalizers:
  - kubernetes.io/pv-protection
  - external-provisioner.volume.kubernetes.io/finalizer
  labels:
    openebs.io/cas-type: nfs-kernel
  name: pvc-a1662a66-848e-4815-be11-7be535d2175f
  uid: 432abd57-5b91-4a54-99c4-7e6fb93352d9
spec:
  accessModes:
  - ReadWriteMany
  capacity:
    storage: 10Gi
  claimRef:
    apiVersion: v1
    kind: PersistentVolumeClaim
    name: claim-88b5b
    namespace: team-adopted-rolled
    uid: a1662a66-848e-4815-be11-7be535d2175f
  nfs:
    path: /
    server: 10.102.205.69
  persistentVolumeReclaimPolicy: Delete
  storageClassName: openebs-rwx
  volumeMode: Filesystem
status:
  lastPhaseTransitionTime: "2026-12-29T03:51:53Z"
  phase: Bound
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    nfsrwx.io/address: 10.102.205.69
    nfsrwx.io/claim-name: claim-88b5b
    nfsrwx.io/format: "1"
    nfsrwx.io/identity: a1662a66-848e-4815-be11-7be535d2175f
    nfsrwx.io/key: team-adopted-rolled/claim-88b5b/pvc-a1662a66-848e-4815-be11-7be535d2175f/Q6ZR3N6DREU5D7P7GJXFP56O3Q
    nfsrwx.io/layout: root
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
    nfs.openebs.io/nfs-pvc-name: claim-88b5b
    nfs.openebs.io/nfs-pvc-namespace: team-adopted-rolled
    nfs.openebs.io/nfs-pvc-uid: a1662a66-848e-4815-be11-7be535d2175f
    openebs.io/cas-type: nfs-kernel
    persistent-volume: pvc-a1662a66-848e-4815-be11-7be535d2175f
  name: nfs-pvc-a1662a66-848e-4815-be11-7be535d2175f
  namespace: openebs
  uid: 88bf4270-eff6-4614-b77d-f19c2dd0b6e2
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  storageClassName: disk
  volumeMode: Filesystem
  volumeName: disk-88bf4270-eff6-4614-b77d-f19c2dd0b6e2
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
    nfsrwx.io/disk-of: openebs/nfs-pvc-a1662a66-848e-4815-be11-7be535d2175f
    nfsrwx.io/reclaim-policy: Delete
    pv.kubernetes.io/provisioned-by: example.com/disk
  creationTimestamp: "2026-12-29T03:51:53Z"
  finalizers:
  - kubernetes.io/pv-protection
  name: disk-88bf4270-eff6-4614-b77d-f19c2dd0b6e2
  uid: 4d26806d-b653-491e-9c2a-28f35d40af43
spec:
  accessModes:
  - ReadWriteOnce
  capacity:
    storage: 10Gi
  claimRef:
    apiVersion: v1
    kind: PersistentVolumeClaim
    name: nfs-pvc-a1662a66-848e-4815-be11-7be535d2175f
    namespace: openebs
    uid: 88bf4270-eff6-4614-b77d-f19c2dd0b6e2
  local:
    path: /disks/disk-88bf4270-eff6-4614-b77d-f19c2dd0b6e2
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
    nfsrwx.io/settings: '{"backendStorageClass":"disk","serverType":"kernel","leaseTime":15,"graceTime":30,"durability":"sync","serverPriorityClassName":"nfsrwx-server"}'
    nfsrwx.io/undo-to: "1"
  creationTimestamp: "2026-12-29T03:51:53Z"
  generation: 3
  labels:
    nfs.openebs.io/nfs-pvc-name: claim-88b5b
    nfs.openebs.io/nfs-pvc-namespace: team-adopted-rolled
    nfs.openebs.io/nfs-pvc-uid: a1662a66-848e-4815-be11-7be535d2175f
    openebs.io/nfs-server: nfs-pvc-a1662a66-848e-4815-be11-7be535d2175f
  name: nfs-pvc-a1662a66-848e-4815-be11-7be535d2175f
  namespace: openebs
  uid: c6f5ad4d-7c2b-4acb-8a7f-2fcfa61e9094
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      nfs.openebs.io/nfs-pvc-name: claim-88b5b
      nfs.openebs.io/nfs-pvc-namespace: team-adopted-rolled
      nfs.openebs.io/nfs-pvc-uid: a1662a66-848e-4815-be11-7be535d2175f
      openebs.io/nfs-server: nfs-pvc-a1662a66-848e-4815-be11-7be535d2175f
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
        nfs.openebs.io/nfs-pvc-name: claim-88b5b
        nfs.openebs.io/nfs-pvc-namespace: team-adopted-rolled
        nfs.openebs.io/nfs-pvc-uid: a1662a66-848e-4815-be11-7be535d2175f
        openebs.io/nfs-server: nfs-pvc-a1662a66-848e-4815-be11-7be535d2175f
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
                openebs.io/nfs-server: nfs-pvc-a1662a66-848e-4815-be11-7be535d2175f
            topologyKey: kubernetes.io/os
      automountServiceAccountToken: false
      containers:
      - env:
        - name: CUSTOM_EXPORTS_CONFIG
        - name: FILEPERMISSIONS_GID
        - name: FILEPERMISSIONS_MODE
        - name: FILEPERMISSIONS_UID
        - name: NFS_GRACE_TIME
          value: "30"
        - name: NFS_LEASE_TIME
          value: "15"
        - name: SHARED_DIRECTORY
          value: /nfsshare
        - name: NFSRWX_LAYOUT
          value: root
        - name: NFSRWX_IDENTITY
          value: a1662a66-848e-4815-be11-7be535d2175f
        - name: NFSRWX_NAME
          value: pvc-a1662a66-848e-4815-be11-7be535d2175f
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
        - containerPort: 111
          name: rpcbind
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
      hostname: nfs-pvc-a1662a66-848e-4815-be11-7be535d2175f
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
          claimName: nfs-pvc-a1662a66-848e-4815-be11-7be535d2175f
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
    openebs.io/nfs-server: nfs-pvc-a1662a66-848e-4815-be11-7be535d2175f
  name: nfs-pvc-a1662a66-848e-4815-be11-7be535d2175f
  namespace: openebs
  uid: d86a8a94-c4f0-4bcf-a6d9-4161eccb8673
spec:
  clusterIP: 10.102.205.69
  clusterIPs:
  - 10.102.205.69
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
  publishNotReadyAddresses: true
  selector:
    openebs.io/nfs-server: nfs-pvc-a1662a66-848e-4815-be11-7be535d2175f
  sessionAffinity: None
  type: ClusterIP
