"""A real exchange's order events, replayed under live queries and checked against SQLite."""

import csv
import lzma
import random
import re
import sqlite3

from harness import data_file

TABLE = """create table orders (id integer primary key, timestamp bigint,
    "exchange.timestamp" bigint, price double, volume bigint, direction text)"""
HEADER = "op,id,timestamp,exchange.timestamp,price,volume,direction"
OPERATIONS = {"created": "add", "changed": "update", "deleted": "remove"}
SELECTIONS = [
    "*",
    "id, price, volume",
    "volume",
    "direction, price",
    "id, price * volume / 100000000 as dollars",
    'volume / 1000000 as lots, timestamp - "exchange.timestamp" as delay',
]
PARTS = 8


def read_feed():
    with lzma.open(data_file("bitstamp/orders.csv.xz"), "rt") as file:
        _, *lines = csv.reader(file)
    return [[OPERATIONS[action], *fields, direction] for *fields, action, direction in lines]


def make_query(rng, feed):
    """Takes its constants from the feed, so that it matches something."""
    a, b, c = [event for event in rng.sample(feed, 50) if event[0] == "add"][:3]
    price, volume, side = float(a[4]), int(a[5]), a[6]
    ids = ", ".join(event[1] for event in rng.sample(feed, 300))
    near = f"price between {price - 0.05:.2f} and {price + 0.05:.2f}"
    condition = rng.choice(
        [
            f"price = {price}",
            f"id in ({ids})",
            f"direction = '{side}' and price in ({price}, {b[4]}, {c[4]})",
            near,
            f"{near} and volume > {volume // 2}",
            f"price >= {price} and price < {price + 0.2:.2f} and direction <> '{side}'",
            f"price = {price} or volume between {volume + 1} and {volume + volume // 50}",
            f"price < {rng.randrange(200, 232)} or price > {rng.randrange(240, 260)}",
            f"not (volume < {rng.randrange(3, 9)}000000000 or direction = '{side}')",
            f"price * volume / 100000000 between {(low := rng.randrange(500))} and {low + 8}",
            f"volume < {rng.randrange(1, 20)}000000 and price is not null",
            f"{near} and volume not in (200000000, {b[5]}) and direction in ('bid', null)",
            f'timestamp - "exchange.timestamp" > {rng.randrange(100, 900)}000',
        ]
    )
    return f"select {rng.choice(SELECTIONS)} from orders where {condition}"


def apply(oracle, op, *fields):
    """Whether the event can be applied. Removing an order that is not there is no error."""
    if op == "remove":
        oracle.execute("delete from orders where id = ?", fields[:1])
        return True
    held = oracle.execute("select 1 from orders where id = ?", fields[:1]).fetchone() is not None
    if held != (op == "update"):
        return False
    oracle.execute("replace into orders values (?, ?, ?, ?, ?, ?)", fields)
    return True


def answer(oracle, query):
    cursor = oracle.execute(query.replace("select", "select id,", 1))
    names = [column[0] for column in cursor.description][1:]
    return {(key,): dict(zip(names, row, strict=True)) for key, *row in cursor}


def test_every_copy_equals_sqlite_throughout_the_bitstamp_feed(sandbox, server):
    rng = random.Random(2015)
    feed = read_feed()
    assert len(feed) == 50_414
    oracle = sqlite3.connect(":memory:")
    oracle.execute(TABLE)
    server.sql(TABLE)
    groups, answered, refused = [], set(), 0

    def join(count, *flags):
        queries = [make_query(rng, feed) for _ in range(count)]
        path = sandbox.file(f"queries{len(groups)}.sql", "\n".join(queries) + "\n")
        groups.append((queries, server.subscribe("--file", path, *flags)))

    join(80)
    join(50, "--every-change")
    server.await_metric("subscriptions", 130)
    size = len(feed) // PARTS + 1
    for start in range(0, len(feed), size):
        events = feed[start : start + size]
        path = sandbox.file("part.csv", "\n".join([HEADER, *map(",".join, events)]) + "\n")
        load = server.background("load", "orders", path, "--op-column", "op", "--rate", 20_000)
        if start > 0:
            join(10)
        bad_lines = [line for line, event in enumerate(events, 2) if not apply(oracle, *event)]
        load.wait(status=1 if bad_lines else 0)
        assert sorted(map(int, re.findall(r"\bline (\d+)", load.log))) == bad_lines
        refused += len(bad_lines)

        for queries, subscriber in groups:
            for number, query in enumerate(queries):
                rows = answer(oracle, query)
                subscriber.await_rows(rows, number)
                answered |= {query} if rows else set()

    for queries, subscriber in groups:
        subscriber.stop()
        for number, query in enumerate(queries):
            assert subscriber.copies[number].rows == answer(oracle, query), query
            assert subscriber.copies[number].counts["reset"] == 0
    assert {(row["id"],): row for row in server.sql("select * from orders")} == answer(
        oracle, "select * from orders"
    )
    assert sum(len(queries) for queries, _ in groups) == 200
    assert refused == 5, "the feed changes five orders that are not live"
    assert len(answered) > 100, "too many of the comparisons were of empty results"


def test_the_feed_drives_best_bid_best_ask_and_depth(sandbox, server):
    feed = read_feed()
    oracle = sqlite3.connect(":memory:")
    oracle.execute(TABLE)
    server.sql(TABLE)
    levels = "select price, sum(volume) as volume, count(*) as n from orders where direction = '{}'"
    queries = [
        "select max(price) as bid from orders where direction = 'bid'",
        "select min(price) as ask from orders where direction = 'ask'",
        f"{levels.format('bid')} group by price order by price desc limit 10",
        f"{levels.format('ask')} group by price order by price limit 10",
        f"{levels.format('ask')} group by price",
    ]
    path = sandbox.file("book.sql", "\n".join(queries))
    subscribers = [server.subscribe("--file", path, *flags) for flags in ([], ["--max-rate", 20])]
    size = len(feed) // (2 * PARTS) + 1
    for start in range(0, len(feed), size):
        events = [event for event in feed[start : start + size] if apply(oracle, *event)]
        server.load("orders", [HEADER, *map(",".join, events)], "--op-column", "op")
        for number, query in enumerate(queries):
            cursor = oracle.execute(query)
            names = [column[0] for column in cursor.description]
            rows = [dict(zip(names, row, strict=True)) for row in cursor]
            assert rows
            keyed = {(row["price"],) if "price" in row else (): row for row in rows}
            for subscriber in subscribers:
                subscriber.await_rows(keyed, number)
            if "limit" in query:
                assert server.sql(query) == rows
        # The last query has every level of which the one before it has the best ten.
        total = len(rows)
        subscribers[0].until(lambda n=total: subscribers[0].copies[3].total == n, "the total")
    assert not any(copy.counts["reset"] for s in subscribers for copy in s.copies.values())
