"""The mathematical functions.

Spark has no form of EXP, LN, LOG or POWER, since Java's give another last digit.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import TypeVar

from ..faults import Fault
from .declaration import FLOAT, I4, INTEGER, NUMBER, R8, RowFault, function, type_of
from .forms import Forms, Sql

Number = int | float | Fraction
AnyNumber = TypeVar("AnyNumber", int, float, Fraction)

_AWAY_FROM_ZERO = (
    "CASE WHEN ABS({number} - NEAREST({number})) = 0.5 THEN {number} + SIGN({number}) / 2 "
    "ELSE NEAREST({number}) END"
)


def _exactly(rounding: Callable[[Fraction], int | Fraction], number: Number) -> Number:
    """Rounds the exact value. A float keeps its sign at zero, and passes if it is not finite."""
    if not isinstance(number, float):
        return rounding(Fraction(number))
    return math.copysign(rounding(Fraction(number)), number) if math.isfinite(number) else number


def _finite(compute: Callable[..., float], *numbers: float) -> float:
    try:
        result = compute(*numbers)
    except OverflowError:
        result = math.inf
    if not math.isfinite(result):
        raise RowFault(Fault.FUNCTION_OVERFLOW)
    return result


@function(
    "ABS",
    params={"number": NUMBER},
    result=type_of("number"),
    examples={"ABS(-7.25)": "7.25"},
    sql=Sql(Forms("ABS({number})")),
)
def absolute(number: AnyNumber) -> AnyNumber:
    """Returns the absolute value of `number`. The most negative integer of a type overflows."""
    return abs(number)


@function(
    "CEILING",
    params={"number": NUMBER},
    result=type_of("number"),
    examples={"CEILING(7.25)": "8.00"},
    sql=Sql(
        {
            "decimal": Forms("CEILING({number})"),
            "float": Forms(
                "CEILING({number})", spark="RINT({number}) + IF(RINT({number}) < {number}, 1, 0)"
            ),
        }
    ),
)
def ceiling(number: Number) -> Number:
    """Returns the smallest whole number that is not below `number`. The scale is kept."""
    return _exactly(math.ceil, number)


@function(
    "FLOOR",
    params={"number": NUMBER},
    result=type_of("number"),
    examples={"FLOOR(-7.25)": "-8.00"},
    sql=Sql(
        {
            "decimal": Forms("FLOOR({number})"),
            "float": Forms(
                "FLOOR({number})", spark="RINT({number}) - IF(RINT({number}) > {number}, 1, 0)"
            ),
        }
    ),
)
def floor(number: Number) -> Number:
    """Returns the largest whole number that is not above `number`. The scale is kept."""
    return _exactly(math.floor, number)


@function(
    "ROUND",
    params={"number": NUMBER, "places": INTEGER},
    result=type_of("number"),
    examples={"ROUND(137.1574, 2)": "137.1600", "ROUND(-2.5, 0)": "-3.0"},
    sql=Sql(
        {
            "decimal": Forms("ROUND({number}, {places})"),
            "float to whole": Forms(
                "ROUND({number}, 0)",
                postgres=_AWAY_FROM_ZERO.replace("NEAREST", "ROUND"),
                spark=_AWAY_FROM_ZERO.replace("NEAREST", "RINT"),
            ),
            # PRINTF rounds the exact value, but a half to even. A half has just one more digit.
            "float": Forms(
                duckdb="CAST(CASE WHEN ABS({number} % 1 * {ties} % 2) = 1 THEN "
                "CAST(ROUND(CAST(PRINTF('%.{more}f', {number}) AS DECIMAL(38,{more})), {places}) "
                "AS VARCHAR) ELSE PRINTF('%.{places}f', {number}) END AS DOUBLE)"
            ),
        },
        least={"places": (0, Fault.NEGATIVE_PLACES)},
    ),
)
def round_to(number: Number, places: int) -> Number:
    """Returns `number` rounded to `places` decimal places. The scale is kept.

    Negative `places` is an error. Halves are rounded away from zero, and a float is rounded by its
    exact binary value (inferred).
    """
    if places < 0:
        raise RowFault(Fault.NEGATIVE_PLACES)
    unit = Fraction(1, 10 ** min(places, 1074))  # no double has more places

    def away_from_zero(exact: Fraction) -> Fraction:
        size = math.floor(abs(exact) / unit + Fraction(1, 2)) * unit
        return -size if exact < 0 else size

    return _exactly(away_from_zero, number)


@function(
    "SIGN",
    params={"number": NUMBER},
    result=I4,
    examples={"SIGN(-0.5)": "-1"},
    sql=Sql(
        {
            # T-SQL's has the type of its argument, which may have no room for 1.
            "usual": Forms(
                "CAST(SIGN({number}) AS INT)", tsql="CAST(SIGN(CAST({number} AS FLOAT)) AS INT)"
            ),
            "maybe NaN": Forms(
                "CAST(SIGN({number}) AS INT)", spark="CAST(SIGN(NANVL({number}, 0)) AS INT)"
            ),
        }
    ),
)
def sign(number: Number) -> int:
    """Returns -1 if `number` is negative, 0 if it is zero, and 1 if it is positive."""
    return (number > 0) - (number < 0)


@function(
    "SQUARE",
    params={"number": FLOAT},
    result=R8,
    examples={"SQUARE(1.5)": "2.25"},
    sql=Sql({}),
)
def square(number: float) -> float:
    """Returns `number` multiplied by itself."""
    return _finite(lambda: number * number)


@function(
    "SQRT",
    params={"number": FLOAT},
    result=R8,
    examples={"SQRT(6.25)": "2.5"},
    sql=Sql(Forms("SQRT({number})")),
)
def sqrt(number: float) -> float:
    """Returns the square root of `number`. A negative number is an error."""
    if number < 0:
        raise RowFault(Fault.SQRT_DOMAIN)
    return _finite(math.sqrt, number)


@function(
    "EXP",
    params={"number": FLOAT},
    result=R8,
    examples={"EXP(0)": "1.0"},
    sql=Sql(Forms("EXP({number})", spark=None)),
)
def exp(number: float) -> float:
    """Returns e raised to the power of `number`."""
    return _finite(math.exp, number)


@function(
    "LN",
    params={"number": FLOAT},
    result=R8,
    examples={"LN(1)": "0.0"},
    sql=Sql(Forms("LN({number})", tsql="LOG({number})", spark=None)),
)
def ln(number: float) -> float:
    """Returns the natural logarithm of `number`.

    Zero or a negative number is an error (inferred, because Microsoft's reference describes both a
    NULL and an error).
    """
    if number <= 0:
        raise RowFault(Fault.LN_DOMAIN)
    return _finite(math.log, number)


@function(
    "LOG",
    params={"number": FLOAT},
    result=R8,
    examples={"LOG(1000)": "3.0"},
    sql=Sql(Forms("LOG10({number})", spark=None)),
)
def log(number: float) -> float:
    """Returns the base-10 logarithm of `number`.

    Zero or a negative number is an error (inferred, as for LN).
    """
    if number <= 0:
        raise RowFault(Fault.LOG_DOMAIN)
    return _finite(math.log10, number)


@function(
    "POWER",
    params={"base": FLOAT, "exponent": FLOAT},
    result=R8,
    examples={"POWER(2, 10)": "1024.0", "POWER(9, 0.5)": "3.0"},
    sql=Sql(Forms("POWER({base}, {exponent})", spark=None)),
)
def power(base: float, exponent: float) -> float:
    """Returns `base` raised to the power of `exponent`, which may be a fraction.

    Zero to a negative power is an error, and so is any other undefined result (inferred).
    """
    if (base == 0 and exponent < 0) or (base < 0 and exponent % 1 > 0):
        raise RowFault(Fault.POWER_DOMAIN)
    return _finite(math.pow, base, exponent)
