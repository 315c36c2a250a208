apiVersion: batch/v1
kind: Job
metadata:
  {{- include "tenet.metadata" (list . "migrate") | nindent 2 }}
  annotations:
    # It runs before the release's own resources exist, so it names none. A failed one stays, with its log.
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 2
  template:
    metadata:
      labels:
        {{- include "tenet.selector" (list . "migrate") | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      {{- include "tenet.pod" . | nindent 6 }}
      restartPolicy: Never
      containers:
        - args: [migrate]
          resources: {{ toJson .Values.migration.resources }}
          {{- include "tenet.container" . | nindent 10 }}
