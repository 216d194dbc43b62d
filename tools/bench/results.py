"""What a part asks for, what its runs gave, and the arithmetic between them."""

from collections import defaultdict
from dataclasses import dataclass, field
from statistics import median

from bench.processes import Figures
from bench.runs import Run

EVERY_FIGURE = "*"


@dataclass(frozen=True)
class Line:
    """One figure of a run, or its ratio to what it is `over`: another run, or another figure."""

    run: Run
    figure: str
    over: Run | str | None = None
    at_least: float | None = None
    at_most: float | None = None

    @property
    def terms(self) -> list[tuple[Run, str]]:
        """The figure, and then its divisor if it has one."""
        own = (self.run, self.figure)
        if isinstance(self.over, Run):
            return [own, (self.over, self.figure)]
        return [own, (self.run, self.over)] if self.over else [own]

    @property
    def has_target(self) -> bool:
        return self.at_least is not None or self.at_most is not None

    def is_met_by(self, value: float) -> bool:
        high_enough = self.at_least is None or value >= self.at_least
        return high_enough and (self.at_most is None or value <= self.at_most)


@dataclass(frozen=True)
class Part:
    summary: str
    lines: list[Line]
    one_target_is_enough: bool = False

    @property
    def runs(self) -> list[Run]:
        return list(dict.fromkeys(run for line in self.lines for run, _ in line.terms))


@dataclass(frozen=True)
class Spread:
    median: float
    low: float
    high: float
    count: int


@dataclass
class Results:
    figures: dict[str, dict[int, Figures]] = field(default_factory=lambda: defaultdict(dict))
    failures: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # Why, by run.

    def values(self, run: Run, figure: str) -> dict[int, float]:
        """By round."""
        rounds = self.figures.get(run.name, {})
        return {number: float(each[figure]) for number, each in rounds.items() if figure in each}

    def spread(self, line: Line) -> Spread | None:
        """A ratio is taken within each round, since the machine's speed drifts between them."""
        values, *divisors = (self.values(*term) for term in line.terms)
        for by in divisors:
            values = {number: v / by[number] for number, v in values.items() if by.get(number)}
        samples = list(values.values())
        return (
            Spread(median(samples), min(samples), max(samples), len(samples)) if samples else None
        )
