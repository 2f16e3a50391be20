"""SQL text cut into tokens by sqlglot, under the quoting and comments of the server that gets it.

sqlglot's own dialects join keywords and fold the rest of some statements into one string, so
these tokenizers have no keywords: every word stays a word.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from ...errors import RefusalError, show

if TYPE_CHECKING:
    from sqlglot.tokens import Tokenizer

Kind = Literal["word", "name", "string", "number", "sign"]

ANY_SERVER = "any"  # reads every kind of quoted name
_SIGNS = "()[]{}&^:,.-=><%!|+;/\\*~?@#'`\""
_SERVERS = {"mariadb": "mysql", "postgres": "postgresql", "tsql": "mssql"}
_QUOTING: dict[str, dict[str, Any]] = {
    "mssql": {"IDENTIFIERS": ['"', ("[", "]")], "NESTED_COMMENTS": True},
    "postgresql": {
        "NESTED_COMMENTS": True,
        "COMMENTS_TERMINATE_AT_NEWLINE_ONLY": False,
        "BYTE_STRINGS": [("e'", "'"), ("E'", "'")],
        "BYTE_STRING_ESCAPES": ["'", "\\"],
    },
    "mysql": {
        "IDENTIFIERS": ["`"],
        "QUOTES": ["'", '"'],
        "STRING_ESCAPES": ["'", '"', "\\"],
        "COMMENTS": ["--", "#", ("/*", "*/")],
        "DASH_COMMENT_REQUIRES_BOUNDARY": True,
    },
    "oracle": {},
}
# What some servers run, or end a comment at, though it looks like part of one.
_NO_MERE_COMMENT = {
    "mssql": ("{#", "*/*", "--(*"),
    "postgresql": ("{#", "*/*"),
    "mysql": ("{#", "/*!", "/*M!", "/*+"),
}


class UnreadableError(RefusalError):
    """A text that we cannot cut into tokens, or that the server might cut otherwise."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"the SQL has {cause}", code="unreadable-sql")
        self.cause = cause


class Token(NamedTuple):
    """`text` is without its quotes. It stands at `sql[start:end]`."""

    kind: Kind
    text: str
    start: int
    end: int

    @property
    def key(self) -> str:
        """A word in capitals or a sign, to compare with SQL's own. What is quoted has none."""
        return self.text.upper() if self.kind in ("word", "sign") else ""

    @property
    def is_name(self) -> bool:
        return self.kind in ("word", "name")


class Name(NamedTuple):
    """A name with dots, which takes up `tokens[first:after]`. A part left out is empty."""

    parts: tuple[str, ...]
    first: int
    after: int


def server_of(url: str) -> str:
    """`mssql`, `postgresql`, `mysql`, `sqlite`, `oracle`, or whatever else a URL starts with."""
    scheme = url.partition(":")[0].partition("+")[0].lower()
    return _SERVERS.get(scheme, scheme)


@cache
def _tokenizer(server: str) -> type[Tokenizer]:
    from sqlglot import Tokenizer, TokenType

    settings = {
        "KEYWORDS": {},
        "COMMANDS": set(),
        "SINGLE_TOKENS": dict.fromkeys(_SIGNS, TokenType.OPERATOR),
        "NESTED_COMMENTS": False,
        "COMMENTS_TERMINATE_AT_NEWLINE_ONLY": True,
        **_QUOTING.get(server, {"IDENTIFIERS": ['"', ("[", "]"), "`"]}),
    }
    if server in ("mssql", ANY_SERVER):  # @variable and #table are words
        settings["SINGLE_TOKENS"] = dict.fromkeys(set(_SIGNS) - set("@#"), TokenType.OPERATOR)
    if server == "postgresql":
        from sqlglot.dialects.postgres import Postgres

        settings["SINGLE_TOKENS"]["$"] = TokenType.OPERATOR
        settings["HEREDOC_STRING_ALTERNATIVE"] = TokenType.OPERATOR
        return type("Words", (Postgres.Tokenizer,), settings)
    return type("Words", (Tokenizer,), settings)


@lru_cache(maxsize=64)
def tokenize(sql: str, server: str) -> tuple[Token, ...]:
    from sqlglot.errors import TokenError

    kinds: dict[str, Kind] = {
        "VAR": "word",
        "IDENTIFIER": "name",
        "NUMBER": "number",
        "OPERATOR": "sign",
    }
    try:
        found = _tokenizer(server)().tokenize(sql)
    except TokenError:
        raise UnreadableError("a quote or a comment that is not closed") from None
    return tuple(
        Token(kinds.get(each.token_type.name, "string"), each.text, each.start, each.end + 1)
        for each in found
    )


