apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  creationTimestamp: "2026-12-29T03:51:53Z"
  generateName: class-
  name: tuned
  uid: 410f3992-e9d6-4e8f-a7a7-b61ce90122a3
parameters:
  allowedClients: 192.0.2.0/24
  autoscalerShield: "true"
  backendStorageClass: disk
  copyLabels: example.com/cost
  durability: async
  gid: "2000"
  mode: "2770"
  rootSquash: "true"
  serverAffinity: '{nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
    {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: Exists}]}]}}}'
  serverAnnotations: '{example.com/note: kept}'
  serverLabels: '{example.com/tier: storage}'
  serverNodeSelector: '{topology.kubernetes.io/zone: a}'
  serverResources: '{requests: {cpu: 50m}, limits: {memory: 1Gi}}'
  serverTolerations: '[{key: example.com/storage, operator: Exists}]'
  uid: "1000"
provisioner: openebs.io/nfsrwx
reclaimPolicy: Delete
volumeBindingMode: Immediate
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    cas.openebs.io/config: '[{name: GraceTime, value: 50}]'
    nfsrwx.io/key: team-tuned/shared/pvc-a1619eae-b8a8-4878-a07b-6f68d479f00a/PSWFK7UFKJ6GTRMYNB3BVA3IKH
    pv.kubernetes.io/bind-completed: "yes"
    pv.kubernetes.io/bound-by-controller: "yes"
    volume.beta.kubernetes.io/storage-provisioner: openebs.io/nfsrwx
    volume.kubernetes.io/storage-provisioner: openebs.io/nfsrwx
  creationTimestamp: "2026-12-29T03:51:53Z"
  finalizers:
  - kubernetes.io/pvc-protection
  generateName: claim-
  labels:
    example.com/cost: research
  name: shared
  namespace: team-tuned
  uid: a1619eae-b8a8-4878-a07b-6f68d479f00a
spec:
  accessModes:
  - ReadWriteMany
  resources:
    requests:
      storage: 1Gi
  storageClassName: tuned
  volumeMode: Filesystem
  volumeName: pvc-a1619eae-b8a8-4878-a07b-6f68d479f00a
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
    nfsrwx.io/address: 10.107.183.60
    nfsrwx.io/claim-name: shared
    nfsrwx.io/format: "1"
    nfsrwx.io/identity: a1619eae-b8a8-4878-a07b-6f68d479f00a
    nfsrwx.io/layout: data
    nfsrwx.io/made: "2026-12-29T03:51:54Z"
    nfsrwx.io/server-namespace: openebs
    nfsrwx.io/settings: '{"backendStorageClass":"disk","serverType":"kernel","uid":1000,"gid":2000,"mode":"2770","leaseTime":15,"graceTime":50,"durability":"async","serverRequests":{"cpu":"50m"},"serverLimits":{"memory":"1Gi"},"serverNodeSelector":{"topology.kubernetes.io/zone":"a"},"serverAffinity":{"nodeAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":{"nodeSelectorTerms":[{"matchExpressions":[{"key":"kubernetes.io/os","operator":"Exists"}]}]}}},"serverTolerations":[{"key":"example.com/storage","operator":"Exists"}],"serverPriorityClassName":"nfsrwx-server","serverLabels":{"example.com/tier":"storage"},"serverAnnotations":{"example.com/note":"kept"},"claimLabels":{"example.com/cost":"research"},"allowedClients":"192.0.2.0/24","rootSquash":true,"pinned":{"graceTime":"claim"}}'
    pv.kubernetes.io/provisioned-by: openebs.io/nfsrwx
  creationTimestamp: "2026-12-29T03:51:54Z"
  finalizers:
  - external-provisioner.volume.kubernetes.io/finalizer
  - kubernetes.io/pv-protection
  labels:
    openebs.io/cas-type: nfs-kernel
  name: pvc-a1619eae-b8a8-4878-a07b-6f68d479f00a
  uid: 9a48f3ce-c3fa-41d9-a09a-1493b9869add
