{{- /* What the schema cannot say: values that contradict each other, or the running release. */ -}}
{{- $v := .Values -}}

{{- $replicas := int $v.grid.replicas -}}
{{- if lt (int $v.node.count) $replicas -}}
  {{- fail (printf "node.count is %d, but grid.replicas needs %d nodes" (int $v.node.count) $replicas) -}}
{{- end -}}
{{- if gt (int $v.grid.minInSync) (max 1 (sub $replicas 1)) -}}
  {{- fail (printf "grid.minInSync is %d, but must be below grid.replicas (%d), or every restart of a node stops writes" (int $v.grid.minInSync) $replicas) -}}
{{- end -}}
{{- if ge (include "livegrid.bytes" $v.node.journalSize | int64) (include "livegrid.bytes" $v.node.storage.size | int64) -}}
  {{- fail (printf "node.journalSize (%v) does not fit in node.storage.size (%v)" $v.node.journalSize $v.node.storage.size) -}}
{{- end -}}
{{- range $key := list "journalSize" "moveRate" -}}
  {{- if lt (include "livegrid.bytes" (get $v.node $key) | int64) 1048576 -}}
    {{- fail (printf "node.%s is %v, which is less than 1Mi" $key (get $v.node $key)) -}}
  {{- end -}}
{{- end -}}

