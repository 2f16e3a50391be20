"""The values that pyodbc would cut or refuse, read from the bytes that Microsoft's driver gives."""

import datetime as dt
import struct
from collections.abc import Callable
from typing import Any

from ..exact import moment_of, time_of

_FIRST_DAY = dt.datetime(1900, 1, 1)


def _timestamp(raw: bytes) -> Any:
    if len(raw) == 4:  # smalldatetime
        days, minutes = struct.unpack("<HH", raw)
        return _FIRST_DAY + dt.timedelta(days, minutes=minutes)
    if len(raw) == 8:  # datetime, which counts 300 to a second
        days, ticks = struct.unpack("<iI", raw)
        return _FIRST_DAY + dt.timedelta(days, milliseconds=round(ticks * 10 / 3))
    return moment_of(_timestamp_text(raw))


def _timestamp_text(raw: bytes) -> str:
    """Of a SQL_TIMESTAMP_STRUCT, whose fraction is in nanoseconds."""
    return "{:04}-{:02}-{:02} {:02}:{:02}:{:02}.{:09}".format(*struct.unpack_from("<h5HI", raw))


def _timestamp_offset(raw: bytes) -> Any:
    hours, minutes = struct.unpack_from("<hh", raw, 16)
    sign = "-" if hours < 0 or minutes < 0 else "+"
    return moment_of(f"{_timestamp_text(raw)}{sign}{abs(hours):02}:{abs(minutes):02}")


def _time(raw: bytes) -> Any:
    """Of a SQL_SS_TIME2_STRUCT."""
    return time_of("{:02}:{:02}:{:02}.{:09}".format(*struct.unpack("<3H2xI", raw)))


def _or_null(read: Callable[[bytes], Any]) -> Callable[[bytes | None], Any]:
    return lambda raw: None if raw is None else read(raw)


CONVERTERS = {
    93: _or_null(_timestamp),  # SQL_TYPE_TIMESTAMP
    -151: _or_null(bytes),  # SQL_SS_UDT: geography, geometry and hierarchyid
    -154: _or_null(_time),  # SQL_SS_TIME2
    -155: _or_null(_timestamp_offset),  # SQL_SS_TIMESTAMPOFFSET
}
