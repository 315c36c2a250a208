{{/* Short enough to take a role's name within 63 characters. */}}
{{- define "tenet.name" -}}
{{- contains "tenet" .Release.Name | ternary .Release.Name (printf "%s-tenet" .Release.Name) | trunc 53 | trimSuffix "-" }}
{{- end }}

{{/* This and the next take a list: the root context, and a role's name. */}}
{{- define "tenet.selector" -}}
app.kubernetes.io/name: tenet
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "tenet.metadata" -}}
name: {{ include "tenet.name" (first .) }}-{{ last . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels:
  {{- include "tenet.selector" . | nindent 2 }}
  app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end }}

{{- define "tenet.roles" -}}
web: { args: [web, --host, 0.0.0.0, --port, "8000"], port: 8000, protocol: http }
worker: { args: [worker, --queues, "turns,sends", --alive-file, /tmp/alive] }
indexer: { args: [worker, --queues, indexing, --alive-file, /tmp/alive] }
gateway: { args: [gateway, --alive-file, /tmp/alive] }
scheduler: { args: [scheduler, --alive-file, /tmp/alive] }
grpc: { args: [grpc, --host, 0.0.0.0, --port, "50051"], port: 50051, protocol: kubernetes.io/h2c }
{{- end }}

{{/*
The max_connections that the roles need at their largest, with the extra pod that each has during a rollout.
It starts from one command's 12, such as the migration's, and the 3 that PostgreSQL keeps for superusers.
*/}}
{{- define "tenet.connections" -}}
{{- $sum := 15 }}
{{- range $name, $each := dict "web" 12 "grpc" 12 "worker" 12 "indexer" 4 "gateway" 4 "scheduler" 4 }}
{{- $role := index $.Values.roles $name }}
{{- if $role.replicas }}
{{- $sum = $role.maxReplicas | default $role.replicas | add1 | mul $each | add $sum }}
{{- end }}
{{- end }}
{{- $sum }}
{{- end }}

{{/* What every pod has. It meets the "restricted" Pod Security Standard. */}}
{{- define "tenet.pod" -}}
automountServiceAccountToken: false
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
volumes:
  - name: tmp
    emptyDir: {}
  - name: home
    {{- if .Values.storage.existingClaim }}
    persistentVolumeClaim: { claimName: {{ quote .Values.storage.existingClaim }} }
    {{- else if .Values.storage.url }}
    emptyDir: {}
    {{- else }}
    {{- fail "Set storage.url or storage.existingClaim: every pod must see the same original files." }}
    {{- end }}
{{- range $field, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" }}
{{- with $value }}
{{ $field }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- end }}

{{- define "tenet.container" -}}
{{- $secret := required "Set existingSecret to a Secret with DATABASE_URL, REDIS_URL and TENET_SECRET_KEY." .Values.existingSecret }}
{{- $secretNames := list "DATABASE_URL" "REDIS_URL" "TENET_SECRET_KEY" }}
{{- $own := dict
  "TENET_PUBLIC_URL" (required "Set publicUrl, such as https://support.example.com" .Values.publicUrl)
  "TENET_STORAGE_URL" .Values.storage.url
  "FORWARDED_ALLOW_IPS" (join "," .Values.trustedProxies) }}
{{- range concat $secretNames (keys $own) }}
{{- if hasKey $.Values.settings . }}
{{- fail (printf "Remove %s from settings: the chart sets it, from existingSecret or a value of its own." .) }}
{{- end }}
{{- end -}}
name: tenet
image: {{ required "Set image to your build of deploy/Dockerfile." .Values.image | quote }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
volumeMounts:
  - { name: tmp, mountPath: /tmp }
  - { name: home, mountPath: /var/lib/tenet }
envFrom:
  - secretRef: { name: {{ quote $secret }} }
env:
  {{- /* Named, so that a pod cannot start without one and make a key or a database of its own. */}}
  {{- range $secretNames }}
  - name: {{ . }}
    valueFrom:
      secretKeyRef: { name: {{ quote $secret }}, key: {{ . }} }
  {{- end }}
  {{- range $name, $value := merge $own .Values.settings }}
  {{- /* Helm would write a large number as 1e+08, and Kubernetes would expand $(NAME) and $$. */}}
  - name: {{ quote $name }}
    value: {{ kindIs "string" $value | ternary $value (toJson $value) | replace "$" "$$" | quote }}
  {{- end }}
{{- end }}

{{/* Not /readyz: it fails while no worker runs, which would take the console away when it is needed most. */}}
{{- define "tenet.probes.web" -}}
startupProbe: { httpGet: { path: /healthz, port: web }, periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 150 }
readinessProbe: { httpGet: { path: /healthz, port: web }, periodSeconds: 10, timeoutSeconds: 5 }
livenessProbe: { httpGet: { path: /healthz, port: web }, periodSeconds: 20, timeoutSeconds: 10, failureThreshold: 6 }
{{- end }}

{{/* gRPC's health check follows /readyz, and a restart would not bring a worker back. */}}
{{- define "tenet.probes.grpc" -}}
startupProbe: { tcpSocket: { port: grpc }, periodSeconds: 2, failureThreshold: 150 }
readinessProbe: { grpc: { port: 50051 }, periodSeconds: 10, timeoutSeconds: 5 }
livenessProbe: { tcpSocket: { port: grpc }, periodSeconds: 20, failureThreshold: 6 }
{{- end }}

{{/*
A role with no port touches its file every few seconds. A worker begins once its models are loaded, and pauses
while Redis is down, so liveness waits out a short outage.
*/}}
{{- define "tenet.probes.alive" -}}
{{- $check := dict "command" (list "sh" "-c" "find /tmp/alive -mmin -1 | grep -q .") -}}
startupProbe: { exec: {{ toJson $check }}, periodSeconds: 5, timeoutSeconds: 5, failureThreshold: 120 }
livenessProbe: { exec: {{ toJson $check }}, periodSeconds: 30, timeoutSeconds: 10, failureThreshold: 10 }
{{- end }}
