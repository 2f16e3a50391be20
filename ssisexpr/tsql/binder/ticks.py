"""SQL for the stored form of dates and times."""

from __future__ import annotations

from ...dtypes.times import DAY, END_OF_TIME, MINUTE, SECOND, UNIX_EPOCH
from ..functions.times import DAY_ZERO, MILLISECOND, RANGES
from ..physical import OFFSETS
from ..types import SqlType
from .values import let


def offset_minutes(x: str, of: SqlType) -> str:
    if of.name != "datetimeoffset":
        return "0"
    return f"CAST({x} % {OFFSETS} - {OFFSETS // 2} AS BIGINT)"


def instant(x: str, of: SqlType) -> str:
    """Ticks since the year 1, in UTC if there is an offset. A time is on 1 January 1900."""
    if of.name == "datetimeoffset":
        return f"CAST({x} // {OFFSETS} AS BIGINT)"
    return f"({x} + {DAY_ZERO})" if of.name == "time" else x


def local(x: str, of: SqlType) -> str:
    """Ticks since the year 1, by the value's own clock."""
    if of.name != "datetimeoffset":
        return instant(x, of)
    return let(lambda v: f"({instant(v, of)} + {offset_minutes(v, of)} * {MINUTE})", x)


def precise(x: str, of: SqlType) -> str:
    """Like `local`, but a datetime's .003 is the third of a hundredth that it stands for."""
    if of.name != "datetime":
        return local(x, of)
    return let(lambda t: f"({t} - {t} % {SECOND} + ({_thirds(t)} * 100000 + 1) // 3)", x)


def _thirds(ticks: str) -> str:
    return f"(({ticks} % {SECOND} * 3 + 50000) // 100000)"


def zoned(local_ticks: str, minutes: str) -> str:
    return let(
        lambda m, t: f"(CAST({t} - {m} * {MINUTE} AS HUGEINT) * {OFFSETS} + {m} + {OFFSETS // 2})",
        f"CAST({minutes} AS BIGINT)",
        local_ticks,
    )


def timestamp(ticks: str) -> str:
    return f"make_timestamp({ticks} // 10 - {UNIX_EPOCH // 10})"


def from_timestamp(moment: str) -> str:
    return f"(epoch_us({moment}) * 10 + {UNIX_EPOCH})"


def rounded(ticks: str, target: SqlType) -> str:
    """Ticks since the year 1, to the nearest that `target` holds. A date is cut."""
    if target.name == "date":
        return f"({ticks} // {DAY} * {DAY})"
    if target.is_datetime:
        ticks = let(
            lambda t: f"({t} - {t} % {SECOND} + ({_thirds(t)} * 10 + 1) // 3 * {MILLISECOND})",
            ticks,
        )
    unit = MINUTE if target.name == "smalldatetime" else 10 ** (7 - target.scale)
    if unit == 1 or target.name == "datetime":
        return ticks
    return f"(({ticks} + {unit // 2}) // {unit} * {unit})"


def within_range(ticks: str, target: SqlType, otherwise: str) -> str:
    low, high = RANGES.get(target.name, (0, END_OF_TIME - 1))
    return let(
        lambda t: f"CASE WHEN {t} NOT BETWEEN {low} AND {high} THEN {otherwise} ELSE {t} END", ticks
    )
