"""The report: for each figure its median and range, beside its target."""

from collections.abc import Iterator
from dataclasses import replace

from bench.results import EVERY_FIGURE, Line, Part, Results

HEADING = ("", "", "median", "range", "runs", "target", "")
RIGHT_ALIGNED = (2, 4)


def number(value: float) -> str:
    """To three digits, which is more than two runs agree on."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if abs(rounded) >= 1000 else f"{rounded:g}"


def expanded(part: Part, results: Results) -> Iterator[Line]:
    for line in part.lines:
        if line.figure != EVERY_FIGURE:
            yield line
            continue
        rounds = results.figures.get(line.run.name, {}).values()
        for figure in dict.fromkeys(name for figures in rounds for name in figures):
            yield replace(line, figure=figure)


def verdicts(part: Part, results: Results) -> dict[Line, str]:
    """Of the lines with a target. Each is judged by its median."""
    found = {}
    for line in part.lines:
        if line.has_target:
            spread = results.spread(line)
            met = spread is not None and line.is_met_by(spread.median)
            found[line] = "met" if met else "SHORT" if spread else "NOT MEASURED"
            failed = tuple(f"{run.name}, round " for run, _ in line.terms)
            if any(failure.startswith(failed) for failure in results.failures):
                found[line] = "FAILED"
    if part.one_target_is_enough and "met" in found.values():
        return {line: word if word == "met" else "not needed" for line, word in found.items()}
    return found


def cells(line: Line, results: Results, verdict: str) -> tuple[str, ...]:
    unit = "x" if line.over else ""
    name = " / ".join(dict.fromkeys(run.name for run, _ in line.terms))
    figure = " / ".join(dict.fromkeys(figure for _, figure in line.terms))
    bounds = ((">=", line.at_least), ("<=", line.at_most))
    target = ", ".join(f"{sign} {number(at)}{unit}" for sign, at in bounds if at is not None)
    if (spread := results.spread(line)) is None:
        return (name, figure, "-", "", "0", target, verdict)
    extent = f"{number(spread.low)} to {number(spread.high)}" if spread.count > 1 else ""
    middle = number(spread.median) + unit
    return (name, figure, middle, extent, str(spread.count), target, verdict)


def table(name: str, part: Part, results: Results) -> str:
    judged = verdicts(part, results)
    rows = [cells(line, results, judged.get(line, "")) for line in expanded(part, results)]
    # A run is named only on its first row.
    names = ["", *(row[0] for row in rows)]
    rows = [
        ("", *row[1:]) if row[0] == above else row for row, above in zip(rows, names, strict=False)
    ]
    rows.insert(0, HEADING)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    text = f"== {name}: {part.summary}\n"
    for row in rows:
        padded = [
            cell.rjust(widths[i]) if i in RIGHT_ALIGNED else cell.ljust(widths[i])
            for i, cell in enumerate(row)
        ]
        text += "  ".join(padded).rstrip() + "\n"
    return text


def closing(parts: dict[str, Part], results: Results) -> str:
    lines = [f"skipped {name}: {why}" for name, why in results.skipped.items()]
    lines += [f"FAILED {failure}" for failure in results.failures]
    words = [(name, word) for name, p in parts.items() for word in verdicts(p, results).values()]
    met = sum(word == "met" for _, word in words)
    short = [name for name, word in words if word not in ("met", "not needed")]
    where = f" (in {', '.join(dict.fromkeys(short))})" if short else ""
    lines.append(
        f"targets: {met} met, {len(short)} not{where}; failed runs: {len(results.failures)}"
    )
    return "\n".join(lines)
