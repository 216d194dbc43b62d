"""kill -9 at random moments: nothing acknowledged is lost, and nothing retried is doubled."""

import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import ANY_PORT, DEADLINE, wait_until

ROUNDS = 4
INCREMENTS = 400  # A round.
COUNTERS = 5  # Spread over partitions, so a kill can fall between the parts of one statement.


@pytest.mark.parametrize(
    ("seed", "flags", "rows", "padding"),
    [
        pytest.param(1, [], 10_000, 0, id="defaults"),
        pytest.param(2, ["--loops", "3"], 10_000, 0, id="three loops"),
        pytest.param(3, ["--journal-size", "1MiB"], 20_000, 1000, id="checkpoints"),
    ],
)
def test_clients_ride_through_kills(sandbox, seed, flags, rows, padding):
    rng = random.Random(seed)
    server = sandbox.serve(*flags)
    server.sql("create table t (id int64 primary key, bucket int64, padding string)")
    server.sql("create table counters (id int64 primary key, n int64)")
    server.load("counters", ["id,n", *(f"{i},0" for i in range(COUNTERS))])
    sample = server.subscribe("select id from t where bucket = 0").await_live()
    counter = server.subscribe("select n from counters where id = 0").await_live()
    script = sandbox.file("increments.sql", "update counters set n = n + 1;\n" * INCREMENTS)

    # An add that was applied twice would be refused the second time, and load would exit 1.
    load = server.background(
        "load", "t", "-", "--op-column", "op", "--rate", 2 * rows, stdin=subprocess.PIPE, text=True
    )
    pipe = load.popen.stdin
    pipe.write("op,id,bucket,padding\n")
    feeder = ThreadPoolExecutor(1)

    def feed(first):
        pipe.writelines(f"add,{i},{i % 10},{'x' * padding}\n" for i in range(first, first + rows))
        pipe.flush()

    def await_progress(round_number):
        sample.until(lambda: len(sample.copy.rows) > round_number * rows // 10, "load to begin")
        counter.until(
            lambda: counter.copy.live and counter.copy.rows[0,]["n"] > round_number * INCREMENTS,
            "sql to begin",
        )

    checkpoints = 0
    acknowledged = []
    for round_number in range(ROUNDS):
        fed = feeder.submit(feed, round_number * rows)
        with script.open() as statements:
            increments = server.background("sql", stdin=statements)
        await_progress(round_number)
        time.sleep(rng.uniform(0, 0.3))
        checkpoints += server.metric("checkpoints_total")
        acknowledged.append(-1 - round_number)
        server.sql(f"insert into t values ({acknowledged[-1]}, 1, null)")
        server.process.kill()
        delivered = sample.until(lambda: set(sample.copy.rows), "the copy")
        server.start()

        assert server.column("select id from t where id < 0") == sorted(acknowledged)
        assert delivered <= {(i,) for i in server.column("select id from t where bucket = 0")}
        increments.wait()
        total = (round_number + 1) * INCREMENTS
        assert server.column("select n from counters") == [total] * COUNTERS
        fed.result(DEADLINE)

    pipe.close()
    load.wait()
    sample.await_rows({(i,): {"id": i} for i in range(0, ROUNDS * rows, 10)})
    counter.await_rows({(0,): {"n": ROUNDS * INCREMENTS}})
    assert sample.copy.counts["stale"] > 0
    # Only a journal that is kept short may have lost what a subscriber missed.
    assert sample.copy.counts["reset"] == counter.copy.counts["reset"] == 0 or padding
    assert checkpoints > 0 or not padding

    server.process.kill()
    server.start()
    assert server.column("select id from t") == list(range(-ROUNDS, ROUNDS * rows))


def test_updates_removes_and_the_catalogue_survive_checkpoints_and_restarts(sandbox):
    server = sandbox.serve("--journal-size", "1MiB")
    server.sql("create table gone (id int64 primary key); insert into gone values (1)")
    server.sql("create table t (id int64 primary key, text string)")
    model = {}

    def churn_until_checkpoint():
        changes = {rng.randrange(3000): rng.randbytes(500).hex() for _ in range(3000)}
        server.load("t", ["id,text", *(f"{i},{text}" for i, text in changes.items())])
        model.update(changes)
        low = rng.randrange(3000)
        server.sql(f"delete from t where id between {low} and {low + 300}")
        for i in range(low, low + 301):
            model.pop(i, None)
        return server.metric("checkpoints_total") > 0

    rng = random.Random(4)
    for end in ("kill", "stop"):
        wait_until(churn_until_checkpoint, "a checkpoint")
        server.sql("drop table if exists gone; create table gone (name string primary key)")
        getattr(server.process, end)()
        server.start()
        assert {row["id"]: row["text"] for row in server.sql("select * from t")} == model
        assert server.sql("select name from gone") == []


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("lost", ["journal", "journal/*.segment", "cluster-map"])
def test_a_server_does_not_start_without_its_files_and_changes_nothing(sandbox, server, lost):
    server.sql("create table kept (id int64 primary key); insert into kept values (1), (2)")
    server.process.kill()
    (path,) = server.data_dir.glob(lost)
    aside = path.rename(sandbox.folder / "aside")
    before = files_of(server.data_dir)
    where = ["--data-dir", server.data_dir, "--listen", ANY_PORT, "--http", ANY_PORT]
    error = sandbox.run("serve", *where, status=1).stderr
    assert lost in error
    assert "is missing" in error
    assert files_of(server.data_dir) == before
    aside.rename(path)
    server.start()
    assert server.column("select id from kept") == [1, 2]


def test_a_clean_stop_leaves_nothing_in_the_newest_segment(server):
    server.sql("create table kept (id int64 primary key); insert into kept values (1), (2)")
    server.process.stop()
    max(server.data_dir.glob("journal/*.segment")).write_bytes(b"")
    server.start()
    assert server.column("select id from kept") == [1, 2]
