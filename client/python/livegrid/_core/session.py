"""Keeps a session's stream open, and reads it on a thread as fast as its sinks allow."""

import math
import threading
import time
from contextlib import closing
from functools import partial

from livegrid._core.calls import Stream
from livegrid._core.event_queue import EventQueue
from livegrid._core.frames import read_frame
from livegrid._core.links import Links
from livegrid._core.request import Command, Request
from livegrid._core.resume_point import ResumePoint
from livegrid._core.retry import Backoff
from livegrid._core.roster import Roster
from livegrid._core.sinks import Sink
from livegrid._core.steps import Steps, outcome
from livegrid._packed.statement import Statement
from livegrid.errors import (
    ClosedError,
    Error,
    FailedPreconditionError,
    InvalidArgumentError,
    LimitExceededError,
    UnavailableError,
    excerpt,
    unexpected,
)
from livegrid.v1 import fast_pb2

HOLD_UP_SECONDS = 10.0
"""How long a full queue that nobody reads may keep the rest of its session waiting."""


class SessionCore:
    def __init__(self, links: Links, patience: float) -> None:
        self.lock = threading.RLock()
        """Held through each frame, so whoever else holds it sees only whole ones."""
        self._links = links
        self._patience = patience
        self._room = threading.Condition(self.lock)
        self._roster = Roster(self._send)
        self._stream: Stream | None = None
        self._running = False
        self._is_used = False
        self._is_orphan = False
        self._closed = threading.Event()

    def new_queue(self, limit: int) -> EventQueue:
        return EventQueue(self.lock, limit, self._room.notify)

    def subscribe(
        self,
        query: Statement,
        sink: Sink,
        *,
        every_change: bool = False,
        once: bool = False,
        resume_from: ResumePoint | None = None,
    ) -> Request:
        with self.lock:
            if resume_from and self._is_used:
                raise FailedPreconditionError(
                    "only the first subscription of a session can have a resume token; "
                    "use grid.session().subscribe(...)"
                )
            self._start()
            request = self._roster.subscribe(query, sink, every_change, once)
            if resume_from:
                self._roster.inherit(request, resume_from)
            return request

    def mark(self, request: Request) -> None:
        with self.lock:
            self._roster.mark(request)

    def modify(self, request: Request, query: Statement) -> Steps[None]:
        with self.lock:
            answer = self._roster.modify(request, query)
        yield from outcome(answer)

    def barrier(self) -> Steps[None]:
        with self.lock:
            self._start()
            answer = self._roster.barrier()
        yield from outcome(answer)

    def cancel(self, request: Request) -> None:
        with self.lock:
            self._roster.cancel(request)
            self._room.notify()
            self._close_if_unused()

    def abandon(self, request: Request) -> None:
        """A cancel that is safe in a finalizer, which may run in the middle of anything."""
        self._links.later(partial(self.cancel, request))

    def orphan(self) -> None:
        """Closes it with its last subscription. Safe in a finalizer."""
        self._is_orphan = True
        self._links.later(self._close_if_unused)

    def set_max_rate(self, frames_per_second: float) -> None:
        if not 0 <= frames_per_second < math.inf:
            raise InvalidArgumentError(f"a rate is 0 or more, not {frames_per_second}")
        with self.lock:
            self._roster.pace(frames_per_second)

    def close(self) -> None:
        with self.lock:
            self._closed.set()
            self._roster.end_all(None)
            self._room.notify()
            if self._stream:
                self._stream.close()

    def _close_if_unused(self) -> None:
        with self.lock:
            if self._is_orphan and self._roster.is_empty:
                self.close()

    def _start(self) -> None:
        if self._closed.is_set() or self._links.closed.is_set():
            raise ClosedError("the session is closed")
        self._links.check_open()
        self._is_used = True
        if not self._running:
            self._running = True
            threading.Thread(target=self._run, name="livegrid-session", daemon=True).start()

    def _send(self, command: Command) -> None:
        if self._stream:
            self._stream.send(fast_pb2.SessionRequest(commands=[command]).SerializeToString())
            self._stream.set_waiting(self._roster.is_owed)

    def _run(self) -> None:
        backoff = Backoff(self._patience)
        while self._has_work():
            try:
                with closing(Stream(self._links, "Session")) as stream:
                    self._follow(stream, backoff)
            except UnavailableError as cause:
                delay = backoff.failed()
                with self.lock:
                    last_word = backoff.give_up(cause) if backoff.is_exhausted else None
                    self._roster.interrupt(cause, last_word)
                    if self._roster.is_empty:
                        backoff.succeeded()
                self._closed.wait(delay)
            except Exception as cause:
                with self.lock:
                    self._roster.end_all(unexpected(cause))

    def _has_work(self) -> bool:
        with self.lock:
            self._running = not self._roster.is_empty
            return self._running

    def _follow(self, stream: Stream, backoff: Backoff) -> None:
        try:
            with self.lock:
                self._stream = stream
                self._roster.restart()
            while not self._closed.is_set():
                frame = read_frame(stream.receive)
                backoff.succeeded()
                with self.lock:
                    self._roster.deliver(frame)
                    stream.set_waiting(self._roster.is_owed)
                    del frame
                    self._await_room()
        finally:
            with self.lock:
                self._stream = None

    def _await_room(self) -> None:
        """Not reading is the flow control.

        A queue that is never read would hold up the others for ever, and a thread that waits for a
        barrier could be the very one that should read it. So that case ends in an error.
        """
        roster = self._roster
        read_at: dict[Request, tuple[int, float]] = {}
        while True:
            roster.full = {r for r in roster.full if r.sink.is_full and not r.sink.ended}
            if not roster.full:
                return
            now, holds_up = time.monotonic(), roster.is_waiting
            for request in roster.full:
                taken, since = read_at.get(request, (-1, now))
                if taken != request.sink.taken or not holds_up:
                    read_at[request] = request.sink.taken, now
                elif now - since >= HOLD_UP_SECONDS:
                    roster.cancel(request, _unread(request))
            self._room.wait(HOLD_UP_SECONDS / 10)


def _unread(request: Request) -> Error:
    return LimitExceededError(
        f"nothing read the full queue of {excerpt(request.query.text)} for the limit of "
        f"{HOLD_UP_SECONDS:g} s, while the rest of its session waited; read it, raise max_queued "
        "or give it a session of its own"
    )
