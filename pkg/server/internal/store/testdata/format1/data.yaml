environment:
  CUSTOM_EXPORTS_CONFIG: ""
  FILEPERMISSIONS_GID: "2000"
  FILEPERMISSIONS_MODE: "2770"
  FILEPERMISSIONS_UID: "1000"
  NFS_GRACE_TIME: "30"
  NFS_LEASE_TIME: "15"
  NFSRWX_ALLOWED_CLIENTS: ""
  NFSRWX_DURABILITY: sync
  NFSRWX_ENGINE: ganesha
  NFSRWX_IDENTITY: 9e46b68d-be19-4752-935b-4daf57c0b28e
  NFSRWX_LAYOUT: data
  NFSRWX_NAME: pvc-9e46b68d-be19-4752-935b-4daf57c0b28e
  NFSRWX_ORIGIN: ""
  NFSRWX_ROOT_SQUASH: "false"
  SHARED_DIRECTORY: /nfsshare/data
files:
- directory: true
  mode: "0755"
  path: .
- directory: true
  mode: "0700"
  path: .nfsrwx
- content: 2026-12-29T03:50:56Z node-a
  mode: "0600"
  path: .nfsrwx/dead-client
- directory: true
  mode: "0700"
  path: .nfsrwx/ganesha
- directory: true
  mode: "0700"
  path: .nfsrwx/ganesha/v4recov
- content: |
    the engine's own
  mode: "0600"
  path: .nfsrwx/ganesha/v4recov/client
- directory: true
  mode: "0700"
  path: .nfsrwx/reserve
- filler: 131072
  mode: "0600"
  path: .nfsrwx/reserve/0
- filler: 131072
  mode: "0600"
  path: .nfsrwx/reserve/1
- filler: 131072
  mode: "0600"
  path: .nfsrwx/reserve/10
- filler: 131072
  mode: "0600"
  path: .nfsrwx/reserve/11
- filler: 131072
  mode: "0600"
  path: .nfsrwx/reserve/12
- filler: 131072
  mode: "0600"
  path: .nfsrwx/reserve/13
- filler: 131072
  mode: "0600"
  path: .nfsrwx/reserve/14
- filler: 131072
  mode: "0600"
  path: .nfsrwx/reserve/15
- filler: 131072
  mode: "0600"
  path: .nfsrwx/reserve/2
- filler: 131072
  mode: "0600"
  path: .nfsrwx/reserve/3
- filler: 131072
  mode: "0600"
  path: .nfsrwx/reserve/4
- filler: 131072
  mode: "0600"
  path: .nfsrwx/reserve/5
- filler: 131072
  mode: "0600"
  path: .nfsrwx/reserve/6
- filler: 131072
  mode: "0600"
  path: .nfsrwx/reserve/7
- filler: 131072
  mode: "0600"
  path: .nfsrwx/reserve/8
- filler: 131072
  mode: "0600"
  path: .nfsrwx/reserve/9
- content: |
    {"version":1,"layout":"data","identity":"9e46b68d-be19-4752-935b-4daf57c0b28e","uid":1000,"gid":2000,"mode":"2770"}
  mode: "0600"
  path: .nfsrwx/volume.json
- directory: true
  mode: "2770"
  path: data
- directory: true
  mode: "2700"
  path: data/reports
- content: |
    written after the permissions were applied
  mode: "0600"
  path: data/reports/private
