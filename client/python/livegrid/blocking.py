"""The blocking API. Any thread may use any of its objects.

A method with a `timeout` raises TimeoutError after that many seconds, and without one waits through
any outage.
"""

from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from typing import Self

from livegrid._core.client import CONNECT_TIMEOUT, PATIENCE, SERVER, Client, open_client
from livegrid._core.event_queue import QUEUE_EVENTS
from livegrid._core.handles import CopyBase, SessionBase, SubscriptionBase, TransactionBase
from livegrid._core.sources import Rows
from livegrid._core.steps import run
from livegrid._packed.statement import Parameters, Statement
from livegrid.credentials import Tls, TokenSource
from livegrid.events import Event
from livegrid.outcomes import WriteKind, WriteResult
from livegrid.results import Result, Snapshot
from livegrid.schema import Table


class Subscription(SubscriptionBase):
    """A query's events: its rows as adds, Live, and then the changes. An error is raised."""

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Event:
        while (event := self._queue.pop()) is None:
            if self._queue.is_over:
                raise StopIteration
            run(self._queue.ready())
        return event

    def take(self, timeout: float | None = None) -> list[Event]:
        """Waits for an event, and then is `poll`. It gives none only once it is closed."""
        return run(self._queue.take(), timeout)

    def modify(
        self, query: str, parameters: Parameters = (), *, timeout: float | None = None
    ) -> None:
        """Changes WHERE, HAVING, LIMIT or OFFSET. The difference and Live follow."""
        run(self._modify(query, parameters), timeout)


class LiveCopy(CopyBase):
    """A query's result, kept current in the background."""

    def wait_live(self, timeout: float | None = None) -> None:
        run(self._store.live(), timeout)

    def modify(
        self,
        query: str,
        parameters: Parameters = (),
        *,
        wait: bool = True,
        timeout: float | None = None,
    ) -> None:
        """Changes WHERE, HAVING, LIMIT or OFFSET. With `wait`, returns once it is live again."""
        run(self._modify_copy(query, parameters, wait), timeout)

    def snapshots(self) -> Iterator[Snapshot]:
        """The copy once it is live, and again whenever it has changed or gone stale since."""
        version = 0
        while True:
            version, snapshot = run(self._store.next_snapshot(version))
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

    def copy(
        self,
        query: str,
        parameters: Parameters = (),
        *,
        wait: bool = True,
        timeout: float | None = None,
    ) -> LiveCopy:
        """Returns once the copy is live, or without `wait` at once."""
        copy = LiveCopy(self._core, Statement(query, parameters))
        if wait:
            run(copy._first_live(), timeout)
        return copy

    def barrier(self, timeout: float | None = None) -> None:
        """Returns once every subscription is live and has all that was committed before."""
        run(self._core.barrier(), timeout)

    def close(self) -> None:
        self._core.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.close()


class Transaction(TransactionBase):
    """As a `with` block, it commits at the end unless the block raises."""

    def commit(self) -> int:
        """Returns the rows written, once that is durable. A refusal is raised."""
        return run(self._commit())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        run(self._leave(failed=kind is not None))


class Grid(Session):
    """A connection, which is also a session. `connect` makes one."""

    def __init__(self, client: Client) -> None:
        super().__init__(client.new_session())
        self._client = client

    def session(self) -> Session:
        """Another session on this connection, with its own pace and flow control."""
        return Session(self._client.new_session())

    def sql(self, statements: str, parameters: Parameters = ()) -> Result:
        """Runs statements, each once, up to the first that fails. Gives the last one's result."""
        return run(self._client.sql(statements, parameters))

    def script(self, statements: str, parameters: Parameters = ()) -> list[Result]:
        """Like `sql`, with the result of every statement."""
        return run(self._client.script(statements, parameters))

    def query(
        self, query: str, parameters: Parameters = (), *, timeout: float | None = None
    ) -> Result:
        """Runs one SELECT, whose result may have any size. That of `sql` is at most 3 MiB."""
        return run(self._client.query(query, parameters), timeout)

    def describe(self, table: str) -> Table:
        return run(self._client.caller.describe(table))

    def write(
        self, table: str, rows: Rows, kind: WriteKind = "upsert", *, check: bool = True
    ) -> WriteResult:
        """Applies each row of a dict, of dicts or of a DataFrame on its own, in order and once.

        Returns when all are durable or refused. With `check`, a refusal raises RefusedError.
        """
        return run(self._client.tables.write(table, rows, kind, check))

    def submit(
        self, table: str, rows: Rows, kind: WriteKind = "upsert", *, check: bool = True
    ) -> Future[WriteResult]:
        """Like `write`, but waits only until the rows are sent. Callbacks must not block."""
        return run(self._client.tables.submit(table, rows, kind, check))

    def flush(self, timeout: float | None = None) -> None:
        """Waits until all that was submitted has been answered."""
        run(self._client.writer.flush(), timeout)

    def transaction(self) -> Transaction:
        return Transaction(self._client.tables)

    def set_token(self, token: TokenSource) -> None:
        """Replaces the `token` of `connect`. Open streams go on, so it must be the same user's."""
        self._client.links.set_token(token)

    def close(self) -> None:
        """Waits for what was submitted, and then ends every session."""
        run(self._client.finish(flush=True))

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        run(self._client.finish(flush=kind is None))


def connect(
    servers: str | Iterable[str] = SERVER,
    *,
    token: TokenSource | None = None,
    tls: Tls | None = None,
    timeout: float = CONNECT_TIMEOUT,
    patience: float = PATIENCE,
) -> Grid:
    """Tries every server at once, and raises UnavailableError if none answers within `timeout`.

    From then on the client reconnects by itself: subscriptions for ever, and other calls for
    `patience` seconds. A `token` that is a function is asked once a second, on another thread.
    """
    return Grid(run(open_client(servers, token, tls, timeout, patience)))
