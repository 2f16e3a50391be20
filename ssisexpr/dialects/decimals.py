"""Exact decimals. SSIS computes all the digits and then cuts, where databases round."""

from fractions import Fraction

from ..catalogue.forms import Forms
from ..dtypes.promotion import MAX_PRECISION, PLAIN, common_number, digits
from ..dtypes.types import SsisType, T
from ..faults import Fault
from .fragments import Bound, Fragment
from .templates import fill
from .writer import Writer, exact_number

_TOO_LONG = f"decimal arithmetic that may exceed {MAX_PRECISION} digits"
_DUCKDB_SHORT_DIGITS = 18  # two such operands give a result no longer, and fail if it does not fit
_SPARK_NEGATED_DIGITS = 34

_CUT = Forms(
    "TRUNC({number}, {places})",
    spark="{number} - {number} % {unit}",
    tsql="ROUND({number}, {places}, 1)",
)
_TO_EVEN = "CASE WHEN {is_tie} THEN {cut} ELSE ROUND({number}, {places}) END"


def numeric(whole: int, scale: int) -> SsisType:
    return SsisType(T.NUMERIC, None, min(max(whole + scale, 1), MAX_PRECISION), scale)


def whole_digits(size: Bound) -> int:
    return len(str(int(size))) if size >= 1 else 0


def _declared(part: Fragment) -> tuple[int, int]:
    """The digits before and after the point in its type."""
    precision, scale = digits(part.type)
    return precision - scale, scale


def _tightened(writer: Writer, part: Fragment) -> Fragment:
    """With no more digits in its type than its values need."""
    of = numeric(whole_digits(part.size), part.type.fraction_digits)
    if digits(of) == digits(part.type):
        return part.but(loose=None)
    return writer.cast(part, of).of(of, part.low, part.high)


def _unit(places: int, times: Fraction | int = 1) -> Fragment:
    """`times` the last digit of a number with `places` of them after the point."""
    value = Fraction(times, 10**places)
    return exact_number(value, places + (Fraction(times).denominator > 1))


def require_exact_sign_change(writer: Writer, part: Fragment) -> None:
    """Spark rounds a decimal as it negates it."""
    if writer.dialect.name != "spark" or part.type.id is not T.NUMERIC:
        return
    if whole_digits(part.size) + part.type.fraction_digits > _SPARK_NEGATED_DIGITS:
        writer.refuse(f"{writer.subject} of a decimal of over {_SPARK_NEGATED_DIGITS} digits")


def comparable(writer: Writer, a: Fragment, b: Fragment) -> tuple[Fragment, Fragment]:
    scale = max(a.type.fraction_digits, b.type.fraction_digits)
    if max(_declared(a)[0], _declared(b)[0]) + scale < MAX_PRECISION:
        return a.plain, b.plain
    if writer.dialect.name == "postgres" or a.type.fraction_digits == b.type.fraction_digits:
        return a, b
    if whole_digits(max(a.size, b.size)) + scale > MAX_PRECISION:
        writer.refuse(f"a comparison of decimals that may exceed {MAX_PRECISION} digits")
    return _tightened(writer, a), _tightened(writer, b)


def exactly(
    writer: Writer, symbol: str, a: Fragment, b: Fragment, reach: tuple[Bound, Bound], of: SsisType
) -> Fragment:
    """A sum, difference or product with all its digits, whose values lie within `reach`."""

    def shape() -> tuple[int, int]:
        (whole_a, scale_a), (whole_b, scale_b) = _declared(a), _declared(b)
        if symbol == "*":
            return whole_a + whole_b + 1, scale_a + scale_b
        return max(whole_a, whole_b) + 1, max(scale_a, scale_b)

    is_limited = writer.dialect.name != "postgres"
    if is_limited and sum(shape()) > MAX_PRECISION and shape()[1] > of.fraction_digits:
        a, b = _tightened(writer, a), _tightened(writer, b)
        if sum(shape()) > MAX_PRECISION:
            writer.refuse(_TOO_LONG)
    whole, scale = shape()
    left, right = a, b
    if whole + scale < MAX_PRECISION:
        left, right = (a, b.plain) if b.loose else (a.plain, b)
    if writer.dialect.name == "duckdb":
        operands = whole_digits(max(a.size, b.size)) + scale
        if symbol != "*" and operands > MAX_PRECISION:
            writer.refuse(_TOO_LONG)
        needed = max(
            whole_digits(max(-reach[0], reach[1])) + scale, 0 if symbol == "*" else operands
        )
        if needed > _DUCKDB_SHORT_DIGITS and not any(map(_is_long, (left, right))):
            left = writer.cast(a.plain, numeric(MAX_PRECISION, a.type.fraction_digits))
    result = fill(f"{{}} {symbol} {{}}", left, right)
    return result.but(type=SsisType(T.NUMERIC, None, whole + scale, scale)).but(
        low=reach[0], high=reach[1]
    )


def _is_long(part: Fragment) -> bool:
    """Whether it is a decimal that can hold more digits than DuckDB's short ones."""
    if part.type.id not in (T.NUMERIC, T.DECIMAL, T.CY):
        return False
    return whole_digits(part.size) + part.type.fraction_digits > _DUCKDB_SHORT_DIGITS


