"""One subscription as its session sees it: what to ask of each new stream, and what it heard."""

from collections import deque
from concurrent.futures import Future

from livegrid._core.progress import Standing
from livegrid._core.sinks import Sink
from livegrid._packed.deltas import Changes
from livegrid._packed.layout import Layout
from livegrid._packed.statement import Statement
from livegrid.errors import ClosedError, DataLossError, Error, from_status
from livegrid.events import Live, Reset, Stale, Total
from livegrid.v1 import fast_pb2

Command = fast_pb2.SessionRequest.Command
Notice = fast_pb2.Notice

_INCOMPLETE = "the resume token was taken while the result was incomplete"


class Request:
    def __init__(
        self, number: int, query: Statement, sink: Sink, every_change: bool, once: bool
    ) -> None:
        self.id = number
        self.query = query
        """As the gateway last accepted it."""
        self.sink = sink
        self.once = once
        self.layout: Layout | None = None
        self.standing = Standing.NOWHERE
        self.binding = b""
        self.unanswered: deque[tuple[Statement, Future[None]]] = deque()
        self._every_change = every_change
        self._holds_copy = False  # Even an empty one, so a new snapshot needs a Reset.
        self._stale = False

    def inherit(self, binding: bytes) -> None:
        """Its reader holds the rows of an earlier subscription."""
        self.standing, self.binding, self._holds_copy = Standing.WAITING, binding, True

    def subscribe_command(self) -> Command:
        return Command(
            subscribe=fast_pb2.SessionRequest.Subscribe(
                id=self.id,
                query=self.query.encoded,
                parameters=self.query.parameters,
                every_change=self._every_change,
                once=self.once,
                binding=self.binding,
            )
        )

    def modify_command(self, query: Statement) -> Command:
        return Command(
            modify=fast_pb2.SessionRequest.Modify(
                id=self.id, query=query.encoded, parameters=query.parameters
            )
        )

    def change(self, changes: Changes) -> None:
        self._holds_copy = True
        self.sink.change(changes)

    def start(self, binding: bytes, layout: Layout, outage: Error | None) -> None:
        previous, self.layout, self.binding = self.layout, layout, binding
        if self.standing is Standing.WAITING:
            self.standing = Standing.RESUMED
            if previous and not previous.gives_same_rows(layout):
                raise DataLossError("the query was resumed with other columns")
            return
        if self._holds_copy:
            self._reset(f"the connection was replaced: {outage}" if outage else _INCOMPLETE)
        self.standing, self._holds_copy, self._stale = Standing.NOWHERE, True, False
        self.sink.load(layout)

    def hear(self, notice: Notice) -> None:
        """Any notice that neither starts nor ends the subscription."""
        match notice.kind:
            case Notice.KIND_LIVE:
                if self.standing is not Standing.RESUMED:
                    self.standing = Standing.REBUILT
                self._holds_copy, self._stale = True, False
                self.sink.notice(Live(notice.total if notice.HasField("total") else None))
            case Notice.KIND_TOTAL:
                self.sink.notice(Total(notice.total))
            case Notice.KIND_STALE:
                self.go_stale(notice.reason.message)
            case Notice.KIND_RESET:
                self._reset(notice.reason.message)
            case Notice.KIND_MODIFIED if self.unanswered:
                self.query, answer = self.unanswered.popleft()
                self.standing, self.binding = Standing.NOWHERE, notice.binding
                self.sink.load(self.sink.layout)
                answer.set_result(None)
            case Notice.KIND_REFUSED if self.unanswered:
                self.unanswered.popleft()[1].set_exception(reason_of(notice))

    def go_stale(self, reason: str) -> None:
        if not self._stale:
            self._stale = True
            self.sink.notice(Stale(reason))

    def end(self, error: Error | None) -> None:
        self.sink.end(error)
        while self.unanswered:
            answer = self.unanswered.popleft()[1]
            answer.set_exception(error or ClosedError("the subscription is closed"))

    def _reset(self, reason: str) -> None:
        self.standing, self._holds_copy, self._stale = Standing.NOWHERE, False, False
        self.sink.notice(Reset(reason))


def reason_of(notice: Notice) -> Error:
    return from_status(notice.reason.code, notice.reason.message)
