"""A bad disk ends in recovery of every acknowledged write or in a refusal, never in wrong data."""

import random
import shutil
import signal

import pytest

from disks import (
    checkpoints,
    contents,
    failing_sync,
    fill_up,
    flip,
    flip_in,
    parcels,
    segments,
    small_volume,
)
from footprint import MIB
from harness import ANY_PORT, Server, wait_until

TABLE = "create table t (id int64 primary key, text string)"


def text_of(key, size=1000):
    return f"row{key:07}" * (size // 10)


def rows_of(keys, size=1000):
    return {key: text_of(key, size) for key in keys}


def load(server, keys, size=1000):
    server.load("t", ["id,text", *(f"{key},{text_of(key, size)}" for key in keys)])


def held(server):
    return {row["id"]: row["text"] for row in server.sql("select * from t")}


def refusal_to_start(server):
    """Returns the error, having seen that the directory stays as it is."""
    before = contents(server.data_dir)
    where = ["--data-dir", server.data_dir, "--listen", ANY_PORT, "--http", ANY_PORT]
    error = server.sandbox.run("serve", *where, status=1).stderr
    assert contents(server.data_dir) == before
    return error


def serve(sandbox, *flags, data_dir=None):
    """A server that need not be running when the test ends."""
    server = Server(sandbox, data_dir or sandbox.folder / "data", flags)
    server.sql(TABLE)
    return server


def test_below_the_reserve_only_removes_are_written_until_there_is_room_again(sandbox):
    volume = small_volume(sandbox, 32 * MIB)
    server = serve(sandbox, "--disk-reserve", "8MiB", data_dir=volume / "data")
    filler = fill_up(volume, leaving=10 * MIB)
    wait_until(lambda: server.metric("disk_free_bytes") <= 10 * MIB, "the filler to be seen")
    load(server, range(10))

    filler.unlink()
    fill_up(volume, leaving=2 * MIB)
    server.await_metric("disk_short", 1)
    for write in ("insert into t values (10, '')", "update t set text = ''"):
        assert "reserve of 8MiB (--disk-reserve)" in server.sql_error(write)
    server.sql("delete from t where id >= 5")
    assert held(server) == rows_of(range(5))

    filler.unlink()
    server.await_metric("disk_short", 0)
    load(server, [20])
    server.process.kill()
    server.start()
    assert held(server) == rows_of([*range(5), 20])


def test_writes_that_are_refused_do_not_use_up_the_reserve(sandbox):
    volume = small_volume(sandbox, 32 * MIB)
    server = serve(sandbox, "--disk-reserve", "8MiB", data_dir=volume / "data")
    fill_up(volume, leaving=7 * MIB)
    server.await_metric("disk_short", 1)
    path = sandbox.file("rows.csv", "id\n" + "".join(f"{key}\n" for key in range(200_000)))
    writer = server.background("load", "t", path)
    wait_until(lambda: server.process.assert_running() or writer.popen.poll() is not None, "load")
    writer.wait(1)
    assert "--disk-reserve" in writer.log
    assert shutil.disk_usage(volume).free > 6 * MIB
    assert held(server) == {}


def test_a_reserve_larger_than_the_disk_refuses_writes_from_the_start(sandbox):
    server = serve(sandbox, "--disk-reserve", "1000000GiB")
    assert "--disk-reserve" in server.sql_error("insert into t values (1, '')")
    assert held(server) == {}


def test_a_full_disk_stops_the_server_and_loses_nothing_acknowledged(sandbox):
    volume = small_volume(sandbox, 32 * MIB)
    server = serve(sandbox, "--disk-reserve", "0", data_dir=volume / "data")
    load(server, range(100))
    subscriber = server.subscribe("select id from t").await_live()
    filler = fill_up(volume, leaving=MIB)
    lines = "".join(f"add,{key},{text_of(key)}\n" for key in range(100, 5000))
    path = sandbox.file("more.csv", "op,id,text\n" + lines)
    writer = server.background("load", "t", path, "--op-column", "op")
    server.process.wait(1)
    assert "No space left on device" in server.process.log

    with writer.frozen():
        delivered = subscriber.until(
            lambda: not subscriber.copy.live and subscriber.copy.rows, "stale"
        )
        delivered = {key for (key,) in delivered}
        filler.unlink()
        server.start()
        recovered = held(server)
    assert recovered == rows_of(recovered)
    assert set(range(100)) <= delivered <= recovered.keys()
    writer.wait()  # An add that was applied twice would be refused.
    assert held(server) == rows_of(range(5000))


def test_a_full_disk_refuses_a_new_table_or_stops_the_server_and_keeps_the_old_map(sandbox):
    volume = small_volume(sandbox, 32 * MIB)
    server = serve(sandbox, "--disk-reserve", "0", data_dir=volume / "data")
    load(server, range(100))
    filler = fill_up(volume)
    creator = server.background("sql", "create table u (id int64 primary key)")
    wait_until(lambda: "No space left" in creator.log + server.process.log, "the cause")
    assert creator.popen.poll() != 0
    creator.kill()
    server.process.kill()
    filler.unlink()
    server.start()
    assert server.column("select name from sys.tables") == ["t"]
    assert held(server) == rows_of(range(100))


def test_a_backup_to_a_full_disk_fails_and_says_why(sandbox):
    volume = small_volume(sandbox, MIB)
    server = serve(sandbox)
    load(server, range(3000))
    with (volume / "backup").open("wb") as output:
        backup = server.background("backup", "-", stdout=output)
    backup.wait(1)
    assert "No space left on device" in backup.log
    assert "cut short" in sandbox.run("restore", "--check", volume / "backup", status=1).stderr


def test_a_write_whose_sync_fails_is_neither_acknowledged_nor_shown(sandbox):
    env, switch = failing_sync(sandbox)
    server = serve(sandbox)
    server.process.stop()
    server.start(env=env)
    load(server, range(10))
    subscriber = server.subscribe("select id from t").await_live()

    switch.touch()
    writer = server.background("sql", f"insert into t values (10, '{text_of(10)}')")
    server.process.wait(1)
    assert "sync" in server.process.log
    assert "Input/output error" in server.process.log
    subscriber.until(lambda: not subscriber.copy.live, "stale")
    assert (10,) not in subscriber.copy.rows
    writer.assert_running()

    where = ["--data-dir", server.data_dir, "--listen", ANY_PORT, "--http", ANY_PORT]
    assert "Input/output error" in sandbox.run("serve", *where, env=env, status=1).stderr
    server.start()
    writer.wait()
    assert held(server) == rows_of(range(11))
    subscriber.await_rows({(key,): {"id": key} for key in range(11)})


def test_a_backup_whose_sync_fails_leaves_the_old_file(sandbox):
    env, switch = failing_sync(sandbox)
    server = serve(sandbox)
    path = sandbox.file("grid.backup", "the old one")
    switch.touch()
    assert "Input/output error" in server.run("backup", path, env=env, status=1).stderr
    assert [file.read_text() for file in sandbox.folder.glob("grid.backup*")] == ["the old one"]


@pytest.mark.parametrize("tear", ["cut", "blanked"])
def test_a_torn_last_record_is_dropped_whole_and_the_journal_goes_on(sandbox, tear):
    server = serve(sandbox, "--partitions", 1)
    load(server, range(10))
    server.sql("insert into t values " + ",".join(f"({i}, '{text_of(i)}')" for i in (10, 11, 12)))
    server.process.kill()
    original = shutil.copytree(server.data_dir, sandbox.folder / "original")
    segment = segments(server.data_dir)[-1]
    data = segment.read_bytes()
    start, end = next(span for span in parcels(segment) if span[1] > data.index(b"row0000012"))
    sectors = range((start + 32) // 512 * 512 + 512, end - 512, 1024)

    for kept in (start + 1, start + 32, (start + end) // 2, end - 33) if tear == "cut" else sectors:
        shutil.rmtree(server.data_dir)
        shutil.copytree(original, server.data_dir)
        segment.write_bytes(data[:kept] if tear == "cut" else data[:kept].ljust(len(data), b"\0"))
        server.start()
        assert held(server) == rows_of(range(10))
        load(server, [20])
        server.process.kill()
        server.start()
        assert held(server) == rows_of([*range(10), 20])
        server.process.kill()


def starts(server):
    where = ["--data-dir", server.data_dir, "--listen", server.address, "--http", ANY_PORT]
    process = server.process = server.sandbox.start("serve", *where)
    wait_until(lambda: "listening on" in process.log or process.popen.poll() is not None, "a start")
    return "listening on" in process.log


@pytest.mark.parametrize("end", [signal.SIGKILL, signal.SIGTERM], ids=["killed", "stopped"])
def test_a_flipped_bit_anywhere_in_the_journal_is_refused_or_harmless(sandbox, end):
    server = serve(sandbox, "--partitions", 2)
    for first in (0, 10, 20):
        load(server, range(first, first + 10), size=20)
    server.process.kill() if end == signal.SIGKILL else server.process.stop()
    original = shutil.copytree(server.data_dir, sandbox.folder / "original")
    rng = random.Random(1)
    places = [
        (segment, offset)
        for segment in segments(server.data_dir)
        for start, stop in parcels(segment)
        for offset in (rng.randrange(start, start + 32), rng.randrange(start, stop))
    ]
    refusals = 0
    for segment, offset in places:
        shutil.rmtree(server.data_dir)
        shutil.copytree(original, server.data_dir)
        flip(segment, offset, rng.randrange(8))
        if starts(server):
            assert held(server) == rows_of(range(30), size=20), (segment.name, offset)
            server.process.kill()
        else:
            server.process.wait(1)
            assert ".segment" in server.process.log, (segment.name, offset)
            assert "damaged" in server.process.log
            refusals += 1
    assert refusals >= 3


def test_a_journal_that_is_cut_where_the_error_says_keeps_the_writes_before(sandbox):
    server = serve(sandbox)
    load(server, range(10))
    load(server, [10])
    server.process.kill()
    segment = flip_in(segments(server.data_dir), "row0000010")
    error = refusal_to_start(server)
    assert segment.name in error
    byte = int(error.split("at byte ")[1].split()[0])
    segment.write_bytes(segment.read_bytes()[:byte])
    server.start()
    assert held(server) == rows_of(range(10))


def test_a_flipped_bit_in_a_checkpoint_or_the_map_is_refused_by_name(sandbox):
    server = serve(sandbox, "--partitions", 1, "--journal-size", "1MiB")
    load(server, range(100))
    server.process.stop()  # That ends a segment, which a checkpoint must cover before it goes.
    server.start()
    load(server, range(100, 2000))
    wait_until(lambda: checkpoints(server.data_dir), "a checkpoint")
    server.process.stop()

    rng = random.Random(2)
    for path in (*checkpoints(server.data_dir), server.data_dir / "cluster-map"):
        size = path.stat().st_size
        for offset in (0, 12, 20, 33, 41, size - 9, size - 1, *rng.sample(range(size), 3)):
            flip(path, offset)
            error = refusal_to_start(server)
            assert path.name in error
            assert "damaged" in error
            flip(path, offset)
    server.start()
    assert held(server) == rows_of(range(2000))


def test_history_does_not_show_a_record_that_was_damaged_while_the_server_ran(sandbox):
    server = serve(sandbox)
    load(server, range(10))
    server.process.stop()
    server.start()
    flip_in(segments(server.data_dir), "row0000005")
    result = server.run("history", "t", status=1)
    assert "damaged" in result.stderr
    assert "sow0000005" not in result.stdout
    assert held(server) == rows_of(range(10))


def test_a_flipped_bit_in_a_backup_is_refused_and_changes_nothing(sandbox):
    server = serve(sandbox)
    load(server, range(200))
    path = sandbox.folder / "grid.backup"
    server.run("backup", path)
    server.sql("delete from t where id >= 3")
    size = path.stat().st_size
    rng = random.Random(3)
    for offset in (0, 9, 20, 40, 80, size - 9, size - 1, *rng.sample(range(size), 8)):
        bit = rng.randrange(8)
        flip(path, offset, bit)
        for flag in ("--check", "--force"):
            assert "damaged" in server.run("restore", path, flag, status=1).stderr
        flip(path, offset, bit)
    assert held(server) == rows_of(range(3))
    server.run("restore", path, "--force")
    assert held(server) == rows_of(range(200))
