"""The servers of a client: which of them is in use, and with what token."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

import grpc

from livegrid._core.link import Link, checked_address
from livegrid._core.steps import Signal, Steps
from livegrid.credentials import Tls, TokenSource, checked_token, load_tls
from livegrid.errors import (
    ClosedError,
    Error,
    FailedPreconditionError,
    InvalidArgumentError,
    UnavailableError,
)

Metadata = list[tuple[str, str]]

# Long enough for TCP to repeat its first packet, which it does after a second.
_REDIAL_SECONDS = 2.0
_RENEWAL_SECONDS = 1.0

_log = logging.getLogger("livegrid")

# gRPC's poller is shared with a forked process, whose use of it hangs or crashes either of them.
_open: set["Links"] = set()


def _refuse_fork() -> FailedPreconditionError:
    return FailedPreconditionError(
        "this process was forked while a connection was open, which gRPC does not survive; "
        'close it before forking, or use multiprocessing.get_context("spawn")'
    )


def _ask(source: TokenSource | None) -> str:
    return checked_token((source() if callable(source) else source) or "")


class Call:
    """A call under way, on the link that was current when it began. It must be closed."""

    def __init__(self, links: "Links", invoke: Callable[[grpc.Channel, Metadata], Any]) -> None:
        self._links = links
        self._closed = False
        self.waiting_since: float | None = None
        links.check_open()
        with links.lock:
            self.link = links.current()
            self.rpc = invoke(self.link.channel, links.metadata())
            links.calls.add(self)

    def set_waiting(self, waiting: bool) -> None:
        """Whether the gateway owes an answer."""
        self.waiting_since = (self.waiting_since or time.monotonic()) if waiting else None

    def renew(self, token: str) -> None:
        """Only streams outlive a token."""

    def failure(self) -> Error:
        return self.note(self.link.explain(self.rpc))

    def note(self, error: Error) -> Error:
        """After UNAVAILABLE, the next call goes to the next server."""
        if isinstance(error, UnavailableError) and not self._closed:
            self._links.drop(self.link)
        return error

    def close(self) -> None:
        self._closed = True
        self.rpc.cancel()
        self._links.release(self)


class Links:
    def __init__(
        self, servers: str | Iterable[str], token: TokenSource | None, tls: Tls | None
    ) -> None:
        if any(links.is_inherited for links in _open.copy()):
            raise _refuse_fork()
        self._process = os.getpid()
        listed = servers.split(",") if isinstance(servers, str) else servers
        self.addresses = list(dict.fromkeys(map(checked_address, listed)))
        if not self.addresses:
            raise InvalidArgumentError("no server is given")
        self._tls = tls
        self._credentials = load_tls(tls) if tls else None
        self._token_source = token
        self._token = _ask(token)
        self.lock = threading.RLock()
        self.calls: set[Call] = set()
        self.closed = threading.Event()
        self._current: Link | None = None
        self._next = 0
        self._chores: SimpleQueue[Callable[[], object]] = SimpleQueue()
        self._keeper = threading.Thread(target=self._keep, name="livegrid-keeper", daemon=True)
        self._keeper.start()
        _open.add(self)

    @property
    def is_inherited(self) -> bool:
        return self._process != os.getpid()

    def check_open(self) -> None:
        if self.closed.is_set():
            raise ClosedError("the connection is closed")
        if self.is_inherited:
            raise _refuse_fork()

    def connect(self, timeout: float) -> Steps[None]:
        """Tries every server at once, and uses the first that answers."""
        answered = Signal(self.lock)

        def wake() -> None:
            with self.lock:
                answered.fire()

        def first() -> Link | None:
            ended = [link for link, check in checks.items() if check.done()]
            winner = next((link for link in ended if checks[link].exception() is None), None)
            if winner is None and len(ended) == len(checks):
                raise UnavailableError("; ".join(str(k.explain(checks[k])) for k in ended))
            return winner

        checks = {}
        try:
            for address in self.addresses:
                link = self.dial(address, timeout)
                check = link.channel.unary_unary("/grpc.health.v1.Health/Check")
                checks[link] = check.future(b"", timeout)
                checks[link].add_done_callback(lambda _: self.later(wake))
            self.use((yield from answered.until(first)))
        finally:
            for link in checks:
                self._retire(link)

    def dial(self, address: str, timeout: float) -> Link:
        if self._tls:
            with suppress(Error):  # The files may be half replaced, and the last ones may do.
                self._credentials = load_tls(self._tls)
        name = self._tls.server_name if self._tls else None
        return Link(address, timeout, self._credentials, name)

    def current(self) -> Link:
        """Needs the lock."""
        self.check_open()
        if self._current is None:
            self._current = self.dial(self.addresses[self._next], _REDIAL_SECONDS)
        return self._current

    def use(self, link: Link | None) -> None:
        with self.lock:
            previous, self._current = self._current, link
            if previous:
                self._retire(previous)

    def drop(self, link: Link) -> None:
        """The link's other calls go on: they may be faring better."""
        with self.lock:
            if link is self._current:
                self._next = (self.addresses.index(link.address) + 1) % len(self.addresses)
                self.use(None)

    def leave(self, link: Link, cause: Error) -> None:
        """Ends the link's calls, which are then repeated on the current one."""
        with self.lock:
            link.left = cause
            rpcs = [call.rpc for call in self.calls if call.link is link]
        for rpc in rpcs:
            rpc.cancel()

    def release(self, call: Call) -> None:
        with self.lock:
            self.calls.discard(call)
            self._retire(call.link)

    def metadata(self) -> Metadata:
        return [("authorization", f"Bearer {self._token}")] if self._token else []

    def set_token(self, source: TokenSource) -> None:
        token = _ask(source)
        with self.lock:
            self._token_source = source
            self._renew(token)
        self.later(lambda: None)  # The keeper may have a function to ask now.

    def later(self, chore: Callable[[], object]) -> None:
        """Runs it on the keeper's thread. This takes no lock, so a finalizer may call it."""
        self._chores.put(chore)

    def close(self) -> None:
        with self.lock:
            self.closed.set()
            links = {call.link for call in self.calls} | {self._current}
            self._current = None
        for link in filter(None, links):
            link.left = ClosedError("the connection is closed")
            link.channel.close()
        _open.discard(self)
        self.later(lambda: None)

    def _retire(self, link: Link) -> None:
        with self.lock:
            if link is not self._current and all(call.link is not link for call in self.calls):
                self.later(link.channel.close)  # It waits for gRPC's own thread.

    def _renew(self, token: str) -> None:
        """Needs the lock."""
        if token and token != self._token:
            self._token = token
            for call in self.calls:
                call.renew(token)

    def _keep(self) -> None:
        due = time.monotonic() + _RENEWAL_SECONDS
        while not (self.closed.is_set() and self._chores.empty()):
            with suppress(Empty):
                wait = max(due - time.monotonic(), 0) if callable(self._token_source) else None
                self._chores.get(timeout=wait)()
            source = self._token_source
            if callable(source) and time.monotonic() >= due and not self.closed.is_set():
                try:
                    token = _ask(source)
                    with self.lock:
                        if source is self._token_source:
                            self._renew(token)
                except Exception:
                    _log.exception("cannot get a new token; going on with the last")
                due = time.monotonic() + _RENEWAL_SECONDS
