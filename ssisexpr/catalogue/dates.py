"""The functions on dates and times."""

from datetime import date, datetime, timedelta

from ..faults import Fault
from .declaration import DATE_PART, DBTIMESTAMP, I4, INTEGER, TEMPORAL, RowFault, function
from .forms import Forms, Sql

_ABBREVIATIONS = {
    "year": ("yy", "yyyy"),
    "quarter": ("qq", "q"),
    "month": ("mm", "m"),
    "dayofyear": ("dy", "y"),
    "day": ("dd", "d"),
    "week": ("wk", "ww"),
    "weekday": ("dw", "w"),
    "hour": ("hh",),
    "minute": ("mi", "n"),
    "second": ("ss", "s"),
    "millisecond": ("ms",),
}
DATE_PARTS = {name: part for part, short in _ABBREVIATIONS.items() for name in (part, *short)}
"""The full name of each date part, by each of its spellings in lower case."""

PART_RANGES = {
    "year": (1, 9999),
    "quarter": (1, 4),
    "month": (1, 12),
    "dayofyear": (1, 366),
    "day": (1, 31),
    "week": (1, 54),
    "weekday": (1, 7),
    "hour": (0, 23),
    "minute": (0, 59),
    "second": (0, 59),
    "millisecond": (0, 999),
}
MONTHS_IN = {"year": 12, "quarter": 3, "month": 1}
SECONDS_IN = {"week": 7 * 86400, "hour": 3600, "minute": 60, "second": 1}
SECONDS_IN |= dict.fromkeys(("day", "dayofyear", "weekday"), 86400)
_MILLISECOND = timedelta(milliseconds=1)

# The forms in SQL are given a date that is already rounded as SSIS rounds it.
_EXTRACT = "CAST(EXTRACT(%s FROM {date}) AS INTEGER)"
_PART_FORMS = {
    "usual": Forms("{part}({date})", postgres=_EXTRACT % "{part}", tsql="DATEPART({part}, {date})"),
    "dayofyear": Forms(
        "DAYOFYEAR({date})", postgres=_EXTRACT % "DOY", tsql="DATEPART(DAYOFYEAR, {date})"
    ),
    "weekday": Forms(
        duckdb="DAYOFWEEK({date}) + 1",
        postgres=_EXTRACT % "DOW" + " + 1",
        spark="DAYOFWEEK({date})",
        tsql="(DATEDIFF(DAY, CAST('0001-01-01' AS DATE), {date}) + 1) % 7 + 1",  # any DATEFIRST
    ),
    "second": Forms(
        "SECOND({date})",
        postgres="CAST(FLOOR(EXTRACT(SECOND FROM {date})) AS INTEGER)",
        tsql="DATEPART(SECOND, {date})",
    ),
}


def _difference(postgres: str, spark: str) -> Forms:
    return Forms(
        duckdb="DATE_DIFF('{part}', {start}, {end})",
        postgres=f"CAST({postgres} AS INTEGER)",
        spark=spark,
        tsql="DATEDIFF({part}, {start}, {end})",
    )


def _calendar_difference(part: str, in_a_year: int) -> Forms:
    def change(of: str) -> str:
        return f"EXTRACT({of} FROM {{end}}) - EXTRACT({of} FROM {{start}})"

    both = (
        change("YEAR") if in_a_year == 1 else f"({change('YEAR')}) * {in_a_year} + {change(part)}"
    )
    return _difference(both, both)


def _clock_difference(seconds: float) -> Forms:
    return _difference(
        "EXTRACT(EPOCH FROM DATE_TRUNC('{part}', {end}) - DATE_TRUNC('{part}', {start}))"
        + f" / {seconds}",
        f"CAST(TIMESTAMPDIFF({{part}}, {_SPARK_FIRST_DAY}, {{end}})"
        f" - TIMESTAMPDIFF({{part}}, {_SPARK_FIRST_DAY}, {{start}}) AS INT)",
    )


