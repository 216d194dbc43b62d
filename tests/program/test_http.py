"""POST /v1/sql, server-sent events, and which pages may use them."""

import contextlib
import json
import re
import resource
import socket
import subprocess
import time
from decimal import Decimal

import pytest

from footprint import assert_peak_below
from harness import DEADLINE, ROOT, wait_until
from web import Web, loads

TABLE = "create table t (id int64 primary key, n int64)"
ALL = "select * from t"


def rows(*pairs):
    return {(key,): {"id": key, "n": n} for key, n in pairs}


def refusal(response):
    return response.status, loads(response.read())["error"]["reason"]


def test_the_examples_of_the_page_print_what_it_shows(server):
    page = (ROOT / "docs/http.md").read_text().replace("127.0.0.1:7480", server.http_address)
    examples = re.findall(r"^```sh\n(.*?)^```\n```json\n(.*?)^```$", page, re.M | re.S)
    assert len(examples) == 2
    for commands, shown in examples:
        printed = subprocess.check_output(["bash", "-ec", commands], text=True, timeout=DEADLINE)
        assert printed.strip() == shown.strip()


def test_values_keep_every_digit_and_are_quoted_on_request(server, web):
    web.sql("""
        create table v (i int64 primary key, d decimal(38,2), f double, s string, b bytes,
                        t timestamp, ok bool)""")
    text = '</script>"\\\n\u2028\U0001f600'
    given = [
        -(2**63),
        {"decimal": "9" * 36 + ".10"},
        0.1,
        text,
        {"bytes": "AP8="},
        {"timestamp": "2026-01-02T03:04:05.000000006Z"},
        None,
    ]
    web.sql("insert into v values ($1, $2, $3, $4, $5, $6, $7)", parameters=json.dumps(given))
    row = {"i": -(2**63), "d": Decimal("9" * 36 + ".10"), "f": Decimal("0.1"), "s": text}
    row |= {"b": "AP8=", "t": "2026-01-02T03:04:05.000000006Z", "ok": None}
    quoted = row | {"i": "-9223372036854775808", "d": "9" * 36 + ".10"}
    for numbers, expected in (("number", row), ("string", quoted)):
        assert web.rows("select * from v", numbers=numbers) == [expected]
        events = web.events("select * from v", once="true", numbers=numbers).to_the_end()
        assert events == [
            {"op": "add", "key": {"i": expected["i"]}, "row": expected},
            {"op": "live"},
        ]
    twice = "select ok, ok from v"
    assert web.rows(twice) == server.sql(twice) == [{"ok": None, "ok_2": None}]


def test_a_script_stops_at_its_first_error_whose_kind_is_the_status(web):
    answer = web.sql(f"{TABLE}; insert into t values (1, 1); selec; drop table t", status=400)
    assert "selec" in answer["error"]["reason"]
    web.sql(f"{TABLE.replace('table', 'table if not exists')}; upsert into t values (1, 1)")
    answer = web.sql(f"{ALL}; insert into t values (1, 2); drop table t", status=409)
    assert [result["rows"] for result in answer["results"]] == [[{"id": 1, "n": 1}]]
    assert answer["error"]["code"] == "ALREADY_EXISTS"
    assert web.sql("select * from u", status=404)["error"]["code"] == "NOT_FOUND"


def test_a_repeated_attempt_is_applied_once(web):
    web.sql(f"{TABLE}; insert into t values (1, 0)")
    for number in (1, 1, 2, 2):
        attempt = json.dumps({"writer": str(2**64 - 1), "number": number})
        web.sql("update t set n = n + 1", attempt=attempt)
    assert web.rows(ALL) == [{"id": 1, "n": 2}]


