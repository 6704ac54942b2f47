# The parts of OpenEBS 0.11's one-file install that ours must replace, or leave alone.
apiVersion: v1
kind: Namespace
metadata: {name: openebs}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: openebs-maya-operator, namespace: openebs}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: openebs-nfs-provisioner, namespace: openebs}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: &labels {name: openebs-nfs-provisioner, openebs.io/component-name: openebs-nfs-provisioner}
  template:
    metadata: {labels: *labels}
    spec:
      serviceAccountName: openebs-maya-operator
      containers:
        - name: openebs-provisioner-nfs
          image: openebs/provisioner-nfs:0.11.0
          env:
            - {name: OPENEBS_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: OPENEBS_IO_NFS_SERVER_IMG, value: "openebs/nfs-server-alpine:0.11.0"}
          livenessProbe: {exec: {command: [sh, -c, "true"]}}
          resources: {limits: {cpu: 200m, memory: 200M}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: openebs-rwx
  annotations:
    cas.openebs.io/config: "[{name: BackendStorageClass, value: disk}, {name: LeaseTime, value: 44}]"
provisioner: openebs.io/nfsrwx
