{{/* Rejects an empty section, and turns switches and numbers that were given as text into what they say. An empty one takes the default beside its name. Every template that reads one starts with this. */}}
{{- define "nfsrwx.readValues" -}}
{{- range $path := list "serviceAccount" "rbac" "nfsProvisioner" "nfsProvisioner.image" "nfsProvisioner.nfsServerAlpineImage" "nfsServer" "nfsStorageClass" -}}
  {{- $section := $.Values -}}
  {{- range splitList "." $path }}{{ $section = get $section . }}{{ end -}}
  {{- if not $section }}{{ fail (printf "%s has nothing under it, which makes Helm drop its defaults. Remove that line from your values" $path) }}{{ end -}}
{{- end -}}
{{- range $path, $default := dict
  "serviceAccount.create" true "rbac.create" true
  "nfsProvisioner.enabled" true "nfsProvisioner.replicas" 2
  "nfsProvisioner.healthCheck.initialDelaySeconds" 10 "nfsProvisioner.healthCheck.periodSeconds" 20
  "nfsServer.createNamespace" true "nfsServer.securityContextConstraints" true
  "nfsServer.priorityClass.create" true "nfsServer.priorityClass.value" 1000000
  "nfsStorageClass.enabled" true "nfsStorageClass.isDefaultClass" false "nfsStorageClass.allowVolumeExpansion" true
  "monitoring.podMonitor" false "monitoring.alerts" false "monitoring.dashboard" false "networkPolicy.enabled" false -}}
  {{- $keys := splitList "." $path -}}
  {{- $parent := $.Values -}}
  {{- range initial $keys }}{{ $parent = get $parent . | default dict }}{{ end -}}
  {{- $value := get $parent (last $keys) -}}
  {{- if and (kindIs "string" $value) (hasKey $parent (last $keys)) -}}
    {{- $text := trim $value | lower -}}
    {{- $meant := kindIs "bool" $default | ternary (has $text (list "true" "t" "yes" "y" "on" "1")) (atoi $text) -}}
    {{- $_ := set $parent (last $keys) (empty $text | ternary $default $meant) -}}
  {{- end -}}
{{- end -}}
{{- end -}}
