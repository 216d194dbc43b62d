"""A second of each driver of ./dev bench against a real server. Each checks its own results."""

import os
import shutil

import pytest

from bench import files, runs
from bench.processes import Bench
from harness import PROGRAM, missing

SMALL = "--rows 2000 --queries 1000"


@pytest.fixture
def bench(tmp_path):
    for program in ("nats-server", "redis-server", "redis-cli"):
        if not shutil.which(program, path=os.environ["PATH"] + ":/usr/sbin"):
            missing(program)
    yield Bench(PROGRAM.parent, tmp_path, seconds=1)
    assert not list(tmp_path.glob("tmp*")), "a process left its folder behind"


def test_nats_delivers_each_change_to_its_subscriptions(bench):
    figures = runs.nats(f"nats {SMALL} --rate 5000").measure(bench)
    assert figures["subscriptions"] == 2000
    assert figures["changes"] == 5001  # The first is due at the start, and the last at the end.
    assert 0 < figures["p50_ms"] <= figures["p99_ms"]


def test_nats_fans_a_tenth_of_the_symbols_out_to_every_connection(bench):
    figures = runs.nats("nats-fanout --connections 20").measure(bench)
    assert figures["subscriptions"] == 20 * 100
    assert figures["events_per_change"] == pytest.approx(2, rel=0.5)


def test_redis_syncs_and_ends_with_the_right_hashes(bench):
    figures = runs.redis(f"redis {SMALL}").measure(bench)
    assert (figures["appendonly"], figures["appendfsync"]) == ("yes", "always")
    assert figures["events_per_change"] > 0


def test_a_file_of_changes_goes_through_both_systems(bench):
    assert files.load_and_subscribe(20_000).measure(bench)["events_per_change"] > 0.1
    assert files.redis_pipe(20_000, publish=True).measure(bench)["changes"] == 20_000
