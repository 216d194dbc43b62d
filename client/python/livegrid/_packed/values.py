"""Takes the values that users give. One that would lose a digit is refused, as SQL refuses it."""

import math
import sys
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import numpy as np

from livegrid._packed.rows import EXACT
from livegrid.errors import InvalidArgumentError, OutOfRangeError, excerpt
from livegrid.schema import Column, Type
from livegrid.timestamp import Timestamp

Value = None | bool | int | float | Decimal | str | bytes | Timestamp

INT64 = range(-(2**63), 2**63)
NANOS_IN = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9}


def plain(value: object) -> Value:
    """The same value, in the class that the client itself gives for its type."""
    if value is None or isinstance(value, bool | Decimal | str | bytes | Timestamp):
        return value
    if isinstance(value, np.timedelta64):  # To numpy it is an integer.
        raise _no_type(value)
    if isinstance(value, int | np.integer):
        return int(value)
    if isinstance(value, float | np.floating):
        return float(value)
    if isinstance(value, np.bool_):
        return bool(value)
    if isinstance(value, bytearray | memoryview):
        return bytes(value)
    if isinstance(value, np.datetime64):
        return _from_numpy(value)
    if (pandas := sys.modules.get("pandas")) and (value is pandas.NA or value is pandas.NaT):
        return None
    if isinstance(value, datetime):
        return Timestamp.from_datetime(value)
    if isinstance(value, date):
        return Timestamp.from_datetime(datetime(value.year, value.month, value.day))
    raise _no_type(value)


def to_cell(column: Column, given: object) -> Any:
    value, kind = plain(given), column.type
    if value is None:
        return None
    if isinstance(value, bool):
        if kind is Type.BOOL:
            return value
    elif isinstance(value, int | float | Decimal):
        if kind in (Type.INT64, Type.DOUBLE, Type.DECIMAL):
            return _number(column, value)
        if kind is Type.TIMESTAMP:
            raise InvalidArgumentError(
                f"{excerpt(given)} has no unit, so it is not a TIMESTAMP; "
                "give a datetime or livegrid.Timestamp(nanos)"
            )
    elif isinstance(value, str):
        if kind is Type.TIMESTAMP:
            return Timestamp.parse(value).nanos
        if kind in (Type.STRING, Type.BYTES):
            encoded = utf8(value)
            return value if kind is Type.STRING else encoded
    elif isinstance(value, bytes):
        if kind is Type.BYTES:
            return value
    elif kind is Type.TIMESTAMP:
        return value.nanos
    raise InvalidArgumentError(
        f"{excerpt(given)} is of type {type(given).__name__}, not {column.type_name}"
    )


def utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise InvalidArgumentError(f"{excerpt(text)} cannot be written as UTF-8") from None


def check_finite(number: float | Decimal) -> None:
    if not (number.is_finite() if isinstance(number, Decimal) else math.isfinite(number)):
        raise InvalidArgumentError(f"{number} is not a finite number; None is NULL")


def _number(column: Column, number: int | float | Decimal) -> int | float:
    if not isinstance(number, int):
        check_finite(number)
    if column.type is Type.DOUBLE:
        nearest = number if isinstance(number, float) else float(Decimal(number))
        if math.isinf(nearest):
            raise _overflow(column, number)
        return nearest + 0.0  # A DOUBLE has no -0.0.
    if column.type is Type.INT64:
        whole = _unscaled(column, Decimal(number), digits=19, shown=number)
        if whole not in INT64:
            raise _overflow(column, number)
        return whole
    # Whoever writes 0.1 to a DECIMAL means those digits, and not the nearest binary fraction.
    exact = Decimal(repr(number) if isinstance(number, float) else number)
    return _unscaled(column, exact, digits=column.precision, shown=number)


def _unscaled(column: Column, number: Decimal, digits: int, shown: object) -> int:
    if not number:
        return 0
    if number.adjusted() + column.scale >= digits:
        raise _overflow(column, shown)
    scaled = EXACT.scaleb(number, column.scale)
    if (whole := int(scaled)) != scaled:
        raise InvalidArgumentError(
            f"{excerpt(shown)} has more decimal places than {column.type_name} holds"
        )
    return whole


def _from_numpy(time: np.datetime64) -> Timestamp | None:
    if np.isnat(time):
        return None
    unit, count = np.datetime_data(time.dtype)
    if unit in ("ps", "fs", "as"):
        raise InvalidArgumentError(f"{excerpt(time)} is finer than a TIMESTAMP's nanoseconds")
    if unit not in NANOS_IN:
        time, unit, count = np.datetime64(time, "s"), "s", 1
    # In Python's ints, because numpy's change of unit overflows in silence.
    return Timestamp(int(time.astype("i8")) * count * NANOS_IN[unit])


def _overflow(column: Column, number: object) -> OutOfRangeError:
    return OutOfRangeError(
        f"overflow: {excerpt(number)} is outside the range of {column.type_name}"
    )


def _no_type(value: object) -> InvalidArgumentError:
    return InvalidArgumentError(
        f"{excerpt(value)} is of type {type(value).__name__}, which no column holds"
    )
