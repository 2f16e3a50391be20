"""A package's SQL, checked and made ready for the user's database. It is edited, never reprinted.

Importing this module is cheap: sqlglot loads when the first text is read.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from ...errors import RefusalError
from ...options import Option
from ..address import Address
from .effects import Effect, Verdict, judge
from .parameters import Mapped, bind
from .tokens import (
    ANY_SERVER,
    Token,
    UnreadableError,
    edited,
    key_at,
    name_at,
    names,
    server_of,
    tokenize,
)

__all__ = [
    "Effect",
    "Statement",
    "Verdict",
    "judge",
    "name_parts",
    "prepare",
    "split",
    "table_address",
    "whole_table",
    "without_dbo",
]


class Statement(NamedTuple):
    """A text to send, and a value for each of its question marks."""

    text: str
    values: tuple[object, ...]


def prepare(
    sql: str,
    url: str,
    parameters: Mapped = (),
    *,
    what: str = "the query",
    allowed: Effect = Effect.READS,
    trust_sql: bool = False,
) -> Statement:
    """What to send to `url`. A text that can do more than `allowed` is refused unless trusted.

    `what` names the text in a message, as in `the query of "Orders"`.
    """
    server = server_of(url)
    try:
        statement = Statement(*bind(without_dbo(sql, url), server, parameters))
    except UnreadableError:
        statement = Statement(sql, tuple(value for _, value in parameters))
    if trust_sql:
        return statement
    verdict = judge(statement.text, url)
    if verdict.effect > allowed:
        hint = f"read it first; {Option('trust_sql', True)} then sends it"
        raise RefusalError(f"{what} {verdict.cause}", code="unsafe-query", hint=hint)
    return statement


def split(sql: str, server: str) -> list[str]:
    """The statements that semicolons part. One that defines a block of code stays with the rest."""
    if ";" not in sql:
        return [sql]
    statements, start = [], 0
    keys: list[str] = []
    for token in tokenize(sql, server):
        if token.key != ";" or (keys[:1] == ["CREATE"] and "BEGIN" in keys):
            keys.append(token.key)
            continue
        if keys:
            statements.append(sql[start : token.start])
        start, keys = token.end, []
    return [*statements, sql[start:]] if keys or not statements else statements


def without_dbo(sql: str, url: str) -> str:
    """`sql` without `dbo.` and `Database.dbo.` before its names, unless `url` is SQL Server's."""
    server = server_of(url)
    if server == "mssql" or not ("dbo" in sql.lower() or ".." in sql):
        return sql
    # MySQL takes "dbo" for a string.
    tokens = [
        token._replace(kind="name") if sql[token.start] == '"' else token
        for token in tokenize(sql, server)
    ]
    edits = []
    for name in names(tokens):
        parts = [part.lower() for part in name.parts[:-1]]
        dropped = 1 if parts[:1] == ["dbo"] else 2 if parts[1:2] in (["dbo"], [""]) else 0
        if dropped:
            dots = [at for at in range(name.first, name.after) if tokens[at].key == "."]
            start = tokens[name.first].start
            space = " " if sql[start - 1 : start].isalnum() else ""  # as in FROM[dbo].t
            edits.append((start, tokens[dots[dropped - 1]].end, space))
    return edited(sql, edits)


def name_parts(saved: str) -> tuple[str, ...]:
    """The parts of a table's name, such as `[a b].[dbo].[c]`, `"x"."y"` or `Order Details`.

    The schema that `Database..Table` leaves out is empty. What is no such name is one part.
    """
    saved = saved.strip()
    if not any(quote in saved for quote in '["`'):
        return tuple(part.strip() for part in saved.split(".")) if saved else ()
    with suppress(UnreadableError):
        tokens = tokenize(saved, ANY_SERVER)
        dots = [at for at, token in enumerate(tokens) if token.key == "."]
        parts = [tokens[a + 1 : b] for a, b in zip([-1, *dots], [*dots, len(tokens)], strict=True)]
        return tuple(_part_of_name(saved, part) for part in parts)
    return (saved,)


def _part_of_name(saved: str, tokens: Sequence[Token]) -> str:
    if len(tokens) == 1 and tokens[0].is_name:
        return tokens[0].text
    return saved[tokens[0].start : tokens[-1].end] if tokens else ""


def table_address(url: str, parts: Sequence[str]) -> Address:
    """A package's table in the user's database. Only SQL Server has dbo or a third part."""
    if server_of(url) != "mssql":
        parts = [part for part in parts[-2:-1] if part.lower() not in ("dbo", "")] + [parts[-1]]
    return Address.of_parts(url, parts)


def whole_table(sql: str) -> tuple[str, ...]:
    """The parts of the table's name, if `sql` is just `SELECT * FROM table`; otherwise none."""
    if "*" not in sql:
        return ()
    with suppress(UnreadableError):
        tokens = tokenize(sql, ANY_SERVER)
        name = name_at(tokens, 3)
        is_all = [key_at(tokens, at) for at in range(3)] == ["SELECT", "*", "FROM"]
        if is_all and name and all(token.key == ";" for token in tokens[name.after :]):
            return name.parts if name.parts[-1] and len(name.parts) < 4 else ()  # not a linked one
    return ()
