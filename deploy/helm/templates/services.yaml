{{- range $name := list "api" "worker" }}
{{- if dig $name "enabled" (eq $name "api") $.Values.services }}
{{- $it := dict "root" $ "name" $name }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "octavo.metadata" $it | nindent 2 }}
spec:
  selector:
    {{- include "octavo.selector" $it | nindent 4 }}
  ports:
    - {name: http, port: 80, targetPort: http}
{{- end }}
{{- end }}
