"""Names with dots, such as `Sales.dbo.[Order Lines]`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from .tokens import ANY_SERVER, Tokens, UnreadableError, split_at, tokenize, word_at


class DottedName(NamedTuple):
    """It takes up `tokens[first:after]`. A part that is left out is empty."""

    parts: tuple[str, ...]
    first: int
    after: int


def name_at(tokens: Tokens, first: int) -> DottedName:
    """The token at `first`, whatever it is, and the names that dots join to it."""
    parts, at = [], first
    while True:
        is_given = at < len(tokens) and (
            tokens[at].is_name or (at == first and tokens[at].word != ".")
        )
        parts.append(tokens[at].text if is_given else "")
        at += is_given
        if word_at(tokens, at) != ".":
            return DottedName(tuple(parts), first, at)
        at += 1


def names(tokens: Tokens) -> Iterator[DottedName]:
    """Each word or quoted name, with those that dots join to it."""
    after = 0
    for at, token in enumerate(tokens):
        if at >= after and token.is_name:
            yield (name := name_at(tokens, at))
            after = name.after


def name_parts(saved: str, server: str = ANY_SERVER) -> tuple[str, ...]:
    """The parts of a table's name, such as `[a b].[dbo].[c]`, `"x"."y"` or `Order Details`.

    The schema that `Database..Table` leaves out is empty. What is no such name is one part.
    """
    saved = saved.strip()
    if not any(quote in saved for quote in '["`'):
        return tuple(part.strip() for part in saved.split(".")) if saved else ()
    with suppress(UnreadableError):
        return tuple(_part_of_name(saved, part) for part in split_at(tokenize(saved, server), "."))
    return (saved,)


def _part_of_name(saved: str, tokens: Tokens) -> str:
    if len(tokens) == 1 and tokens[0].is_name:
        return tokens[0].text
    return saved[tokens[0].start : tokens[-1].end] if tokens else ""


def whole_table(sql: str) -> tuple[str, ...]:
    """The parts of the table's name, if `sql` is just `SELECT * FROM table`; otherwise none."""
    with suppress(UnreadableError):
        tokens = tokenize(sql, ANY_SERVER) if "*" in sql else ()
        parts, _, after = name_at(tokens, 3)
        is_all = [token.word for token in tokens[:3]] == ["SELECT", "*", "FROM"]
        is_local = parts[-1] and tokens[3].is_name and len(parts) < 4
        if is_all and is_local and all(token.word == ";" for token in tokens[after:]):
            return parts
    return ()
