"""The SSIS types of Python values."""

from __future__ import annotations

import datetime as dt
from decimal import Decimal
from numbers import Integral, Real
from typing import Any
from uuid import UUID

from ..dataclass import dataclass
from ..errors import RefusalError, show
from .seven_digits import SevenDigitDatetime, SevenDigitTime
from .types import INTEGER_BYTES, UNSIGNED, SsisType, T

_NUMPY_NUMBERS = {
    "float32": T.R4,
    **{f"{'u' * (of in UNSIGNED)}int{8 * size}": of for of, size in INTEGER_BYTES.items()},
}


@dataclass(frozen=True)
class Variable:
    """A variable's value together with its SSIS type, as in `Variable(3, "DT_I2")`.

    Use it in place of a plain value when the type that would be taken from the value is not the
    variable's type in your package. `type` is written as in a cast.
    """

    value: Any
    type: SsisType | str


def type_of_value(value: Any) -> SsisType:
    """The type that a column holding `value` is taken to have. NULL alone is text."""
    if type(value).__module__ == "numpy" and getattr(value, "shape", None) == ():
        if of := _NUMPY_NUMBERS.get(value.dtype.name):
            return SsisType(of)
        value = value.astype("datetime64[us]").item() if value.dtype.kind == "M" else value.item()
    match value:
        case None | str():
            return SsisType(T.WSTR)
        case bool():
            return SsisType(T.BOOL)
        case Integral():
            for type_id in (T.I4, T.I8, T.UI8):
                least, most = SsisType(type_id).bounds
                if least <= int(value) <= most:
                    return SsisType(type_id)
            return _numeric_type(Decimal(int(value)))
        case Decimal():
            return _numeric_type(value)
        case Real():
            return SsisType(T.R8)
        case bytes() | bytearray():
            return SsisType(T.BYTES)
        case UUID():
            return SsisType(T.GUID)
        case SevenDigitDatetime():
            return SsisType(T.DBTIMESTAMPOFFSET if value.tzinfo else T.DBTIMESTAMP2, scale=7)
        case SevenDigitTime():
            return SsisType(T.DBTIME2, scale=7)
        case dt.datetime() if value.tzinfo is not None:
            return SsisType(T.DBTIMESTAMPOFFSET, scale=6)
        case dt.datetime():
            return SsisType(T.DBTIMESTAMP)
        case dt.date():
            return SsisType(T.DBDATE)
        case dt.time():
            return SsisType(T.DBTIME2, scale=6) if value.microsecond else SsisType(T.DBTIME)
    raise RefusalError(f"SSIS has no type for a {type(value).__name__}", code="unsupported-type")


def _numeric_type(value: Decimal) -> SsisType:
    _, digits, exponent = value.as_tuple()
    if isinstance(exponent, int):
        scale = max(0, -exponent)
        precision = max(len(digits) + exponent, 0) + scale
        if precision <= 38:
            return SsisType(T.NUMERIC, precision=max(precision, 1), scale=scale)
    raise RefusalError(f"DT_NUMERIC cannot hold {show(value)}", code="unsupported-type")
