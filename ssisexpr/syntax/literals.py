"""The values and types of number and string literals. A faulty one gives its diagnostic."""

import math
import re
import struct
from decimal import Decimal
from typing import Any

from ..dtypes.promotion import MAX_PRECISION, PLAIN, text_length, wstr
from ..dtypes.types import SsisType, T
from ..errors import Diagnostic, Edit, Span, clip
from .mistakes import Mistake

Literal = tuple[Any, SsisType]

_NUMBER = re.compile(
    r"""(?P<whole>[0-9]++)(?P<whole_suffix>ul|lu|u|l|)
      | 0x(?P<hex>[0-9a-f]++)(?P<hex_suffix>u?)
      | (?P<exact>[0-9]*+\.[0-9]*+)
      | (?P<float>(?:[0-9]*+\.[0-9]*+|[0-9]++(?=e))(?:e[+-]?[0-9]++)?)(?P<float_suffix>[fl]?)""",
    re.VERBOSE | re.ASCII,
)
_INTEGER_TYPES = {"": T.I4, "u": T.UI4, "l": T.I8, "ul": T.UI8, "lu": T.UI8}
_ESCAPE = re.compile(r"\\(x[0-9A-Fa-f]{4}|.)", re.DOTALL)
_ESCAPED = dict(zip('abfnrtv"\\', '\a\b\f\n\r\t\v"\\', strict=True))
_TO_ESCAPE = {ord(character): f"\\{letter}" for letter, character in _ESCAPED.items()}


def read_number(text: str, span: Span) -> Literal | Diagnostic:
    if len(text) < 10 and text.isascii() and text.isdigit():
        return int(text), PLAIN[T.I4]
    match = _NUMBER.fullmatch(text.lower())
    if match is None:
        return _malformed(text, span)
    if match["exact"]:
        precision, scale = len(text) - 1, len(text.partition(".")[2])
        if precision > MAX_PRECISION:
            message = f"this number has {precision} digits, and DT_NUMERIC holds {MAX_PRECISION}"
            return Mistake.LITERAL_OVERFLOW.at(span, message, "make it a DT_R8", text + "E0")
        return Decimal(text), SsisType(T.NUMERIC, None, precision, scale)
    if match["float"]:
        single = match["float_suffix"] == "f"
        number = to_single(float(match["float"])) if single else float(match["float"])
        float_type = PLAIN[T.R4 if single else T.R8]
        if math.isinf(number):
            return Mistake.LITERAL_OVERFLOW.at(span, f"{clip(text)} is too large for {float_type}")
        return number, float_type
    # Thirty digits are past every type, and Python refuses to convert many thousands.
    significant = (match["whole"] or match["hex"]).lstrip("0")[:30] or "0"
    value = int(significant, 16 if match["hex"] else 10)
    integer_type = PLAIN[_INTEGER_TYPES[match["whole_suffix"] or match["hex_suffix"] or ""]]
    if value <= integer_type.bounds[1]:
        return value, integer_type
    message = f"{clip(text)} is too large for {integer_type}"
    if value >= 2**64:
        wider = f"{match['whole']}." if match["whole"] else None
        return Mistake.LITERAL_OVERFLOW.at(span, message, wider and "make it a DT_NUMERIC", wider)
    wider = f"{value}L" if value < 2**63 else f"{value}UL"
    return Mistake.LITERAL_OVERFLOW.at(span, message, "a larger number needs a suffix", wider)


def to_single(number: float) -> float:
    """The nearest DT_R4, or an infinity."""
    try:
        return float(struct.unpack("<f", struct.pack("<f", number))[0])
    except OverflowError:
        return math.copysign(math.inf, number)


def _malformed(text: str, span: Span) -> Diagnostic:
    message = f"{clip(text)} is not a number"
    if re.fullmatch(r"[0-9]+[fF]", text):
        return Mistake.BAD_NUMBER.at(span, message, "a DT_R4 needs a point", f"{text[:-1]}.0F")
    if re.fullmatch(r"[0-9.]+[mMdD]", text):
        return Mistake.BAD_NUMBER.at(span, message, "leave out the suffix", text[:-1])
    hint = "a column whose name starts with a digit needs brackets"
    return Mistake.BAD_NUMBER.at(span, message, hint, f"[{text}]")


def read_string(text: str, span: Span) -> Literal | Diagnostic:
    """`text` includes its quotes."""
    value = text[1:-1]
    if "\\" in value:
        for escape in _ESCAPE.finditer(text):
            if len(escape[1]) == 1 and escape[1] not in _ESCAPED:
                at = Span(span.start + escape.start(), span.start + escape.end())
                mistake = Mistake.BAD_HEX_ESCAPE if escape[1] == "x" else Mistake.BAD_ESCAPE
                needs = "needs four hex digits" if escape[1] == "x" else "is not an escape"
                edit = Edit(span, double_backslashes(text))
                return mistake.at(at, f"{clip(escape[0])} {needs}", "double each backslash", edit)
        value = _ESCAPE.sub(lambda e: _ESCAPED.get(e[1]) or chr(int(e[1][1:], 16)), value)
        # Two escapes may spell one character between them.
        value = value.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")
    if "\0" in value:
        return Mistake.BAD_HEX_ESCAPE.at(span, "text cannot hold character zero")
    return value, wstr(text_length(value))


def double_backslashes(text: str) -> str:
    """The literal `text` with its backslashes meant as they stand, as in a Windows path."""
    body = text[1:-1]
    doubled = re.sub(r'(\\")|\\\\?', lambda found: found[1] or "\\\\", body)
    is_network_path = body.startswith("\\\\") and "\\\\" not in body[2:]
    return '"' + ("\\\\" if is_network_path else "") + doubled + '"'


def quote(value: str) -> str:
    """The literal for `value`, with what would not show written as an escape."""
    text = value.translate(_TO_ESCAPE)
    if not text.isprintable():
        text = "".join(c if c.isprintable() or c > "\uffff" else f"\\x{ord(c):04X}" for c in text)
    return f'"{text}"'
