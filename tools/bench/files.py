"""A file of changes through each system's own command-line tools, after the rows are in."""

import csv
import json
import os
import time
from collections.abc import Iterable
from pathlib import Path

from bench.processes import (
    Bench,
    Figures,
    Process,
    RunError,
    figures_of,
    livegrid_server,
    output_of,
    redis_server,
    started,
)
from bench.runs import Run

Row = dict[str, object]
Copies = dict[tuple[int, int], Row]  # By query and id.

QUIET = 0.3  # Seconds without output, after which reading it takes no time from the subscriber.
LAST_CHANCE = 10  # Seconds without output, after which wrong copies will stay wrong.
CHECKSUM = """
local sum = 0
for id = 0, redis.call('DBSIZE') - 1 do sum = sum + (id + 1) * redis.call('HGET', id, 'volume') end
return sum"""


def generated(bench: Bench, changes: int) -> Path:
    """The folder that `peer_bench files` fills, once."""
    folder = bench.scratch / f"files-{changes}"
    if not (folder / "queries.sql").exists():
        figures_of(bench, [bench.programs / "peer_bench", "files", folder, "--changes", changes])
        os.sync()  # Or the first run's syncs would wait for these files.
    return folder


def records(path: Path) -> list[dict[str, str]]:
    with path.open() as file:
        return list(csv.DictReader(file))


def answers(files: Path) -> Copies:
    rows: list[Row] = [
        {**row, "id": int(row["id"]), "price": float(row["price"]), "volume": int(row["volume"])}
        for row in records(files / "final.csv")
    ]
    pairs = [(int(each["query"]), int(each["id"])) for each in records(files / "answers.csv")]
    return {pair: rows[pair[1]] for pair in pairs}


def fold(lines: Iterable[bytes]) -> Copies:
    """Applies the events strictly. A reset would mean that work had been dropped."""
    copies: Copies = {}
    for line in lines:
        event = json.loads(line)
        if event["op"] == "live":
            continue
        key = (event["query"], event.get("key", {}).get("id"))
        match event["op"], key in copies:
            case "add", False:
                copies[key] = event["row"]
            case "update", True:
                copies[key].update(event["row"])
            case "remove", True:
                del copies[key]
            case _:
                raise RunError(f"subscribe printed an event that does not fit: {line.decode()}")
    return copies


def whole_lines(path: Path) -> list[bytes]:
    return path.read_bytes().split(b"\n")[:-1]


def await_copies(subscriber: Process, expected: Copies) -> None:
    def are_right() -> bool:
        silence = time.time() - subscriber.out.stat().st_mtime
        if silence < QUIET:
            return False
        right = fold(whole_lines(subscriber.out)) == expected
        if not right and silence > LAST_CHANCE:
            raise RunError("the events that subscribe printed do not add up to the results")
        return right

    subscriber.until(are_right, "the last event")


def rates(changes: int, seconds: float) -> Figures:
    return {"changes": changes, "seconds": seconds, "changes_per_second": changes / seconds}


def load_and_subscribe(changes: int) -> Run:
    """Timed from the start of `load` until it has ended and the last event is in a file."""

    def measure(bench: Bench) -> Figures:
        files, program = generated(bench, changes), bench.programs / "livegrid"
        expected, queries = answers(files), files / "queries.sql"
        with livegrid_server(bench) as address:
            at = ["--server", address]
            output_of(bench, [program, "sql", *at], stdin=files / "create.sql")
            output_of(bench, [program, "load", *at, "orders", files / "rows.csv"])
            follow = [str(program), "subscribe", *at, "--every-change", "--file", str(queries)]
            with started(bench, follow) as subscriber:
                out, count = subscriber.out, len(whole_lines(queries))
                subscriber.until(lambda: out.read_bytes().count(b'"op":"live"') == count, "live")
                before = len(whole_lines(out))
                start = time.time()
                with started(
                    bench, [program, "load", *at, "orders", files / "changes.csv"]
                ) as load:
                    load.finish()
                    loaded = time.time()
                await_copies(subscriber, expected)
                seconds = max(loaded, out.stat().st_mtime) - start
                events = len(whole_lines(out)) - before
        return rates(changes, seconds) | {"events_per_change": events / changes}

    return Run("load, subscribe", measure)


def redis_pipe(changes: int, publish: bool) -> Run:
    def measure(bench: Bench) -> Figures:
        files = generated(bench, changes)
        commands = files / ("changes.resp" if publish else "changes-hset.resp")
        with redis_server(bench, sync=True) as port:
            client = ["redis-cli", "-h", "127.0.0.1", "-p", str(port)]
            output_of(bench, [*client, "--pipe"], stdin=files / "rows.resp")
            start = time.monotonic()
            said = output_of(bench, [*client, "--pipe"], stdin=commands)
            seconds = time.monotonic() - start
            checksum = output_of(bench, [*client, "eval", CHECKSUM, 0]).strip()
        if f"errors: 0, replies: {changes * (2 if publish else 1)}\n" not in said:
            raise RunError(f"redis-cli did not get a good reply to each command: {said}")
        final = records(files / "final.csv")
        if checksum != str(sum((int(row["id"]) + 1) * int(row["volume"]) for row in final)):
            raise RunError("Redis does not have the last volume of every row")
        return rates(changes, seconds)

    return Run("redis-cli --pipe" if publish else "redis-cli --pipe, HSET alone", measure)
