"""Python's, numpy's and pandas' own kinds of value, in and out."""

import decimal
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import livegrid
from livegrid import Timestamp

EVERY_TYPE = """create table v (id int64 primary key, b bool, i int64, d double, m decimal(38,2),
    s string, y bytes, ts timestamp)"""
LARGEST = Decimal("9" * 36 + ".99")
NEW_YEAR = 1_704_067_200 * 10**9  # 2024-01-01


@pytest.fixture
def typed(grid):
    grid.sql(EVERY_TYPE)
    return grid


@pytest.mark.parametrize(
    ("text", "nanos"),
    [
        ("1970-01-01T00:00:00Z", 0),
        ("1969-12-31T23:59:59.999999999Z", -1),
        ("2024-01-01T00:00:00.120Z", NEW_YEAR + 120_000_000),
        ("2262-04-11T23:47:16.854775807Z", 2**63 - 1),
        ("1677-09-21T00:12:43.145224192Z", -(2**63)),
    ],
)
def test_a_timestamp_is_read_and_written_as_rfc_3339(text, nanos):
    assert Timestamp.parse(text).nanos == nanos
    assert str(Timestamp(nanos)) == text


def test_a_timestamp_rounds_down_to_a_datetime():
    assert Timestamp(-1).to_datetime() == datetime(1969, 12, 31, 23, 59, 59, 999_999, UTC)


def test_other_classes_are_taken_for_what_they_hold(typed):
    cases = [
        ("b", np.bool_(True), True),
        ("i", np.int8(-3), -3),
        ("i", np.uint64(2**63 - 1), 2**63 - 1),
        ("i", 2.0**62, 2**62),
        ("i", Decimal("7.00"), 7),
        ("i", pd.NA, None),
        ("d", np.float32(0.5), 0.5),
        ("d", -0.0, 0.0),
        ("d", 3, 3.0),
        ("m", 0.1, Decimal("0.10")),
        ("m", 10**35, Decimal(f"{10**35}.00")),
        ("m", Decimal("0E-50"), Decimal("0.00")),
        ("s", np.str_("text"), "text"),
        ("y", bytearray(b"\0a\0"), b"\0a\0"),
        ("y", "é", b"\xc3\xa9"),
        ("ts", date(2024, 1, 1), Timestamp(NEW_YEAR)),
        ("ts", datetime(2024, 1, 1, microsecond=1), Timestamp(NEW_YEAR + 1000)),
        ("ts", datetime(2024, 1, 1, 2, tzinfo=timezone(timedelta(hours=2))), Timestamp(NEW_YEAR)),
        ("ts", "2024-01-01 01:00+01:00", Timestamp(NEW_YEAR)),
        ("ts", "2024-01-01", Timestamp(NEW_YEAR)),
        ("ts", np.datetime64("2024"), Timestamp(NEW_YEAR)),
        ("ts", np.datetime64(-1, "ns"), Timestamp(-1)),
        ("ts", pd.Timestamp(NEW_YEAR + 1, tz="Asia/Tokyo"), Timestamp(NEW_YEAR + 1)),
        ("ts", pd.Timestamp.min, Timestamp(-(2**63) + 1)),
        ("ts", pd.Timestamp.max, Timestamp(2**63 - 1)),
        ("ts", pd.NaT, None),
    ]
    typed.write("v", [{"id": i, name: given} for i, (name, given, _) in enumerate(cases)])
    rows = typed.sql("select * from v order by id")
    held = [repr(row[name]) for row, (name, _, _) in zip(rows, cases, strict=True)]
    assert held == [repr(expected) for _, _, expected in cases]


def test_a_value_that_does_not_fit_refuses_only_its_row_and_says_why(typed):
    cases = [
        ("b", 1, "1 is of type int, not BOOL"),
        ("i", True, "True is of type bool, not INT64"),
        ("i", "7", "'7' is of type str, not INT64"),
        ("i", 2**63, "overflow: 9223372036854775808 is outside the range of INT64"),
        ("i", 10**5000, "overflow: 1000"),
        ("i", 1.5, "1.5 has more decimal places than INT64 holds"),
        ("i", np.timedelta64(1, "s"), "of type timedelta64, which no column holds"),
        ("d", float("nan"), "nan is not a finite number"),
        ("d", 10**400, "overflow"),
        ("m", Decimal("0.001"), "0.001 has more decimal places than DECIMAL(38,2) holds"),
        ("m", Decimal("1E+999999999"), "overflow"),
        ("m", Decimal("sNaN"), "not a finite number"),
        ("s", "\ud800", "cannot be written as UTF-8"),
        ("s", b"text", "of type bytes, not STRING"),
        ("s", np.arange(3), "of type ndarray, which no column holds"),
        ("s", "x" * 2**22, "bytes, over the limit of 3145728"),
        ("ts", 5, "5 has no unit, so it is not a TIMESTAMP; give a datetime"),
        ("ts", "2024-02-30", "'2024-02-30' is not a valid TIMESTAMP"),
        ("ts", "2024-01-01T00:00:00.0000000001Z", "is not a valid TIMESTAMP"),
        ("ts", datetime(9999, 1, 1), "overflow"),
        ("ts", np.datetime64("3000-01-01"), "overflow"),
        ("id", None, 'key column "id" cannot be NULL'),
        ("ID", 1, 'column "id" is given twice'),
        ("colour", 1, 'table "v" has no writable column "colour"'),
    ]
    rows = [{"id": i, name: given} for i, (name, given, _) in enumerate(cases)]
    result = typed.write("v", [*rows, {"id": -1, "I": 5}], check=False)
    assert [refusal.index for refusal in result.refusals] == list(range(len(cases)))
    for refusal, (_, _, cause) in zip(result.refusals, cases, strict=True):
        assert cause in str(refusal.error) and len(str(refusal.error)) < 300
    assert list(typed.sql("select id, i from v")) == [{"id": -1, "i": 5}]


