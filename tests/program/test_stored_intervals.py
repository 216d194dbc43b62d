"""An interval in a view's column is a number, and the errors' hints lead back to the interval."""

from harness import wait_until


def test_the_hints_give_right_answers_when_they_are_followed(server):
    server.sql(
        "create table t (id int64 primary key, sent timestamp, done timestamp);"
        "insert into t values (1, '2024-01-31 09:30:00', '2024-01-31 09:30:00.5'),"
        " (2, '2024-01-31 09:30:00', '2024-01-31 09:30:02');"
        "create view v as select id, done - sent as lag from t"
    )
    wait_until(lambda: server.column("select id from v") == [1, 2], "the view's rows")
    for query, answer in (
        ("select id from v where {} > interval '1s'", [2]),
        ("select {} / interval '1s' from v", [0.5, 2]),
    ):
        assert "n * INTERVAL '1ns'" in server.run("sql", query.format("lag"), status=1).stderr
        assert server.column(query.format("lag * INTERVAL '1ns'")) == answer
