"""Today's program opens what every version has stored."""

import csv
from dataclasses import asdict
from decimal import Decimal

import pytest

from harness import json_lines, wait_until
from versions import KEEP_JOURNAL, Keys, await_tables, in_any_order, without_members, xxh3
from web import Web, loads


@pytest.fixture
def old_server(version, sandbox):
    version.unpack("serve", sandbox.folder / "data0")
    return sandbox.serve(*KEEP_JOURNAL)


def assert_holds(client, version, expired):
    tables = version.expected["tables"]
    assert {table["name"] for table in client.sql("show tables")} == tables.keys()
    await_tables(client, tables | {name: [] for name in expired})


def assert_goes_on(client, version):
    client.run("sql", stdin=(version.folder / "then.sql").read_text())
    await_tables(client, version.expected["then"])
    for statement, cause in version.expected["refused"].items():
        assert cause in client.sql_error(statement)


def assert_one_fence_for_each_view(client):
    """Under another name, an instance of today's would not shut out one of that version."""
    names = {f"view {number}" for number in client.column("select id from sys.views")}
    assert set(client.column("select name from sys.fences")) == names


def test_the_directory_of_serve(version, old_server):
    assert_holds(old_server, version, version.expected["expired"])
    assert_goes_on(old_server, version)
    assert_one_fence_for_each_view(old_server)
    old_server.process.kill()
    old_server.start()
    await_tables(old_server, version.expected["then"])


def test_the_directory_of_a_node_with_its_keys_in_etcd(version, cluster):
    version.unpack("node", cluster.sandbox.folder / "a")
    cluster.start_etcd()
    keys = Keys(cluster)
    keys.put(without_members(version.etcd_keys()))
    cluster.add_node("a").await_ready()
    cluster.add_gateway()
    gateways = cluster.settle()["gateways"]

    # No processor runs yet, so these are the views' stored rows, and no write ages the receipts.
    assert_one_fence_for_each_view(cluster)
    for attempt in version.expected["attempts"]:
        version.send(cluster, attempt)
    assert_holds(cluster, version, version.expected["expired"])

    cluster.background("processor", "--plugin", "views")
    assert_goes_on(cluster, version)

    keys.put({key: value for key, value in version.etcd_keys().items() if "/members/" in key})
    wait_until(lambda: len(cluster.status()["gateways"]) > len(gateways), "that version's gateway")


def test_a_backup(version, server):
    server.run("restore", version.folder / "grid.backup")
    assert_holds(server, version, expired=[])  # A restore is a new write.
    assert_goes_on(server, version)


def test_a_resume_file(version, old_server):
    path = old_server.sandbox.file("position", (version.folder / "resume-file").read_bytes())
    events = json_lines(version.follow(old_server, path).stdout, parse_float=Decimal)
    assert in_any_order(events) == in_any_order(version.expected["subscription"]["missed"])


def test_the_id_of_a_server_sent_event(version, old_server):
    headers = {"Last-Event-ID": (version.folder / "event-id").read_text().strip()}
    with Web(old_server) as web:
        response = web.request("GET", "/v1/subscribe", headers=headers, **version.url_arguments())
        assert response.status == 200
        events = []
        for line in response:
            events += [loads(line.removeprefix(b"data: "))] if line.startswith(b"data: ") else []
            if {"op": "live"} in events:
                break
    assert in_any_order(events) == in_any_order(version.expected["subscription"]["missed"])


def test_a_token_in_a_client_library(version, old_server):
    events = version.take(old_server, (version.folder / "event-id").read_text())
    spelt = [
        {"op": event.op} | {name: value for name, value in asdict(event).items() if value}
        for event in events
    ]
    assert in_any_order(spelt) == in_any_order(version.expected["subscription"]["missed"])


def test_the_partition_of_a_key(version, sandbox):
    partitions = 251  # A prime, so that every bit of the hash counts.
    server = sandbox.serve("--partitions", partitions)
    with (version.folder / "keys.tsv").open() as file:
        keys = list(csv.DictReader(file, delimiter="\t"))
    script = "".join(
        f"create table t{i} ({key['columns']}); insert into t{i} values ({key['values']});"
        f"select _partition from t{i};"
        for i, key in enumerate(keys)
    )
    for key, row in zip(keys, server.sql(script), strict=True):
        assert xxh3(bytes.fromhex(key["encoding"])) == int(key["xxh3"], 16), key
        assert row["_partition"] == int(key["xxh3"], 16) % partitions, key
