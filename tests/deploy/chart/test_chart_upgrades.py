"""What `lookup` finds of a running release, from a stand-in for Kubernetes that only reads."""

import base64
import http.server
import json
import threading

import pytest
from rendering import CHART, helm, nest, refusal, render
from variants import VARIANTS, variant

KINDS = {
    "v1": ["ConfigMap", "PersistentVolumeClaim", "Pod", "Secret", "Service"],
    "apps/v1": ["Deployment", "StatefulSet"],
    "batch/v1": ["Job"],
    "networking.k8s.io/v1": ["NetworkPolicy"],
    "policy/v1": ["PodDisruptionBudget"],
}
LIVE = ("--dry-run=server", "--disable-openapi-validation", "--take-ownership")


def root(version):
    return "/api/v1" if version == "v1" else f"/apis/{version}"


def plural(kind):
    return f"{kind.lower()}s".replace("ys", "ies")


def pages(objects):
    groups = [version.split("/") for version in KINDS if "/" in version]
    yield "/version", {"major": "1", "minor": "33", "gitVersion": "v1.33.0"}
    yield "/api", {"versions": ["v1"]}
    listed = [
        {"name": name, "versions": [{"groupVersion": f"{name}/{version}", "version": version}]}
        for name, version in groups
    ]
    yield "/apis", {"groups": listed}
    for version, kinds in KINDS.items():
        resources = [{"name": plural(kind), "kind": kind, "namespaced": True} for kind in kinds]
        yield root(version), {"groupVersion": version, "resources": resources}
    for each in objects:
        where = f"namespaces/ns/{plural(each['kind'])}/{each['metadata']['name']}"
        yield f"{root(each['apiVersion'])}/{where}", each


@pytest.fixture(scope="module")
def kubeconfig(tmp_path_factory):
    """Of a cluster that has the default release, and a fourth node's claim of it and of "old"."""
    claims = [
        {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name}}
        for name in ("data-t-livegrid-node-3", "data-old-node-3")
    ]
    known = dict(pages(variant("default").objects + claims))

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):  # noqa: N802
            page = known.get(self.path.split("?")[0])
            self.send_response(200 if page else 404)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(page).encode() if page else b"")

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        path = tmp_path_factory.mktemp("kubernetes") / "config"
        address = f"http://127.0.0.1:{server.server_port}"
        config = {
            "clusters": [{"name": "c", "cluster": {"server": address}}],
            "contexts": [{"name": "c", "context": {"cluster": "c"}}],
            "current-context": "c",
        }
        path.write_text(json.dumps(config))
        yield path
        server.shutdown()


def keys(release):
    [secret] = release.all("Secret").values()
    return {base64.b64decode(text) for text in secret["data"].values()}


def test_secrets_are_new_for_a_release_and_survive_its_upgrades(kubeconfig):
    first = keys(variant("default"))
    assert [len(key) for key in first] == [64, 64]
    assert keys(render({"node.count": 5}, *LIVE, kubeconfig=kubeconfig)) == first
    assert not keys(render({}, *LIVE, release="other", kubeconfig=kubeconfig)) & first


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("grid.partitions", 32),
        ("grid.minInSync", 1),
        ("node.storage.size", "20Gi"),
        ("access.enabled", False),
        ("tls.cluster.enabled", True),
        ("tls.etcd.enabled", True),
        ("etcd.endpoints", ["etcd:2379"]),
        ("etcd.count", 5),
    ],
)
def test_a_fixed_value_cannot_change(kubeconfig, name, value):
    assert f"{name} cannot change from" in refusal({name: value}, *LIVE, kubeconfig=kubeconfig)


def test_an_install_must_take_up_every_claim_of_an_earlier_release(kubeconfig):
    old = {"fullnameOverride": "old"}
    assert "the claim data-old-node-3" in refusal(old, *LIVE, kubeconfig=kubeconfig)
    assert render(old | {"node.count": 4}, *LIVE, kubeconfig=kubeconfig).objects


def test_a_size_may_be_spelt_anew(kubeconfig):
    release = render({"node.storage.size": "10240Mi"}, *LIVE, kubeconfig=kubeconfig)
    before = variant("default").all("StatefulSet")["node"]
    assert release.all("StatefulSet")["node"]["metadata"] == before["metadata"]


def test_scaling_and_what_is_reloaded_restart_no_pod():
    changes = {"node.count": 5, "gateway.count": 4, "etcd.initialClusterState": "existing"}
    before, after = variant("default"), render(changes | VARIANTS["roles"])
    for role in before.all("StatefulSet", "Deployment"):
        assert after.pods[role] == before.pods[role]


def test_a_new_version_of_the_chart_changes_only_the_image(tmp_path):
    helm("package", CHART, "--version=9.0.0", "--app-version=9.0.0", "--destination", tmp_path)
    before, after = variant("default"), render({}, chart=tmp_path / "livegrid-9.0.0.tgz")
    image = before.container("node")["image"]
    for role, workload in after.all("StatefulSet", "Deployment").items():
        spec = json.loads(json.dumps(workload["spec"]).replace("livegrid:9.0.0", image))
        assert spec == before.spec(workload["kind"], role)
    assert after.container("node")["image"] == "livegrid:9.0.0"


@pytest.mark.parametrize(
    ("name", "said", "unsaid"),
    [
        ("default", "livegrid token", "Warning"),
        ("trial", "whoever reaches a gateway", "LIVEGRID_TOKEN"),
        ("gitops", "get secret my-clients", "unencrypted"),
    ],
)
def test_the_notes_fit_the_values(kubeconfig, name, said, unsaid):
    arguments = ("install", "new", CHART, "--dry-run=client", "--values=-", "--output=json")
    result = helm(*arguments, LIVE[1], values=nest(VARIANTS[name]), kubeconfig=kubeconfig)
    assert result.returncode == 0, result.stderr
    notes = json.loads(result.stdout)["info"]["notes"]
    assert said in notes
    assert unsaid not in notes
