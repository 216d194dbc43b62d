"""Commands and servers, none of which outlives its `with`. Servers are on free loopback ports."""

import json
import os
import re
import select
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
Words = Sequence[str | int | Path]
Figures = dict[str, float | str]

PATIENCE = 900  # Seconds, for one command or wait.
# A variable must not change a flag behind the report's back.
ENVIRONMENT = {k: v for k, v in os.environ.items() if not k.startswith("LIVEGRID_")}


class RunError(Exception):
    """A run gave no figures, or gave wrong results."""


@dataclass(frozen=True)
class Bench:
    """What every run is given."""

    programs: Path  # The folder of livegrid, peer_bench and micro_bench.
    scratch: Path  # On a real disk.
    seconds: int

    @contextmanager
    def folder(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.scratch, ignore_cleanup_errors=True) as name:
            yield Path(name)


@dataclass(frozen=True)
class Process:
    name: str
    popen: subprocess.Popen[bytes]
    out: Path
    log: Path

    def failure(self, what: str) -> RunError:
        said = self.log.read_text(errors="replace") or self.out.read_text(errors="replace")
        return RunError(f"{self.name} {what}: " + " | ".join(said.splitlines()[-3:]))

    def until(self, condition: Callable[[], T | None], what: str) -> T:
        """The first true value of `condition`, while the process runs."""
        deadline = time.monotonic() + PATIENCE
        while not (value := condition()):
            if self.popen.poll() is not None:
                raise self.failure(f"exited with {self.popen.returncode}")
            if time.monotonic() > deadline:
                raise self.failure(f"timed out before {what}")
            time.sleep(0.02)
        return value

    def await_text(self, pattern: str) -> re.Match[str]:
        def found() -> re.Match[str] | None:
            return re.search(pattern, self.log.read_text() + self.out.read_text())

        return self.until(found, f"saying {pattern!r}")

    def finish(self) -> None:
        """Waits without polling, so that a clock can be stopped afterwards."""
        descriptor = os.pidfd_open(self.popen.pid)
        try:
            if not select.select([descriptor], [], [], PATIENCE)[0]:
                raise self.failure("timed out")
        finally:
            os.close(descriptor)
        if self.popen.wait() != 0:
            raise self.failure(f"exited with {self.popen.returncode}")


@contextmanager
def started(bench: Bench, words: Words, stdin: Path = Path(os.devnull)) -> Iterator[Process]:
    """Runs it in a folder of its own, which goes when it has stopped."""
    command = [str(word) for word in words]
    program = shutil.which(command[0], path=os.environ["PATH"] + ":/usr/sbin")
    if program is None:
        raise RunError(f"there is no {command[0]}")
    with bench.folder() as folder:
        out, log = folder / "out", folder / "log"
        with stdin.open("rb") as source, out.open("wb") as sink, log.open("wb") as errors:
            popen = subprocess.Popen(
                [program, *command[1:]],
                stdin=source,
                stdout=sink,
                stderr=errors,
                cwd=folder,
                env=ENVIRONMENT,
            )
        try:
            yield Process(Path(program).name, popen, out, log)
        finally:
            popen.terminate()
            try:
                popen.wait(15)
            except subprocess.TimeoutExpired:
                popen.kill()
                popen.wait()


def output_of(bench: Bench, words: Words, stdin: Path = Path(os.devnull)) -> str:
    with started(bench, words, stdin) as process:
        process.finish()
        return process.out.read_text()


def figures_of(bench: Bench, words: Words) -> Figures:
    figures: Figures = json.loads(output_of(bench, words))
    return figures


@contextmanager
def livegrid_server(bench: Bench) -> Iterator[str]:
    """Gives its address."""
    ports = ["--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"]
    with started(bench, [bench.programs / "livegrid", "serve", *ports]) as server:
        yield server.await_text(r"listening on (\S+)\s")[1]


@contextmanager
def nats_server(bench: Bench) -> Iterator[int]:
    """Gives its port."""
    with bench.folder() as folder:
        (folder / "conf").write_text("host: 127.0.0.1\nport: -1\n")
        with started(bench, ["nats-server", "--config", folder / "conf"]) as server:
            yield int(server.await_text(r"client connections on 127\.0\.0\.1:(\d+)\s")[1])


@contextmanager
def redis_server(bench: Bench, sync: bool) -> Iterator[int]:
    """Gives its port. It logs every write, but takes no snapshot and never rewrites the log."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port: int = probe.getsockname()[1]
    settings = {
        "bind": "127.0.0.1",
        "port": str(port),
        "save": "",
        "appendonly": "yes",
        "appendfsync": "always" if sync else "no",
        "auto-aof-rewrite-percentage": "0",
    }
    flags = [word for name, value in settings.items() for word in (f"--{name}", value)]
    with started(bench, ["redis-server", *flags]) as server:
        server.await_text("Ready to accept connections")
        yield port
