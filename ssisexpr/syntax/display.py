"""Values as an author of expressions would write them."""

import datetime as dt
from decimal import Decimal
from uuid import UUID

from ..dtypes.seven_digits import SevenDigitDatetime, SevenDigitTime
from ..dtypes.types import SsisType, T
from .literals import quote, to_single


def display(value: object, of: SsisType | None = None, most: int | None = None) -> str:
    """`value` on one line, such that NULL, `""` and trailing spaces can be told apart.

    Text and bytes longer than `most` are cut, and say how long they are.
    """
    if isinstance(value, str | bytes) and most is not None and len(value) > most:
        unit = "characters" if isinstance(value, str) else "bytes"
        return f"{display(value[:most])}... ({len(value):,} {unit})"
    match value:
        case None:
            return "NULL"
        case bool():
            return str(value).upper()
        case str():
            return quote(value)
        case bytes():
            return f"0x{value.hex().upper()}"
        case Decimal():
            return f"{value:f}"
        case float() if of is not None and of.id is T.R4:
            shorter = (float(f"{value:.{digits}g}") for digits in range(1, 10))
            return str(next((number for number in shorter if to_single(number) == value), value))
        case UUID():
            return f"{{{value}}}".upper()
        case SevenDigitDatetime() | SevenDigitTime():
            return str(value)
        case dt.datetime() | dt.time() if value.microsecond % 1000 == 0 and value.microsecond:
            return str(value).replace(
                f".{value.microsecond:06}", f".{value.microsecond // 1000:03}"
            )
    return str(value)
