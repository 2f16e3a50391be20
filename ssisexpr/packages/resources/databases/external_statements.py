"""A package's SQL as it is sent to a database of the user's: checked, and a statement at a time."""

from __future__ import annotations

from itertools import islice, pairwise
from typing import NamedTuple

from ....connectors.sql.effects import Effect, judge
from ....connectors.sql.statements import prepare
from ....errors import UnsupportedError
from ....sqltext.statements import statement_texts
from ....sqltext.tokens import UnreadableError, server_of, tokenize
from .sessions import Parameters

_TRANSACTION = ("TRAN", "TRANSACTION", "WORK")
_VERBS = {"BEGIN": "BEGIN", "START": "BEGIN", "COMMIT": "COMMIT", "ROLLBACK": "ROLLBACK"}


class ExternalStatement(NamedTuple):
    text: str
    written: str  # the whole batch that it comes from, as the package has it
    values: list[object]
    verb: str = ""  # BEGIN, COMMIT or ROLLBACK, for one that does only that and is not sent
    changes: bool = False  # whether it can do more than read


def external_statements(
    batch: str, url: str, parameters: Parameters = (), *, trust_sql: bool
) -> list[ExternalStatement]:
    """All are judged before any is sent. SQL Server's share variables, so they stay together."""
    server = server_of(url)
    text, values = prepare(batch, url, parameters, trust_sql=True)
    texts = statement_texts(text, server) if server != "mssql" and keys_of(text, url) else [text]
    rest, statements = iter(values), []
    for at, each in enumerate(texts, 1):
        keys = keys_of(each, url)
        if not (verb := _transaction_verb(keys, server)):
            prepare(each, url, what="its SQL", allowed=Effect.CHANGES, trust_sql=trust_sql)
        own = islice(rest, keys.count("?") if at < len(texts) else None)
        changes = not verb and judge(each, url).effect > Effect.READS
        statements.append(ExternalStatement(each, batch, list(own), verb, changes))
    return statements


def keys_of(sql: str, url: str) -> list[str]:
    """Its words and symbols, or none where it cannot be read."""
    try:
        return [token.word for token in tokenize(sql, server_of(url)) if token.word != ";"]
    except UnreadableError:
        return []


def _transaction_verb(keys: list[str], server: str) -> str:
    is_bare = len(keys) == 1 or (1 < len(keys) <= 3 and keys[1] in _TRANSACTION)
    if is_bare and keys[0] in _VERBS:
        return _VERBS[keys[0]]
    begins = any(word == "BEGIN" and after in _TRANSACTION for word, after in pairwise(keys))
    if server == "mssql" and begins == {"COMMIT", "ROLLBACK"}.isdisjoint(keys):
        raise UnsupportedError(
            "its batch mixes other statements with a transaction that begins or ends "
            "in a different batch"
        )
    return ""
