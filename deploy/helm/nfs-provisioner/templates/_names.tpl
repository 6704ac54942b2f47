{{/* Names and selectors are OpenEBS 0.11's: a Deployment's selector cannot change in an upgrade. */}}

{{- define "nfsrwx.name" -}}
{{- .Values.nameOverride | default .Chart.Name | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{- define "nfsrwx.fullname" -}}
{{- $name := .Values.nameOverride | default .Chart.Name -}}
{{- $full := ternary .Release.Name (printf "%s-%s" .Release.Name $name) (contains $name .Release.Name) -}}
{{- .Values.fullnameOverride | default $full | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{- define "nfsrwx.serviceAccount" -}}
{{- .Values.serviceAccount.name | default (.Values.serviceAccount.create | ternary (include "nfsrwx.fullname" .) "default") -}}
{{- end -}}

{{- define "nfsrwx.serverNamespace" -}}
{{- .Values.nfsProvisioner.nfsServerNamespace | default .Release.Namespace -}}
{{- end -}}

{{- define "nfsrwx.priorityClass" -}}
{{- dig "priorityClass" "name" "nfsrwx-server" .Values.nfsServer -}}
{{- end -}}

{{/* plainManifests is set by deploy/render.sh alone: 0.11's one-file manifest had a selector of its own. */}}
{{- define "nfsrwx.selector" -}}
{{- if .Values.plainManifests -}}
name: openebs-nfs-provisioner
openebs.io/component-name: openebs-nfs-provisioner
{{- else -}}
app: {{ include "nfsrwx.name" . | quote }}
release: {{ .Release.Name | quote }}
component: {{ .Values.nfsProvisioner.name | quote }}
{{- end -}}
{{- end -}}

{{- define "nfsrwx.labels" -}}
{{- $labels := dict "app.kubernetes.io/name" "nfsrwx" "openebs.io/version" .Chart.AppVersion "openebs.io/component-name" (printf "openebs-%s" .Values.nfsProvisioner.name) -}}
{{- toYaml (merge (include "nfsrwx.selector" . | fromYaml) $labels) -}}
{{- end -}}

{{/* Takes the root and a namespace, which is empty for a cluster-wide object. */}}
{{- define "nfsrwx.metadata" -}}
{{- $root := index . 0 -}}
{{- with index . 1 }}
namespace: {{ . | quote }}
{{- end }}
labels: {{- include "nfsrwx.labels" $root | nindent 2 }}
{{- with $root.Values.nfsProvisioner.annotations }}
annotations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end -}}

{{/* Takes the root and an image's values. */}}
{{- define "nfsrwx.image" -}}
{{- $image := index . 1 -}}
{{- with $image.registry }}{{ trimSuffix "/" . }}/{{ end }}{{ $image.repository }}:{{ $image.tag | default (index . 0).Chart.AppVersion }}
{{- end -}}
