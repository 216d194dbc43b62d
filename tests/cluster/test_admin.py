"""status, drain, undrain, forget and recover, as an operator uses them."""

from counting import Counting
from harness import json_lines, wait_until


def said(result):
    return "\n".join(line["message"] for line in json_lines(result.stdout))


def insert(cluster, ids):
    cluster.sql("create table if not exists t (id int64 primary key)")
    cluster.load("t", ["id", *ids])


def rows(ids):
    return {(i,): {"id": i} for i in ids}


def test_status_names_what_a_new_grid_is_waiting_for(cluster):
    cluster.start_etcd()
    cluster.add_gateway().await_excuse("to create the grid")
    assert "to create the grid" in cluster.run("status", status=1).stderr

    cluster.add_node("a")
    cluster.gateways[0].await_ready()
    assert "start 1 more node" in cluster.run("status", "--wait", "100ms", status=1).stderr

    cluster.add_node("b")
    status = json_lines(cluster.run("status", "--wait", "100s").stdout)[0]
    assert status["reasons"] == []
    assert {partition["state"] for partition in status["partitions"]} == {"serving"}
    assert cluster.await_status(lambda now: now["gateways"], "a gateway")["gateways"] == [
        cluster.gateways[0].address
    ]


def test_status_warns_of_views_that_nothing_keeps_current(cluster):
    cluster.start("--replicas", 1, nodes="a", gateways=1)
    insert(cluster, range(3))
    assert cluster.run("status").stderr == ""
    cluster.sql("create view total as select count(*) as n from t")
    wait_until(lambda: "--plugin views" in cluster.run("status").stderr, "the warning")
    cluster.background("processor", "--plugin", "views")
    wait_until(lambda: cluster.column("select n from total") == [3], "the view")
    assert cluster.run("status").stderr == ""


def test_status_leaves_out_the_figures_of_a_hung_node(cluster):
    cluster.start("--replicas", 1, nodes="ab", gateways=1)
    insert(cluster, range(64))
    hung = cluster.node_status("b")["id"]
    with cluster.nodes["b"].process.frozen():
        status = cluster.status()
    assert not status["ready"]
    assert status["tables"] == [{"name": "t", "rows": None}]
    for partition in status["partitions"]:
        assert (partition["rows"] is None) == (partition["primary"] == hung)


def test_drain_empties_a_node_under_load_and_undrain_fills_it(grid):
    counting = Counting(grid)
    assert 'node "a" is drained' in said(grid.run("drain", "a"))
    drained = grid.node_status("a")
    assert (drained["state"], drained["replicas"]) == ("drained", 0)
    counting.await_progress()

    grid.run("drain", drained["id"])
    assert "start another node" in grid.run("drain", "b", status=1).stderr
    assert '"a", "b", "c"' in grid.run("drain", "z", status=1).stderr

    grid.run("undrain", "a")
    grid.await_status(lambda now: now["ready"] and now["nodes"][0]["replicas"], "replicas on a")
    assert grid.node_status("a")["replicas"] in (10, 11)  # A third of 16 partitions, twice.
    counting.finish()


def test_a_waiting_drain_outlives_its_gateway_and_fails_on_an_undrain(cluster):
    cluster.start("--replicas", 1, nodes="ab", gateways=1)
    cluster.nodes["a"].process.kill()  # Nothing can be copied from it, so the drain waits.
    drain = cluster.background("drain", "a")
    drain.await_log('8 partitions left on node "a"')

    gateway = cluster.gateways[0]
    gateway.process.kill()
    drain.await_log("waiting for a gateway")
    gateway.start().await_ready()
    cluster.run("undrain", "a")
    drain.wait(status=1)
    assert "has been undrained" in drain.log