@pytest.mark.parametrize(
    ("method", "target", "status", "cause"),
    [
        ("GET", "/v1/sql", 405, "use POST"),
        ("POST", "/", 405, "use GET"),
        ("GET", "/v1/query", 404, "try /v1/sql"),
        ("GET", "/v1/ws", 400, "WebSocket"),
        ("GET", "/v1/subscribe", 400, "give the query"),
        ("GET", "/v1/subscribe?query=select+*+from+nope", 404, '"nope"'),
        ("GET", "/v1/subscribe?query=x&maxrate=1", 400, 'no argument "maxrate"'),
        ("GET", "/v1/subscribe?query=x&query=y", 400, "query twice"),
        ("GET", "/v1/subscribe?query=x&max_rate=-1", 400, "max_rate is -1"),
        ("GET", "/v1/subscribe?query=x&once=maybe", 400, "true or false"),
        ("GET", "/v1/subscribe?query=like+'%x'", 400, "%25"),
        ("GET", "/v1/subscribe?query=%ff", 400, "UTF-8"),
        ("POST", "/v1/sql?numbers=strings", 400, "string or number"),
        ("POST", "/v1/sql?parameters=[1,", 400, "parameters: "),
        ("POST", "/v1/sql?parameters=[1,9223372036854775808]", 400, "parameter $2"),
        ("POST", "/v1/sql?parameters=[[1]]", 400, "parameter $1"),
        ("POST", "/v1/sql?attempt={}", 400, '"writer"'),
    ],
)
def test_a_wrong_request_is_told_why(web, method, target, status, cause):
    got, reason = refusal(web.request(method, target))
    assert (got, cause in reason) == (status, True), reason


def test_the_limits_of_a_body_a_url_and_a_result(server, web):
    web.sql("create table s (id int64 primary key, text string)")
    web.sql("show tables".ljust(3 * 2**20))
    assert "limit of 3145728" in web.sql(" " * 30 * 2**20, status=413)["error"]["reason"]
    chunked = web.request("POST", "/v1/sql", iter([b" " * 2**20] * 30))
    assert chunked.status == 413

    assert web.events("select * from s".ljust(60_000), once="true").to_the_end() == [{"op": "live"}]
    response = web.request("GET", "/v1/subscribe", query=" " * 200_000)
    assert (response.status, b"limit" in response.read()) == (431, True)

    web.sql(f"insert into s values (1, '{chr(1) * 900_000}')")  # Six times that in JSON.
    assert "`once`" in web.sql("select * from s", status=429)["error"]["reason"]
    assert len(web.events("select * from s", once="true").to_the_end()[0]["row"]["text"]) == 900_000
    assert_peak_below(server, 300 * 2**20)


def test_a_body_is_asked_for_only_once_the_token_is_good(access, guarded):
    host, port = guarded.http_address.split(":")
    for token, first in (("bad", b"401"), (access.token("root", "admin"), b"100")):
        with socket.create_connection((host, int(port)), DEADLINE) as client:
            client.sendall(
                b"POST /v1/sql HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 11\r\n"
                + f"Authorization: Bearer {token}\r\n\r\n".encode()
            )
            assert client.recv(100).split()[1] == first


def test_events_follow_a_query_as_the_command_line_does(server, web):
    web.sql(f"{TABLE}; insert into t values (1, 5), (2, 6), (3, 0)")
    query = "select * from t where n > 0 order by n limit 2"
    command = server.subscribe(query).await_live()
    stream = web.events(query).await_rows(rows((1, 5), (2, 6)))
    for statement, expected in (
        ("update t set n = 4 where id = 1", rows((1, 4), (2, 6))),
        ("update t set n = 1 where id = 3", rows((1, 4), (3, 1))),
        ("delete from t where id = 1", rows((2, 6), (3, 1))),
    ):
        web.sql(statement)
        stream.await_rows(expected)
        command.await_rows(expected)
    web.sql("drop table t")
    command.wait(1)
    *events, last = stream.to_the_end()
    assert events == command.copy.events[:-1]
    assert last == command.copy.events[-1] | {"code": "NOT_FOUND"}


def test_the_last_event_id_resumes_with_what_was_missed_even_after_a_crash(server, web):
    web.sql(f"{TABLE}; insert into t values (1, 1), (2, 2)")
    first = web.events(ALL).await_rows(rows((1, 1), (2, 2)))
    first.close()
    web.sql("update t set n = 3 where id = 1; delete from t where id = 2")
    server.process.kill()
    server.start()
    second = web.events(ALL, after=first).await_rows(rows((1, 3)))
    assert second.copy.counts == {"add": 2, "update": 1, "remove": 1, "live": 2}


