"""The API for asyncio. Bound any wait with `asyncio.timeout`.

Streams are read on threads of the client's own, so a copy stays current while the loop is busy.
Cancelling a write does not take back what has been sent.
"""

import asyncio
from collections.abc import AsyncIterator, Generator, Iterable
from typing import Any, Self

from livegrid._core.client import CONNECT_TIMEOUT, PATIENCE, SERVER, Client, open_client
from livegrid._core.event_queue import QUEUE_EVENTS
from livegrid._core.handles import CopyBase, SessionBase, SubscriptionBase, TransactionBase
from livegrid._core.sources import Rows
from livegrid._core.steps import Steps, run_async
from livegrid._packed.statement import Parameters, Statement
from livegrid.credentials import Tls, TokenSource
from livegrid.events import Event
from livegrid.outcomes import WriteKind, WriteResult
from livegrid.results import Result, Snapshot
from livegrid.schema import Table

__all__ = ["Grid", "LiveCopy", "Session", "Subscription", "Transaction", "connect"]

# A reader that never finds its queue empty must still let other tasks run.
_EVENTS_IN_TURN = 256


class Subscription(SubscriptionBase):
    """A query's events: its rows as adds, Live, and then the changes. An error is raised."""

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event:
        if self._queue.taken % _EVENTS_IN_TURN == 0:
            await asyncio.sleep(0)
        while (event := self._queue.pop()) is None:
            if self._queue.is_over:
                raise StopAsyncIteration
            await run_async(self._queue.ready())
        return event

    async def take(self) -> list[Event]:
        """Waits for an event, and then is `poll`. It gives none only once it is closed."""
        await asyncio.sleep(0)
        return await run_async(self._queue.take())

    async def modify(self, query: str, parameters: Parameters = ()) -> None:
        """Changes WHERE, HAVING, LIMIT or OFFSET. The difference and Live follow."""
        await run_async(self._modify(query, parameters))


class LiveCopy(CopyBase):
    """A query's result, kept current in the background."""

    async def wait_live(self) -> None:
        await run_async(self._store.live())

    async def modify(self, query: str, parameters: Parameters = (), *, wait: bool = True) -> None:
        """Changes WHERE, HAVING, LIMIT or OFFSET. With `wait`, returns once it is live again."""
        await run_async(self._modify_copy(query, parameters, wait))

    async def snapshots(self) -> AsyncIterator[Snapshot]:
        """The copy once it is live, and again whenever it has changed or gone stale since."""
        version = 0
        while True:
            await asyncio.sleep(0)
            version, snapshot = await run_async(self._store.next_snapshot(version))
            if snapshot is None:
                return
            yield snapshot


class Session(SessionBase):
    """Any number of subscriptions that advance together, a whole frame at a time."""

    def subscribe(
        self,
        query: str,
        parameters: Parameters = (),
        *,
        every_change: bool = False,
        max_queued: int = QUEUE_EVENTS,
        resume_token: str | None = None,
    ) -> Subscription:
        """With `max_queued` events unread, the session stops reading.

        The server then merges the changes to each row, or with `every_change` keeps them.
        Only a session's first subscription can have a `resume_token`.
        """
        statement = Statement(query, parameters)
        return Subscription(self._core, statement, every_change, max_queued, resume_token)

    async def copy(self, query: str, parameters: Parameters = (), *, wait: bool = True) -> LiveCopy:
        """Returns once the copy is live, or without `wait` at once."""
        copy = LiveCopy(self._core, Statement(query, parameters))
        if wait:
            await run_async(copy._first_live())
        return copy

    async def barrier(self) -> None:
        """Returns once every subscription is live and has all that was committed before."""
        await run_async(self._core.barrier())

    async def close(self) -> None:
        self._core.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        await self.close()


class Transaction(TransactionBase):
    """As an `async with` block, it commits at the end unless the block raises."""

    async def commit(self) -> int:
        """Returns the rows written, once that is durable. A refusal is raised."""
        return await run_async(self._commit())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        await run_async(self._leave(failed=kind is not None))


class Grid(Session):
    """A connection, which is also a session. `connect` makes one."""

    def __init__(self, client: Client) -> None:
        super().__init__(client.new_session())
        self._client = client

    def session(self) -> Session:
        """Another session on this connection, with its own pace and flow control."""
        return Session(self._client.new_session())

    async def sql(self, statements: str, parameters: Parameters = ()) -> Result:
        """Runs statements, each once, up to the first that fails. Gives the last one's result."""
        return await run_async(self._client.sql(statements, parameters))

    async def script(self, statements: str, parameters: Parameters = ()) -> list[Result]:
        """Like `sql`, with the result of every statement."""
        return await run_async(self._client.script(statements, parameters))

    async def query(self, query: str, parameters: Parameters = ()) -> Result:
        """Runs one SELECT, whose result may have any size. That of `sql` is at most 3 MiB."""
        return await run_async(self._client.query(query, parameters))

    async def describe(self, table: str) -> Table:
        return await run_async(self._client.caller.describe(table))

    async def write(
        self, table: str, rows: Rows, kind: WriteKind = "upsert", *, check: bool = True
    ) -> WriteResult:
        """Applies each row of a dict, of dicts or of a DataFrame on its own, in order and once.

        Returns when all are durable or refused. With `check`, a refusal raises RefusedError.
        """
        return await run_async(self._client.tables.write(table, rows, kind, check))

    async def submit(
        self, table: str, rows: Rows, kind: WriteKind = "upsert", *, check: bool = True
    ) -> asyncio.Future[WriteResult]:
        """Like `write`, but waits only until the rows are sent."""
        sent = await run_async(self._client.tables.submit(table, rows, kind, check))
        return asyncio.wrap_future(sent)

    async def flush(self) -> None:
        """Waits until all that was submitted has been answered."""
        await run_async(self._client.writer.flush())

    def transaction(self) -> Transaction:
        return Transaction(self._client.tables)

    def set_token(self, token: TokenSource) -> None:
        """Replaces the `token` of `connect`. Open streams go on, so it must be the same user's."""
        self._client.links.set_token(token)

    async def close(self) -> None:
        """Waits for what was submitted, and then ends every session."""
        await run_async(self._client.finish(flush=True))

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        await run_async(self._client.finish(flush=kind is None))


class Connecting:
    """Gives a Grid to `await` or to `async with`."""

    def __init__(self, steps: Steps[Client]) -> None:
        self._steps = steps

    def __await__(self) -> Generator[Any, None, Grid]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Grid:
        self._grid = Grid(await run_async(self._steps))
        return self._grid

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        await self._grid.__aexit__(kind)


def connect(
    servers: str | Iterable[str] = SERVER,
    *,
    token: TokenSource | None = None,
    tls: Tls | None = None,
    timeout: float = CONNECT_TIMEOUT,
    patience: float = PATIENCE,
) -> Connecting:
    """Tries every server at once, and raises UnavailableError if none answers within `timeout`.

    From then on the client reconnects by itself: subscriptions for ever, and other calls for
    `patience` seconds. A `token` that is a function is asked once a second, on another thread.
    """
    return Connecting(open_client(servers, token, tls, timeout, patience))
