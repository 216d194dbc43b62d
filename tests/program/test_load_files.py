"""`load` on files as people have them, and on the tables that it makes for them."""

import codecs
import contextlib
import csv
import gzip
import io
import itertools
import json
import lzma
import signal
import subprocess
import sys

import pytest

from footprint import KIB, MIB, is_sanitized
from harness import DEADLINE, ENVIRONMENT, PROGRAM, ROOT, Sandbox, data_file, wait_until
from manual import Reader

CLEAN = """\
id,name,zip,unit_price,volume,ordered,paid
1,Zoë,01234,1234.5,1200,2024-02-01,true
2,"a, b",98765,-0.25,,2024-01-31,false
"""
TYPES = ["INT64", "STRING", "STRING", "DOUBLE", "INT64", "TIMESTAMP", "BOOL"]
NAMES = CLEAN.split("\n")[0].split(",")
ROWS = [
    [1, "Zoë", "01234", 1234.5, 1200, "2024-02-01T00:00:00Z", True],
    [2, "a, b", "98765", -0.25, None, "2024-01-31T00:00:00Z", False],
]
OBJECTS = [dict(zip(NAMES, row, strict=True)) for row in ROWS]
GERMAN = """\
Bestellungen;;;;;;
;;;;;;
ID;Name;ZIP;Unit Price;Volume;Ordered;Paid
1;Zoë;01234;1.234,50 €;1.200;01.02.2024;WAHR
;;;;;;
2;a, b;98765;-0,25 €;;31.01.2024;FALSCH
"""
AMERICAN = """\
"id","name","zip","unit_price","volume","ordered","paid",
"1","Zoë","01234","$1,234.50","1,200","2/1/2024 12:00 AM","Yes",
"2","a, b","98765","($0.25)","","1/31/2024 12:00 AM","No",
"""
BRITISH = """\
id\tname\tzip\tunit_price\tvolume\tordered\tpaid
1\tZoë\t01234\t1.2345E+03\t1200\t01/02/2024\tY
2\ta, b\t98765\t\u22120.25\t\t31/01/2024\tN
"""
FILES = {
    "clean.csv": CLEAN.encode(),
    "german.csv": GERMAN.replace("\n", "\r\n").encode("cp1252"),
    "american.csv": codecs.BOM_UTF8 + AMERICAN.encode(),
    "british.txt": BRITISH.encode("utf-16"),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "packed.txt.xz": lzma.compress(CLEAN.encode()),
    "array.json": json.dumps(OBJECTS, indent=2).encode(),
    "lines.jsonl.gz": gzip.compress("\n".join(map(json.dumps, OBJECTS)).encode("utf-16")),
}
NUMBERS = itertools.count()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with contextlib.closing(Sandbox(tmp_path_factory.mktemp("load"))) as sandbox:
        yield sandbox.serve()


@pytest.fixture
def table():
    return f"t{next(NUMBERS)}"


def rows(server, table, key="id"):
    return [list(row.values()) for row in server.sql(f'select * from {table} order by "{key}"')]


def types(server, table):
    return dict(tuple(row.values())[:2] for row in server.sql(f"describe {table}"))


def piped(server, table, *flags, **options):
    return server.background(
        "load", table, "-", *flags, stdin=subprocess.PIPE, bufsize=0, **options
    )


@pytest.mark.parametrize("name", FILES)
def test_each_way_to_save_a_table_gives_that_table(server, table, name):
    path = server.sandbox.file(name, FILES[name])
    server.run("load", table, path, "--create", "--key", "id")
    assert list(types(server, table).values()) == TYPES
    assert rows(server, table) == ROWS

    columns = ", ".join(map(" ".join, zip(NAMES, TYPES, strict=True)))
    server.sql(f"drop table {table}; create table {table} ({columns}, primary key (id))")
    server.run("load", table, path)
    assert rows(server, table) == ROWS

    server.sql(f"delete from {table}")
    load = piped(server, table)
    load.popen.communicate(FILES[name])
    load.wait()
    assert rows(server, table) == ROWS


