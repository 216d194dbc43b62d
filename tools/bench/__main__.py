"""Runs Livegrid and its peers in turn, and prints medians, ranges and ratios beside the targets.

A run that fails or gives a wrong result fails the command. A target that is missed does not.
"""

import argparse
import json
import resource
import signal
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from bench import chart, summary
from bench.parts import CURVE, PARTS, RATE
from bench.processes import Bench
from bench.results import Line, Results
from bench.rounds import measure
from bench.runs import ROOT

OUTPUT = ROOT / "build/bench"


def positive(word: str) -> int:
    if not word.isdecimal() or int(word) == 0:
        raise argparse.ArgumentTypeError(f"{word!r} is not a whole number above zero")
    return int(word)


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        epilog="parts:\n" + "\n".join(f"  {name:<15}{p.summary}" for name, p in PARTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help="default: all")
    parser.add_argument("--rounds", type=positive, help="default: 5, and fewer for long runs")
    parser.add_argument("--seconds", type=positive, default=3, help="of each run (default: 3)")
    # For ./dev, which finds out about wrong usage before it builds.
    parser.add_argument("--only-check-usage", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_intermixed_args()
    for name in options.parts:
        if name not in PARTS:
            parser.error(f"there is no part {name!r}; try one of {', '.join(PARTS)}")
    return options


def draw_curve(results: Results) -> None:
    points = []
    for subscriptions, run in CURVE.items():
        rate = results.spread(Line(run, RATE))
        events = results.spread(Line(run, "events_per_change"))
        if rate and events:
            points.append(chart.Point(subscriptions, rate, events.median))
    if len(points) > 1:
        (OUTPUT / "curve.svg").write_text(chart.svg(points))
        print(f"the chart is {OUTPUT / 'curve.svg'}\n")


def main() -> int:
    options = read_options()
    if options.only_check_usage:
        return 0
    parts = {name: p for name, p in PARTS.items() if name in (options.parts or PARTS)}
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))  # For the connections.
    OUTPUT.mkdir(parents=True, exist_ok=True)
    record = OUTPUT / f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}.json"

    results = Results()
    try:
        with tempfile.TemporaryDirectory(prefix="scratch-", dir=OUTPUT) as scratch:
            bench = Bench(ROOT / "build/release/bin", Path(scratch), options.seconds)
            for name, part in parts.items():
                measure(bench, part, options.rounds, results)
                print(summary.table(name, part, results), flush=True)
                if name == "curve":
                    draw_curve(results)
    except KeyboardInterrupt:
        print("\ninterrupted", file=sys.stderr)
        return 130
    finally:
        record.write_text(json.dumps(vars(results), indent=1) + "\n")
        print(f"every run is in {record}")
    print(summary.closing(parts, results))
    return 1 if results.failures else 0


if __name__ == "__main__":
    sys.exit(main())
