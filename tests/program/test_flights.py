"""Real aircraft positions that arrive out of time order, and rows that expire."""

import gzip
import json
import math

from harness import data_file

TABLE = """create table aircraft (icao24 string primary key, timestamp bigint, callsign string,
    latitude double, longitude double, altitude double, groundspeed double, track double,
    vertical_rate double) version by (timestamp)"""
GENEVA = (46.2381, 6.109)
RADIUS = 30_000
EARTH_RADIUS = 6_371_000
PARTS = 8


def metres_from_geneva(report):
    """By the spherical law of cosines."""
    lat1, lon1, lat2, lon2 = map(math.radians, (*GENEVA, report["latitude"], report["longitude"]))
    across = math.cos(lat1) * math.cos(lat2) * math.cos(lon2 - lon1)
    return EARTH_RADIUS * math.acos(math.sin(lat1) * math.sin(lat2) + across)


def test_late_reports_never_move_an_aircraft_back(server):
    with gzip.open(data_file("opensky/switzerland.json.gz")) as file:
        reports = json.load(file)
    server.sql(TABLE)
    near = server.subscribe(
        "select * from aircraft"
        f" where distance_m(latitude, longitude, {GENEVA[0]}, {GENEVA[1]}) < {RADIUS}"
    ).await_live()

    latest, applied = {}, 0
    size = len(reports) // PARTS + 1
    for start in range(0, len(reports), size):
        part = reports[start : start + size]
        server.load("aircraft", map(json.dumps, part), name="part.jsonl")
        for report in part:
            held = latest.get((report["icao24"],))
            if held is None or report["timestamp"] > held["timestamp"]:
                latest[report["icao24"],] = report
                applied += 1
        distances = {key: metres_from_geneva(report) for key, report in latest.items()}
        assert all(abs(d - RADIUS) > 1 for d in distances.values()), "rounding would decide one"
        near.await_rows({key: latest[key] for key, d in distances.items() if d < RADIUS})

    assert len(latest) == 842
    assert len(reports) - applied > 20_000, "the file is out of time order"
    assert len(near.copy.rows) > 30
    assert near.copy.counts["remove"] > 0
    assert server.metric("changes_total") == applied

    server.process.kill()
    server.start()
    server.load("aircraft", map(json.dumps, reports[:size]), name="replayed.jsonl")
    assert server.metric("changes_total") == 0
    assert {(row["icao24"],): row for row in server.sql("select * from aircraft")} == latest


def test_a_row_expires_on_every_copy_also_across_a_restart(server):
    server.sql("create table seen (id int primary key, altitude int) ttl '2s'")
    subscribers = [
        server.subscribe("select * from seen").await_live(),
        server.subscribe("select altitude from seen where altitude > 0").await_live(),
        server.subscribe("select id from seen", "--every-change").await_live(),
    ]

    def await_count(op, count):
        for subscriber in subscribers:
            subscriber.until(lambda s=subscriber: s.copy.counts[op] == count, f"{op} {count}")

    server.sql("insert into seen values (1, 9000)")
    await_count("remove", 1)
    assert server.metric("expired_total") == 1

    server.sql("insert into seen values (2, 9000)")
    await_count("add", 2)
    server.process.kill()
    server.start()
    await_count("remove", 2)

    for subscriber in subscribers:
        removes = [event for event in subscriber.copy.events if event["op"] == "remove"]
        assert [(e["key"]["id"], e["reason"]) for e in removes] == [(1, "expired"), (2, "expired")]
    assert server.sql("select * from seen") == []