def test_headers_are_kept_and_each_choice_is_told(server, table):
    text = GERMAN.replace("1.200", "n/a") + "3;c;1;1;7;01.01.2024;WAHR\n"
    path = server.sandbox.file("told.csv", text.encode("cp1252"))
    said = server.run("load", table, path, "--create", "--key", "id").stderr
    assert list(types(server, table)) == GERMAN.split("\n")[2].split(";")
    for note in ("Windows-1252", "the header is line 3", "'n/a' on line 4; --null", "CREATE TABLE"):
        assert said.count(note) == 1


@pytest.mark.parametrize(
    ("value", "flags", "meaning"),
    [
        ("1.234", ["--decimal", "comma"], 1234),
        ("1,234", ["--decimal", "comma"], 1.234),
        ("01/02/2024", ["--date-order", "mdy"], "2024-01-02T00:00:00Z"),
    ],
)
def test_an_ambiguous_value_makes_no_table_until_a_flag_settles_it(
    server, table, value, flags, meaning
):
    lines = ["id;v", "1;", f"2;{value}"]
    said = server.load(table, lines, "--create", "--key", "id", status=1).stderr
    assert f"line 3: '{value}' is ambiguous: {flags[0]}" in said
    assert table not in server.column("select name from sys.tables")
    server.load(table, lines, "--create", "--key", "id", *flags)
    assert rows(server, table) == [[1, None], [2, meaning]]


def test_the_last_row_of_a_pipe_decides_a_type(server, table):
    text = "id,n,code\n" + "".join(f"{i},{i},{i}\n" for i in range(20_000)) + "-1,0.5,007\n"
    server.run("load", table, "-", "--create", "--key", "id", stdin=text)
    assert types(server, table) == {"id": "INT64", "n": "DOUBLE", "code": "STRING"}
    assert server.sql(f"select n, code from {table} where id < 1 order by id") == [
        {"n": 0.5, "code": "007"},
        {"n": 0, "code": "0"},
    ]


def test_rows_without_a_key_are_numbered_and_later_ones_follow(server, table):
    server.load(table, ["v", "a", "", "a"], "--create")
    assert "already exists" in server.load(table, ["v", "b"], "--create", status=1).stderr
    server.load(table, ["v", "c"])
    assert rows(server, table, "_row") == [[1, "a"], [2, "a"], [3, "c"]]


def test_create_runs_again_only_with_the_same_key(server, table):
    server.load(table, ["a,b,v", "1,1,old"], "--create", "--key", "b,a")
    server.load(table, ["a,b,v", "1,1,new"], "--create", "--key", "b,a")
    assert "already exists" in server.load(table, ["a"], "--create", "--key", "a", status=1).stderr
    assert rows(server, table, "a") == [[1, 1, "new"]]


def test_keys_that_differ_in_case_make_no_table_until_one_is_renamed(server, table):
    lines = ['{"e": "trade", "E": 1706693400250, "id": 7, "p": "1.10"}']
    said = server.load(table, lines, "--create", name="a.jsonl", status=1).stderr
    assert "--rename E=E_2" in said
    assert table not in server.column("select name from sys.tables")
    flags = "--create --key id --rename E=at --type at=timestamp --epoch ms --type p=decimal(9,2)"
    server.load(table, lines, *flags.split(), name="a.jsonl")
    printed = server.run("sql", "--format", "csv", f"select * from {table}").stdout
    assert printed == "e,at,id,p\ntrade,2024-01-31T09:30:00.250Z,7,1.10\n"
    other = flags.replace("decimal(9,2)", "string").split()
    assert "already exists as DECIMAL" in server.load(table, lines, *other, status=1).stderr


