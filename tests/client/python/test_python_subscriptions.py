"""Iteration, copies, and flow control."""

import itertools
import random
import threading

import pytest

import livegrid
from fake_gateway import deltas, notice, started
from harness import DEADLINE, wait_until
from livegrid import Add, Live, Remove, Update
from livegrid._core import session
from livegrid._packed.rows import RowShape


def await_subscriptions(server, count):
    query = "select id from sys.subscriptions where query like '%from t'"
    wait_until(lambda: len(server.sql(query)) == count, f"{count} subscriptions")


def test_events_before_an_error_are_read_before_it_is_raised(grid):
    events = grid.subscribe("select n from t")
    grid.barrier(DEADLINE)
    for change in ("insert into t values (1, 2, 'a')", "update t set n = null", "delete from t"):
        grid.sql(change)
        grid.barrier(DEADLINE)
    grid.sql("drop table t")
    assert list(itertools.islice(events, 4)) == [
        Live(),
        Add({"id": 1}, {"n": 2}),
        Update({"id": 1}, {"n": None}),
        Remove({"id": 1}, "deleted"),
    ]
    with pytest.raises(livegrid.NotFoundError, match="dropped"):
        next(events)


def test_a_subscription_ends_when_it_is_closed_or_nothing_refers_to_it(grid, common_server):
    for _ in grid.subscribe("select * from t"):
        await_subscriptions(common_server, 1)
        break
    await_subscriptions(common_server, 0)

    with grid.session() as other:
        events = other.subscribe("select * from t")
        assert events.take(DEADLINE) == [Live()]
        with pytest.raises(TimeoutError):
            events.take(timeout=0)
        reader = threading.Thread(target=list, args=[events], daemon=True)
        reader.start()
    reader.join(DEADLINE)
    assert not reader.is_alive() and events.take() == []
    await_subscriptions(common_server, 0)


def test_a_modified_copy_is_whole_when_the_call_returns(grid):
    grid.write("t", ({"id": i} for i in range(20_000)))
    copy = grid.copy("select id from t where id < $1", [1])
    copy.modify("select id from t where id < $1", [15_000], timeout=DEADLINE)
    assert (copy.state, len(copy)) == ("live", 15_000)


def test_a_session_that_nothing_refers_to_ends_with_its_last_subscription(grid):
    before = set(threading.enumerate())
    copy = grid.session().copy("select id from t")
    grid.session().barrier(DEADLINE)
    grid.sql("insert into t (id) values (1)")
    wait_until(lambda: copy.get(1), "the row")
    copy.close()
    wait_until(lambda: set(threading.enumerate()) <= before, lambda: threading.enumerate())


@pytest.mark.parametrize("read", [next, livegrid.Subscription.poll])
def test_an_interrupted_read_leaves_its_events_queued(grid, monkeypatch, read):
    grid.write("t", [{"id": i} for i in range(100)])
    events = grid.subscribe("select id from t")
    grid.barrier(DEADLINE)
    seen = [next(events)]
    calls, make_row = itertools.count(), RowShape.row

    def row(*arguments):
        if next(calls) == (1 if read is next else 50):
            raise KeyboardInterrupt
        return make_row(*arguments)

    monkeypatch.setattr(RowShape, "row", row)
    with pytest.raises(KeyboardInterrupt):
        read(events)
    *adds, last = seen + events.poll()
    assert sorted(add.row["id"] for add in adds) == list(range(100))
    assert (last, events.queued) == (Live(), 0)


def test_a_copy_that_has_failed_does_not_pass_for_an_empty_one(grid):
    with pytest.raises(livegrid.Error, match='no column "volme"'):
        grid.copy("select volme from t")
    copy = grid.copy("select volme from t", wait=False)
    wait_until(lambda: copy.state == "ended", "the error")
    for read in (len, list, livegrid.LiveCopy.to_pandas, livegrid.LiveCopy.wait_live):
        with pytest.raises(livegrid.Error, match="volme"):
            read(copy)


def test_snapshots_hold_still_and_skip_what_was_not_looked_at(grid):
    grid.write("t", {"id": 1, "n": 0})
    copy = grid.copy("select n from t")
    snapshots = copy.snapshots()
    first = next(snapshots)
    for n in (1, 2):
        grid.write("t", {"id": 1, "n": n})
        grid.barrier(DEADLINE)
    assert (list(first), list(next(snapshots))) == ([{"n": 0}], [{"n": 2}])
    assert (copy.get(1), copy.get(2)) == ({"n": 2}, None)
    with pytest.raises(livegrid.InvalidArgumentError, match=r"the key is \(id\)"):
        copy.get(1, 2)
    copy.close()
    assert list(snapshots) == []


