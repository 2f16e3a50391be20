"""Every legal cast of a value that is not NULL."""

import math
import re
from fractions import Fraction
from uuid import UUID

from ssisexpr.catalogue import RowFault
from ssisexpr.dtypes.promotion import PLAIN
from ssisexpr.dtypes.types import (
    BLOBS,
    FLOATS,
    INTEGER_BYTES,
    INTEGERS,
    NUMBERS,
    SIGNED,
    STRINGS,
    TEMPORALS,
    TIMES,
    UNSIGNED,
    SsisType,
    T,
)
from ssisexpr.faults import Fault
from ssisexpr.syntax.literals import to_single

from .date_text import DAY_ZERO, read_moment, write_moment
from .number_text import SPACES, as_written, read_number, write_number
from .values import (
    DAY,
    END_OF_TIME,
    SECOND,
    Moment,
    decode,
    encode,
    fits,
    start_of,
    ticks_of,
    units_from_bytes,
)

_FILETIME_ZERO = start_of(1601)
_EARLIEST = {T.DATE: start_of(100), T.FILETIME: _FILETIME_ZERO}
_GUID = "{HHHHHHHH-HHHH-HHHH-HHHH-HHHHHHHHHHHH}".replace("H", "[0-9A-Fa-f]")


class Caster:
    """Casts under a locale and a clock. `was_cut` tells whether the last cast was a truncation."""

    def __init__(self, locale, now):
        self.locale = locale
        self.today = ticks_of(now) // DAY * DAY
        self.was_cut = False

    def cast(self, value, source, target):
        self.was_cut = False
        if source.id in FLOATS and not math.isfinite(value) and target.id is not T.BOOL:
            raise RowFault(Fault.CAST_OVERFLOW)
        if target.id in STRINGS:
            return self._cut_text(self._text(value, source), target)
        if target.id is T.BYTES:
            return self._cut(self._bytes(value, source), target.length)
        if target.id in BLOBS:
            return self._blob(value, source, target)
        if target.id is T.GUID:
            return self._guid(value, source)
        if target.id in TEMPORALS:
            return self._temporal(value, source, target)
        return self._number(value, source, target)

    def _cut(self, value, length):
        self.was_cut = length is not None and len(value) > length
        return value[:length]

    def _cut_text(self, units, target):
        if target.id is T.WSTR:
            return self._cut(units, target.length)
        characters = self._encoded(units, target.code_page)
        while sum(map(len, characters)) > target.length:
            characters.pop()
            self.was_cut = True
        return decode(b"".join(characters), target.code_page)

    def _encoded(self, units, code_page):
        characters = encode(units, code_page)
        self.was_cut = decode(b"".join(characters), code_page) != units
        return characters

    def _text(self, value, source):
        if source.id in NUMBERS:
            return write_number(value, source, self.locale)
        if source.id in TEMPORALS:
            return write_moment(value, source, self.locale)
        if source.id is T.GUID:
            return f"{{{value}}}".upper()
        if source.id is T.BYTES:
            return value.hex().upper()
        if source.id is T.NTEXT:
            return units_from_bytes(value)
        return decode(value, source.code_page) if source.id is T.TEXT else str(value)

    def _bytes(self, value, source):
        if source.id in INTEGERS:
            return value.to_bytes(INTEGER_BYTES[source.id], "little", signed=source.id in SIGNED)
        if source.id in STRINGS:
            if not re.fullmatch("([0-9A-Fa-f]{2})*", value):
                raise RowFault(Fault.CAST_FAILED)
            return bytes.fromhex(value)
        return value.bytes_le if source.id is T.GUID else value

    def _blob(self, value, source, target):
        if target.id is T.IMAGE:
            return self._bytes(value, source)
        if source.id in (T.BYTES, T.IMAGE):
            if target.id is T.TEXT:
                decode(value, target.code_page)
            elif len(value) % 2:
                raise RowFault(Fault.CAST_FAILED)
            return value
        units = self._text(value, source)
        if target.id is T.NTEXT:
            return units.encode("utf-16-le", "surrogatepass")
        return b"".join(self._encoded(units, target.code_page))

    def _guid(self, value, source):
        if source.id is T.GUID:
            return value
        if source.id is T.BYTES and len(value) == 16:
            return UUID(bytes_le=value)
        if source.id in STRINGS and re.fullmatch(_GUID, value):
            return UUID(value)
        raise RowFault(Fault.CAST_FAILED)

    def _number(self, value, source, target):
        if source.id in STRINGS:
            word = value.strip(SPACES).lower()
            if target.id is T.BOOL and word in ("true", "false"):
                return word == "true"
            negative, size = read_number(value, self.locale)
            value = -size if negative else size
        elif source.id is T.BYTES:
            if len(value) != INTEGER_BYTES[target.id]:
                raise RowFault(Fault.CAST_FAILED)
            return int.from_bytes(value, "little", signed=target.id in SIGNED)
        elif source.id is T.BOOL:
            value = 0 if not value else target.bounds[1] if target.id in UNSIGNED else -1
        elif source.id is T.FILETIME:
            value = value.ticks - _FILETIME_ZERO
        elif source.id is T.DATE:
            days, time = divmod(value.ticks - DAY_ZERO, DAY)
            value, source = days + time / DAY if days >= 0 else days - time / DAY, PLAIN[T.R8]
        return _to_number(value, source, target)

    def _temporal(self, value, source, target):
        if source.id in STRINGS:
            return self._read(value, target)
        if source.id in (T.I8, T.UI8):
            value, source = Moment(_FILETIME_ZERO + value), PLAIN[T.FILETIME]
            return _in_range(value, target)
        if source.id not in TEMPORALS:
            value, source = _day_count(-int(value) if source.id is T.BOOL else value), PLAIN[T.DATE]
        if source == target:
            return value
        if source.id in TIMES:
            value = Moment(self.today + value.ticks)
        moment = self._fit(value, target, silently=source.id is T.DATE)
        is_wide = source.id in (T.DBTIMESTAMP2, T.DBTIMESTAMPOFFSET)
        if is_wide and target.id is T.DBTIMESTAMP and moment.ticks < start_of(1753):
            raise RowFault(Fault.CAST_OVERFLOW)
        return moment

    def _read(self, text, target):
        as_read, has_more_digits = read_moment(text, target, self.locale)
        moment = self._fit(as_read, target)
        if has_more_digits and target.id not in (T.DBDATE, T.DATE):
            self.was_cut = True
        return moment

    def _fit(self, moment, target, silently=False):
        """Drops the parts that the target lacks."""
        _in_range(Moment(moment.utc), SsisType(T.DBTIMESTAMP2))
        ticks, offset = moment if target.id is T.DBTIMESTAMPOFFSET else (moment.utc, 0)
        if target.id in TIMES:
            ticks %= DAY
        surplus = ticks % (DAY if target.id is T.DBDATE else 10 ** (7 - target.fraction_digits))
        self.was_cut = surplus > 0 and target.id is not T.DBDATE and not silently
        return _in_range(Moment(ticks - surplus, offset), target)