def quotient(writer: Writer, a: Fragment, b: Fragment, scale: int) -> Fragment:
    """`a / b`, cut after `scale` digits. Its SQL may have more, which are zeros."""
    scale_a, scale_b = a.type.fraction_digits, b.type.fraction_digits
    least = abs(Fraction(b.constant)) if b.is_constant and b.constant else Fraction(1, 10**scale_b)
    size = a.size / least
    if b.low <= 0 <= b.high:
        writer.fails_if(fill("{} = 0", b.plain), Fault.DIVIDE_BY_ZERO, b.type)
    match writer.dialect.name:
        case "postgres":
            cut = fill("DIV({} * 1e{}, {}) * 1e-{}", a, scale, b.plain, scale)
        case "duckdb":
            shift = scale + scale_b - scale_a
            if whole_digits(a.size) + scale_a + max(shift, 0) > MAX_PRECISION or shift < 0:
                writer.refuse(_TOO_LONG)
            cut = fill(
                "CAST({} * {} // {} AS DECIMAL(38,0)) * {}",
                *(_in_units(a), 10**shift, _in_units(b), _unit(scale)),
            )
        case "spark":
            cut = _spark_quotient(writer, a, b, scale)
        case _:  # T-SQL cuts too, and its result has the digits that SSIS's has
            cut = fill("{} / {}", writer.cast(a.plain, a.type), writer.cast(b.plain, b.type))
            if (own := common_number(a.type, b.type, "/")) and own.fraction_digits > scale:
                cut = cut_after(writer, cut, scale)
    of = SsisType(T.NUMERIC, None, whole_digits(size) + scale, scale)
    return cut.but(type=of, low=-size, high=size)


def _in_units(part: Fragment) -> Fragment:
    """For DuckDB, the digits of a decimal as an integer."""
    scale = part.type.fraction_digits
    if part.is_constant and part.constant is not None:
        return fill("CAST({} AS HUGEINT)", int(Fraction(part.constant) * 10**scale))
    if not scale:
        return fill("CAST({} AS HUGEINT)", part.plain)
    return fill("CAST(REPLACE(CAST({} AS VARCHAR), '.', '') AS HUGEINT)", part)


def _spark_quotient(writer: Writer, a: Fragment, b: Fragment, scale: int) -> Fragment:
    """Spark rounds a quotient, so the remainder is taken away first."""
    a, b = _tightened(writer, a), _tightened(writer, b)
    (whole_a, scale_a), (whole_b, scale_b) = _declared(a), _declared(b)
    if max(whole_a, whole_b) + 1 + max(scale_a, scale_b + scale) > MAX_PRECISION:
        writer.refuse(_TOO_LONG)
    return fill("({0} - {0} % ({1} * {2})) / {1}", a, b, _unit(scale))


def money_quotient(writer: Writer, a: Fragment, b: Fragment) -> Fragment:
    """`a / b` for DT_CY, to its nearest even last digit."""
    cut = quotient(writer, a.but(type=numeric(15, 4)), b, 5)
    wide = writer.cast(b, numeric(16, 4))
    is_tie = fill("ABS({0} % ({1} * 0.0002)) = ABS({1} * 0.00005)", a, wide)
    cut = writer.cast(cut, numeric(20, 5)).of(numeric(20, 5), cut.low, cut.high)
    even = fill(_TO_EVEN, is_tie=is_tie, cut=cut_after(writer, cut, 4), number=cut, places=4)
    of = PLAIN[T.CY]
    return writer.fitted(writer.cast(even, of), of, cut.low, cut.high, Fault.OPERATOR_OVERFLOW)


def cut_after(writer: Writer, part: Fragment, places: int) -> Fragment:
    return writer.fill(_CUT, number=part, places=places, unit=_unit(places))


def _to_even(writer: Writer, part: Fragment, places: int) -> Fragment:
    if writer.dialect.name == "spark":
        return fill("BROUND({}, {})", part, places)
    whole, scale = _declared(part)
    if writer.dialect.name != "postgres" and scale == MAX_PRECISION:
        writer.refuse(_TOO_LONG)
    is_tie = fill("ABS({} % {}) = {}", part, _unit(places, 2), _unit(places, Fraction(1, 2)))
    # T-SQL's ROUND fails if a carry needs another digit.
    roomy = writer.cast(part, numeric(whole + 1, scale)) if writer.dialect.is_tsql else part
    cut = cut_after(writer, part, places)
    return fill(_TO_EVEN, is_tie=is_tie, cut=cut, number=roomy, places=places)


def rescaled(writer: Writer, part: Fragment, of: SsisType, fault: Fault) -> Fragment:
    """An exact number as another exact type. Integers and DT_CY round to even; the others cut."""
    places, low, high = of.fraction_digits, part.low, part.high
    if places >= part.type.fraction_digits:
        shortened = part.plain
    elif of.id in (T.NUMERIC, T.DECIMAL):
        shortened, low, high = cut_after(writer, part, places), min(low, 0), max(high, 0)
    else:
        step = Fraction(1, 10**places)
        shortened, low, high = _to_even(writer, part, places), low - step, high + step
    return writer.fitted(writer.cast(shortened, of), of, low, high, fault, shortened)
