"""Order, windows, groups, parameters and pacing, as the program prints them."""

import time

import pytest

from harness import json_lines


@pytest.fixture(autouse=True)
def table(server):
    server.sql("""create table t (id int64 primary key, kind string, v int64);
        insert into t values (1, 'a', 30), (2, 'b', 10), (3, null, 20), (4, 'a', null)""")


def test_sql_prints_only_the_selected_columns_in_the_querys_order(server):
    assert server.sql("select id from t order by v desc") == [{"id": i} for i in (1, 3, 2, 4)]
    csv = server.run("sql", "subscribe id from t order by v limit 2 offset 1", "--format", "csv")
    assert csv.stdout == "id\n3\n1\n"


def test_a_window_says_how_many_rows_match_in_all(server):
    subscriber = server.subscribe("select id from t order by v desc limit 1").await_live()
    server.sql("insert into t values (5, 'c', 0)")
    subscriber.until(lambda: subscriber.copy.total == 5, "the total")
    assert subscriber.copy.events == [
        {"op": "add", "key": {"id": 1}, "row": {"id": 1, "v": 30}},
        {"op": "live", "rows": 4},
        {"op": "total", "rows": 5},
    ]


def test_groups_are_keyed_by_what_they_are_grouped_by(server):
    whole = server.run("subscribe", "select count(*) as n from t", "--until-live")
    assert json_lines(whole.stdout) == [{"op": "add", "key": {}, "row": {"n": 4}}, {"op": "live"}]
    query = "select kind, sum(v) as s from t group by kind"
    table = server.run("subscribe", f"{query} order by s", "--until-live", "--format", "table")
    assert table.stdout.split()[:2] + table.stdout.split()[4:] == [
        *("kind", "s", "b", "10", "NULL", "20", "a", "30")
    ]
    groups = server.subscribe(query).await_live()
    server.sql("delete from t where id < 3")
    groups.await_rows({("a",): {"kind": "a", "s": None}, (None,): {"kind": None, "s": 20}})


def test_parameters_are_values_and_never_sql(server):
    text = "x', 1); drop table t; --"
    server.run("sql", "insert into t values ($1, $2, $3)", *params(-9, text, "null"))
    found = server.run("sql", "select * from t where kind = $1", *params(text))
    assert json_lines(found.stdout) == [{"id": -9, "kind": text, "v": None}]
    live = server.subscribe("select v from t where v > $1", *params(20.5))
    live.await_rows({(1,): {"v": 30}})
    assert "$2" in server.run("sql", "select $2 from t", *params(1), status=1).stderr


def params(*values):
    return [word for value in values for word in ("--param", value)]


def test_an_expired_row_is_removed_with_that_reason(server):
    server.sql("create table brief (id int64 primary key) ttl '200ms'")
    subscriber = server.subscribe("select * from brief", "--every-change").await_live()
    server.sql("insert into brief values (1)")
    subscriber.until(lambda: subscriber.copy.counts["remove"], "the row to expire")
    assert subscriber.copy.events[-1] == {"op": "remove", "key": {"id": 1}, "reason": "expired"}


def test_max_rate_merges_a_rows_changes_and_ends_exact(server):
    start = time.monotonic()
    paced = server.subscribe("select v from t where id = 1", "--max-rate", 2).await_live()
    server.load("t", ["id,v", *(f"1,{v}" for v in range(1000))], "--rate", 1000)
    paced.await_rows({(1,): {"v": 999}})
    # A slow machine only raises the bound.
    assert paced.copy.counts["update"] <= 2 * (time.monotonic() - start) + 2
    for flags in (["--max-rate", 0], ["--max-rate", "nan"], ["--max-rate", 1, "--every-change"]):
        assert "--max-rate" in server.run("subscribe", "select * from t", *flags, status=2).stderr


@pytest.mark.parametrize(
    ("query", "lines"),
    [
        ("select id as k, v from t order by v limit 1", ["op,k,v", "add,2,10"]),
        ("select kind as k, min(v) as m from t where id = 2 group by kind", ["op,k,m", "add,b,10"]),
    ],
)
def test_a_key_selected_under_another_name_is_shown_once(server, query, lines):
    assert server.run("subscribe", query, "--until-live", "--format", "csv").stdout.split() == lines
    table = server.run("subscribe", query, "--until-live", "--format", "table")
    assert table.stdout.splitlines()[0].split() == lines[0].split(",")[1:]
