# Chart values for OpenShift. Not run there.
nfsProvisioner:
  # The chart's SecurityContextConstraints apply to this namespace's default account, so keep other pods out of it.
  nfsServerNamespace: nfsrwx-servers
nfsStorageClass:
  nfsServerType: ganesha
