"""Dates and times: their parts, the functions on them, and casts between their types."""

import datetime as dt

from ..catalogue.dates import MONTHS_IN, PART_RANGES, SECONDS_IN, to_ticks
from ..catalogue.forms import Forms
from ..checker.tree import Node
from ..dtypes.promotion import PLAIN
from ..dtypes.types import TIMES, SsisType, T
from ..faults import Fault
from .dialect import STAMPS
from .fragments import Fragment
from .literals import literal
from .templates import fill
from .writer import Writer

STAMP, DAY, I4 = PLAIN[T.DBTIMESTAMP], PLAIN[T.DBDATE], PLAIN[T.I4]
DAY_ZERO = dt.datetime(1899, 12, 30)
EARLIEST_YEAR = {T.DATE: 100, T.FILETIME: 1601}

_QUOTIENT = Forms("{} / {}", duckdb="{} // {}", spark="CAST({} DIV {} AS INT)")
_MICROSECOND = Forms(
    duckdb="MICROSECOND({}) % 1000000",
    postgres="CAST(EXTRACT(MICROSECOND FROM {}) AS INTEGER) % 1000000",
    spark="CAST(EXTRACT(SECOND FROM {}) % 1 * 1000000 AS INT)",
    tsql="DATEPART(microsecond, {})",
)
_WHOLE_SECOND = Forms("DATE_TRUNC('second', {})", spark=None, tsql=None)
_TODAY = Forms("CURRENT_DATE", tsql="CAST(SYSDATETIME() AS DATE)")
_ON_DAY = Forms(
    "{day} + {time}",
    tsql="CAST(CONVERT(CHAR(10), {day}, 23) + ' ' + CAST({time} AS VARCHAR(16)) AS DATETIME2)",
)
_TIME_PARTS = ("hour", "minute", "second", "millisecond")
_LAST_TICK = 997  # as a part's `high`, the most milliseconds of a time that DATEADD gave
_LAST_MOMENT = dt.datetime(9999, 12, 31, 23, 59, 59, 999000)


def microsecond(writer: Writer, moment: Fragment) -> Fragment:
    return writer.fill(_MICROSECOND, moment)


def field(writer: Writer, part: str, moment: Fragment) -> Fragment:
    """A part of a date as SQL gives it, with no rounding."""
    variant = part if part in writer.variants("DATEPART") else "usual"
    found = writer.form("DATEPART", variant, part=part.upper(), date=moment)
    return found.of(I4, *PART_RANGES[part])


def added(writer: Writer, unit: str, count: Fragment | int, moment: Fragment) -> Fragment:
    if isinstance(count, int) and writer.dialect.name in ("duckdb", "postgres"):
        sign = "-" if count < 0 else "+"
        return fill(f"{{}} {sign} INTERVAL '{{}} {{}}'", moment, abs(count), unit)
    return writer.form("DATEADD", part=unit, count=count, date=moment)


def _cut(writer: Writer, moment: Fragment, digits: int) -> Fragment:
    """With only so many digits of a second."""
    if digits == 0 and _WHOLE_SECOND.of(writer.dialect.name):
        return writer.fill(_WHOLE_SECOND, moment)
    surplus = microsecond(writer, moment)
    surplus = fill("{} % {}", surplus, 10 ** (6 - digits)) if digits else surplus
    return added(writer, "microsecond", fill("-{}", surplus), moment)


def _digits(part: Fragment) -> int:
    """How many digits of a second its values can have. DT_DBTIMESTAMP can bring in more than 3."""
    if isinstance(part.constant, dt.datetime | dt.time):
        return len(f"{part.constant.microsecond:06}".rstrip("0"))
    if part.type.scale is not None:
        return min(part.type.scale, 6)
    return 6 if part.type.id in STAMPS else 0


def _as_stamp(writer: Writer, part: Fragment) -> Fragment:
    """A date at its midnight, or a time of day on today's date."""
    if part.type.id is T.DBTIMESTAMPOFFSET:
        writer.refuse(f"{writer.subject} of a time with an offset")
    if part.type.id in TIMES:
        today = literal(writer, writer.now.date(), DAY) if writer.now else writer.fill(_TODAY)
        return writer.fill(_ON_DAY, day=today, time=part)
    return part if part.type.id in STAMPS else writer.cast(part, STAMP)


def _before(writer: Writer, moment: Fragment, year: int) -> Fragment:
    return fill("{} < {}", moment, literal(writer, dt.datetime(year, 1, 1), STAMP))


