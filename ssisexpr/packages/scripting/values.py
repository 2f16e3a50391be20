"""Single values to and from a script: the name of a .NET type, and a payload."""

from __future__ import annotations

import datetime as dt
import math
from collections.abc import Sequence
from decimal import Decimal
from typing import Any
from uuid import UUID

from ...dtypes import SsisType
from ...dtypes.seven_digits import with_seventh_digit
from ...dtypes.times import DAY
from ...dtypes.types import DATES, DECIMALS, STRINGS, T
from ...errors import UnsupportedError, show

DOT_NET_TYPES = {
    T.BOOL: "Boolean",
    T.I1: "SByte",
    T.I2: "Int16",
    T.I4: "Int32",
    T.I8: "Int64",
    T.UI1: "Byte",
    T.UI2: "UInt16",
    T.UI4: "UInt32",
    T.UI8: "UInt64",
    T.R4: "Single",
    T.R8: "Double",
    **dict.fromkeys(STRINGS, "String"),
    **dict.fromkeys(DECIMALS, "Decimal"),
    **dict.fromkeys(DATES, "DateTime"),
}
_BY_CLASS = {bool: "Boolean", float: "Double", str: "String", bytes: "Byte[]"}
_WHOLE = ("SByte", "Int16", "Int32", "Int64", "Byte", "UInt16", "UInt32", "UInt64", "Char")
_PLAIN = {"Boolean": bool, "Single": float, "Double": float, "Byte[]": bytes, "DBNull": type(None)}
_MICROSECOND, _MINUTE = dt.timedelta(microseconds=1), dt.timedelta(minutes=1)


def ticks_of(moment: dt.date | dt.time) -> int:
    """By its own clock."""
    if isinstance(moment, dt.time):
        whole = dt.datetime.combine(dt.date.min, moment)
    else:
        whole = (
            moment if isinstance(moment, dt.datetime) else dt.datetime.combine(moment, dt.time())
        )
    since = whole.replace(tzinfo=None) - dt.datetime.min
    return since // _MICROSECOND * 10 + int(getattr(moment, "nanosecond", 0)) // 100


def pack(value: Any, of: SsisType | None = None) -> list[Any]:
    """With no type, a whole number is an Int32 if it fits one."""
    if value is None:
        return ["DBNull", None]
    if isinstance(value, dt.datetime) and (offset := value.utcoffset()) is not None:
        return ["DateTimeOffset", [ticks_of(value), offset // _MINUTE]]
    if isinstance(value, dt.date | dt.time):
        return ["TimeSpan" if isinstance(value, dt.time) else "DateTime", ticks_of(value)]
    if isinstance(value, Decimal | UUID):
        return ["Guid", str(value)] if isinstance(value, UUID) else ["Decimal", f"{value:f}"]
    if type(value) is int and -(2**63) <= value < 2**64:
        implied = "Int32" if -(2**31) <= value < 2**31 else "Int64" if value < 2**63 else "UInt64"
        return [DOT_NET_TYPES[of.id] if of else implied, str(value)]
    if type(value) in _BY_CLASS:
        return [DOT_NET_TYPES.get(of.id, "") if of else _BY_CLASS[type(value)], value]
    raise UnsupportedError(f"its script cannot be given {show(value)}")


def unpack(packed: Sequence[Any]) -> Any:
    """What is malformed raises one of the errors that a job takes for that."""
    name, payload = packed
    if name in _PLAIN and type(payload) is _PLAIN[name]:
        return payload
    if name == "String":
        return payload.decode()
    if name in _WHOLE:
        return int(payload)
    if name == "Guid":
        return UUID(payload)
    if name == "Decimal" and len(payload) < 40 and math.isfinite(number := Decimal(payload)):
        return number
    if name == "TimeSpan" and not 0 <= payload < DAY:
        raise UnsupportedError("its script gives a TimeSpan that is not a time of day")
    ticks, minutes = payload if name == "DateTimeOffset" else (payload, None)
    zone = None if minutes is None else dt.timezone(minutes * _MINUTE)
    moment = (dt.datetime.min + ticks // 10 * _MICROSECOND).replace(tzinfo=zone)
    if name == "TimeSpan":
        return with_seventh_digit(moment.time(), ticks % 10)
    return with_seventh_digit(moment, ticks % 10)
