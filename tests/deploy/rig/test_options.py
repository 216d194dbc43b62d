"""Values that change what the containers run."""

from checks import await_result, restart_everything
from release import render

from counting import Counting
from network import run

LINKS = ("clients", "cluster", "etcd")


def issue(folder, name, *options):
    key, cert = folder / f"{name}.key", folder / f"{name}.crt"
    new_key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc", "-keyout", key]
    run(["openssl", "req", "-x509", "-subj", f"/CN={name}", *new_key, "-out", cert, *options])
    return cert, key


def tls_secrets(folder, namespace):
    """With the names that the chart would ask cert-manager for, and an authority for each link."""
    wanted = render(namespace, {"tls": {link: {"enabled": True} for link in LINKS}})
    for link in LINKS:
        names = wanted["Certificate", f"livegrid-tls-{link}"]["spec"]["dnsNames"]
        ca, ca_key = issue(folder, f"{link}-ca")
        options = ["-CA", ca, "-CAkey", ca_key, "-addext", "basicConstraints=CA:FALSE"]
        options += ["-addext", "subjectAltName=" + ",".join(f"DNS:{name}" for name in names)]
        cert, key = issue(folder, link, *options)
        files = {"ca.crt": ca, "tls.crt": cert, "tls.key": key}
        texts = {name: path.read_text() for name, path in files.items()}
        yield ("Secret", f"own-{link}"), {"kind": "Secret", "stringData": texts}


def test_every_link_has_tls_from_a_secret_through_a_rolling_restart(release, tmp_path):
    release.kube.apply(dict(tls_secrets(tmp_path, release.kube.namespace)))
    tls = {link: {"enabled": True, "existingSecret": f"own-{link}"} for link in LINKS}
    release.install({"tls": tls})
    assert "no connection" in release.client().run("status", status=1).stderr
    client = release.client("--tls-ca", tmp_path / "clients-ca.crt")
    counting = Counting(client)
    restart_everything(release, client)
    counting.await_progress()
    counting.finish()
    assert "a write reached a live query" in release.test()
    assert not [pod.name for pod in release.kube.history if "unencrypted" in pod.log]


def test_a_grid_with_more_nodes_than_replicas_rolls_under_load(release):
    client = release.install({"node": {"count": 5}}).client()
    counting = Counting(client)
    restart_everything(release, client)
    counting.await_progress()
    counting.finish()


def test_an_init_container_brings_a_plugin_and_only_listed_clients_are_let_in(release):
    path = "/usr/lib/livegrid/plugins/statistics.so"
    listed = {"namespaceSelector": {}, "podSelector": {"matchLabels": {"uses": "grid"}}}
    release.install(
        {
            "plugins": [{"name": "own", "image": "example.com/livegrid:1", "path": path}],
            "processors": [{"name": "counts", "plugin": "own"}],
            "networkPolicy": {"clients": [listed], "monitoring": []},
            "gateway": {"count": 1},
        }
    )
    client = release.client(labels={"uses": "grid"})
    client.sql("create table t (id int64 primary key); insert into t values (7)")
    await_result(client, "select rows from statistics where table_name = 't'", [{"rows": 1}])
    assert "a write reached a live query" in release.test()

    stranger = release.client()
    stranger.run("status", status=1)
    [gateway] = release.workload("gateway").pods
    release.expected_denials.add((stranger.sandbox.host.ip, gateway.host.ip, 7400))


def test_multicast_on_a_network_that_carries_none_is_slow_but_works(release):
    release.install({"multicast": {"enabled": True}, "processors": []})
    assert all(f"epgm://{pod.host.ip};" in pod.log for pod in release.workload("node").pods)
    assert "a write reached a live query" in release.test()


def test_the_smallest_grid_serves_without_access_rules(release):
    release.install(
        {
            "grid": {"replicas": 1, "minInSync": 1},
            "access": {"enabled": False},
            "node": {"count": 1},
            "gateway": {"count": 1},
            "etcd": {"count": 1},
        }
    )
    release.upgrade({"logFormat": "text"})
    assert "a write reached a live query" in release.test()
