"""Fills a template of SQL, with just the parentheses that its operators need."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from .fragments import Fragment, Level

_TOKEN = re.compile(r"'[^']*'|\"[^\"]*\"|\{\w*\}|[\w.]+(?:-\d+)?|<[>=]|>=|\|\||//|->|\S")
_BITWISE = ("&", "|", "#", "^")
_LEVELS = {
    "OR": Level.OR,
    "AND": Level.AND,
    "NOT": Level.NOT,
    **dict.fromkeys(("=", "<>", "<", "<=", ">", ">=", "IS", "IN"), Level.COMPARISON),
    **dict.fromkeys(("LIKE", "RLIKE", "~"), Level.COMPARISON),
    **dict.fromkeys(("||", *_BITWISE), Level.JOIN),
    **dict.fromkeys(("+", "-"), Level.SUM),
    **dict.fromkeys(("*", "/", "//", "%", "DIV"), Level.PRODUCT),
    "COLLATE": Level.COLLATE,
}
# Databases disagree on how these bind, or readers do.
_WANT_AN_ATOM = ("NOT", "COLLATE", "~", "[", *_BITWISE)
_BEFORE_A_SIGN = ("", "(", ",", "THEN", "ELSE", "WHEN", *_LEVELS)
_LONGEST_RUN = 50  # a database's parser nests a run of one operator, and limits nesting


class _Template(NamedTuple):
    pieces: list[str]  # text and holes in turn
    needs: list[Level]  # of each hole
    level: Level


def fill(template: str, *parts: Fragment | int | str, **named: Fragment | int | str) -> Fragment:
    """`template` with each `{}`, `{0}` or `{name}` filled. A `str` goes in as it is."""
    pieces, needs, level = _read(template)
    texts, unnamed = list(pieces), iter(parts)
    for index, need in enumerate(needs):
        key = pieces[2 * index + 1]
        value = next(unnamed) if not key else parts[int(key)] if key.isdigit() else named[key]
        if isinstance(value, int):
            value = number(str(value))
        if isinstance(value, Fragment) and template == f"{{{key}}}":
            return value
        texts[2 * index + 1] = value if isinstance(value, str) else value.bound_at(need)
    return Fragment("".join(texts), level)


def number(text: str) -> Fragment:
    return Fragment(text, Level.SUM if text.startswith("-") else Level.ATOM)


def chain(operator: str, parts: Sequence[Fragment]) -> Fragment:
    """The parts joined by an operator that is associative."""
    if len(parts) == 1:
        return parts[0]
    if len(parts) > _LONGEST_RUN:
        runs = (parts[at : at + _LONGEST_RUN] for at in range(0, len(parts), _LONGEST_RUN))
        return chain(operator, [Fragment(f"({chain(operator, run).text})") for run in runs])
    level = _LEVELS[operator]
    need = Level(max(level + 1, Level.NOT))
    texts = (part.text if part.level == level else part.bound_at(need) for part in parts)
    return Fragment(f" {operator} ".join(texts), level)


def case(arms: Sequence[tuple[Fragment, Fragment]], otherwise: Fragment | None = None) -> Fragment:
    whens = "".join(f" WHEN {test.text} THEN {then.text}" for test, then in arms)
    return Fragment(f"CASE{whens}{f' ELSE {otherwise.text}' if otherwise else ''} END")


@cache
def _read(template: str) -> _Template:
    tokens = ["", "", *_TOKEN.findall(template), ""]
    needs: list[Level] = []
    level, depth = Level.ATOM, 0
    for index, token in enumerate(tokens[:-1]):
        depth += (token in ("(", "[", "CASE")) - (token in (")", "]", "END"))
        if token in _LEVELS and not depth and tokens[index - 1] != "IS":
            level = min(level, _LEVELS[token])
        if token.startswith("{"):
            needs.append(_need(tokens[index - 2], tokens[index - 1], tokens[index + 1]))
        elif token.startswith("'"):
            needs += [Level.OR] * len(re.findall(r"\{\w*\}", token))
    return _Template(re.split(r"\{(\w*)\}", template), needs, level)


def _need(earlier: str, before: str, after: str) -> Level:
    """How tightly a part must bind to stand between two tokens."""
    is_negated = before == "-" and earlier in _BEFORE_A_SIGN
    if is_negated or after in _WANT_AN_ATOM or (before in _WANT_AN_ATOM and before != "["):
        return Level.ATOM
    right = _LEVELS.get(after, Level.OR)
    need = max(_LEVELS.get(before, 0) + 1, right + (right == Level.COMPARISON))
    return Level(max(need, Level.NOT) if "OR" in (before, after) else need)
