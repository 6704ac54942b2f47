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

{{/* The name of the second storage class. It is empty if that is not wanted, or if somebody else's class has the name. */}}
{{- define "nfsrwx.secondClass" -}}
{{- $name := dig "secondName" "nfsrwx" .Values.nfsStorageClass -}}
{{- if and $name (ne $name .Values.nfsStorageClass.name) -}}
  {{- if include "nfsrwx.absentOrOurs" (list . (lookup "storage.k8s.io/v1" "StorageClass" "" $name)) }}{{ $name }}{{ end -}}
{{- end -}}
{{- end -}}

{{/* A pool needs the kernel engine and the node plugin, and admits only its own pods. Values that ask for anything else leave its class out. */}}
{{- define "nfsrwx.pooledClass" -}}
{{- $class := .Values.nfsStorageClass -}}
{{- $name := dig "pooledName" "nfsrwx-pooled" $class -}}
{{- $fits := and (include "nfsrwx.hasNodePlugin" .) (ne (lower (toString $class.nfsServerType)) "ganesha") (not $class.customServerConfig) -}}
{{- range $key, $value := $class.parameters | default dict -}}
  {{- if or (has (lower $key) (list "allowedclients" "customserverconfig" "poolsize")) (eq (lower (toString $value)) "ganesha") }}{{ $fits = false }}{{ end -}}
{{- end -}}
{{- if and $name $fits (ne $name $class.name) (ne $name (include "nfsrwx.secondClass" .)) -}}
  {{- if include "nfsrwx.absentOrOurs" (list . (lookup "storage.k8s.io/v1" "StorageClass" "" $name)) }}{{ $name }}{{ end -}}
{{- end -}}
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

{{/* Takes the root and an image's key. */}}
{{- define "nfsrwx.image" -}}
{{- $root := index . 0 -}}
{{- $key := index . 1 -}}
{{- $image := get $root.Values.nfsProvisioner $key -}}
{{- $name := printf "%s:%v" $image.repository ($image.tag | default $root.Chart.AppVersion) -}}
{{- with $image.registry }}{{ $name = printf "%s/%s" (trimSuffix "/" .) $name }}{{ end -}}
{{- /* --reuse-values, or a full copy of 0.11's values, brings its images along. */ -}}
{{- if regexMatch `(^|/)(openebs/provisioner-nfs[^/]*|nfs-server-alpine[^/]*|(provisioner-nfs|nfs-server):v?0\.[^/]*)$` $name -}}
{{- fail (printf "nfsProvisioner.%s is %q, which names an image or a version of OpenEBS. Add your registry and --set nfsProvisioner.image.repository=nfsrwx/provisioner-nfs,nfsProvisioner.image.tag=%[3]s,nfsProvisioner.nfsServerAlpineImage.repository=nfsrwx/nfs-server,nfsProvisioner.nfsServerAlpineImage.tag=%[3]s" $key $name $root.Chart.AppVersion) -}}
{{- end -}}
{{- $name -}}
{{- end -}}

{{/* The server namespace, and every other that holds a volume's server, one to a line. */}}
{{- define "nfsrwx.allServerNamespaces" -}}
{{- $all := concat (list (include "nfsrwx.serverNamespace" .)) (.Values.nfsProvisioner.extraServerNamespaces | default list) -}}
{{- $found := dict -}}
{{- $unrecorded := dict -}}
{{- range (lookup "v1" "PersistentVolume" "" "").items -}}
  {{- $annotations := .metadata.annotations | default dict -}}
  {{- if has (get $annotations "pv.kubernetes.io/provisioned-by") (list "openebs.io/nfsrwx" "nfsrwx.io") -}}
    {{- if hasKey $annotations "nfsrwx.io/server-namespace" -}}
      {{- $_ := set $found (get $annotations "nfsrwx.io/server-namespace") true -}}
    {{- else -}}
      {{- $_ := set $unrecorded (printf "nfs-%s" .metadata.name) (dig "nfs" "server" "" .spec) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- if $unrecorded -}}
  {{- range (lookup "v1" "Service" "" "").items -}}
    {{- if has (get $unrecorded .metadata.name) (compact (list .spec.clusterIP (printf "%s.%s.svc.cluster.local" .metadata.name .metadata.namespace))) -}}
      {{- $_ := set $found .metadata.namespace true -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- range keys $found -}}
  {{- if eq (dig "status" "phase" "" (lookup "v1" "Namespace" "" .)) "Active" }}{{ $all = append $all . }}{{ end -}}
{{- end -}}
{{- $all | toStrings | uniq | sortAlpha | join "\n" -}}
{{- end -}}
