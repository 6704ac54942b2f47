# Rendered from the Helm chart by `make manifests`.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "openebs-nfs-provisioner"
  namespace: "openebs"
  labels:
    app.kubernetes.io/name: nfsrwx
    name: openebs-nfs-provisioner
    openebs.io/component-name: openebs-nfs-provisioner
    openebs.io/version: 1.2.0
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "openebs-nfs-provisioner"
  labels:
    app.kubernetes.io/name: nfsrwx
    name: openebs-nfs-provisioner
    openebs.io/component-name: openebs-nfs-provisioner
    openebs.io/version: 1.2.0
rules:
  - apiGroups: [""]
    resources: [persistentvolumes]
    verbs: [get, list, watch, create, patch, delete]
  # The patch gives a claim the restore token by which it finds its disk after a restore.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get, list, watch, patch]
  # To keep a snapshot from a later namespace of the same name, and to tell this cluster from another.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
  # To report a volume's growth.
  - apiGroups: [""]
    resources: [persistentvolumeclaims/status]
    verbs: [update]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [list, watch]
  # To serve tenants' snapshots. The patch gives a snapshot of an nfs volume a class, without which it could not be told the fix.
  - apiGroups: [snapshot.storage.k8s.io]
    resources: [volumesnapshots]
    verbs: [get, list, watch, patch]
  - apiGroups: [snapshot.storage.k8s.io]
    resources: [volumesnapshotcontents]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [snapshot.storage.k8s.io]
    resources: [volumesnapshotcontents/status]
    verbs: [update]
  - apiGroups: [snapshot.storage.k8s.io]
    resources: [volumesnapshotclasses]
    verbs: [list, create]
  # To place a disk where its server may run, and to tell when a node is dead.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [volumeattachments]
    verbs: [list]
  # The addresses from which nodes mount under these network plugins.
  - apiGroups: [cilium.io]
    resources: [ciliumnodes]
    verbs: [list, watch]
  - apiGroups: [crd.antrea.io]
    resources: [antreaagentinfos]
    verbs: [list, watch]
  # Failover labels a dead node, and releases the disk from it.
  - apiGroups: [""]
    resources: [nodes, nodes/status]
    verbs: [patch]
  # To keep a server until no pod uses its claim, to tell why a pod cannot mount it, and to recognise a restore of files.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  # To adopt the volumes of OpenEBS 0.11, in whichever namespace they are, and to name who holds a volume's address.
  - apiGroups: [""]
    resources: [services]
    verbs: [get, list]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get]
  # To stop no server whose replacement would be refused.
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [get]
---
# So that kubectl nfsrwx can tell any tenant whether a daemon keeps the states on claims up. The Lease holds only a time.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "openebs-nfs-provisioner-pulse"
  labels:
    app.kubernetes.io/name: nfsrwx
    name: openebs-nfs-provisioner
    openebs.io/component-name: openebs-nfs-provisioner
    openebs.io/version: 1.2.0
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [nfsrwx-pulse]
    verbs: [list]
---
# Never bound cluster-wide: a RoleBinding grants it in each namespace that holds servers.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "openebs-nfs-provisioner-servers"
  labels:
    app.kubernetes.io/name: nfsrwx
    name: openebs-nfs-provisioner
    openebs.io/component-name: openebs-nfs-provisioner
    openebs.io/version: 1.2.0
rules:
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [create, patch, delete]
  - apiGroups: [""]
    resources: [services]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list, watch, create, patch, delete]
  # To cut Kubernetes' back-off short while a new server cannot start, and to add a scheduling gate with no restart.
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [list, patch, deletecollection]
  # To let a new server initialise its disk, to stop or move one, and to watch for its disk's unmount.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch, create, patch, delete]
  # To ask a server for its clients before its volume is closed, and to make one of OpenEBS 0.11 sync.
  - apiGroups: [""]
    resources: [pods/ephemeralcontainers]
    verbs: [update]
  # The key with which the daemon gives servers orders, and the ticket with which kubectl nfsrwx reads their usage.
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [nfsrwx-daemon-key, nfsrwx-usage-ticket]
    verbs: [get, create, patch]
  # What servers must know to admit nodes.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [nfsrwx-nodes]
    verbs: [list, watch, update]
  - apiGroups: [snapshot.storage.k8s.io]
    resources: [volumesnapshots]
    verbs: [create, delete]
  # To pass the cause of a delay on to the user's claim.
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "openebs-nfs-provisioner"
  labels:
    app.kubernetes.io/name: nfsrwx
    name: openebs-nfs-provisioner
    openebs.io/component-name: openebs-nfs-provisioner
    openebs.io/version: 1.2.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "openebs-nfs-provisioner"
subjects:
  - kind: ServiceAccount
    name: "openebs-nfs-provisioner"
    namespace: "openebs"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "openebs-nfs-provisioner-pulse"
  labels:
    app.kubernetes.io/name: nfsrwx
    name: openebs-nfs-provisioner
    openebs.io/component-name: openebs-nfs-provisioner
    openebs.io/version: 1.2.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "openebs-nfs-provisioner-pulse"
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: system:authenticated
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: "openebs-nfs-provisioner-election"
  namespace: "openebs"
  labels:
    app.kubernetes.io/name: nfsrwx
    name: openebs-nfs-provisioner
    openebs.io/component-name: openebs-nfs-provisioner
    openebs.io/version: 1.2.0
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [openebs.io-nfsrwx]
    verbs: [get, update]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [nfsrwx-pulse]
    verbs: [patch]
  # To move a standby off the leader's node.
  - apiGroups: [""]
    resources: [pods]
    verbs: [delete]
  # To wait at start-up while OpenEBS 0.11 renews its lock.
  - apiGroups: [""]
    resources: [endpoints]
    resourceNames: [openebs.io-nfsrwx]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: "openebs-nfs-provisioner-heartbeats"
  namespace: "kube-node-lease"
  labels:
    app.kubernetes.io/name: nfsrwx
    name: openebs-nfs-provisioner
    openebs.io/component-name: openebs-nfs-provisioner
    openebs.io/version: 1.2.0
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: "openebs-nfs-provisioner-node-key"
  namespace: "openebs"
  labels:
    app.kubernetes.io/name: nfsrwx
    name: openebs-nfs-provisioner
    openebs.io/component-name: openebs-nfs-provisioner
    openebs.io/version: 1.2.0
