"""What the default and each option render."""

import json
import re
import shutil
import subprocess

import pytest
import yaml
from rendering import CHART, containers, environment, flags, helm, named, refusal, render
from variants import DIGEST, POD, RESOURCES, VARIANTS, variant

from harness import ROOT, missing

GIB = 2**30


def test_a_plain_install_is_a_replicated_grid():
    release = variant("default")
    workloads = release.all("StatefulSet", "Deployment")
    assert {name: each["spec"]["replicas"] for name, each in workloads.items()} == {
        "etcd": 3,
        "node": 3,
        "gateway": 2,
        "processor-views": 1,
        "processor-statistics": 1,
    }
    assert release.all("PodDisruptionBudget").keys() == workloads.keys()
    node = release.container("node")
    assert (flags(node, "replicas"), flags(node, "min-in-sync")) == (["3"], ["2"])
    assert flags(node, "advertise") == ["$(POD_NAME).t-livegrid-node.ns.svc.cluster.local"]
    assert "--insecure" not in json.dumps(release.objects)


@pytest.mark.parametrize("role", ["node", "etcd"])
def test_pods_that_need_each_other_start_together_and_are_found_before_they_are_ready(role):
    release = variant("default")
    assert release.spec("StatefulSet", role)["podManagementPolicy"] == "Parallel"
    assert release.spec("StatefulSet", role)["serviceName"] == f"t-livegrid-{role}"
    assert release.spec("Service", role)["clusterIP"] == "None"
    assert release.spec("Service", role)["publishNotReadyAddresses"] is True


@pytest.mark.parametrize(
    ("role", "alive", "ready"),
    [
        ("node", "/healthz", "/readyz"),
        ("gateway", "/healthz", "/readyz"),
        ("processor-views", "/healthz", "/readyz"),
        ("etcd", "/metrics", "/health"),
    ],
)
def test_only_readiness_depends_on_others(role, alive, ready):
    container = variant("default").container(role)
    assert container["startupProbe"]["tcpSocket"]["port"] in named(container["ports"])
    assert container["livenessProbe"]["httpGet"]["path"] == alive
    assert container["readinessProbe"]["httpGet"]["path"] == ready
    named_pod = role in ("node", "etcd")
    assert container["readinessProbe"].get("initialDelaySeconds") == (35 if named_pod else None)


def test_the_policies_admit_the_calls_that_are_made_and_no_others():
    release = variant("default")
    everyone = {None, *release.pods}

    def callers(role, port):
        return {each for each in everyone if release.admits(each, role, port)}

    assert callers("etcd", 2379) == {"etcd", "node", "gateway"}
    assert callers("etcd", 2380) == {"etcd"}
    assert callers("node", 7401) == {"node", "gateway"}
    assert callers("node", 7402) == {"gateway"}
    assert flags(release.container("node"), "bus") == ["tcp://0.0.0.0:7402"]
    for role, port in (("gateway", 7400), ("gateway", 7480), ("node", 7480)):
        assert callers(role, port) == everyone


def test_a_list_of_clients_shuts_out_strangers_but_not_processors_or_jobs():
    release = variant("tuned")
    for caller in ("processor-views", "test", "pre-upgrade"):
        assert release.admits(caller, "gateway", 7400)
    for role, port in (("gateway", 7400), ("gateway", 7480), ("node", 7480), ("etcd", 2381)):
        assert not release.admits(None, role, port)
    [rule] = release.spec("NetworkPolicy", "gateway")["ingress"]
    assert {"ipBlock": {"cidr": "10.1.0.0/16"}} in rule["from"]


