# What nfsrwx declares to Kubernetes' storage suite. fsGroup is left out, as the suite expects it on every file.
StorageClass:
  FromExistingClassName: conformance
SnapshotClass:
  FromExistingClassName: nfsrwx
DriverInfo:
  Name: nfsrwx.io
  SupportedSizeRange: {Min: 256Mi}
  # The suite wants a PV to have its class's options and no others, so the class names those that nfsrwx would add.
  RequiredMountOption: {vers=4.2: {}, hard: {}, noresvport: {}}
  SupportedMountOption: {noatime: {}}
  Capabilities:
    persistence: true
    exec: true
    multipods: true
    RWX: true
    capReadOnlyMany: true
    readWriteOncePod: true
    snapshotDataSource: true
    pvcDataSource: true
    controllerExpansion: true
    onlineExpansion: true
    offlineExpansion: true
