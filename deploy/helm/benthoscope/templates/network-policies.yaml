{{- with .Values.networkPolicy }}
{{- if .enabled }}
{{- $policy := . }}
{{- $gateway := dict "root" $ "name" "gateway" }}
{{- $namedPort := regexFind ":[0-9]+$" $.Values.s3.endpoint | trimPrefix ":" }}
{{- $s3Port := .s3Port | default $namedPort | default ($.Values.s3.secure | ternary 443 80) | int }}
{{- range $name := append (keys $.Values.workers | sortAlpha) "gateway" }}
{{- $this := dict "root" $ "name" $name }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "benthoscope.metadata" $this | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "benthoscope.selector" $this | nindent 6 }}
  {{- if eq $name "gateway" }}
  # It may call out: a pull or a push goes to a server that a user names.
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: http}]
      from: {{ toJson $policy.gatewayFrom }}
  {{- else }}
  policyTypes: [Ingress, Egress]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - ports: [{port: {{ $s3Port }}}]
      to: {{ toJson $policy.s3To }}
  ingress:
    - ports: [{port: grpc}]
      from:
        - podSelector:
            matchLabels:
              {{- include "benthoscope.selector" $gateway | nindent 14 }}
  {{- end }}
    {{- with $policy.metricsFrom }}
    - ports: [{port: metrics}]
      from: {{ toJson . }}
    {{- end }}
{{- end }}
{{- end }}
{{- end }}