def test_a_stream_that_breaks_anywhere_resumes_exactly_or_is_reset(web):
    web.sql("create table t (g int64, id int64, n int64, primary key (g, id)) partition by (g)")
    query = "select n from t"
    resets = []
    for count in range(1, 9):
        web.sql("delete from t; insert into t values (0, 1, 0), (0, 2, 0), (0, 3, 0)")
        first = web.events(query)
        first.until(lambda s=first, count=count: len(s.copy.events) >= min(count, 4))
        web.sql("update t set n = 1")
        first.until(lambda s=first, count=count: len(s.copy.events) >= min(count, 7))
        first.close()
        second = web.events(query, after=first)
        second.await_rows({(0, i): {"n": 1} for i in (1, 2, 3)})
        resets.append(second.copy.counts["reset"])
        second.close()
    assert resets == [1, 1, 1, 0, 1, 1, 0, 0]  # Inside the snapshot, and inside the transaction.


def test_a_query_that_has_ended_is_not_run_again_for_a_browser(web):
    web.sql(f"{TABLE}; insert into t values (1, 1), (2, 2)")
    broken = web.events(ALL, once="true")
    broken.until(lambda: broken.copy.rows)
    once = web.events(ALL, after=broken, once="true")
    assert [event["op"] for event in once.to_the_end()] == ["add", "reset", "add", "add", "live"]
    failed = web.events(ALL).await_rows(rows((1, 1), (2, 2)))
    web.sql(f"drop table t; {TABLE}")
    assert failed.to_the_end()[-1]["op"] == "error"
    for stream in (once, failed):
        headers = {"Last-Event-ID": stream.last_id}
        assert web.request("GET", "/v1/subscribe", None, headers, query=ALL).status == 204


def test_a_quiet_streams_id_advances(web):
    web.sql(TABLE)
    stream = web.events("select * from t where n < 0").await_rows({})
    before = stream.last_id
    web.sql("insert into t values (1, 1)")
    stream.until(lambda: stream.last_id != before)
    assert stream.copy.events == [{"op": "live"}]


def test_an_id_of_another_query_resets_and_a_damaged_one_is_refused(web):
    web.sql(f"{TABLE}; insert into t values (1, 1), (2, 2)")
    first = web.events(ALL).await_rows(rows((1, 1), (2, 2)))
    second = web.events(f"{ALL} where n = 2", after=first).await_rows(rows((2, 2)))
    assert second.copy.counts["reset"] == 1
    response = web.request("GET", "/v1/subscribe", None, {"Last-Event-ID": "lg1.AA"}, query=ALL)
    assert refusal(response) == (400, "the resume token is damaged")


def test_a_stopping_server_says_stale_and_a_client_that_leaves_frees_its_session(server, web):
    web.sql(TABLE)
    before = server.metric("sessions")
    leaving, staying = (web.events(ALL).await_rows({}) for _ in range(2))
    leaving.close()
    server.await_metric("sessions", before + 1)
    server.process.stop()
    assert staying.to_the_end()[-1] == {"op": "stale", "reason": "the server is stopping"}
    server.start()


def test_a_reader_that_stops_has_its_changes_merged(server, web):
    web.sql("create table s (id int64 primary key, text string)")
    stream = web.events("select * from s").await_rows({})
    for version in range(150):
        web.sql(f"upsert into s values (1, '{version:04}{'x' * 500_000}')")
    stream.await_rows({(1,): {"id": 1, "text": f"0149{'x' * 500_000}"}})
    assert stream.copy.counts["update"] < 100
    assert stream.copy.counts["reset"] == 0


def test_rules_and_expiry_apply(access, guarded):
    with Web(guarded) as anyone, Web(guarded, access.token("ann", "trader")) as ann:
        assert ann.rows("select id from orders order by id") == [{"id": 1}, {"id": 2}]
        ann.sql("insert into orders values (9, 'bob', 0)", status=403)
        for seconds in (1, 4, 30):  # On a busy machine, a short one is over before it arrives.
            token = access.token("ann", "trader", exp=time.time() + seconds)
            response = anyone.request(
                "GET", "/v1/subscribe", query="select id from orders", access_token=token
            )
            if b'"live"' in (body := response.read()):
                break
    *added, _, last = (loads(data) for data in re.findall(rb"^data: (.*)", body, re.M))
    assert sorted(event["row"]["id"] for event in added) == [1, 2]
    assert (last["op"], last["code"]) == ("error", "UNAUTHENTICATED")


