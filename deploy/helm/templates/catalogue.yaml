{{- $settings := merge (deepCopy (dig "pipeline" "settings" dict .Values.services)) .Values.settings }}
{{- $worker := dig "worker" "enabled" false .Values.services }}
{{- if not (or .Values.catalogue $worker $settings.OCTAVO_RUNPOD_URL $settings.OCTAVO_LLM_URL $settings.OCTAVO_CATALOGUE) }}
{{- fail "There is no engine. Give a catalogue (--set-file catalogue=FILE), or set settings.OCTAVO_RUNPOD_URL or settings.OCTAVO_LLM_URL." }}
{{- end }}
{{- with .Values.catalogue }}
{{- $catalogue := fromToml . }}
{{- with $catalogue.Error }}
{{- fail (printf "The catalogue is not TOML. Give its text, as with --set-file catalogue=FILE. %s" .) }}
{{- end }}
{{- range $name, $engine := $catalogue.engines }}
{{- if and (eq (toString $engine.kind) "local") (not (or $worker $engine.url $settings.OCTAVO_WORKER_URL)) }}
{{- fail (printf "The catalogue's engine %s is of the kind local. Set services.worker.enabled." $name) }}
{{- end }}
{{- with $engine.api_key_env }}
{{- if not (regexMatch "^[A-Za-z_]\\w*$" .) }}
{{- fail (printf "The api_key_env of the catalogue's engine %s must be the name of a variable, and not the key itself." $name) }}
{{- else if hasKey $settings . }}
{{- fail (printf "%s is an engine's key. Move it from settings to the Secret %s." . $.Values.secrets.keys) }}
{{- end }}
{{- end }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "octavo.metadata" (dict "root" $ "name" (include "octavo.catalogue" $)) | nindent 2 }}
immutable: true
data:
  catalogue.toml: {{ toJson . }}
{{- end }}
