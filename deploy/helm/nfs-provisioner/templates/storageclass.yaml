{{- include "nfsrwx.readValues" . -}}
{{- /*
Helm has already read an unquoted 0644 as 420, and 644 as 644. Of the two readings, the one meant is the one
in which the owner may read and write, unless the other is a usual read-only mode.
*/ -}}
{{- define "nfsrwx.mode" -}}
{{- if kindIs "string" . }}{{ . }}{{ else -}}
  {{- $readings := list -}}
  {{- range list (printf "%d" (int64 .)) (printf "%o" (int64 .)) -}}
    {{- if regexMatch "^[0-7]?[67][0-7]{2}$" . }}{{ $readings = append $readings . }}{{ end -}}
  {{- end -}}
  {{- if or (ne (len $readings) 1) (has (int .) (list 400 440 444 500)) -}}
    {{- fail (printf "the class's mode is the number %d, which may have been typed as %d or as 0%o. Put it in quotes" (int64 .) (int64 .) (int64 .)) -}}
  {{- end -}}
  {{- first $readings -}}
{{- end -}}
{{- end -}}

{{- $class := .Values.nfsStorageClass -}}
{{- if $class.enabled -}}
{{- $resources := $class.nfsServerResources | default dict -}}
{{- $items := list -}}
{{- range $name, $value := $class.parameters | default dict }}
  {{- if and (eq (lower $name) "mode") $value }}{{ $value = include "nfsrwx.mode" $value }}{{ end -}}
  {{- $items = append $items (dict "name" $name "value" $value) -}}
{{- end -}}
{{- range $name, $value := dict
  "NFSServerType" $class.nfsServerType
  "BackendStorageClass" $class.backendStorageClass
  "CustomServerConfig" $class.customServerConfig
  "LeaseTime" $class.leaseTime
  "GraceTime" $class.graceTime
  "NFSServerResourceRequests" (and $resources.requests (toYaml $resources.requests))
  "NFSServerResourceLimits" (and $resources.limits (toYaml $resources.limits)) }}
  {{- if $value }}{{ $items = append $items (dict "name" $name "value" $value) }}{{ end -}}
{{- end -}}
{{- with $class.filePermissions }}
  {{- $data := deepCopy . -}}
  {{- range $name, $value := . -}}
    {{- if and (eq (lower $name) "mode") $value }}{{ $_ := set $data $name (include "nfsrwx.mode" $value) }}{{ end -}}
  {{- end -}}
  {{- $items = append $items (dict "name" "FilePermissions" "data" $data) -}}
{{- end -}}
{{- $provisioners := dict $class.name "openebs.io/nfsrwx" -}}
{{- with include "nfsrwx.secondClass" . -}}
  {{- /* A class's provisioner cannot be edited, so an upgrade keeps the one that it has. */ -}}
  {{- $fitting := include "nfsrwx.hasNodePlugin" $ | empty | ternary "openebs.io/nfsrwx" "nfsrwx.io" -}}
  {{- $_ := set $provisioners . (dig "provisioner" $fitting (lookup "storage.k8s.io/v1" "StorageClass" "" .)) -}}
{{- end -}}
{{- $pooled := include "nfsrwx.pooledClass" . -}}
{{- with $pooled }}{{ $_ := set $provisioners . "nfsrwx.io" }}{{ end -}}
{{- range $name, $provisioner := $provisioners }}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: {{ $name | quote }}
  annotations:
    openebs.io/cas-type: nfsrwx
    {{- if and $class.isDefaultClass (eq $name $class.name) }}
    storageclass.kubernetes.io/is-default-class: "true"
    {{- end }}
    # Unlike parameters, the annotation can be changed later.
    cas.openebs.io/config: | {{- eq $name $pooled | ternary (append $items (dict "name" "poolSize" "value" (dig "poolSize" "20Gi" $class))) $items | toYaml | nindent 6 }}
provisioner: {{ $provisioner }}
allowVolumeExpansion: {{ dig "allowVolumeExpansion" true $class }}
reclaimPolicy: {{ $class.reclaimPolicy }}
{{- with $class.mountOptions }}
mountOptions: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}
