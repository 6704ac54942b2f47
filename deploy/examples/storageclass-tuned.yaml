# Volumes on a chosen backend, kept after their claim is deleted, served from storage nodes in one zone.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: shared-retained
provisioner: nfsrwx.io
reclaimPolicy: Retain
allowedTopologies:
  - matchLabelExpressions:
      - key: topology.kubernetes.io/zone
        values: [zone-a]
parameters:
  backendStorageClass: fast-ssd
  gid: "2000"
  mode: "2770"
  serverResources: |
    requests: {cpu: 250m, memory: 512Mi}
  serverNodeSelector: |
    example.com/storage: "true"
  serverTolerations: |
    - {key: example.com/storage, operator: Exists, effect: NoSchedule}
