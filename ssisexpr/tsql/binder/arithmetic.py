"""The arithmetic and bitwise operators, and joining text."""

from __future__ import annotations

from dataclasses import replace

from ...errors import Error, SqlError
from .. import types
from ..functions.numbers import wide_arithmetic
from ..functions.times import DAY_ZERO
from ..physical import cast, failure, quote
from ..types import MAX, Family, SqlType
from . import ticks
from .casts import collated, common_type, convert, digits_of
from .conversion import Conversion
from .to_number import within_money
from .values import NULL, TypedSql, integer, let

_NAMES = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "%": "modulo"}
_BITWISE = {"&": "({} & {})", "|": "({} | {})", "^": "xor({}, {})"}


def _invalid(operator: str, *operands: TypedSql) -> Error:
    listed = " and ".join(str(operand.type) for operand in operands)
    name = _NAMES.get(operator, f"'{operator}'")
    return SqlError(402 if operands[1:] else 8117, f"The {name} operator does not take {listed}.")


def unary(operator: str, operand: TypedSql) -> TypedSql:
    if operand.is_null:
        operand = convert(operand, types.INT)
    of, x = operand.type, operand.sql
    if operator == "+":
        return replace(operand, column=None)
    if operator == "~":
        if of.family not in (Family.BIT, Family.INTEGER):
            raise _invalid(operator, operand)
        return TypedSql(f"(NOT {x})" if of.family is Family.BIT else f"(~{x})", of)
    if isinstance(operand.written, int):
        return integer(-operand.written)
    if of.family not in types.NUMBERS or of.family is Family.BIT:
        raise _invalid(operator, operand)
    if of.name == "tinyint":
        of, x = types.SMALLINT, cast(x, types.SMALLINT)
    return TypedSql(f"(- {x})", of, operand.nullable or not x.startswith("CAST('"))


def binary(operator: str, left: TypedSql, right: TypedSql) -> TypedSql:
    if left.is_null or right.is_null:
        other = (right if left.is_null else left).type
        joins = operator == "+" and other.family in (Family.TEXT, Family.BINARY)
        null = convert(NULL, other.varying(1) if joins else types.INT)
        left, right = (null if value.is_null else value for value in (left, right))
    highest = max(left.type, right.type, key=lambda of: of.rank)
    family = highest.family
    if operator in _BITWISE:
        return _bitwise(operator, left, right, highest)
    if family in (Family.TEXT, Family.BINARY):
        if operator != "+" or left.family is not right.family or highest.is_legacy:
            raise _invalid(operator, left, right)
        return joined([left, right])
    if family is Family.TEMPORAL:
        return _days(operator, left, right, highest)
    if family not in types.NUMBERS or family is Family.BIT:
        raise _invalid(operator, left, right)
    if family in (Family.DECIMAL, Family.MONEY):
        left, right = (v if v.family in types.EXACT else convert(v, highest) for v in (left, right))
        return _exact(operator, left, right, highest)
    if family is Family.FLOAT and operator == "%":
        raise _invalid(operator, left, right)
    a, b = convert(left, highest).sql, convert(right, highest).sql
    sign = "//" if operator == "/" and family is Family.INTEGER else operator
    return TypedSql(f"({a} {sign} {b})", highest)


def joined(parts: list[TypedSql]) -> TypedSql:
    """Texts or bytes end to end. Unless one is (max), the whole is cut at 8,000 bytes."""
    of = collated(max((part.type.varying() for part in parts), key=lambda t: t.rank), parts)
    lengths = [part.type.length for part in parts]
    sql = f"({' || '.join(part.sql for part in parts)})"
    nullable = any(part.nullable for part in parts)
    whole = TypedSql(sql, replace(of, length=MAX), nullable)
    if MAX in lengths:
        return whole
    result = of.varying(sum(lengths))
    return convert(whole, result) if sum(lengths) > of.longest else TypedSql(sql, result, nullable)


def _bitwise(operator: str, left: TypedSql, right: TypedSql, of: SqlType) -> TypedSql:
    if of.family not in (Family.BIT, Family.INTEGER):
        raise _invalid(operator, left, right)
    width = types.INT if of.family is Family.BIT else of
    a, b = (convert(convert(value, of), width).sql for value in (left, right))
    return convert(TypedSql(_BITWISE[operator].format(a, b), width), of)


