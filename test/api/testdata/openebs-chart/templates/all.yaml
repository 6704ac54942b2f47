{{- $name := printf "%s-nfs-provisioner" .Release.Name }}
apiVersion: v1
kind: ServiceAccount
metadata: {name: {{ $name }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: {{ $name }}}
rules: [{apiGroups: ["*"], resources: [secrets], verbs: ["*"]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: {{ $name }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects: [{kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace }}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ $name }}}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: &labels {app: nfs-provisioner, release: {{ .Release.Name }}, component: {{ .Values.nfsProvisioner.name }}}
  template:
    metadata: {labels: *labels}
    spec:
      serviceAccountName: {{ $name }}
      containers:
        - name: {{ $name }}
          image: {{ .Values.nfsProvisioner.image.repository }}:0.11.0
          env: [{name: OPENEBS_IO_NFS_SERVER_IMG, value: "{{ .Values.nfsProvisioner.nfsServerAlpineImage.repository }}:0.11.0"}]
          livenessProbe: {exec: {command: [sh, -c, "true"]}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: {{ .Values.nfsStorageClass.name }}}
provisioner: openebs.io/nfsrwx
reclaimPolicy: {{ .Values.nfsStorageClass.reclaimPolicy }}
