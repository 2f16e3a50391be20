"""Expressions of one column that the language has no way to write."""

from __future__ import annotations

from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

from .. import engine
from ..checker import Checked
from ..checker.tree import Node
from ..dtypes import SsisType
from ..dtypes.locales import find_locale
from ..dtypes.promotion import PLAIN
from ..dtypes.types import BLOBS, STRINGS, T
from ..errors import Span, UsageError
from .compiled import Expression

if TYPE_CHECKING:
    import pyarrow as pa


_NOWHERE = Span(0, 0)


def _from_tree(
    tree: Node, name: str, locale: str | int, recipe: partial[Expression], exact: bool = False
) -> Expression:
    program = engine.Program(tree, engine.Settings(find_locale(locale)), exact=exact)
    return Expression(Checked(tree, (name,), ()), program, recipe)


@lru_cache(maxsize=64)
def column_reader(of: SsisType) -> Expression:
    """Gives its column `value` as it is, or fails where that does not fit `of`."""
    column = Node("column", of, _NOWHERE, name="value")
    return _from_tree(column, "value", "en-US", partial(column_reader, of), exact=True)


def text_reader(
    column: str, target: SsisType, locale: str | int | None, *, exact: bool = True
) -> Expression:
    """Reads a text column as `target`, more strictly than a cast: it rounds and guesses nothing.

    Blank text is NULL, unless the target is text. With no `locale`, text whose meaning would
    depend on one fails. `exact` is as for `compile`.
    """
    if locale is not None and find_locale(locale) is None:
        hint = "give a Windows locale by name or LCID, such as en-US or 1033"
        raise UsageError(f"the locale {locale} is not known", code="unknown-locale", hint=hint)
    is_blob = target.id in (T.TEXT, T.NTEXT)  # which does not end at a U+0000
    text = Node("column", PLAIN[T.NTEXT if is_blob else T.WSTR], _NOWHERE, name=column)
    if target.id not in STRINGS | BLOBS - {T.IMAGE}:
        trimmed = Node("TRIM", text.type, _NOWHERE, (text,))
        null, empty = (Node("literal", text.type, _NOWHERE, (), value) for value in (None, ""))
        is_blank = Node("compare", PLAIN[T.BOOL], _NOWHERE, (trimmed, empty), "==")
        text = Node("case", text.type, _NOWHERE, (is_blank, null, trimmed))
    reading = 2 if locale is None else 1  # the machine's SxReading
    tree = Node("cast", target, _NOWHERE, (text,), reading)
    recipe = partial(text_reader, column, target, locale, exact=exact)
    return _from_tree(tree, column, locale or "en-US", recipe, exact)


def sort_keys(array: Any, flags: int = 0) -> pa.Array:
    """Bytes for each text, which compare as SSIS's text does under its ComparisonFlags."""
    return _sort_key(flags).evaluate({"text": array})


@lru_cache(maxsize=64)
def _sort_key(flags: int) -> Expression:
    text = Node("column", PLAIN[T.NTEXT], _NOWHERE, name="text")  # which goes on after a U+0000
    tree = Node("sort_key", PLAIN[T.BYTES], _NOWHERE, (text,), flags)
    return _from_tree(tree, "text", "en-US", partial(_sort_key, flags))
