"""Builds the syntax tree as Lark reduces each rule, so that nothing recurses."""

import sys
from collections.abc import Iterable
from importlib.util import cache_from_source
from pathlib import Path
from typing import Any

from lark import Lark
from lark.exceptions import UnexpectedToken
from lark.lexer import Lexer

from ..errors import Diagnostic, Edit, Span, clip
from .mistakes import Mistake
from .nodes import Syntax, Token

Parts = list[Any]
STARTS_OPERAND = frozenset({"LITERAL", "NAME", "VARIABLE", "OPEN", "PREFIX"})


def spanning(first: Token | Syntax, last: Token | Syntax) -> Span:
    return Span(first.span.start, last.span.end)


class Builder:
    """One method for each named rule of grammar.lark. It keeps no state, so threads share it."""

    def literal(self, parts: Parts) -> Syntax:
        (token,) = parts
        return Syntax(
            "literal" if token.value else "mistake", token.span, token.text, (), token.value
        )

    def column(self, parts: Parts) -> Syntax:
        (token,) = parts
        return Syntax("column", token.span, token.text, (), token.value)

    def variable(self, parts: Parts) -> Syntax:
        (token,) = parts
        return Syntax("variable", token.span, token.text, (), token.value)

    def group(self, parts: Parts) -> Syntax:
        opening, inner, closing = parts
        return Syntax("group", spanning(opening, closing), "", [inner])

    def prefix(self, parts: Parts) -> Syntax:
        operator, operand = parts
        return Syntax("prefix", spanning(operator, operand), operator.text, [operand])

    def call(self, parts: Parts) -> Syntax:
        name = parts[0]
        arguments = parts[2] if len(parts) == 4 else []
        capitals = name.value.upper() if name.value.isascii() else name.value
        return Syntax("call", spanning(name, parts[-1]), name.text, arguments, capitals)

    def type(self, parts: Parts) -> tuple[str, list[Syntax], Span]:
        parameters = parts[1] if len(parts) == 2 else []
        return parts[0].text, parameters, spanning(parts[0], (parameters or parts)[-1])

    def null(self, parts: Parts) -> Syntax:
        keyword, _, (name, parameters, span), closing = parts
        return Syntax("null", spanning(keyword, closing), name, parameters, span)

    def cast(self, parts: Parts) -> Syntax:
        opening, (name, parameters, span), _, operand = parts
        return Syntax("cast", spanning(opening, operand), name, [*parameters, operand], span)

    def chain(self, parts: Parts) -> Syntax:
        left, operator, right = parts
        level = "PLUS" if operator.type == "MINUS" else operator.type
        if left.kind != "chain" or left.text != level:
            return Syntax("chain", spanning(left, right), level, [left, right], [operator])
        chain: Syntax = left
        left.args.append(right)
        left.value.append(operator)
        chain.span = spanning(left, right)
        return chain

    def conditional(self, parts: Parts) -> Syntax:
        arms, otherwise = parts
        return Syntax("conditional", spanning(arms[0], otherwise), "", [*arms, otherwise])

    def first_argument(self, parts: Parts) -> Parts:
        return list(parts)

    def next_argument(self, parts: Parts) -> Parts:
        so_far: Parts = parts[0]
        so_far += parts[1:]
        return so_far

    first_arm = first_argument
    next_arm = next_argument


class _FedByHand(Lexer):
    """Keeps Lark from building a lexer of its own."""

    def __init__(self, configuration: object) -> None:
        pass

    def lex(self, *state: Any) -> Any:
        raise NotImplementedError


class Grammar:
    """An LALR parser for the rules in the named files of this folder."""

    def __init__(self, builder: Builder, *files: str) -> None:
        rules = "\n".join((Path(__file__).parent / name).read_text("utf-8") for name in files)
        # Making the tables is a fifth of a command's start, so they are kept beside the bytecode.
        tables = Path(cache_from_source(__file__)).with_name("+".join(files) + ".tables")
        cache = str(tables) if tables.exists() or not sys.dont_write_bytecode else False
        self._lark = Lark(
            rules,
            parser="lalr",
            lexer=_FedByHand,
            start="expression",
            transformer=builder,
            cache=cache,
        )

    def parse(self, tokens: list[Token]) -> Syntax | Diagnostic:
        """The tree of one or more tokens, or the first mistake in their order."""
        end = tokens[-1].span.end
        feed: Any = self._lark.parse_interactive().feed_token
        try:
            for token in tokens:
                feed(token)
            token = Token("$END", "", Span(end, end))
            tree: Syntax = feed(token)
        except UnexpectedToken as error:
            before = [earlier for earlier in tokens if earlier.span.start < token.span.start]
            return _unexpected(token, before, error.expected)
        return tree


def _unexpected(token: Token, before: list[Token], expected: Iterable[str]) -> Diagnostic:
    shown = clip(token.text, 30)
    if "LITERAL" in expected:
        where = f"after {clip(before[-1].text, 30)}" if before else f"before {shown}"
        hint = "put a column, a variable, a literal or a call there"
        return Mistake.SYNTAX.at(token.span, f"a value is missing {where}", hint)
    if token.type in STARTS_OPERAND:
        hint = "join text with +, and separate arguments with a comma"
        return Mistake.SYNTAX.at(token.span, f"an operator is missing before {shown}", hint)
    still_open: list[Token] = []
    for earlier in before:
        if earlier.type in ("OPEN", "_QUESTION"):
            still_open.append(earlier)
        elif earlier.type in ("CLOSE", "_COLON"):
            still_open.pop()
    if still_open and still_open[-1].type == "_QUESTION":
        hint = "write condition ? value : other value"
        return Mistake.SYNTAX.at(still_open[-1].span, "this ? has no :", hint)
    if still_open and token.type == "$END":
        message, edit = "this parenthesis is not closed", Edit(token.span, ")" * len(still_open))
        return Mistake.UNCLOSED.at(still_open[-1].span, message, "add at the end", edit)
    if token.type == "CLOSE" and not still_open:
        return Mistake.SYNTAX.at(token.span, "this parenthesis closes nothing", "remove it", "")
    return Mistake.SYNTAX.at(token.span, f"{shown or 'the end'} is out of place here")
