"""The type of a given column of text, where neither a table nor the package has one for it."""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

from ...dtypes import SsisType
from ...dtypes.locales import find_locale
from ...dtypes.types import T
from ...errors import UsageError, show
from ...expression import text_reader
from ...frames.arrow import whole
from .table_rows import FIGURE

_CODE = r"^\s*(0\d|\+)|\d[ '](\d{1,2}|\d{4,})(\D|$)|\..*\.\d{1,2}\s*$"  # such as 007, +44 or 1.2.3
_PLAIN = r"^-?\d+(\.\d+)?$"
_MOST_DIGITS = 38


def as_numbers(texts: pa.ChunkedArray, name: str, locale: str | int | None) -> pa.Array | None:
    """The column as exact numbers, or None if it is text. Numbers as text would sort wrongly."""
    trimmed = pc.utf8_trim_whitespace(whole(texts))
    values = trimmed.filter(pc.not_equal(trimmed, ""))
    are_figures = len(values) and pc.all(pc.match_substring_regex(values, FIGURE)).as_py()
    if not are_figures or pc.any(pc.match_substring_regex(values, _CODE)).as_py():
        return None
    if known := locale and find_locale(locale):
        digits = pc.replace_substring_regex(values, rf"[^-\d{known.decimal}]", "")
        values = pc.replace_substring(digits, known.decimal, ".")
    if (is_odd := pc.invert(pc.match_substring_regex(values, _PLAIN))).true_count:
        odd = values.filter(is_odd)[0].as_py()
        message = f"nothing gives the type of {name}, and {show(odd)} may be a number or text"
        hint = "define the table with `init=`, or give the numbers' `locale=`"
        raise UsageError(message, code="untyped-column", hint=hint)
    whole_digits, places = (
        pc.max(pc.binary_length(pc.replace_substring_regex(values, rest, ""))).as_py()
        for rest in (r"^-|\..*", r"^[^.]*\.?")
    )
    if whole_digits + places > _MOST_DIGITS:
        return None
    if places or whole_digits > 18:
        of = SsisType(T.NUMERIC, precision=max(whole_digits + places, 18), scale=places)
    else:
        of = SsisType(T.I4 if whole_digits < 10 else T.I8)
    return whole(
        text_reader("value", of, locale or "en-US", exact=True).evaluate({"value": trimmed})
    )