def test_a_replay_sends_what_is_due_and_can_be_stopped_in_a_gap(server, table):
    path = server.sandbox.file("gap.csv", "id,at\n1,2024-01-31\n2,2024-01-30\n3,2025-01-31\n")
    server.sql(f"create table {table} (id int64 primary key, at timestamp)")
    load = server.background("load", table, path, "--replay-by", "at", "--speed", "2")
    wait_until(lambda: server.column(f"select id from {table}") == [1, 2], "the first rows")
    load.popen.send_signal(signal.SIGINT)
    load.wait(1)
    assert "loaded 2 rows" in load.log


@pytest.mark.parametrize("kind", ["timestamp", "string"])
@pytest.mark.parametrize("name", ["file", "-"])
def test_a_replay_looks_ahead_for_the_order_of_dates(server, table, kind, name):
    server.sql(f"create table {table} (id int64 primary key, at {kind})")
    text = "id,at\n1,01/02/2024\n2,13/02/2024\n"
    path = name if name == "-" else server.sandbox.file("days.csv", text)
    server.run("load", table, path, "--replay-by", "at", "--speed", "1e9", stdin=text)
    first = {"timestamp": "2024-02-01T00:00:00Z", "string": "01/02/2024"}[kind]
    assert rows(server, table)[0] == [1, first]
    assert len(rows(server, table)) == 2


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--replay-by nope", 'no field "nope", which --replay-by names'),
        ("--replay-by id", "--epoch"),
        ("--replay-by at --type at=string", "--date-order"),
    ],
)
def test_a_replay_that_cannot_start_changes_no_table(server, table, flags, cause):
    lines = ["id,at,day", "1,01/02/2024,x"] if "at=" in flags else ["id,day", "1,x"]
    assert cause in server.load(table, lines, "--create", *flags.split(), status=1).stderr
    server.sql(f"create table {table} (id int64 primary key)")
    assert cause in server.load(table, lines, "--unknown", "add", *flags.split(), status=1).stderr
    assert list(types(server, table)) == ["id"]


def test_a_replay_makes_a_table_whose_times_stay_text(server, table):
    lines = ["at", "01/02/2024", "soon", "13/02/2024"]
    server.load(table, lines, "--create", "--replay-by", "at", "--speed", "1e9")
    assert server.column(f"select at from {table}") == sorted(lines[1:])


@pytest.mark.parametrize(
    "lines",
    [
        ["id,a_b,a-b", "1,1.5,2"],
        ['{"id": 1, "a_b": 1}', '{"id": 2, "a-b": 2}', '{"id": 3, "a_b": 1.5}'],
    ],
)
def test_a_type_goes_to_the_field_that_has_its_very_name(server, table, lines):
    flags = ["--create", "--key", "id", "--type"]
    said = server.load(table, lines, *flags, "ab=string", name="rows", status=1).stderr
    assert '--type "ab" could mean "a_b" or "a-b"' in said
    server.load(table, lines, *flags, "a-b=decimal(9,2)", name="rows")
    assert types(server, table) == {"id": "INT64", "a_b": "DOUBLE", "a-b": "DECIMAL(9,2)"}


def test_so_do_the_key_and_the_operation(server, table):
    lines = ["a_b,a-b,o_p,o-p", ",1,x,add"]
    for key, operation in (("ab", "o-p"), ("a-b", "op")):
        flags = ["--create", "--key", key, "--op-column", operation]
        assert "could mean" in server.load(table, lines, *flags, status=1).stderr
    server.load(table, lines, "--create", "--key", "a-b", "--op-column", "o-p")
    assert server.sql(f"select * from {table}") == [{"a_b": None, "a-b": 1, "o_p": "x"}]
    assert "another key" in server.load(table, lines, "--create", "--key", "a_b", status=1).stderr


def test_a_field_is_added_beside_the_column_whose_name_it_is_near(server, table):
    server.sql(f"create table {table} (a_b int64 primary key)")
    flags = ["--unknown", "add", "--type", "a-b=string"]
    assert "already exists as INT64" in server.load(table, ["a-b", "1"], *flags, status=1).stderr
    server.load(table, ["a-b,a_b", "7,1"], *flags)
    assert server.sql(f"select * from {table}") == [{"a_b": 1, "a-b": "7"}]


