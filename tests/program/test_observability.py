"""What an operator sees of one server: sys.* tables, KILL, the log, metrics and /readyz."""

import datetime
import re
import socket

from access import replace
from harness import ANY_PORT, json_lines, wait_until
from processors import await_result, rows

QUERY = "select n from orders where id = 1"


def id_of(client, user):
    [found] = client.column(
        f"select id from sys.subscriptions where user = '{user}' and table_name = 'orders'"
    )
    return found


def samples(server):
    lines = server.get("/metrics")[1].splitlines()
    pairs = (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
    return {name.removeprefix("livegrid_"): float(value) for name, value in pairs}


def test_subscriptions_are_listed_live_with_their_users(access, guarded):
    columns = "user, query, state, lag"
    watcher = guarded.subscribe(f"select {columns} from sys.subscriptions where user = 'ann'")
    watcher.await_rows({})
    start = datetime.datetime.now(datetime.UTC)
    subscriber = access.user(guarded, "ann", "trader").subscribe(QUERY).await_live()
    key = id_of(guarded, "ann")
    watcher.await_rows({(key,): {"user": "ann", "query": QUERY, "state": "live", "lag": 0}})
    [row] = guarded.sql(f"select * from sys.subscriptions where id = {key}")
    assert "id = 1" in row["anchor"] or "owner = 'ann'" in row["anchor"]
    assert row["bytes"] > len(QUERY)
    assert (
        start
        <= datetime.datetime.fromisoformat(row["since"])
        <= datetime.datetime.now(datetime.UTC)
    )
    subscriber.stop()
    watcher.await_rows({})


def test_the_list_counts_the_rows_on_which_a_query_faults(guarded):
    guarded.subscribe("select id from orders where 100 / (n - 1) > 0").await_live()
    guarded.sql("update orders set n = 1 where id < 3")
    await_result(
        guarded, "select faults from sys.subscriptions where table_name = 'orders'", [(2,)]
    )


def test_faults_are_counted_in_groups_and_for_each_reader_of_a_shared_result(server):
    server.sql("create table f (id int64 primary key, i int64)")
    window = "select id from f where 1 / (i - 7) <> id order by id limit"
    for query in ("select 1 / (min(i) - 7) from f group by id", f"{window} 2", f"{window} 3"):
        server.subscribe(query).await_live()
    server.sql("insert into f values (1, 7)")
    await_result(server, "select faults from sys.subscriptions where table_name = 'f'", [(1,)] * 3)


def test_a_shared_results_time_is_charged_to_a_reader_who_is_left(sandbox):
    server = sandbox.serve("--loops", 1)
    server.sql("create table f (id int64 primary key)")
    first = server.subscribe("select count(*) from f").await_live()
    server.subscribe("select count(*) from f").await_live()
    server.sql("insert into f values (1)")
    first.process.kill()
    listed = "from sys.subscriptions where table_name = 'f'"
    await_result(server, f"select count(*) {listed}", [(1,)])
    [before] = server.column(f"select cpu {listed}")
    server.sql("insert into f values (2)")
    await_result(server, f"select cpu > {before:.9f} {listed}", [(True,)])


def test_a_rule_can_show_users_their_own_subscriptions(access):
    access.roles["trader"]["read"]["sys.subscriptions"] = "user = $token.sub"
    server = access.serve()
    ann, bob = (access.user(server, name, "trader") for name in ("ann", "bob"))
    for user in (ann, bob):
        user.subscribe(QUERY).await_live()
    assert ann.column("select user from sys.subscriptions where table_name = 'orders'") == ["ann"]


def test_kill_ends_ones_own_query_and_an_admins_ends_anyones(access, guarded, sandbox):
    ann, bob = (access.user(guarded, name, "trader") for name in ("ann", "bob"))
    anns = ann.subscribe(QUERY).await_live()
    queries = sandbox.file("queries.sql", f"{QUERY}\nselect price from quotes\n")
    bobs = bob.subscribe("--file", queries)
    bobs.until(lambda: sum(copy.live for copy in bobs.copies.values()) == 2, "two queries")
    key = id_of(guarded, "ann")

    refusal = bob.sql_error(f"kill {key}")
    guarded.sql("update orders set n = 11 where id = 1")
    anns.await_rows({(1,): {"n": 11}})
    ann.sql(f"kill {key}")
    anns.wait(1)
    assert 'ended by KILL, by user "ann"' in anns.process.log
    assert bob.sql_error(f"kill {key}") == refusal  # It did not tell that the query existed.

    guarded.sql(f"kill {id_of(guarded, 'bob')}; update quotes set price = 6")
    bobs.await_rows({("ALV",): {"price": 6}}, query=max(bobs.copies))
    bobs.until(lambda: any(copy.counts["error"] for copy in bobs.copies.values()), "an error")
    assert guarded.column("select table_name from sys.subscriptions where user = 'bob'") == [
        "quotes"
    ]
    assert guarded.metric("killed_total") == 2


def test_without_an_access_file_anyone_kills(server):
    server.sql("create table t (id int64 primary key)")
    subscriber = server.subscribe("select id from t").await_live()
    [(key, user)] = rows(server, "select id, user from sys.subscriptions where table_name = 't'")
    assert user is None
    server.sql(f"kill {key}")
    subscriber.wait(1)
    assert "no subscription" in server.sql_error(f"kill {key}")


def test_nodes_and_partitions_are_listed_and_cannot_be_written(sandbox):
    server = sandbox.serve("--partitions", 3, "--loops", 1)
    server.sql("create table t (id int64 primary key)")
    total = server.subscribe("select sum(rows) as n from sys.partitions")
    total.await_rows({(): {"n": 0}})
    server.load("t", ["id", *range(100)])
    total.await_rows({(): {"n": 100}})

    assert rows(server, "select name, state, primaries from sys.nodes") == [("local-0", "up", 3)]
    counted = rows(server, "select _partition, count(*) from t group by _partition")
    expected = [(key, "serving", "local-0", count, 0) for key, count in counted]
    await_result(server, "select id, state, primary_node, rows, lag from sys.partitions", expected)
    for table in ("nodes", "partitions", "subscriptions"):
        assert f"sys.{table}" in server.sql_error(f"delete from sys.{table}")


def test_every_line_of_a_json_log_is_an_object(access):
    server = access.serve("--log-format", "json")
    replace(access.path, '"quote \\" é \\e[31m \\n": 1')
    server.await_metric("reloads_failing", 1)
    server.process.stop()
    lines = json_lines(server.process.log)
    for line in lines:
        assert line.keys() == {"time", "level", "message"}
        assert datetime.datetime.fromisoformat(line["time"]).tzinfo == datetime.UTC
    [warning] = [line for line in lines if "cannot reload" in line["message"]]
    assert warning["level"] == "warning"
    assert "é" in warning["message"] and "\x1b" not in warning["message"]
    access.write()
    server.start()


def test_a_failure_to_start_is_logged_as_json_too(sandbox):
    where = ["--data-dir", "data", "--listen", ANY_PORT, "--http", ANY_PORT]
    result = sandbox.run("serve", *where, "--log-format", "json", "--access", "absent", status=1)
    [line] = json_lines(result.stderr)
    assert line["level"] == "error" and "absent" in line["message"]


def test_gauges_rise_with_clients_and_fall_when_they_leave(guarded):
    guarded.await_metric("connections", 0)
    guarded.await_metric("calls", 0)
    gauges = ("connections", "calls", "sessions", "subscriptions")
    idle = {name: guarded.metric(name) for name in gauges}
    subscribers = [guarded.subscribe(QUERY).await_live() for _ in range(3)]
    for name in gauges:
        guarded.await_metric(name, idle[name] + 3)
    for subscriber in subscribers:
        subscriber.process.kill()
    for name in gauges:
        guarded.await_metric(name, idle[name])
    for name in ("subscriptions_waiting", "session_queue_bytes", "feed_lag_records"):
        guarded.await_metric(name, 0)


def test_each_error_is_counted_once_under_its_cause(access, guarded):
    causes = ("unauthenticated_total", "denied_total", "over_limit_total", "other_errors_total")
    ann = access.user(guarded, "ann", "trader")
    for client, statement, cause in (
        (guarded.using(), "show tables", "unauthenticated_total"),
        (ann, "select * from salaries", "denied_total"),
        (ann, "insert into orders values (5, 'bob', 1)", "denied_total"),
        (ann, f"select {'(' * 5000}n{')' * 5000} from orders", "over_limit_total"),
        (ann, "select colour from orders", "other_errors_total"),
    ):
        before = samples(guarded)
        client.sql_error(statement)
        after = samples(guarded)
        moved = {name: after[name] - before[name] for name in causes if after[name] != before[name]}
        assert moved == {cause: 1}, statement[:50]


def test_every_histogram_is_well_formed_and_counts_work(guarded):
    before = samples(guarded)
    subscriber = guarded.subscribe(QUERY).await_live()
    guarded.sql("update orders set n = 11 where id = 1")
    subscriber.await_rows({(1,): {"n": 11}})
    names = re.findall(r"^# TYPE livegrid_(\w+) histogram$", guarded.get("/metrics")[1], re.M)
    assert {"write_seconds", "feed_delay_seconds", "until_live_seconds"} <= set(names)
    for name in names:
        wait_until(lambda key=f"{name}_count": samples(guarded)[key] > before[key], name)
    after = samples(guarded)
    assert after["changes_total"] == before["changes_total"] + 1
    for name in names:
        buckets = [value for key, value in after.items() if key.startswith(f"{name}_bucket")]
        assert buckets == sorted(buckets)
        assert after[f'{name}_bucket{{le="+Inf"}}'] == after[f"{name}_count"]


def test_a_restarted_server_is_ready_only_once_it_takes_connections(server):
    server.sql("create table t (id int64 primary key)")
    server.load("t", ["id", *range(20000)])
    server.process.kill()
    where = ["--data-dir", server.data_dir, "--listen", server.address, "--http", ANY_PORT]
    server.process = server.sandbox.start("serve", *where)
    server.http_address = server.process.await_log(r"monitoring on http://([\d.]+:\d+)\D")[1]
    wait_until(lambda: server.get("/readyz")[0] == 200, "readiness")
    host, port = server.address.split(":")
    socket.create_connection((host, port)).close()  # Unlike a client, this does not try again.
    assert server.column("select count(*) from t") == [20000]
