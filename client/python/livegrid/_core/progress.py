"""Keeps track of where each copy stands, so that it can be resumed from there."""

from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple


class Position(NamedTuple):
    """A commit point of every partition. Sequences compare only within one history."""

    history: int
    sequences: tuple[int, ...]


class Standing(Enum):
    """How a copy relates to the frames of the current stream."""

    NOWHERE = auto()
    """It is incomplete: a snapshot or a modification is under way."""
    WAITING = auto()
    """It has asked to resume, and has no answer yet."""
    RESUMED = auto()
    REBUILT = auto()
    """It became complete on this stream."""


class Progress:
    """How far one stream has come."""

    def __init__(self, resumed_from: Position | None = None) -> None:
        self._positions = {
            Standing.RESUMED: resumed_from,
            Standing.WAITING: resumed_from,
            Standing.REBUILT: None,
        }

    def end_frame(self, reached: Position) -> None:
        if not reached.sequences:
            return
        self._positions[Standing.REBUILT] = reached
        # A gateway that is behind does not take a resumed copy back.
        furthest = self._positions[Standing.RESUMED]
        if (
            furthest
            and furthest.history == reached.history
            and len(furthest.sequences) == len(reached.sequences)
        ):
            pairs = zip(furthest.sequences, reached.sequences, strict=True)
            reached = Position(reached.history, tuple(max(pair) for pair in pairs))
        self._positions[Standing.RESUMED] = reached

    def position_of(self, standing: Standing) -> Position | None:
        return self._positions.get(standing)

    def common_position(self, held: Iterable[Standing]) -> tuple[Position | None, set[Standing]]:
        """A position, and which copies stand there.

        They stand apart only for a moment after a reconnection. A stream resumes from one position,
        which is that of the copies that have come furthest through a resume.
        """
        present = set(held)
        known = {s: p for s, p in self._positions.items() if p and s in present}
        position = next(iter(known.values()), None)
        return position, {standing for standing, at in known.items() if at == position}
