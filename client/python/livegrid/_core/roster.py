"""What a session has been asked to do, and what frames and outages mean for it.

It does no I/O and has no lock: its session calls it, and sends the commands that it gives.
"""

import itertools
from collections.abc import Callable
from concurrent.futures import Future

from livegrid._core.frames import Frame, Started
from livegrid._core.progress import Progress, Standing
from livegrid._core.request import Command, Notice, Request, reason_of
from livegrid._core.resume_point import ResumePoint
from livegrid._core.sinks import Sink
from livegrid._core.steps import promise
from livegrid._packed.deltas import Changes, Deltas
from livegrid._packed.layout import Layout
from livegrid._packed.statement import Statement
from livegrid.errors import ClosedError, DataLossError, Error
from livegrid.v1 import fast_pb2

_Commands = fast_pb2.SessionRequest


class Roster:
    def __init__(self, send: Callable[[Command], None]) -> None:
        """`send` may drop a command while there is no stream: `restart` gives it again."""
        self._send = send
        self._ids = (1 + count % (2**32 - 1) for count in itertools.count())
        self._requests: dict[int, Request] = {}
        self._barriers: dict[int, Future[None]] = {}
        self._not_live: set[int] = set()
        self._max_rate = 0.0
        self._progress = Progress()
        self._outage: Error | None = None
        self.full: set[Request] = set()
        """Those whose sinks have been full since this was last pruned."""

    @property
    def is_empty(self) -> bool:
        return not self._requests and not self._barriers

    @property
    def is_owed(self) -> bool:
        return bool(self._not_live or self._barriers)

    @property
    def is_waiting(self) -> bool:
        """Whether anything needs the next frame."""
        return bool(self._barriers) or any(
            request.unanswered or request.sink.is_waiting for request in self._requests.values()
        )

    def subscribe(self, query: Statement, sink: Sink, every_change: bool, once: bool) -> Request:
        request = Request(self._new_id(), query, sink, every_change, once)
        self._requests[request.id] = request
        self._not_live.add(request.id)
        self._send(request.subscribe_command())
        return request

    def inherit(self, request: Request, point: ResumePoint) -> None:
        """Has the first stream resume its only subscription."""
        self._progress = Progress(point.position)
        request.inherit(point.binding)

    def mark(self, request: Request) -> None:
        """Tells its sink where it stands. Only between frames."""
        if not request.sink.ended:
            position = self._progress.position_of(request.standing)
            request.sink.mark(ResumePoint(position, request.binding))

    def modify(self, request: Request, query: Statement) -> Future[None]:
        if request.sink.ended:
            request.sink.raise_error()
            raise ClosedError("the subscription is closed")
        answer = promise()
        request.unanswered.append((query, answer))
        self._send(request.modify_command(query))
        return answer

    def cancel(self, request: Request, error: Error | None = None) -> None:
        if not request.sink.ended:
            self._forget(request, error)
            self._send(Command(cancel=_Commands.Cancel(id=request.id)))

    def barrier(self) -> Future[None]:
        number = self._new_id()
        self._barriers[number] = promise()
        self._send(Command(barrier=_Commands.Barrier(id=number)))
        return self._barriers[number]

    def pace(self, max_rate: float) -> None:
        self._max_rate = max_rate
        self._send(Command(pace=_Commands.Pace(max_rate=max_rate)))

    def restart(self) -> None:
        """Asks everything of a new stream, resuming the copies that can be."""
        requests = self._requests.values()
        position, there = self._progress.common_position(r.standing for r in requests if r.binding)
        self._progress = Progress(position)
        self._not_live = set(self._requests)
        if self._max_rate:
            self.pace(self._max_rate)
        for request in requests:
            if request.binding and request.standing in there:
                request.standing = Standing.WAITING
                self._send(request.subscribe_command())
            else:
                request.standing, request.binding = Standing.NOWHERE, b""
        if position:
            at = fast_pb2.Position(history=position.history, sequences=position.sequences)
            self._send(Command(resume=_Commands.Resume(position=at)))
        for request in requests:
            if request.standing is Standing.NOWHERE:
                self._send(request.subscribe_command())
            for query, _ in request.unanswered:
                self._send(request.modify_command(query))
        for number in self._barriers:
            self._send(Command(barrier=_Commands.Barrier(id=number)))

    def deliver(self, frame: Frame) -> None:
        touched: set[Request] = set()
        for part in frame.parts:
            if isinstance(part, Deltas):
                for number, changes in part.deal(self._layout_of):
                    touched.add(reader := self._requests[number])
                    self._deliver_rows(reader, changes)
            elif not isinstance(part, Started) and part.kind == Notice.KIND_BARRIER:
                self._pass_barrier(part)
            elif request := self._requests.get(part.id):
                touched.add(request)
                self._deliver_notice(request, part)
        self._progress.end_frame(frame.position)
        for request in touched:
            self.mark(request)
            if request.sink.is_full:
                self.full.add(request)

    def interrupt(self, cause: Error, last_word: Error | None) -> None:
        """The stream has broken. With a `last_word`, queries that are read once fail with it."""
        self._outage = cause
        for request in list(self._requests.values()):
            if request.once and last_word:
                self._forget(request, last_word)
            else:
                request.go_stale(str(cause))
                self.mark(request)

    def end_all(self, error: Error | None) -> None:
        for request in list(self._requests.values()):
            self._forget(request, error)
        while self._barriers:
            self._barriers.popitem()[1].set_exception(error or ClosedError("the session is closed"))

    def _deliver_rows(self, request: Request, changes: Changes) -> None:
        try:
            request.change(changes)
        except Error as error:
            self.cancel(request, error)

    def _layout_of(self, number: int) -> Layout | None:
        request = self._requests.get(number)
        if request and request.layout is None:
            raise DataLossError("rows came before their subscription started")
        return request.layout if request else None

    def _deliver_notice(self, request: Request, notice: Started | Notice) -> None:
        if isinstance(notice, Started):
            try:
                request.start(notice.binding, notice.layout, self._outage)
            except Error as error:
                self.cancel(request, error)
        elif notice.kind == Notice.KIND_ERROR:
            self._forget(request, reason_of(notice))
        else:
            request.hear(notice)
            if notice.kind in (Notice.KIND_STALE, Notice.KIND_RESET):
                self._not_live.add(request.id)
            elif notice.kind == Notice.KIND_LIVE:
                self._not_live.discard(request.id)
                if request.once:
                    self._forget(request, None)

    def _pass_barrier(self, notice: Notice) -> None:
        if barrier := self._barriers.pop(notice.id, None):
            if notice.reason.code:
                barrier.set_exception(reason_of(notice))
            else:
                barrier.set_result(None)

    def _forget(self, request: Request, error: Error | None) -> None:
        if error is None:
            self.mark(request)
        del self._requests[request.id]
        self._not_live.discard(request.id)
        request.end(error)

    def _new_id(self) -> int:
        return next(n for n in self._ids if n not in self._requests and n not in self._barriers)
