{{- include "nfsrwx.readValues" . -}}
{{- $daemon := .Values.nfsProvisioner -}}
{{- if $daemon.enabled -}}
{{- $elects := not (has (toString $daemon.enableLeaderElection | trim | lower) (list "n" "no" "false")) -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "nfsrwx.fullname" . | quote }}
  {{- include "nfsrwx.metadata" (list . .Release.Namespace) | trim | nindent 2 }}
spec:
  replicas: {{ ternary (dig "replicas" 2 $daemon) 1 $elects }}
  # Two versions never run together, and no server depends on the daemon.
  strategy:
    type: Recreate
  selector:
    matchLabels: {{- include "nfsrwx.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "nfsrwx.labels" . | fromYaml) ($daemon.podLabels | default dict) | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ include "nfsrwx.serviceAccount" . | quote }}
      {{- with $daemon.priorityClassName | default (include "nfsrwx.priorityClass" .) }}
      priorityClassName: {{ . | quote }}
      {{- end }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- $given := .Values.podSecurityContext | default dict }}
      {{- $security := dict "runAsNonRoot" (ne (toString $given.runAsUser) "0") "seccompProfile" (dict "type" "RuntimeDefault") }}
      {{- range $key, $value := $given }}{{ $_ := set $security $key $value }}{{ end }}
      securityContext: {{- toYaml $security | nindent 8 }}
      nodeSelector: {{- mergeOverwrite (dict "kubernetes.io/os" "linux") ($daemon.nodeSelector | default dict) | toYaml | nindent 8 }}
      {{- $tolerations := $daemon.tolerations | default list }}
      {{- /* Replicas that start while one node is ready share it, and no server fails over until they leave. The user's tolerations come first, as the first match counts. */}}
      {{- if $elects }}
      {{- range list "not-ready" "unreachable" }}
      {{- $tolerations = append $tolerations (dict "key" (print "node.kubernetes.io/" .) "operator" "Exists" "effect" "NoExecute" "tolerationSeconds" 5) }}
      {{- end }}
      {{- end }}
      {{- with $tolerations }}
      tolerations: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with $daemon.affinity }}
      affinity: {{- toYaml . | nindent 8 }}
      {{- end }}
      # Unlike anti-affinity, this parts the replicas where it can and still runs both on a single node.
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
          labelSelector:
            matchLabels: {{- include "nfsrwx.selector" . | nindent 14 }}
      containers:
        - name: {{ ternary "openebs-provisioner-nfs" (include "nfsrwx.fullname" .) (not (empty .Values.plainManifests)) | quote }}
          image: {{ include "nfsrwx.image" (list . "image") | quote }}
          imagePullPolicy: {{ $daemon.image.pullPolicy | default "IfNotPresent" }}
          env:
            - name: OPENEBS_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: LEADER_ELECTION_ENABLED
              value: {{ $elects | quote }}
            - name: OPENEBS_IO_NFS_SERVER_IMG
              value: {{ include "nfsrwx.image" (list . "nfsServerAlpineImage") | quote }}
            {{- range $variable, $value := dict
              "OPENEBS_IO_NFS_SERVER_NS" $daemon.nfsServerNamespace
              "OPENEBS_IO_NFS_SERVER_NODE_AFFINITY" $daemon.nfsServerNodeAffinity
              "OPENEBS_IO_NFS_SERVER_BACKEND_PVC_TIMEOUT" $daemon.nfsBackendPvcTimeout
              "OPENEBS_IO_NFS_SERVER_GARBAGE_COLLECTION_ENABLED" $daemon.enableGarbageCollection
              "OPENEBS_IO_NFS_SERVER_ROLLOUT" $daemon.serverRollout
              "OPENEBS_IO_FENCING_DRIVERS" (join "," $daemon.fencingDrivers)
              "OPENEBS_IO_NFS_SERVER_ALLOWED_CLIENTS" (join "," .Values.nfsServer.allowedClients)
              "OPENEBS_IO_NFS_SERVER_FAILOVER" .Values.nfsServer.failover
              "OPENEBS_IO_NFS_SERVER_CLAIM_SETTINGS" .Values.nfsServer.claimSettings
              "OPENEBS_IO_NFS_SERVER_KEEP_DELETED" (toString .Values.nfsServer.keepDeleted | replace "<nil>" "")
              "OPENEBS_IO_NFS_SERVER_AUTO_CONVERT" .Values.nfsServer.autoConvert
              "OPENEBS_IO_NODE_PLUGIN_ENABLED" (include "nfsrwx.hasNodePlugin" .)
              "OPENEBS_IO_NODE_PLUGIN_NS" (without (list (include "nfsrwx.pluginNamespace" .)) (include "nfsrwx.serverNamespace" .) | join "")
              "OPENEBS_IO_LEGACY_LOCK_ENABLED" $daemon.legacyLock
              "OPENEBS_IO_NFS_SERVER_USE_CLUSTERIP" .Values.nfsServer.useClusterIP
              "OPENEBS_IO_NFS_SERVER_IMAGE_PULL_SECRET" .Values.nfsServer.imagePullSecret
              "OPENEBS_IO_NFS_SERVER_PRIORITY_CLASS" (include "nfsrwx.priorityClass" .) }}
            {{- if or $value (kindIs "bool" $value) }}
            - name: {{ $variable }}
              value: {{ $value | quote }}
            {{- end }}
            {{- end }}
          ports:
            - name: metrics
              containerPort: 9500
          readinessProbe:
            httpGet:
              path: /readyz
              port: metrics
            periodSeconds: 3
            timeoutSeconds: 30
          livenessProbe:
            httpGet:
              path: /healthz
              port: metrics
            initialDelaySeconds: {{ dig "healthCheck" "initialDelaySeconds" 10 $daemon }}
            periodSeconds: {{ dig "healthCheck" "periodSeconds" 20 $daemon }}
            timeoutSeconds: 30
            failureThreshold: 6
          {{- with $daemon.resources }}
          resources: {{- toYaml . | nindent 12 }}
          {{- end }}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
      {{- with $daemon.nfsHookConfigMap }}
          volumeMounts:
            - name: hook-config
              mountPath: /etc/nfs-provisioner
              readOnly: true
      volumes:
        - name: hook-config
          configMap:
            name: {{ . | quote }}
      {{- end }}
{{- end }}
