{{- $class := .Values.nfsStorageClass -}}
{{- if $class.enabled -}}
{{- $resources := $class.nfsServerResources | default dict -}}
{{- $items := list -}}
{{- range $name, $value := $class.parameters }}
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
  {{- $items = append $items (dict "name" "FilePermissions" "data" .) -}}
{{- end -}}
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: {{ $class.name | quote }}
  annotations:
    openebs.io/cas-type: nfsrwx
    {{- if $class.isDefaultClass }}
    storageclass.kubernetes.io/is-default-class: "true"
    {{- end }}
    # Unlike parameters, the annotation can be changed later.
    cas.openebs.io/config: | {{- toYaml $items | nindent 6 }}
provisioner: openebs.io/nfsrwx
reclaimPolicy: {{ $class.reclaimPolicy }}
{{- with $class.mountOptions }}
mountOptions: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
