{{- if not .Values.existingSecret }}
{{- range $name := list "secrets" "migration" }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "benthoscope.metadata" (dict "root" $ "name" $name) | nindent 2 }}
  {{- if eq $name "migration" }}
  # The migration runs before the release's own Secret is made or changed.
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-weight: "-1"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
  {{- end }}
stringData:
  {{- range $key, $value := $.Values.secrets }}
  {{ $key }}: {{ required (printf "Set existingSecret, or secrets.%s" $key) $value | quote }}
  {{- end }}
{{- end }}
{{- end }}
