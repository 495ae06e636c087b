{{/* Most of these take a dict of `root` (the chart's context) and `name` (a service, or "migrate"). */}}

{{- define "octavo.name" -}}
{{ .root.Release.Name | trunc 50 | trimSuffix "-" }}-{{ .name }}
{{- end }}

{{- define "octavo.selector" -}}
app.kubernetes.io/name: octavo
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
app.kubernetes.io/component: {{ .name }}
{{- end }}

{{- define "octavo.metadata" -}}
name: {{ include "octavo.name" . }}
labels:
  {{- include "octavo.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .root.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .root.Release.Service }}
{{- end }}

{{- define "octavo.pod" -}}
{{- $values := .root.Values -}}
automountServiceAccountToken: false
# Kubernetes would add variables such as OCTAVO_API_PORT, which could be taken for settings.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  seccompProfile: {type: RuntimeDefault}
imagePullSecrets: {{ toJson $values.image.pullSecrets }}
nodeSelector: {{ toJson $values.nodeSelector }}
tolerations: {{ toJson $values.tolerations }}
volumes:
  - name: tmp
    emptyDir: {sizeLimit: {{ $values.scratchSize }}}
  {{- with $values.certificates.secret }}
  - name: certificates
    secret: {secretName: {{ quote . }}, defaultMode: 0440}
  {{- end }}
{{- end }}

{{/* Also takes `service`: that service's values. */}}
{{- define "octavo.container" -}}
{{- $values := .root.Values -}}
name: {{ .name }}
image: "{{ $values.image.repository }}:{{ $values.image.tag | default .root.Chart.AppVersion }}"
imagePullPolicy: {{ $values.image.pullPolicy }}
resources: {{ toJson .service.resources }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
volumeMounts:
  - {name: tmp, mountPath: /tmp}
  {{- if $values.certificates.secret }}
  - {name: certificates, mountPath: /etc/octavo/certificates, readOnly: true}
  {{- end }}
env:
  {{- $fixed := dict "OCTAVO_HOST" "0.0.0.0" "OCTAVO_PORT" "8000" }}
  {{- $settings := mergeOverwrite (deepCopy $values.settings) (.service.settings | default dict) $fixed }}
  {{- range $setting, $value := $settings }}
  {{- /* toJson, because Helm would print a million as 1e+06. */}}
  - {name: {{ $setting }}, value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}}
  {{- end }}
  - name: OCTAVO_DATABASE_URL
    valueFrom:
      secretKeyRef: {name: {{ quote $values.secrets.database }}, key: {{ .name }}}
  {{- range concat $values.secrets.shared (.service.secrets | default list) }}
  - name: {{ . }}
    valueFrom:
      secretKeyRef: {name: {{ quote $values.secrets.keys }}, key: {{ . }}, optional: {{ not (has . $values.secrets.required) }}}
  {{- end }}
{{- end }}
