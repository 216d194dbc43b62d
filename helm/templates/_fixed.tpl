{{/* The values that each StatefulSet records, and that an upgrade may not change. */}}

{{- define "livegrid.fixed.node" -}}
grid.partitions: "{{ int .Values.grid.partitions }}"
grid.replicas: "{{ int .Values.grid.replicas }}"
grid.minInSync: "{{ int .Values.grid.minInSync }}"
node.storage.size: "{{ include "livegrid.bytes" .Values.node.storage.size }}"
node.storage.className: {{ quote .Values.node.storage.className }}
access.enabled: "{{ .Values.access.enabled }}"
tls.cluster.enabled: "{{ .Values.tls.cluster.enabled }}"
etcd.prefix: {{ toJson .Values.etcd.prefix }}
etcd.endpoints: {{ ternary "bundled" "external" (empty .Values.etcd.endpoints) }}
{{- end }}

{{- define "livegrid.fixed.etcd" -}}
etcd.count: "{{ int .Values.etcd.count }}"
etcd.storage.size: "{{ include "livegrid.bytes" .Values.etcd.storage.size }}"
etcd.storage.className: {{ quote .Values.etcd.storage.className }}
tls.etcd.enabled: "{{ .Values.tls.etcd.enabled }}"
clusterDomain: {{ quote .Values.clusterDomain }}
{{- end }}
