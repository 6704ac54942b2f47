apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  creationTimestamp: "2026-12-29T03:51:53Z"
  generateName: class-
  name: ganesha
  uid: 550e97bd-a62c-4c70-b6d4-bcc7641bf393
parameters:
  serverType: ganesha
provisioner: openebs.io/nfsrwx
reclaimPolicy: Delete
volumeBindingMode: Immediate
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    nfsrwx.io/key: team-ganesha/shared/pvc-57d728e8-3d48-4d53-b2ed-000cae52d356/VVL5QFN75F3BCZ3DVCEZDK2X2X
    pv.kubernetes.io/bind-completed: "yes"
    pv.kubernetes.io/bound-by-controller: "yes"
    volume.beta.kubernetes.io/storage-provisioner: openebs.io/nfsrwx
    volume.kubernetes.io/storage-provisioner: openebs.io/nfsrwx
  creationTimestamp: "2026-12-29T03:51:53Z"
  finalizers:
  - kubernetes.io/pvc-protection
  generateName: claim-
  name: shared
  namespace: team-ganesha
  uid: 57d728e8-3d48-4d53-b2ed-000cae52d356
spec:
  accessModes:
  - ReadWriteMany
  resources:
    requests:
      storage: 1Gi
  storageClassName: ganesha
  volumeMode: Filesystem
  volumeName: pvc-57d728e8-3d48-4d53-b2ed-000cae52d356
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
    nfsrwx.io/address: 10.106.57.174
    nfsrwx.io/claim-name: shared
    nfsrwx.io/format: "1"
    nfsrwx.io/identity: 57d728e8-3d48-4d53-b2ed-000cae52d356
    nfsrwx.io/layout: data
    nfsrwx.io/made: "2026-12-29T03:51:54Z"
    nfsrwx.io/server-namespace: openebs
    nfsrwx.io/settings: '{"backendStorageClass":"disk","serverType":"ganesha","leaseTime":15,"graceTime":30,"durability":"sync","serverPriorityClassName":"nfsrwx-server"}'
    pv.kubernetes.io/provisioned-by: openebs.io/nfsrwx
  creationTimestamp: "2026-12-29T03:51:54Z"
  finalizers:
  - external-provisioner.volume.kubernetes.io/finalizer
  - kubernetes.io/pv-protection
  labels:
    openebs.io/cas-type: nfs-kernel
  name: pvc-57d728e8-3d48-4d53-b2ed-000cae52d356
  uid: 9094ba6f-445d-4ce7-ba8b-ee8ef6038d90
spec:
  accessModes:
  - ReadWriteMany
  capacity:
    storage: 10Gi
  claimRef:
    apiVersion: v1
    kind: PersistentVolumeClaim
    name: shared
    namespace: team-ganesha
    uid: 57d728e8-3d48-4d53-b2ed-000cae52d356
  mountOptions:
  - nfsvers=4.1
  - hard
  - noresvport
  nfs:
    path: /pvc-57d728e8-3d48-4d53-b2ed-000cae52d356
    server: 10.106.57.174
  persistentVolumeReclaimPolicy: Delete
  storageClassName: ganesha
  volumeMode: Filesystem
status:
  lastPhaseTransitionTime: "2026-12-29T03:51:54Z"
  phase: Bound
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    nfsrwx.io/address: 10.106.57.174
    nfsrwx.io/claim-name: shared
    nfsrwx.io/format: "1"
    nfsrwx.io/identity: 57d728e8-3d48-4d53-b2ed-000cae52d356
    nfsrwx.io/key: team-ganesha/shared/pvc-57d728e8-3d48-4d53-b2ed-000cae52d356/VVL5QFN75F3BCZ3DVCEZDK2X2X
    nfsrwx.io/layout: data
    nfsrwx.io/made: "2026-12-29T03:51:53Z"
    nfsrwx.io/server-namespace: openebs
    nfsrwx.io/settings: '{"backendStorageClass":"disk","serverType":"ganesha","leaseTime":15,"graceTime":30,"durability":"sync","serverPriorityClassName":"nfsrwx-server"}'
    pv.kubernetes.io/bind-completed: "yes"
    pv.kubernetes.io/bound-by-controller: "yes"
    volume.beta.kubernetes.io/storage-provisioner: example.com/disk
    volume.kubernetes.io/storage-provisioner: example.com/disk
  creationTimestamp: "2026-12-29T03:51:53Z"
  finalizers:
  - kubernetes.io/pvc-protection
  labels:
    nfs.openebs.io/nfs-pvc-name: shared
    nfs.openebs.io/nfs-pvc-namespace: team-ganesha
    nfs.openebs.io/nfs-pvc-uid: 57d728e8-3d48-4d53-b2ed-000cae52d356
    openebs.io/cas-type: nfs-kernel
    persistent-volume: pvc-57d728e8-3d48-4d53-b2ed-000cae52d356
  name: nfs-pvc-57d728e8-3d48-4d53-b2ed-000cae52d356
  namespace: openebs
  uid: 47de3c83-b37a-4a52-8c2d-600cc63b9db1
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  storageClassName: disk
  volumeMode: Filesystem
  volumeName: disk-47de3c83-b37a-4a52-8c2d-600cc63b9db1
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
    nfsrwx.io/disk-of: openebs/nfs-pvc-57d728e8-3d48-4d53-b2ed-000cae52d356
    nfsrwx.io/reclaim-policy: Delete
    pv.kubernetes.io/provisioned-by: example.com/disk
  creationTimestamp: "2026-12-29T03:51:53Z"
  finalizers:
  - kubernetes.io/pv-protection
  name: disk-47de3c83-b37a-4a52-8c2d-600cc63b9db1
  uid: 34727357-2c69-4d55-b088-a972ce916a96
