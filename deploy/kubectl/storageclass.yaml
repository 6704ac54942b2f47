# Rendered from the Helm chart by `make manifests`.
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: "nfsrwx"
  annotations:
    openebs.io/cas-type: nfsrwx
    # Unlike parameters, the annotation can be changed later.
    cas.openebs.io/config: |
      - name: NFSServerType
        value: kernel
provisioner: nfsrwx.io
allowVolumeExpansion: true
reclaimPolicy: Delete
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: "nfsrwx-pooled"
  annotations:
    openebs.io/cas-type: nfsrwx
    # Unlike parameters, the annotation can be changed later.
    cas.openebs.io/config: |
      - name: NFSServerType
        value: kernel
      - name: poolSize
        value: 20Gi
provisioner: nfsrwx.io
allowVolumeExpansion: true
reclaimPolicy: Delete
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: "openebs-rwx"
  annotations:
    openebs.io/cas-type: nfsrwx
    # Unlike parameters, the annotation can be changed later.
    cas.openebs.io/config: |
      - name: NFSServerType
        value: kernel
provisioner: openebs.io/nfsrwx
allowVolumeExpansion: true
reclaimPolicy: Delete
