"""Turns writes and transactions into batches, by what is known of their tables."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from typing import NamedTuple, get_args

from livegrid._core.caller import Caller
from livegrid._core.sources import Rows, can_be_read_twice, source_of
from livegrid._core.steps import Steps, outcome
from livegrid._core.tally import Tally
from livegrid._core.writer import Writer
from livegrid._packed.batches import GROUPS, Batch, pack_rows, pack_transaction
from livegrid._packed.groups import GivenRow, Target
from livegrid._packed.vectors import Faults
from livegrid.errors import Error, InvalidArgumentError, NotFoundError, excerpt, within
from livegrid.outcomes import RefusedError, WriteKind, WriteResult

# Chunks start small and grow, because nothing says beforehand how large a generator's rows are.
_FIRST_CHUNK_ROWS = 256
_CHUNK_ROWS = GROUPS  # Each row may need a group of its own.
_CHUNK_BYTES = 2**20


class Operation(NamedTuple):
    kind: str
    table: str
    row: GivenRow
    version: int | None


class Tables:
    def __init__(self, caller: Caller, writer: Writer) -> None:
        self._caller = caller
        self._writer = writer
        self._known: dict[str, Target] = {}

    def forget(self) -> None:
        self._known.clear()

    def _submit(
        self, table: str, rows: Rows, kind: WriteKind, check: bool
    ) -> Steps[Future[WriteResult]]:
        """Ends when the last batch has been sent."""
        if kind not in get_args(WriteKind):
            kinds = ", ".join(get_args(WriteKind))
            raise InvalidArgumentError(
                f"the kind of a write is one of {kinds}, not {excerpt(kind)}"
            )
        source, tally = source_of(rows), Tally(check)
        faults: Faults = {}
        wanted = _FIRST_CHUNK_ROWS
        while not tally.error and (count := source.advance(wanted)):
            target = yield from self._target(table, () if kind == "remove" else source.names())
            size = 1
            for batch in pack_rows(source.groups(target, kind, faults), kind, faults):
                yield from self._send(batch, tally)
                size += len(batch.data)
            wanted = max(1, min(4 * count, count * _CHUNK_BYTES // size, _CHUNK_ROWS))
            yield 0.0  # An event loop gets its turn.
        tally.finish(faults)
        return tally.result

    def submit(
        self, table: str, rows: Rows, kind: WriteKind, check: bool
    ) -> Steps[Future[WriteResult]]:
        """If the table has been replaced, this write fails and the next finds the new one."""

        def review(done: Future[WriteResult]) -> None:
            if done.exception() or _may_be_outdated(done.result()):
                self._known.pop(table, None)

        result = yield from self._submit(table, rows, kind, check)
        result.add_done_callback(review)
        return result

    def write(self, table: str, rows: Rows, kind: WriteKind, check: bool) -> Steps[WriteResult]:
        def attempt() -> Steps[WriteResult]:
            return (yield from outcome((yield from self._submit(table, rows, kind, check=False))))

        if not can_be_read_twice(rows):
            self._known.pop(table, None)
        result = yield from self._on_current_tables([table], attempt)
        if check and result.refusals:
            raise RefusedError(result)
        return result

    def transact(self, operations: Sequence[Operation]) -> Steps[int]:
        if not operations:
            return 0
        tables = {operation.table for operation in operations}
        result = yield from self._on_current_tables(tables, lambda: self._transact(operations))
        if result.refusals:
            raise within(f"operation {result.refusals[0].index}", result.refusals[0].error)
        return result.rows_written

    def _transact(self, operations: Sequence[Operation]) -> Steps[WriteResult]:
        alike: defaultdict[tuple[str, str], dict[int, GivenRow]] = defaultdict(dict)
        for place, operation in enumerate(operations):
            alike[operation.table, operation.kind][place] = operation.row
        groups = []
        faults: Faults = {}
        for (table, kind), rows in alike.items():
            target = yield from self._target(table, set[str]().union(*rows.values()))
            groups += target.group_rows(list(rows.values()), rows, kind, faults)
        tally = Tally(check=False)
        if not faults:
            kinds = [operation.kind for operation in operations]
            versions = [operation.version for operation in operations]
            yield from self._send(pack_transaction(groups, kinds, versions), tally)
        tally.finish(faults)
        return (yield from outcome(tally.result))

    def _on_current_tables(
        self, tables: Iterable[str], attempt: Callable[[], Steps[WriteResult]]
    ) -> Steps[WriteResult]:
        """Repeats a write that wrote nothing because a table had been dropped and made again."""
        remembered = {name: target for name in tables if (target := self._known.get(name))}
        try:
            result = yield from attempt()
        except Error:
            for name in remembered:
                self._known.pop(name, None)
            raise
        if not _may_be_outdated(result):
            return result
        replaced = False
        for name, target in remembered.items():
            self._known.pop(name, None)
            replaced |= (yield from self._target(name, ())).table.id != target.table.id
        return (yield from attempt()) if replaced else result

    def _target(self, table: str, names: Iterable[object]) -> Steps[Target]:
        target = self._known.get(table)
        if target is None or not target.knows(names):  # A column may have been added.
            target = self._known[table] = Target((yield from self._caller.describe(table)))
        return target

    def _send(self, batch: Batch, tally: Tally) -> Steps[None]:
        yield from self._writer.room()
        if not tally.error:
            self._writer.send(batch.data, tally.expect(batch.places))


def _may_be_outdated(result: WriteResult) -> bool:
    return not result.rows_written and any(
        isinstance(refusal.error, NotFoundError | InvalidArgumentError)
        for refusal in result.refusals
    )
