"""Functions that build a date or a time from its parts, or give it an offset."""

from __future__ import annotations

from dataclasses import replace

from ....dtypes.times import MINUTE, SECOND
from ....errors import SqlError
from ... import types
from ...physical import failure
from ...types import Family, SqlType
from .. import ticks
from ..casts import convert
from ..values import TypedSql, let
from .dates import MOMENT, datepart
from .declaration import ANY, INT, function


def _from_parts(
    of: SqlType, date: tuple[TypedSql, ...], clock: tuple[TypedSql, ...], digits: int
) -> TypedSql:
    """`clock` is the hour, minute, second and a fraction of that many digits, or some of those."""
    invalid = failure(289, f"Cannot construct data type {of.name}: an argument is not valid.")
    units = (60 * MINUTE, 24), (MINUTE, 60), (SECOND, 60), (10 ** (7 - digits), 10**digits)

    def built(*parts: str) -> str:
        terms, tests = ["0"], ["true"]
        if date:
            midnight = f"CAST(TRY(make_date({', '.join(parts[:3])})) AS TIMESTAMP)"
            terms.append(ticks.from_timestamp(midnight))
            tests.append(f"{parts[0]} BETWEEN 1 AND 9999 AND {midnight} IS NOT NULL")
        for part, (unit, count) in zip(parts[len(date) :], units, strict=False):
            terms.append(f"CAST({part} AS BIGINT) * {unit}")
            tests.append(f"{part} BETWEEN 0 AND {count - 1}")
        total = f"({' + '.join(terms)})"
        if of.is_datetime:
            total = ticks.within_range(ticks.rounded(total, of), of, invalid)
        is_null = " OR ".join(f"{part} IS NULL" for part in parts)
        is_valid = " AND ".join(tests)
        return f"CASE WHEN {is_null} THEN NULL WHEN {is_valid} THEN {total} ELSE {invalid} END"

    return TypedSql(let(built, *(value.sql for value in (*date, *clock))), of)


def _scaled(of: SqlType, precision: TypedSql) -> SqlType:
    if not isinstance(precision.written, int) or not 0 <= precision.written <= 7:
        raise SqlError(10760, "The scale must be an integer constant from 0 to 7.")
    return replace(of, scale=precision.written)


@function("DATEFROMPARTS", INT)
def datefromparts(year: TypedSql, month: TypedSql, day: TypedSql) -> TypedSql:
    return _from_parts(types.DATE, (year, month, day), (), 0)


@function("DATETIMEFROMPARTS", INT)
def datetimefromparts(
    y: TypedSql, m: TypedSql, d: TypedSql, h: TypedSql, n: TypedSql, s: TypedSql, ms: TypedSql
) -> TypedSql:
    return _from_parts(types.DATETIME, (y, m, d), (h, n, s, ms), 3)


@function("DATETIME2FROMPARTS", INT)
def datetime2fromparts(
    y: TypedSql,
    m: TypedSql,
    d: TypedSql,
    h: TypedSql,
    n: TypedSql,
    s: TypedSql,
    fraction: TypedSql,
    precision: TypedSql,
) -> TypedSql:
    of = _scaled(types.DATETIME2, precision)
    return _from_parts(of, (y, m, d), (h, n, s, fraction), of.scale)


@function("TIMEFROMPARTS", INT)
def timefromparts(
    h: TypedSql, n: TypedSql, s: TypedSql, fraction: TypedSql, precision: TypedSql
) -> TypedSql:
    of = _scaled(SqlType("time"), precision)
    return _from_parts(of, (), (h, n, s, fraction), of.scale)


def _offset(zone: TypedSql) -> str:
    """Minutes, from a number or from text such as '-05:00'."""
    if zone.family is Family.TEXT:
        noon = TypedSql(f"('2000-01-01 12:00 ' || {zone.sql})", types.varchar(types.MAX))
        return datepart("tzoffset", MOMENT(noon)).sql
    invalid = failure(9812, "The timezone provided to a built-in function is invalid.")
    return let(lambda m: f"CASE WHEN abs({m}) > 840 THEN {invalid} ELSE {m} END", INT(zone).sql)


def _with_offset(moment: TypedSql) -> TypedSql:
    scale = moment.type.scale if moment.family is Family.TEMPORAL else 7
    return convert(moment, replace(types.DATETIMEOFFSET, scale=scale))


@function("TODATETIMEOFFSET", _with_offset, ANY)
def todatetimeoffset(moment: TypedSql, zone: TypedSql) -> TypedSql:
    return TypedSql(ticks.zoned(ticks.local(moment.sql, moment.type), _offset(zone)), moment.type)


@function("SWITCHOFFSET", _with_offset, ANY)
def switchoffset(moment: TypedSql, zone: TypedSql) -> TypedSql:
    def switched(x: str, minutes: str) -> str:
        clock = f"({ticks.instant(x, moment.type)} + CAST({minutes} AS BIGINT) * {MINUTE})"
        return ticks.zoned(clock, minutes)

    return TypedSql(let(switched, moment.sql, _offset(zone)), moment.type)