spec:
  accessModes:
  - ReadWriteOnce
  capacity:
    storage: 10Gi
  claimRef:
    apiVersion: v1
    kind: PersistentVolumeClaim
    name: nfs-pvc-57d728e8-3d48-4d53-b2ed-000cae52d356
    namespace: openebs
    uid: 47de3c83-b37a-4a52-8c2d-600cc63b9db1
  local:
    path: /disks/disk-47de3c83-b37a-4a52-8c2d-600cc63b9db1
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
    nfs.openebs.io/nfs-pvc-namespace: team-ganesha
    nfs.openebs.io/nfs-pvc-uid: 57d728e8-3d48-4d53-b2ed-000cae52d356
    openebs.io/nfs-server: nfs-pvc-57d728e8-3d48-4d53-b2ed-000cae52d356
  name: nfs-pvc-57d728e8-3d48-4d53-b2ed-000cae52d356
  namespace: openebs
  uid: 4b94463c-69ac-46c3-994c-cfcd2915a968
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 1
  selector:
    matchLabels:
      openebs.io/nfs-server: nfs-pvc-57d728e8-3d48-4d53-b2ed-000cae52d356
  strategy:
    type: Recreate
  template:
    metadata:
      annotations:
        consul.hashicorp.com/connect-inject: "false"
        linkerd.io/inject: disabled
        nfsrwx.io/revision: 8028cc2ef663
      labels:
        istio.io/dataplane-mode: none
        kuma.io/sidecar-injection: disabled
        nfs.openebs.io/nfs-pvc-name: shared
        nfs.openebs.io/nfs-pvc-namespace: team-ganesha
        nfs.openebs.io/nfs-pvc-uid: 57d728e8-3d48-4d53-b2ed-000cae52d356
        openebs.io/nfs-server: nfs-pvc-57d728e8-3d48-4d53-b2ed-000cae52d356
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
                openebs.io/nfs-server: nfs-pvc-57d728e8-3d48-4d53-b2ed-000cae52d356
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
          value: 57d728e8-3d48-4d53-b2ed-000cae52d356
        - name: NFSRWX_NAME
          value: pvc-57d728e8-3d48-4d53-b2ed-000cae52d356
        - name: NFSRWX_DURABILITY
          value: sync
        - name: NFSRWX_ENGINE
          value: ganesha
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
            memory: 96Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            add:
            - DAC_READ_SEARCH
            - SETUID
            - SETGID
            - CHOWN
            - DAC_OVERRIDE
            - FOWNER
            - FSETID
            drop:
            - ALL
          runAsUser: 0
          seccompProfile:
            type: Unconfined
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
      hostname: nfs-pvc-57d728e8-3d48-4d53-b2ed-000cae52d356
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
          claimName: nfs-pvc-57d728e8-3d48-4d53-b2ed-000cae52d356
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
    nfs.openebs.io/nfs-pvc-namespace: team-ganesha
    nfs.openebs.io/nfs-pvc-uid: 57d728e8-3d48-4d53-b2ed-000cae52d356
    openebs.io/nfs-server: nfs-pvc-57d728e8-3d48-4d53-b2ed-000cae52d356
  name: nfs-pvc-57d728e8-3d48-4d53-b2ed-000cae52d356
  namespace: openebs
  uid: 6aa7f956-2930-4587-a073-b53b3e788a95
spec:
  clusterIP: 10.106.57.174
  clusterIPs:
  - 10.106.57.174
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
    openebs.io/nfs-server: nfs-pvc-57d728e8-3d48-4d53-b2ed-000cae52d356
  sessionAffinity: None
  type: ClusterIP
