"""From text to a syntax tree."""

import re

from ..errors import CompileError, Diagnostic, Span
from ..limits import MAX_MENDED_CHARACTERS, MAX_NESTING, MAX_SOURCE_CHARACTERS
from . import grammar_table
from .builder import Builder, Grammar
from .lexer import WORD, Lexer
from .mistakes import Mistake
from .nodes import Syntax

Reading = tuple[Syntax | None, list[Diagnostic]]

_GRAMMAR = Grammar(Builder(), grammar_table)

_PREFIX = r"[-!~]|\(\s*+[Dd][Tt]_(?:[^()]++|\([^()]*+\))*+\)"
# Text and bracketed names are matched only to be passed over.
_NESTING = rf'(?s)"(?:[^"\\]++|\\.)*+"?|\[[^\[\]]*+|((?:(?:{_PREFIX})\s*+)++)(\w*+\s*+\()?|[()?:]'
_ASSIGNMENT = rf"\s*(@\[[^\[\]]+\]|@{WORD})\s*(?::=|=(?!=))"


def parse(source: str) -> Syntax:
    """The syntax tree of `source`. Raises CompileError for any mistake in its syntax."""
    tree, mistakes = read(source)
    if tree is None or mistakes:
        raise CompileError(source, sorted(mistakes, key=lambda found: found.span))
    return tree


def split_assignment(source: str) -> tuple[str | None, str]:
    """The variable, as written, that `@v = expr` or `@v := expr` sets, and the expression."""
    match = re.match(_ASSIGNMENT, source)
    return (match[1], source[match.end() :].lstrip()) if match else (None, source)


def read(source: str) -> Reading:
    """The mistakes in the syntax of `source`, and its tree wherever they leave its shape plain."""
    if len(source) > MAX_SOURCE_CHARACTERS:
        message = f"the expression has {len(source):,} characters"
        hint = f"the limit is {MAX_SOURCE_CHARACTERS:,}"
        return None, [Mistake.TOO_LONG.at(Span(0, 1), message, hint)]
    if len(source) > MAX_NESTING and (span := _first_too_deep(source)):
        message = f"the expression is nested more than {MAX_NESTING:,} deep"
        hint = "a chain such as a + b + c needs no parentheses, and is not nesting"
        return None, [Mistake.TOO_DEEP.at(span, message, hint)]
    reading = _read_tokens(Lexer(source))
    if reading[0] is None and '\\"' in source:
        as_paths = _read_tokens(Lexer(source, paths=True))
        return reading if as_paths[0] is None else as_paths
    return reading


def _read_tokens(lexer: Lexer) -> Reading:
    if not lexer.whole:
        return None, lexer.mistakes
    if not lexer.tokens:
        return None, [Mistake.EMPTY.at(Span(0, 0), "the expression is empty")]
    tree = _GRAMMAR.parse(lexer.tokens)
    if isinstance(tree, Syntax):
        return tree, lexer.mistakes
    if len(lexer.source) > MAX_MENDED_CHARACTERS:
        return None, [*lexer.mistakes, tree]
    from .foreign import read_foreign  # only a faulty expression needs it

    foreign_tree, mistakes = read_foreign(lexer)
    return (foreign_tree, mistakes) if mistakes else (None, [tree])


def _first_too_deep(source: str) -> Span | None:
    """Parentheses, `?` awaiting its `:`, and prefixes awaiting their operand each have the limit.

    This looks at the text, since making a million tokens first would take seconds.
    """
    enclosing = [0]  # for each open parenthesis, the prefixes and casts that wait for it to close
    questions = 0
    for found in re.finditer(_NESTING, source):
        mark = found[0]
        prefixes = enclosing[-1] + (len(re.findall(_PREFIX, found[1])) if found[1] else 0)
        if mark == "(" or found[2]:
            enclosing.append(prefixes)
        elif mark == ")" and len(enclosing) > 1:
            enclosing.pop()
        questions += (mark == "?") - (mark == ":")
        if max(len(enclosing) - 1, questions, prefixes) > MAX_NESTING:
            return Span(found.start(), found.start() + 1)
    return None
