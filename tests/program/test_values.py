"""Every type's extremes, in through each door and out in each format."""

import csv
import io
import json
from decimal import Decimal

import pytest

from harness import data_file, json_lines

TABLE = """create table t (id int64 primary key, b bool, i int64, f double, d decimal(38, 10),
    s string, y bytes, ts timestamp)"""
LARGEST = Decimal("9" * 28 + "." + "9" * 10)
TEXT = "a,\"b\" 'c'\r\n\t\\ é 漢 🙂 \x1b[2J"
COLUMNS = {
    "id": [1, 2, 3, 4],
    "b": [False, True, True, None],
    "i": [-(2**63), 2**63 - 1, 0, None],
    "f": [-1.7976931348623157e308, 1.7976931348623157e308, 5e-324, None],
    "d": [LARGEST.copy_negate(), LARGEST, Decimal("0.0000000001"), None],
    "s": ["", TEXT, "NULL", None],
    "y": ["", "AP8A", "/w==", None],
    "ts": [
        "1677-09-21T00:12:43.145224192Z",
        "2262-04-11T23:47:16.854775807Z",
        "1969-12-31T23:59:59.999999999Z",
        None,
    ],
}
VALUES = list(zip(*COLUMNS.values(), strict=True))
ROWS = [dict(zip(COLUMNS, values, strict=True)) for values in VALUES]
TEXT_COLUMNS = ("s", "y", "ts")


def plain(value):
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:f}" if isinstance(value, Decimal) else str(value)


def csv_field(value):
    if isinstance(value, str):
        return '"' + value.replace('"', '""') + '"'
    return "" if value is None else plain(value)


def json_field(value):
    return plain(value) if isinstance(value, Decimal) else json.dumps(value)


def sql_literal(name, value):
    if value is None:
        return "null"
    if name == "y":
        return {"": "x''", "AP8A": "x'00ff00'", "/w==": "x'ff'"}[value]
    return "'" + value.replace("'", "''") + "'" if name in TEXT_COLUMNS else plain(value)


def write_csv(server):
    server.load("t", [",".join(COLUMNS), *(",".join(map(csv_field, row)) for row in VALUES)])


def write_jsonl(server):
    lines = ("{" + ",".join(f'"{k}":{json_field(v)}' for k, v in row.items()) + "}" for row in ROWS)
    server.load("t", lines, name="rows.jsonl")


def write_sql(server):
    for row in ROWS:
        server.sql(
            f"insert into t values ({', '.join(sql_literal(*cell) for cell in row.items())})"
        )


def exact(rows):
    """Rows that were parsed with Decimal for every fraction, in order and with doubles restored."""
    rows = [row | {"f": row["f"] and float(row["f"])} for row in rows]
    return sorted(rows, key=lambda row: row["id"])


def select_all(server):
    return exact(json_lines(server.run("sql", "select * from t").stdout, parse_float=Decimal))


@pytest.mark.parametrize("write", [write_csv, write_jsonl, write_sql])
def test_extremes_come_back_as_written_even_after_a_crash(server, write):
    server.sql(TABLE)
    write(server)
    assert select_all(server) == ROWS
    server.process.kill()
    server.start()
    output = server.run("subscribe", "select * from t", "--until-live").stdout
    assert exact(event["row"] for event in json_lines(output, parse_float=Decimal)[:-1]) == ROWS


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_what_sql_prints_loads_back_unchanged(sandbox, server, form):
    server.sql(TABLE)
    write_sql(server)
    printed = server.run("sql", "select * from t", "--format", form).stdout
    server.sql("delete from t")
    server.run("load", "t", sandbox.file(f"printed.{form}", printed))
    assert select_all(server) == ROWS


@pytest.mark.parametrize("command", [["sql"], ["subscribe", "--until-live"]], ids=lambda c: c[0])
def test_csv_and_tables_show_every_digit(server, command):
    server.sql(TABLE)
    write_sql(server)
    printed = server.run(*command, "select * from t", "--format", "csv").stdout
    rows = {row["id"]: row for row in csv.DictReader(io.StringIO(printed, newline=""))}
    table = server.run(*command, "select i, d, ts, s from t", "--format", "table").stdout
    assert "\x1b[2J" not in table, "a value must not reach the terminal as a command"
    for row in ROWS[:3]:
        shown = rows[str(row["id"])]
        assert float(shown["f"]) == row["f"]
        for name in ("b", "i", "d", "s", "y", "ts"):
            assert shown[name] == plain(row[name])
        for name in ("i", "d", "ts"):
            assert plain(row[name]) in table


def test_the_csv_spectrum_loads_as_published(server):
    paths = sorted(data_file("csv-spectrum/csvs").glob("*.csv"))
    assert len(paths) == 11
    for path in paths:
        expected = json.loads(data_file(f"csv-spectrum/json/{path.stem}.json").read_text())
        names = list(expected[0])
        columns = ", ".join(f'"{name}" string' for name in names)
        server.sql(f'create table t ({columns}, primary key ("{names[0]}"))')
        server.run("load", "t", path)
        rows = server.sql("select * from t; drop table t")
        assert sorted(rows, key=str) == sorted(expected, key=str), path.name
