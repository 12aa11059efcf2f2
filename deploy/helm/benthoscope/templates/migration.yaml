{{- $this := dict "root" . "name" "migration" }}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "benthoscope.metadata" $this | nindent 2 }}
  annotations:
    # A failed migration stops an upgrade before any pod changes.
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 3
  template:
    metadata:
      labels:
        {{- include "benthoscope.selector" $this | nindent 8 }}
    spec:
      {{- include "benthoscope.pod" $this | nindent 6 }}
      restartPolicy: Never
      containers:
        - name: migration
          args: [migrate]
          {{- include "benthoscope.container" $this | nindent 10 }}
          env:
            {{- include "benthoscope.env" (dict "root" . "own" (dict) "secretName" "migration" "secrets" (dict "DATABASE_URL" "databaseUrl")) | indent 12 }}
          resources: {{ toJson .Values.migration.resources }}
      volumes:
        {{- include "benthoscope.volumes" (dict "root" . "scratchSize" "100Mi") | nindent 8 }}
