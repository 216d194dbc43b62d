"""Adds up the answers to the batches of one write."""

import threading
from concurrent.futures import Future
from functools import partial

from livegrid._core.steps import promise
from livegrid._core.writer import Answer, Done
from livegrid._packed.reading import Array
from livegrid._packed.vectors import Faults
from livegrid.errors import Error, OutcomeUnknownError, from_status
from livegrid.outcomes import Refusal, RefusedError, WriteResult


class Tally:
    def __init__(self, check: bool) -> None:
        """With `check`, a refusal makes the result an error."""
        self.result: Future[WriteResult] = promise()
        self.error: Error | None = None
        """Of a batch that failed as a whole."""
        self._check = check
        self._lock = threading.Lock()
        self._rows_written = 0
        self._faults: Faults = {}
        self._owed = 1  # The batches, and the call of `finish`.

    def expect(self, places: Array) -> Done:
        with self._lock:
            self._owed += 1
        return partial(self._count, places)

    def finish(self, unsent: Faults) -> None:
        """No more batches will come."""
        with self._lock:
            self._faults.update(unsent)
        self._pay()

    def _count(self, places: Array, answer: Answer | Error) -> None:
        with self._lock:
            if not isinstance(answer, Error):
                self._rows_written += answer.rows_written
                for refusal in answer.refusals:
                    cause = from_status(refusal.cause.code, refusal.cause.message)
                    self._faults[int(places[refusal.operation])] = cause
            elif self.error is None or isinstance(answer, OutcomeUnknownError):
                self.error = answer
        self._pay()

    def _pay(self) -> None:
        with self._lock:
            self._owed -= 1
            if self._owed:
                return
        refusals = tuple(Refusal(row, self._faults[row]) for row in sorted(self._faults))
        result = WriteResult(self._rows_written, refusals)
        if self.error:
            self.result.set_exception(self.error)
        elif refusals and self._check:
            self.result.set_exception(RefusedError(result))
        else:
            self.result.set_result(result)