def test_forget_replaces_a_dead_node_at_once(grid):
    insert(grid, range(64))
    grid.nodes["a"].process.kill()
    assert "livegrid forget a" in grid.await_down("a")["reasons"][0]
    assert "3 nodes (1 down)" in grid.run("status", "--format", "table").stdout

    assert "is forgotten" in said(grid.run("forget", "a"))
    nodes = grid.settle()["nodes"]
    assert [(node["name"], node["replicas"]) for node in nodes] == [("b", 16), ("c", 16)]
    assert grid.column("select id from t") == list(range(64))


def test_recover_promotes_a_stale_replica_and_resets_a_subscriber(cluster):
    cluster.start(nodes="ab", gateways=1)
    a, b = cluster.nodes.values()
    insert(cluster, range(64))
    subscriber = cluster.subscribe("select * from t").await_live()
    assert "nothing to recover" in said(cluster.run("recover"))

    b.process.kill()
    cluster.await_status(lambda now: now["nodes"][1]["replicas"] == 0, "b to be out of sync")
    insert(cluster, range(64, 128))
    subscriber.await_rows(rows(range(128)))
    a.process.kill()
    b.start()
    before = cluster.await_status(
        lambda now: [node["alive"] for node in now["nodes"]] == [False, True], "only b to be alive"
    )
    assert any("livegrid recover" in reason for reason in before["reasons"])
    assert "livegrid recover" in cluster.run("forget", "a", status=1).stderr

    assert said(cluster.run("recover")).count('promoted the replica on node "b"') == 16
    subscriber.await_rows(rows(range(64)))
    assert subscriber.copy.counts["reset"] == 1
    assert cluster.status()["history"] != before["history"]

    # The node that had the lost writes returns, and alone again it still does not have them.
    insert(cluster, range(200, 264))
    a.start()
    cluster.settle()
    b.process.kill()
    cluster.await_down("b")
    kept = [*range(64), *range(200, 264)]
    assert cluster.column("select id from t") == kept
    subscriber.await_rows(rows(kept))


def test_recover_starts_a_partition_empty_only_if_that_is_accepted(cluster):
    cluster.start("--replicas", 1, nodes="ab", gateways=1)
    insert(cluster, range(64))
    before, b = cluster.status(), cluster.node_status("b")["id"]
    cluster.nodes["a"].process.kill()
    cluster.await_status(lambda now: not now["nodes"][0]["alive"], "a to be down")

    assert "--accept-empty" in cluster.run("recover", status=1).stderr
    assert said(cluster.run("recover", "--accept-empty")).count("starts empty") == 8
    kept = sum(partition["rows"] for partition in before["partitions"] if partition["primary"] == b)
    assert cluster.settle()["tables"] == [{"name": "t", "rows": kept}]


def test_recover_rebuilds_a_wiped_etcd(grid):
    def rebuild(node, status=0):
        where = ["--etcd", grid.etcd_address, "--data-dir", node.data_dir]
        return grid.sandbox.run("recover", *where, status=status)

    insert(grid, range(64))
    subscriber = grid.subscribe("select * from t").await_live()
    assert "in use" in rebuild(grid.nodes["a"], status=1).stderr

    grid.etcd[0].wipe()
    grid.etcd[0].start()
    for node in grid.nodes.values():
        node.process.wait(status=1)
        assert "livegrid recover" in node.process.log

    assert "1 table" in said(rebuild(grid.nodes["a"]))
    assert "needs no rebuilding" in rebuild(grid.nodes["b"], status=1).stderr
    for node in grid.nodes.values():
        node.start()
    grid.settle()
    insert(grid, range(64, 128))
    assert grid.column("select id from t") == list(range(128))
    subscriber.await_rows(rows(range(128)))
    assert subscriber.copy.counts["reset"] == 1


def test_a_client_leaves_a_hung_gateway(grid):
    first, second = grid.gateways
    second.process.stop()
    counting = Counting(grid)
    counting.await_progress()
    second.start().await_ready()
    with first.process.frozen():
        counting.await_progress()
    counting.finish()
