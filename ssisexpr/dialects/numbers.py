"""The mathematical functions, whose forms depend on the kind of number."""

import math
from collections.abc import Mapping

from ..dtypes.promotion import PLAIN
from ..dtypes.types import FLOATS, INTEGERS, T
from ..faults import Fault
from . import decimals, floats
from .fragments import Fragment
from .templates import fill
from .writer import Writer

Arguments = Mapping[str, Fragment]
_MOST_FLOAT_PLACES = 15
_EXP_VANISHES = -745.1332191019412
_DOMAINS = {
    "SQRT": ("{} < 0", Fault.SQRT_DOMAIN),
    "LN": ("{} <= 0", Fault.LN_DOMAIN),
    "LOG": ("{} <= 0", Fault.LOG_DOMAIN),
}


def absolute(writer: Writer, args: Arguments) -> Fragment:
    number = args["number"]
    decimals.require_exact_sign_change(writer, number)
    result = writer.form("ABS", number=number)
    if number.type.id in FLOATS:
        return _as_float(writer, result, number).but(low=number.low)
    return writer.fitted(result, number.type, 0, number.size, Fault.FUNCTION_OVERFLOW)


def _as_float(writer: Writer, result: Fragment, number: Fragment) -> Fragment:
    """In the type of its argument, which some dialects widen."""
    result = writer.cast(result, number.type) if number.type.id is T.R4 else result
    return result.of(number.type).but(finite=number.finite)


def _as_decimal(writer: Writer, result: Fragment, number: Fragment) -> Fragment:
    """Within 1 of its argument, and at the same scale."""
    of, low, high = number.type, math.floor(number.low), math.ceil(number.high)
    return writer.fitted(writer.cast(result, of), of, low, high, Fault.FUNCTION_OVERFLOW)


def whole(writer: Writer, args: Arguments) -> Fragment:
    """CEILING and FLOOR."""
    number = args["number"]
    if number.type.id in INTEGERS:
        return number
    if number.type.id in FLOATS:
        return _as_float(writer, writer.form(writer.subject, "float", number=number), number)
    return _as_decimal(writer, writer.form(writer.subject, "decimal", number=number), number)


def round_to(writer: Writer, args: Arguments) -> Fragment:
    number, places = args["number"], args["places"].constant
    if not isinstance(places, int):
        writer.refuse("ROUND to a number of places that is not constant")
    places = max(places, 0)
    if number.type.id not in FLOATS:
        if places >= number.type.fraction_digits:
            return number
        rounded = writer.form("ROUND", "decimal", number=number, places=places)
        return _as_decimal(writer, rounded, number)
    writer.subject = "ROUND of a float"
    if places > _MOST_FLOAT_PLACES:
        writer.refuse()
    wide = number if number.type.id is T.R8 else writer.cast(number, floats.R8)
    rounded = writer.form(
        "ROUND",
        "float" if places else "float to whole",
        number=wide,
        places=places,
        more=places + 1,
        ties=2 ** (places + 1),
    )
    return _as_float(writer, rounded, number)


def sign(writer: Writer, args: Arguments) -> Fragment:
    number = args["number"]
    result = writer.form("SIGN", "usual" if number.finite else "maybe NaN", number=number)
    return result.of(PLAIN[T.I4], -1, 1)


def square(writer: Writer, args: Arguments) -> Fragment:
    number = args["number"]
    return floats.arithmetic(writer, "*", number, number, floats.R8, Fault.FUNCTION_OVERFLOW)


def real(writer: Writer, args: Arguments) -> Fragment:
    """The functions from floats to a float, which fail where that is not finite."""
    result = writer.form(writer.subject, **args)
    if domain := _DOMAINS.get(writer.subject):
        writer.catch(fill(domain[0], args["number"]), domain[1], floats.R8)
    elif writer.subject == "POWER" and writer.catches == "all":
        writer.refuse("ignoring or redirecting an error of POWER")
    if writer.dialect.name == "postgres" and (vanishes := _vanishes(writer, args)):
        result = floats.zero_if(vanishes, result)
    writer.fails_unless_finite(result, Fault.FUNCTION_OVERFLOW, floats.R8)
    return result.of(floats.R8)


def _vanishes(writer: Writer, args: Arguments) -> Fragment | None:
    """Where the result is too small to tell from zero."""
    if writer.subject == "EXP":
        return fill("{} <= {}", args["number"], repr(_EXP_VANISHES))
    if writer.subject != "POWER":
        return None
    base, exponent = args["base"], args["exponent"]
    if isinstance(power := exponent.constant, float) and 0 < power < math.inf:
        most = floats.last_zero(lambda x: math.pow(x, power), 1.0)
        low = "ABS({0}) <= {1}" if power.is_integer() else "{0} >= 0 AND {0} <= {1}"
        return fill(low, base, repr(most)) if most else None
    if isinstance(root := base.constant, float) and 1 < root < math.inf:
        least = floats.last_zero(lambda y: float(math.pow(root, -y) == 0), 1e300)
        return fill("{} < {}", exponent, repr(-least))
    return writer.refuse(
        "POWER, unless the exponent is a positive constant or the base is one above 1,"
    )
