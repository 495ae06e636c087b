{{- $it := dict "root" . "name" "migrate" "service" .Values.migrate }}
# Runs before any pod changes, in one transaction. If it fails, the release that is running is left as it was.
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "octavo.metadata" $it | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 3
  activeDeadlineSeconds: {{ .Values.migrate.deadlineSeconds }}
  template:
    metadata:
      labels:
        {{- include "octavo.selector" $it | nindent 8 }}
    spec:
      {{- include "octavo.pod" $it | nindent 6 }}
      restartPolicy: Never
      containers:
        - {{ include "octavo.container" $it | indent 10 | trim }}
          args: [octavo, migrate]
