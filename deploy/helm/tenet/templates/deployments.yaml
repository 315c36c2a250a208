{{- $needed := include "tenet.connections" . | int }}
{{- if and .Values.databaseConnections (gt $needed (int .Values.databaseConnections)) }}
{{- fail (printf "These roles need up to %d connections. Raise PostgreSQL's max_connections and databaseConnections, or lower the replicas." $needed) }}
{{- end }}
{{- range $name, $kind := include "tenet.roles" . | fromYaml }}
{{- $role := index $.Values.roles $name }}
{{- if $role.replicas }}
{{- $selector := include "tenet.selector" (list $ $name) }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "tenet.metadata" (list $ $name) | nindent 2 }}
spec:
  {{- if not $role.maxReplicas }}
  replicas: {{ $role.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  selector:
    matchLabels:
      {{- $selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- $selector | nindent 8 }}
      annotations: {{ toJson $.Values.podAnnotations }}
    spec:
      {{- include "tenet.pod" $ | nindent 6 }}
      serviceAccountName: {{ include "tenet.name" $ }}-pods
      terminationGracePeriodSeconds: {{ if $kind.port }}80{{ else }}75{{ end }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- $selector | nindent 14 }}
      containers:
        - args: {{ toJson $kind.args }}
          resources: {{ toJson $role.resources }}
          {{- include "tenet.container" $ | nindent 10 }}
          {{- if $kind.port }}
          ports:
            - { name: {{ $name }}, containerPort: {{ $kind.port }} }
          {{- include (printf "tenet.probes.%s" $name) $ | nindent 10 }}
          lifecycle:
            # Requests still arrive until every proxy has heard that the pod is leaving.
            preStop:
              exec: { command: [sleep, "5"] }
          {{- else }}
          {{- include "tenet.probes.alive" $ | nindent 10 }}
          {{- end }}
{{- end }}
{{- end }}
