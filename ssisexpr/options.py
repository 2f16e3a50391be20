"""The options that messages name, spelt as their reader would type them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple


class Placeholder(str):
    """A word such as FOLDER, which the reader replaces with a value."""

    __slots__ = ()


FILE, FOLDER, INPUT, LOCAL, OUTPUT, SQL_FILE, URL, VALUE = map(
    Placeholder, ("FILE", "FOLDER", "INPUT", "LOCAL", "OUTPUT", "FILE.sql", "URL", "VALUE")
)


class Option(NamedTuple):
    """A keyword argument, with the value to give it, if any.

    Its text is Python's spelling, such as `skip_rows=2`, except within `spelling_options`.
    """

    name: str
    value: object = None

    def __str__(self) -> str:
        return _spelling.get()(self)


def as_keyword(option: Option) -> str:
    return f"`{option.name}={'' if option.value is None else _literal(option.value)}`"


def _literal(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_literal(k)}: {_literal(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_literal, value)) + "]"
    if isinstance(value, float):
        return f"{value:g}"
    is_quoted = isinstance(value, str) and not isinstance(value, Placeholder)
    return f'"{value}"' if is_quoted else str(value)


_spelling: ContextVar[Callable[[Option], str]] = ContextVar("spelling", default=as_keyword)


@contextmanager
def spelling_options(spell: Callable[[Option], str]) -> Iterator[None]:
    """Have the messages that are made within name their options in another way, as flags."""
    token = _spelling.set(spell)
    try:
        yield
    finally:
        _spelling.reset(token)
