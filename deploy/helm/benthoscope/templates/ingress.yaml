{{- with .Values.ingress }}
{{- if .enabled }}
{{- $gateway := dict "root" $ "name" "gateway" }}
{{- $host := required "Set ingress.host" .host }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "benthoscope.metadata" $gateway | nindent 2 }}
  annotations: {{ toJson .annotations }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls:
    - hosts: [{{ quote $host }}]
      {{- with .tlsSecret }}
      secretName: {{ quote . }}
      {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend: {service: {name: {{ include "benthoscope.name" $gateway }}, port: {name: http}}}
{{- end }}
{{- end }}
