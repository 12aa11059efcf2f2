{{- if not .Values.existingSecret }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "benthoscope.metadata" (dict "root" . "name" "secrets") | nindent 2 }}
stringData:
  {{- range $key, $value := .Values.secrets }}
  {{ $key }}: {{ required (printf "Set existingSecret, or secrets.%s" $key) $value | quote }}
  {{- end }}
{{- end }}
