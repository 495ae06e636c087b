{{- range $name, $service := .Values.services }}
{{- if dig "autoscaling" "enabled" false $service }}
{{- $it := dict "root" $ "name" $name }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "octavo.metadata" $it | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "octavo.name" $it }}}
  minReplicas: {{ $service.replicas }}
  maxReplicas: {{ $service.autoscaling.maxReplicas }}
  metrics:
    {{- if eq $name "pipeline" }}
    # One command starts a whole book, so consumer lag says nothing about the work that is waiting.
    - type: External
      external:
        metric: {name: octavo_pages_waiting}
        target: {type: AverageValue, averageValue: {{ $service.autoscaling.target | int | quote }}}
    {{- else }}
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ $service.autoscaling.target }}}
    {{- end }}
{{- end }}
{{- end }}
