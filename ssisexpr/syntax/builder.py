"""Builds the syntax tree as the parser reduces each rule, so that nothing recurses."""

from collections.abc import Container
from operator import itemgetter
from types import ModuleType
from typing import Any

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


class Grammar:
    """An LALR parser. setup.py has Lark work out its `table`, and describes the layout."""

    def __init__(self, builder: Builder, table: ModuleType) -> None:
        self._states: list[dict[str, int]] = table.STATES
        self._accept: int = table.ACCEPT
        self._rules = [
            (symbol, size, kept, getattr(builder, method) if method else itemgetter(0))
            for symbol, size, kept, method in table.RULES
        ]

    def parse(self, tokens: list[Token]) -> Syntax | Diagnostic:
        """The tree of one or more tokens, or the first mistake in their order."""
        states, rules, end = self._states, self._rules, tokens[-1].span.end
        stack = [0]
        values: Parts = []
        for token in (*tokens, Token("$END", "", Span(end, end))):
            while (action := states[stack[-1]].get(token.type)) is not None and action < 0:
                symbol, size, kept, build = rules[~action]
                first = len(values) - size
                values[first:] = [build([values[first + at] for at in kept])]
                stack[first + 1 :] = [states[stack[first]][symbol]]
            if action is None:
                break
            stack.append(action)
            values.append(token)
        if token.type == "$END" and stack[-1] == self._accept:
            tree: Syntax = values[0]
            return tree
        before = [earlier for earlier in tokens if earlier.span.start < token.span.start]
        return _unexpected(token, before, states[stack[-1]])


def _unexpected(token: Token, before: list[Token], expected: Container[str]) -> Diagnostic:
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
