"""Refusing a text that its server might cut into other tokens than we do."""

import re

from ..errors import show
from .tokens import Token, Tokens, UnreadableError, tokenize, word_at

# What some servers run, or end a comment at, though it looks like part of one.
_NO_MERE_COMMENT = {
    "mssql": ("*/*", "--(*"),
    "postgresql": ("*/*",),
    "mysql": ("/*!", "/*M!", "/*+"),
}
_SYMBOLS = "()]{}&^:,.-=><%!|+;/*~?"
_MORE_SYMBOLS = {"mssql": "", "mysql": "@"}  # the other servers have [, @ and #
_COMMENT = re.compile(r"--[^\r\n]*|/\*.*?\*/", re.DOTALL)
_INVISIBLE = re.compile("[\x01-\x08\x0e-\x1b\ufeff\u200b]")


def tokenize_strictly(sql: str, server: str) -> list[Token]:
    """As `tokenize`, for a guard. Words beyond ASCII are in capitals too, in case they fold."""
    if "\0" in sql:
        raise UnreadableError("the character U+0000")
    tokens = tokenize(sql, server)
    ends = [0, *(token.end for token in tokens)]
    for end, start in zip(ends, [*(token.start for token in tokens), len(sql)], strict=True):
        if sql[end:start].strip(" \t\r\n"):
            _check_comments(sql[end:start], server, is_last=start == len(sql))
    has_escapes = server == "mysql" or any(token.kind == "escaped" for token in tokens)
    for at, token in enumerate(tokens):
        spelling = sql[token.start : token.end]
        if token.is_string and has_escapes and _escapes_a_quote(spelling):
            raise UnreadableError(
                "a backslash before a quote, which different servers read differently"
            )
        if token.kind == "bracketed" and server == "sqlite" and "]]" in spelling:
            raise UnreadableError("]] in a name, which SQLite does not read as one ]")
        if _is_ambiguous(tokens, at, sql, server):
            raise UnreadableError(f"{show(spelling[:20])}, which the server may read differently")
    return [t if t.word.isascii() else t._replace(word=t.word.upper()) for t in tokens]


def _check_comments(between: str, server: str, *, is_last: bool) -> None:
    """`between` is what stands between two tokens."""
    for opening in ("{#", *_NO_MERE_COMMENT.get(server, ())):
        if opening in between:
            raise UnreadableError(f"{opening} in a comment, which the server may run")
    if server not in ("mssql", "postgresql") and between.count("/*") > between.count("*/"):
        raise UnreadableError("a comment within a comment, which this server would end early")
    if server == "mssql":
        unpaired = between.replace("\r\r\n", "\n").replace("\r\n", "\n")
        may_go_on = not is_last and "\r" in unpaired.rpartition("\n")[2]
        if "--" in between and (may_go_on or "\r" in unpaired.rstrip()):
            raise UnreadableError("a comment that may end at a lone carriage return")
        has_odd_space = bool(_INVISIBLE.search(_COMMENT.sub("", between)))
    else:  # only SQL Server takes the likes of a no-break space for a space
        edges = [between[0], between[-1], *(rest[:1] for rest in between.split("--")[1:])]
        has_odd_space = any(edge.isspace() and edge not in " \t\r\n" for edge in edges)
    if has_odd_space:
        raise UnreadableError("a space character that the server does not treat as white space")


def _escapes_a_quote(spelling: str) -> bool:
    escapes = spelling.replace("\\\\", "")
    return "\\'" in escapes or '\\"' in escapes


def _is_ambiguous(tokens: Tokens, at: int, sql: str, server: str) -> bool:
    token, next_word = tokens[at], word_at(tokens, at + 1)
    text = token.text
    before, after = sql[token.start - 1 : token.start], sql[token.end : token.end + 1]
    if token.is_string:
        return server == "oracle" and before in ("q", "Q")
    if token.kind == "symbol":
        return text[0] not in _SYMBOLS + _MORE_SYMBOLS.get(server, "[@#") or text + after == "{#"
    if token.word.startswith("$"):
        return not re.fullmatch(r"\$([0-9]+|ACTION|IDENTITY|PARTITION)", token.word)
    if token.word or token.is_name:
        return token.word not in ("", "?") and not _is_plain_word(text)
    if sql.startswith(("0x", "0X", "$"), token.start):  # as in 0x1DROP and $1DROP
        return _is_word_character(after) or next_word in ("(", ".") or "." in (after, text[:1])
    # The E of 1EXEC may be an exponent's, and the dot of t.1 a name's.
    follows_name = before == "." or _is_word_character(before) or tokens[at - 1].is_identifier
    return text[-1] in "eE+-" or after in ("x", "X", ".") or (text[0] == "." and follows_name)


def _is_word_character(character: str) -> bool:
    return bool(character) and _is_plain_word(f"x{character}")


def _is_plain_word(word: str) -> bool:
    return word.translate(str.maketrans("@#$", "___")).isidentifier()