rules:
  # To make the key with which the node plugin proves its node, and to give servers its public half.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [nfsrwx-node-key]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: "openebs-nfs-provisioner-election"
  namespace: "openebs"
  labels:
    app.kubernetes.io/name: nfsrwx
    name: openebs-nfs-provisioner
    openebs.io/component-name: openebs-nfs-provisioner
    openebs.io/version: 1.2.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: "openebs-nfs-provisioner-election"
subjects:
  - kind: ServiceAccount
    name: "openebs-nfs-provisioner"
    namespace: "openebs"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: "openebs-nfs-provisioner-heartbeats"
  namespace: "kube-node-lease"
  labels:
    app.kubernetes.io/name: nfsrwx
    name: openebs-nfs-provisioner
    openebs.io/component-name: openebs-nfs-provisioner
    openebs.io/version: 1.2.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: "openebs-nfs-provisioner-heartbeats"
subjects:
  - kind: ServiceAccount
    name: "openebs-nfs-provisioner"
    namespace: "openebs"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: "openebs-nfs-provisioner-node-key"
  namespace: "openebs"
  labels:
    app.kubernetes.io/name: nfsrwx
    name: openebs-nfs-provisioner
    openebs.io/component-name: openebs-nfs-provisioner
    openebs.io/version: 1.2.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: "openebs-nfs-provisioner-node-key"
subjects:
  - kind: ServiceAccount
    name: "openebs-nfs-provisioner"
    namespace: "openebs"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: "openebs-nfs-provisioner-servers"
  namespace: "openebs"
  labels:
    app.kubernetes.io/name: nfsrwx
    name: openebs-nfs-provisioner
    openebs.io/component-name: openebs-nfs-provisioner
    openebs.io/version: 1.2.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "openebs-nfs-provisioner-servers"
subjects:
  - kind: ServiceAccount
    name: "openebs-nfs-provisioner"
    namespace: "openebs"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: "openebs-nfs-provisioner"
  namespace: "openebs"
  labels:
    app.kubernetes.io/name: nfsrwx
    name: openebs-nfs-provisioner
    openebs.io/component-name: openebs-nfs-provisioner
    openebs.io/version: 1.2.0
spec:
  replicas: 2
  # Two versions never run together, and no server depends on the daemon.
  strategy:
    type: Recreate
  selector:
    matchLabels:
      name: openebs-nfs-provisioner
      openebs.io/component-name: openebs-nfs-provisioner
  template:
    metadata:
      labels:
        app.kubernetes.io/name: nfsrwx
        name: openebs-nfs-provisioner
        openebs.io/component-name: openebs-nfs-provisioner
        openebs.io/version: 1.2.0
    spec:
      serviceAccountName: "openebs-nfs-provisioner"
      priorityClassName: "nfsrwx-server"
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - effect: NoExecute
          key: node.kubernetes.io/not-ready
          operator: Exists
          tolerationSeconds: 5
        - effect: NoExecute
          key: node.kubernetes.io/unreachable
          operator: Exists
          tolerationSeconds: 5
      # Unlike anti-affinity, this parts the replicas where it can and still runs both on a single node.
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
          labelSelector:
            matchLabels:
              name: openebs-nfs-provisioner
              openebs.io/component-name: openebs-nfs-provisioner
      containers:
        - name: "openebs-provisioner-nfs"
          image: "nfsrwx/provisioner-nfs:1.2.0"
          imagePullPolicy: IfNotPresent
          env:
            - name: OPENEBS_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: LEADER_ELECTION_ENABLED
              value: "true"
            - name: OPENEBS_IO_NFS_SERVER_IMG
              value: "nfsrwx/nfs-server:1.2.0"
            - name: OPENEBS_IO_LEGACY_LOCK_ENABLED
              value: "true"
            - name: OPENEBS_IO_NFS_SERVER_GARBAGE_COLLECTION_ENABLED
              value: "true"
            - name: OPENEBS_IO_NFS_SERVER_PRIORITY_CLASS
              value: "nfsrwx-server"
            - name: OPENEBS_IO_NFS_SERVER_ROLLOUT
              value: "auto"
            - name: OPENEBS_IO_NFS_SERVER_USE_CLUSTERIP
              value: "true"
            - name: OPENEBS_IO_NODE_PLUGIN_ENABLED
              value: "true"
          ports:
            - name: metrics
              containerPort: 9500
          readinessProbe:
            httpGet:
              path: /readyz
              port: metrics
            periodSeconds: 3
            timeoutSeconds: 30
          livenessProbe:
            httpGet:
              path: /healthz
              port: metrics
            initialDelaySeconds: 10
            periodSeconds: 20
            timeoutSeconds: 30
            failureThreshold: 6
          resources:
            requests:
              cpu: 100m
              memory: 128Mi
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