@pytest.mark.parametrize(
    ("limit", "size"),
    [
        ("1.5Gi", 3 * GIB // 2),
        (".5Ti", 512 * GIB),
        ("512Mi", GIB // 2),
        ("1048576Ki", GIB),
        ("2G", 2 * 10**9),
        ("+900M", 9 * 10**8),
        ("800000k", 8 * 10**8),
        ("129e6", 129 * 10**6),
        ("1E9", 10**9),
        ("0.001P", 10**12),
        ("1288490188800m", 1288490189),
        ("0536870912", GIB // 2),
        (4 * GIB, 4 * GIB),
    ],
)
def test_max_memory_follows_from_the_limit_however_it_is_spelt(limit, size):
    release = render({"node.resources": {"requests": {"memory": 0}, "limits": {"memory": limit}}})
    assert flags(release.container("node"), "max-memory") == [str(size * 70 // 100)]


def test_a_trial_has_one_of_each_and_no_guards():
    release = variant("trial")
    assert not release.all("Secret", "NetworkPolicy", "PodDisruptionBudget")
    for role in ("node", "gateway", "processor-views"):
        assert "--insecure" in release.container(role)["args"]
    assert len(containers(release.pods["processor-views"])) == 2
    assert "LIVEGRID_ZONE" not in environment(release.container("node"))
    assert "," not in environment(release.container("node"))["LIVEGRID_ETCD"]
    assert "lifecycle" not in release.container("gateway")


def test_settings_reach_the_servers():
    release = variant("tuned")
    assert {
        f"--max-memory={2 * GIB}",
        "--journal-size=20000000000",
        "--journal-age=6h",
        "--replace-after=90s",
        "--move-rate=100000000",
        "--log-format=text",
        "--disk-reserve=1GiB",
    } <= set(release.container("node")["args"])
    assert {
        f"--max-memory={GIB}",
        "--loops=4",
        "--allow-origin=https://app.example",
        "--backpressure",
    } <= set(release.container("gateway")["args"])
    node = environment(release.container("node"))
    assert "topology.kubernetes.io/zone" in node["LIVEGRID_ZONE"]["fieldRef"]["fieldPath"]
    assert node["LIVEGRID_ETCD"].split(",") == [
        f"t-livegrid-etcd-{i}.t-livegrid-etcd.ns.svc.k8s.example:2379" for i in range(5)
    ]
    [claim] = release.spec("StatefulSet", "node")["volumeClaimTemplates"]
    assert claim["spec"]["storageClassName"] == "ssd"
    assert claim["spec"]["resources"] == {"requests": {"storage": "1Ti"}}
    assert release.spec("Service", "gateway")["type"] == "LoadBalancer"


def test_pod_settings_reach_every_pod_but_cannot_take_it_from_its_selector():
    for role, pod in variant("tuned").pods.items():
        assert pod["metadata"]["labels"]["team"] == "risk"
        assert pod["metadata"]["labels"]["app.kubernetes.io/component"] != "mine"
        assert pod["metadata"]["annotations"]["note"] == "a: b"
        for key in POD.keys() - {"labels", "annotations"}:
            assert pod["spec"][key] == POD[key]
        assert pod["spec"]["imagePullSecrets"] == [{"name": "pull"}]
        assert pod["spec"]["serviceAccountName"] == "grid"
        assert "runAsUser" not in pod["spec"]["securityContext"]
        container = pod["spec"]["containers"][0]
        assert container["resources"] == RESOURCES
        image = f"e@{DIGEST}" if role == "etcd" else "r.example:5000/grid:1.10"
        assert container["image"] == image


def test_the_autoscaler_alone_sets_the_number_of_gateways():
    release = variant("tuned")
    assert "replicas" not in release.spec("Deployment", "gateway")
    scaler = release.spec("HorizontalPodAutoscaler", "gateway")
    assert scaler["scaleTargetRef"]["name"] == "t-livegrid-gateway"
    assert (scaler["minReplicas"], scaler["maxReplicas"]) == (3, 5)


def test_a_token_outlasts_its_job():
    release = variant("tuned")
    for role in ("test", "pre-upgrade", "pre-rollback"):
        seconds = int(environment(release.container(role))["LIVEGRID_TTL"].removesuffix("s"))
        assert seconds > release.pods[role]["spec"]["activeDeadlineSeconds"]


def test_clients_get_no_key_but_the_one_that_signs_and_a_plugin_not_even_that():
    release = variant("cert-manager")
    volumes = release.volumes("processor-views")
    sources = [*volumes["signing"]["projected"]["sources"], volumes["ca"]]
    keys = [item["key"] for each in sources for item in each.get("secret", {}).get("items", ())]
    assert keys == ["jwt.key", "ca.crt"]
    assert named(release.container("processor-views")["volumeMounts"]).keys() == {"token", "ca"}


def test_with_existing_secrets_and_etcd_nothing_is_generated():
    release = variant("gitops")
    assert release.objects == render(VARIANTS["gitops"]).objects
    assert not release.all("Secret", "Certificate", "Issuer")
    assert not any(each["metadata"]["name"].endswith("etcd") for each in release.objects)
    volumes = release.volumes("gateway")
    assert {"secret": {"name": "keys"}} in volumes.pop("access")["projected"]["sources"]
    secrets = {each["secret"]["secretName"] for each in volumes.values()}
    assert secrets == {"my-clients", "my-cluster", "my-etcd"}
    gateway = release.container("gateway")
    assert environment(gateway)["LIVEGRID_ETCD"] == "a.example:2379,b.example:2379"
    assert environment(gateway)["LIVEGRID_ETCD_PREFIX"] == "/grids/a"
    assert gateway["readinessProbe"]["httpGet"]["scheme"] == "HTTPS"


def test_with_an_issuer_of_tokens_nothing_signs():
    release = variant("issuer")
    files = release.all("ConfigMap")["access"]["data"]
    assert files["jwks.json"] == '{"keys": []}\n'
    assert yaml.safe_load(files["access.yaml"])["jwt"] == {"jwks_file": "jwks.json"}
    for role in ("processor-views", "test"):
        [volume] = release.volumes(role).values()
        assert volume["secret"]["secretName"] == "robot"


def test_each_link_has_its_own_authority_and_the_names_that_its_callers_use():
    release = variant("cert-manager")
    issued = {link: release.spec("Certificate", f"tls-{link}") for link in ("clients", "cluster")}
    issued["etcd"] = release.spec("Certificate", "tls-etcd")
    for link, certificate in issued.items():
        assert certificate["issuerRef"]["name"] == f"t-livegrid-{link}-ca"
        authority = release.spec("Certificate", f"{link}-ca")
        assert release.spec("Issuer", f"{link}-ca")["ca"]["secretName"] == authority["secretName"]
        volume = release.volumes("gateway")[f"tls-{link}"]
        assert volume["secret"]["secretName"] == certificate["secretName"]
    server = environment(release.container("test"))["LIVEGRID_TLS_SERVER_NAME"]
    assert {server, "grid.example"} <= set(issued["clients"]["dnsNames"])
    [node] = flags(release.container("node"), "advertise")
    assert issued["cluster"]["dnsNames"] == [node.replace("$(POD_NAME)", "*")]
    members = environment(release.container("node"))["LIVEGRID_ETCD"].replace(":2379", "")
    assert set(members.split(",")) <= set(issued["etcd"]["dnsNames"])
    for flag in ("client-cert-auth", "peer-client-cert-auth"):
        assert flags(release.container("etcd"), flag) == ["true"]


def test_a_public_issuer_is_asked_for_no_name_of_the_cluster():
    release = variant("public")
    [certificate] = release.all("Certificate", "Issuer").values()
    assert certificate["spec"]["dnsNames"] == ["grid.example"]
    assert certificate["spec"]["issuerRef"] == {"kind": "ClusterIssuer", "name": "acme"}
    assert "ca.crt" not in json.dumps(release.objects)
    gateways, others = release.spec("ServiceMonitor", "metrics")["endpoints"]
    assert (gateways["scheme"], gateways["tlsConfig"]) == ("https", {"serverName": "grid.example"})
    assert "scheme" not in others


def routes(release, port):
    [rule] = release.spec("Ingress", port)["rules"]
    return {each["path"]: each["pathType"] for each in rule["http"]["paths"]}


def test_the_ingress_routes_the_api_and_the_consoles_files_and_nothing_else(server):
    release = variant("ingress")
    files = ["", *re.findall(r'(?:src|href)="([\w.]+)"', server.get("/")[1])]
    assert routes(release, "http") == {"/v1": "Prefix"} | {
        f"/{file}": "ImplementationSpecific" if file else "Exact" for file in files
    }
    assert routes(variant("cert-manager"), "http") == {"/v1": "Prefix"}
    assert flags(release.container("gateway"), "allow-origin") == ["https://http.example"]


def test_the_ingress_speaks_what_the_gateway_does():
    def setting(name, port, key):
        annotations = variant(name).all("Ingress")[port]["metadata"]["annotations"]
        return annotations[f"nginx.ingress.kubernetes.io/{key}"]

    assert setting("ingress", "grpc", "backend-protocol") == "GRPC"
    assert setting("cert-manager", "grpc", "backend-protocol") == "GRPCS"
    assert setting("cert-manager", "http", "backend-protocol") == "HTTPS"
    assert setting("ingress", "http", "proxy-read-timeout") == "60"
    tls = variant("ingress").spec("Ingress", "grpc")["tls"]
    assert tls == [{"hosts": ["grpc.example"], "secretName": "edge"}]


def test_a_plugin_is_brought_to_the_pods_that_load_it():
    release = variant("plugins")

    def copies(role):
        commands = (each.get("command", [""]) for each in containers(release.pods[role]))
        return [command[1:] for command in commands if command[0] == "cp"]

    for role, flag in (("node", "plugin"), ("gateway", "plugin"), ("processor-views", "functions")):
        assert copies(role) == [["/lib/r.so", "/plugins/my_risk.so"]]
        assert flags(release.container(role), flag) == ["/plugins/my_risk.so"]
    assert copies("processor-eu") == [["/fees.so", "/plugins/fees.so"]]
    assert flags(release.container("processor-eu"), "plugin") == ["/plugins/fees.so"]
    assert copies("processor-matcher") == []


def test_a_processor_gets_its_count_and_role_and_its_settings_as_they_were_written():
    release = variant("plugins")
    assert release.spec("Deployment", "processor-eu")["replicas"] == 3
    assert release.spec("Deployment", "processor-matcher")["replicas"] == 0
    processor, renewer = release.pods["processor-eu"]["spec"]["containers"]
    assert flags(processor, "set") == ["cap=25000000", 'note=a: "$$(HOME)"\n', "rate=0.03"]
    assert processor["resources"] == RESOURCES
    assert environment(renewer)["LIVEGRID_ROLE"] == "trader"


def test_multicast_is_let_through_both_ways():
    release = variant("multicast")
    assert flags(release.container("node"), "bus") == ["epgm://$(POD_IP);239.1.2.3:7500"]
    assert "--plain-multicast" in release.container("node")["args"]
    assert release.admits("node", "gateway", 7500, "UDP")
    assert release.admits("gateway", "node", 7500, "UDP")
    assert not release.admits("gateway", "node", 7402)


def test_maintenance_keeps_the_volume_and_the_way_to_etcd_but_runs_no_node():
    node, usual = (variant(name).container("node") for name in ("maintenance", "default"))
    assert not node.keys() & {"args", "startupProbe", "livenessProbe", "readinessProbe"}
    assert (node["env"], node["volumeMounts"]) == (usual["env"], usual["volumeMounts"])


def test_the_alerts_are_those_of_deploy_narrowed_to_the_release(sandbox):
    release = variant("monitoring")
    spec = release.spec("PrometheusRule", "alerts")
    [source] = yaml.safe_load((ROOT / "deploy/monitoring/alerts.yaml").read_text())["groups"]
    wanted = [rule for rule in source["rules"] if rule["alert"] != "LivegridSlowWrites"]
    for endpoint in release.spec("ServiceMonitor", "metrics")["endpoints"]:
        assert endpoint["relabelings"][0]["replacement"] == "livegrid/ns/t"
    for rule, original in zip(spec["groups"][0]["rules"], wanted, strict=True):
        metrics = re.findall(r"\b(?:up\b|livegrid_|process_)", original["expr"])
        assert rule["expr"].count('{job="livegrid/ns/t"') == len(metrics) > 0
        assert rule["annotations"]["summary"] == original["annotations"]["summary"]
        assert rule["annotations"]["runbook_url"].startswith("https://docs.example/docs/")
    promtool = shutil.which("promtool") or missing("promtool")
    subprocess.run([promtool, "check", "rules", sandbox.file("r", yaml.dump(spec))], check=True)


def test_the_bundled_etcd_keeps_few_old_maps():
    etcd = variant("default").container("etcd")
    assert flags(etcd, "auto-compaction-retention") == ["5m"]
    # etcd holds 5,000 more for slow members, and Go's collector doubles what is held.
    [entries] = flags(etcd, "snapshot-count")
    map_of_256_partitions = 20_000
    limit = int(etcd["resources"]["limits"]["memory"].removesuffix("Mi")) * 2**20
    assert 2 * (int(entries) + 5000) * map_of_256_partitions < limit / 2


def test_another_chart_can_include_it_on_a_condition(tmp_path):
    shutil.copytree(CHART, tmp_path / "charts/livegrid")
    wanted = {"name": "livegrid", "version": "*", "condition": "livegrid.enabled"}
    parent = {"apiVersion": "v2", "name": "app", "version": "1.0.0", "dependencies": [wanted]}
    (tmp_path / "Chart.yaml").write_text(yaml.dump(parent))
    included = render({"livegrid.enabled": True}, chart=tmp_path)
    assert included.pods.keys() == variant("default").pods.keys()
    assert render({"livegrid.enabled": False}, chart=tmp_path).objects == []
    assert "enabled" in refusal({"enabled": False})


def test_the_packaged_chart_carries_the_alerts_and_the_dashboard(tmp_path):
    assert helm("package", CHART, "--destination", tmp_path).returncode == 0
    release = render(VARIANTS["monitoring"], chart=next(tmp_path.glob("livegrid-*.tgz")))
    assert release.all("PrometheusRule") == variant("monitoring").all("PrometheusRule")
    dashboard = release.all("ConfigMap")["dashboard"]["data"]["livegrid.json"]
    assert dashboard == (ROOT / "deploy/monitoring/dashboard.json").read_text()


def test_backups_go_to_a_claim_that_outlives_the_release_or_to_the_users_volume():
    release = variant("backup")
    claim = release.all("PersistentVolumeClaim")["backup"]["metadata"]
    assert claim["annotations"] == {"helm.sh/resource-policy": "keep"}
    for role in ("backup", "restore"):
        volume = release.volumes(role)["backups"]
        assert volume["persistentVolumeClaim"] == {"claimName": claim["name"]}
    job = release.spec("CronJob", "backup")
    assert (job["schedule"], job["timeZone"]) == ("*/30 * * * MON-FRI", "Europe/Berlin")
    assert release.spec("CronJob", "restore")["suspend"] is True
    assert not variant("nfs").all("PersistentVolumeClaim")
    assert variant("nfs").volumes("backup")["backups"]["nfs"]["server"] == "files"
