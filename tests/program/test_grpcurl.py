"""The simple door, through a client that knows only what reflection tells it."""

import json
import re
import shutil

import pytest

from harness import missing, wait_until


class Grpcurl:
    def __init__(self, server):
        self.server = server
        self.program = shutil.which("grpcurl") or missing("grpcurl")

    def run(self, *words, flags=(), status=0):
        arguments = ["-plaintext", *flags, self.server.address, *words]
        return self.server.sandbox.run(*arguments, program=self.program, status=status)

    def call(self, method, **request):
        result = self.run(f"livegrid.v1.Grid/{method}", flags=["-d", json.dumps(request)])
        return json.loads(result.stdout)

    def error(self, code, method, **request):
        flags = ["-d", json.dumps(request)]
        return self.run(f"livegrid.v1.Grid/{method}", flags=flags, status=64 + code).stderr


INVALID_ARGUMENT, ALREADY_EXISTS = 3, 6


@pytest.fixture
def grpcurl(server):
    server.sql(
        "create table t (owner string, id int64, n int64, primary key (owner, id)) "
        "partition by (owner)"
    )
    return Grpcurl(server)


def test_reflection_and_health_are_on(grpcurl):
    assert {"livegrid.v1.Grid", "grpc.health.v1.Health"} <= set(grpcurl.run("list").stdout.split())
    assert json.loads(grpcurl.run("grpc.health.v1.Health/Check").stdout) == {"status": "SERVING"}


def test_sql_returns_named_values_with_every_digit(grpcurl):
    statements = f"insert into t values ('a', {2**53 + 1}, null); select * from t"
    written, read = grpcurl.call("Sql", statements=statements)["results"]
    assert written["rowsWritten"] == "1"
    assert read["rows"] == [{"owner": "a", "id": "9007199254740993", "n": None}]
    assert "colour" in grpcurl.error(INVALID_ARGUMENT, "Sql", statements="select colour, from t")


def test_a_transaction_applies_wholly_or_not_at_all(server, grpcurl):
    def adds(*keys):
        return [{"table": "t", "add": {"owner": owner, "id": i}} for owner, i in keys]

    assert grpcurl.call("Transact", operations=adds(("a", 1), ("a", 2))) == {"rowsWritten": "2"}
    taken = grpcurl.error(ALREADY_EXISTS, "Transact", operations=adds(("a", 3), ("a", 1)))
    assert "already exists" in taken
    split = grpcurl.error(INVALID_ARGUMENT, "Transact", operations=adds(("a", 3), ("b", 4)))
    assert "partition" in split
    assert server.column("select id from t") == [1, 2]


def test_a_retried_statement_is_applied_once_even_across_a_crash(server, grpcurl):
    def increment(number):
        attempt = {"writer": "77", "number": number}
        response = grpcurl.call("Sql", statements="update t set n = n + 1", attempt=attempt)
        assert response == {"results": [{"rowsWritten": "3"}]}
        return server.column("select n from t")

    server.sql("insert into t values ('a', 1, 0), ('b', 1, 0), ('c', 1, 0)")
    assert increment(1) == [1, 1, 1]
    assert increment(1) == [1, 1, 1]
    server.process.kill()
    server.start()
    assert increment(1) == [1, 1, 1]
    assert increment(2) == [2, 2, 2]


def test_subscribe_streams_a_snapshot_and_then_changes(sandbox, server, grpcurl):
    server.sql("insert into t values ('a', 1, 5)")
    request = json.dumps({"query": "select n from t where n < 10"})
    path = sandbox.folder / "responses"
    with path.open("w") as output:
        arguments = ["-plaintext", "-d", request, server.address, "livegrid.v1.Grid/Subscribe"]
        client = sandbox.start(*arguments, program=grpcurl.program, stdout=output)

    def events():
        client.assert_running()
        responses = re.findall(r"^\{\n.*?^\}", path.read_text(), re.M | re.S)
        return [event for text in responses for event in json.loads(text).get("events", [])]

    key = {"owner": "a", "id": "1"}
    wait_until(lambda: {"op": "live"} in events(), "live")
    server.sql("update t set n = 6; update t set n = 60")
    wait_until(lambda: len(events()) >= 4, "four events")
    assert events() == [
        {"op": "add", "key": key, "row": {"n": "5"}},
        {"op": "live"},
        {"op": "update", "key": key, "row": {"n": "6"}},
        {"op": "remove", "key": key, "reason": "filtered"},
    ]
    client.kill()
    server.await_metric("subscriptions", 0)