# Spark counts the time that has passed, which from before every date is the boundaries.
_SPARK_FIRST_DAY = "TIMESTAMP_NTZ '0001-01-01'"
_DIFFERENCE_FORMS = {
    **{part: _calendar_difference(part.upper(), 12 // size) for part, size in MONTHS_IN.items()},
    "day": _difference("CAST({end} AS DATE) - CAST({start} AS DATE)", "DATEDIFF({end}, {start})"),
    **{part: _clock_difference(SECONDS_IN[part]) for part in ("hour", "minute", "second")},
    "millisecond": _clock_difference(0.001),
}


def to_ticks(milliseconds: int) -> int:
    """The nearest number of 1/300 seconds, a half going away from zero."""
    size = (abs(milliseconds) * 3 + 5) // 10
    return -size if milliseconds < 0 else size


def _ticks(moment: datetime) -> int:
    return to_ticks((moment - datetime.min) // _MILLISECOND)


def _moment(ticks: int) -> datetime:
    try:
        return datetime.min + (ticks * 10 + 1) // 3 * _MILLISECOND
    except OverflowError:
        raise RowFault(Fault.FUNCTION_OVERFLOW) from None


def _rounded(moment: datetime) -> datetime:
    return _moment(_ticks(moment))


def _sundays(day: date) -> int:
    """How many Sundays there have been, up to and including `day`."""
    return day.toordinal() // 7


def _months(day: date) -> int:
    return day.year * 12 + day.month - 1


@function(
    "GETDATE",
    params={},
    result=DBTIMESTAMP,
    examples={"YEAR(GETDATE()) > 2000": "TRUE"},
    reads_clock=True,
    sql=Sql(Forms("LOCALTIMESTAMP", spark="LOCALTIMESTAMP()", tsql="SYSDATETIME()")),
)
def getdate(*, now: datetime) -> datetime:
    """Returns the local date and time, in whole milliseconds."""
    return now.replace(microsecond=now.microsecond // 1000 * 1000)


@function(
    "GETUTCDATE",
    params={},
    result=DBTIMESTAMP,
    examples={'ABS(DATEDIFF("hour", GETUTCDATE(), GETDATE())) < 16': "TRUE"},
    reads_clock=True,
    sql=Sql(
        Forms(
            "TIMEZONE('UTC', CURRENT_TIMESTAMP)",
            spark="CONVERT_TIMEZONE('UTC', LOCALTIMESTAMP())",
            tsql="SYSUTCDATETIME()",
        )
    ),
)
def getutcdate(*, now: datetime) -> datetime:
    """Returns the date and time in UTC, in whole milliseconds.

    If you set the clock with `now`, it returns the same value as GETDATE.
    """
    return getdate(now=now)


@function(
    "DATEPART",
    params={"part": DATE_PART, "date": TEMPORAL},
    result=I4,
    examples={
        'DATEPART("weekday", (DT_DBDATE)"2024-03-10")': "1",
        'DATEPART("ms", (DT_DBTIMESTAMP)"2024-03-10 08:00:00.456")': "457",
    },
    sql=Sql(_PART_FORMS),
)
def datepart(part: str, moment: datetime) -> int:
    """Returns one part of `date` as a number.

    The time is first rounded to 1/300 second, and Sunday is weekday 1 (observed). Weeks start on
    Sunday, and week 1 contains 1 January (inferred).
    """
    moment = _rounded(moment)
    return {
        "year": moment.year,
        "quarter": (moment.month + 2) // 3,
        "month": moment.month,
        "dayofyear": moment.timetuple().tm_yday,
        "day": moment.day,
        "week": _sundays(moment) - _sundays(date(moment.year, 1, 1)) + 1,
        "weekday": moment.isoweekday() % 7 + 1,
        "hour": moment.hour,
        "minute": moment.minute,
        "second": moment.second,
        "millisecond": moment.microsecond // 1000,
    }[part]


@function(
    "YEAR", params={"date": TEMPORAL}, result=I4, examples={'YEAR((DT_DBDATE)"2024-03-10")': "2024"}
)
def year(moment: datetime) -> int:
    """Returns the year of `date`."""
    return datepart("year", moment)


@function(
    "MONTH", params={"date": TEMPORAL}, result=I4, examples={'MONTH((DT_DBDATE)"2024-03-10")': "3"}
)
def month(moment: datetime) -> int:
    """Returns the month of `date`, from 1 to 12."""
    return datepart("month", moment)


@function(
    "DAY", params={"date": TEMPORAL}, result=I4, examples={'DAY((DT_DBDATE)"2024-03-10")': "10"}
)
def day(moment: datetime) -> int:
    """Returns the day of the month of `date`."""
    return datepart("day", moment)


@function(
    "DATEADD",
    params={"part": DATE_PART, "count": INTEGER, "date": TEMPORAL},
    result=DBTIMESTAMP,
    examples={'DATEADD("month", 1, (DT_DBDATE)"2024-01-31")': "2024-02-29 00:00:00"},
    sql=Sql(
        Forms(
            "{date} + {count} * INTERVAL '1 {part}'",
            spark="TIMESTAMPADD({part}, {count}, {date})",
            tsql="DATEADD({part}, {count}, {date})",
        )
    ),
)
def dateadd(part: str, count: int, moment: datetime) -> datetime:
    """Returns `date` plus `count` units of `part`. The count may be negative.

    If the target month is too short, the result is its last day (observed). Both the time and a
    count of milliseconds are rounded to 1/300 second (observed). A result outside the years 1 to
    9999 is an error (inferred).
    """
    moment = _rounded(moment)
    if part not in MONTHS_IN:
        step = to_ticks(count) if part == "millisecond" else count * SECONDS_IN[part] * 300
        return _moment(_ticks(moment) + step)
    new_year, months = divmod(_months(moment) + count * MONTHS_IN[part], 12)
    if not 1 <= new_year <= 9999:
        raise RowFault(Fault.FUNCTION_OVERFLOW)
    last_day = 31 if months == 11 else (date(new_year, months + 2, 1) - timedelta(1)).day
    return moment.replace(new_year, months + 1, min(moment.day, last_day))


@function(
    "DATEDIFF",
    params={"part": DATE_PART, "start": TEMPORAL, "end": TEMPORAL},
    result=I4,
    examples={'DATEDIFF("year", (DT_DBDATE)"2023-12-31", (DT_DBDATE)"2024-01-01")': "1"},
    sql=Sql(_DIFFERENCE_FORMS),
)
def datediff(part: str, start: datetime, end: datetime) -> int:
    """Returns the number of `part` boundaries between `start` and `end`.

    The result is negative if `end` is earlier. It counts boundaries instead of elapsed time, so a
    minute that crosses midnight counts as one day. Weeks start on Sunday, and times are first
    rounded to 1/300 second (inferred).
    """

    def boundaries(moment: datetime) -> int:
        if part in MONTHS_IN:
            return _months(moment) // MONTHS_IN[part]
        if part == "week":
            return _sundays(moment)
        unit = _MILLISECOND if part == "millisecond" else timedelta(seconds=SECONDS_IN[part])
        return (moment - datetime.min) // unit

    return boundaries(_rounded(end)) - boundaries(_rounded(start))