def test_many_copies_on_one_session_equal_their_queries_after_random_writes(grid):
    dice = random.Random(1)
    shapes = [
        "select * from t where n % 7 = $1 order by id",
        "select s from t where n > $1 order by n desc, s nulls first",
        "select n from t where id > $1 order by s desc limit 5 offset 2",
        "select s, count(*), sum(n) from t where n <> $1 group by s order by 2",
        "select max(s) from t where n = $1",
    ]
    queries = [(shape, [i]) for i in range(40) for shape in shapes]
    copies = [grid.copy(*query, wait=False) for query in queries]
    choices = {"n": [None, *range(50)], "s": [None, "", "é", "z", "a longer text", "\U0001f600"]}
    for _ in range(20):
        rows = [
            {"id": dice.randrange(60)}
            | {name: dice.choice(values) for name, values in choices.items() if dice.random() < 0.6}
            for _ in range(30)
        ]
        grid.write("t", rows[:25])
        grid.write("t", rows[25:], "remove")
    grid.barrier(DEADLINE)
    for query, copy in zip(queries, copies, strict=True):
        assert list(copy) == list(grid.sql(*query)), query


def test_a_slow_reader_holds_the_server_back_and_misses_nothing(grid):
    events = grid.subscribe("select n, s from t", every_change=True, max_queued=10)
    assert next(events) == Live()
    count = 3000  # Of 2 KB each, which is far more than gRPC's window.
    rows = [{"id": 1, "n": n, "s": f"{n:>2000}"} for n in range(count)]
    grid.write("t", rows[:10])
    wait_until(lambda: events.queued == 10, "a full queue")
    grid.write("t", rows[10:])
    with grid.session() as other:
        assert other.copy("select n from t").get(1) == {"n": count - 1}
    assert events.queued == 10
    assert [event.row["n"] for event in itertools.islice(events, count)] == list(range(count))


def test_a_full_queue_that_nobody_reads_ends_rather_than_block_its_session(grid, monkeypatch):
    monkeypatch.setattr(session, "HOLD_UP_SECONDS", 0.05)
    unread = grid.subscribe("select id from t", max_queued=1)
    wait_until(lambda: unread.queued, "a full queue")
    grid.barrier(DEADLINE)
    assert next(unread) == Live()
    with pytest.raises(livegrid.LimitExceededError, match="nothing read the full queue of 'select"):
        next(unread)


def test_half_a_frame_is_dropped_and_a_gateway_that_is_behind_takes_no_copy_back(
    fake_gateway, connect
):
    gateway = fake_gateway()
    copy = connect(gateway.address).copy("select id from t", wait=False)
    stream = gateway.accept()
    number = stream.receive().subscribe.id
    stream.send(started(number), deltas(number, 0, 7), notice("LIVE", number), at=[5, 5])
    stream.send(deltas(number, 0, 8))
    for resumed_at in ([5, 5], [5, 9]):
        stream.end()
        stream = gateway.accept()
        assert stream.receive().subscribe.binding == b"bound"
        assert list(stream.receive().resume.position.sequences) == resumed_at
        assert (copy.state, list(copy)) == ("stale", [{"id": 7}])
        stream.send(started(number), at=[3, 9])


@pytest.mark.parametrize(
    ("part", "cause"),
    [
        (deltas(1, 0, 7), "an add of a row that the copy already holds: {'id': 7}"),
        (deltas(1, 3, 8), "a change to a row that the copy does not hold: {'id': 8}"),
        (deltas(1, 9, 7), "an event is malformed"),
        ({"deltas": deltas(1, 0, 8)["deltas"][:-1]}, "packed rows are cut short"),
        ({"deltas": b"\2" + bytes(15)}, "format version 2; this client reads version 1"),
    ],
)
def test_an_event_that_does_not_fit_ends_the_copy(fake_gateway, connect, part, cause):
    gateway = fake_gateway()
    copy = connect(gateway.address).copy("select id from t", wait=False)
    gateway.accept().send(started(1), deltas(1, 0, 7), part, notice("LIVE", 1), at=[1])
    with pytest.raises(livegrid.DataLossError, match=cause):
        copy.wait_live(DEADLINE)