def fails_before(writer: Writer, moment: Fragment, year: int, of: SsisType) -> None:
    writer.fails_if(_before(writer, moment, year), Fault.CAST_OVERFLOW, of, beside_null=True)


def fails_outside_the_calendar(
    writer: Writer, moment: Fragment, fault: Fault, of: SsisType
) -> None:
    writer.catch_overflow(moment, fault, of)
    late = fill("{} >= {}", moment, literal(writer, _LAST_MOMENT, STAMP))
    early = _before(writer, moment, EARLIEST_YEAR.get(of.id, 1))
    writer.fails_if(fill("{} OR {}", early, late), fault, of)


def fitted(writer: Writer, part: Fragment, moment: Fragment, of: SsisType) -> Fragment:
    """`moment`, which holds the values of `part`, with no more digits than the type keeps."""
    if _digits(part) <= of.fraction_digits:
        return moment
    if part.type.id is T.DATE or writer.cuts:  # the one loses them silently
        return _cut(writer, moment, of.fraction_digits)
    lost = fill("{} % {} <> 0", microsecond(writer, moment), 10 ** (6 - of.fraction_digits))
    writer.fails_if(lost, Fault.TRUNCATION, of)
    return moment


def convert(writer: Writer, part: Fragment, of: SsisType) -> Fragment:
    """One temporal type as another."""
    source = part.type.id
    if T.DBTIMESTAMPOFFSET in (source, of.id):
        if source is of.id and part.type.fraction_digits <= of.fraction_digits:
            return part.of(of)
        writer.refuse()
    if source in TIMES and of.id in TIMES and not writer.cuts:
        return fitted(writer, part, part, of).of(of)
    moment = _as_stamp(writer, part)
    if of.id is T.DBDATE:
        return writer.cast(moment, of).of(of)
    if source is T.DBTIMESTAMP2 and of.id is T.DBTIMESTAMP:
        fails_before(writer, moment, 1753, of)
    elif of.id in EARLIEST_YEAR and source not in TIMES:
        fails_before(writer, moment, EARLIEST_YEAR[of.id], of)
    moment = fitted(writer, part, moment, of)
    return (writer.cast(moment, of) if of.id in TIMES else moment).of(of)


def clock(writer: Writer, node: Node, args: list[Fragment]) -> Fragment:
    now = writer.form(node.op)
    return _cut(writer, now, 3).of(node.type).but(loose=now)


def _is_rounded(part: Fragment) -> bool:
    """Whether its values are whole multiples of 1/300 second, as SSIS writes them."""
    return _digits(part) < 3 or part.high == _LAST_TICK


def _argument(writer: Writer, part: Fragment, unit: str) -> Fragment:
    """A function's date, as fine as `unit` needs."""
    if part.type.id is T.DBDATE and unit not in _TIME_PARTS:
        return part
    moment = _as_stamp(writer, part) if part.loose is None else part.loose
    if part.type.id is T.DBTIMESTAMP2:
        fails_before(writer, moment, 1753, STAMP)
    if not _is_rounded(part) and not part.is_constant and part.loose is None:
        last = literal(writer, _LAST_MOMENT, STAMP)
        is_last = fill("{} >= {}", moment, last)
        writer.fails_if(is_last, Fault.FUNCTION_OVERFLOW, STAMP, beside_null=True)
    return moment


def _carried(writer: Writer, part: Fragment, unit: str) -> Fragment:
    """SSIS rounds to 1/300 second first, which takes .999 into the next second."""
    moment = _argument(writer, part, unit)
    if _is_rounded(part) or (
        part.is_constant and getattr(part.constant, "microsecond", 0) < 999000
    ):
        return moment
    return added(writer, "millisecond", 1, moment)


def _milliseconds(writer: Writer, moment: Fragment, ticks: int = 0) -> Fragment:
    """The milliseconds past its second, once rounded to 1/300 second and moved on by `ticks`."""
    whole = writer.fill(_QUOTIENT, microsecond(writer, moment), 1000)
    rounded = writer.fill(_QUOTIENT, fill("{} * 3 + {}", whole, 5 + 10 * ticks), 10)
    return writer.fill(_QUOTIENT, fill("{} * 10 + 1", rounded), 3)


