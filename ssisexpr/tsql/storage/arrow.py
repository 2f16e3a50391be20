"""Arrow's columns and Python's values to the stored form, and back."""

from __future__ import annotations

import datetime as dt
import math
import uuid
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...dtypes import times
from ...dtypes.arrow import exact_arrow, from_arrow
from ...dtypes.python_times import python_values
from ...dtypes.times import DAY, UNIX_EPOCH, Column
from ...errors import RefusalError, UsageError, show
from .. import types
from ..physical import OFFSETS, from_units, to_units
from ..schema import Field
from ..types import MAX, Family, SqlType

_FIRST_OF_FOUR_BYTES = 0xF0
_UNIT_DIGITS = {"s": 0, "ms": 3, "us": 6, "ns": 7}
_OFFSET_BITS = np.uint64(OFFSETS.bit_length() - 1)


def type_of(arrow_type: pa.DataType, name: str) -> SqlType:
    """The type that holds every value of an Arrow type."""
    if pa.types.is_null(arrow_type):
        return types.NULL
    if pa.types.is_dictionary(arrow_type):
        return type_of(arrow_type.value_type, name)
    if pa.types.is_timestamp(arrow_type):
        kind = "datetimeoffset" if arrow_type.tz else "datetime2"
        return SqlType(kind, scale=_UNIT_DIGITS[arrow_type.unit])
    of = from_arrow(arrow_type)
    if of is None:
        message = f"the column {show(name)} is of the type {arrow_type}, which T-SQL lacks"
        raise RefusalError(message, code="unsupported-type")
    return SqlType.from_ssis(of)


def _chunks(column: Column) -> list[pa.Array]:
    return column.chunks if isinstance(column, pa.ChunkedArray) else [column]


def highest_byte(text: Column) -> int:
    """No byte of the texts is above this. It is found without decoding them."""
    buffers = [chunk.buffers()[2] for chunk in _chunks(text)]
    return max((int(np.frombuffer(each, np.uint8).max()) for each in buffers if each), default=0)


def _with_pairs_changed(text: Column, change: Callable[[str], str]) -> Column:
    if highest_byte(text) < _FIRST_OF_FOUR_BYTES:
        return text
    return pa.array([each and change(each) for each in text.to_pylist()], text.type)