{{- $resources := dict "node" $v.node.resources "gateway" $v.gateway.resources "etcd" $v.etcd.resources
      "jobs" $v.jobs.resources "processorDefaults" $v.processorDefaults.resources -}}
{{- range $i, $processor := $v.processors -}}
  {{- $_ := set $resources (printf "processors[%d]" $i) ($processor.resources | default dict) -}}
{{- end -}}
{{- range $role, $given := $resources -}}
  {{- with dig "limits" "memory" "" $given -}}
    {{- $limit := include "livegrid.bytes" . | int64 -}}
    {{- if lt $limit 67108864 -}}
      {{- fail (printf "%s.resources.limits.memory is %v, which is less than 64Mi" $role .) -}}
    {{- end -}}
    {{- if gt (include "livegrid.bytes" (dig "requests" "memory" 0 $given) | int64) $limit -}}
      {{- fail (printf "%s.resources.requests.memory is above %s.resources.limits.memory (%v)" $role $role .) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{- with $v.gateway -}}
  {{- if lt (int .terminationGracePeriodSeconds) (add .shutdownDelaySeconds 5) -}}
    {{- fail "gateway.terminationGracePeriodSeconds must be at least 5 more than gateway.shutdownDelaySeconds" -}}
  {{- end -}}
  {{- if and .autoscaling.enabled (gt (int .autoscaling.min) (int .autoscaling.max)) -}}
    {{- fail "gateway.autoscaling.min is above gateway.autoscaling.max" -}}
  {{- end -}}
  {{- if and .autoscaling.enabled (not (dig "requests" "cpu" "" .resources)) -}}
    {{- fail "gateway.autoscaling needs gateway.resources.requests.cpu" -}}
  {{- end -}}
{{- end -}}
{{- range $port, $ingress := $v.ingress -}}
  {{- if and $ingress.enabled (not $ingress.host) -}}
    {{- fail (printf "ingress.%s.host is needed" $port) -}}
  {{- end -}}
{{- end -}}
{{- if and $v.ingress.grpc.enabled $v.ingress.http.enabled (eq $v.ingress.grpc.host $v.ingress.http.host) -}}
  {{- fail "ingress.grpc.host and ingress.http.host must differ" -}}
{{- end -}}

{{- with $v.access -}}
  {{- range $key, $value := omit . "enabled" -}}
    {{- if and $value (not $v.access.enabled) -}}
      {{- fail (printf "access.%s would not be enforced, since access.enabled is false" $key) -}}
    {{- end -}}
  {{- end -}}
  {{- if hasKey .roles "admin" -}}
    {{- fail "access.roles.admin is the chart's own; choose another name" -}}
  {{- end -}}
  {{- if and .jwks (not .tokenSecret) -}}
    {{- fail "access.jwks needs access.tokenSecret, since processors and jobs cannot sign your issuer's tokens" -}}
  {{- end -}}
{{- end -}}
{{- range $link, $tls := $v.tls -}}
  {{- if and (or $tls.existingSecret $tls.issuerRef) (not $tls.enabled) -}}
    {{- fail (printf "tls.%s has a certificate, but tls.%s.enabled is false" $link $link) -}}
  {{- end -}}
{{- end -}}
{{- with $v.tls.clients -}}
  {{- if and .existingSecret (or .issuerRef .dnsNames) -}}
    {{- fail "tls.clients.existingSecret leaves no use for tls.clients.issuerRef or tls.clients.dnsNames" -}}
  {{- end -}}
  {{- if and .publicCa (not (and .serverName (or .existingSecret .issuerRef))) -}}
    {{- fail "tls.clients.publicCa needs tls.clients.serverName, and an existingSecret or an issuerRef" -}}
  {{- end -}}
{{- end -}}
{{- if and $v.etcd.endpoints $v.tls.etcd.enabled (not $v.tls.etcd.existingSecret) -}}
  {{- fail "tls.etcd.existingSecret is needed with etcd.endpoints, since your etcd must trust the certificate" -}}
{{- end -}}

{{- $plugins := list "views" "statistics" "matcher" -}}
{{- range $i, $plugin := $v.plugins -}}
  {{- if has (replace "_" "-" .name) (replace "_" "-" (join " " $plugins) | splitList " ") -}}
    {{- fail (printf "plugins[%d].name: there already is a plugin %q" $i .name) -}}
  {{- end -}}
  {{- $plugins = append $plugins .name -}}
{{- end -}}
{{- $names := list -}}
{{- range $i, $processor := $v.processors -}}
  {{- if has .name $names -}}
    {{- fail (printf "processors[%d].name: there already is a processor %q" $i .name) -}}
  {{- end -}}
  {{- $names = append $names .name -}}
  {{- if not (has (.plugin | default .name) $plugins) -}}
    {{- fail (printf "processors[%d].plugin: %q is none of %s; add it to plugins" $i (.plugin | default .name) (join ", " $plugins)) -}}
  {{- end -}}
  {{- if and .role (not (include "livegrid.signs" $)) -}}
    {{- fail (printf "processors[%d].role needs access.enabled, and no access.tokenSecret" $i) -}}
  {{- end -}}
  {{- if and .role (ne .role "admin") (not (hasKey $v.access.roles .role)) -}}
    {{- fail (printf "processors[%d].role: %q is not in access.roles" $i .role) -}}
  {{- end -}}
{{- end -}}

{{- if and $v.monitoring.alerts.enabled (not $v.monitoring.serviceMonitor.enabled) -}}
  {{- fail "monitoring.alerts.enabled needs monitoring.serviceMonitor.enabled, whose job the rules select" -}}
{{- end -}}

{{- range $role := list "node" "etcd" -}}
  {{- $running := lookup "apps/v1" "StatefulSet" $.Release.Namespace (printf "%s-%s" (include "livegrid.name" $) $role) -}}
  {{- $wanted := include (print "livegrid.fixed." $role) $ | fromYaml -}}
  {{- range $key, $was := dig "metadata" "annotations" "livegrid/fixed" "{}" $running | fromJson -}}
    {{- if and (hasKey $wanted $key) (ne $was (get $wanted $key)) -}}
      {{- fail (printf "%s cannot change from %q to %q in an upgrade; see \"Fixed values\" in docs/kubernetes.md" $key $was (get $wanted $key)) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{- /* No hook runs at an install, though it takes up the volumes of an earlier release. */ -}}
{{- $nodes := print (include "livegrid.name" .) "-node" -}}
{{- $claim := printf "data-%s-%d" $nodes (int $v.node.count) -}}
{{- if and (lookup "v1" "PersistentVolumeClaim" .Release.Namespace $claim) (not (lookup "apps/v1" "StatefulSet" .Release.Namespace $nodes)) -}}
  {{- fail (printf "node.count=%d leaves out the claim %s of an earlier release; install with that release's count and then lower it, or delete the claim if its node was drained" (int $v.node.count) $claim) -}}
{{- end -}}