def _rounded(writer: Writer, part: Fragment, ticks: int = 0, back: bool = False) -> Fragment:
    """As SSIS rounds it, then moved on by `ticks`, and `back` by a second."""
    moment = _argument(writer, part, "second")
    if _is_rounded(part) and not (ticks or back):
        return moment
    if (
        ticks or back
    ) and writer.dialect.is_tsql:  # its DATEADD keeps only the digits of the column
        moment = writer.cast(moment, STAMP)
    count = _milliseconds(writer, moment, ticks)
    count = fill("{} - 1000", count) if back else count
    return added(writer, "millisecond", count, _cut(writer, moment, 0))


def date_part(writer: Writer, node: Node, args: list[Fragment]) -> Fragment:
    unit, (part,) = node.value or node.op.lower(), args
    if unit == "millisecond":
        count = _milliseconds(writer, _argument(writer, part, unit))
        return fill("{} % 1000", count).of(I4, *PART_RANGES[unit])
    moment = _carried(writer, part, unit)
    if unit == "week":
        day, weekday = field(writer, "dayofyear", moment), field(writer, "weekday", moment)
        found = writer.fill(_QUOTIENT, fill("{} - {} + 13", day, weekday), 7)
        return found.of(I4, *PART_RANGES[unit])
    return field(writer, unit, moment)


def date_add(writer: Writer, node: Node, args: list[Fragment]) -> Fragment:
    unit, (count, part) = node.value, args
    if unit == "millisecond":
        if not isinstance(count.constant, int):
            writer.refuse("DATEADD of a number of milliseconds that is not constant")
        seconds, ticks = divmod(to_ticks(count.constant), 300)
        back = seconds < 0  # taken with the ticks, so that no step passes the calendar's end
        result = _moved(writer, "second", seconds + back, _rounded(writer, part, ticks, back))
    else:
        step, times = _step(unit)
        moment = _rounded(writer, part)
        if isinstance(count.constant, int):
            result = _moved(writer, step, count.constant * times, moment)
        else:
            result = _moved_by(writer, step, count, times, moment, part)
    fails_outside_the_calendar(writer, result, Fault.FUNCTION_OVERFLOW, node.type)
    return result.of(node.type, 0, _LAST_TICK)


def _step(unit: str) -> tuple[str, int]:
    """A unit that every dialect adds, and how many of it make `unit`."""
    if unit == "quarter":
        return "month", MONTHS_IN[unit]
    if unit in ("week", "weekday", "dayofyear"):
        return "day", SECONDS_IN[unit] // SECONDS_IN["day"]
    return unit, 1


def _moved(writer: Writer, unit: str, count: int, moment: Fragment) -> Fragment:
    if abs(count) * MONTHS_IN.get(unit, 1) >= 2**31:
        writer.refuse("DATEADD of so large a count")
    return added(writer, unit, count, moment) if count else moment


def _moved_by(
    writer: Writer, unit: str, count: Fragment, times: int, moment: Fragment, source: Fragment
) -> Fragment:
    is_small = count.size * times * MONTHS_IN.get(unit, 1) <= 2**31
    number = count if count.type.id is T.I4 else writer.cast(count, PLAIN[T.I8])
    if not is_small and unit in ("minute", "second"):  # two dialects add only 32 bits at once
        in_a_day = SECONDS_IN["day"] // SECONDS_IN[unit]
        moment = added(writer, "day", writer.fill(_QUOTIENT, number, in_a_day), moment)
        number = fill("{} % {}", number, in_a_day)
    result = added(writer, unit, fill("{} * {}", number, times) if times > 1 else number, moment)
    # A count that is too large may fail before the date is seen to be NULL.
    is_safe = is_small and not writer.dialect.is_tsql
    return result if is_safe else writer.unless_null([source], result)


def date_diff(writer: Writer, node: Node, args: list[Fragment]) -> Fragment:
    unit = "day" if node.value in ("weekday", "dayofyear") else node.value
    if unit == "millisecond":
        start, end = (_rounded(writer, arg) for arg in args)
    else:
        start, end = (_carried(writer, arg, unit) for arg in args)
    if unit == "week":
        days = writer.form("DATEDIFF", "day", part="day", start=start, end=end)
        first, last = field(writer, "weekday", start), field(writer, "weekday", end)
        result = writer.fill(_QUOTIENT, fill("{} + {} - {}", days, first, last), 7)
    else:
        result = writer.form("DATEDIFF", unit, part=unit, start=start, end=end)
    seconds = MONTHS_IN[unit] * 28 * 86400 if unit in MONTHS_IN else SECONDS_IN.get(unit, 0.001)
    most = int((dt.datetime.max - dt.datetime.min).total_seconds() / seconds) + 1
    return writer.fitted(result, node.type, -most, most, Fault.FUNCTION_OVERFLOW)
