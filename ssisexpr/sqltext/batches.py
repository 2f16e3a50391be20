"""A T-SQL script as the batches between its GO lines."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import repeat
from typing import NamedTuple

from .. import limits
from ..errors import LimitError, UnsupportedError, show
from .tokens import Token, scan

_AFTER_GO = re.compile(r"[ \t]*+([0-9]{1,9})?[ \t;]*+(?:--[^\r\n]*)?(?=[\r\n]|\Z)")
_GO_LINE = re.compile(r"^[ \t\ufeff]*go\b", re.IGNORECASE | re.MULTILINE)
_CONTINUED_LINE = re.compile(r"\\\r?\n")


class UnsupportedSqlError(UnsupportedError):
    """A refusal at a line of a script or of a procedure. `reason` is the message without that."""

    def __init__(
        self,
        reason: str,
        line: int,
        procedure: str | None = None,
        *,
        code: str = "unsupported-sql",
        hint: str | None = None,
    ) -> None:
        place = f"line {line} of {procedure}" if procedure else f"line {line}"
        super().__init__(f"{place}: {reason}", code=code, hint=hint)
        self.reason, self.line, self.procedure = reason, line, procedure


class RawBatch(NamedTuple):
    """The tokens between two GO lines. Their positions are in `script`, like `start`."""

    script: str
    start: int
    line: int
    tokens: list[Token]  # the last is of the kind "end"
    repeats: int


def cut_batches(script: str) -> Iterator[RawBatch]:
    """Each `?` becomes a variable, named `?0`, `?1` and so on in each batch."""
    tokens: list[Token] = []
    batch_start = go_end = markers = 0
    line = batch_line = 1
    for token in scan(script, "mssql"):
        kind, text, word, start, end, line = token
        if start < go_end:  # the count after GO
            continue
        if word == "GO" and _starts_line(script, start) and (go := _AFTER_GO.match(script, end)):
            tokens.append(Token("end", "", "", start, start, line))
            yield RawBatch(script, batch_start, batch_line, tokens, int(go[1] or 1))
            go_end = go.end()
            batch_start = script.find("\n", go_end, go_end + 2) + 1 or go_end
            tokens, markers, batch_line = [], 0, line + 1
            continue
        if word == "?":
            token, markers = token._replace(text=f"?{markers}"), markers + 1
        elif "\\" in text and token.is_string:
            token = token._replace(text=_CONTINUED_LINE.sub("", text))
        elif kind == "unclosed" or (not text and token.is_name):
            what = (
                "unclosed comment" if text == "/*" else f"empty or unclosed {show(script[start])}"
            )
            raise UnsupportedSqlError(f"an {what} is not supported", line)
        tokens.append(token)
        if len(tokens) > limits.MAX_BATCH_TOKENS:
            message = f"a batch has more than {limits.MAX_BATCH_TOKENS:,} words and symbols"
            raise LimitError(message, code="batch-too-long", hint="split it with GO lines")
    tokens.append(Token("end", "", "", len(script), len(script), line))
    yield RawBatch(script, batch_start, batch_line, tokens, 1)


def _starts_line(script: str, at: int) -> bool:
    while at and script[at - 1] in " \t\ufeff":
        at -= 1
    return not at or script[at - 1] in "\r\n"


def batch_texts(sql: str) -> Iterator[str]:
    """Each text to send, as often as its GO says. One with no GO may be in any server's SQL."""
    if not _GO_LINE.search(sql):
        yield sql
        return
    for batch in list(cut_batches(sql)):
        *tokens, end = batch.tokens
        if tokens:
            yield from repeat(sql[batch.start : end.start], batch.repeats)
