"""A resume token, carried from Python to another process in either language, and back."""

import zlib

import pytest
from drivers import ClientError

import livegrid
from harness import DEADLINE

BIG = "select id, volume from orders where volume > $1"

pytestmark = pytest.mark.parametrize("driver", ["python", "asyncio", "javascript"], indirect=True)


def token_of(grid, query, *parameters):
    with livegrid.connect(grid.address, timeout=DEADLINE) as python:
        events = python.subscribe(query, parameters)
        python.barrier(DEADLINE)
        events.poll()
        return events.resume_token


def resumed(client, token, query, *parameters):
    """The events up to `live`, and the token after them."""
    client.ask("subscribe", name="r", query=query, parameters=parameters, resume_token=token)
    client.ask("barrier")
    events = client.ask("events", name="r")["events"]
    if events[-1]["op"] == "error":
        raise ClientError(events[-1])
    ops = sorted((event["op"], event.get("key", {}).get("id", {}).get("int64")) for event in events)
    return ops, client.ask("resume_token", name="r")["resume_token"]


def test_another_process_gets_exactly_what_was_missed(client, grid):
    token = token_of(grid, BIG, 1000)
    grid.sql(
        "update orders set volume = 1 where id = 1; update orders set volume = 1500 where id = 2"
    )
    events, token = resumed(client, f"{token}\n", BIG, {"int64": "1000"})
    assert events == [("add", "2"), ("live", None), ("remove", "1")]

    grid.sql("update orders set volume = 2001 where id = 3")
    with livegrid.connect(grid.address, timeout=DEADLINE) as python:
        missed = python.subscribe(BIG, [1000], resume_token=token)
        python.barrier(DEADLINE)
        assert missed.poll() == [livegrid.Update({"id": 3}, {"volume": 2001}), livegrid.Live()]


@pytest.mark.parametrize("taken_of", ["another query", "a window", "nothing"])
def test_what_cannot_be_resumed_is_reset(client, grid, taken_of):
    query = "select id from orders where id = 2" + " limit 1" * (taken_of == "a window")
    token = {
        "another query": token_of(grid, BIG, 1000),
        "a window": token_of(grid, query),
        "nothing": f"lq1.{zlib.crc32(b'lq1.'):08x}",
    }[taken_of]
    events, _ = resumed(client, token, query)
    assert [event for event in events if event[0] != "total"] == [
        ("add", "2"),
        ("live", None),
        ("reset", None),
    ]


def test_a_damaged_or_foreign_token_is_refused(client, grid):
    token = token_of(grid, BIG, 1000)
    for wrong in (token[:-1], token.replace("-", "-1", 1), "lq1."):
        with pytest.raises(ClientError, match="INVALID_ARGUMENT: the resume token is damaged"):
            resumed(client, wrong, BIG)
    for wrong in ("", "lg1.AAAA", token.replace("lq1", "lq2")):
        with pytest.raises(ClientError, match="INVALID_ARGUMENT: .* is not a resume token of this"):
            resumed(client, wrong, BIG)
