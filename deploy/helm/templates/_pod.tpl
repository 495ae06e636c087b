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

{{/* The checksum in the ConfigMap's name replaces the pods when the catalogue changes, and the old ones keep their file. */}}
{{- define "octavo.catalogue" -}}
catalogue-{{ .Values.catalogue | sha256sum | trunc 10 }}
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
  {{- with $values.shopConfigMap }}
  - name: shop
    configMap: {name: {{ . }}}
  {{- end }}
  {{- /* The migration runs before the ConfigMap exists. */}}
  {{- if and $values.catalogue (ne .name "migrate") }}
  - name: catalogue
    configMap: {name: {{ include "octavo.name" (dict "root" .root "name" (include "octavo.catalogue" .root)) }}}
  {{- end }}
{{- end }}

{{/* Also takes `service`: that service's values. */}}
{{- define "octavo.container" -}}
{{- $values := .root.Values -}}
{{- $catalogue := and $values.catalogue (ne .name "migrate") -}}
{{- $worker := dig "worker" "enabled" false $values.services -}}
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
  {{- if $values.shopConfigMap }}
  - {name: shop, mountPath: /etc/octavo/shop, readOnly: true}
  {{- end }}
  {{- if $catalogue }}
  - {name: catalogue, mountPath: /etc/octavo/catalogue, readOnly: true}
  {{- end }}
env:
  {{- $fixed := dict "OCTAVO_HOST" "0.0.0.0" "OCTAVO_PORT" "8000" }}
  {{- if $values.shopConfigMap }}
  {{- $_ := set $fixed "OCTAVO_SHOP_FOLDER" "/etc/octavo/shop" }}
  {{- end }}
  {{- if $catalogue }}
  {{- $_ := set $fixed "OCTAVO_CATALOGUE" "/etc/octavo/catalogue/catalogue.toml" }}
  {{- end }}
  {{- if and $worker (eq .name "pipeline") }}
  {{- $_ := set $fixed "OCTAVO_WORKER_URL" (printf "http://%s/v2/local" (include "octavo.name" (dict "root" .root "name" "worker"))) }}
  {{- end }}
  {{- $settings := mergeOverwrite (deepCopy $values.settings) (.service.settings | default dict) $fixed }}
  {{- range $setting, $value := $settings }}
  {{- /* toJson, because Helm would print a million as 1e+06. */}}
  - {name: {{ $setting }}, value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}}
  {{- end }}
  {{- $secrets := .service.secrets | default list }}
  {{- $required := $values.secrets.required }}
  {{- if or $worker (and $settings.OCTAVO_RUNPOD_URL (not $catalogue)) }}
  {{- $required = append $required "OCTAVO_RUNPOD_API_KEY" }}
  {{- end }}
  {{- if and $catalogue (eq .name "pipeline") }}
  {{- range (fromToml $values.catalogue).engines }}
  {{- with .api_key_env }}
  {{- $secrets = append $secrets . }}
  {{- $required = append $required . }}
  {{- end }}
  {{- end }}
  {{- end }}
  {{- /* The worker uses neither PostgreSQL nor Kafka. */}}
  {{- if ne .name "worker" }}
  {{- $secrets = concat $values.secrets.shared $secrets }}
  - name: OCTAVO_DATABASE_URL
    valueFrom:
      secretKeyRef: {name: {{ quote $values.secrets.database }}, key: {{ .name }}}
  {{- end }}
  {{- range uniq $secrets }}
  - name: {{ quote . }}
    valueFrom:
      secretKeyRef: {name: {{ quote $values.secrets.keys }}, key: {{ quote . }}, optional: {{ not (has . $required) }}}
  {{- end }}
{{- end }}
