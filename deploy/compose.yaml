# A replicated grid on one machine: docker compose -f deploy/compose.yaml up --build
# It has no access file, so its ports are published on loopback only.
name: livegrid

x-livegrid: &livegrid
  build: { context: .., dockerfile: deploy/Dockerfile }
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-node: &node
  <<: *livegrid
  depends_on: [etcd]
  stop_grace_period: 2m
  environment:
    LIVEGRID_ETCD: etcd:2379
    LIVEGRID_DATA_DIR: /var/lib/livegrid/data
    LIVEGRID_LISTEN: 0.0.0.0:7401
    LIVEGRID_REPLICAS: "3"
    LIVEGRID_MIN_IN_SYNC: "2"

x-gateway: &gateway
  <<: *livegrid
  depends_on: [etcd]
  environment:
    LIVEGRID_ETCD: etcd:2379
    LIVEGRID_LISTEN: 0.0.0.0:7400
    LIVEGRID_HTTP: 0.0.0.0:7480
  healthcheck:
    test: [CMD, livegrid, sql, --server, "127.0.0.1:7400", show tables]
    interval: 5s
    start_period: 1m

x-processor: &processor
  <<: *livegrid
  depends_on:
    gateway-1: { condition: service_healthy }
  environment:
    LIVEGRID_SERVER: gateway-1:7400,gateway-2:7400

services:
  # One member, since more would share this machine's fate.
  etcd:
    image: gcr.io/etcd-development/etcd:v3.5.21
    restart: unless-stopped
    command:
      - etcd
      - --data-dir=/var/lib/etcd
      - --listen-client-urls=http://0.0.0.0:2379
      - --advertise-client-urls=http://etcd:2379
      # Each change of the cluster's map is a whole new copy, so etcd keeps few, on disk or in memory.
      - --auto-compaction-retention=5m
      - --snapshot-count=1000
    volumes: ["etcd:/var/lib/etcd"]

  node-a:
    <<: *node
    command: lvc-node --insecure --name a --advertise node-a
    volumes: ["node-a:/var/lib/livegrid"]
  node-b:
    <<: *node
    command: lvc-node --insecure --name b --advertise node-b
    volumes: ["node-b:/var/lib/livegrid"]
  node-c:
    <<: *node
    command: lvc-node --insecure --name c --advertise node-c
    volumes: ["node-c:/var/lib/livegrid"]

  gateway-1:
    <<: *gateway
    command: gateway --insecure --advertise gateway-1
    ports: ["127.0.0.1:7400:7400", "127.0.0.1:7480:7480"]
  gateway-2:
    <<: *gateway
    command: gateway --insecure --advertise gateway-2
    ports: ["127.0.0.1:7401:7400", "127.0.0.1:7481:7480"]

  views:
    <<: *processor
    command: processor --plugin views
  statistics:
    <<: *processor
    command: processor --plugin statistics

volumes:
  etcd:
  node-a:
  node-b:
  node-c:
