"""The type of a given column of text, where neither a table nor the package has one for it."""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

from ....dtypes import SsisType
from ....dtypes.locales import find_locale
from ....dtypes.types import T
from ....errors import EvaluationError, UsageError, show
from ....expression import text_reader
from ....frames.arrow import whole
from ....options import Option
from .table_file import FIGURE

_CODE = (  # such as 007, +44, 1.2.3, 12.11.2021 or 192.168.100.200
    r"^(0\d|\+)|\d[ '](\d{1,2}|\d{4,})(\D|$)|\..*\.(\d{1,2}|\d{4,})$"
    r"|\.\d{1,2}\.|^(\d{1,3}\.){3}\d+$"
)
_PLAIN = r"^-?(\d+(\.\d+)?|\.\d+)$"
_SCIENTIFIC = r"^-?(\d+(\.\d+)?|\.\d+)([eE][-+]?\d{1,2})?$"
_MOST_DIGITS = 38


def as_numbers(texts: pa.ChunkedArray, name: str, locale: str | int | None) -> pa.Array | None:
    """The column as numbers, or None if it is text. Numbers as text would sort wrongly."""
    trimmed = pc.utf8_trim_whitespace(whole(texts))
    values = trimmed.filter(pc.not_equal(trimmed, ""))
    if not len(values) or not _all(values, FIGURE):
        return None
    if _any(values, "^-"):  # a plus is then a sign, and not the start of a telephone number
        values = pc.utf8_ltrim(values, "+")
    if _any(values, _CODE):
        return None
    if _all(values, r"^\d+[eE]\d+$|^\d+$") and _any(values, "[eE]"):  # such as the code 12E4
        return None
    spelt = values
    if known := locale and find_locale(locale):
        digits = pc.replace_substring_regex(values, rf"[^-+eE\d{known.decimal}]", "")
        values = pc.replace_substring(digits, known.decimal, ".")
    is_odd = pc.invert(pc.match_substring_regex(values, _SCIENTIFIC))
    if is_odd.true_count:
        raise _undecided(name, spelt.filter(is_odd)[0].as_py())
    if (of := _type_for(values)) is None:
        return None
    try:
        reader = text_reader("value", of, locale or "en-US", exact=True)
        return whole(reader.evaluate({"value": trimmed}))
    except EvaluationError as error:
        raise _undecided(name, trimmed[error.row].as_py()) from None


def _type_for(values: pa.Array) -> SsisType | None:
    """None where the numbers have too many digits for any."""
    if not _all(values, _PLAIN):
        return SsisType(T.R8)
    whole_digits, places = (
        pc.max(pc.binary_length(pc.replace_substring_regex(values, rest, ""))).as_py()
        for rest in (r"^-|\..*", r"^[^.]*\.?")
    )
    if whole_digits + places > _MOST_DIGITS:
        return None
    if places or whole_digits > 18:
        return SsisType(T.NUMERIC, precision=max(whole_digits + places, 18), scale=places)
    return SsisType(T.I4 if whole_digits < 10 else T.I8)


def _all(values: pa.Array, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(values, pattern)).as_py())


def _any(values: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(values, pattern)).as_py())


def _undecided(name: str, value: str) -> UsageError:
    message = f"nothing gives the type of {name}, and {show(value)} may be a number or text"
    hint = f"define the table with {Option('init')}, or give the numbers' {Option('locale')}"
    return UsageError(message, code="untyped-column", hint=hint)
