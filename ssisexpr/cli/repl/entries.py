"""What kind of entry a text is, and whether it is complete."""

import re
from typing import NamedTuple

from ...limits import MAX_MENDED_CHARACTERS
from ...syntax import split_assignment
from ...syntax.builder import STARTS_OPERAND
from ...syntax.lexer import Lexer
from ...syntax.nodes import Token

COMMAND = re.compile(r"\s*\.([^\W\d]\w*|(?=\s*$))\s*")
HELP = re.compile(r"\s*(?:(\w+)\?|\?\s*(\w*))\s*")
RETYPE = re.compile(r"\[?([^=]+?)\]?\s*=\s*(\(?DT_[\w ,]+\)?)\s*", re.IGNORECASE)
ROW_NUMBER = re.compile(r"row\s+([0-9]{1,15})\b\s*", re.IGNORECASE)
DIALECT = re.compile(r"(\S+)\s*(guarded(?:\s+|$))?", re.IGNORECASE)
TAKE_EXPRESSIONS = ("explain", "format", "type")

_ENDS_AN_OPERAND = ("LITERAL", "NAME", "VARIABLE", "CLOSE")
_PAIRS = (("OPEN", "CLOSE"), ("_QUESTION", "_COLON"))
_CAST = ["OPEN", "TYPE"]


def expression_start(entry: str) -> int | None:
    """Where the expression in `entry` starts, or None if it has none."""
    if HELP.fullmatch(entry):
        return None
    if not (command := COMMAND.match(entry)):
        return len(entry) - len(split_assignment(entry)[1])
    if command[1] == "sql" and (dialect := DIALECT.match(entry, command.end())):
        return dialect.end() if dialect.end() > dialect.end(1) else None
    if command[1] not in TAKE_EXPRESSIONS or RETYPE.fullmatch(entry, command.end()):
        return None
    return (ROW_NUMBER.match(entry, command.end()) or command).end()


def continues(entry: str, line: str) -> bool:
    """Whether `line` can be the next line of an unfinished `entry`."""
    if not line.strip() or COMMAND.match(line) or HELP.fullmatch(line) or split_assignment(line)[0]:
        return False
    before, after = Lexer(entry[expression_start(entry) :]).tokens, Lexer(line).tokens
    # Two values in a row make no expression, but a cast or a call may end its line.
    is_complete = before[-1].type in _ENDS_AN_OPERAND and not _ends_with_cast(before)
    is_call = before[-1].type == "NAME" and line.lstrip().startswith("(")
    return not (is_complete and after and after[0].type in STARTS_OPERAND) or is_call


def _ends_with_cast(tokens: list[Token]) -> bool:
    depth = 0
    for index in reversed(range(len(tokens))):
        depth += (tokens[index].type == "CLOSE") - (tokens[index].type == "OPEN")
        if depth <= 0:
            is_call = index > 0 and tokens[index - 1].type == "NAME"
            return not is_call and [token.type for token in tokens[index : index + 2]] == _CAST
    return False


def is_unfinished(entry: str) -> bool:
    """Whether `entry` ends on an operator, inside parentheses, or between `?` and `:`."""
    start = expression_start(entry)
    if start is None or len(entry) > MAX_MENDED_CHARACTERS:
        return False
    lexer = Lexer(entry[start:])
    if not lexer.tokens or lexer.mistakes:
        return False
    kinds = [token.type for token in lexer.tokens]
    is_open = any(kinds.count(opening) > kinds.count(closing) for opening, closing in _PAIRS)
    return is_open or kinds[-1] not in _ENDS_AN_OPERAND


def open_parentheses(text: str) -> int:
    return sum((token.type == "OPEN") - (token.type == "CLOSE") for token in Lexer(text).tokens)


class OpenCall(NamedTuple):
    """A function or cast whose parenthesis is open."""

    name: str
    argument: int  # the one being typed, from 0


def open_call(text: str) -> OpenCall | None:
    """The innermost call or cast that is open at the end of `text`."""
    calls: list[OpenCall] = []
    previous = ""
    for token in Lexer(text).tokens:
        if token.type == "OPEN":
            calls.append(OpenCall(previous, 0))
        elif calls and token.type == "TYPE":
            calls[-1] = OpenCall(token.text, -1)
        elif calls and token.type == "_COMMA":
            calls[-1] = calls[-1]._replace(argument=calls[-1].argument + 1)
        elif calls and token.type == "CLOSE":
            calls.pop()
        previous = token.value.upper() if token.type == "NAME" else ""
    return next((call for call in reversed(calls) if call.name), None)
