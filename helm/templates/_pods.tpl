{{/* (dict "root" $ "pod" POD "selector" YAML): a pod's metadata, and the start of its spec. */}}
{{- define "livegrid.pod" -}}
metadata:
  labels: {{- merge (fromYaml .selector) (.pod.labels | default dict) | toYaml | nindent 4 }}
  {{- with .pod.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- include "livegrid.podSpec" . | nindent 2 }}
  {{- if not (hasKey .pod "topologySpreadConstraints") }}
  topologySpreadConstraints:
    {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
    - topologyKey: {{ . }}
      maxSkew: 1
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels: {{- $.selector | nindent 10 }}
    {{- end }}
  {{- end }}
  {{- /* A host without a zone label gets no score for either constraint, so hosts are said twice. */}}
  {{- if not (hasKey .pod "affinity") }}
  affinity:
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 100
          podAffinityTerm:
            topologyKey: kubernetes.io/hostname
            labelSelector:
              matchLabels: {{- .selector | nindent 16 }}
  {{- end }}
{{- end }}

{{/* (dict "root" $ "pod" POD) */}}
{{- define "livegrid.podSpec" -}}
{{- $values := .root.Values -}}
automountServiceAccountToken: false
{{- /* A Service's variables could pass for flags, which are read from LIVEGRID_* and ETCD_*. */}}
enableServiceLinks: false
securityContext: {{- toYaml $values.podSecurityContext | nindent 2 }}
{{- with $values.serviceAccountName }}
serviceAccountName: {{ quote . }}
{{- end }}
{{- with $values.imagePullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- with omit .pod "labels" "annotations" }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{- define "livegrid.confined" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
terminationMessagePolicy: FallbackToLogsOnError
{{- end }}

{{/* (list $ RESOURCES) */}}
{{- define "livegrid.container" -}}
{{ include "livegrid.image" (list (first .) (first .).Values.image) }}
{{ include "livegrid.confined" . }}
resources: {{- toYaml (last .) | nindent 2 }}
{{- end }}

{{- define "livegrid.smallResources" -}}
requests: {cpu: 10m, memory: 32Mi}
limits: {memory: 128Mi}
{{- end }}

{{/* A user's text as an argument, in which Kubernetes would expand $(NAME). */}}
{{- define "livegrid.literal" -}}
{{ replace "$" "$$" . | toJson }}
{{- end }}

{{/*
(list PORT SCHEME). Only readiness depends on etcd or on other pods, so their loss restarts nothing.
Startup: the plugins and keys are loaded, and the port is open. Liveness: its loops run.
It ends inside readinessProbe, to which a caller may add.
*/}}
{{- define "livegrid.probes" -}}
startupProbe:
  tcpSocket: {port: {{ first . }}}
  periodSeconds: 2
  failureThreshold: 150
livenessProbe:
  httpGet: {path: /healthz, port: {{ first . }}, scheme: {{ last . }}}
  periodSeconds: 10
  timeoutSeconds: 5
  failureThreshold: 6
readinessProbe:
  httpGet: {path: /readyz, port: {{ first . }}, scheme: {{ last . }}}
  periodSeconds: 2
  timeoutSeconds: 2
  failureThreshold: 3
{{- end }}

{{/* Of a `storage` in the values. */}}
{{- define "livegrid.claim" -}}
accessModes: [ReadWriteOnce]
{{- with .className }}
storageClassName: {{ quote . }}
{{- end }}
resources:
  requests:
    storage: {{ toJson .size }}
{{- end }}

{{/* (list $ SUFFIX COMPONENT SELECTOR) */}}
{{- define "livegrid.budget" -}}
{{- $ := first . -}}
{{- if $.Values.podDisruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "livegrid.metadata" (list $ (index . 2) (index . 1)) | nindent 2 }}
spec:
  maxUnavailable: 1
  {{- /* A node or a member of etcd that is not ready may still be needed for a quorum. */}}
  {{- if has (index . 2) (list "gateway" "processor") }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  {{- end }}
  selector:
    matchLabels: {{- last . | nindent 6 }}
{{- end }}
{{- end }}
