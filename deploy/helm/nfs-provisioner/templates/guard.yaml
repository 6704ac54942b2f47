{{- /* Upgrading a release of OpenEBS's umbrella chart to this one would uninstall the engines that hold the disks. */ -}}
{{- if not (contains "/charts/" .Template.BasePath) -}}
  {{- /* Argo CD renders every sync as an install, but with no cluster to look in. */ -}}
  {{- if and (hasKey .Values "nfs-provisioner") .Release.IsInstall (lookup "v1" "Namespace" "" "kube-system") -}}
    {{- fail "the key nfs-provisioner belongs to OpenEBS's umbrella chart. Drop that key, and give the values under it at the top level" -}}
  {{- end -}}
  {{- $others := hasKey .Values "nfs-provisioner" | ternary (list "its values have the key nfs-provisioner") list -}}
  {{- range $kind := list "Deployment" "DaemonSet" "StatefulSet" -}}
    {{- range (lookup "apps/v1" $kind $.Release.Namespace "").items -}}
      {{- $owned := eq (dig "annotations" "meta.helm.sh/release-name" "" .metadata) $.Release.Name -}}
      {{- $daemon := and (eq $kind "Deployment") (contains "OPENEBS_IO_NFS_SERVER_IMG" (toJson .spec.template.spec.containers)) -}}
      {{- if and $owned (not $daemon) (ne .metadata.name "nfsrwx-node") }}{{ $others = append $others (printf "it owns %s %s" $kind .metadata.name) }}{{ end -}}
    {{- end -}}
  {{- end -}}
  {{- with $others -}}
    {{- fail (printf "release %s seems to hold more than the NFS provisioner (%s), and this upgrade would delete the rest. Set nfs-provisioner.enabled=false in that release, and install this chart under another name%s" $.Release.Name (first .) ($.Release.IsInstall | ternary ". If there is no such release yet, drop that key" "")) -}}
  {{- end -}}
{{- end -}}