def tokenize_surely(sql: str, server: str) -> tuple[Token, ...]:
    """As `tokenize`, but refuses a text that the server might cut in another way."""
    if "\0" in sql:
        raise UnreadableError("the character U+0000")
    tokens = tokenize(sql, server)
    ends = [0, *(token.end for token in tokens)]
    for end, start in zip(ends, [*(token.start for token in tokens), len(sql)], strict=True):
        if sql[end:start].strip(" \t\r\n"):
            _check_comments(sql[end:start], server)
    has_escapes = server == "mysql" or any(
        token.kind == "string" and sql[token.start] in "eE" for token in tokens
    )
    for end, token in zip(ends, tokens, strict=False):
        spelling = sql[token.start : token.end]
        follows_at_once = token.start == end > 0
        if token.kind == "string" and has_escapes and _escapes_a_quote(spelling):
            raise UnreadableError("a backslash before a quote, which servers read in two ways")
        if token.kind == "name" and server == "sqlite" and "]]" in spelling and spelling[0] == "[":
            raise UnreadableError("]] in a name, which SQLite does not read as one ]")
        is_odd = {
            "word": not _is_plain_word(spelling, follows_at_once and sql[end - 1] == "0"),
            "number": spelling[-1] in "eE",  # the E of 1EXEC
            "sign": spelling in "\\'`\"" or (spelling == "[" and server == "mysql"),
            "string": server == "oracle" and follows_at_once and sql[end - 1] in "qQ",
        }
        if is_odd.get(token.kind):
            raise UnreadableError(f"{show(spelling[:20])}, which the server may read otherwise")
    return tokens


def _check_comments(between: str, server: str) -> None:
    """`between` is what stands between two tokens."""
    for mark in _NO_MERE_COMMENT.get(server, ("{#",)):
        if mark in between:
            raise UnreadableError(f"{mark} in a comment, which the server may run")
    if server not in ("mssql", "postgresql") and between.count("/*") > between.count("*/"):
        raise UnreadableError("a comment within a comment, which this server would end early")
    if server == "mssql":
        if "--" in between and "\r" in between.replace("\r\r\n", "").replace("\r\n", "").rstrip():
            raise UnreadableError("a comment that may end at a lone carriage return")
        return
    # Only SQL Server takes the likes of a no-break space for a space.
    edges = [between[0], between[-1], *(rest[:1] for rest in between.split("--")[1:])]
    if any(edge.isspace() and edge not in " \t\r\n" for edge in edges):
        raise UnreadableError("a kind of space that the server does not take for one")


def _escapes_a_quote(spelling: str) -> bool:
    escapes = spelling.replace("\\\\", "")
    return "\\'" in escapes or '\\"' in escapes


def _is_plain_word(word: str, follows_zero: bool) -> bool:
    """SQL Server would find a second word in `0x1DROP` or `$1DROP`."""
    if follows_zero and word[0] in "xX":
        return not word[1:].strip("0123456789abcdefABCDEF")
    if word[0] == "$":
        return word[1:].isdigit() or word.upper() in ("$ACTION", "$IDENTITY", "$PARTITION")
    return word.translate(str.maketrans("@#$", "___")).isidentifier()


def key_at(tokens: Sequence[Token], at: int) -> str:
    """The key of a token. Before the first and after the last stands a semicolon."""
    return tokens[at].key if 0 <= at < len(tokens) else ";"


def name_at(tokens: Sequence[Token], first: int) -> Name | None:
    if not (first < len(tokens) and tokens[first].is_name):
        return None
    parts, at = [tokens[first].text], first + 1
    while key_at(tokens, at) == ".":
        is_given = at + 1 < len(tokens) and tokens[at + 1].is_name
        parts.append(tokens[at + 1].text if is_given else "")
        at += 1 + is_given
    return Name(tuple(parts), first, at)


def names(tokens: Sequence[Token]) -> Iterator[Name]:
    """Each word or quoted name, with those that dots join to it."""
    at = 0
    while at < len(tokens):
        if name := name_at(tokens, at):
            yield name
        at = name.after if name else at + 1


def edited(sql: str, edits: Sequence[tuple[int, int, str]]) -> str:
    """`sql` with a text in place of each span. The rest stays just as it was written."""
    pieces, done = [], 0
    for start, end, text in sorted(edits):
        pieces += [sql[done:start], text]
        done = end
    return "".join([*pieces, sql[done:]])
