"""Batching, pipelining and transactions."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

import livegrid
from harness import DEADLINE, wait_until
from livegrid._core.calls import Stream


def ids(grid):
    return [row["id"] for row in grid.query("select id from t order by id")]


def test_a_refusal_is_raised_after_the_other_rows_are_applied(grid):
    rows = ({"id": i % 9000, "n": "bad" if i == 5000 else i} for i in range(9001))
    with pytest.raises(livegrid.RefusedError, match="row 5000 and 1 more were refused") as info:
        grid.write("t", rows, "add")
    result = pickle.loads(pickle.dumps(info.value)).result
    assert [(refusal.index, type(refusal.error)) for refusal in result.refusals] == [
        (5000, livegrid.InvalidArgumentError),
        (9000, livegrid.AlreadyExistsError),
    ]
    assert result.rows_written == len(ids(grid)) == 8999


def test_rows_with_different_columns_keep_their_order_across_split_batches(grid):
    rows = [{"id": 1, "n": i} if i % 3 else {"s": f"{i:>500000}", "id": 1} for i in range(30)]
    changes = grid.subscribe("select n, trim(substr(s, 499990)) as s from t", every_change=True)
    assert next(changes) == livegrid.Live()
    assert grid.write("t", rows).rows_written == 30
    grid.barrier(DEADLINE)
    seen = [int(value) for event in changes.poll() for value in event.row.values() if value]
    assert seen == list(range(30))


def test_a_generator_may_reuse_its_dict(grid):
    def rows():
        row = {}
        for row["id"] in range(3):
            yield row

    grid.write("t", rows())
    assert ids(grid) == [0, 1, 2]


def test_a_result_too_large_for_sql_is_read_by_query(grid):
    grid.write("t", ({"id": i, "s": "x" * 100_000} for i in range(50)))
    with pytest.raises(livegrid.LimitExceededError):
        grid.sql("select * from t")
    rows = grid.query("select s, id, id from t order by -id")
    assert [row["id_2"] for row in rows] == list(range(49, -1, -1))
    assert [column.name for column in rows.columns] == ["s", "id", "id_2"]


def test_closing_waits_for_what_was_submitted(grid, common_server, connect):
    other = connect(common_server.address)
    sent = [other.submit("t", {"id": 1, "n": n}) for n in range(600)]
    other.close()
    assert [future.result(0).rows_written for future in sent] == [1] * 600
    assert list(grid.sql("select n from t")) == [{"n": 599}]
    for call in (lambda: other.write("t", {"id": 1}), lambda: other.sql("delete from t")):
        with pytest.raises(livegrid.ClosedError):
            call()


def test_threads_share_a_connection(grid):
    grid.write("t", {"id": -1, "n": 0})

    def work(i):
        grid.sql("update t set n = n + 1 where id = -1; update t set n = n + 1 where id = -1")
        grid.write("t", {"id": i}, "add")

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(work, range(100)))
    assert list(grid.sql("select count(*) as c, sum(n) as n from t")) == [{"c": 101, "n": 200}]


def test_writes_follow_a_table_that_someone_else_changes(grid, common_server):
    again = "drop table t; create table t (id int64 primary key, n {})"
    grid.write("t", {"id": 1})
    common_server.sql("alter table t add column added int64")
    grid.write("t", {"id": 1, "added": 2})
    common_server.sql(again.format("string"))
    grid.write("t", {"id": 2, "n": "text"})
    common_server.sql(again.format("string"))
    grid.write("t", iter([{"id": 3}]))
    common_server.sql(again.format("int64"))
    grid.transaction().add("t", {"id": 4}).commit()
    assert ids(grid) == [4]
    common_server.sql(again.format("int64"))
    assert grid.submit("t", {"id": 5}).exception(DEADLINE).code == "NOT_FOUND"
    grid.flush(DEADLINE)
    assert grid.submit("t", {"id": 6}).result(DEADLINE).rows_written == 1


def test_rows_that_have_a_length_but_come_only_once_reach_a_replaced_table(grid, common_server):
    class ProgressBar:
        rows = iter([{"id": 2}, {"id": 3}])

        def __len__(self):
            return 2

        def __iter__(self):
            yield from self.rows

    grid.write("t", {"id": 1})
    common_server.sql("drop table t; create table t (id int64 primary key)")
    assert grid.write("t", ProgressBar()).rows_written == 2
    assert ids(grid) == [2, 3]


def test_the_write_after_an_interrupted_one_gets_its_own_answer(grid, monkeypatch):
    def interrupt(*_):
        monkeypatch.undo()
        raise KeyboardInterrupt

    grid.write("t", {"id": 1})
    monkeypatch.setattr(Stream, "send", interrupt)
    with pytest.raises(KeyboardInterrupt):
        grid.write("t", {"id": 2})
    assert grid.submit("t", [{"id": 3}, {"id": 4}]).result(DEADLINE).rows_written == 2
    assert ids(grid) == [1, 2, 3, 4]


def test_a_transaction_commits_only_if_its_block_ends_well(grid):
    with grid.transaction() as transaction:
        transaction.add("t", {"id": 1, "n": 1}, required_version=0).update("t", {"id": 1, "s": "a"})
    assert transaction.rows_written == 2
    with pytest.raises(livegrid.ClosedError):
        transaction.commit()
    with pytest.raises(KeyError), grid.transaction() as transaction:
        transaction.remove("t", {"id": 1})
        raise KeyError
    with pytest.raises(livegrid.InvalidArgumentError, match='operation 1: column "n"'):
        grid.transaction().remove("t", {"id": 1}).add("t", {"id": 1, "n": "x"}).commit()
    with pytest.raises(livegrid.AbortedError, match="operation 1"):
        grid.transaction().update("t", {"id": 1, "n": 5}).expect("t", {"id": 1, "n": 1}).commit()
    assert list(grid.sql("select * from t")) == [{"id": 1, "n": 1, "s": "a"}]


def test_wrong_calls_name_their_cause(grid):
    with pytest.raises(livegrid.InvalidArgumentError, match="add, update, upsert, remove"):
        grid.write("t", [], "insert")
    with pytest.raises(livegrid.InvalidArgumentError, match=r"a row is a dict.*\(1, 2\)"):
        grid.write("t", [(1, 2)])
    with pytest.raises(livegrid.NotFoundError, match="nowhere"):
        grid.write("nowhere", {"id": 1})
    large = grid.transaction()
    for _ in range(4):
        large.upsert("t", {"id": 1, "s": "x" * 900_000})
    with pytest.raises(livegrid.LimitExceededError, match="transaction has .* limit of 3145728"):
        large.commit()


def test_a_writer_waits_at_256_unanswered_batches_and_resends_them_with_their_numbers(
    fake_gateway, connect
):
    gateway = fake_gateway()
    grid = connect(gateway.address)
    sent = [grid.submit("t", {"id": i}) for i in range(256)]
    first = gateway.accept()
    batches = [first.receive() for _ in sent]
    with ThreadPoolExecutor(1) as thread:
        extra = thread.submit(grid.submit, "t", {"id": 256})
        first.end()
        second = gateway.accept()
        for batch in batches:
            repeated = second.receive()
            assert repeated.attempt.age_nanos > batch.attempt.age_nanos
            repeated.attempt.age_nanos = batch.attempt.age_nanos
            assert repeated == batch
        waited = not extra.done()
        second.answer(rows_written=1)
    attempt = second.receive().attempt
    assert waited and (attempt.number, attempt.acknowledged) == (257, 1)
    assert sent[0].result(DEADLINE).rows_written == 1

    second.answer(error={"code": 7, "message": "no role allows it"})
    with pytest.raises(livegrid.OutcomeUnknownError, match="earlier attempt.*no role allows it"):
        sent[1].result(DEADLINE)


def test_calls_give_up_after_their_patience_and_work_again_later(server, connect):
    grid = connect(server.address, patience=0)
    grid.sql("create table t (id int64 primary key)")
    grid.write("t", {"id": 1})
    copy = grid.copy("select * from t")
    server.process.kill()
    for write in (lambda: grid.write("t", {"id": 2}), lambda: grid.sql("/* ; */ delete from t")):
        with pytest.raises(livegrid.OutcomeUnknownError, match="no answer for 0 s"):
            write()
    for read in (grid.sql, grid.query):
        with pytest.raises(livegrid.UnavailableError, match=f"no connection to {server.address}"):
            read("select '; delete' from t -- ; drop")
    wait_until(lambda: copy.state == "stale", "stale")
    server.start()
    copy.wait_live(DEADLINE)
    grid.write("t", {"id": 3})
    assert ids(grid) == [1, 3]
