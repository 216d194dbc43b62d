"""Values that between them set every option of the chart."""

import functools

from rendering import render

DIGEST = "sha256:" + "ab" * 32
RESOURCES = {"requests": {"cpu": 2, "memory": "3Gi"}, "limits": {"cpu": "2500m", "memory": "4Gi"}}
POD = {
    "labels": {"team": "risk", "app.kubernetes.io/component": "mine"},
    "annotations": {"note": "a: b"},
    "nodeSelector": {"disk": "fast"},
    "tolerations": [{"key": "grid", "operator": "Exists"}],
    "affinity": {"nodeAffinity": {}},
    "priorityClassName": "high",
    "topologySpreadConstraints": [],
}
ROLES = {"trader": {"read": {"orders": "owner = $token.sub"}, "limits": {"memory": "64MiB"}}}
LINKS = ("clients", "cluster", "etcd")
MONITOR = {"monitoring.serviceMonitor.enabled": True}

VARIANTS = {
    "default": {},
    "trial": {
        "grid": {"partitions": 4, "replicas": 1, "minInSync": 1},
        "node.count": 1,
        "node.failureDomain": "none",
        "gateway.count": 1,
        "gateway.shutdownDelaySeconds": 0,
        "etcd.count": 1,
        "access.enabled": False,
        "networkPolicy.enabled": False,
        "podDisruptionBudget.enabled": False,
    },
    "tuned": {
        "image": {"repository": "r.example:5000/grid", "tag": "1.10", "pullPolicy": "Always"},
        "imagePullSecrets": ["pull"],
        "clusterDomain": "k8s.example",
        "dnsCacheSeconds": 7,
        "serviceAccountName": "grid",
        "logFormat": "text",
        "podSecurityContext": {"runAsUser": None, "runAsGroup": None, "fsGroup": None},
        "node": {
            "failureDomain": "zone",
            "storage": {"size": "1Ti", "className": "ssd"},
            "journalSize": "20G",
            "journalAge": "6h",
            "replaceAfter": "90s",
            "moveRate": 100_000_000,
            "maxMemoryPercent": 50,
            "terminationGracePeriodSeconds": 600,
            "extraArgs": ["--disk-reserve=1GiB"],
        },
        "gateway": {
            "loops": 4,
            "allowOrigins": ["https://app.example"],
            "maxMemoryPercent": 25,
            "terminationGracePeriodSeconds": 60,
            "service": {"type": "LoadBalancer", "annotations": {"internal": "true"}},
            "autoscaling": {"enabled": True, "min": 3, "max": 5, "cpuPercent": 60},
            "extraArgs": ["--backpressure"],
        },
        "etcd": {
            "image": {"repository": "e", "tag": "v3", "digest": DIGEST, "pullPolicy": "Never"},
            "count": 5,
            "storage": {"size": "8Gi", "className": "ssd"},
            "initialClusterState": "existing",
        },
        "jobs": {"deadlineSeconds": 1_000_000, "waitSeconds": 30},
        "networkPolicy": {"clients": [{"ipBlock": {"cidr": "10.1.0.0/16"}}], "monitoring": []},
        **{
            f"{role}.{key}": value
            for role in ("node", "gateway", "etcd", "processorDefaults", "jobs")
            for key, value in {"resources": RESOURCES, "pod": POD}.items()
        },
    },
    "renamed": {"fullnameOverride": "g" * 44, "image.digest": DIGEST, "backup.restoreFile": "f"},
    "roles": {
        "access": {"roles": ROLES, "limits": {"calls": 1_000_000}, "issuer": "i", "audience": "a"},
    },
    "gitops": {
        "access.existingSecret": "keys",
        "etcd": {"endpoints": ["a.example:2379", "b.example:2379"], "prefix": "/grids/a"},
        **{f"tls.{link}": {"enabled": True, "existingSecret": f"my-{link}"} for link in LINKS},
    },
    "issuer": {"access": {"jwks": '{"keys": []}\n', "tokenSecret": "robot"}},
    "cert-manager": {
        **{f"tls.{link}.enabled": True for link in LINKS},
        "tls.clients.dnsNames": ["grid.example"],
        "ingress.grpc": {"enabled": True, "host": "grpc.example"},
        "ingress.http": {"enabled": True, "host": "web.example", "console": False},
        **MONITOR,
    },
    "public": {
        "tls.clients": {
            "enabled": True,
            "issuerRef": {"kind": "ClusterIssuer", "name": "acme"},
            "serverName": "grid.example",
            "publicCa": True,
        },
        **MONITOR,
    },
    "ingress": {
        f"ingress.{port}": {
            "enabled": True,
            "host": f"{port}.example",
            "className": "nginx",
            "tlsSecret": "edge",
            "annotations": {"nginx.ingress.kubernetes.io/proxy-read-timeout": "60"},
        }
        for port in ("grpc", "http")
    },
    "plugins": {
        "access.roles": ROLES,
        "plugins": [
            {"name": "my_risk", "image": "risk:1", "path": "/lib/r.so", "functions": True},
            {"name": "fees", "image": "fees:1", "path": "/fees.so"},
        ],
        "processors": [
            {"name": "views"},
            {"name": "matcher", "count": 0},
            {
                "name": "eu",
                "plugin": "fees",
                "count": 3,
                "role": "trader",
                "settings": {"cap": 25_000_000, "note": 'a: "$(HOME)"\n', "rate": 0.03},
                "resources": RESOURCES,
                "pod": POD,
            },
        ],
    },
    "multicast": {"multicast": {"enabled": True, "group": "239.1.2.3", "port": 7500}},
    "maintenance": {"node.maintenance": True, "processors": []},
    "monitoring": {
        "monitoring": {
            "serviceMonitor": {"enabled": True, "interval": "30s", "labels": {"release": "p"}},
            "alerts": {
                "enabled": True,
                "labels": {"release": "p"},
                "without": ["LivegridSlowWrites"],
                "runbookPrefix": "https://docs.example/",
            },
            "dashboard": {"enabled": True, "labels": {"folder": "grids"}},
        }
    },
    "backup": {
        "backup": {
            "enabled": True,
            "schedule": "*/30 * * * MON-FRI",
            "timeZone": "Europe/Berlin",
            "keep": 2,
            "storage": {"size": "1Ti", "className": "cold"},
            "restoreFile": "chosen one.backup",
        }
    },
    "nfs": {"backup": {"enabled": True, "volume": {"nfs": {"server": "files", "path": "/g"}}}},
}


@functools.cache
def variant(name):
    return render(VARIANTS[name])
