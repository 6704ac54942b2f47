{{- include "nfsrwx.readValues" . -}}
{{- /* OpenShift admits a pod by its service account, and servers run under their namespace's default one. */ -}}
{{- if and (.Capabilities.APIVersions.Has "security.openshift.io/v1") (dig "securityContextConstraints" true .Values.nfsServer) }}
{{- $kernel := ne (lower (.Values.nfsStorageClass.nfsServerType | default "kernel")) "ganesha" }}
apiVersion: security.openshift.io/v1
kind: SecurityContextConstraints
metadata:
  name: {{ printf "%s-server" (include "nfsrwx.fullname" .) | quote }}
  annotations: {{- include "nfsrwx.keep" . | nindent 4 }}
allowPrivilegedContainer: {{ $kernel }}
allowPrivilegeEscalation: {{ $kernel }}
allowedCapabilities: [CHOWN, DAC_OVERRIDE, DAC_READ_SEARCH, FOWNER, FSETID, MKNOD, SETGID, SETUID, SYS_RESOURCE]
allowHostDirVolumePlugin: false
allowHostIPC: false
allowHostNetwork: false
allowHostPID: false
allowHostPorts: false
readOnlyRootFilesystem: false
runAsUser: {type: RunAsAny}
fsGroup: {type: RunAsAny}
supplementalGroups: {type: RunAsAny}
seLinuxContext: {type: {{ ternary "RunAsAny" "MustRunAs" $kernel }}}
seccompProfiles: ["*"]
volumes: [configMap, downwardAPI, persistentVolumeClaim]
users:
  {{- range include "nfsrwx.allServerNamespaces" . | splitList "\n" }}
  - {{ printf "system:serviceaccount:%s:default" . | quote }}
  {{- end }}
{{- end }}
