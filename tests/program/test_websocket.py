"""The WebSocket's protocol, message by message."""

import contextlib
import json
import socket
import threading
import time
import types
from decimal import Decimal

import pytest

from footprint import assert_peak_below
from harness import wait_until
from proxy import Proxy
from web import Web

TABLE = "create table t (id int64 primary key, n int64)"
ALL = "select * from t"


def rows(*pairs):
    return {(key,): {"id": key, "n": n} for key, n in pairs}


def upsert(key, n, table="t"):
    return {"table": table, "upsert": {"id": key, "n": n}}


def test_many_queries_are_started_modified_and_cancelled(web):
    web.sql(f"{TABLE}; insert into t values (1, 1), (2, 2), (3, 3)")
    top = "select id from t order by n desc limit 1"
    commands = [
        {"op": "subscribe", "id": 1, "query": f"{ALL} where n < $1", "parameters": [2]},
        {"op": "subscribe", "id": 2, "query": top},
        {"op": "subscribe", "id": 3, "query": "select nope from t"},
        {"op": "barrier", "id": 1},
    ]
    client = web.socket().send_text(json.dumps(commands))
    assert client.notice("barrier") == {"op": "barrier", "id": 1}
    assert client.copies[1].rows == rows((1, 1))
    assert (client.copies[2].rows, client.copies[2].total) == (rows((3, 3)), 3)
    assert client.copies[3].events[0]["code"] == "NOT_FOUND"
    started = [client.notice("started") for _ in range(2)][1]
    assert started["columns"] == [{"name": "id", "type": "INT64"}, {"name": "n", "type": "INT64"}]
    assert started["order"] == [{"column": 1, "descending": True, "nulls_first": False}]
    assert started["unselected"] == 1

    client.send("modify", id=1, query=f"{ALL} where n > 1").await_rows(1, rows((2, 2), (3, 3)))
    client.send("modify", id=2, query="select n from t")
    assert client.notice("refused")["query"] == 2
    client.send("cancel", id=1)
    assert client.notice("cancelled")["query"] == 1
    web.sql("insert into t values (4, 4)")
    client.await_rows(2, rows((4, 4)))
    assert client.copies[1].rows == rows((2, 2), (3, 3))


def test_an_id_may_be_used_again_before_its_end_has_arrived(web):
    web.sql(f"{TABLE}; insert into t values (1, 1)")
    client = web.socket().send("subscribe", id=1, query=f"{ALL} where n = 0", once=True)
    client.until(lambda: client.copies[1].live)
    again = [
        {"op": "subscribe", "id": 1, "query": f"{ALL} where n = 0", "once": True},
        {"op": "cancel", "id": 1},
        {"op": "subscribe", "id": 1, "query": ALL},
    ]
    client.send_text(json.dumps(again)).await_rows(1, rows((1, 1)))
    web.sql("update t set n = 2")
    client.await_rows(1, rows((1, 2)))


def test_a_binding_and_a_position_resume_a_copy(web):
    web.sql(f"{TABLE}; insert into t values (1, 1), (2, 2)")
    first = web.socket().send("subscribe", id=7, query=ALL)
    first.await_rows(7, rows((1, 1), (2, 2)))
    web.sql("delete from t where id = 1")
    second = web.socket()
    second.copies = first.copies
    second.send("subscribe", id=7, query=ALL, binding=first.notice("started")["binding"])
    second.send("resume", position=first.position).await_rows(7, rows((2, 2)))
    assert second.copies[7].counts["reset"] == 0


def test_a_large_frame_comes_in_pieces(server, web):
    web.sql(TABLE)
    server.load("t", ["id,n", *(f"{i},{i}" for i in range(20_000))])
    client = web.socket().send("subscribe", id=1, query=ALL)
    client.until(lambda: client.copies[1].live)
    assert client.copies[1].rows == rows(*((i, i) for i in range(20_000)))


def test_open_sockets_are_counted(server, web):
    sockets = [web.socket() for _ in range(3)]
    server.await_metric("http_connections", 4)  # With the one that asks.
    for client in sockets:
        client.connection.close()
    server.await_metric("http_connections", 1)


def test_a_long_message_comes_in_parts_on_request(web):
    text = 'é"€\\😀' * 30_000
    web.sql("create table s (id int64 primary key, text string)")
    web.sql(f"insert into s values (1, '{text}')")
    client = web.socket("?parts=true").send("sql", id=4, statements="select text from s")
    client.until(lambda: client.answers and client.answers[-1].get("last"))
    assert {part["op"] for part in client.answers} == {"part"}
    assert max(len(part["text"].encode()) for part in client.answers) <= 64 * 1024
    whole = json.loads("".join(part["text"] for part in client.answers))
    assert (whole["id"], whole["results"][0]["rows"]) == (4, [{"text": text}])


