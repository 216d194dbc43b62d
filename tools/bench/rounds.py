"""Takes the runs of a part in turn, so that each round sees much the same machine."""

import json
import sys
import time

from bench.processes import Bench, RunError
from bench.results import EVERY_FIGURE, Part, Results
from bench.runs import Run, SkippedError


def attempt(bench: Bench, part: Part, run: Run, number: int, results: Results) -> str:
    """Returns how it went."""
    wanted = {figure for line in part.lines for of, figure in line.terms if of == run}
    try:
        figures = run.measure(bench)
        results.figures[run.name][number] = figures
        if missing := wanted - {EVERY_FIGURE, *figures}:
            raise RunError(f"it did not report {', '.join(sorted(missing))}")
    except SkippedError as reason:
        results.skipped[run.name] = str(reason)
        return "skipped"
    except (RunError, OSError, json.JSONDecodeError) as error:
        results.failures.append(f"{run.name}, round {number}: {error}")
        return f"FAILED: {error}"
    return "done"


def measure(bench: Bench, part: Part, rounds: int | None, results: Results) -> None:
    """Leaves out the runs that an earlier part has made."""
    runs = [run for run in part.runs if run.name not in results.figures]
    for number in range(1, max((rounds or run.rounds for run in runs), default=0) + 1):
        for run in runs:
            if number > (rounds or run.rounds) or run.name in results.skipped:
                continue
            start = time.monotonic()
            outcome = attempt(bench, part, run, number, results)
            seconds = time.monotonic() - start
            print(f"round {number}: {run.name} ({seconds:.0f} s) {outcome}", file=sys.stderr)
