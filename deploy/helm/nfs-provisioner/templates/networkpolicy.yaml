{{- include "nfsrwx.readValues" . -}}
{{- $policy := .Values.networkPolicy | default dict -}}
{{- if $policy.enabled -}}
{{- if not $policy.nodeCIDRs }}{{ fail "networkPolicy.nodeCIDRs is empty, so no other node could mount. List the networks from which your nodes reach pods" }}{{ end -}}
{{- range include "nfsrwx.allServerNamespaces" . | splitList "\n" }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ printf "%s-servers" (include "nfsrwx.fullname" $) | quote }}
  {{- include "nfsrwx.metadata" (list $ .) | trim | nindent 2 }}
spec:
  podSelector:
    matchExpressions: [{key: openebs.io/nfs-server, operator: Exists}]
  policyTypes: [Ingress, Egress]
  ingress:
    # NFS for the kubelet and for the node plugin; the status; nodes' proofs.
    - ports: [{port: 2049}, {port: 20490}, {port: 9501}, {port: 9502}]
      from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: {{ $.Release.Namespace | quote }}}
          podSelector:
            matchLabels: {{- include "nfsrwx.selector" $ | nindent 14 }}
        {{- range $policy.nodeCIDRs }}
        - ipBlock: {cidr: {{ . | quote }}}
        {{- end }}
{{- end }}
{{- end }}
