apiVersion: v1
kind: PersistentVolume
metadata:
  name: static
spec:
  storageClassName: openebs-rwx
  accessModes: [ReadWriteMany]
  capacity: {storage: 1Gi}
  nfs: {server: nfs.invalid, path: /}
