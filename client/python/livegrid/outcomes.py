"""The kinds of write, and what became of one."""

from dataclasses import dataclass
from typing import Literal

from livegrid.errors import Error

WriteKind = Literal["add", "update", "upsert", "remove"]


@dataclass(frozen=True, slots=True)
class Refusal:
    index: int
    """Of its row among the rows given, from 0."""
    error: Error


@dataclass(frozen=True, slots=True)
class WriteResult:
    rows_written: int
    refusals: tuple[Refusal, ...] = ()
    """In the order of the rows."""


class RefusedError(Error):
    """Some rows of a write were refused, and the others applied. `code` is the first refusal's."""

    def __init__(self, result: WriteResult) -> None:
        super().__init__(result)
        self.result = result
        self.code = result.refusals[0].error.code

    def __str__(self) -> str:
        first, others = self.result.refusals[0], len(self.result.refusals) - 1
        which = f"row {first.index} and {others} more were" if others else f"row {first.index} was"
        return f"{which} refused: {first.error}"
