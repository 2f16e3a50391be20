"""The SQL that `verify` is given: checks that it is one expression, and stops its clock."""

import datetime as dt
import re

import sqlglot
from sqlglot import exp
from sqlglot.tokenizer_core import Token, TokenType

from .. import limits
from ..dialects import Dialect
from ..errors import InputError, LimitError, clip
from ..sqltext.tokens import edited

# Spark's ways to call Java, to name a function or a table by text, and to read its settings.
_LEAVES_SPARK = re.compile(r"(?i)(reflect|java_method|\bidentifier)(?=`?\s*(\(|/\*|--))|\$\{")

# What each word for the clock gives: a time with or without its zone, or a date.
_ZONED, _LOCAL, _DAY = "zoned", "local", "day"
_CLOCK_WORDS = {"CURRENT_TIMESTAMP": _ZONED, "LOCALTIMESTAMP": _LOCAL, "CURRENT_DATE": _DAY}
_CLOCK_CALLS = {
    **_CLOCK_WORDS,
    **dict.fromkeys(("NOW", "GET_CURRENT_TIMESTAMP", "TRANSACTION_TIMESTAMP"), _ZONED),
    **dict.fromkeys(("STATEMENT_TIMESTAMP", "CLOCK_TIMESTAMP"), _ZONED),
    **dict.fromkeys(("GETDATE", "GETUTCDATE", "SYSDATETIME", "SYSUTCDATETIME"), _LOCAL),
    "CURRENT_LOCALTIMESTAMP": _LOCAL,
    "TODAY": _DAY,
    "CURDATE": _DAY,
}
_CLOCK_TYPES = {
    "spark": {_ZONED: "TIMESTAMP", _LOCAL: "TIMESTAMP_NTZ", _DAY: "DATE"},
    "tsql": {_ZONED: "DATETIME2", _LOCAL: "DATETIME2", _DAY: "DATE"},
}
_USUAL_CLOCK_TYPES = {_ZONED: "TIMESTAMPTZ", _LOCAL: "TIMESTAMP", _DAY: "DATE"}


def not_one_expression(cause: str) -> InputError:
    hint = "give only the expression for one column of a SELECT list, without an AS alias"
    return InputError(f"the SQL must be one expression, but {cause}", code="bad-sql", hint=hint)


def reaches_outside(name: str) -> InputError:
    message = f"the SQL uses {clip(name)}, which may read or change more than the row"
    return InputError(message, code="unsafe-sql")


def require_one_expression(sql: str, dialect: Dialect) -> None:
    if len(sql) > limits.MAX_SQL_CHARACTERS:
        message = f"the SQL is longer than {limits.MAX_SQL_CHARACTERS:,} characters"
        raise LimitError(message, code="sql-too-long")
    if dialect.name == "spark" and (found := _LEAVES_SPARK.search(sql)):
        raise reaches_outside(found[0])
    tokens = _tokens(sql, dialect)
    if not tokens:
        raise not_one_expression("it is empty")
    if any(token.token_type is TokenType.SEMICOLON for token in tokens):
        raise not_one_expression("it has a semicolon")
    for node in _parsed(sql, dialect).walk():
        if isinstance(node, exp.Table) and not isinstance(node.this, exp.Func):
            raise reaches_outside(f"the table {node.name}")
        if isinstance(node, exp.AggFunc | exp.Window | exp.Star) and not node.parent_select:
            raise not_one_expression("it reads rows or columns outside its own row")


def _tokens(sql: str, dialect: Dialect) -> list[Token]:
    try:
        return sqlglot.tokenize(sql, read=dialect.name)
    except sqlglot.TokenError:
        raise not_one_expression("a quote or a comment is not closed") from None


def _parsed(sql: str, dialect: Dialect) -> exp.Expr:
    try:
        return sqlglot.parse_one(sql, read=dialect.name, into=exp.Condition)
    except sqlglot.ParseError as error:
        found = error.errors[0] if error.errors else {}
        near = clip(f"{found.get('highlight') or ''}{found.get('end_context') or ''}", 30)
        place = f" at {near}" if near else ""
        raise not_one_expression(f"it cannot be read as {dialect.title}{place}") from None
    except RecursionError:
        raise LimitError("the SQL nests too deeply to be read", code="sql-too-deep") from None


def with_clock_at(sql: str, dialect: Dialect, now: dt.datetime) -> str:
    """The SQL with a literal in place of each reading of the clock."""
    tokens, edits = _tokens(sql, dialect), []
    words = [sql[token.start : token.end + 1].upper() for token in tokens]
    types = _CLOCK_TYPES.get(dialect.name, _USUAL_CLOCK_TYPES)
    for at, token in enumerate(tokens):
        is_call = words[at + 1 : at + 3] == ["(", ")"]
        if kind := (_CLOCK_CALLS if is_call else _CLOCK_WORDS).get(words[at]):
            text = now.date() if kind == _DAY else now.replace(tzinfo=None).isoformat(" ")
            end = tokens[at + 2 if is_call else at].end + 1
            edits.append((token.start, end, f"CAST('{text}' AS {types[kind]})"))
    return edited(sql, edits)
