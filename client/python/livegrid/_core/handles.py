"""The methods that never wait, which are the same in both APIs."""

import operator
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Self

from livegrid._core.request import Request
from livegrid._core.resume_point import INCOMPLETE, ResumePoint
from livegrid._core.row_store import RowStore
from livegrid._core.session import SessionCore
from livegrid._core.sources import checked_row
from livegrid._core.steps import Steps
from livegrid._core.tables import Operation, Tables
from livegrid._packed.groups import GivenRow
from livegrid._packed.statement import Parameters, Statement
from livegrid.errors import ClosedError, Error, InvalidArgumentError
from livegrid.events import Event, Row
from livegrid.results import Snapshot, State

if TYPE_CHECKING:
    import pandas


class Handle:
    """A subscription, which ends when it is closed or nothing refers to it."""

    def __init__(self, session: SessionCore, request: Request) -> None:
        self._session = session
        self._request = request
        self._finalizer = weakref.finalize(self, session.abandon, self._request)

    def close(self) -> None:
        """Ends the subscription. Whoever iterates over it stops."""
        self._finalizer.detach()
        self._session.cancel(self._request)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _modify(self, query: str, parameters: Parameters) -> Steps[None]:
        return self._session.modify(self._request, Statement(query, parameters))


class SubscriptionBase(Handle):
    def __init__(
        self,
        session: SessionCore,
        query: Statement,
        every_change: bool,
        max_queued: int,
        resume_token: str | None,
    ) -> None:
        point = None if resume_token is None else ResumePoint.from_token(resume_token)
        self._queue = session.new_queue(max_queued)
        self._queue.point = point or INCOMPLETE
        super().__init__(
            session,
            session.subscribe(query, self._queue, every_change=every_change, resume_from=point),
        )

    @property
    def resume_token(self) -> str:
        """Continues after the events that have been read, and is always safe to store with them.

        While those end within a frame or a snapshot, it leads to a Reset.
        """
        self._session.mark(self._request)
        return (self._queue.point or INCOMPLETE).to_token()

    @property
    def at_frame_end(self) -> bool:
        """Whether the events that have been read are whole frames."""
        self._session.mark(self._request)
        return self._queue.point is not None

    @property
    def queued(self) -> int:
        """How many events have arrived and have not been read."""
        return self._queue.queued

    def poll(self) -> list[Event]:
        """The events that have arrived, which end with a whole frame. It does not wait."""
        return self._queue.drain()


class CopyBase(Handle):
    """Each read sees whole frames. All but `snapshot` raise the error that ended the query."""

    def __init__(self, session: SessionCore, query: Statement) -> None:
        self._store = RowStore(session.lock)
        super().__init__(session, session.subscribe(query, self._store))

    @property
    def state(self) -> State:
        with self._store.lock:
            return self._store.state

    @property
    def total(self) -> int | None:
        """Of a window: how many rows there would be without LIMIT and OFFSET."""
        with self._store.lock:
            return self._store.total

    @property
    def error(self) -> Error | None:
        """What ended the query, unless it was closed."""
        return self._store.error

    def snapshot(self) -> Snapshot:
        """The rows as they are now, with the state and the total that go with them."""
        return self._store.snapshot()

    def get(self, *key: object) -> Row | None:
        """The row with this primary key, or of these GROUP BY values."""
        return self._store.find(key)

    def to_pandas(self) -> "pandas.DataFrame":
        """The rows as they are now, in the query's order."""
        return self._sound_snapshot().to_pandas()

    def __iter__(self) -> Iterator[Row]:
        return iter(self._sound_snapshot())

    def __len__(self) -> int:
        with self._store.lock:
            self._store.raise_error()
            return len(self._store.rows)

    def _sound_snapshot(self) -> Snapshot:
        with self._store.lock:
            self._store.raise_error()
            return self._store.snapshot()

    def _modify_copy(self, query: str, parameters: Parameters, wait: bool) -> Steps[None]:
        yield from self._modify(query, parameters)
        if wait:
            yield from self._store.live()

    def _first_live(self) -> Steps[None]:
        try:
            yield from self._store.live()
        except BaseException:
            self.close()
            raise


class SessionBase:
    def __init__(self, core: SessionCore) -> None:
        self._core = core
        weakref.finalize(self, core.orphan)

    def set_max_rate(self, frames_per_second: float) -> None:
        """Asks for at most this many frames of changes a second, merged by key; 0 for no limit."""
        self._core.set_max_rate(frames_per_second)

    def frozen(self) -> AbstractContextManager[object]:
        """No frame is applied within this `with` block, so copies agree. Do not wait in it."""
        return self._core.lock


class TransactionBase:
    """Operations with one partition value, of which all or none are applied.

    `required_version` is the `_version` that the row must have, or 0 if there must be no such row.
    """

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._operations: list[Operation] | None = []
        self.rows_written = 0
        """Set by the commit."""

    def add(self, table: str, row: GivenRow, *, required_version: int | None = None) -> Self:
        """The key must be new."""
        return self._append("add", table, row, required_version)

    def update(self, table: str, row: GivenRow, *, required_version: int | None = None) -> Self:
        """The key must exist. Columns that are not given keep their values."""
        return self._append("update", table, row, required_version)

    def upsert(self, table: str, row: GivenRow, *, required_version: int | None = None) -> Self:
        return self._append("upsert", table, row, required_version)

    def remove(self, table: str, row: GivenRow, *, required_version: int | None = None) -> Self:
        """Uses only the key. A missing row is no error."""
        return self._append("remove", table, row, required_version)

    def check(self, table: str, row: GivenRow, *, required_version: int | None = None) -> Self:
        """Changes nothing. The key must exist, unless `required_version` is 0."""
        return self._append("check", table, row, required_version)

    def expect(self, table: str, row: GivenRow, *, required_version: int | None = None) -> Self:
        """Changes nothing. The row must exist and have every value that is given."""
        return self._append("expect", table, row, required_version)

    def _append(self, kind: str, table: str, row: GivenRow, version: int | None) -> Self:
        if version is not None and not 0 <= (version := operator.index(version)) < 2**63:
            raise InvalidArgumentError(f"a version is an INT64 of 0 or more, not {version}")
        self._pending().append(Operation(kind, table, dict(checked_row(row)), version))
        return self

    def _pending(self) -> list[Operation]:
        if self._operations is None:
            raise ClosedError("the transaction has ended")
        return self._operations

    def _commit(self) -> Steps[int]:
        operations, self._operations = self._pending(), None
        self.rows_written = yield from self._tables.transact(operations)
        return self.rows_written

    def _leave(self, failed: bool) -> Steps[None]:
        if failed:
            self._operations = None
        elif self._operations is not None:
            yield from self._commit()
