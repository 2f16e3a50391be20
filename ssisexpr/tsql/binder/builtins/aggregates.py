"""Aggregates and window functions."""

from __future__ import annotations

from dataclasses import replace
from typing import Protocol

from ....errors import Error, SqlError
from ... import types
from ...physical import cast, failure
from ...problems import unsupported
from ...types import MAX, Family
from ..arithmetic import exact_operation
from ..casts import as_text, convert
from ..comparing import key, text_type
from ..values import TypedSql, let
from .declaration import AGGREGATES, ANY, COUNT, FLOAT, NUMBER, TEXT, WINDOWS, function


class Over(Protocol):
    """Computes one of DuckDB's aggregates over the group or the window, and gives its value."""

    distinct: bool

    def __call__(self, name: str, *arguments: str) -> str: ...


def _invalid(value: TypedSql) -> Error:
    name = "NULL" if value.is_null else value.type
    return SqlError(8117, f"Operand data type {name} is invalid for an aggregate.")


def _ADDEND(value: TypedSql) -> TypedSql:
    if value.family not in types.NUMBERS or value.family is Family.BIT:
        raise _invalid(value)
    return NUMBER(value)


def _counted(over: Over, value: TypedSql | None) -> str:
    if value is None:
        return over("count", "*")
    if value.is_null or value.type.is_legacy:
        raise _invalid(value)
    return over("count", key(value) if over.distinct else value.sql)


@function("COUNT", ANY, among=AGGREGATES)
def count(over: Over, value: TypedSql | None = None) -> TypedSql:
    return TypedSql(cast(_counted(over, value), types.INT), types.INT)


@function("COUNT_BIG", ANY, among=AGGREGATES)
def count_big(over: Over, value: TypedSql | None = None) -> TypedSql:
    return TypedSql(_counted(over, value), types.BIGINT)


@function("SUM", _ADDEND, among=AGGREGATES)
def sum_(over: Over, value: TypedSql) -> TypedSql:
    of = replace(value.type, precision=38) if value.family is Family.DECIMAL else value.type
    return TypedSql(cast(over("sum", value.sql), of), of)


@function("AVG", _ADDEND, among=AGGREGATES)
def avg(over: Over, value: TypedSql) -> TypedSql:
    """The sum, which may overflow, divided by the count as `/` divides."""
    total, rows = (
        sum_(over, value),
        TypedSql(f"nullif({over('count', value.sql)}, 0)", types.BIGINT),
    )
    of = total.type
    if of.family in (Family.INTEGER, Family.FLOAT):
        sign = "//" if of.family is Family.INTEGER else "/"
        return TypedSql(cast(f"{total.sql} {sign} {rows.sql}", of), of)
    of = replace(of, scale=max(of.scale, 6)) if of.family is Family.DECIMAL else of
    return TypedSql(exact_operation("/", total, rows, of), of)


def _extreme(name: str, over: Over, value: TypedSql) -> TypedSql:
    if value.is_null or value.family is Family.BIT:
        raise _invalid(value)
    order = key(value, ordered=True)
    sql = over(name, value.sql) if order == value.sql else over(f"arg_{name}", value.sql, order)
    return TypedSql(sql, value.type)


@function("MIN", ANY, among=AGGREGATES)
def min_(over: Over, value: TypedSql) -> TypedSql:
    return _extreme("min", over, value)


@function("MAX", ANY, among=AGGREGATES)
def max_(over: Over, value: TypedSql) -> TypedSql:
    return _extreme("max", over, value)


def _declare_statistic(name: str, own: str) -> None:
    def statistic(over: Over, value: TypedSql) -> TypedSql:
        return TypedSql(over(own, FLOAT(value).sql), types.FLOAT)

    function(name, _ADDEND, among=AGGREGATES)(statistic)


for _names in ("STDEV stddev_samp", "STDEVP stddev_pop", "VAR var_samp", "VARP var_pop"):
    _declare_statistic(*_names.split())


