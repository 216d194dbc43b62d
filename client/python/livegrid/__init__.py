"""The client of Livegrid, a continuous-query data grid. `livegrid.aio` is the same for asyncio.

Only the names in `__all__` of those two are public.

with livegrid.connect("127.0.0.1:7400") as grid:
    for event in grid.subscribe("select * from orders where volume > $1", [1000]):
        print(event)
"""

from livegrid import aio
from livegrid.blocking import Grid, LiveCopy, Session, Subscription, Transaction, connect
from livegrid.credentials import Tls
from livegrid.errors import (
    AbortedError,
    AlreadyExistsError,
    ClosedError,
    DataLossError,
    Error,
    FailedPreconditionError,
    InvalidArgumentError,
    LimitExceededError,
    NotFoundError,
    OutcomeUnknownError,
    OutOfRangeError,
    PermissionDeniedError,
    UnauthenticatedError,
    UnavailableError,
)
from livegrid.events import Add, Event, Live, Remove, Reset, Row, Stale, Total, Update
from livegrid.outcomes import Refusal, RefusedError, WriteKind, WriteResult
from livegrid.results import Result, Snapshot, State
from livegrid.schema import Column, Table, Type
from livegrid.timestamp import Timestamp

__version__ = "0.1.0"

__all__ = [
    "AbortedError",
    "Add",
    "AlreadyExistsError",
    "ClosedError",
    "Column",
    "DataLossError",
    "Error",
    "Event",
    "FailedPreconditionError",
    "Grid",
    "InvalidArgumentError",
    "LimitExceededError",
    "Live",
    "LiveCopy",
    "NotFoundError",
    "OutOfRangeError",
    "OutcomeUnknownError",
    "PermissionDeniedError",
    "Refusal",
    "RefusedError",
    "Remove",
    "Reset",
    "Result",
    "Row",
    "Session",
    "Snapshot",
    "Stale",
    "State",
    "Subscription",
    "Table",
    "Timestamp",
    "Tls",
    "Total",
    "Transaction",
    "Type",
    "UnauthenticatedError",
    "UnavailableError",
    "Update",
    "WriteKind",
    "WriteResult",
    "aio",
    "connect",
]
