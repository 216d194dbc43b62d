"""An operator's walk through docs/cluster.md and docs/backup.md, with clients at work meanwhile."""

import contextlib
import shutil

from counting import COUNTERS, Counting
from harness import ROOT, Client, missing
from manual import Reader, sections, typed


def test_a_cluster_loses_nodes_and_then_everything_as_the_pages_show(tmp_path):
    shutil.which("etcd") or missing("etcd")
    pages = sections(ROOT / "docs/cluster.md") | sections(ROOT / "docs/backup.md")
    with contextlib.closing(Reader(tmp_path)) as reader:
        etcd, peers = reader.sandbox.reserve_port(), reader.sandbox.reserve_port()

        def follow(heading):
            text = pages[heading].replace("127.0.0.1:2379", etcd)
            return reader.follow(text.replace("127.0.0.1:7400", reader.address))

        reader.follow(
            typed(
                "export PATH=$PWD/build/release/bin:$PATH; mkdir empty; cd empty",
                f"export ETCD_{{LISTEN,ADVERTISE}}_CLIENT_URLS=http://{etcd}",
                f"export ETCD_{{LISTEN,INITIAL_ADVERTISE}}_PEER_URLS=http://{peers}",
                f"export ETCD_INITIAL_CLUSTER=default=http://{peers}",
            )
        )
        assert follow("On one machine") == 1
        client = Client(reader.sandbox, reader.address)
        counting = Counting(client)
        assert follow("Losing and replacing nodes") == 2
        counting.await_progress()
        counting.finish()

        counted = client.column("select n from counters")
        assert len(counted) == COUNTERS
        assert follow("After losing everything") == 2
        assert client.column("select n from counters") == counted