def test_past_the_limit_on_connections_only_monitoring_is_served(sandbox):
    server = sandbox.serve("--max-connections", 2)
    server.sql(TABLE)
    with Web(server) as web:
        held = [web.events(ALL).await_rows({}) for _ in range(2)]
        assert "limit of 2 connections" in web.sql(ALL, status=503)["error"]["reason"]
        [event] = web.events(ALL).to_the_end()
        assert event == {"op": "stale", "reason": "the server is at its limit of 2 connections"}
        assert server.metric("connections_refused_total") == 2
        server.sql("insert into t values (1, 1)")
        for stream in held:
            stream.await_rows(rows((1, 1)))


def test_either_port_may_have_most_of_the_open_files_but_not_both(server):
    server.process.stop()
    # Half of so few are kept for the server's own files.
    server.start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (240, 240)))
    host, port = server.address.split(":")
    with Web(server) as web, contextlib.ExitStack() as opened:
        for _ in range(100):
            assert web.socket().status == 101
        assert server.metric("connections_refused_total") == 0
        for _ in range(25):
            opened.enter_context(socket.create_connection((host, int(port)), DEADLINE))
        wait_until(lambda: server.metric("connections_refused_total") >= 5, "five refusals")
        assert server.metric("connections") <= 20


def statuses(web, headers):
    """Of a write, a read, a WebSocket and the console."""
    return [
        web.request("POST", "/v1/sql", "upsert into t values (1, 1)", headers).status,
        web.request("GET", "/v1/subscribe", None, headers, query=ALL, once="true").status,
        web.socket(headers=headers).status,
        web.request("GET", "/", None, headers).status,
    ]


GRANTED, REFUSED = [200, 200, 101, 200], [403] * 4


def test_other_pages_and_other_names_are_refused(server, web):
    web.sql(TABLE)
    port = server.http_address.split(":")[1]
    rebound = f"pages.example:{port}"
    for headers in (
        {"Origin": "https://pages.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": f"http://{server.http_address}.pages.example"},
        {"Host": rebound},
        {"Host": rebound, "Origin": f"http://{rebound}"},
        {"Host": f"127.0.0.1.pages.example:{port}"},
        {"Host": f"localhost.pages.example:{port}"},
    ):
        assert statuses(web, headers) == REFUSED, headers
    assert statuses(web, {"Sec-Fetch-Site": "cross-site"}) == [403, 403, 403, 200]
    assert server.get("/metrics", headers={"Origin": "https://pages.example"})[0] == 403
    assert server.get("/metrics", headers={"Host": rebound})[0] == 200
    assert web.rows(ALL) == []
    for host in (server.http_address, f"LocalHost:{port}", f"[::1]:{port}", "app.localhost"):
        assert statuses(web, {"Host": host, "Origin": f"http://{host}"}) == GRANTED


def test_an_allowed_origin_may_read_the_answers(sandbox):
    server = sandbox.serve(
        "--allow-origin", "https://App.example:443/", "--allow-origin", "http://b:81"
    )
    app = {"Origin": "https://app.example"}
    with Web(server) as web:
        web.sql(TABLE)
        assert statuses(web, app) == statuses(web, {"Host": "b:7480"}) == GRANTED
        assert statuses(web, {"Origin": "http://app.example"}) == REFUSED
        preflight = web.request("OPTIONS", "/v1/sql", None, app)
        assert "Authorization" in preflight.headers["Access-Control-Allow-Headers"]
        failed = web.request("POST", "/v1/sql", "wrong", app)
        stream = web.request("GET", "/v1/subscribe", None, app, query=ALL)
        for response in (preflight, failed, stream, web.request("GET", "/", None, app)):
            assert response.headers["Access-Control-Allow-Origin"] == app["Origin"]
    assert server.process.log.count("refused a web page") == 1
    assert "--allow-origin" in server.process.log
    assert "not an origin" in sandbox.run("serve", "--allow-origin", "b.example", status=2).stderr


def test_with_an_access_file_any_name_will_do_but_not_any_page(access, guarded):
    guarded.sql(TABLE)
    with Web(guarded, access.token("root", "admin")) as web:
        assert statuses(web, {"Host": "grid.example", "Origin": "https://grid.example"}) == GRANTED
        assert statuses(web, {"Origin": "https://pages.example"}) == REFUSED


def test_the_console_may_load_nothing_from_elsewhere(web):
    page = web.request("GET", "/")
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    files = re.findall(r'(?:src|href)="([^"#]+)"', page.read().decode())
    assert files
    for file in files:
        assert web.request("GET", "/" + file.removeprefix("./")).status == 200
