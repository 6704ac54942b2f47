# Rendered from the Helm chart by `make manifests`.
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: "nfsrwx-server"
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
description: NFS servers outrank the pods that depend on them.
value: 1000000
# A claim can size its server's requests, so preemption would let a tenant evict others.
preemptionPolicy: Never
---
apiVersion: v1
kind: Namespace
metadata:
  name: "openebs"
  labels:
    # Either engine needs more than the baseline profile allows.
    pod-security.kubernetes.io/enforce: privileged
    pod-security.kubernetes.io/warn: privileged
    pod-security.kubernetes.io/audit: privileged
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
