"""Replays recorded aircraft positions, in time order, into a new table `aircraft`."""

import argparse
import datetime as dt
import gzip
import itertools
import json
import time
from operator import itemgetter
from pathlib import Path

import livegrid

# VERSION BY: a report that comes late never moves an aircraft back.
# TTL: an aircraft that stops reporting leaves the table, and so every map.
TABLE = """
    drop table if exists aircraft;
    create table aircraft (
        icao24 string primary key, timestamp timestamp not null, callsign string,
        latitude double, longitude double, altitude double,
        groundspeed double, track double, vertical_rate double
    ) version by (timestamp) ttl '{ttl:.3f}s'"""
SILENCE_SECONDS = 60  # Of the recording, in which an aircraft reports every 10.


def read(path: Path, start: dt.time, end: dt.time) -> list[livegrid.Row]:
    with gzip.open(path) as file:
        reports: list[livegrid.Row] = json.load(file)
    for report in reports:
        report["timestamp"] = dt.datetime.fromtimestamp(report["timestamp"] / 1000, dt.UTC)
    chosen = (report for report in reports if start <= report["timestamp"].time() <= end)
    return sorted(chosen, key=itemgetter("timestamp"))


def replay(grid: livegrid.Grid, reports: list[livegrid.Row], speed: float) -> None:
    began = time.monotonic()
    for moment, rows in itertools.groupby(reports, itemgetter("timestamp")):
        due = began + (moment - reports[0]["timestamp"]).total_seconds() / speed
        time.sleep(max(0, due - time.monotonic()))
        grid.write("aircraft", list(rows))


def positive(text: str) -> float:
    if not 0 < (number := float(text)) < float("inf"):
        raise ValueError
    return number


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("file", type=Path, help="a JSON array of reports, gzipped")
    add("--server", default="127.0.0.1:7400")
    add("--speed", type=positive, default=30, help="times as fast as it happened (default: 30)")
    add("--start", type=dt.time.fromisoformat, default=dt.time.min, metavar="HH:MM", help="UTC")
    add("--end", type=dt.time.fromisoformat, default=dt.time.max, metavar="HH:MM", help="UTC")
    add("--ttl", type=positive, metavar="SECONDS", help="default: a minute of the recording")
    options = parser.parse_args()
    try:
        reports = read(options.file, options.start, options.end)
        with livegrid.connect(options.server, timeout=30) as grid:
            grid.sql(TABLE.format(ttl=options.ttl or max(1, SILENCE_SECONDS / options.speed)))
            print(f"replaying {len(reports):,} reports", flush=True)
            replay(grid, reports, options.speed)
    except (OSError, EOFError, ValueError, livegrid.Error) as error:
        raise SystemExit(f"error: {error}") from None
    except KeyboardInterrupt:
        pass


if __name__ == "__main__":
    main()
