"""What a later version has written is refused by name, and is never taken for damage."""

import json
import struct

import grpc
import pytest

import livegrid
from calls import Call, encoded
from disks import checkpoints, contents, digest, flip, parcels, segments
from harness import ANY_PORT, DEADLINE
from versions import VERSIONS, Keys, without_members, xxh3
from web import Web

LATEST = VERSIONS[-1]
LATER = struct.pack("<H", 99)
REFUSAL = "version 99; this program reads version"


def patch(path, offset, new):
    data = bytearray(path.read_bytes())
    data[offset : offset + len(new)] = new
    path.write_bytes(data)


def seal(path, checksum_at, start, end=None):
    patch(path, checksum_at, struct.pack("<Q", xxh3(path.read_bytes()[start:end])))


def patch_parcel(segment, number, offset, new):
    """Its label is written anew, as docs/formats.md says."""
    start, end = parcels(segment)[number]
    patch(segment, start + 32 + offset, new)
    seal(segment, start + 8, start + 32, end)
    own = xxh3(segment.read_bytes()[start : start + 28], (int(segment.stem) << 32) + start)
    patch(segment, start + 28, struct.pack("<I", own % 2**32 | 1))


def parcel(segment, number):
    start, end = parcels(segment)[number]
    return segment.read_bytes()[start + 32 : end]


# Each makes one part of a data directory a later version's, and returns its file.


def directory(data_dir):
    (data_dir / "FORMAT").write_text("livegrid data directory, format 99\nanything\n")
    return data_dir / "FORMAT"


def cluster_map(data_dir):
    patch(data_dir / "cluster-map", 8, LATER)
    seal(data_dir / "cluster-map", 0, 8)
    return data_dir / "cluster-map"


def segment(data_dir):
    patch_parcel(segments(data_dir)[-1], 0, 0, LATER)
    return segments(data_dir)[-1]


def checkpoint(data_dir):
    path = checkpoints(data_dir)[-1]
    patch(path, 8, LATER)
    seal(path, 24, 0, 24)
    return path


def checkpoint_beside_damage(data_dir):
    flip(segments(data_dir)[0], 40)
    return checkpoint(data_dir)


def piece_of_a_checkpoint(data_dir):
    path = checkpoints(data_dir)[-1]
    (size,) = struct.unpack_from("<Q", path.read_bytes(), 32)
    patch(path, 48, LATER)
    seal(path, 40, 48, 48 + size)
    return path


def last_record(data_dir):
    patch_parcel(segments(data_dir)[-1], -1, 0, LATER)
    return segments(data_dir)[-1]


def earlier_record(data_dir):
    """Of the last segment that has ended, whose places are in the next."""
    *_, ended, newest = segments(data_dir)

    def checksum():
        records = parcel(ended, -2)
        (size,) = struct.unpack_from("<I", records, 4)
        return struct.pack("<II", size, xxh3(records[:size]) % 2**32)

    place = parcel(newest, 1).index(checksum())
    patch_parcel(ended, -2, 0, LATER)
    patch_parcel(newest, 1, place, checksum())
    return ended


FILES = [directory, cluster_map, segment, checkpoint, checkpoint_beside_damage]


def refusal_of_serve(sandbox, data_dir):
    where = ["--data-dir", data_dir, "--listen", ANY_PORT, "--http", ANY_PORT]
    return sandbox.run("serve", *where, status=1).stderr


@pytest.mark.parametrize("make_later", [*FILES, last_record])
def test_serve_changes_nothing_in_the_directory(sandbox, make_later):
    data_dir = LATEST.unpack("serve", sandbox.folder / "data")
    make_later(data_dir)
    before = contents(data_dir)
    assert REFUSAL in refusal_of_serve(sandbox, data_dir)
    assert contents(data_dir) == before


@pytest.mark.parametrize("make_later", [piece_of_a_checkpoint, earlier_record])
def test_serve_keeps_a_file_in_which_it_meets_a_later_version_while_loading(sandbox, make_later):
    data_dir = LATEST.unpack("serve", sandbox.folder / "data")
    path = make_later(data_dir)
    before = digest(path)
    assert REFUSAL in refusal_of_serve(sandbox, data_dir)
    assert digest(path) == before


