"""A resume token, carried from Python to another process in either language, and back."""

import zlib

import pytest
from drivers import ClientError

import livegrid
from harness import DEADLINE, json_lines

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


def sealed(body):
    return f"{body}{zlib.crc32(body.encode()):08x}"


@pytest.mark.parametrize("taken_of", ["another query", "a window", "nothing", "two queries"])
def test_what_cannot_be_resumed_is_reset(client, grid, taken_of):
    query = "select id from orders where id = 2" + " limit 1" * (taken_of == "a window")
    token = {
        "another query": token_of(grid, BIG, 1000),
        "a window": token_of(grid, query),
        "nothing": sealed("lg1."),
        "two queries": sealed(token_of(grid, query)[:-8] + "2~AAAA."),
    }[taken_of]
    events, _ = resumed(client, token, query)
    assert [event for event in events if event[0] != "total"] == [
        ("add", "2"),
        ("live", None),
        ("reset", None),
    ]


def test_a_damaged_or_foreign_token_is_refused(client, grid):
    token = token_of(grid, BIG, 1000)
    for wrong in (token[:-1], token.replace("-", "-1", 1), "lg1.", "lg1.AAAA"):
        with pytest.raises(ClientError, match="INVALID_ARGUMENT: the resume token is damaged"):
            resumed(client, wrong, BIG)
    for wrong, cause in (("", "is not a resume token"), ("lg2" + token[3:], "has version 2")):
        with pytest.raises(ClientError, match=f"INVALID_ARGUMENT: .* {cause}"):
            resumed(client, wrong, BIG)


def test_the_command_line_and_the_libraries_take_each_others_tokens(client, grid, tmp_path):
    query = "select id, volume from orders where id = 3"
    file = tmp_path / "position"
    file.write_text(token_of(grid, query))
    grid.sql("update orders set volume = 7 where id = 3")
    printed = grid.run("subscribe", query, "--resume-file", file, "--until-live").stdout
    assert [event["op"] for event in json_lines(printed)] == ["update", "live"]
    grid.sql("delete from orders where id = 3")
    assert resumed(client, file.read_text(), query)[0] == [("live", None), ("remove", "3")]
