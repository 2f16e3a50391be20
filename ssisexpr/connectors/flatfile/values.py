"""The text that a Flat File Destination writes for each type."""

from __future__ import annotations

import math
from collections.abc import Callable
from decimal import Decimal

import pyarrow as pa

from ...dtypes import SsisType
from ...dtypes.locales import find_locale
from ...dtypes.types import BLOBS, STRINGS, T
from ...expression import compile
from ...frames.arrow import whole
from ..formatting import as_text

_SIGNIFICANT_DIGITS = {T.R4: 8, T.R8: 17}


def text_writer(of: SsisType, locale: str | int) -> Callable[[pa.Array], pa.Array]:
    """It is a cast to text, but that floats have more digits. NULL stays NULL."""
    if of.id in STRINGS | BLOBS | {T.BYTES}:
        return as_text
    cast = compile("value", {"value": of}, None, locale, result_type=SsisType(T.WSTR))
    if of.id not in _SIGNIFICANT_DIGITS:
        return lambda values: whole(cast.evaluate({"value": values}))
    digits, point = _SIGNIFICANT_DIGITS[of.id], getattr(find_locale(locale), "decimal", ".")

    def floats(values: pa.Array) -> pa.Array:
        texts = [
            None if value is None else float_text(value, digits).replace(".", point)
            for value in values.to_pylist()
        ]
        return pa.array(texts, pa.string())

    return floats


def float_text(value: float, digits: int) -> str:
    """So many significant digits, less trailing zeros; with an exponent where that needs more
    than so many places."""
    text = f"{value + 0.0:.{digits}G}"
    if not math.isfinite(value) or ("E" not in text and len(text.partition(".")[2]) <= digits):
        return text
    number = Decimal(text).normalize()
    is_plain = number.adjusted() < digits and len(f"{number:f}".partition(".")[2]) <= digits
    return f"{number:f}" if is_plain else f"{number:E}"
