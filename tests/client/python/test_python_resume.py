"""Resume tokens. That JavaScript takes them too is in ../scenarios."""

import pytest

import livegrid
from harness import DEADLINE, wait_until
from livegrid import Add, Live, Update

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


def test_there_is_no_token_within_a_frame(grid):
    grid.sql(
        "drop table t; create table t (n int64, id int64, primary key (n, id)) partition by (n)"
    )
    events = grid.subscribe(QUERY)
    assert events.take(DEADLINE) == [Live()]
    grid.sql("insert into t values (0, 1), (0, 2)")
    next(events)
    assert events.resume_token is None
    next(events)
    assert caught_up(grid.session(), events.resume_token) == [Live()]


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
    assert reset == livegrid.Reset("the resume token was taken while the result was incomplete")
    assert rest == [Add({"id": 1}, {"n": 0}), Live()]


def test_only_a_new_session_resumes(grid):
    events = grid.subscribe(QUERY)
    events.take(DEADLINE)
    with pytest.raises(livegrid.FailedPreconditionError, match=r"use grid\.session\(\)"):
        grid.subscribe(QUERY, resume_token=events.resume_token)
