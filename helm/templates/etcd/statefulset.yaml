{{- $etcd := .Values.etcd -}}
{{- if not $etcd.endpoints }}
{{- $selector := include "livegrid.selector" (list . "etcd") }}
{{- $domain := include "livegrid.host" (list . "etcd") }}
{{- $tls := .Values.tls.etcd.enabled }}
{{- $scheme := ternary "https" "http" $tls }}
{{- $peers := list }}
{{- range splitList " " (include "livegrid.etcdMembers" .) }}
  {{- $peers = append $peers (printf "%s=%s://%s.%s:2380" . $scheme . $domain) }}
{{- end }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "livegrid.metadata" (list . "etcd" "etcd") | nindent 2 }}
  annotations:
    livegrid/fixed: {{ include "livegrid.fixed.etcd" . | fromYaml | toJson | quote }}
spec:
  replicas: {{ int $etcd.count }}
  serviceName: {{ include "livegrid.name" . }}-etcd
  # No member is ready without a majority.
  podManagementPolicy: Parallel
  updateStrategy: {type: RollingUpdate}
  minReadySeconds: 5
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  template:
    {{- include "livegrid.pod" (dict "root" . "pod" $etcd.pod "selector" $selector) | nindent 4 }}
      terminationGracePeriodSeconds: 30
      containers:
        - name: etcd
          {{- include "livegrid.image" (list . $etcd.image) | nindent 10 }}
          {{- include "livegrid.confined" . | nindent 10 }}
          resources: {{- toYaml $etcd.resources | nindent 12 }}
          command: [etcd]
          args:
            - --name=$(POD_NAME)
            - --data-dir=/var/lib/etcd/data
            - --listen-client-urls={{ $scheme }}://0.0.0.0:2379
            - --listen-peer-urls={{ $scheme }}://0.0.0.0:2380
            - --listen-metrics-urls=http://0.0.0.0:2381
            - --advertise-client-urls={{ $scheme }}://$(POD_NAME).{{ $domain }}:2379
            - --initial-advertise-peer-urls={{ $scheme }}://$(POD_NAME).{{ $domain }}:2380
            - --initial-cluster={{ join "," $peers }}
            - --initial-cluster-token={{ $domain }}
            # Each change of the map is a whole copy, and nothing reads the old ones. By default etcd
            # keeps them all on its disk, and the last 100,000 in memory.
            - --auto-compaction-retention=5m
            - --snapshot-count=1000
            # The default in 3.5. Without it a member that comes back forces an election.
            - --pre-vote=true
            - --logger=zap
            {{- if $tls }}
            {{- range list "" "peer-" }}
            - --{{ . }}cert-file=/etc/etcd/tls/tls.crt
            - --{{ . }}key-file=/etc/etcd/tls/tls.key
            - --{{ . }}trusted-ca-file=/etc/etcd/tls/ca.crt
            - --{{ . }}client-cert-auth=true
            {{- end }}
            {{- end }}
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: ETCD_INITIAL_CLUSTER_STATE
              valueFrom:
                configMapKeyRef: {name: {{ include "livegrid.name" . }}-etcd, key: initial-cluster-state}
          ports:
            - {name: client, containerPort: 2379}
            - {name: peer, containerPort: 2380}
            - {name: health, containerPort: 2381}
          startupProbe:
            tcpSocket: {port: health}
            periodSeconds: 2
            failureThreshold: 150
          # /health fails without a majority, which a restart does not bring back.
          livenessProbe:
            httpGet: {path: /metrics, port: health}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            initialDelaySeconds: {{ int .Values.dnsCacheSeconds }}
            httpGet: {path: /health, port: health}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 3
          volumeMounts:
            - {name: data, mountPath: /var/lib/etcd}
            {{- if $tls }}
            - {name: tls, mountPath: /etc/etcd/tls, readOnly: true}
      volumes:
        - name: tls
          secret: {secretName: {{ include "livegrid.tlsSecret" (list . "etcd") | quote }}}
            {{- end }}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec: {{- include "livegrid.claim" $etcd.storage | nindent 8 }}
{{- include "livegrid.budget" (list . "etcd" "etcd" $selector) }}
{{- end }}
