{{- include "nfsrwx.readValues" . -}}
{{- /* Takes the root, Role or ClusterRole, the role's name and the binding's namespace. */ -}}
{{- define "nfsrwx.binding" -}}
{{- $root := index . 0 -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ empty (index . 3) | ternary "ClusterRoleBinding" "RoleBinding" }}
metadata:
  name: {{ index . 2 | quote }}
  {{- include "nfsrwx.metadata" (list $root (index . 3)) | trim | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ index . 1 }}
  name: {{ index . 2 | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ include "nfsrwx.serviceAccount" $root | quote }}
    namespace: {{ $root.Release.Namespace | quote }}
{{- end -}}

{{- $name := include "nfsrwx.fullname" . -}}
{{- if .Values.serviceAccount.create }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "nfsrwx.serviceAccount" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nfsrwx.labels" . | nindent 4 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- if .Values.rbac.create }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name | quote }}
  {{- include "nfsrwx.metadata" (list . "") | trim | nindent 2 }}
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
{{ include "nfsrwx.binding" (list . "ClusterRole" $name "") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ printf "%s-election" $name | quote }}
  {{- include "nfsrwx.metadata" (list . .Release.Namespace) | trim | nindent 2 }}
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
  {{- if gt (int (dig "replicas" 2 .Values.nfsProvisioner)) 1 }}
  # To move a standby off the leader's node.
  - apiGroups: [""]
    resources: [pods]
    verbs: [delete]
  {{- end }}
  # To wait at start-up while OpenEBS 0.11 renews its lock.
  - apiGroups: [""]
    resources: [endpoints]
    resourceNames: [openebs.io-nfsrwx]
    verbs: [get]
---
{{ include "nfsrwx.binding" (list . "Role" (printf "%s-election" $name) .Release.Namespace) }}
---
# So that kubectl nfsrwx can tell any tenant whether a daemon keeps the states on claims up. The Lease holds only a time.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ printf "%s-pulse" $name | quote }}
  {{- include "nfsrwx.metadata" (list . "") | trim | nindent 2 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [nfsrwx-pulse]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ printf "%s-pulse" $name | quote }}
  {{- include "nfsrwx.metadata" (list . "") | trim | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ printf "%s-pulse" $name | quote }}
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: system:authenticated
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ printf "%s-heartbeats" $name | quote }}
  {{- include "nfsrwx.metadata" (list . "kube-node-lease") | trim | nindent 2 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch]
---
{{ include "nfsrwx.binding" (list . "Role" (printf "%s-heartbeats" $name) "kube-node-lease") }}
{{- if include "nfsrwx.hasNodePlugin" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ printf "%s-node-key" $name | quote }}
  {{- include "nfsrwx.metadata" (list . (include "nfsrwx.pluginNamespace" .)) | trim | nindent 2 }}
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
{{ include "nfsrwx.binding" (list . "Role" (printf "%s-node-key" $name) (include "nfsrwx.pluginNamespace" .)) }}
{{- end }}
---
# Never bound cluster-wide: a RoleBinding grants it in each namespace that holds servers.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ printf "%s-servers" $name | quote }}
  {{- include "nfsrwx.metadata" (list . "") | trim | nindent 2 }}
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
{{- range include "nfsrwx.allServerNamespaces" . | splitList "\n" }}
---
{{ include "nfsrwx.binding" (list $ "ClusterRole" (printf "%s-servers" $name) .) }}
{{- end }}
{{- end }}