def test_transactions_are_refused_alone_under_the_numbers_that_they_were_given(web):
    web.sql("""
        create table t (g int64, id int64, n decimal(38,20), primary key (g, id)) partition by (g);
        create view v as select * from t""")

    def add(g, key, n="0", table="t"):
        return f'{{"table":"{table}","add":{{"g":{g},"id":{key},"n":{n}}}}}'

    transactions = [
        add(1, 1, "123456789.01234567890123456789"),
        f"[{add(2, 1)},{add(2, 2, 'true')}]",
        f'[{add(3, 1)},{{"table":"t","add":{{"g":3}}}}]',
        "[]",
        f"[{add(1, 2)},{add(1, 1)}]",
        add(4, 1, table="v"),
        add(5, 1, '{"bytes":"AA=="}'),
        "[" + add(6, 1, "null") + "," + add(6, 2, '{"int64":"2"}') + "]",
        '{"table":"t","remove":{"g":6,"id":1},"required_version":0}',
    ]
    client = web.socket()
    client.send_text(f'{{"op":"write","id":1,"transactions":[{",".join(transactions)}]}}')
    answer = client.answer()
    assert [refusal["operation"] for refusal in answer["refusals"]] == [2, 4, 6, 7, 8, 11]
    assert answer["refusals"][2]["code"] == "ALREADY_EXISTS"
    assert answer["rows_written"] == 3
    assert web.rows("select g, n from t order by g, id") == [
        {"g": 1, "n": Decimal("123456789.01234567890123456789")},
        {"g": 6, "n": None},
        {"g": 6, "n": 2},
    ]


def test_batches_are_answered_in_order_and_applied_once(web):
    web.sql(TABLE)
    batches = [
        [upsert(1, 1)],
        [upsert(2, 2), upsert(3, 3, "later")],
        [upsert(2, 2), {"table": "t", "upsert": {"id": 3, "later": 3}}],
        [upsert(1, "x")],
        [],
        [{"table": "t", "add": {"id": 4}}],
    ]
    for _ in range(2):
        client = web.socket()
        for number, batch in enumerate(batches, 1):
            attempt = {"writer": "5", "number": number}
            client.send("write", id=number, transactions=batch, attempt=attempt)
        answers = [client.answer() for _ in batches]
        assert [answer["id"] for answer in answers] == [1, 2, 3, 4, 5, 6]
        assert [answer.get("rows_written") for answer in answers] == [1, None, None, 0, 0, 1]
        assert all('"later"' in answer["error"]["reason"] for answer in answers[1:3])
        web.sql("update t set n = 9")
    assert web.rows("select * from t order by id") == [{"id": 1, "n": 9}, {"id": 4, "n": 9}]


def test_a_batch_at_its_limit_and_past_it(web):
    web.sql(TABLE)
    client = web.socket()
    for count in (65_536, 65_537):
        batch = [{"table": "t", "add": {"id": i}} for i in range(count)]
        client.send("write", id=count, transactions=batch)
    assert client.answer()["rows_written"] == 65_536
    assert "limit of 65536 operations" in client.answer()["error"]["reason"]


def test_a_wrong_parameter_fails_only_its_script(web):
    web.sql(TABLE)
    client = web.socket("?numbers=string")
    client.send("sql", id=1, statements=ALL, parameters=[{"decimal": "x"}])
    assert "parameter $1" in client.answer()["error"]["reason"]
    client.send("sql", id=2, statements=f"insert into t values ($1, 0); {ALL}", parameters=[2**62])
    assert client.answer()["results"][1]["rows"] == [{"id": str(2**62), "n": "0"}]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a JSON"),
        ("7", "not a JSON"),
        ('{"op":"barrier","id":1} {}', "not a JSON"),
        ('{"op":"barrier","id":01}', "not a JSON"),
        ('{"op":"barrier","id":nul}', "not a JSON"),
        pytest.param("[" * 5000 + "]" * 5000, "limit of 64", id="deep"),
        pytest.param(" " * 5 * 2**20, "limit of 4194304 bytes", id="long"),
        pytest.param(f"[{'1,' * 2**20}1]", "limit of 1048576 values", id="many"),
        ('{"op":"unsubscribe"}', 'not "unsubscribe"'),
        ('{"op":"cancel"}', '"id" must be given'),
        ('{"op":"cancel","id":4294967296}', "from 0 to 4294967295"),
        ('{"op":"cancel","id":1,"id":2}', '"id" twice'),
        ('{"op":"subscribe","id":1,"sql":"x"}', 'no field "sql"'),
        ('{"op":"subscribe","id":1,"query":"x","once":1}', "true or false"),
        ('{"op":"pace","max_rate":-1}', "max_rate"),
    ],
)
def test_a_command_that_cannot_be_read_closes_the_socket_after_earlier_answers(web, text, cause):
    web.sql(TABLE)
    client = web.socket().send("write", id=1, transactions=[upsert(1, 1)]).send_text(text)
    assert cause in client.to_the_end()["reason"]
    assert client.answer()["rows_written"] == 1


