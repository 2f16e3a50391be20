"""Numbers from text, floats as text, and decimal arithmetic past DuckDB's 38 digits."""

from __future__ import annotations

import math
import re
from contextlib import nullcontext, suppress
from decimal import ROUND_DOWN, ROUND_HALF_UP, Context, Decimal

from ...errors import SqlError, show
from ..physical import from_units
from ..types import FLOAT, MONEY, Family, SqlType
from .routines import routine

WIDE = Context(prec=800, rounding=ROUND_DOWN)  # room for any float's exact digits
_DIGITS = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)"
_BLANK = r"[ \t\n\v\f\r]*"
_FORMS = {
    Family.INTEGER: re.compile(r" *([-+]?) *([0-9]*) *"),
    Family.DECIMAL: re.compile(rf" *([-+]?) *({_DIGITS}) *"),
    Family.FLOAT: re.compile(rf"{_BLANK}([-+]?)({_DIGITS}(?:[eEdD][-+]?[0-9]+)?) *|( *)"),
    Family.MONEY: re.compile(
        rf" *(?:[$£¥€¢¤\\] *(?=[-+]))?([-+]?) *[$£¥€¢¤\\]? *([0-9,]*\.?[0-9,]*){_BLANK}"
    ),
}
_CANNOT_READ = {Family.DECIMAL: 8114, Family.FLOAT: 8114, Family.MONEY: 235}
_OPERATORS = {"+": WIDE.add, "-": WIDE.subtract, "*": WIDE.multiply}
_DIVISIONS = {"/": WIDE.divide, "%": WIDE.remainder}


def overflow(target: SqlType) -> SqlError:
    return SqlError(8115, f"Arithmetic overflow error converting to data type {target}.")


def rounded(value: Decimal, scale: int, rounding: str = ROUND_HALF_UP) -> Decimal:
    return value.quantize(Decimal(1).scaleb(-scale), rounding, WIDE)


def _fitted(value: Decimal, target: SqlType, rounding: str = ROUND_HALF_UP) -> str:
    if value.adjusted() > 40 and value:
        raise overflow(target)
    value = rounded(value, target.scale, rounding)
    low, high = target.bounds
    if not low <= value.scaleb(target.scale, WIDE) <= high:
        raise overflow(target)
    return f"{value:f}"


def _read(text: str, target: SqlType) -> str:
    family = target.family
    if family is Family.BIT and (word := text.strip(" ").lower()) in ("true", "false"):
        return word
    found = _FORMS[Family.INTEGER if family is Family.BIT else family].fullmatch(text)
    if not found:
        message = f"Conversion failed when converting {show(from_units(text))} to {target}."
        raise SqlError(8114 if target.name == "bigint" else _CANNOT_READ.get(family, 245), message)
    sign, digits = found[1] or "", "0" + (found[2] or "").replace(",", "")
    if family is Family.BIT:
        return str(bool(digits.strip("0")))
    if family is not Family.FLOAT:
        return _fitted(Decimal(sign + digits), target)
    number = float(sign + digits.lower().replace("d", "e"))
    if abs(number) > (3.4028235e38 if target.name == "real" else 1.7976931348623157e308):
        raise overflow(target)
    return repr(number)


@routine("VARCHAR VARCHAR BOOLEAN -> VARCHAR", may_be_null=True)
def read_number(text: str, target: str, forgiving: bool) -> str | None:
    with suppress(SqlError) if forgiving else nullcontext():
        return _read(text, SqlType.parse(target))
    return None


@routine("VARCHAR -> BOOLEAN")
def is_number(text: str) -> bool:
    for target in (MONEY, FLOAT) if text.strip(" ") else ():
        with suppress(SqlError):
            return bool(_read(text, target))
    return False


@routine("DOUBLE VARCHAR BOOLEAN -> VARCHAR", may_be_null=True)
def float_to_decimal(number: float, target: str, forgiving: bool) -> str | None:
    with suppress(SqlError) if forgiving else nullcontext():
        if not math.isfinite(number):
            raise overflow(FLOAT)
        return _fitted(Decimal(number), SqlType.parse(target))
    return None


@routine("VARCHAR VARCHAR VARCHAR VARCHAR -> VARCHAR")
def wide_arithmetic(sign: str, left: str, right: str, target: str) -> str:
    a, b, result = Decimal(left), Decimal(right), SqlType.parse(target)
    if sign in _OPERATORS:
        return _fitted(_OPERATORS[sign](a, b), result)
    if not b:
        raise SqlError(8134, "Divide by zero error encountered.")
    return _fitted(_DIVISIONS[sign](a, b), result, ROUND_DOWN)


@routine("DOUBLE BIGINT BOOLEAN -> DOUBLE")
def round_float(number: float, places: int, truncates: bool) -> float:
    if not math.isfinite(number):
        raise overflow(FLOAT)
    places = max(-400, min(places, 400))
    return float(rounded(Decimal(number), places, ROUND_DOWN if truncates else ROUND_HALF_UP))


@routine("VARCHAR BIGINT BOOLEAN VARCHAR -> VARCHAR")
def round_exact(number: str, places: int, truncates: bool, target: str) -> str:
    rounding = ROUND_DOWN if truncates else ROUND_HALF_UP
    result = rounded(Decimal(number), max(-40, min(places, 40)), rounding)
    return _fitted(result, SqlType.parse(target))


@routine("DOUBLE BIGINT -> VARCHAR")
def write_float(number: float, digits: int) -> str:
    """With that many digits and an exponent. With 0, six at most, and an exponent if need be."""
    if not math.isfinite(number):
        raise overflow(FLOAT)
    near = float(Context(digits or 6, ROUND_HALF_UP).create_decimal(number)) if digits < 15 else 0
    text = f"{near or number:.{digits - 1}e}" if digits else f"{near:.6g}"
    return re.sub(r"(?<=e[-+])\d+", lambda exponent: exponent[0].zfill(3), text)


@routine("DOUBLE BIGINT BIGINT -> VARCHAR", may_be_null=True)
def write_fixed(number: float, length: int, places: int) -> str | None:
    """STR: right-aligned, with fewer places if they do not fit, or else all stars."""
    if not 0 < length <= 8000 or places < 0:
        return None
    exact = Context(17, ROUND_HALF_UP).create_decimal(number)
    texts = (f"{rounded(exact, kept):f}" for kept in range(min(places, 16), -1, -1))
    fitting = (text for text in texts if len(text) <= length)
    return next(fitting, "*" * length).rjust(length)
