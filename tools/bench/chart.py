"""Throughput against the number of subscriptions, as an SVG that needs nothing else.

It has no background, and its two colours are mid-tones, so it reads on light and dark pages.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from bench.results import Spread

WIDTH, HEIGHT = 720, 380
LEFT, RIGHT, TOP, BOTTOM = 150, 680, 70, 306  # Of the points.
AXIS = 110  # Where the grid starts.
INK, ACCENT = "#768390", "#2f81f7"
FONT = "-apple-system, 'Segoe UI', Helvetica, Arial, sans-serif"


@dataclass(frozen=True)
class Point:
    subscriptions: int
    changes_per_second: Spread
    events_per_change: float


def short(value: float) -> str:
    rounded = float(f"{value:.3g}")
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if rounded >= size:
            return f"{rounded / size:g}{suffix}"
    return f"{rounded:g}"


def ticks(highest: float) -> list[float]:
    """Round steps from zero, at most five, of which the last is not below `highest`."""
    scale = 10.0 ** math.floor(math.log10(highest / 5))
    step = next(scale * m for m in (1, 2, 5, 10) if scale * m * 5 >= highest)
    return [step * i for i in range(math.ceil(highest / step) + 1)]


def places(subscriptions: list[int]) -> list[float]:
    """From 0 to 1, on a log scale. Zero has no logarithm, and stands one decade before the rest."""
    least = min((count for count in subscriptions if count), default=1)
    logs = [math.log10(count or least / 10) for count in subscriptions]
    return [(log - logs[0]) / (logs[-1] - logs[0]) for log in logs]


def text(x: float, y: float, words: str, anchor: str = "middle", style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"{style}>{words}</text>'


def path(corners: list[tuple[float, float]], style: str) -> str:
    return f'<path d="M{" L".join(f"{x:.1f} {y:.1f}" for x, y in corners)}" {style}/>'


def elements(points: list[Point]) -> Iterator[str]:
    levels = ticks(max(point.changes_per_second.high for point in points))
    xs = [LEFT + (RIGHT - LEFT) * at for at in places([point.subscriptions for point in points])]

    def height(rate: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * rate / levels[-1]

    for level in levels:
        y = height(level)
        opacity = 0.25 if level else 1
        yield path([(AXIS, y), (WIDTH - 10, y)], f'stroke="{INK}" stroke-opacity="{opacity}"')
        yield text(AXIS - 10, y + 4, short(level), "end")

    middle = [(x, height(p.changes_per_second.median)) for x, p in zip(xs, points, strict=True)]
    stroke = f'fill="none" stroke="{ACCENT}" stroke-width="2.5" stroke-linejoin="round"'
    off_scale = int(points[0].subscriptions == 0)
    if off_scale:
        yield path(middle[:2], f'{stroke} stroke-dasharray="3 5"')
    yield path(middle[off_scale:], stroke)

    for (x, y), point in zip(middle, points, strict=True):
        rate = point.changes_per_second
        bar = f'stroke="{ACCENT}" stroke-opacity="0.3" stroke-width="9" stroke-linecap="round"'
        yield path([(x, height(rate.low)), (x, height(rate.high))], bar)
        yield f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4.5" fill="{ACCENT}"/>'
        label = f' fill="{ACCENT}" font-weight="600"'
        yield text(x + 4, height(rate.high) - 12, short(rate.median), style=label)
        yield text(x, BOTTOM + 24, f"{point.subscriptions:,}", style=' font-weight="600"')
        yield text(x, BOTTOM + 46, f"{float(f'{point.events_per_change:.2g}'):g}")
    yield text(10, BOTTOM + 24, "subscriptions", "start", ' font-weight="600"')
    yield text(10, BOTTOM + 46, "events a change", "start")


def svg(points: list[Point]) -> str:
    """`points` are at least two, in rising order of subscriptions."""
    title = "Synced changes a second, by the number of live queries"
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}"'
        f' role="img" font-family="{FONT}" font-size="13" fill="{INK}">',
        f"<title>{title}</title>",
        text(10, 22, title, "start", ' font-size="16" font-weight="600"'),
        text(10, 41, "livegrid bench orders: the median of the runs, and their range", "start"),
        *elements(points),
        "</svg>\n",
    ]
    return "\n".join(lines)
