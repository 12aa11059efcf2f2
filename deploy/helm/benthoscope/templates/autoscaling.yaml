{{- range $name, $spec := merge (dict "gateway" .Values.gateway) .Values.workers }}
{{- if $spec.autoscaling.enabled }}
{{- $this := dict "root" $ "name" $name }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "benthoscope.metadata" $this | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "benthoscope.name" $this }}}
  minReplicas: {{ $spec.replicas }}
  maxReplicas: {{ $spec.autoscaling.maxReplicas }}
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: {{ $spec.autoscaling.cpuPercent }}}}
    {{- range $spec.autoscaling.extraMetrics }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
{{- end }}
