"""The simple door, through a client that knows only what reflection tells it."""

import json
import re
import shutil
import tempfile
from pathlib import Path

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


class Stream:
    """A call of Subscribe in the background."""

    def __init__(self, grpcurl, **request):
        server = grpcurl.server
        words = [
            "-plaintext",
            "-d",
            json.dumps(request),
            server.address,
            "livegrid.v1.Grid/Subscribe",
        ]
        with tempfile.NamedTemporaryFile(dir=server.sandbox.folder, delete=False) as output:
            self._path = Path(output.name)
            self.process = server.sandbox.start(*words, program=grpcurl.program, stdout=output)

    def responses(self):
        texts = re.findall(r"^\{\n.*?^\}", self._path.read_text(), re.M | re.S)
        return [json.loads(text) for text in texts]

    def await_events(self, count):
        def events():
            self.process.assert_running()
            found = [event for message in self.responses() for event in message.get("events", [])]
            return len(found) >= count and found

        return wait_until(events, f"{count} events")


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
    assert written["rows_written"] == "1"
    assert read["rows"] == [{"owner": "a", "id": "9007199254740993", "n": None}]
    assert "colour" in grpcurl.error(INVALID_ARGUMENT, "Sql", statements="select colour, from t")


def test_a_transaction_applies_wholly_or_not_at_all(server, grpcurl):
    def adds(*keys):
        return [{"table": "t", "add": {"owner": owner, "id": i}} for owner, i in keys]

    assert grpcurl.call("Transact", operations=adds(("a", 1), ("a", 2))) == {"rows_written": "2"}
    taken = grpcurl.error(ALREADY_EXISTS, "Transact", operations=adds(("a", 3), ("a", 1)))
    assert "already exists" in taken
    split = grpcurl.error(INVALID_ARGUMENT, "Transact", operations=adds(("a", 3), ("b", 4)))
    assert "partition" in split
    assert server.column("select id from t") == [1, 2]


def test_a_retried_statement_is_applied_once_even_across_a_crash(server, grpcurl):
    def increment(number):
        attempt = {"writer": "77", "number": number}
        response = grpcurl.call("Sql", statements="update t set n = n + 1", attempt=attempt)
        assert response == {"results": [{"rows_written": "3"}]}
        return server.column("select n from t")

    server.sql("insert into t values ('a', 1, 0), ('b', 1, 0), ('c', 1, 0)")
    assert increment(1) == [1, 1, 1]
    assert increment(1) == [1, 1, 1]
    server.process.kill()
    server.start()
    assert increment(1) == [1, 1, 1]
    assert increment(2) == [2, 2, 2]


def test_subscribe_streams_a_snapshot_and_then_changes(server, grpcurl):
    server.sql("insert into t values ('a', 1, 5)")
    stream = Stream(grpcurl, query="select n from t where n < $1", parameters=[{"int64": 10}])
    stream.await_events(2)
    key = {"owner": "a", "id": "1"}
    server.sql("update t set n = 6")
    stream.await_events(3)
    server.sql("update t set n = 60")
    assert stream.await_events(4) == [
        {"op": "add", "key": key, "row": {"n": "5"}},
        {"op": "live"},
        {"op": "update", "key": key, "row": {"n": "6"}},
        {"op": "remove", "key": key, "reason": "filtered"},
    ]
    stream.process.kill()
    server.await_metric("subscriptions", 0)


def test_a_window_comes_with_its_order_and_total(server, grpcurl):
    server.sql("insert into t values ('a', 1, 5), ('a', 2, 7)")
    stream = Stream(grpcurl, query="select id from t order by n desc limit 1", max_rate=50)
    stream.await_events(2)
    server.sql("delete from t where id = 1")
    assert stream.await_events(3) == [
        {"op": "add", "key": {"owner": "a", "id": "2"}, "row": {"id": "2", "n": "7"}},
        {"op": "live", "rows": "2"},
        {"op": "total", "rows": "1"},
    ]
    assert stream.responses()[0]["order"] == {
        "terms": [{"column": "n", "descending": True, "unselected": True}],
        "key": ["owner", "id"],
    }


def test_a_token_resumes_a_call_even_across_a_crash(server, grpcurl):
    server.sql("insert into t values ('a', 1, 5), ('a', 2, 7)")
    query = "select n from t where n < 10"
    first = Stream(grpcurl, query=query)
    first.await_events(3)
    token = first.responses()[-1]["resume_token"]
    server.process.kill()
    server.start()
    server.sql("update t set n = 60 where id = 1")
    assert Stream(grpcurl, query=query, resume_token=token).await_events(2) == [
        {"op": "remove", "key": {"owner": "a", "id": "1"}, "reason": "filtered"},
        {"op": "live"},
    ]
    other = Stream(grpcurl, query="select n from t where n > 10", resume_token=token)
    assert [event["op"] for event in other.await_events(3)] == ["reset", "add", "live"]
    assert "damaged" in grpcurl.error(
        INVALID_ARGUMENT, "Subscribe", query=query, resume_token=token[:-4]
    )