@function("STRING_AGG", ANY, among=AGGREGATES)
def string_agg(over: Over, value: TypedSql, separator: TypedSql) -> TypedSql:
    if separator.column:
        raise SqlError(8733, "The separator of STRING_AGG must be a constant or a variable.")
    text = as_text(value, types.nvarchar(1))
    of = text_type([text])
    sql = over("string_agg", text.sql, f"coalesce({TEXT(separator).sql}, '')")
    if text.type.length == MAX:
        return TypedSql(sql, of)
    too_long = failure(9829, "STRING_AGG aggregation result exceeded the limit of 8000 bytes.")
    checked = let(
        lambda x: f"CASE WHEN length({x}) > {of.longest} THEN {too_long} ELSE {x} END", sql
    )
    return TypedSql(checked, of.varying(of.longest))


def _declare_ranking(name: str, of: types.SqlType) -> None:
    function(name, among=WINDOWS)(lambda over: TypedSql(over(name.lower()), of))


for _name in ("ROW_NUMBER", "RANK", "DENSE_RANK"):
    _declare_ranking(_name, types.BIGINT)
for _name in ("PERCENT_RANK", "CUME_DIST"):
    _declare_ranking(_name, types.FLOAT)


@function("NTILE", COUNT, among=WINDOWS)
def ntile(over: Over, tiles: TypedSql) -> TypedSql:
    invalid = failure(4116, "The function 'ntile' takes only a positive number.")
    checked = let(lambda n: f"CASE WHEN {n} > 0 THEN {n} ELSE {invalid} END", tiles.sql)
    return TypedSql(over("ntile", checked), types.BIGINT)


def _shifted(
    name: str, over: Over, value: TypedSql, rows: TypedSql | None, absent: TypedSql | None
) -> TypedSql:
    invalid = failure(8730, "The offset of LAG and LEAD cannot be negative.")
    offset = rows.sql if rows else "1"
    if rows and not (isinstance(rows.written, int) and rows.written >= 0):
        offset = let(lambda n: f"CASE WHEN {n} < 0 THEN {invalid} ELSE {n} END", offset)
    default = [convert(absent, value.type).sql] if absent else []
    return TypedSql(over(name, value.sql, offset, *default), value.type)


@function("LAG", ANY, COUNT, ANY, among=WINDOWS)
def lag(
    over: Over, value: TypedSql, rows: TypedSql | None = None, absent: TypedSql | None = None
) -> TypedSql:
    return _shifted("lag", over, value, rows, absent)


@function("LEAD", ANY, COUNT, ANY, among=WINDOWS)
def lead(
    over: Over, value: TypedSql, rows: TypedSql | None = None, absent: TypedSql | None = None
) -> TypedSql:
    return _shifted("lead", over, value, rows, absent)


@function("FIRST_VALUE", ANY, among=WINDOWS)
def first_value(over: Over, value: TypedSql) -> TypedSql:
    return TypedSql(over("first_value", value.sql), value.type)


@function("LAST_VALUE", ANY, among=WINDOWS)
def last_value(over: Over, value: TypedSql) -> TypedSql:
    return TypedSql(over("last_value", value.sql), value.type)


def _percentile(name: str, over: Over, fraction: TypedSql, value: TypedSql | None) -> TypedSql:
    assert value  # which the binder takes from WITHIN GROUP
    if value.family not in types.NUMBERS:
        raise unsupported(f"a percentile of {value.type}")
    return TypedSql(over(name, value.sql, fraction.sql), value.type)


@function("PERCENTILE_CONT", FLOAT, among=WINDOWS)
def percentile_cont(over: Over, fraction: TypedSql, value: TypedSql | None = None) -> TypedSql:
    return _percentile("quantile_cont", over, fraction, value)


@function("PERCENTILE_DISC", FLOAT, ANY, among=WINDOWS)
def percentile_disc(over: Over, fraction: TypedSql, value: TypedSql | None = None) -> TypedSql:
    return _percentile("quantile_disc", over, fraction, value)
