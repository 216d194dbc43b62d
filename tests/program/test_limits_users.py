"""What each user may take, and all of them together: up to each limit, and far above it."""

import contextlib
import json
import shutil
import socket

from footprint import KIB, MIB, assert_peak_below
from harness import DEADLINE, missing, wait_until

CAP = 256 * MIB
TABLE = "create table t (id int64 primary key, text string)"
ROW = {(1,): {"id": 1}}


class Tenants:
    """A server with one loop, on which the role `small` has `limits` and `large` has more."""

    def __init__(self, sandbox, *flags, **limits):
        sandbox.file("secret", "0123456789abcdef" * 4)
        reader = {"read": {"t": True}}
        roles = {
            "admin": {"admin": True},
            "small": reader,
            "large": reader | {"limits": dict.fromkeys(limits, 2**30)},
        }
        access = {"jwt": {"secret_file": "secret"}, "limits": limits, "roles": roles}
        self._access = sandbox.file("access.yaml", json.dumps(access))
        self.server = sandbox.serve("--access", self._access, "--loops", 1, *flags)
        self.admin = self.user("root", "admin")
        self.admin.sql(f"{TABLE}; insert into t values (1, 'a')")

    def token(self, name, role, *flags):
        words = ["--access", self._access, "--subject", name, "--role", role, *flags]
        return self.server.sandbox.run("token", *words).stdout.strip()

    def user(self, name, role="small"):
        return self.server.using("--token", self.token(name, role))


def subscribe_all(client, queries):
    """Returns the subscriber once each query is live or refused, and the refusals' texts."""
    subscriber = client.subscribe("--file", client.sandbox.file("queries", "\n".join(queries)))
    subscriber.until(
        lambda: (
            sum(c.live or c.counts["error"] for c in subscriber.copies.values()) == len(queries)
        ),
        "an answer to every query",
    )
    return subscriber, subscriber.until(lambda: [errors_of(subscriber)], "the copies")[0]


def errors_of(subscriber):
    return [
        copy.events[-1]["reason"] for copy in subscriber.copies.values() if copy.counts["error"]
    ]


def refusal(client, query="select id from t"):
    result = client.run("subscribe", query, status=1)
    return result.stdout + result.stderr


def cheap(count):
    return [f"select id from t where id < {i + 2}" for i in range(count)]


def test_the_subscriptions_of_a_user(sandbox):
    grid = Tenants(sandbox, subscriptions=50)
    ann = grid.user("ann")
    first, errors = subscribe_all(ann, cheap(49))
    assert errors == []
    second, errors = subscribe_all(ann, cheap(5000))
    assert errors == ['user "ann" is at its limit of 50 subscriptions'] * 4999
    assert subscribe_all(grid.user("bob"), cheap(50))[1] == []
    assert subscribe_all(grid.user("cy", "large"), cheap(200))[1] == []
    assert subscribe_all(grid.admin, cheap(200))[1] == []

    second.process.kill()
    first.process.kill()
    grid.server.await_metric("subscriptions", 450)
    assert subscribe_all(ann, cheap(50))[1] == []
    assert_peak_below(grid.server, CAP)


def test_the_subscriptions_of_all(sandbox):
    server = sandbox.serve("--max-subscriptions", 50)
    server.sql(f"{TABLE}; insert into t values (1, 'a')")
    first, errors = subscribe_all(server, cheap(49))
    assert errors == []
    second, errors = subscribe_all(server, cheap(5000))
    assert len(errors) == 4999
    assert all("limit of 50 subscriptions" in error for error in errors)
    server.sql("insert into t values (0, 'b')")
    first.await_rows(ROW | {(0,): {"id": 0}}, query=48)

    second.process.kill()
    server.await_metric("subscriptions", 49)
    assert server.column("select id from t") == [0, 1]
    assert_peak_below(server, CAP)


def test_the_open_calls_of_a_user(sandbox):
    grid = Tenants(sandbox, calls=3)
    ann = grid.user("ann")
    held = [ann.subscribe("select id from t").await_live() for _ in range(3)]
    for _ in range(10):
        assert 'user "ann" is at its limit of 3 open calls' in ann.sql_error("show tables")
    assert "limit of 3 open calls" in refusal(ann)
    grid.user("bob").subscribe("select id from t").await_rows(ROW)
    grid.admin.sql("delete from t")
    for subscriber in held:
        subscriber.await_rows({})

    held[0].process.kill()
    grid.server.await_metric("calls", 3)
    ann.subscribe("select id from t").await_live()
    assert_peak_below(grid.server, CAP)


def test_the_connections_of_all(sandbox):
    server = sandbox.serve("--max-connections", 3)
    server.sql(f"{TABLE}; insert into t values (1, 'a')")
    server.await_metric("connections", 0)
    held = [server.subscribe("select id from t").await_live() for _ in range(3)]
    assert server.metric("connections_refused_total") == 0
    assert "limit of 3 connections" in server.sql_error("select id from t")

    before = server.metric("connections_refused_total")
    host, port = server.address.split(":")
    with contextlib.ExitStack() as flood:
        for _ in range(300):
            flood.enter_context(socket.create_connection((host, int(port)), DEADLINE))
        wait_until(lambda: server.metric("connections_refused_total") >= before + 300, "refusals")

    held.pop().process.kill()
    server.await_metric("connections", 2)
    server.sql("delete from t")
    for subscriber in held:
        subscriber.await_rows({})
        assert subscriber.copy.counts["stale"] == 0
    assert_peak_below(server, CAP)


