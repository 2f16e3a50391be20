"""A package's SQL, checked and made ready for the user's database. It is never reprinted."""

from collections.abc import Sequence
from typing import NamedTuple

from ...errors import RefusalError
from ...options import Option
from ...sqltext.brackets import without_brackets
from ...sqltext.names import names
from ...sqltext.tokens import UnreadableError, edited, server_of, tokenize
from ..address import Address
from .effects import Effect, judge
from .parameters import Mapped, bind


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
    server, sql = server_of(url), with_own_quotes(sql, url)
    try:
        statement = Statement(*bind(without_dbo(sql, url), server, parameters))
    except UnreadableError:
        statement = Statement(sql, tuple(value for _, value in parameters))
    if trust_sql:
        return statement
    verdict = judge(statement.text, url)
    if verdict.effect > allowed:
        hint = f"review the SQL first, then give {Option('trust_sql', True)} to send it"
        raise RefusalError(f"{what} {verdict.cause}", code="unsafe-query", hint=hint)
    return statement


def with_own_quotes(sql: str, url: str) -> str:
    """`sql` with its `[names]` in quotes, if `url` is PostgreSQL's. See `in_real_case` too."""
    return without_brackets(sql) if server_of(url) == "postgresql" else sql


def without_dbo(sql: str, url: str) -> str:
    """`sql` without `dbo.` and `Database.dbo.` before its names, unless `url` is SQL Server's."""
    server = server_of(url)
    if server == "mssql" or not ("dbo" in sql.lower() or ".." in sql):
        return sql
    # MySQL takes "dbo" for a string.
    tokens = [
        token._replace(kind="quoted") if sql[token.start] == '"' else token
        for token in tokenize(sql, server)
    ]
    edits = []
    for name in names(tokens):
        parts = [part.lower() for part in name.parts[:-1]]
        dropped = 1 if parts[:1] == ["dbo"] else 2 if parts[1:2] in (["dbo"], [""]) else 0
        if dropped:
            dots = [at for at in range(name.first, name.after) if tokens[at].word == "."]
            start = tokens[name.first].start
            space = " " if sql[start - 1 : start].isalnum() else ""  # as in FROM[dbo].t
            edits.append((start, tokens[dots[dropped - 1]].end, space))
    return edited(sql, edits)


def table_address(url: str, parts: Sequence[str]) -> Address:
    """A package's table in the user's database. Only SQL Server has dbo or a third part."""
    if server_of(url) != "mssql":
        parts = [part for part in parts[-2:-1] if part.lower() not in ("dbo", "")] + [parts[-1]]
    return Address.of_parts(url, parts)
