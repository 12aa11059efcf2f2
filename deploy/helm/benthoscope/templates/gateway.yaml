{{- $this := dict "root" . "name" "gateway" "spec" .Values.gateway }}
{{- $own := dict "PORT" 8642 }}
{{- range $name, $worker := .Values.workers }}
{{- $host := include "benthoscope.name" (dict "root" $ "name" $name) }}
{{- $_ := set $own (printf "%s_ADDRESS" (upper $name)) (printf "%s:%v" $host $worker.port) }}
{{- end }}
{{- $secrets := dict "TOKEN" "token" "SERVICE_TOKEN" "serviceToken" "DATABASE_URL" "databaseUrl" }}
{{ include "benthoscope.deployment" $this }}
      containers:
        - name: gateway
          args: [service, gateway]
          {{- include "benthoscope.container" $this | nindent 10 }}
            {{- range .Values.gateway.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
          env:
            {{- include "benthoscope.env" (dict "root" . "own" $own "secrets" $secrets) | indent 12 }}
          ports:
            - {name: http, containerPort: 8642}
            - {name: metrics, containerPort: 9090}
          {{- include "benthoscope.probes" . | nindent 10 }}
          # Until the ingress has stopped sending requests here.
          lifecycle: {preStop: {exec: {command: [sleep, "10"]}}}
          resources: {{ toJson .Values.gateway.resources }}
      volumes:
        {{- include "benthoscope.volumes" (dict "root" . "scratchSize" .Values.gateway.scratchSize) | nindent 8 }}
        {{- range .Values.gateway.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "benthoscope.metadata" $this | nindent 2 }}
spec:
  selector:
    {{- include "benthoscope.selector" $this | nindent 4 }}
  ports:
    - {name: http, port: 8642, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "benthoscope.metadata" $this | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "benthoscope.selector" $this | nindent 6 }}
