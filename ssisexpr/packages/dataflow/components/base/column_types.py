"""The type in which a column of the flow is sent to its table, and how it gets that type."""

from functools import partial

import pyarrow.compute as pc

from .....connectors import find_column
from .....dtypes import SsisType
from .....dtypes.locales import find_locale
from .....dtypes.promotion import MAX_WSTR_LENGTH
from .....dtypes.types import NUMBERS, STRINGS, TEMPORALS, T
from .....errors import ValidationError
from .....expression import Expression
from ....resources.databases.sessions import TableTypes
from .casts import (
    TEXT,
    TEXTS,
    ArrowValues,
    Preparation,
    cast,
    cast_with_point,
    converted,
    unchanged,
)

_UNICODE = (T.WSTR, T.NTEXT)
_DATE_AS_TEXT = SsisType(T.WSTR, 10)


class SavedTypeError(ValidationError):
    """Unicode text is mapped to a column that was saved as not Unicode, or the reverse.

    SSIS validates against the column as it is now, so the real table can lift this refusal.
    """

    def __init__(self, name: str, own: SsisType, column: str, saved: SsisType) -> None:
        problem = "SSIS does not convert between Unicode and non-Unicode text there"
        super().__init__(f"{name} is {own.id} but its table's column is {saved.id}: {problem}")
        self.own, self.column = own, column

    def stands_for(self, table: TableTypes | None) -> bool:
        if table is None or (real := real_type(table, self.column)) is None:
            return True
        return table.is_embedded and mixes_unicode(self.own, real)


def mixes_unicode(one: SsisType, other: SsisType) -> bool:
    return {one.id, other.id} <= TEXTS and (one.id in _UNICODE) != (other.id in _UNICODE)


def real_type(table: TableTypes, column: str) -> SsisType | None:
    found = find_column(column, table.columns)
    return table.columns[found] if found else None


def sent_type(
    own: SsisType, saved: SsisType | None, table: TableTypes | None, column: str
) -> SsisType | None:
    """The real column's type where that is known, and otherwise the saved one.

    What the package does not convert is left to the database. So is text that was saved as text,
    which is how an old provider shows a date. On a database of the user's, text may be the usual
    home of any type, as on SQLite.
    """
    if table is None or (real := real_type(table, column)) is None:
        return saved
    if table.is_embedded and {own.id, real.id} <= TEXTS:
        return real
    if saved is None or saved == own:
        return own
    if {own.id, saved.id} <= TEXTS and real.id not in TEXTS:
        return own
    if table.is_embedded:
        return real
    if own.id is T.DATE and saved == _DATE_AS_TEXT and real == SsisType(T.WSTR):
        return SsisType(T.DBDATE)
    if real.id in TEXTS and saved.id not in TEXTS:
        return saved
    if own.id is T.DBTIMESTAMPOFFSET and real.id in TEMPORALS:  # SQLite's DATETIME keeps one
        return saved if saved.id in TEMPORALS else own
    return real


def conversion_steps(
    name: str, own: SsisType, target: SsisType | None, locale: str | int
) -> tuple[Preparation, Expression] | None:
    """None where the values stay as they are. Raises CompileError where SSIS has no cast."""
    if target is None or target == own:
        return None
    if own.id in TEXTS and target.id in TEXTS:
        longest = target.length if target.id in STRINGS else None
        if not longest or (own.length or 1 << 30) <= longest:
            return None
        limit = SsisType(T.WSTR, longest) if longest <= MAX_WSTR_LENGTH else target
        return partial(_without_surplus_spaces, longest), cast(name, TEXT, limit, "en-US")
    known = find_locale(locale)
    if (
        own.id in TEXTS
        and target.id in NUMBERS
        and known
        and known.decimal == ","
        and known.group != "."
    ):
        return unchanged, cast_with_point(name, target, locale)  # observed in pl-PL
    before = TEXT if own.id in TEXTS else own
    after = TEXT if target.id in TEXTS - STRINGS else target
    return converted(name, before, after, locale)


def _without_surplus_spaces(longest: int, texts: ArrowValues) -> ArrowValues:
    """SQL Server drops spaces past the end of a column without complaint."""
    fits = pc.less_equal(pc.utf8_length(pc.utf8_rtrim(texts, " ")), longest)
    return pc.if_else(fits, pc.utf8_slice_codeunits(texts, 0, longest), texts)