def _days(operator: str, left: TypedSql, right: TypedSql, of: SqlType) -> TypedSql:
    """A datetime is a number of days from 1900, to which another can be added."""
    others = [
        v.type for v in (left, right) if v.family is Family.TEMPORAL and not v.type.is_datetime
    ]
    if others or operator not in "+-":
        if others and {left.family, right.family} & types.NUMBERS:
            raise Conversion(types.INT, others[0]).forbidden()
        raise _invalid(operator, left, right)
    a, b = (ticks.precise(convert(value, of).sql, of) for value in (left, right))
    total = ticks.rounded(f"({a} {operator} ({b} - {DAY_ZERO}))", of)
    overflow = failure(8115, f"Arithmetic overflow error converting to data type {of}.")
    return TypedSql(ticks.within_range(total, of, overflow), of)


def _decimal_result(operator: str, left: TypedSql, right: TypedSql) -> tuple[int, int]:
    """The precision and scale that SQL Server's reference gives."""
    (p1, s1), (p2, s2) = digits_of(left), digits_of(right)
    if operator in "+-":
        whole, scale = max(p1 - s1, p2 - s2), max(s1, s2)
        return min(whole + scale + 1, 38), min(scale, 38 - whole)
    if operator == "%":
        return min(min(p1 - s1, p2 - s2) + max(s1, s2), 38), max(s1, s2)
    scale = s1 + s2 if operator == "*" else max(6, s1 + p2 + 1)
    precision = p1 + p2 + 1 if operator == "*" else p1 - s1 + s2 + scale
    if precision <= 38:
        return precision, scale
    return 38, max(min(scale, 38 - (precision - scale)), min(scale, 6))


def _exact(operator: str, left: TypedSql, right: TypedSql, highest: SqlType) -> TypedSql:
    if highest.family is Family.MONEY:
        result = common_type([left, right])
        sql = exact_operation(operator, left, right, result)
        if operator in "+-*" and result.name == "smallmoney":
            sql = within_money(Conversion(result, result), sql)
        return TypedSql(sql, result)
    precision, scale = _decimal_result(operator, left, right)
    result = replace(highest, precision=precision, scale=scale)
    return TypedSql(exact_operation(operator, left, right, result), result)


def exact_operation(operator: str, left: TypedSql, right: TypedSql, result: SqlType) -> str:
    """The exact result, rounded to `result`, or cut if it is a quotient.

    DuckDB computes it if every step fits in 38 digits, and Python on the rows where one does not.
    """
    (p1, s1), (p2, s2) = digits_of(left), digits_of(right)
    a, b = (convert(v, types.INT).sql if v.family is Family.BIT else v.sql for v in (left, right))
    shift = result.scale + s2 - s1
    scale = s1 + s2 if operator == "*" else max(s1, s2)
    needed = {"*": p1 + p2, "/": max(p1 + s1, p2 + s2, p1 + shift)}.get(
        operator, max(p1 - s1, p2 - s2) + scale + 1
    )

    def quickly(a: str, b: str) -> str:
        if operator == "/":
            quotient = f"({_unscaled(a, s1)} * {10**shift}) // {_unscaled(b, s2)}"
            unit = f"CAST('1e-{result.scale}' AS DECIMAL(38,{result.scale}))"
            return cast(f"CAST({quotient} AS DECIMAL(38,0)) * {unit}", result)
        width = 18 if needed <= 18 else 38
        a_scale, b_scale = (s1, s2) if operator == "*" else (scale, scale)
        a, b = (
            f"CAST({a} AS DECIMAL({width},{a_scale}))",
            f"CAST({b} AS DECIMAL({width},{b_scale}))",
        )
        return cast(f"{a} {operator} {b}", result)

    def slowly(a: str, b: str) -> str:
        texts = f"CAST({a} AS VARCHAR)", f"CAST({b} AS VARCHAR)"
        return cast(wide_arithmetic(quote(operator), *texts, quote(str(result))), result)

    if max(scale, result.scale) > 37 or (operator == "/" and not 0 <= shift < 38):
        return slowly(a, b)
    if needed <= 38:
        return quickly(a, b)
    return let(lambda a, b: f"coalesce(TRY({quickly(a, b)}), {slowly(a, b)})", a, b)


def _unscaled(x: str, scale: int) -> str:
    scaled = f"CAST({x} AS DECIMAL(38,{scale})) * CAST({10**scale} AS DECIMAL(38,0))"
    return f"CAST({scaled if scale else x} AS HUGEINT)"
