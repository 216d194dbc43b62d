"""The things that can be measured. Each starts from nothing, and checks its own results."""

import json
import lzma
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from bench.processes import (
    Bench,
    Figures,
    RunError,
    figures_of,
    nats_server,
    output_of,
    redis_server,
)

ROOT = Path(__file__).resolve().parents[2]
ROUNDS = 5


class SkippedError(Exception):
    """A run lacks something optional."""


@dataclass(frozen=True)
class Run:
    name: str
    measure: Callable[[Bench], Figures] = field(compare=False)
    rounds: int = ROUNDS  # Unless --rounds is given. Fewer where a run is long or never varies.


def livegrid(arguments: str, rounds: int = ROUNDS, timed: bool = True, merges: bool = False) -> Run:
    """`livegrid bench`, which takes --seconds if `timed`. Only slow clients' events may merge."""

    def measure(bench: Bench) -> Figures:
        length = ["--seconds", str(bench.seconds)] if timed else []
        figures = figures_of(
            bench, [bench.programs / "livegrid", "bench", *arguments.split(), *length]
        )
        if figures.get("merged_events") and not merges:
            raise RunError("the server merged events, so work was dropped")
        return figures

    return Run(arguments, measure, rounds)


def driver(bench: Bench, arguments: str, port: int) -> Figures:
    flags = f"{arguments} --port {port} --seconds {bench.seconds}".split()
    return figures_of(bench, [bench.programs / "peer_bench", *flags])


def nats(arguments: str) -> Run:
    def measure(bench: Bench) -> Figures:
        with nats_server(bench) as port:
            return driver(bench, arguments, port)

    return Run(arguments, measure)


def redis(arguments: str, sync: bool = True) -> Run:
    def measure(bench: Bench) -> Figures:
        with redis_server(bench, sync) as port:
            return driver(bench, arguments, port)

    return Run(arguments if sync else f"{arguments}, unsynced", measure)


def replay(feed: str, flags: str) -> Run:
    """`feed` is an xz file in the public test data."""

    def measure(bench: Bench) -> Figures:
        packed = Path(os.environ.get("LIVEGRID_TEST_DATA", ROOT.parent / "shared/data"), feed)
        if not packed.is_file():
            raise SkippedError(f"LIVEGRID_TEST_DATA does not name a folder with {feed}")
        with bench.folder() as folder:
            plain = folder / packed.stem
            plain.write_bytes(lzma.decompress(packed.read_bytes()))
            return livegrid(f"replay ../{folder.name}/{plain.name} {flags}").measure(bench)

    return Run(f"replay {feed}", measure)


def micro_figures(report: str) -> Figures:
    """From Google Benchmark's JSON: a rate where a benchmark counts items, or else its time."""
    figures: Figures = {}
    for each in json.loads(report)["benchmarks"]:
        if each.get("error_occurred"):
            raise RunError(f"{each['name']}: {each['error_message']}")
        if "items_per_second" in each:
            figures[f"{each['name']} a second"] = each["items_per_second"]
        else:
            figures[f"{each['name']} {each['time_unit']}"] = each["real_time"]
    return figures


def micro(min_seconds: float) -> Run:
    def measure(bench: Bench) -> Figures:
        flags = ["--benchmark_format=json", f"--benchmark_min_time={min_seconds}"]
        return micro_figures(output_of(bench, [bench.programs / "micro_bench", *flags]))

    return Run("micro_bench", measure, rounds=1)
