# docs/kubernetes.md is the manual. Sizes are Kubernetes quantities, such as 512Mi or 2G.
# "Fixed" marks what an upgrade cannot change.

image:
  # The image is in no public registry: build it, push it, and name it here.
  repository: livegrid
  # Empty means the chart's appVersion.
  tag: ""
  # sha256:..., which takes the place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
# The names of Secrets, for all images.
imagePullSecrets: []

# What every object's name begins with. Empty means RELEASE-livegrid. Fixed.
fullnameOverride: ""
clusterDomain: cluster.local
# For how long the cluster's DNS may give a restarted pod's old address, with a margin. A node or a
# member of etcd is not ready before that, so the next is not stopped while this one is out of reach.
dnsCacheSeconds: 35
# An existing account for all pods. None of them calls Kubernetes or mounts its token.
serviceAccountName: ""
# text or json.
logFormat: json
# For all pods. Where the platform assigns ids, as OpenShift does, set the three to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}

# The first node stores these, so they are fixed.
grid:
  # Choose several for each node that you may ever have.
  partitions: 16
  replicas: 3
  # Below replicas, so that writes go on while a node restarts. Both may be 1, for a trial.
  minInSync: 2

access:
  # false lets whoever reaches a gateway do everything. Fixed.
  enabled: true
  # A Secret with jwt.key and grid.key, each of 32 bytes or more. Empty generates one and reads it
  # back at each upgrade, which `helm template`, and so Argo CD, cannot do.
  existingSecret: ""
  # As in the access file of docs/security.md. The role "admin" is always there.
  #   trader: {read: {orders: owner = $token.sub}, limits: {cpu: 0.2}}
  roles: {}
  # For each user: calls, subscriptions, memory and cpu.
  limits: {}
  # What a token's iss must be, and what its aud must include.
  issuer: ""
  audience: ""
  # The public keys of your own issuer, as JWKS text, in the place of jwt.key. Needs tokenSecret.
  jwks: ""
  # A Secret whose key "token" you keep filled with an admin's token, for processors and jobs.
  # Empty has them sign their own.
  tokenSecret: ""

# Each link takes an existingSecret with tls.crt, tls.key and ca.crt. Without one, cert-manager
# issues the certificate, from an authority that is made for that link alone.
tls:
  # Both ports of the gateways.
  clients:
    enabled: false
    existingSecret: ""
    # Your own cert-manager issuer, such as {kind: ClusterIssuer, name: company}.
    issuerRef: {}
    # Further names for cert-manager's certificate.
    dnsNames: []
    # The name that processors, jobs and Prometheus expect in the certificate. Empty means the
    # Service's names, which a public issuer will not sign.
    serverName: ""
    # true trusts the system's authorities, and needs no ca.crt.
    publicCa: false
  # Mutual TLS to the nodes. Fixed.
  cluster:
    enabled: false
    existingSecret: ""
  # Mutual TLS to etcd, and between the bundled members, for which it is fixed.
  etcd:
    enabled: false
    existingSecret: ""

node:
  # Lowering it drains the last nodes first.
  count: 3
  # What a partition's replicas are kept apart by: host, zone or none. zone reads the pod's label
  # topology.kubernetes.io/zone, which Kubernetes sets from 1.35 on.
  failureDomain: host
  # Fixed. An empty className means the cluster's default.
  storage: {size: 10Gi, className: ""}
  # How far back a subscriber can resume.
  journalSize: 1Gi
  journalAge: 1h
  # Longer than a pod takes to move, or each restart copies its replicas to other nodes.
  replaceAfter: 5m
  # What a node sends a second to fill new replicas.
  moveRate: 64Mi
  resources:
    requests: {cpu: 500m, memory: 2Gi}
    limits: {memory: 2Gi}
  # --max-memory, as a part of the limit. The rest is for work that is under way.
  maxMemoryPercent: 70
  # Up to 10 s to hand over, and the rest to save a checkpoint.
  terminationGracePeriodSeconds: 120
  # true keeps the pods and their volumes but runs no node, for `livegrid recover`.
  maintenance: false
  extraArgs: []
  # Every `pod` takes labels, annotations, nodeSelector, tolerations, affinity, priorityClassName
  # and topologySpreadConstraints. The last replaces the chart's wish for different hosts and zones.
  pod: {}

