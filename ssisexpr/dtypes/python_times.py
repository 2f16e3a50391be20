"""Python's times to Arrow and back, with their offsets and any seventh digit."""

import datetime as dt
from typing import Any

import pyarrow as pa

from ..errors import RefusalError
from .seven_digits import with_seventh_digit
from .times import Column, from_ticks
from .types import SsisType, T

_MICROSECOND, _MINUTE = dt.timedelta(microseconds=1), dt.timedelta(minutes=1)


def python_values(column: Column) -> list[Any]:
    """As `to_pylist`, but times in nanoseconds keep their seventh digit, and need no pandas."""
    kind = column.type
    if getattr(kind, "unit", None) != "ns" or pa.types.is_duration(kind):
        return list(column.to_pylist())
    counts = column.cast(pa.int64()).to_pylist()
    coarse = pa.time64("us") if pa.types.is_time(kind) else pa.timestamp("us", kind.tz)
    moments = pa.array([count and count // 1000 for count in counts], pa.int64()).view(coarse)
    digits = [(count or 0) // 100 % 10 for count in counts]
    return list(map(with_seventh_digit, moments.to_pylist(), digits))


def from_python(moments: list[Any]) -> pa.Array:
    """Times of day in nanoseconds, or datetimes as exact times. Not all of them are None."""
    first = next(moment for moment in moments if moment is not None)
    pairs = [(None, None) if moment is None else _ticks_and_offset(moment) for moment in moments]
    ticks, offsets = zip(*pairs, strict=True)
    if isinstance(first, dt.time):
        return pa.array([count and count * 100 for count in ticks], pa.time64("ns"))
    widest = SsisType(T.DBTIMESTAMP2 if first.tzinfo is None else T.DBTIMESTAMPOFFSET, scale=7)
    return from_ticks(pa.array(ticks, pa.int64()), widest, pa.array(offsets, pa.int16()))


def _ticks_and_offset(moment: dt.datetime | dt.time) -> tuple[int, int]:
    is_clock = isinstance(moment, dt.time)
    digit, past_it = divmod(getattr(moment, "nanosecond", 0), 100)
    shift = moment.utcoffset() or dt.timedelta()
    days = moment.toordinal() - 1 if isinstance(moment, dt.datetime) else 0
    seconds = (moment.hour * 60 + moment.minute) * 60 + moment.second
    since_start = dt.timedelta(days, seconds, moment.microsecond) - shift
    is_odd_offset = shift % _MINUTE or abs(shift) > dt.timedelta(hours=0 if is_clock else 14)
    is_in_range = dt.timedelta() <= since_start <= dt.datetime.max - dt.datetime.min
    if past_it or is_odd_offset or not is_in_range:
        raise RefusalError(f"SSIS cannot represent the time {moment}", code="misfit")
    return since_start // _MICROSECOND * 10 + digit, shift // _MINUTE


def is_read_from_datetime(value: object) -> bool:
    """Whether a time has a fraction such as .003 or .937, which in SQL Server's `datetime` stands
    for a multiple of 1/300 second. Sent as a `datetime2`, it would not equal its own column."""
    if type(value) is not dt.datetime or value.tzinfo or value.year < 1753:
        return False
    return value.microsecond % 10_000 in (3_000, 7_000)
