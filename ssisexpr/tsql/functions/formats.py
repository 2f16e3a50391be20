"""FORMAT, which follows .NET's format strings in the culture en-US."""

from __future__ import annotations

import datetime as dt
import re
from decimal import Decimal

from ...dtypes.times import SECOND
from ...errors import Error, show
from ..problems import unsupported
from .numbers import rounded
from .routines import routine
from .times import MONTHS, WEEKDAYS

_STANDARD_DATES = {
    "d": "M/d/yyyy",
    "D": "dddd, MMMM d, yyyy",
    "f": "dddd, MMMM d, yyyy h:mm tt",
    "F": "dddd, MMMM d, yyyy h:mm:ss tt",
    "g": "M/d/yyyy h:mm tt",
    "G": "M/d/yyyy h:mm:ss tt",
    "s": "yyyy-MM-ddTHH:mm:ss",
    "t": "h:mm tt",
    "T": "h:mm:ss tt",
    **dict.fromkeys("mM", "MMMM d"),
    **dict.fromkeys("yY", "MMMM yyyy"),
}
_DATE_PIECE = re.compile(r"""'([^']*)'|"([^"]*)"|\\(.)|(([dMyHhmsft])\5*|.)""", re.DOTALL)
_CUSTOM_NUMBER = re.compile(r"([^0#.,%‰;'\"\\Ee]*)([0#](?:[-0#, ()/:]*[0#])?)?(?:\.([0#]*))?( ?%)?")


def _refusal(pattern: str) -> Error:
    return unsupported(f"FORMAT with {show(pattern)}")


@routine("BIGINT VARCHAR BOOLEAN -> VARCHAR", may_be_null=True)
def format_time(ticks: int, pattern: str, is_duration: bool) -> str | None:
    """A `time` is a duration, whose format gives NULL unless its punctuation is escaped."""
    if len(pattern) < 2 and (is_duration or pattern not in _STANDARD_DATES):
        raise _refusal(pattern)
    moment = dt.datetime.min + dt.timedelta(seconds=ticks // SECOND)
    pieces = []
    for found in _DATE_PIECE.finditer(_STANDARD_DATES.get(pattern, pattern)):
        if (run := found[4]) is None:
            pieces.append(found[1] or found[2] or found[3] or "")
        elif run[0] in "FgKz%'\"\\" or (is_duration and run[0] == "d") or len(run) > 7:
            raise _refusal(pattern)
        elif is_duration and run[0] not in "hmsf":
            return None
        else:
            pieces.append(
                _date_piece(run.upper() if is_duration and "h" in run else run, moment, ticks)
            )
    return "".join(pieces)


def _date_piece(run: str, moment: dt.datetime, ticks: int) -> str:
    letter, count = run[0], len(run)
    if letter in "dM" and count > 2:
        name = WEEKDAYS[moment.weekday()] if letter == "d" else MONTHS[moment.month - 1]
        return name[:3] if count == 3 else name
    if letter == "y":
        return str(moment.year if count > 2 else moment.year % 100).zfill(count)
    if letter == "f":
        return f"{ticks % SECOND:07}"[:count]
    if letter == "t":
        return ("AM" if moment.hour < 12 else "PM")[:count]
    numbers = {
        "d": moment.day,
        "M": moment.month,
        "H": moment.hour,
        "h": moment.hour % 12 or 12,
        "m": moment.minute,
        "s": moment.second,
    }
    return str(numbers[letter]).zfill(min(count, 2)) if letter in numbers else run


@routine("VARCHAR VARCHAR BOOLEAN -> VARCHAR", may_be_null=True)
def format_number(digits: str, pattern: str, is_integer: bool) -> str | None:
    number = Decimal(digits)
    standard = re.fullmatch(r"([A-Za-z])([0-9]{0,2})", pattern)
    if not standard:
        return _custom_number(number, pattern)
    letter, places = standard[1].upper(), int(standard[2] or 2)
    if letter == "D":
        sign = "-" if number < 0 else ""
        return sign + digits.lstrip("-").zfill(int(standard[2] or 0)) if is_integer else None
    if letter not in "NFC":  # P differs between versions of Windows
        raise _refusal(pattern)
    number = rounded(number, places)
    text = f"{number.copy_abs():{'' if letter == 'F' else ','}f}"
    if letter == "C":
        return f"(${text})" if number < 0 else f"${text}"
    return ("-" if number < 0 else "") + text


def _custom_number(number: Decimal, pattern: str) -> str:
    found = _CUSTOM_NUMBER.fullmatch(pattern)
    if not found or not (found[2] or found[3]):
        raise _refusal(pattern)
    prefix, whole_form, fraction_form, suffix = (part or "" for part in found.groups())
    number = rounded(number.scaleb(2) if suffix else number, len(fraction_form))
    whole, _, fraction = f"{number.copy_abs():f}".partition(".")
    fraction = fraction.rstrip("0").ljust(len(fraction_form.rstrip("#")), "0")
    places = re.sub("[^0#]", "", whole_form)
    whole = whole.lstrip("0").zfill(len(places.lstrip("#")))
    if re.search("[^0#,]", whole_form):
        if "," in whole_form:
            raise _refusal(pattern)
        extra, rest = whole[: -len(places)], iter(whole[-len(places) :].rjust(len(places), "#"))
        whole = extra + re.sub("[0#]", lambda _: next(rest).strip("#"), whole_form)
    elif "," in whole_form:
        whole = re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", whole)
    sign = "-" if number < 0 else ""
    return f"{sign}{prefix}{whole}{'.' if fraction else ''}{fraction}{suffix}"
