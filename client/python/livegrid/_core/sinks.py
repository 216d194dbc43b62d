"""Where the events of a subscription go. A session calls these with its lock held."""

import threading
from abc import ABC, abstractmethod

from livegrid._core.resume_point import ResumePoint
from livegrid._core.steps import Signal, Steps
from livegrid._packed.deltas import Changes
from livegrid._packed.layout import NO_LAYOUT, Layout
from livegrid._packed.rows import Cells
from livegrid.errors import ClosedError, Error
from livegrid.events import Notice, Reset
from livegrid.results import Result


class Sink(ABC):
    def __init__(self, lock: "threading.RLock") -> None:
        self.lock = lock
        self.signal = Signal(lock)
        self.layout = NO_LAYOUT
        self.ended = False
        self.error: Error | None = None
        """What ended it, unless this program did."""
        self.taken = 0
        """How many events a reader has taken out."""

    @property
    def is_full(self) -> bool:
        """While it is, the session reads no further frame."""
        return False

    @property
    def is_waiting(self) -> bool:
        """Whether it suffers when another sink holds up the session."""
        return True

    def load(self, layout: Layout) -> None:
        """A snapshot, or the difference that a modification makes, is about to come."""
        self.layout = layout

    @abstractmethod
    def change(self, changes: Changes) -> None:
        """An error ends the subscription."""

    @abstractmethod
    def notice(self, notice: Notice) -> None: ...

    def mark(self, point: ResumePoint) -> None:  # noqa: B027
        """Between frames: the events so far leave their reader there."""

    def end(self, error: Error | None) -> None:
        self.ended, self.error = True, error
        self.signal.fire()

    def raise_error(self) -> None:
        if self.error:
            raise self.error.with_traceback(None)


class Collector(Sink):
    """Gathers a result that is read once. If that has to start over, so does this."""

    def __init__(self, lock: "threading.RLock") -> None:
        super().__init__(lock)
        self._rows: list[Cells] = []
        self._complete = False

    def change(self, changes: Changes) -> None:
        self._rows += changes.rows

    def notice(self, notice: Notice) -> None:
        self._complete = notice.op == "live"
        if isinstance(notice, Reset):
            self._rows = []

    def result(self) -> Steps[Result]:
        yield from self.signal.until(lambda: self.ended or None)
        self.raise_error()
        if not self._complete:
            raise ClosedError("the connection is closed")
        return Result(self.layout.selected, self._rows)
