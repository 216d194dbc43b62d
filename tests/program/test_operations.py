"""Flags, exit statuses, start-up refusals and monitoring."""

import os
import platform
import re
import socket
from pathlib import Path

import pytest

from harness import ANY_PORT


def test_the_commands_and_flags_are_those_that_are_promised(sandbox):
    text = re.sub(r"^#.*", "", Path(__file__).with_name("commands.txt").read_text(), flags=re.M)
    promised = {}
    for name, words in re.findall(r"^(\S+):(.*(?:\n .*)*)", text, re.M):
        promised[name] = {flag for word in words.split() for flag in promised.get(word, [word])}

    found = {}
    for command in re.findall(r"^  ([a-z-]+)  +[A-Z]", sandbox.run("--help").stdout, re.M):
        flags = set(re.findall(r"^  (--[a-z-]+)", sandbox.run(command, "--help").stdout, re.M))
        flags.remove("--config")
        found[command] = {"..."} if promised.get(command) == {"..."} else flags
    assert found == {name: flags for name, flags in promised.items() if name.islower()}


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        (["serv"], "serv"),
        (["sql", "--colour"], "--colour"),
        (["sql", "--format", "xml"], "xml"),
        (["load", "orders"], "FILE"),
        (["load", "orders", "-", "--rate", "fast"], "fast"),
        (["subscribe"], "QUERY"),
        (["status", "--wait", "soon"], "soon"),
        (["drain"], "NODE"),
        (["lvc-node", "--name", "a"], "needs --etcd, --data-dir\n"),
        (["recover", "--data-dir", "d"], "--etcd"),
        (["serve", "--partitions", "0"], "--partitions"),
    ],
)
def test_wrong_usage_exits_2(sandbox, dead_address, arguments, word):
    env = {"LIVEGRID_SERVER": dead_address, "LIVEGRID_LISTEN": ANY_PORT, "LIVEGRID_HTTP": ANY_PORT}
    result = sandbox.run(*arguments, status=2, env=env)
    assert word in result.stderr
    assert result.stdout == ""


def test_a_client_exits_1_when_no_server_answers(sandbox, dead_address):
    path = sandbox.file("rows.csv", "id\n1\n")
    for command in (
        ["sql", "show tables"],
        ["subscribe", "select * from t"],
        ["load", "t", path],
        ["status"],
        ["status", "--wait", "200ms"],
    ):
        assert dead_address in sandbox.run(*command, "--server", dead_address, status=1).stderr


def test_a_client_says_what_is_wrong_with_a_port(sandbox, server):
    assert "HTTP port" in sandbox.run("status", "--server", server.http_address, status=1).stderr
    assert "does not speak TLS" in server.run("status", "--tls", status=1).stderr


def test_a_client_tries_every_address(sandbox, server, dead_address):
    sandbox.run("sql", "show tables", "--server", f"{dead_address},{server.address}")


def test_a_flag_beats_the_environment_which_beats_the_file(sandbox, server):
    server.sql("create table t (id int64 primary key); insert into t values (7)")
    config = sandbox.file("livegrid.yaml", f"server: {server.address}\nformat: csv\n")
    select = ["sql", "select * from t", "--config", config]
    env = {"LIVEGRID_FORMAT": "jsonl"}
    assert sandbox.run(*select).stdout.split() == ["id", "7"]
    assert sandbox.run(*select, env=env).stdout == '{"id":7}\n'
    assert sandbox.run(*select, "--format", "csv", env=env).stdout.split() == ["id", "7"]
    config.write_text(f"server: {server.address}\nfromat: csv\n")
    assert re.search("line 2.*fromat", sandbox.run(*select, status=2).stderr)


def test_a_second_server_cannot_share_a_directory_or_a_port(sandbox, server):
    server.sql("create table t (id int64 primary key); insert into t values (7)")
    free = {"--data-dir": "other", "--listen": ANY_PORT, "--http": ANY_PORT}
    taken = {
        "--data-dir": server.data_dir,
        "--listen": server.address,
        "--http": server.http_address,
    }
    for flag, value in taken.items():
        flags = [f"{name}={text}" for name, text in (free | {flag: value}).items()]
        assert str(value) in sandbox.run("serve", *flags, status=1).stderr
    assert not (sandbox.folder / "other").exists()
    assert server.column("select id from t") == [7]


@pytest.mark.parametrize("flag", ["--listen", "--http"])
def test_an_address_beyond_loopback_needs_insecure(sandbox, flag):
    # The port is taken, so even with a broken guard nothing could listen beyond loopback.
    with socket.create_server(("127.0.0.1", 0)) as taken:
        flags = {"--data-dir": "data", "--listen": ANY_PORT, "--http": ANY_PORT}
        flags[flag] = f"0.0.0.0:{taken.getsockname()[1]}"
        result = sandbox.run("serve", *(f"{name}={text}" for name, text in flags.items()), status=2)
    assert "--insecure" in result.stderr


def test_status_waits_for_a_server(server):
    server.sql("create table orders (id int64 primary key)")
    server.process.stop()
    waiting = server.background("status", "--wait", "100s")
    server.start()
    waiting.wait()
    assert "orders" in server.run("status").stdout


def test_one_process_has_nothing_to_drain_forget_or_recover(server):
    for command in (["drain", "local-0"], ["undrain", "1"], ["forget", "local-0"], ["recover"]):
        assert "livegrid serve" in server.run(*command, status=1).stderr


def test_unsynced_writes_survive_a_clean_stop(sandbox):
    server = sandbox.serve("--sync=false", "--partitions", 3)
    server.sql("create table t (id int64 primary key)")
    server.load("t", ["id", *range(1000)])
    server.process.stop()
    server.start()
    assert server.column("select id from t") == list(range(1000))


def test_monitoring_reports_health_and_counts(server):
    assert server.get("/healthz")[0] == 200
    assert server.get("/readyz")[0] == 200
    assert server.get("/nothing")[0] == 404
    server.sql("create table t (id int64 primary key)")
    subscriber = server.subscribe("select * from t where id > 1").await_live()
    server.sql("insert into t values (1), (2), (3)")
    server.sql_error("insert into t values (1)")
    subscriber.await_rows({(2,): {"id": 2}, (3,): {"id": 3}})
    counts = {"changes_total": 3, "refusals_total": 1, "events_total": 2, "subscriptions": 1}
    for name, value in counts.items():
        server.await_metric(name, value)
    text = server.get("/metrics")[1]
    assert "# TYPE livegrid_changes_total counter\n" in text
    assert "# TYPE livegrid_sessions gauge\n" in text


def test_the_portable_instruction_set_can_be_asked_for(server):
    def is_portable(server):
        text = server.get("/metrics")[1]
        name = re.search(r'^livegrid_instruction_set{name="(\w+)"} 1$', text, re.M)[1]
        return name in ("SCALAR", "EMU128", "NEON")

    if platform.machine() == "x86_64":
        assert is_portable(server) == (os.environ.get("LG_PORTABLE") == "true")
    server.process.stop()
    server.start(env={"LG_PORTABLE": "true"})
    assert is_portable(server)
