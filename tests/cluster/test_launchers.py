"""The commands that start a cluster of their own."""

import json
import os
import re
import shlex
import signal
import subprocess
from pathlib import Path

from harness import ANY_PORT, Client, wait_until

SMALL = ["--rows", 2000, "--queries", 200]


def test_the_playground_does_what_it_suggests_and_leaves_nothing(cluster):
    sandbox = cluster.sandbox
    scratch = sandbox.folder / "scratch"
    scratch.mkdir()
    options = {"env": {"TMPDIR": str(scratch)}, "stdout": subprocess.PIPE, "text": True}
    playground = sandbox.start("playground", "--listen", ANY_PORT, **options)
    text = ""
    while "Ctrl-C" not in text:
        line = playground.popen.stdout.readline()
        assert line, playground.log
        text += line
    pids = dict(re.findall(r"^  ([\w-]+) +(\d+) +(?:127\.0\.0\.1:\d+|none)$", text, re.M))
    assert list(pids) == ["etcd", "node-1", "node-2", "node-3", "gateway-1", "gateway-2", "views"]
    assert f"kill -9 {pids['node-2']}\n" in text

    client = Client(sandbox, re.search(r"LIVEGRID_SERVER=(\S+)", text)[1])
    for command in re.findall(r"^  livegrid (sql .*)", text, re.M):
        client.run(*shlex.split(command))
    os.kill(int(pids["node-2"]), signal.SIGKILL)
    playground.await_log("node-2 +was ended by signal 9")
    client.sql("update counters set n = n + 1")
    node = sandbox.start(*shlex.split(re.search(r"^  livegrid (lvc-node .*)", text, re.M)[1]))
    node.await_log("serving")
    client.run("status", "--wait", "100s")
    assert client.column("select n from counters") == [1, 1, 1]
    wait_until(lambda: client.column("select n from total") == [3], "the view")
    node.stop()

    playground.stop(signal.SIGINT)
    assert not any(Path("/proc", pid).exists() for pid in pids.values())
    assert not any(scratch.iterdir())


def test_a_small_cluster_benchmark_passes_its_own_check(cluster):
    report = json.loads(cluster.sandbox.run("bench", "cluster", *SMALL, "--seconds", 1).stdout)
    assert (report["replicas"], report["copies_checked"]) == (2, 200)


def test_a_small_failover_benchmark_sees_no_reset(cluster):
    report = json.loads(cluster.sandbox.run("bench", "failover", *SMALL, "--rate", 2000).stdout)
    assert (report["resets"], report["copies_checked"]) == (0, 200)
    assert report["stall_planned_ms"] >= report["stall_drain_ms"] > 0
    assert report["stall_sigkill_ms"] > 0


def test_without_etcd_a_benchmark_says_what_to_install(cluster):
    sandbox = cluster.sandbox
    result = sandbox.run("bench", "cluster", status=1, env={"PATH": str(sandbox.folder)})
    assert "etcd-server" in result.stderr
    assert not any(sandbox.folder.iterdir())