def load_text(client, rows, size):
    client.load("t", ["id,text", *(f"{i},{f'{i:08}' * (size // 8)}" for i in range(rows))])


def test_the_memory_of_a_users_results(sandbox):
    grid = Tenants(sandbox, memory="4MiB")
    load_text(grid.admin, 4000, 4 * KIB)
    ann = grid.user("ann")
    query = "select text, count(*) from t where id < {} group by text"
    refused = refusal(ann, query.format(4000))
    assert f'user "ann" are over the memory limit of {4 * MIB} bytes' in refused
    grid.server.await_metric("result_bytes", 0)
    assert len(ann.subscribe(query.format(200)).await_live().copy.rows) == 200
    large = grid.user("cy", "large").subscribe(query.format(4000))
    assert len(large.await_live().copy.rows) == 4000
    assert_peak_below(grid.server, CAP)


def test_the_memory_of_a_users_query_texts(sandbox):
    grid = Tenants(sandbox, memory="4MiB")
    queries = [f"select id from t where text <> '{i:08}{'x' * 50 * KIB}'" for i in range(1000)]
    _, errors = subscribe_all(grid.user("ann"), queries)
    # Each is held as text and as a constant.
    assert 4 * MIB // (200 * KIB) <= 1000 - len(errors) <= 4 * MIB // (50 * KIB)
    assert all(f"memory limit of {4 * MIB} bytes" in error for error in errors)
    assert subscribe_all(grid.user("bob"), queries[:20])[1] == []
    assert_peak_below(grid.server, CAP)


def test_the_memory_of_one_query(sandbox):
    server = sandbox.serve("--max-query-memory", "2MiB")
    server.sql(TABLE)
    load_text(server, 8000, 4 * KIB)
    for query in (
        "select text from t where id < {} order by text",
        "select text, count(*) from t where id < {} group by text",
    ):
        assert "limit of 2 MiB" in server.sql_error(query.format(8000))
        assert "limit of 2 MiB" in refusal(server, query.format(8000) + " limit 8000")
        assert len(server.sql(query.format(100))) == 100
    assert_peak_below(server, CAP)


# No pattern has a fixed piece of text, by which the index would make it cheap.
COSTLY = [f"select id from t where lower(text) ~ '[0-9]+[a-z]{{{i + 1}}}'" for i in range(20)]


def write_until_ended(writer, subscriber):
    def ended():
        writer.sql("delete from t where id > 1")
        writer.load("t", ["id,text", *(f"{i},{f'{i:08}' * 250}" for i in range(2, 300))])
        return [e for c in list(subscriber.copies.values()) for e in c.events if e["op"] == "error"]

    return wait_until(ended, "a query to be ended")[0]["reason"]


def test_the_cpu_of_a_user(sandbox):
    grid = Tenants(sandbox, cpu=0.01)
    ann = grid.user("ann")
    allowed, _ = subscribe_all(grid.user("cy", "large"), [*COSTLY, "select id from t"])
    costly, errors = subscribe_all(ann, COSTLY)
    assert errors == []
    reason = write_until_ended(grid.admin, costly)
    assert 'user "ann", whose queries are over the CPU limit of 0.01 cores' in reason
    assert grid.server.metric("ended_for_cpu_total") > 0

    allowed.await_rows({(i,): {"id": i} for i in range(1, 300)}, query=len(COSTLY))
    assert errors_of(allowed) == []
    assert_peak_below(grid.server, CAP)


def test_the_cpu_of_all(sandbox):
    tight, roomy = (sandbox.serve("--loops", 1, "--max-cpu", cores) for cores in (0.01, 2))
    tight.sql(TABLE)
    costly, errors = subscribe_all(tight, COSTLY)
    assert errors == []
    assert "over the CPU limit of 0.01 cores" in write_until_ended(tight, costly)
    costly.process.kill()
    tight.await_metric("subscriptions", 0)
    assert tight.column("select count(*) from t") == [298]
    assert_peak_below(tight, CAP)

    roomy.sql(TABLE)
    allowed, _ = subscribe_all(roomy, [*COSTLY, "select id from t"])
    load_text(roomy, 300, 2000)
    allowed.await_rows({(i,): {"id": i} for i in range(300)}, query=len(COSTLY))
    assert errors_of(allowed) == []


def test_the_size_of_a_token(sandbox):
    grid = Tenants(sandbox)
    token = grid.token("ann", "small", "--claim", "note=" + "x" * 12_000)
    assert 16_000 < len(token) <= 16 * KIB
    assert grid.server.using("--token", token).column("select id from t") == [1]
    for size in (16 * KIB + 1, MIB):
        path = sandbox.file("token", token.ljust(size, "A"))
        error = grid.server.run("sql", "--token-file", path, "show tables", status=1).stderr
        assert f"limit of {16 * KIB}" in error

    # The command refuses those itself, so another client brings one to the server.
    grpcurl = shutil.which("grpcurl") or missing("grpcurl")
    header = f"authorization: Bearer {token.ljust(16 * KIB + 1, 'A')}"
    words = ["-plaintext", "-rpc-header", header, grid.server.address, "livegrid.v1.Grid/Status"]
    unauthenticated = 64 + 16
    error = sandbox.run(*words, program=grpcurl, status=unauthenticated).stderr
    assert f"limit of {16 * KIB}" in error
    assert_peak_below(grid.server, CAP)
