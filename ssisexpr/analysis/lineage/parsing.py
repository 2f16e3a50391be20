"""Handing one statement to sqlglot, without the parts that move no value."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import sqlglot
from sqlglot import exp

from ...sqltext.statements import CHANGES, after_group
from ...sqltext.tokens import Tokens, word_at
from ...tsql.syntax.grammar import HINTS

_MARKER = "_marker"
_TABLE_HINTS = HINTS | {"KEEPIDENTITY", "KEEPDEFAULTS", "SNAPSHOT"}


def text_of(tokens: Tokens, script: str) -> str:
    """The tokens as they are spelt in `script`, with no comments and no hints."""
    pieces: list[str] = []
    at = 0
    while at < len(tokens):
        token, after = tokens[at], word_at(tokens, at + 1)
        is_hint = after == "(" and (
            token.word == "OPTION"
            or (token.word == "WITH" and word_at(tokens, at + 2) in _TABLE_HINTS)
            or (token.word == "TOP" and word_at(tokens, at - 1) in CHANGES)
        )
        if is_hint or (token.word == "(" and after in ("NOLOCK", "TABLOCK", "READUNCOMMITTED")):
            at = after_group(tokens, at + is_hint)
            continue
        if token.word in ("{", "}") and _is_outer_join_brace(tokens, at):
            at += 1 + (token.word == "{")
            pieces.append(" ")
            continue
        if at and tokens[at - 1].end < token.start:
            pieces.append(" ")
        if token.word == "?":
            pieces.append(f" :{_MARKER}{token.text[1:]} ")
        elif token.word in ("+=", "-=", "*=", "/="):
            pieces.append(
                f" = {script[tokens[at - 1].start : tokens[at - 1].end]} {token.word[0]} "
            )
        else:
            pieces.append(script[token.start : token.end])
        at += 1
    return "".join(pieces)


def _is_outer_join_brace(tokens: Tokens, at: int) -> bool:
    """Whether a brace is one of ODBC's `{oj ...}`, around a join that needs none."""
    depth = 0
    for start in range(at, -1, -1):
        depth += (tokens[start].word == "}") - (tokens[start].word == "{")
        if depth <= 0:
            return word_at(tokens, start + 1) == "OJ"
    return False


def parse(text: str, dialects: Sequence[str]) -> tuple[exp.Expr, str] | None:
    """The tree, and the first dialect in which the text can be read."""
    for dialect in dialects:
        # sqlglot also fails with Python's own errors, on a call with too few arguments for one.
        with suppress(Exception), _quietly():
            tree = sqlglot.parse_one(text, dialect)
            if not isinstance(tree, exp.Command):
                return tree, dialect
    return None


def spelling(node: exp.Expr, dialect: str) -> str:
    """An expression to show. It is printed afresh, so it may differ from its author's in form."""
    with suppress(Exception), _quietly():
        return re.sub(rf"[:%]\(?{_MARKER}\d+(?:\)s)?", "?", node.sql(dialect))
    return "an expression"


def marker_of(node: exp.Placeholder) -> str:
    """`?0` for the first marker of a batch."""
    return node.name.replace(_MARKER, "?")


@contextmanager
def _quietly() -> Iterator[None]:
    """sqlglot logs the SQL that it cannot read or print."""
    logger = logging.getLogger("sqlglot")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = was_disabled
