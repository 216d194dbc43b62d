"""What a subscriber sees, event by event."""

from harness import json_lines

TABLE = "create table t (id int64 primary key, v int64, note string)"
LIVE = {"op": "live"}


def await_events(subscriber, expected):
    subscriber.until(lambda: len(subscriber.copy.events) >= len(expected), f"{expected}")
    assert subscriber.copy.events == expected


def test_the_first_commands_give_a_live_query(server):
    server.sql(
        "create table orders "
        "(id int64 primary key, symbol string, owner string, price double, volume int64)"
    )
    subscriber = server.subscribe(
        "subscribe * from Orders "
        "where symbol in ['ALV', 'BMW'] and volume > 1000 and owner='MyCompany'"
    ).await_live()
    lines = [
        "id,symbol,owner,price,volume",
        "1,ALV,MyCompany,231.5,1200",
        "2,ALV,MyCompany,231.5,1000",
        "3,SAP,MyCompany,120.25,5000",
        "4,BMW,Other,98.5,5000",
        "5,BMW,MyCompany,98.75,1001",
    ]
    assert server.load("orders", lines, name="orders.csv").stdout == ""
    subscriber.await_rows(
        {
            (1,): {"id": 1, "symbol": "ALV", "owner": "MyCompany", "price": 231.5, "volume": 1200},
            (5,): {"id": 5, "symbol": "BMW", "owner": "MyCompany", "price": 98.75, "volume": 1001},
        }
    )
    subscriber.stop()
    assert subscriber.copy.counts == {"live": 1, "add": 2}


def test_only_changes_to_the_result_are_sent(server):
    server.sql(f"{TABLE}; insert into t values (7, 1200, 'a')")
    subscriber = server.subscribe("select v from t where v > 1000", "--every-change").await_live()
    server.sql("""
        update t set note = 'not selected';
        update t set v = 1200;
        update t set v = 1500;
        update t set v = null;
        delete from t;
        insert into t values (7, 2000, null);
        delete from t""")
    key = {"id": 7}
    await_events(
        subscriber,
        [
            {"op": "add", "key": key, "row": {"v": 1200}},
            LIVE,
            {"op": "update", "key": key, "row": {"v": 1500}},
            {"op": "remove", "key": key, "reason": "filtered"},
            {"op": "add", "key": key, "row": {"v": 2000}},
            {"op": "remove", "key": key, "reason": "deleted"},
        ],
    )


def test_live_and_one_shot_queries_agree_about_null(sandbox, server):
    server.sql(TABLE)
    answers = {
        "v <> 7": [3],
        "not (v > 3)": [3],
        "v not in (8, null)": [],
        "note = 'a' or v = 7": [1, 2],
        "v is null": [1],
    }
    queries = [f"select id from t where {condition}" for condition in answers]
    subscriber = server.subscribe("--file", sandbox.file("queries", "\n".join(queries)))
    subscriber.until(lambda: all(subscriber.copies[n].live for n in range(5)), "live")
    server.sql("insert into t values (1, null, 'a'), (2, 7, null), (3, 2, null)")
    for number, ids in enumerate(answers.values()):
        subscriber.await_rows({(i,): {"id": i} for i in ids}, number)
        assert server.column(queries[number]) == ids


def test_64_bit_keys_keep_every_digit_through_json(server):
    keys = [-(2**63), 2**53, 2**53 + 1, 2**63 - 1]
    server.sql(TABLE)
    server.load("t", (f'{{"id": {key}, "v": {key}}}' for key in keys), name="rows.jsonl")
    events = json_lines(server.run("subscribe", "select v from t", "--until-live").stdout)
    assert events.pop() == LIVE
    assert sorted((e["key"]["id"], e["row"]["v"]) for e in events) == [(key, key) for key in keys]


def test_a_dropped_table_ends_its_subscriptions_though_it_is_made_again(server):
    server.sql(f"{TABLE}; insert into t values (1, 1, 'old')")
    old = server.subscribe("select * from t").await_live()
    server.sql("drop table t; create table t (id string primary key); insert into t values ('new')")
    old.wait(status=1)
    assert [event["op"] for event in old.copy.events] == ["add", "live", "error"]
    assert "dropped" in old.copy.events[-1]["reason"]
    server.subscribe("select * from t").await_rows({("new",): {"id": "new"}})


def test_a_wrong_query_ends_alone(sandbox, server):
    server.sql(TABLE)
    queries = sandbox.file("queries", "select nothing from t\nselect v from t\n")
    subscriber = server.subscribe("--file", queries)
    subscriber.until(lambda: subscriber.copy.counts["error"], "the error")
    assert "nothing" in subscriber.copy.events[0]["reason"]
    server.sql("insert into t values (1, 2, null)")
    subscriber.await_rows({(1,): {"v": 2}}, query=1)


def test_no_row_makes_a_live_query_fail(server):
    server.sql(TABLE)
    subscriber = server.subscribe("select 10 / v as q, v + 1 as next from t").await_live()
    server.sql(f"insert into t (id, v) values (1, 0), (2, {2**63 - 1}), (3, -3)")
    subscriber.await_rows(
        {(1,): {"q": None, "next": 1}, (2,): {"q": 0, "next": None}, (3,): {"q": -3, "next": -2}}
    )