def to_stored(column: Column, of: SqlType) -> Column:
    """A column whose `type_of` is `of`."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    match of.family:
        case Family.NULL:
            return column.cast(pa.int32())
        case Family.TEXT:
            is_plain = column.type in (pa.string(), pa.large_string())
            return _with_pairs_changed(
                column if is_plain else column.cast(pa.large_string()), to_units
            )
        case Family.GUID:
            return pa.array(
                [each and str(each).upper() for each in column.to_pylist()], pa.string()
            )
        case Family.TEMPORAL:
            return _ticks(column, of)
        case Family.FLOAT:
            return column.cast(pa.float32() if of.name == "real" else pa.float64())
        case Family.DECIMAL:
            return column.cast(pa.decimal128(of.precision, of.scale))
    return column


def _ticks(column: Column, of: SqlType) -> Column:
    if of.name == "time":
        return pc.divide(column.cast(pa.time64("ns")).cast(pa.int64()), 100)
    ticks = times.time_key(column)
    if of.name != "datetimeoffset":
        return ticks
    whole = ticks.fill_null(0).to_numpy().astype(np.uint64)
    minutes = times.time_offsets(column).fill_null(0).to_numpy() + OFFSETS // 2
    low, high = whole << _OFFSET_BITS | minutes.astype(np.uint64), whole >> (64 - _OFFSET_BITS)
    buffers = [ticks.is_valid().buffers()[1], pa.py_buffer(np.stack([low, high], axis=1))]
    return pa.Array.from_buffers(pa.decimal128(38, 0), len(ticks), buffers)


def from_stored(column: Column, of: SqlType) -> Column:
    """The Arrow form in which a data flow carries the type."""
    if of.family is Family.TEXT:
        return _with_pairs_changed(column, from_units)
    if of.family is Family.GUID:
        values = [each and uuid.UUID(each).bytes for each in column.to_pylist()]
        return pa.array(values, pa.binary(16)).cast(pa.uuid())
    if of.family is not Family.TEMPORAL:
        return column
    target = exact_arrow(of.to_ssis())
    if of.name == "datetimeoffset":
        return _zoned(pa.chunked_array(_chunks(column), column.type).combine_chunks(), of)
    if times.is_exact(target):
        return times.from_ticks(column, of.to_ssis())
    if of.name == "time":
        return pc.multiply(column, 100).cast(target)
    if of.name == "date":
        return pc.divide(pc.subtract(column, UNIX_EPOCH), DAY).cast(pa.int32()).cast(target)
    return pc.divide(pc.subtract(column, UNIX_EPOCH), 10).cast(target)


def _zoned(column: pa.Array, of: SqlType) -> pa.Array:
    halves = np.frombuffer(
        column.buffers()[1] or b"", np.uint64, 2 * len(column), 16 * column.offset
    )
    low, high = halves[::2], halves[1::2]
    ticks = (high << (64 - _OFFSET_BITS) | low >> _OFFSET_BITS).astype(np.int64)
    minutes = (low % OFFSETS).astype(np.int16) - OFFSETS // 2
    nulls = column.is_null().to_numpy(zero_copy_only=False)
    return times.from_ticks(
        pa.array(ticks, mask=nulls), of.to_ssis(), pa.array(minutes, mask=nulls)
    )


def public_table(stored: pa.Table, fields: Sequence[Field]) -> pa.Table:
    columns = [from_stored(c, field.type) for c, field in zip(stored.columns, fields, strict=True)]
    return pa.table(columns, names=[field.name for field in fields])


def stored_value(value: Any) -> tuple[Any, SqlType]:
    """A parameter's value in the stored form, and the type that it is sent as."""
    match value:
        case None:
            return None, types.NULL
        case bool():
            return value, types.BIT
        case int() if -(2**63) <= value < 2**63:
            return value, types.INT if -(2**31) <= value < 2**31 else types.BIGINT
        case float() if math.isfinite(value):
            return float(value), types.FLOAT
        case str():
            units = to_units(value)
            return units, types.nvarchar(4000 if len(units) <= 4000 else MAX)
        case bytes() | bytearray():
            return bytes(value), SqlType("varbinary", 8000 if len(value) <= 8000 else MAX)
        case uuid.UUID():
            return str(value).upper(), types.GUID
        case int() | Decimal() if (number := Decimal(value)).is_finite():
            scale = max(-int(number.as_tuple().exponent), 0)
            if (precision := max(number.adjusted() + 1, 0) + scale) <= 38:
                return number, types.decimal(precision or 1, scale)
        case dt.date() | dt.time():
            return _stored_time(value)
        case np.generic():
            return stored_value(value.item())
    raise UsageError(f"T-SQL has no value for {show(value)}", code="parameter")


def _stored_time(value: dt.date | dt.time) -> tuple[int, SqlType]:
    if not isinstance(value, dt.datetime | dt.time):
        return (value.toordinal() - 1) * DAY, types.DATE
    seventh = getattr(value, "nanosecond", 0) // 100
    seconds = (value.hour * 60 + value.minute) * 60 + value.second
    ticks = seconds * times.SECOND + value.microsecond * 10 + seventh
    if isinstance(value, dt.time):
        return ticks, SqlType("time", scale=7)
    ticks += (value.toordinal() - 1) * DAY
    if (offset := value.utcoffset()) is None:
        return ticks, types.DATETIME2
    minutes = offset // dt.timedelta(minutes=1)
    return (ticks - minutes * times.MINUTE) * OFFSETS + minutes + OFFSETS // 2, types.DATETIMEOFFSET


def python_value(stored: Any, of: SqlType) -> Any:
    if stored is None or of.family not in (Family.TEMPORAL, Family.TEXT, Family.GUID):
        return stored
    column = (
        pa.array([Decimal(stored)], pa.decimal128(38, 0))
        if of.name == "datetimeoffset"
        else pa.array([stored])
    )
    return python_values(from_stored(column, of))[0]
