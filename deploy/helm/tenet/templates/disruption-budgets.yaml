{{- range $name, $role := .Values.roles }}
{{- if and $role.replicas (gt (max $role.replicas $role.maxReplicas) 1) }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "tenet.metadata" (list $ $name) | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "tenet.selector" (list $ $name) | nindent 6 }}
{{- end }}
{{- end }}
