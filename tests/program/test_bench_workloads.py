"""`livegrid bench` on tiny tables: what each workload counts, never how long it takes."""

import json
import signal

import pytest

from harness import wait_until

SMALL = ("--rows", 2000, "--seconds", 1)
USUAL = {
    "changes_per_second",
    "events_per_second",
    "client_cpu_ns_per_change",
    "replicas",
    "cores",
    "cpu",
}
OF_THE_SERVER = {"server_cpu_ns_per_change", "server_cores_used", "server_resident_mib"}


def tables(server):
    return [row["name"] for row in server.sql("show tables")]


@pytest.mark.parametrize(
    ("arguments", "copies", "events_per_change"),
    [
        # A query meets 1.8 in 100,000 changes.
        ("orders --queries 1000 --columns 50", 1000, (0.012, 0.025)),
        ("orders --queries 200 --zipf --connections 3", 200, (0.2, 20)),
        ("ranges --queries 500", 500, (0.08, 0.12)),
        ("ranges --queries 500 --wide", 500, (0.01, 0.05)),
        ("unanchored --queries 500", 500, (0.025, 0.05)),
        # Every query meets one change in 100.
        ("hot --queries 100", 100, (0.7, 1.4)),
        # Each list has half of the rows.
        ("lists --queries 10", 10, (4.8, 5.2)),
        # Each connection has a tenth of the rows.
        ("fanout --connections 20", 20, (1.6, 2.4)),
        ("leaderboard --queries 100", 110, (0.05, 0.5)),
    ],
)
def test_a_paced_workload_has_the_events_that_its_shape_implies(
    sandbox, arguments, copies, events_per_change
):
    report = json.loads(sandbox.run("bench", *arguments.split(), *SMALL, "--rate", 10_000).stdout)
    assert (report["changes"], report["copies_checked"]) == (10_001, copies)
    assert events_per_change[0] <= report["events_per_change"] <= events_per_change[1]
    assert 0 < report["timed_events"] <= (report["events_per_change"] + 0.001) * 10_001
    assert report.keys() >= USUAL | OF_THE_SERVER | {"p50_ms", "p99_ms", "sent_late_p99_ms"}
    assert report["row"].startswith("50 " if "--columns" in arguments else "6 ")
    assert report["sync"] is True


def test_churn_replaces_as_many_subscriptions_as_asked_under_a_flat_out_load(sandbox):
    result = sandbox.run("bench", "orders", *SMALL, "--queries", 200, "--churn", 300)
    report = json.loads(result.stdout)
    assert (report["replaced"], report["copies_checked"]) == (300, 200)
    assert 0 < report["replacements_gone_live"] <= 300
    assert "p99_ms" not in report


def test_in_a_running_grid_it_works_in_a_table_of_its_own(server):
    server.sql("create table orders (id int64 primary key); insert into orders values (7)")
    flags = ("--connections", 5, "--metrics", server.http_address)
    report = json.loads(server.run("bench", "fanout", *SMALL, *flags).stdout)
    assert (report["connections"], report["copies_checked"], report["sync"]) == (5, 5, None)
    assert report.keys() >= USUAL | OF_THE_SERVER
    assert server.metric("changes_total") >= report["changes"]
    assert tables(server) == ["orders"]
    assert server.column("select id from orders") == [7]


def test_without_metrics_a_running_grid_has_no_figures_of_the_server(server):
    report = json.loads(server.run("bench", "orders", *SMALL, "--queries", 10, "--rate", 50).stdout)
    assert report["changes"] == 51
    assert not report.keys() & OF_THE_SERVER


def test_ctrl_c_drops_the_table_from_a_running_grid(server):
    bench = server.background("bench", "orders", "--rows", 100, "--rate", 100, "--seconds", 400)
    server.await_metric("subscriptions", 10_000)
    wait_until(lambda: server.metric("changes_total") > 100, "the first change")
    assert len(tables(server)) == 1
    bench.popen.send_signal(signal.SIGINT)
    bench.wait(status=1)
    assert "interrupted" in bench.log
    assert tables(server) == []


def test_only_the_command_line_aims_it_at_a_running_grid(server, sandbox):
    environment = {"LIVEGRID_SERVER": server.address}
    sandbox.run("bench", "orders", *SMALL, "--queries", 10, "--rate", 50, env=environment)
    assert server.metric("changes_total") == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("ranges --zipf", "ranges has no --zipf"),
        ("fanout --queries 5", "fanout has no --queries"),
        ("orders feed.csv", "takes no FILE"),
        ("orders --connections 10001", "--connections"),
        ("orders --metrics {}", "--metrics needs --server"),
        ("orders --server {} --sync=false", "not for --server"),
        ("orders --server nowhere", "nowhere"),
        ("failover --server {}", "needs servers of its own"),
        ("memory --server {}", "needs servers of its own"),
    ],
)
def test_a_flag_that_does_not_apply_is_wrong_usage(sandbox, dead_address, arguments, words):
    assert words in sandbox.run("bench", *arguments.format(dead_address).split(), status=2).stderr
