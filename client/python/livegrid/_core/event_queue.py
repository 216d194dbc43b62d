"""Holds a subscription's events until they are read, within a bound."""

import threading
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from livegrid._core.resume_point import ResumePoint
from livegrid._core.sinks import Sink
from livegrid._core.steps import Steps
from livegrid._packed.deltas import ADD, DELETED, EXPIRED, FILTERED, UPDATE, Changes
from livegrid.errors import Error, InvalidArgumentError
from livegrid.events import Add, Event, Notice, Remove, RemoveReason, Update

QUEUE_EVENTS = 100_000
QUEUE_BYTES = 32 * 2**20

_REASONS: dict[int, RemoveReason] = {FILTERED: "filtered", DELETED: "deleted", EXPIRED: "expired"}


class _Run(NamedTuple):
    event_at: Callable[[int], Event]
    events: int
    event_bytes: int
    end: ResumePoint | None = None
    """Set if it ends a frame."""


class EventQueue(Sink):
    """A frame is queued whole, so the last one may take the queue past its bound.

    Events are made before they are counted as read, and no call comes between the changes that
    count them. So a KeyboardInterrupt, which strikes at calls, leaves the unread ones in place.
    """

    def __init__(self, lock: "threading.RLock", limit: int, on_room: Callable[[], None]) -> None:
        if limit < 1:
            raise InvalidArgumentError(f"max_queued must be at least 1, not {limit}")
        super().__init__(lock)
        self.queued = 0
        self.point: ResumePoint | None = None
        """Where the events that have been read leave their reader; None within a frame."""
        self._limit = limit
        self._on_room = on_room
        self._bytes = 0
        self._runs: deque[_Run] = deque()
        self._read = 0  # Of the first run.

    @property
    def is_full(self) -> bool:
        return self.queued >= self._limit or self._bytes >= QUEUE_BYTES

    @property
    def is_waiting(self) -> bool:
        return self.signal.is_awaited

    @property
    def is_over(self) -> bool:
        """Whether it was closed. After an error, `pop` raises that instead."""
        with self.lock:
            return self.ended and self.error is None

    def change(self, changes: Changes) -> None:
        self._put(_Run(partial(_event, changes), len(changes.kinds), changes.event_bytes))

    def notice(self, notice: Notice) -> None:
        self._put(_Run(lambda _: notice, 1, 0))

    def mark(self, point: ResumePoint) -> None:
        if self._runs:
            self._runs[-1] = self._runs[-1]._replace(end=point)
        else:
            self.point = point

    def end(self, error: Error | None) -> None:
        """What came before an error is still read."""
        if error is None:
            self._runs.clear()
            self.queued = self._bytes = self._read = 0
        super().end(error)

    def pop(self) -> Event | None:
        with self.lock:
            if not self._runs:
                self.raise_error()
                return None
            event_at, events, size, end = self._runs[0]
            event, was_full = event_at(self._read), self.is_full
            self._read += 1
            self.queued -= 1
            self._bytes -= size
            self.taken += 1
            self.point = None
            if self._read == events:
                self._read, self.point = 0, end
                del self._runs[0]
            if was_full and not self.is_full:
                self._on_room()
            return event

    def drain(self) -> list[Event]:
        with self.lock:
            if not self._runs:
                self.raise_error()
                return []
            events: list[Event] = []
            for place, run in enumerate(self._runs):
                events += map(run.event_at, range(0 if place else self._read, run.events))
            self._on_room()  # The session looks only once the lock is free.
            self.taken += self.queued
            self.point = self._runs[-1].end
            self._runs, self.queued, self._bytes, self._read = deque(), 0, 0, 0
            return events

    def ready(self) -> Steps[None]:
        """Waits for an event or the end."""
        yield from self.signal.until(lambda: self.queued or self.ended or None)

    def take(self) -> Steps[list[Event]]:
        return self.signal.until(lambda: self.drain() or ([] if self.ended else None))

    def _put(self, run: _Run) -> None:
        self._runs.append(run)
        self.queued += run.events
        self._bytes += run.events * run.event_bytes
        self.signal.fire()


def _event(changes: Changes, index: int) -> Event:
    layout, kinds, keys, rows, flags, _ = changes
    kind, key = kinds[index], layout.key.row(keys[index])
    if kind == ADD:
        return Add(key, layout.carried.row(rows[index]))
    if kind == UPDATE:
        return Update(key, layout.carried.row(rows[index], flags[index]))
    return Remove(key, _REASONS[kind])
