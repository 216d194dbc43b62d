"""A misspelt or impossible value is refused with its name."""

import pytest
import yaml
from rendering import CHART, helm, refusal

PLUGIN = {"name": "risk", "image": "risk:1", "path": "/risk.so"}


def test_a_misspelt_key_is_named_at_every_level():
    # Their keys are the user's to choose.
    free = ("labels", "annotations", "roles", "volume", "seccompProfile")
    typos = []

    def misspell(values):
        if isinstance(values, list):
            return list(map(misspell, values))
        if not isinstance(values, dict):
            return values
        typos.append(f"typo{len(typos)}x")
        return {typos[-1]: 1} | {k: v if k in free else misspell(v) for k, v in values.items()}

    defaults = yaml.safe_load((CHART / "values.yaml").read_text())
    defaults["plugins"] = [PLUGIN]
    values = misspell(defaults)
    values["access"]["roles"] = {"trader": misspell({"limits": {}})}
    result = helm("template", CHART, "--values=-", values=values)
    assert result.returncode == 1
    assert [typo for typo in typos if typo not in result.stderr] == []


def test_a_value_of_the_wrong_form_is_named():
    wrong = {
        "image.tag": 1.1,
        "image.digest": "abc",
        "fullnameOverride": "g" * 45,
        "logFormat": "xml",
        "grid.partitions": 1025,
        "grid.replicas": 10,
        "grid.minInSync": 0,
        "access.enabled": "no",
        "node.count": 2.5,
        "node.failureDomain": "rack",
        "node.journalAge": "1 hour",
        "node.storage.size": "10GB",
        "node.resources.limits.memory": "2GiB",
        "node.maxMemoryPercent": 100,
        "node.terminationGracePeriodSeconds": 10,
        "gateway.count": 0,
        "gateway.service.type": "Ingress",
        "gateway.allowOrigins": ["app.example"],
        "etcd.count": 2,
        "etcd.endpoints": ["http://etcd:2379"],
        "multicast.group": "10.0.0.1",
        "backup.schedule": "daily",
        "backup.keep": 0,
        "backup.restoreFile": "../f",
    }
    # Helm has written a path both with dots and with slashes.
    error = refusal(wrong).replace("/", ".")
    assert [name for name in wrong if name not in error] == []


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"node.count": 2}, "node.count is 2, but grid.replicas needs 3"),
        ({"grid.minInSync": 3}, "grid.minInSync is 3"),
        ({"grid.replicas": 1}, "grid.minInSync is 2"),
        ({"node.journalSize": "11G"}, "node.journalSize (11G) does not fit"),
        ({"node.moveRate": "64m"}, "node.moveRate is 64m"),
        ({"node.resources.limits.memory": None}, "memory"),
        ({"node.resources.limits.memory": "512m"}, "node.resources.limits.memory is 512m"),
        ({"gateway.resources.limits.memory": "1G"}, "gateway.resources.requests.memory is above"),
        ({"gateway.shutdownDelaySeconds": 26}, "gateway.shutdownDelaySeconds"),
        ({"gateway.autoscaling": {"enabled": True, "min": 9}}, "gateway.autoscaling.min"),
        (
            {"gateway.autoscaling.enabled": True, "gateway.resources.requests.cpu": None},
            "gateway.resources.requests.cpu",
        ),
        ({"ingress.grpc.enabled": True}, "ingress.grpc.host"),
        (
            {f"ingress.{port}": {"enabled": True, "host": "a"} for port in ("grpc", "http")},
            "ingress.http.host must differ",
        ),
        ({"access": {"enabled": False, "roles": {"a": {}}}}, "access.roles would not be enforced"),
        ({"access.roles.admin": {"admin": False}}, "access.roles.admin"),
        ({"access.jwks": "{}"}, "access.tokenSecret"),
        ({"tls.cluster.existingSecret": "s"}, "tls.cluster.enabled"),
        (
            {"tls.clients": {"enabled": True, "existingSecret": "s", "dnsNames": ["a"]}},
            "tls.clients.dnsNames",
        ),
        ({"tls.clients": {"enabled": True, "publicCa": True}}, "tls.clients.serverName"),
        ({"etcd.endpoints": ["e:2379"], "tls.etcd.enabled": True}, "tls.etcd.existingSecret"),
        ({"plugins": [PLUGIN, PLUGIN]}, "plugins[1].name"),
        ({"processors": [{"name": "views"}] * 2}, "processors[1].name"),
        ({"processors": [{"name": "veiws"}]}, 'processors[0].plugin: "veiws"'),
        ({"processors": [{"name": "views", "role": "root"}]}, 'processors[0].role: "root"'),
        (
            {"access.enabled": False, "processors": [{"name": "views", "role": "admin"}]},
            "processors[0].role needs",
        ),
        ({"monitoring.alerts.enabled": True}, "monitoring.serviceMonitor.enabled"),
        (
            {
                "monitoring.serviceMonitor.enabled": True,
                "monitoring.alerts": {"enabled": True, "without": ["Down"]},
            },
            'monitoring.alerts.without: there is no alert "Down"',
        ),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_an_impossible_value_is_named(settings, words):
    assert words in refusal(settings)