@pytest.mark.parametrize("before", [b"", b'0,"1,234"\n'])
def test_a_pipe_presumes_no_point_beside_a_whole_number_that_it_has_sent(server, table, before):
    server.sql(f"create table {table} (id int64 primary key, v double)")
    load = piped(server, table)
    load.popen.stdin.write(b"id,v\n" + before + b"1,0\n")
    wait_until(lambda: rows(server, table) == [[1, 0]], "the first row")
    load.popen.stdin.write(b"1,950\n")
    wait_until(lambda: rows(server, table) == [[1, 950]], "the whole number")
    load.popen.stdin.write(b"2,1.200\n")
    load.popen.stdin.close()
    load.wait(1)
    assert "'1.200' is ambiguous: --decimal" in load.log
    assert rows(server, table) == [[1, 950]]


def test_names_are_not_statements(server, table):
    name = 'x" int64); drop table t0; --'
    server.load(table, [json.dumps({"id": 1, name: 2})], "--create", "--key", "id", name="a.jsonl")
    assert server.sql(f"select * from {table}") == [{"id": 1, name: 2}]


def test_flags_that_cannot_work_are_wrong_usage(server, table):
    for flags in (
        "--key id",
        "--create --op-column op",
        "--encoding klingon",
        "--separator ab",
        "--type id=string",
        "--type id=strnig --create",
        "--type id=int64;drop --create",
        "--type id=int64 --type ID=string --create",
        "--rename id",
        "--op deleted=remove",
        "--op deleted=gone --op-column op",
        "--speed 2",
        "--rate 5 --replay-by id",
    ):
        assert flags.split()[0] in server.load(table, ["id"], *flags.split(), status=2).stderr


def test_unknown_fields_of_a_file_become_columns_that_hold_them_all(server, table):
    server.sql(f"create table {table} (id int64 primary key, unit_price double)")
    server.load(table, ["id,Unit Price,n,empty", "1,2,3,", "2,2,3.5,"], "--unknown", "add")
    assert list(types(server, table).items())[2:] == [("n", "DOUBLE"), ("empty", "STRING")]
    assert rows(server, table) == [[1, 2, 3, None], [2, 2, 3.5, None]]


@pytest.mark.parametrize(
    "lines",
    [
        [b"id,n\n1,\n", b"2,3\n3,3.5\n"],
        [b'{"id": 1, "n": null}\n', b'{"id": 2, "n": 3}\n{"id": 3, "n": 3.5}\n'],
    ],
)
def test_unknown_fields_of_a_pipe_become_columns_as_their_values_come(server, table, lines):
    server.sql(f"create table {table} (id int64 primary key)")
    load = piped(server, table, "--unknown", "add")
    load.popen.stdin.write(lines[0])
    wait_until(lambda: rows(server, table) == [[1]], "the first row")
    load.popen.stdin.write(lines[1])
    wait_until(lambda: rows(server, table) == [[1, None], [2, 3], [3, 3.5]], "the other rows")
    load.popen.stdin.close()
    load.wait()


def test_a_null_object_clears_its_members(server, table):
    lines = [
        '{"id": 1, "at": {"x": 1, "y": 2}}',
        '{"id": 2, "at": {"x": 3}}',
        '{"id": 1, "at": null}',
    ]
    server.load(table, lines, "--create", "--key", "id", name="a.jsonl")
    assert rows(server, table) == [[1, None, None], [2, 3, None]]


