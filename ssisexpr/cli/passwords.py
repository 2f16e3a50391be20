"""Keeps the passwords that a command was given out of what it prints, wherever they were put.

A slip sends a URL or a connection string to code that takes it for a name or a path, and quotes it.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

import click

MASK = "***"

_KEY = "ssisexpr.passwords"  # in a click context's `meta`
_SHORTEST = 4  # of a password, or a piece of one, that is looked for on its own
# A password may hold any character, so in a URL it ends only at the last @.
_IN_A_URL = re.compile(
    r"""(?: \w\w:/+ | (?:^|=|\w:)(?=\w\w+:[^:/\s]) ) (?P<before>[^\s:/@]*:) (?!\d+(?:/[^@]*)?\?)
    (?P<password>.+)@""",
    re.DOTALL | re.VERBOSE,
)
_IN_A_SETTING = re.compile(
    r"""(?P<before>(?:password|passwd|pwd)\]?\ *(?:=|%3D)\ * | ^[/-]+(?:p|password|de|decrypt)[=:])
    (?!DT_) (?P<password> "(?:[^"]|"")+" | '(?:[^']|'')+' | \{(?:[^}]|\}\})+\} | [^;]+ )""",
    re.IGNORECASE | re.VERBOSE,
)
# It has code's punctuation, and neither a semicolon nor a URL outside its strings.
_EXPRESSION = re.compile(r'(?!/|[^"]*(?:;|://)).*?(?:["(\[ ]|==|=@)', re.DOTALL)
_BEFORE_A_PASSWORD = re.compile(r"(?i)(?:/p|/de|[/-]+(?:password|decrypt))|.*(?:password|pwd) *= *")


class _Passwords:
    def __init__(self) -> None:
        self.placed: set[tuple[str, str]] = set()  # each after the text that leads up to it
        self.pieces: set[str] = set()


def remember_passwords(arguments: Sequence[str], *, has_expressions: bool = False) -> None:
    """Learn those in some arguments of the running command.

    In an expression, what follows `Password=` is code.
    """
    known = click.get_current_context().meta.setdefault(_KEY, _Passwords())
    loose = [after for before, after in pairwise(arguments) if _BEFORE_A_PASSWORD.fullmatch(before)]
    for argument in arguments:
        if found := _IN_A_URL.search(argument):
            as_in_a_path = re.sub("/+", "/", found["password"])
            known.placed |= {(found["before"], each) for each in (found["password"], as_in_a_path)}
        if has_expressions and _EXPRESSION.match(argument):
            continue
        for found in _IN_A_SETTING.finditer(argument):
            known.placed.add((found["before"], found["password"]))
            loose.append(found["password"])
    known.pieces |= {piece for password in loose for piece in _pieces(password)}


def _pieces(password: str) -> Iterator[str]:
    """Whatever reads it as a path, a pair or an expression may cut it at any punctuation."""
    pieces = (password.strip(" \"'{}"), *re.findall(r"\w+", password))
    return (piece for piece in pieces if len(piece) >= _SHORTEST)


def has_passwords() -> bool:
    known = _known()
    return bool(known.placed or known.pieces)


def without_passwords(text: str, *, is_message: bool = False) -> str:
    """`text` with each password masked where it follows its user or its keyword.

    In a message the pieces of one are masked too, which in a report could be ordinary names.
    """
    known = _known()
    for before, password in sorted(known.placed, key=lambda pair: -len(pair[1])):
        text = _masked_after(text, before, password).replace(f":{password}@", f":{MASK}@")
    if not is_message:
        return text
    for piece in sorted(known.pieces, key=len, reverse=True):
        # 3D ends an `=` in a URL's query.
        text = re.sub(rf"(?:(?<!\w)|(?<=3D)){re.escape(piece)}(?!\w)", MASK, text)
    return text


def _masked_after(text: str, before: str, password: str) -> str:
    """A message may have cut the password short."""
    first, *others = text.split(before)
    for at, rest in enumerate(others):
        length = len(os.path.commonprefix([rest, password]))  # noqa: RUF071
        is_cut = length >= _SHORTEST or (length and rest[length:].startswith(('"...', "...")))
        if length == len(password) or is_cut:
            others[at] = MASK + rest[length:]
    return before.join([first, *others])


def _known() -> _Passwords:
    ctx = click.get_current_context(silent=True)
    return (ctx and ctx.meta.get(_KEY)) or _Passwords()