@pytest.mark.parametrize("make_later", FILES)
def test_a_node_changes_nothing_and_does_not_even_join(cluster, make_later):
    data_dir = LATEST.unpack("node", cluster.sandbox.folder / "a")
    make_later(data_dir)
    before = contents(data_dir)
    node = cluster.stray_node("a")  # No etcd runs, for which it would wait.
    node.wait(1)
    assert REFUSAL in node.log
    assert contents(data_dir) == before


def test_a_node_does_not_heal_a_later_record_from_its_peer(cluster):
    cluster.start("--partitions", "2", nodes="ab", gateways=1)
    cluster.sql("create table t (id int64 primary key); insert into t values (1)")
    node = cluster.nodes["a"]
    node.process.stop()
    path = earlier_record(node.data_dir)
    before = digest(path)
    node.launch().wait(1)
    assert f"{path.name}: a record has format {REFUSAL}" in node.process.log
    assert digest(path) == before
    assert not (node.data_dir / "damaged").exists()


def test_a_node_waits_and_changes_nothing_while_a_key_in_etcd_is_later(cluster):
    data_dir = LATEST.unpack("node", cluster.sandbox.folder / "a")
    files, stored = contents(data_dir), LATEST.etcd_keys()
    cluster.start_etcd()
    keys = Keys(cluster)
    for kind in ("/map", "/tables/", "/table-count", "/members/"):
        key = next(key for key in stored if kind in key)
        later = stored | {key: LATER + stored[key][2:]}
        keys.put(later)
        node = cluster.stray_node("a")
        node.await_log(f"etcd key {key}: .*{REFUSAL}")
        node.stop()
        assert later.items() <= keys.read().items()
        assert without_members(keys.read()) == without_members(later)
        assert contents(data_dir) == files


def test_a_backup_replaces_nothing(server):
    server.sql("create table t (id int64 primary key); insert into t values (1)")
    path = server.sandbox.file("grid.backup", (LATEST.folder / "grid.backup").read_bytes())
    patch(path, 8, LATER)
    refusal = server.run("restore", path, "--force", status=1).stderr
    assert "version 99, or is damaged; this program reads version" in refusal
    assert server.column("select id from t") == [1]


def test_a_resume_token_in_a_file_an_event_id_and_a_call(server):
    server.sql("create table t (id int64 primary key)")
    query, token = "select * from t", "lg99.AAAA"
    path = server.sandbox.file("position", token)
    assert REFUSAL in server.run("subscribe", query, "--resume-file", path, status=1).stderr
    assert path.read_text() == token

    with Web(server) as web:
        answer = web.request("GET", "/v1/subscribe", headers={"Last-Event-ID": token}, query=query)
        assert (answer.status, REFUSAL in answer.read().decode()) == (400, True)

    call = Call(server, None, "Subscribe", {"query": query, "resume_token": token})
    call.finish(code=3)
    assert REFUSAL in call.process.log


def test_a_token_of_the_libraries(server):
    with pytest.raises(
        livegrid.InvalidArgumentError, match="version 99; this library reads version 1"
    ):
        LATEST.take(server, "lg99.0")


def test_a_write_batch(server):
    call = Call(server, None, "Write", {"batches": [{"transactions": encoded(LATER + bytes(6))}]})
    assert "version 99; this server reads version" in json.dumps(call.finish())


def test_a_parameter_of_a_later_type_is_not_taken_for_null(server):
    server.sql("create table t (id int64 primary key, n int64)")
    statement = b"insert into t values (1, $1)"
    parameter = bytes([15 << 3, 1])  # Field 15 is 1.
    request = b"\x0a%c%b\x1a%c%b" % (len(statement), statement, len(parameter), parameter)
    with grpc.insecure_channel(server.address) as channel, pytest.raises(grpc.RpcError) as refusal:
        channel.unary_unary("/livegrid.v1.Grid/Sql")(request, timeout=DEADLINE)
    assert refusal.value.details() == "parameter $1: it has a type that this server does not know"
    assert server.sql("select * from t") == []
