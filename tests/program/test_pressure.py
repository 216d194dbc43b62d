"""Large results, stopped readers and vanishing clients."""

import pytest

from harness import wait_until

MIB = 2**20


def test_a_result_far_above_the_message_limit_arrives_whole(server):
    rows = {i: f"{i:08}" * 500 for i in range(8000)}  # 32 MB.
    server.sql("create table t (id int64 primary key, text string)")
    server.load("t", ["id,text", *(f"{i},{text}" for i, text in rows.items())])
    assert {row["id"]: row["text"] for row in server.sql("select * from t")} == rows
    subscriber = server.subscribe("select text from t", "--until-live")
    subscriber.wait()
    subscriber.await_rows({(i,): {"text": text} for i, text in rows.items()})


def test_deleting_a_million_rows_empties_every_subscriber(server):
    server.sql("create table t (id int64 primary key, bucket int64)")
    server.load("t", ["id,bucket", *(f"{i},{i % 100}" for i in range(1_000_000))])
    subscribers = {
        100_000: server.subscribe("select id from t where bucket < 10"),
        10_000: server.subscribe("select id from t where bucket = 99", "--every-change"),
    }
    for count, subscriber in subscribers.items():
        assert len(subscriber.await_live().copy.rows) == count
    server.sql("delete from t")
    for count, subscriber in subscribers.items():
        subscriber.await_rows({})
        assert subscriber.copy.counts == {"add": count, "live": 1, "remove": count}
    assert server.sql("select * from t") == []


class StoppedReader:
    """Writes far more past a stopped subscriber than the queue and the sockets can hold."""

    KEYS = 2000
    VERSIONS = 20

    def __init__(self, sandbox, *flags, queue_mib=1):
        self.server = server = sandbox.serve("--max-session-queue", f"{queue_mib}MiB")
        server.sql("create table t (id int64 primary key, version int64, text string)")
        self.subscriber = server.subscribe("select * from t", *flags).await_live()
        healthy = server.subscribe("select version from t where id = 0").await_live()
        self.subscriber.reading.clear()
        for version in range(self.VERSIONS):
            rows = self.rows(version).values()
            server.load("t", ["id,version,text", *(",".join(map(str, r.values())) for r in rows)])
            assert server.metric("session_queue_bytes") <= 2 * queue_mib * MIB
        healthy.await_rows({(0,): {"version": self.VERSIONS - 1}})
        assert healthy.copy.counts["reset"] == 0
        self.subscriber.reading.set()
        self.subscriber.await_rows(self.rows(self.VERSIONS - 1))
        server.await_metric("session_queue_bytes", 0)

    def rows(self, version):
        return {
            (i,): {"id": i, "version": version, "text": f"{version:03}-{i:06}" * 200}
            for i in range(self.KEYS)
        }


def test_a_stopped_reader_gets_merged_changes_and_ends_exact(sandbox):
    run = StoppedReader(sandbox, queue_mib=32)
    assert run.subscriber.copy.counts["reset"] == 0
    assert run.subscriber.copy.counts["update"] < run.KEYS * (run.VERSIONS - 1)
    assert run.server.metric("merged_total") > 0


def test_a_stopped_reader_is_reset_if_even_its_merged_changes_pass_the_limit(sandbox):
    run = StoppedReader(sandbox)
    assert run.subscriber.copy.counts["reset"] > 0
    assert run.server.metric("resets_total") > 0


def test_a_stopped_reader_of_every_change_gets_each_in_order(sandbox):
    run = StoppedReader(sandbox, "--every-change")
    assert run.subscriber.copy.counts["reset"] == 0
    assert run.server.metric("log_reads_total") > 0
    versions = {i: [] for i in range(run.KEYS)}
    for event in run.subscriber.copy.events:
        if "key" in event:
            versions[event["key"]["id"]].append(event["row"]["version"])
    assert versions == {i: list(range(run.VERSIONS)) for i in range(run.KEYS)}


@pytest.mark.parametrize("loops", [1, 3])
def test_clients_that_vanish_leave_nothing_behind(sandbox, loops):
    server = sandbox.serve("--loops", loops)
    server.sql("create table t (id int64 primary key, text string)")
    queries = "".join(f"select * from t where id >= {i}\n" for i in range(20))
    subscribers = [server.subscribe("--file", sandbox.file(f"q{n}", queries)) for n in range(5)]
    server.await_metric("subscriptions", 100)
    assert server.metric("sessions") == 5
    for subscriber in subscribers:
        subscriber.await_live().reading.clear()
    server.load("t", ["id,text", *(f"{i},{'x' * 2000}" for i in range(15_000))])
    wait_until(lambda: server.metric("session_queue_bytes") > 0, "events to queue up")
    for subscriber in subscribers:
        subscriber.process.kill()
    for gauge in ("sessions", "subscriptions", "session_queue_bytes"):
        server.await_metric(gauge, 0)
