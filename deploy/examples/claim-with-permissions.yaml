# A claim may choose the owner and mode of its volume, unless its class does.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: team-files
  annotations:
    cas.openebs.io/config: |
      - name: FilePermissions
        data:
          UID: "1000"
          GID: "2000"
          mode: "2770"
spec:
  accessModes: [ReadWriteMany]
  storageClassName: nfsrwx
  resources:
    requests:
      storage: 1Gi
