# Chart values for Talos, whose stock kernel has no nfsd. Not run there.
nfsProvisioner:
  # Talos enforces the baseline profile. The chart makes this namespace with the label that servers need.
  nfsServerNamespace: nfsrwx-servers
nfsStorageClass:
  nfsServerType: ganesha
