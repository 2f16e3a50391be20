"""Character Map: changes the case, width or kana of text, in place or into a new column."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Self

import pyarrow as pa

from ....dataclass import dataclass
from ....dtypes.locales import find_locale
from ....dtypes.types import STRINGS
from ....errors import UnsupportedError, ValidationError, show
from ....expression import compile
from ...dtsx.flow_model import Column, distinct_names
from .base.algebra import ColumnValue, Compute
from .base.casts import TEXT, TEXTS, ArrowValues, Preparation, cast
from .base.conversion_operator import ColumnConversion, ConversionKind
from .base.description import Description, Origin, inverted
from .base.rows import type_of
from .base.saved import SavedComponent

# MapFlags holds the bits of Windows's LCMapString. They are applied in this order.
_OPERATIONS = {
    0x100: "lower case",
    0x200: "upper case",
    0x800000: "full width",
    0x100000: "hiragana",
    0x200000: "katakana",
    0x400000: "half width",
    0x800: "byte reversal",
}
_FUNCTIONS = {"lower case": "LOWER", "upper case": "UPPER"}
_LINGUISTIC_CASING = 0x1000000
_CHINESE = 0x2000000 | 0x4000000
_HIRAGANA = [*range(0x3041, 0x3097), 0x309D, 0x309E]
_TO_KATAKANA = 0x60
_HALF_WIDTH_KANA = [chr(code) for code in range(0xFF61, 0xFFA0)]


@dataclass(frozen=True)
class CharacterMap(ConversionKind):
    operations: Mapping[Column, tuple[str, ...]]

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        port = saved.input
        parts = {saved.arriving(port, used): used for used in port.columns if used.writable}
        sources = {column: column for column in parts}
        for column in saved.output.columns:
            parts[column] = column
            sources[column] = saved.named_by(column, "InputColumnLineageID")[1]
        conversions, operations = {}, {}
        for column, name in distinct_names(parts).items():
            part = parts[column]
            if not {type_of(column).id, type_of(sources[column]).id} <= TEXTS:
                raise ValidationError(f"its column {column.name} is not text")
            operations[column] = _operations(saved, column, saved.number("MapFlags", part))
            conversions[column] = ColumnConversion(
                name,
                sources[column],
                partial(_mapped, operations[column]),
                cast(name, TEXT, type_of(column), "en-US"),
                part.on_error,
                part.on_truncation,
                column.number,
            )
        return cls(conversions, saved.output, saved.errors(), operations)

    def describe(self) -> Description:
        origins = {
            column: Origin((each.source,), how=", ".join(self.operations[column]))
            for column, each in self.conversions.items()
        }
        values = {
            column: _recased(each, self.operations[column])
            for column, each in self.conversions.items()
        }
        return Description(origins, operation=Compute(values))


def _recased(conversion: ColumnConversion, operations: Sequence[str]) -> ColumnValue:
    """Only a change of case is an expression."""
    source, columns = "value", {"value": conversion.source}
    for operation in operations:
        if operation not in _FUNCTIONS:
            return ColumnValue(columns, rests_on=f'the mapping "{operation}"')
        source = f"{_FUNCTIONS[operation]}({source})"
    own = type_of(conversion.source)
    types = {"value": own if own.id in STRINGS else TEXT}
    expression = compile(source, types, result_type=conversion.reader.type, exact=True)
    return ColumnValue(columns, expression, conversion.on_error, conversion.on_truncation)


def _operations(saved: SavedComponent, column: Column, flags: int) -> tuple[str, ...]:
    locale = find_locale(saved.locale)
    has_dotless_i = locale is None or locale.name.startswith(("tr-", "az-"))
    if flags & _CHINESE:
        saved.refuse(f"it maps {column.name} between simplified and traditional Chinese")
    elif flags & _LINGUISTIC_CASING and has_dotless_i:
        saved.refuse(f"it maps {column.name} by the linguistic casing of locale {saved.locale}")
    elif flags & ~(sum(_OPERATIONS) | _LINGUISTIC_CASING):
        saved.refuse(f"its column {column.name} has MapFlags {flags}")
    return tuple(name for bit, name in _OPERATIONS.items() if flags & bit)


def _mapped(operations: Sequence[str], texts: ArrowValues) -> ArrowValues:
    for operation in operations:
        texts = _mapper(operation)(texts)
    return texts


@cache
def _mapper(operation: str) -> Preparation:
    if operation in _FUNCTIONS:
        recase = compile(f"{_FUNCTIONS[operation]}(value)", {"value": TEXT})
        return lambda texts: recase.evaluate({"value": texts})
    change = _reversed_bytes if operation == "byte reversal" else _replacer(_pairs(operation))
    return lambda texts: pa.array(
        [text and change(text) for text in texts.to_pylist()], pa.string()
    )


def _pairs(operation: str) -> dict[str, str]:
    """Each character, or kana with its sound mark, and what it becomes."""
    if operation in ("hiragana", "katakana"):
        pairs = {chr(code): chr(code + _TO_KATAKANA) for code in _HIRAGANA}
    else:
        pairs = {chr(code): chr(code + 0xFEE0) for code in range(0x21, 0x7F)} | {" ": "\u3000"}
        for narrow in (kana + mark for kana in _HALF_WIDTH_KANA for mark in ("", "ﾞ", "ﾟ")):
            if len(wide := unicodedata.normalize("NFKC", narrow)) == 1:
                pairs[narrow] = wide
        pairs |= {"ﾞ": "゛", "ﾟ": "゜"}
    return pairs if operation in ("katakana", "full width") else inverted(pairs)


def _replacer(pairs: Mapping[str, str]) -> Callable[[str], str]:
    pattern = re.compile("|".join(map(re.escape, sorted(pairs, key=len, reverse=True))))
    return partial(pattern.sub, lambda found: pairs[found[0]])


def _reversed_bytes(text: str) -> str:
    try:
        return text.encode("utf-16-le").decode("utf-16-be")
    except UnicodeError:
        raise UnsupportedError(
            f"{show(text)} is not valid text once its bytes are reversed"
        ) from None
