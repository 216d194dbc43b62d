{{- $gateway := .Values.gateway -}}
{{- $selector := include "livegrid.selector" (list . "gateway") -}}
{{- $links := list . (list "clients" "cluster" "etcd") -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "livegrid.metadata" (list . "gateway" "gateway") | nindent 2 }}
spec:
  {{- if not $gateway.autoscaling.enabled }}
  replicas: {{ int $gateway.count }}
  {{- end }}
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  template:
    {{- include "livegrid.pod" (dict "root" . "pod" $gateway.pod "selector" $selector) | nindent 4 }}
      terminationGracePeriodSeconds: {{ int $gateway.terminationGracePeriodSeconds }}
      {{- with include "livegrid.fetchPlugins" (list . (include "livegrid.functions" . | fromJsonArray)) }}
      initContainers: {{- trim . | nindent 8 }}
      {{- end }}
      containers:
        - name: gateway
          {{- include "livegrid.container" (list . $gateway.resources) | nindent 10 }}
          args:
            - gateway
            - --advertise=$(POD_NAME)
            - --listen=0.0.0.0:7400
            - --http=0.0.0.0:7480
            - --loops={{ int $gateway.loops }}
            {{- if .Values.tls.clients.enabled }}
            - --tls-cert=/etc/livegrid/clients/tls.crt
            - --tls-key=/etc/livegrid/clients/tls.key
            {{- end }}
            {{- range $gateway.allowOrigins }}
            - {{ include "livegrid.literal" (print "--allow-origin=" .) }}
            {{- end }}
            {{- with .Values.ingress.http }}
            {{- if .enabled }}
            - --allow-origin={{ if .tlsSecret }}https{{ else }}http{{ end }}://{{ .host }}
            {{- end }}
            {{- end }}
            {{- include "livegrid.serverArgs" (list . $gateway) | nindent 12 }}
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            {{- include "livegrid.serverEnv" . | nindent 12 }}
          ports:
            - {name: grpc, containerPort: 7400}
            - {name: http, containerPort: 7480}
          {{- include "livegrid.probes" (list "http" (ternary "HTTPS" "HTTP" .Values.tls.clients.enabled)) | nindent 10 }}
          {{- if $gateway.shutdownDelaySeconds }}
          lifecycle:
            preStop:
              exec: {command: [sleep, "{{ int $gateway.shutdownDelaySeconds }}"]}
          {{- end }}
          volumeMounts: {{- include "livegrid.serverMounts" $links | trim | nindent 12 }}
      volumes: {{- include "livegrid.serverVolumes" $links | trim | nindent 8 }}
{{- include "livegrid.budget" (list . "gateway" "gateway" $selector) }}
