"""A script as batches of tokens."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from ... import limits
from ...errors import LimitError, show
from ..problems import placed, unsupported


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


RESERVED = word_set("""
    ADD ALL ALTER AND ANY AS ASC AUTHORIZATION BACKUP BEGIN BETWEEN BREAK BROWSE BULK BY CASCADE
    CASE CHECK CHECKPOINT CLOSE CLUSTERED COALESCE COLLATE COLUMN COMMIT COMPUTE CONSTRAINT
    CONTAINS CONTAINSTABLE CONTINUE CONVERT CREATE CROSS CURRENT CURRENT_DATE CURRENT_TIME
    CURRENT_TIMESTAMP CURRENT_USER CURSOR DATABASE DBCC DEALLOCATE DECLARE DEFAULT DELETE DENY
    DESC DISTINCT DISTRIBUTED DOUBLE DROP ELSE END ERRLVL ESCAPE EXCEPT EXEC EXECUTE EXISTS EXIT
    EXTERNAL FETCH FILE FILLFACTOR FOR FOREIGN FREETEXT FREETEXTTABLE FROM FULL FUNCTION GOTO
    GRANT GROUP HAVING HOLDLOCK IDENTITY IDENTITY_INSERT IDENTITYCOL IF IN INDEX INNER INSERT
    INTERSECT INTO IS JOIN KEY KILL LEFT LIKE LINENO MERGE NATIONAL NOCHECK NONCLUSTERED NOT NULL
    NULLIF OF OFF OFFSETS ON OPEN OPENDATASOURCE OPENQUERY OPENROWSET OPENXML OPTION OR ORDER
    OUTER OVER PERCENT PIVOT PLAN PRIMARY PRINT PROC PROCEDURE PUBLIC RAISERROR READ READTEXT
    RECONFIGURE REFERENCES REPLICATION RESTORE RESTRICT RETURN REVERT REVOKE RIGHT ROLLBACK
    ROWCOUNT ROWGUIDCOL RULE SAVE SCHEMA SELECT SESSION_USER SET SETUSER SHUTDOWN SOME STATISTICS
    SYSTEM_USER TABLE TABLESAMPLE TEXTSIZE THEN TO TOP TRAN TRANSACTION TRIGGER TRUNCATE
    TRY_CONVERT TSEQUAL UNION UNIQUE UNPIVOT UPDATE UPDATETEXT USE USER VALUES VARYING VIEW
    WAITFOR WHEN WHERE WHILE WITH WRITETEXT
""")
CONSTANTS = frozenset({"integer", "decimal", "float", "money", "binary", "text", "unicode"})

_TOKEN = re.compile(
    r"""[\s\x00-\x1f\ufeff\u200b]*+(?:
      (?P<line_comment>--[^\r\n]*)
    | (?P<comment>/\*)
    | [Nn]'(?P<unicode>(?:[^']++|'')*+)'
    | '(?P<text>(?:[^']++|'')*+)'
    | \[(?P<bracketed>(?:[^\]]++|\]\])++)\]
    | "(?P<quoted>(?:[^"]++|"")++)"
    | 0[xX](?P<binary>[0-9A-Fa-f]*)
    | (?P<float>(?:[0-9]++\.?[0-9]*+|\.[0-9]++)[eE][-+]?[0-9]*)
    | (?P<decimal>[0-9]*+\.[0-9]+|[0-9]++\.)
    | (?P<integer>[0-9]+)
    | \$(?P<money>[0-9]+\.?[0-9]*|\.[0-9]+)
    | (?P<variable>@[\w@\#$]+|\?)
    | (?P<word>(?:[^\W\d]|\#|\$(?=\w))[\w@\#$]*)
    | (?P<mark><>|![=<>]|::|[-+*/%&|^<>]=|.)
    | \Z)""",
    re.VERBOSE | re.DOTALL,
)
_COMMENT_MARK = re.compile(r"/\*|\*/")
_AFTER_GO = re.compile(r"[ \t]*+([0-9]{1,9})?[ \t;]*+(?:--[^\r\n]*)?(?=[\r\n]|\Z)")
_CONTINUED_LINE = re.compile(r"\\\r?\n")
_QUOTES = {"text": "'", "unicode": "'", "bracketed": "]", "quoted": '"'}


class Token(NamedTuple):
    """`text` is without quotes. `word` is a bare word in capitals, or a mark, and else empty."""

    kind: str  # a group of _TOKEN, or "end"
    text: str
    word: str
    start: int
    end: int
    line: int

    @property
    def is_name(self) -> bool:
        if self.kind == "word":
            return self.word not in RESERVED
        return self.kind in ("bracketed", "quoted")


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
    at = batch_start = markers = counted = 0
    line = batch_line = 1
    while (found := _TOKEN.match(script, at)) and (kind := found.lastgroup):
        text, at = found[kind], found.end()
        start = found.start(kind) - _OPENING.get(kind, 0)
        line += script.count("\n", counted, start)
        counted, word = start, ""
        if kind == "comment":
            at = _comment_end(script, at, line)
        if kind in ("comment", "line_comment"):
            continue
        if kind in ("word", "mark"):
            word = text.upper() if text.isascii() else text
        elif kind in _QUOTES:
            text = text.replace(_QUOTES[kind] * 2, _QUOTES[kind])
            text = _CONTINUED_LINE.sub("", text) if kind in CONSTANTS else text
        elif text == "?":
            text, markers = f"?{markers}", markers + 1
        if word in ("'", '"', "["):
            raise placed(unsupported(f"an empty or unclosed {show(word)}"), line)
        if word == "GO" and _starts_line(script, start) and (go := _AFTER_GO.match(script, at)):
            tokens.append(Token("end", "", "", start, start, line))
            yield RawBatch(script, batch_start, batch_line, tokens, int(go[1] or 1))
            at = go.end()
            batch_start = script.find("\n", at, at + 2) + 1 or at
            tokens, markers, batch_line = [], 0, line + 1
            continue
        tokens.append(Token(kind, text, word, start, at, line))
        if len(tokens) > limits.MAX_BATCH_TOKENS:
            message = f"a batch has more than {limits.MAX_BATCH_TOKENS:,} words and marks"
            raise LimitError(message, code="batch-too-long", hint="cut it with GO lines")
    tokens.append(Token("end", "", "", len(script), len(script), line))
    yield RawBatch(script, batch_start, batch_line, tokens, 1)


_OPENING = {"unicode": 2, "binary": 2, "text": 1, "bracketed": 1, "quoted": 1, "money": 1}


def _starts_line(script: str, at: int) -> bool:
    while at and script[at - 1] in " \t\ufeff":
        at -= 1
    return not at or script[at - 1] in "\r\n"


def _comment_end(script: str, at: int, line: int) -> int:
    depth = 1
    for mark in _COMMENT_MARK.finditer(script, at):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    raise placed(unsupported("an unclosed comment"), line)
