{{/*
At most 44 characters, since a StatefulSet's or a CronJob's name has 52. A name that had to be
changed ends in a hash, so that two releases do not come to share it.
*/}}
{{- define "livegrid.name" -}}
{{- $name := .Release.Name -}}
{{- if not (contains "livegrid" $name) }}{{ $name = printf "%s-livegrid" $name }}{{ end -}}
{{- if or (gt (len $name) 44) (not (regexMatch "^[a-z][-a-z0-9]*$" $name)) -}}
  {{- $stem := regexReplaceAll "^([0-9])" (replace "." "-" $name) "r${1}" | trunc 37 -}}
  {{- $name = printf "%s-%s" (trimAll "-" $stem) (sha256sum $name | trunc 6) -}}
{{- end -}}
{{- .Values.fullnameOverride | default $name -}}
{{- end }}

{{/* (list $ SERVICE) */}}
{{- define "livegrid.host" -}}
{{- $ := first . -}}
{{ include "livegrid.name" $ }}-{{ last . }}.{{ $.Release.Namespace }}.svc.{{ $.Values.clusterDomain }}
{{- end }}

{{- define "livegrid.releaseSelector" -}}
app.kubernetes.io/name: livegrid
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* (list $ COMPONENT) */}}
{{- define "livegrid.selector" -}}
{{ include "livegrid.releaseSelector" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* (list $ COMPONENT SUFFIX [LABELS]). Pods get no version label, which would restart them. */}}
{{- define "livegrid.metadata" -}}
{{- $ := first . -}}
{{- $labels := include "livegrid.selector" (slice . 0 2) | fromYaml -}}
{{- $_ := set $labels "app.kubernetes.io/version" $.Chart.AppVersion -}}
{{- $_ = set $labels "app.kubernetes.io/managed-by" $.Release.Service -}}
{{- $_ = set $labels "helm.sh/chart" (printf "livegrid-%s" $.Chart.Version | replace "+" "_") -}}
{{- if eq (len .) 4 }}{{ $labels = merge $labels (last .) }}{{ end -}}
name: {{ include "livegrid.name" $ }}-{{ index . 2 }}
namespace: {{ $.Release.Namespace | quote }}
labels: {{- toYaml $labels | nindent 2 }}
{{- end }}

{{/* (list $ IMAGE) */}}
{{- define "livegrid.image" -}}
{{- $image := last . -}}
{{- $version := printf ":%s" ($image.tag | default (first .).Chart.AppVersion) -}}
{{- if $image.digest }}{{ $version = printf "@%s" $image.digest }}{{ end -}}
image: {{ print $image.repository $version | quote }}
imagePullPolicy: {{ $image.pullPolicy }}
{{- end }}

{{/* The names of the bundled etcd's members, with spaces between them. */}}
{{- define "livegrid.etcdMembers" -}}
{{- range until (int .Values.etcd.count) }}{{ if . }} {{ end }}{{ include "livegrid.name" $ }}-etcd-{{ . }}{{ end -}}
{{- end }}

{{- define "livegrid.accessSecret" -}}
{{ .Values.access.existingSecret | default (printf "%s-access" (include "livegrid.name" .)) }}
{{- end }}

{{/* (list $ LINK) */}}
{{- define "livegrid.tlsSecret" -}}
{{- $ := first . -}}
{{ (get $.Values.tls (last .)).existingSecret | default (printf "%s-tls-%s" (include "livegrid.name" $) (last .)) }}
{{- end }}

{{- define "livegrid.serverName" -}}
{{ .Values.tls.clients.serverName | default (include "livegrid.host" (list . "gateway")) }}
{{- end }}

{{/* The alerts and the dashboard expect one job for a grid, whose name starts with "livegrid". */}}
{{- define "livegrid.prometheusJob" -}}
livegrid/{{ .Release.Namespace }}/{{ .Release.Name }}
{{- end }}
