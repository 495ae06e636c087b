{{- range $name, $service := .Values.services }}
{{- if dig "enabled" true $service }}
{{- $it := dict "root" $ "name" $name "service" $service }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "octavo.metadata" $it | nindent 2 }}
spec:
  {{- if eq $name "worker" }}
  # Its jobs are in its memory, so a second pod would answer polls for them with a 404.
  replicas: 1
  strategy: {type: Recreate}
  {{- else }}
  {{- if not (dig "autoscaling" "enabled" false $service) }}
  replicas: {{ $service.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  {{- end }}
  selector:
    matchLabels:
      {{- include "octavo.selector" $it | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "octavo.selector" $it | nindent 8 }}
      annotations: {{ toJson $.Values.podAnnotations }}
    spec:
      {{- include "octavo.pod" $it | nindent 6 }}
      serviceAccountName: {{ include "octavo.name" $it }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "octavo.selector" $it | nindent 14 }}
      containers:
        - {{ include "octavo.container" $it | indent 10 | trim }}
          # Not `command`, which would replace the image's init: that reaps the children of a parser that was killed.
          args: [octavo, serve, {{ $name }}]
          ports:
            - {name: http, containerPort: 8000}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          # Fails when a consumer or another loop is stuck. An outage of PostgreSQL or Kafka restarts nothing.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          {{- if eq $name "api" }}
          # Go on answering until the ingress has heard that this pod is leaving.
          lifecycle:
            preStop:
              exec: {command: [sleep, "5"]}
          {{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "octavo.metadata" $it | nindent 2 }}
  annotations: {{ toJson ($service.serviceAccountAnnotations | default dict) }}
automountServiceAccountToken: false
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "octavo.metadata" $it | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "octavo.selector" $it | nindent 6 }}
{{- end }}
{{- end }}