def _in_range(moment, target):
    if not _EARLIEST.get(target.id, 0) <= moment.ticks < END_OF_TIME:
        raise RowFault(Fault.CAST_OVERFLOW)
    return moment


def _day_count(number):
    """The DT_DATE of a number: its whole part counts days, and its fraction is the time of day."""
    fraction, days = math.modf(float(number))
    milliseconds = math.floor(abs(fraction) * 86_400_000 + 0.5)
    moment = Moment(DAY_ZERO + int(days) * DAY + milliseconds * SECOND // 1000)
    return _in_range(moment, PLAIN[T.DATE])


def _to_number(number, source, target):
    if target.id is T.BOOL:
        return number != 0
    if target.id in FLOATS:
        try:
            result = to_single(float(number)) if target.id is T.R4 else float(number)
        except OverflowError:
            result = math.inf
        if math.isinf(result):
            raise RowFault(Fault.CAST_OVERFLOW)
        return result
    unit = Fraction(1, 10**target.fraction_digits)
    if target.id in INTEGERS:
        result = round(Fraction(number))
    elif target.id is T.CY:
        result = round(Fraction(number) / unit) * unit
    else:
        exact = Fraction(as_written(number, source) if source.id in FLOATS else number)
        result = math.trunc(exact / unit) * unit
    if not fits(result, target):
        raise RowFault(Fault.CAST_OVERFLOW)
    return result
