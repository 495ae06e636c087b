{{- $policy := .Values.networkPolicy }}
{{- if $policy.enabled }}
{{- range $name, $service := .Values.services }}
{{- if dig "enabled" true $service }}
{{- $it := dict "root" $ "name" $name }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "octavo.metadata" $it | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "octavo.selector" $it | nindent 6 }}
  policyTypes: [Ingress, Egress]
  # Only the API and the worker take requests. The rest only give their metrics.
  ingress:
    {{- with $policy.metricsFrom }}
    - {from: {{ toJson . }}, ports: [{port: http}]}
    {{- end }}
    {{- if eq $name "api" }}
    - {from: {{ toJson $policy.apiFrom }}, ports: [{port: http}]}
    {{- else if eq $name "worker" }}
    - from:
        - podSelector:
            matchLabels:
              {{- include "octavo.selector" (dict "root" $ "name" "pipeline") | nindent 14 }}
      ports: [{port: http}]
    {{- end }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- range concat (eq $name "worker" | ternary list $policy.egress | default list) ($service.egress | default list) }}
    - {{ toJson . }}
    {{- end }}
    {{- if and (eq $name "pipeline") (dig "worker" "enabled" false $.Values.services) }}
    - to:
        - podSelector:
            matchLabels:
              {{- include "octavo.selector" (dict "root" $ "name" "worker") | nindent 14 }}
      ports: [{port: http}]
    {{- end }}
    {{- if $service.internet }}
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
        - ipBlock: {cidr: "2000::/3"}
    {{- end }}
{{- end }}
{{- end }}
{{- end }}
