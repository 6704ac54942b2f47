{{/* "true" if the node plugin is installed. By default it is left out where it could not work: with no rights, or in an image that lacks it. */}}
{{- define "nfsrwx.hasNodePlugin" -}}
{{- $given := get (.Values.nodePlugin | default dict) "enabled" | toString | trim | lower -}}
{{- if has $given (list "" "<nil>") -}}
  {{- if and .Values.rbac.create (not (regexMatch `^v?1\.0\.` (toString .Values.nfsProvisioner.nfsServerAlpineImage.tag))) }}true{{ end -}}
{{- else if has $given (list "true" "t" "yes" "y" "on" "1") }}true{{ end -}}
{{- end -}}

{{/* A node has room for one plugin, so it stays where it is when the servers' namespace changes. A tenant cannot forge the binding that says where. */}}
{{- define "nfsrwx.pluginNamespace" -}}
{{- $namespace := include "nfsrwx.serverNamespace" . -}}
{{- range (lookup "rbac.authorization.k8s.io/v1" "ClusterRoleBinding" "" "nfsrwx-node").subjects -}}
  {{- if and .namespace (lookup "apps/v1" "DaemonSet" .namespace "nfsrwx-node") }}{{ $namespace = .namespace }}{{ end -}}
{{- end -}}
{{- $namespace -}}
{{- end -}}

{{/* Takes the root and the cluster's DaemonSets. Every CSI plugin mounts the kubelet's plugins_registry. */}}
{{- define "nfsrwx.kubeletDir" -}}
{{- $root := index . 0 -}}
{{- $found := list -}}
{{- $own := "" -}}
{{- range index . 1 -}}
  {{- $ours := eq .metadata.name "nfsrwx-node" -}}
  {{- if dig "status" "numberReady" 0 . -}}
    {{- range .spec.template.spec.volumes -}}
      {{- $path := dig "hostPath" "path" "" . | clean -}}
      {{- if and (isAbs $path) (eq (base $path) "plugins_registry") -}}
        {{- if $ours }}{{ $own = dir $path }}{{ else }}{{ $found = append $found (dir $path) }}{{ end -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- $dir := "/var/lib/kubelet" -}}
{{- if $own }}{{ $dir = $own -}}
{{- else if eq (len (uniq $found)) 1 }}{{ $dir = first $found -}}
{{- else if contains "k0s" $root.Capabilities.KubeVersion.Version }}{{ $dir = "/var/lib/k0s/kubelet" -}}
{{- else -}}
  {{- range (lookup "v1" "Node" "" "").items -}}
    {{- if dig "labels" "microk8s.io/cluster" "" .metadata }}{{ $dir = "/var/snap/microk8s/common/var/lib/kubelet" }}{{ end -}}
  {{- end -}}
{{- end -}}
{{- get ($root.Values.nodePlugin | default dict) "kubeletDir" | default "" | trim | default $dir | clean -}}
{{- end -}}
