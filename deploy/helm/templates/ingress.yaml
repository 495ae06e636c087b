{{- $it := dict "root" . "name" "api" }}
{{- if .Values.ingress.enabled }}
{{- $url := urlParse .Values.settings.OCTAVO_PUBLIC_URL }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "octavo.metadata" $it | nindent 2 }}
  annotations: {{ toJson .Values.ingress.annotations }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .Values.ingress.tlsSecret }}
  tls:
    - {hosts: [{{ quote $url.hostname }}], secretName: {{ quote . }}}
  {{- end }}
  rules:
    - host: {{ quote $url.hostname }}
      http:
        paths:
          - path: {{ $url.path | default "/" | quote }}
            pathType: Prefix
            backend:
              service: {name: {{ include "octavo.name" $it }}, port: {name: http}}
{{- end }}