def test_a_cut_or_interrupted_input_makes_no_table(server, table, tmp_path):
    cut = server.sandbox.file("cut.csv.gz", gzip.compress(CLEAN.encode())[:-12])
    assert "cut short" in server.run("load", table, cut, "--create", status=1).stderr

    load = piped(server, table, "--create", env={"TMPDIR": str(tmp_path)})
    load.popen.stdin.write(b"id\n" + b"1\n" * 100_000)  # More than a pipe holds, so it is reading.
    load.popen.send_signal(signal.SIGINT)
    load.popen.stdin.close()
    load.wait(1)
    assert "interrupted" in load.log
    assert list(tmp_path.iterdir()) == []
    assert table not in server.column("select name from sys.tables")


def test_memory_does_not_grow_with_the_input(server, table):
    if is_sanitized():
        pytest.skip("AddressSanitizer keeps what is freed")
    megabyte = gzip.compress(b'{"id": 1, "text": "%s"},' % (b"x" * 1000) * 1000)
    text = gzip.compress(b"[") + megabyte * 120 + gzip.compress(b"]")
    # A child's peak starts at its parent's size, so a small parent stands between.
    parent = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    load = [PROGRAM, "load", table, "-", "--create", "--key", "id", "--server", server.address]
    peak = subprocess.check_output(
        [sys.executable, "-c", parent, *load], input=text, env=ENVIRONMENT, timeout=DEADLINE
    )
    assert int(peak) * KIB < 100 * MIB


def test_csv_output_runs_no_formula_and_loads_back(server, table):
    texts = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "\t=1", " =1", "'=1", "x;=1", "-5", "plain"]
    objects = [json.dumps({"id": i, "=name()": text}) for i, text in enumerate(texts)]
    server.load(table, objects, "--create", "--key", "id", name="a.jsonl")
    output = server.run("sql", "--format", "csv", f"select * from {table}").stdout
    cells = [cell.strip() for row in csv.reader(io.StringIO(output)) for cell in row]
    assert [cell for cell in cells if cell.startswith(tuple("=+-@"))] == ["-5"]
    server.run("load", f"{table}_copy", "-", "--create", "--key", "id", stdin=output)
    assert server.sql(f"select * from {table}_copy order by id") == list(map(json.loads, objects))


def test_csv_spectrum_loads_to_its_expected_rows(server, table):
    paths = sorted(data_file("csv-spectrum/csvs").iterdir())
    assert len(paths) == 11
    for path in paths:
        expected = json.loads(data_file(f"csv-spectrum/json/{path.stem}.json").read_bytes())
        name = f"{table}_{path.stem}"
        server.run("load", name, path, "--create")
        loaded = server.sql(f"select * from {name} order by _row")
        assert [{k: str(v) for k, v in row.items() if k != "_row"} for row in loaded] == expected


def test_the_opensky_array_loads_with_its_codes_as_text(server, table):
    path = data_file("opensky/switzerland.json.gz")
    server.run("load", table, path, "--create", "--key", "icao24")
    latest = {report["icao24"]: report for report in json.loads(gzip.decompress(path.read_bytes()))}
    assert {row["icao24"]: row for row in server.sql(f"select * from {table}")} == latest
    assert len(latest) == 842


def test_the_bitstamp_feed_loads_through_a_pipe(server, table):
    text = lzma.decompress(data_file("bitstamp/orders.csv.xz").read_bytes()).decode()
    server.run("load", table, "-", "--create", "--key", "id", stdin=text)
    kinds = (int, int, int, float, int, str, str)
    latest = {}
    for line in csv.DictReader(io.StringIO(text)):
        row = {name: kind(line[name]) for name, kind in zip(line, kinds, strict=True)}
        latest[row["id"]] = row
    assert {row["id"]: row for row in server.sql(f"select * from {table}")} == latest


def test_the_page_does_what_it_shows(tmp_path):
    start = (
        "export PATH=$PWD/build/release/bin:$PATH",
        "livegrid serve &",
        "livegrid status --wait 60s",
    )
    with contextlib.closing(Reader(tmp_path)) as reader:
        reader.follow("```console\n" + "".join(f"$ {command}\n" for command in start) + "```\n")
        assert reader.follow((ROOT / "docs/load.md").read_text()) == 5
