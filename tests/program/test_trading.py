"""The screen of examples/trading, against a book that is kept here from the same real feed."""

import contextlib
import csv
import lzma
import os
import re
import signal
from collections import defaultdict
from datetime import datetime, timedelta
from decimal import Decimal

import pytest

from harness import PROGRAM, ROOT, data_file, wait_until

FLAT_OUT = 1e9
MIDDLE = 31_700  # Lines. By then four creates and a change have come after their order's delete.


@pytest.fixture(scope="module")
def feed():
    return data_file("bitstamp/orders.csv.xz")


@pytest.fixture(scope="module")
def lines(feed):
    return lzma.decompress(feed.read_bytes()).decode().splitlines(keepends=True)


@pytest.fixture
def run(sandbox, terminal):
    """Starts the script. Its temporary files go to the folder `scratch`."""
    (sandbox.folder / "scratch").mkdir()
    scripts = []

    def start(*arguments, **env):
        env |= {"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}", "TMPDIR": "scratch"}
        script = ROOT / "examples/trading/run.sh"
        scripts.append(terminal.start(sandbox, *arguments, program=script, env=env))
        return scripts[-1]

    yield start
    for script in scripts:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(script.popen.pid, signal.SIGKILL)


def book_after(events):
    book, deleted = {}, set()
    for event in events:
        order = int(event["id"])
        if event["action"] == "deleted":
            deleted.add(order)
            book.pop(order, None)
        elif order in book or (event["action"] == "created" and order not in deleted):
            btc = Decimal(event["volume"]).scaleb(-8)
            book[order] = (event["direction"], Decimal(event["price"]), btc)
    return book


def ladder(book, side):
    levels = defaultdict(list)
    for direction, price, btc in book.values():
        if direction == side:
            levels[price].append(btc)
    best = sorted(levels, reverse=side == "bid")[:8]
    return [(price, sum(levels[price]), len(levels[price])) for price in best]


def screen_after(lines):
    """The words of each line of figures."""
    events = list(csv.DictReader(lines))
    book = book_after(events)
    bids, asks = ladder(book, "bid"), ladder(book, "ask")
    time = datetime(1970, 1, 1) + timedelta(milliseconds=int(events[-1]["timestamp"]))
    bid, ask = bids[0][0], asks[0][0]
    largest = sorted(book, key=lambda order: (-book[order][2], order))[:5]
    rows = [
        (bid, ask, ask - bid, time.isoformat(timespec="milliseconds") + "Z"),
        *(left + right for left, right in zip(bids, asks, strict=True)),
        *((order, *book[order]) for order in largest),
    ]
    return [[f"{x:f}" if isinstance(x, Decimal) else str(x) for x in row] for row in rows]


def await_figures(terminal, lines):
    def figures(screen):
        return [line.split() for line in re.findall(r"^ +\d.*", screen.replace("+", " "), re.M)]

    expected = screen_after(lines)
    wait_until(
        lambda: figures(terminal.screen()) == expected,
        lambda: f"{expected} on:\n{terminal.screen()}",
    )


def assert_nothing_is_left(script, sandbox):
    assert list((sandbox.folder / "scratch").iterdir()) == []
    with pytest.raises(ProcessLookupError):
        os.killpg(script.popen.pid, 0)


def test_the_screen_ends_on_the_feeds_last_book(run, sandbox, terminal, feed, lines):
    script = run(feed, FLAT_OUT)
    await_figures(terminal, lines)
    assert re.search(r"● live  Bids .* ● live  Asks ", terminal.screen())
    terminal.type("q")
    terminal.await_exit(script)
    assert_nothing_is_left(script, sandbox)


def test_the_screen_is_right_in_mid_feed_on_a_given_server(run, sandbox, server, terminal, lines):
    os.mkfifo(pipe := sandbox.folder / "feed")
    script = run(pipe, FLAT_OUT, LIVEGRID_SERVER=server.address)
    with pipe.open("w") as writer:
        for start, end in ((0, 5_000), (5_000, MIDDLE)):
            writer.writelines(lines[start:end])
            writer.flush()
            await_figures(terminal, lines[:end])
        orders = sorted(book_after(csv.DictReader(lines[:MIDDLE])))
        wait_until(lambda: server.column("select id from bitstamp_book") == orders, "every order")
        terminal.type("\x03")
        terminal.await_exit(script)
    assert_nothing_is_left(script, sandbox)


def test_a_feed_that_cannot_be_read_ends_the_screen_with_the_cause(run, sandbox, terminal):
    script = run("absent.csv")
    terminal.await_screen(lambda screen: "error: " in screen and "absent.csv" in screen)
    script.wait(1)
    assert_nothing_is_left(script, sandbox)
