"""Mathematical functions."""

from __future__ import annotations

from dataclasses import replace

from ... import types
from ...functions.numbers import is_number, round_exact, round_float
from ...physical import cast, failure, quote
from ...problems import unsupported
from ...types import Family
from ..casts import as_text, convert, finite
from ..to_number import is_clear_of_half
from ..values import TypedSql, let
from .declaration import ANY, FLOAT, INT, NUMBER, function

_INVALID = failure(3623, "An invalid floating point operation occurred.")
# Functions of one float: DuckDB's name, and where they are undefined.
_OF_FLOATS = {
    "SQRT": ("sqrt", "{} < 0"),
    "LOG10": ("log10", "{} <= 0"),
    "EXP": ("exp", ""),
    "SIN": ("sin", ""),
    "COS": ("cos", ""),
    "TAN": ("tan", ""),
    "COT": ("cot", "{} = 0"),
    "ASIN": ("asin", "abs({}) > 1"),
    "ACOS": ("acos", "abs({}) > 1"),
    "ATAN": ("atan", ""),
}


def _of_float(name: str, undefined: str, number: TypedSql) -> TypedSql:
    def guarded(x: str) -> str:
        return f"CASE WHEN {undefined.format(x)} THEN {_INVALID} ELSE {name}({x}) END"

    return TypedSql(let(guarded, number.sql) if undefined else f"{name}({number.sql})", types.FLOAT)


def _declare_of_float(name: str, own: str, undefined: str) -> None:
    function(name, FLOAT)(lambda number: finite(_of_float(own, undefined, number)))


for _name, _how in _OF_FLOATS.items():
    _declare_of_float(_name, *_how)


@function("LOG", FLOAT)
def log(number: TypedSql, base: TypedSql | None = None) -> TypedSql:
    natural = _of_float("ln", "{} <= 0", number)
    if base is None:
        return natural
    divisor = _of_float("ln", "{0} <= 0 OR {0} = 1", base)
    return TypedSql(f"({natural.sql} / {divisor.sql})", types.FLOAT)


@function("ATN2", FLOAT)
def atn2(y: TypedSql, x: TypedSql) -> TypedSql:
    def guarded(a: str, b: str) -> str:
        return f"CASE WHEN {a} = 0 AND {b} = 0 THEN {_INVALID} ELSE atan2({a}, {b}) END"

    return TypedSql(let(guarded, y.sql, x.sql), types.FLOAT)


@function("PI")
def pi() -> TypedSql:
    return TypedSql("pi()", types.FLOAT, False)


@function("SQUARE", FLOAT)
def square(number: TypedSql) -> TypedSql:
    return finite(TypedSql(f"pow({number.sql}, 2)", types.FLOAT))


@function("POWER", NUMBER, FLOAT)
def power(base: TypedSql, exponent: TypedSql) -> TypedSql:
    """It is computed in floats, and has the type of `base`, so POWER(2, -1) is 0."""

    def guarded(a: str, b: str) -> str:
        undefined = f"({a} < 0 AND {b} <> trunc({b})) OR ({a} = 0 AND {b} < 0)"
        return f"CASE WHEN {undefined} THEN {_INVALID} ELSE pow({a}, {b}) END"

    of = replace(base.type, precision=38) if base.family is Family.DECIMAL else base.type
    return convert(finite(TypedSql(let(guarded, FLOAT(base).sql, exponent.sql), types.FLOAT)), of)


@function("DEGREES", NUMBER)
def degrees(angle: TypedSql) -> TypedSql:
    return _angle("degrees", angle)


@function("RADIANS", NUMBER)
def radians(angle: TypedSql) -> TypedSql:
    return _angle("radians", angle)


def _angle(name: str, angle: TypedSql) -> TypedSql:
    """The result has the argument's type, so RADIANS(180) is 3."""
    if angle.family is Family.DECIMAL:  # whose 18 places show how SQL Server rounds a float
        raise unsupported(f"{name.upper()} of a decimal", "cast it to float")
    return convert(finite(TypedSql(f"{name}({FLOAT(angle).sql})", types.FLOAT)), angle.type)


@function("ABS", NUMBER)
def absolute(number: TypedSql) -> TypedSql:
    return TypedSql(f"abs({number.sql})", number.type)


@function("SIGN", NUMBER)
def sign(number: TypedSql) -> TypedSql:
    return TypedSql(cast(f"sign({number.sql})", number.type), number.type)


def _whole(name: str, number: TypedSql) -> TypedSql:
    if number.family is Family.INTEGER:
        return TypedSql(number.sql, number.type)
    of = replace(number.type, scale=0) if number.family is Family.DECIMAL else number.type
    return TypedSql(cast(f"{name}({number.sql})", of), of)


@function("FLOOR", NUMBER)
def floor(number: TypedSql) -> TypedSql:
    return _whole("floor", number)


@function("CEILING", NUMBER)
def ceiling(number: TypedSql) -> TypedSql:
    return _whole("ceil", number)


@function("ROUND", NUMBER, INT)
def round_(number: TypedSql, length: TypedSql, truncates: TypedSql | None = None) -> TypedSql:
    """Halves go away from zero. The type stays, so ROUND(9.5, 0) overflows."""
    of, places = number.type, length.written
    cuts = f"({truncates.sql} <> 0)" if truncates else "false"
    is_plain = isinstance(places, int) and 0 <= places <= 15
    if number.family is Family.FLOAT:
        if truncates or not is_plain:
            return TypedSql(round_float(number.sql, length.sql, cuts), of)

        def rounded(x: str) -> str:
            quickly = f"round({x} * 1e{places}) / 1e{places}"
            is_clear = is_clear_of_half(f"({x} * 1e{places})")
            return f"CASE WHEN {is_clear} THEN {quickly} ELSE {round_float(x, places, cuts)} END"

        return TypedSql(let(rounded, number.sql), of)
    if is_plain and (truncates is None or truncates.written is not None):
        name = "trunc" if truncates and truncates.written else "round"
        return TypedSql(
            cast(f"{name}(CAST({number.sql} AS DECIMAL(38,{of.scale})), {places})", of), of
        )
    digits = f"CAST({number.sql} AS VARCHAR)"
    return TypedSql(cast(round_exact(digits, length.sql, cuts, quote(str(of))), of), of)


@function("ISNUMERIC", ANY)
def isnumeric(value: TypedSql) -> TypedSql:
    if value.family is Family.TEXT:
        test = let(
            lambda x: (
                rf"CASE WHEN regexp_full_match({x}, '-?\d{{1,30}}(\.\d+)?') THEN true "
                f"ELSE coalesce({is_number(x)}, false) END"
            ),
            value.sql,
        )
    elif value.family in types.NUMBERS:
        test = f"{value.sql} IS NOT NULL"
    else:
        test = f"coalesce({is_number(as_text(value).sql)}, false)"
    return TypedSql(f"CAST({test} AS INTEGER)", types.INT, False)
