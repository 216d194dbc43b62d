"""Makes the stored files of a new version from its SQL: see docs/compatibility.md.

It needs the built program, etcd, faketime, buf and grpcurl. Run it in the repository's root:

    export PYTHONPATH=client/python:tests/cluster:tests/program
    /usr/bin/python3 tests/compatibility/make_version.py v2
"""

import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from cluster import Cluster
from disks import segments
from harness import ENVIRONMENT, ROOT, Sandbox, wait_until
from versions import Keys, Version, await_tables
from web import Web

# So the files are years old for every test that opens them, whatever its clock says.
TEN_YEARS_AGO = {
    "LD_PRELOAD": "/usr/$LIB/faketime/libfaketimeMT.so.1",
    "FAKETIME": "-10y",
    "FAKETIME_DONT_FAKE_MONOTONIC": "1",
}
PARTITIONS = ("--partitions", "4")


def fill(version, client, data_dir, restart, at_checkpoint=lambda: None):
    """Leaves each script's changes where its name says."""

    def run(script):
        client.run("sql", stdin=(version.folder / script).read_text())
        for attempt in version.expected["attempts"]:
            if attempt["after"] == script:
                version.send(client, attempt)

    run("1-checkpoint.sql")
    last = segments(data_dir)[-1]
    restart("--journal-age", "1s")
    wait_until(lambda: not last.exists(), "checkpoints to replace the journal")
    restart()
    at_checkpoint()
    run("2-closed-segment.sql")
    restart()
    run("3-open-segment.sql")
    await_tables(client, version.expected["tables"])


def pack(data_dir, path):
    def ownerless(entry):
        entry.uid = entry.gid = entry.mtime = 0
        entry.uname = entry.gname = ""
        return entry

    with tarfile.open(path, "w:gz") as archive:
        archive.add(data_dir, ".", filter=ownerless)


def make_served(version, sandbox):
    server = sandbox.serve(*PARTITIONS)
    where = ["--data-dir", server.data_dir, "--listen", server.address, "--http", "127.0.0.1:0"]

    def restart(*flags):
        server.process.stop()
        server.process = sandbox.start("serve", *where, *flags)
        server.await_addresses()

    def save_positions():
        version.follow(server, version.folder / "resume-file")
        with Web(server) as web:
            events = web.events(**version.url_arguments())
            events.until(lambda: events.copy.live)
        (version.folder / "event-id").write_text(events.last_id + "\n")

    fill(version, server, server.data_dir, restart, save_positions)
    server.run("backup", version.folder / "grid.backup")
    server.process.kill()
    pack(server.data_dir, version.folder / "serve.tar.gz")
    server.start()


def make_clustered(version, cluster):
    # One node, so that no test finds the old address of a peer in the map and dials it.
    cluster.start(*PARTITIONS, "--replicas", "1", nodes="a", gateways=1)
    node = cluster.nodes["a"]
    views = cluster.background("processor", "--plugin", "views")

    def restart(*flags):
        node.process.stop()
        node.start(*flags).await_ready()
        cluster.settle()

    fill(version, cluster, node.data_dir, restart)
    views.kill()
    keys = {key: value.hex() for key, value in Keys(cluster).read().items()}
    node.process.kill()
    (version.folder / "etcd.json").write_text(json.dumps(keys, indent=2) + "\n")
    pack(node.data_dir, version.folder / "node.tar.gz")


def main(name):
    version = Version(Path(__file__).resolve().parent / name)
    if (api := version.folder / "api.binpb").exists():
        sys.exit(f"{name} has been made, and a version's files never change")
    subprocess.run(["buf", "build", ROOT / "proto", "--exclude-source-info", "-o", api], check=True)
    shutil.copy(ROOT / "common/plugin/livegrid/abi.h", version.folder / "plugins/livegrid")
    ENVIRONMENT.update(TEN_YEARS_AGO)
    with tempfile.TemporaryDirectory() as folder, closing(Sandbox(Path(folder))) as sandbox:
        make_served(version, sandbox)
    with tempfile.TemporaryDirectory() as folder, closing(Cluster(Sandbox(Path(folder)))) as grid:
        make_clustered(version, grid)


if __name__ == "__main__":
    main(*sys.argv[1:])