def test_decimals_are_exact_whatever_the_programs_context(typed):
    with decimal.localcontext(prec=3):
        typed.write("v", [{"id": 1, "m": LARGEST}, {"id": 2, "m": LARGEST.copy_negate()}])
        found = typed.sql("select m from v where m = $1 or m < 0 order by id", [LARGEST])
        assert [str(row["m"]) for row in found] == [str(LARGEST), f"-{LARGEST}"]


def test_parameters_take_their_types_from_their_classes(grid):
    grid.write("t", {"id": 1})
    given = [np.int64(7), 10**30, Decimal("1E+3"), np.float64(1), True, date(2024, 1, 1), b"\xff"]
    [row] = grid.sql("select $1, $2, $3, $4, $5, $6, $7 from t", given)
    expected = [7, Decimal(10**30), Decimal(1000), 1.0, True, Timestamp(NEW_YEAR), b"\xff"]
    assert repr(list(row.values())) == repr(expected)


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ("ALV", "parameters are a list"),
        ({"id": 1}, "parameters are a list"),
        ({"a", "b"}, "parameters are a list"),
        (1, "parameters are a list"),
        ([1, [2]], r"parameter \$2: \[2\] is of type list"),
        ([float("inf")], r"parameter \$1: inf is not a finite number"),
        ([Decimal("1E+999999999")], "over the limit of 38 digits"),
        ([0] * 10_001, "10001 parameters, over the limit of 10000"),
        (["x" * 2**22], "over the limit of 3145728"),
    ],
)
def test_bad_parameters_are_refused_at_once(grid, parameters, cause):
    with pytest.raises(livegrid.Error, match=cause):
        grid.subscribe("select * from t where s = $1", parameters)


def test_a_data_frame_comes_back_as_it_went(typed):
    frame = pd.DataFrame(
        {
            "id": pd.array([1, 2, 3], "Int64"),
            "b": pd.array([True, False, None], "boolean"),
            "i": pd.arrays.IntegerArray(np.array([2**63 - 1, -(2**63), 0]), np.arange(3) == 2),
            "d": [5e-324, -1.7976931348623157e308, np.nan],
            "m": [LARGEST, Decimal("-0.01"), None],
            "s": pd.array(["", "a long text, ü\0", None], "string"),
            "y": [b"\0" * 7, b"\xff" * 8, None],
            "ts": pd.Series(np.array([2**63 - 1, -1, "NaT"], "M8[ns]")).dt.tz_localize("UTC"),
        }
    )
    assert typed.write("v", frame).rows_written == 3
    assert list(typed.sql("select cast(i as string) as i from v where id = 1")) == [
        {"i": "9223372036854775807"}
    ]
    assert_frame_equal(typed.copy("select * from v").to_pandas(), frame, check_exact=True)
    assert_frame_equal(typed.query("select * from v order by id").to_pandas(), frame)
    empty = typed.copy("select * from v where id = 0").to_pandas()
    assert_frame_equal(empty, frame[:0], check_index_type=False)


def test_the_time_that_pandas_takes_for_missing_is_kept_as_an_object(typed):
    typed.write("v", [{"id": 1, "ts": Timestamp(-(2**63))}, {"id": 2}])
    times = typed.copy("select ts from v").to_pandas()["ts"]
    assert times.tolist() == [Timestamp(-(2**63)), None]


def test_a_data_frame_as_people_have_it_is_converted_by_column(typed):
    frame = pd.DataFrame(
        {
            "ID": np.array([5, 6, 7, 8], "u1"),
            "i": [1.0, np.nan, 2.5, 3.0],
            "d": np.array([1, 2, 3, np.inf], "f4"),
            "m": [271.5, np.nan, 0, 0],
            "s": pd.Categorical(["a", None, "a", "a"]),
            "ts": pd.DatetimeIndex(["2024-01-01 01:00", None, None, None], tz="Europe/Berlin"),
        }
    )
    result = typed.write("v", frame.set_index("ID"), check=False)
    assert [(refusal.index, str(refusal.error)) for refusal in result.refusals] == [
        (2, 'column "i": 2.5 has more decimal places than INT64 holds'),
        (3, 'column "d": inf is not a finite number; None is NULL'),
    ]
    assert [list(row.values()) for row in typed.copy("select id, i, d, m, s, ts from v")] == [
        [5, 1, 1.0, Decimal("271.50"), "a", Timestamp(NEW_YEAR)],
        [6, None, 2.0, None, None, None],
    ]
    with pytest.raises(livegrid.InvalidArgumentError, match='no writable column "colour"'):
        typed.write("v", frame.assign(colour=1))
    assert typed.write("v", frame.assign(colour=1), "remove").rows_written == 2
