{{- range $name, $role := .Values.roles }}
{{- if and $role.replicas $role.maxReplicas }}
{{- if lt (int $role.maxReplicas) (int $role.replicas) }}
{{- fail (printf "roles.%s.maxReplicas must not be below its replicas." $name) }}
{{- end }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "tenet.metadata" (list $ $name) | nindent 2 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ include "tenet.name" $ }}-{{ $name }} }
  minReplicas: {{ $role.replicas }}
  maxReplicas: {{ $role.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: {{ $.Values.targetCpuPercent }} }
{{- end }}
{{- end }}
