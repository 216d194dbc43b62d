"""Resume tokens. That JavaScript takes them too is in ../scenarios."""

import pytest

import livegrid
from harness import DEADLINE, wait_until
from livegrid import Add, Live, Reset, Update

QUERY = "select n from t"


def caught_up(session, token):
    with session.subscribe(QUERY, resume_token=token) as events:
        session.barrier(DEADLINE)
        return events.poll()


def test_a_token_covers_the_events_that_were_read_and_no_others(grid):
    grid.write("t", {"id": 1, "n": 0})
    with grid.subscribe(QUERY) as events:
        grid.barrier(DEADLINE)
        events.poll()
        with grid.transaction() as transaction:
            transaction.remove("t", {"id": 1}).add("t", {"id": 1, "n": 1})
        grid.barrier(DEADLINE)
        frame = events.queued
        grid.sql("update t set n = 2")
        grid.barrier(DEADLINE)
        for _ in range(frame):
            next(events)
    assert caught_up(grid.session(), events.resume_token) == [Update({"id": 1}, {"n": 2}), Live()]


def test_a_token_from_within_a_frame_gives_a_reset(grid):
    grid.sql(
        "drop table t; create table t (n int64, id int64, primary key (n, id)) partition by (n)"
    )
    events = grid.subscribe(QUERY)
    assert events.take(DEADLINE) == [Live()]
    grid.sql("insert into t values (0, 1), (0, 2)")
    next(events)
    assert not events.at_frame_end
    kinds = [type(event) for event in caught_up(grid.session(), events.resume_token)]
    assert kinds == [Reset, Add, Add, Live]
    next(events)
    assert events.at_frame_end
    assert caught_up(grid.session(), events.resume_token) == [Live()]


def test_a_token_from_within_a_snapshot_gives_a_reset(grid):
    grid.write("t", [{"id": 1, "n": 0}, {"id": 2, "n": 0}])
    with grid.subscribe(QUERY) as events:
        gone = next(events).key["id"]
    grid.sql("delete from t where id = $1", [gone])
    reset, *rest = caught_up(grid.session(), events.resume_token)
    assert isinstance(reset, Reset)
    assert rest == [Add({"id": 3 - gone}, {"n": 0}), Live()]


def test_a_resumed_subscription_keeps_its_token_until_it_is_read(grid):
    first = grid.subscribe(QUERY)
    assert first.take(DEADLINE) == [Live()]
    token = first.resume_token
    grid.write("t", {"id": 1, "n": 0})
    session = grid.session()
    with session.subscribe(QUERY, resume_token=token) as events:
        session.barrier(DEADLINE)
        assert (events.resume_token, events.at_frame_end) == (token, True)


def test_the_token_of_a_quiet_query_advances(grid):
    events = grid.subscribe("select n from t where id < 0")
    assert events.take(DEADLINE) == [Live()]
    before = events.resume_token
    grid.write("t", {"id": 1})
    wait_until(lambda: events.resume_token != before, "a later token")


def test_a_token_from_before_the_first_live_gives_a_reset(grid):
    grid.write("t", {"id": 1, "n": 0})
    with grid.frozen(), grid.subscribe(QUERY) as events:
        token = events.resume_token
    reset, *rest = caught_up(grid.session(), token)
    assert reset == Reset("the resume token was taken while the result was incomplete")
    assert rest == [Add({"id": 1}, {"n": 0}), Live()]


def test_only_a_new_session_resumes(grid):
    events = grid.subscribe(QUERY)
    events.take(DEADLINE)
    with pytest.raises(livegrid.FailedPreconditionError, match=r"use grid\.session\(\)"):
        grid.subscribe(QUERY, resume_token=events.resume_token)


def test_only_a_subscription_takes_a_token(grid):
    token = grid.subscribe(QUERY).resume_token
    for method in (grid.session().copy, grid.query):
        with pytest.raises(TypeError, match="resume_token"):
            method(QUERY, resume_token=token)