spec:
  accessModes:
  - ReadWriteMany
  capacity:
    storage: 10Gi
  claimRef:
    apiVersion: v1
    kind: PersistentVolumeClaim
    name: shared
    namespace: team-tuned
    uid: a1619eae-b8a8-4878-a07b-6f68d479f00a
  mountOptions:
  - nfsvers=4.1
  - hard
  - noresvport
  nfs:
    path: /pvc-a1619eae-b8a8-4878-a07b-6f68d479f00a
    server: 10.107.183.60
  persistentVolumeReclaimPolicy: Delete
  storageClassName: tuned
  volumeMode: Filesystem
status:
  lastPhaseTransitionTime: "2026-12-29T03:51:54Z"
  phase: Bound
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    nfsrwx.io/address: 10.107.183.60
    nfsrwx.io/claim-name: shared
    nfsrwx.io/format: "1"
    nfsrwx.io/identity: a1619eae-b8a8-4878-a07b-6f68d479f00a
    nfsrwx.io/key: team-tuned/shared/pvc-a1619eae-b8a8-4878-a07b-6f68d479f00a/PSWFK7UFKJ6GTRMYNB3BVA3IKH
    nfsrwx.io/layout: data
    nfsrwx.io/made: "2026-12-29T03:51:53Z"
    nfsrwx.io/server-namespace: openebs
    nfsrwx.io/settings: '{"backendStorageClass":"disk","serverType":"kernel","uid":1000,"gid":2000,"mode":"2770","leaseTime":15,"graceTime":50,"durability":"async","serverRequests":{"cpu":"50m"},"serverLimits":{"memory":"1Gi"},"serverNodeSelector":{"topology.kubernetes.io/zone":"a"},"serverAffinity":{"nodeAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":{"nodeSelectorTerms":[{"matchExpressions":[{"key":"kubernetes.io/os","operator":"Exists"}]}]}}},"serverTolerations":[{"key":"example.com/storage","operator":"Exists"}],"serverPriorityClassName":"nfsrwx-server","serverLabels":{"example.com/tier":"storage"},"serverAnnotations":{"example.com/note":"kept"},"claimLabels":{"example.com/cost":"research"},"allowedClients":"192.0.2.0/24","rootSquash":true,"pinned":{"graceTime":"claim"}}'
    pv.kubernetes.io/bind-completed: "yes"
    pv.kubernetes.io/bound-by-controller: "yes"
    volume.beta.kubernetes.io/storage-provisioner: example.com/disk
    volume.kubernetes.io/selected-node: node-a
    volume.kubernetes.io/storage-provisioner: example.com/disk
  creationTimestamp: "2026-12-29T03:51:53Z"
  finalizers:
  - kubernetes.io/pvc-protection
  labels:
    example.com/cost: research
    nfs.openebs.io/nfs-pvc-name: shared
    nfs.openebs.io/nfs-pvc-namespace: team-tuned
    nfs.openebs.io/nfs-pvc-uid: a1619eae-b8a8-4878-a07b-6f68d479f00a
    openebs.io/cas-type: nfs-kernel
    persistent-volume: pvc-a1619eae-b8a8-4878-a07b-6f68d479f00a
  name: nfs-pvc-a1619eae-b8a8-4878-a07b-6f68d479f00a
  namespace: openebs
  uid: 7235fc99-7aa5-4270-a345-fe5e05dd154f
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  storageClassName: disk
  volumeMode: Filesystem
  volumeName: disk-7235fc99-7aa5-4270-a345-fe5e05dd154f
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
    nfsrwx.io/disk-of: openebs/nfs-pvc-a1619eae-b8a8-4878-a07b-6f68d479f00a
    nfsrwx.io/reclaim-policy: Delete
    pv.kubernetes.io/provisioned-by: example.com/disk
  creationTimestamp: "2026-12-29T03:51:54Z"
  finalizers:
  - kubernetes.io/pv-protection
  name: disk-7235fc99-7aa5-4270-a345-fe5e05dd154f
  uid: bd02e3f6-a979-4030-aa7e-988f9e223510
