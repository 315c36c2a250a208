{{- range $name, $kind := include "tenet.roles" . | fromYaml }}
{{- if and $kind.port (index $.Values.roles $name).replicas }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "tenet.metadata" (list $ $name) | nindent 2 }}
spec:
  selector:
    {{- include "tenet.selector" (list $ $name) | nindent 4 }}
  ports:
    - { name: {{ $name }}, port: {{ $kind.port }}, targetPort: {{ $name }}, appProtocol: {{ $kind.protocol }} }
{{- end }}
{{- end }}