def test_a_client_that_does_not_read_is_not_read_from(server, web):
    web.sql(f"create table s (id int64 primary key, text string); {TABLE}")
    web.sql(f"insert into s values (1, '{'x' * 1_000_000}')")
    client = web.socket()
    scripts = [{"op": "sql", "id": i, "statements": "select * from s"} for i in range(300)]
    before = server.metric("sql_seconds_count")
    client.send_text(
        json.dumps([*scripts, {"op": "write", "id": 0, "transactions": [upsert(1, 1)]}])
    )
    wait_until(lambda: server.metric("sql_seconds_count") >= before + 8, "the first scripts")
    assert web.rows(ALL) == []
    assert len({(answer := client.answer())["op"] + str(answer["id"]) for _ in range(301)}) == 301
    assert_peak_below(server, 200 * 2**20)


def test_unread_results_count_toward_a_users_memory(access):
    grant = {"s": True}
    access.roles["small"] = {"read": grant, "write": grant, "limits": {"memory": "2MiB"}}
    server = access.serve()
    server.sql("create table s (id int64 primary key, text string)")
    with Web(server, access.token("ann", "small")) as web:
        web.sql(f"insert into s values (1, '{'x' * 1_000_000}')")
        stalled = web.socket()
        stalled.send_text(
            json.dumps([{"op": "sql", "id": 1, "statements": "select * from s"}] * 50)
        )
        large = "show tables".ljust(300_000)

        def refused():
            client = web.socket().send("sql", id=1, statements=large)
            client.until(lambda: client.answers or client.error)
            return client.error and web.request("POST", "/v1/sql", large).status == 429

        wait_until(refused, "a refusal")
        stalled.connection.close()
        wait_until(lambda: web.request("POST", "/v1/sql", large).status == 200, "room")


def test_a_token_signs_in_and_is_renewed(access, guarded):
    with Web(guarded) as web:
        client = web.socket().send("token", token=access.token("ann", "trader"))
        client.send("subscribe", id=1, query="select id from orders")
        client.await_rows(1, {(1,): {"id": 1}, (2,): {"id": 2}})
        theirs = {"table": "orders", "upsert": {"id": 9, "owner": "bob"}}
        [refusal] = client.send("write", id=1, transactions=[theirs]).answer()["refusals"]
        assert refusal["code"] == "PERMISSION_DENIED"
        client.send("token", token=access.token("ann", "admin"))
        client.until(lambda: len(client.copies[1].rows) == 4)
        client.send("token", token=access.token("ann", "admin", exp=time.time() + 0.5))
        assert "expired" in client.to_the_end()["reason"]

        assert "limit of 65536" in web.socket().send_text(" " * 100_000).to_the_end()["reason"]


def test_silence_is_noticed_but_a_quiet_or_slow_client_stays(access, guarded):
    """Together, since each takes ten seconds."""
    token = access.token("root", "admin")
    before = guarded.metric("sessions")
    with (
        contextlib.closing(Proxy(types.SimpleNamespace(address=guarded.http_address))) as proxy,
        Web(guarded) as nameless,
        Web(guarded, token) as direct,
        Web(guarded, token, proxy.address) as far,
    ):
        unsigned = nameless.socket()
        guarded.sql(f"update orders set owner = '{'x' * 10_000}'")
        slow = direct.socket().send("subscribe", id=1, query="select * from orders")
        lost, quiet = (web.socket().send("barrier", id=1) for web in (far, direct))
        lost.notice("barrier")
        proxy.go_silent()
        reader = threading.Thread(target=quiet.to_the_end)
        reader.start()
        assert "needs a token" in unsigned.to_the_end()["reason"]
        wait_until(lambda: quiet.beats > 5, "beats")
        guarded.await_metric("sessions", before + 2)
        assert reader.is_alive()
        slow.send("barrier", id=1).notice("barrier")
        slow.connection.close()
        quiet.connection.shutdown(socket.SHUT_RDWR)
        reader.join()
        guarded.await_metric("sessions", before)
