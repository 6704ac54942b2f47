# Chart values for a cloud's block disks, here a class named gp3 with a CSI driver. Not run there.
nfsStorageClass:
  backendStorageClass: gp3
  parameters:
    autoscalerShield: true