gateway:
  # Unused with autoscaling.
  count: 2
  # Serving threads. Each matches every change, so have no more than the pod has cores.
  loops: 1
  # Web sites whose pages may use the HTTP port. The host of ingress.http is added.
  allowOrigins: []
  resources:
    requests: {cpu: 500m, memory: 1Gi}
    limits: {memory: 1Gi}
  maxMemoryPercent: 70
  # How long a gateway that is being deleted goes on serving, while Services forget it.
  shutdownDelaySeconds: 5
  terminationGracePeriodSeconds: 30
  service:
    # Another type also exposes /metrics, which shares the HTTP port.
    type: ClusterIP
    annotations: {}
  autoscaling:
    enabled: false
    min: 2
    max: 8
    # Of resources.requests.cpu.
    cpuPercent: 70
  extraArgs: []
  pod: {}

# The annotations that ingress-nginx needs are built in. An empty tlsSecret means no TLS.
ingress:
  grpc:
    enabled: false
    host: ""
    className: ""
    tlsSecret: ""
    annotations: {}
  # /v1, with its WebSocket. /metrics and the probes are never routed.
  http:
    enabled: false
    host: ""
    className: ""
    tlsSecret: ""
    annotations: {}
    console: true

# Your own plugins. An init container runs `cp` in the image to fetch the file.
#   - name: risk
#     image: registry.example.com/risk:1.4
#     path: /risk.so
#     functions: true       # queries call it, so nodes, gateways and views load it too
plugins: []

# A Deployment each. A list replaces this one, so repeat the two if you want them.
#   - name: risk-eu         # also its group
#     plugin: risk          # from `plugins`, or bundled; by default the name
#     count: 2
#     settings: {rate: 0.03}
#     role: admin           # of its token
#     resources: {}         # in the place of processorDefaults', as is `pod`
processors:
  - name: views
  - name: statistics
processorDefaults:
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 1Gi}
  pod: {}

etcd:
  # HOST:PORT of each member of your own etcd. Empty runs the bundled one. Which of the two is fixed.
  endpoints: []
  # Grids that share an etcd need one each. Fixed.
  prefix: /livegrid
  # The rest is for the bundled one.
  image:
    repository: gcr.io/etcd-development/etcd
    tag: v3.5.21
    digest: ""
    pullPolicy: IfNotPresent
  # 1, 3 or 5. Fixed, as is storage.
  count: 3
  storage: {size: 4Gi, className: ""}
  # "existing" while a member that has lost its volume joins again. Changing it restarts nothing.
  initialClusterState: new
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 512Mi}
  pod: {}

# A node sends each change once for all gateways. Few pod networks carry multicast, and it is
# neither encrypted nor guarded: whoever is on that network can read and forge changes.
multicast:
  enabled: false
  group: 239.192.0.1
  port: 7410

# They limit who may call a pod, and not whom it may call. The lists hold NetworkPolicy peers.
networkPolicy:
  enabled: true
  # Who may reach the gateways, besides the release's own pods. Empty means anyone.
  clients: []
  # Who may read /metrics. On a gateway that is the port of the HTTP API too.
  monitoring:
    - namespaceSelector: {}

# One pod of a role at a time.
podDisruptionBudget:
  enabled: true

# The first two need the Prometheus Operator, which may select them by their labels.
monitoring:
  serviceMonitor:
    enabled: false
    interval: 15s
    labels: {}
  alerts:
    enabled: false
    labels: {}
    # Alerts to leave out, such as LivegridNoBackup.
    without: []
    # Put before each runbook's docs/operations.md.
    runbookPrefix: ""
  # A ConfigMap for Grafana's sidecar.
  dashboard:
    enabled: false
    labels: {grafana_dashboard: "1"}

backup:
  enabled: false
  schedule: "17 2 * * *"
  timeZone: Etc/UTC
  # The newest files that stay. Older ones go only once a new one has been read back.
  keep: 7
  # Any volume that the pods' user can write, such as {persistentVolumeClaim: {claimName: files}}.
  # Empty makes a claim of `storage`, which an uninstall leaves.
  volume: {}
  storage: {size: 20Gi, className: ""}
  # A file there. Adds a suspended CronJob, from which you start the job that restores it.
  restoreFile: ""

# The test, the backup, the restore, and the hook that runs before an upgrade or a rollback.
jobs:
  # For the hook and the restore. Give Helm a --timeout that is as long as a drain takes.
  deadlineSeconds: 3600
  # How long the hook and the test wait for a grid that is ready.
  waitSeconds: 120
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 512Mi}
  pod: {}
