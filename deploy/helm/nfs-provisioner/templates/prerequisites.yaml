{{- include "nfsrwx.readValues" . -}}
{{- /* What a server needs in order to restart. It outlives the release. */ -}}
{{- define "nfsrwx.keep" -}}
helm.sh/resource-policy: keep
argocd.argoproj.io/sync-options: Prune=false,Delete=false
{{- end -}}

{{- /* Takes the root and a live object. Helm refuses to install over one that it does not own. */ -}}
{{- define "nfsrwx.absentOrOurs" -}}
{{- $release := (index . 0).Release -}}
{{- $live := index . 1 -}}
{{- $owner := dig "metadata" "annotations" dict $live -}}
{{- if or (not $live) (and (eq (get $owner "meta.helm.sh/release-name") $release.Name) (eq (get $owner "meta.helm.sh/release-namespace") $release.Namespace)) }}true{{ end -}}
{{- end -}}

{{- $namespace := include "nfsrwx.serverNamespace" . -}}
{{- /* A live install makes the release's namespace before the chart could. */ -}}
{{- $madeByHelm := and (eq $namespace .Release.Namespace) (lookup "v1" "Namespace" "" "kube-system") -}}
{{- if and (dig "createNamespace" true .Values.nfsServer) (not $madeByHelm) (include "nfsrwx.absentOrOurs" (list . (lookup "v1" "Namespace" "" $namespace))) }}
---
apiVersion: v1
kind: Namespace
metadata:
  name: {{ $namespace | quote }}
  labels:
    # Either engine needs more than the baseline profile allows.
    pod-security.kubernetes.io/enforce: privileged
    pod-security.kubernetes.io/warn: privileged
    pod-security.kubernetes.io/audit: privileged
  annotations: {{- include "nfsrwx.keep" . | nindent 4 }}
{{- end }}
{{- $class := include "nfsrwx.priorityClass" . }}
{{- if and $class (dig "priorityClass" "create" true .Values.nfsServer) (include "nfsrwx.absentOrOurs" (list . (lookup "scheduling.k8s.io/v1" "PriorityClass" "" $class))) }}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: {{ $class | quote }}
  annotations: {{- include "nfsrwx.keep" . | nindent 4 }}
description: NFS servers outrank the pods that depend on them.
value: {{ dig "priorityClass" "value" 1000000 .Values.nfsServer | int64 }}
# A claim can size its server's requests, so preemption would let a tenant evict others.
preemptionPolicy: Never
{{- end }}
