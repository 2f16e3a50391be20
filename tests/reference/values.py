"""The evaluator's values, and the Python values that they stand for.

Exact decimals are fractions, text has one character for each UTF-16 unit, BLOBs are bytes, and
dates and times are Moments.
"""

import datetime as dt
import struct
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from ssisexpr.catalogue import RowFault
from ssisexpr.dtypes import codepages
from ssisexpr.dtypes.types import DECIMALS, INTEGERS, STRINGS, TEMPORALS, TIMES, T
from ssisexpr.faults import Fault
from ssisexpr.syntax.literals import to_single

SECOND = 10**7
MINUTE = 60 * SECOND
DAY = 86400 * SECOND
END_OF_TIME = dt.date.max.toordinal() * DAY


class Moment(NamedTuple):
    """Ticks of 100 ns on the local clock: from 0001-01-01, or for a time of day from midnight."""

    ticks: int
    offset: int = 0  # minutes ahead of UTC

    @property
    def utc(self):
        return self.ticks - self.offset * MINUTE


def ticks_of(moment):
    return (moment.replace(tzinfo=None) - dt.datetime.min) // dt.timedelta(microseconds=1) * 10


def datetime_of(ticks):
    return dt.datetime.min + dt.timedelta(microseconds=ticks // 10)


def start_of(year, month=1, day=1):
    return ticks_of(dt.datetime(year, month, day))


def units_of(text):
    return units_from_bytes(text.encode("utf-16-le", "surrogatepass"))


def units_from_bytes(data):
    return "".join(chr(unit) for (unit,) in struct.iter_unpack("<H", data))


def text_of(units, errors="replace"):
    """Pairs rejoined. A lone half becomes U+FFFD, or stays under `surrogatepass`."""
    return units.encode("utf-16-le", "surrogatepass").decode("utf-16-le", errors)


def encode(units, code_page):
    """The bytes of each character of `units` in the code page."""
    if code_page == codepages.UTF8:
        return [character.encode() for character in text_of(units)]
    held, fits = codepages.encoding_table(code_page), codepages.best_fit_table(code_page)
    return [held[unit if unit in held else fits.get(unit, "?")] for unit in units]


def decode(data, code_page):
    if code_page == codepages.UTF8:
        try:
            return units_of(data.decode())
        except UnicodeDecodeError:
            raise RowFault(Fault.CAST_FAILED) from None
    table, text = codepages.decoding_table(code_page), ""
    while data:
        sequence = data[:1] if data[:1] in table else data[:2]
        if sequence not in table:
            raise RowFault(Fault.CAST_FAILED)
        text, data = text + table[sequence], data[len(sequence) :]
    return text


def fits(number, exact_type):
    least, most = exact_type.bounds
    return least <= number * 10**exact_type.fraction_digits <= most


def from_python(value, of):
    if value is None:
        return None
    if of.id in DECIMALS:
        return Fraction(value)
    if of.id is T.R4:
        return to_single(value)
    if of.id in STRINGS:
        return units_of(value)
    if of.id is T.NTEXT:
        return value.encode("utf-16-le", "surrogatepass")
    if of.id is T.TEXT:
        return b"".join(encode(units_of(value), of.code_page))
    if of.id in TIMES:
        return Moment(ticks_of(dt.datetime.combine(dt.date.min, value)))
    if of.id is T.DBDATE:
        return Moment(ticks_of(dt.datetime.combine(value, dt.time())))
    if of.id in TEMPORALS:
        offset = value.utcoffset() or dt.timedelta()
        return Moment(ticks_of(value), offset // dt.timedelta(minutes=1))
    return value


def is_misfit(value, of):
    """Whether a column's value breaks its declared type."""
    if value is None:
        return False
    if of.id in INTEGERS | DECIMALS:
        return not fits(value, of) or (value * 10**of.fraction_digits).denominator != 1
    return of.length is not None and len(value) > of.length


def to_python(value, of):
    if value is None:
        return None
    if of.id in DECIMALS:
        return Decimal(f"{int(value * 10**of.fraction_digits)}E-{of.fraction_digits}")
    if of.id in STRINGS:
        return text_of(value)
    if of.id is T.NTEXT:
        return value.decode("utf-16-le", "replace")
    if of.id is T.TEXT:
        return text_of(decode(value, of.code_page))
    if of.id not in TEMPORALS:
        return value
    moment = datetime_of(value.ticks)
    if of.id is T.DBTIMESTAMPOFFSET:
        return moment.replace(tzinfo=dt.timezone(dt.timedelta(minutes=value.offset)))
    return moment.time() if of.id in TIMES else moment.date() if of.id is T.DBDATE else moment