spec:
  accessModes:
  - ReadWriteOnce
  capacity:
    storage: 10Gi
  claimRef:
    apiVersion: v1
    kind: PersistentVolumeClaim
    name: nfs-pvc-a1619eae-b8a8-4878-a07b-6f68d479f00a
    namespace: openebs
    uid: 7235fc99-7aa5-4270-a345-fe5e05dd154f
  local:
    path: /disks/disk-7235fc99-7aa5-4270-a345-fe5e05dd154f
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
    example.com/cost: research
    example.com/tier: storage
    nfs.openebs.io/nfs-pvc-name: shared
    nfs.openebs.io/nfs-pvc-namespace: team-tuned
    nfs.openebs.io/nfs-pvc-uid: a1619eae-b8a8-4878-a07b-6f68d479f00a
    openebs.io/nfs-server: nfs-pvc-a1619eae-b8a8-4878-a07b-6f68d479f00a
  name: nfs-pvc-a1619eae-b8a8-4878-a07b-6f68d479f00a
  namespace: openebs
  uid: 2b7ec8e1-6015-4dd0-acda-bc00f8526425
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 1
  selector:
    matchLabels:
      openebs.io/nfs-server: nfs-pvc-a1619eae-b8a8-4878-a07b-6f68d479f00a
  strategy:
    type: Recreate
  template:
    metadata:
      annotations:
        consul.hashicorp.com/connect-inject: "false"
        example.com/note: kept
        linkerd.io/inject: disabled
        nfsrwx.io/revision: ed6f60d419ee
      labels:
        example.com/cost: research
        example.com/tier: storage
        istio.io/dataplane-mode: none
        kuma.io/sidecar-injection: disabled
        nfs.openebs.io/nfs-pvc-name: shared
        nfs.openebs.io/nfs-pvc-namespace: team-tuned
        nfs.openebs.io/nfs-pvc-uid: a1619eae-b8a8-4878-a07b-6f68d479f00a
        openebs.io/nfs-server: nfs-pvc-a1619eae-b8a8-4878-a07b-6f68d479f00a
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
                operator: Exists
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
                openebs.io/nfs-server: nfs-pvc-a1619eae-b8a8-4878-a07b-6f68d479f00a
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
          value: "50"
        - name: FILEPERMISSIONS_UID
          value: "1000"
        - name: FILEPERMISSIONS_GID
          value: "2000"
        - name: FILEPERMISSIONS_MODE
          value: "2770"
        - name: NFSRWX_LAYOUT
          value: data
        - name: NFSRWX_IDENTITY
          value: a1619eae-b8a8-4878-a07b-6f68d479f00a
        - name: NFSRWX_NAME
          value: pvc-a1619eae-b8a8-4878-a07b-6f68d479f00a
        - name: NFSRWX_DURABILITY
          value: async
        - name: NFSRWX_ENGINE
          value: kernel
        - name: NFSRWX_ALLOWED_CLIENTS
          value: 192.0.2.0/24
        - name: NFSRWX_ROOT_SQUASH
          value: "true"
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
          limits:
            memory: 1Gi
          requests:
            cpu: 50m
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
      hostname: nfs-pvc-a1619eae-b8a8-4878-a07b-6f68d479f00a
      nodeSelector:
        topology.kubernetes.io/zone: a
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
      - key: example.com/storage
        operator: Exists
      volumes:
      - name: exports-dir
        persistentVolumeClaim:
          claimName: nfs-pvc-a1619eae-b8a8-4878-a07b-6f68d479f00a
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
    nfs.openebs.io/nfs-pvc-namespace: team-tuned
    nfs.openebs.io/nfs-pvc-uid: a1619eae-b8a8-4878-a07b-6f68d479f00a
    openebs.io/nfs-server: nfs-pvc-a1619eae-b8a8-4878-a07b-6f68d479f00a
  name: nfs-pvc-a1619eae-b8a8-4878-a07b-6f68d479f00a
  namespace: openebs
  uid: 56a08aa1-18a8-4835-9865-aba8739d9cfb
spec:
  clusterIP: 10.107.183.60
  clusterIPs:
  - 10.107.183.60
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
    openebs.io/nfs-server: nfs-pvc-a1619eae-b8a8-4878-a07b-6f68d479f00a
  sessionAffinity: None
  type: ClusterIP
