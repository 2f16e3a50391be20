"""The functions on text whose forms depend on their arguments, and joining."""

import math
from collections.abc import Callable, Mapping

from ..checker.tree import Node
from ..dtypes import codepages
from ..dtypes.promotion import MAX_WSTR_LENGTH, PLAIN
from ..dtypes.types import INTEGER_BYTES, T
from . import patterns
from .dialect import TEXTS
from .fragments import Bound, Fragment
from .templates import fill
from .writer import Assumption, Writer

_MOST_OCCURRENCES = 6  # each one doubles the SQL

# How long a function's text can be, or how large its number. Any other is as long as `text`.
REACH: dict[str, Callable[[Mapping[str, Fragment]], Bound]] = {
    "LEFT": lambda args: min(args["text"].high, args["count"].high),
    "RIGHT": lambda args: min(args["text"].high, args["count"].high),
    "SUBSTRING": lambda args: min(args["text"].high, args["length"].high),
    "REPLACE": lambda args: (
        args["text"].high and args["text"].high * max(args["replacement"].high, 1)
    ),
    "REPLICATE": lambda args: math.inf,
    "CODEPOINT": lambda args: math.inf,
}


def concat(writer: Writer, node: Node, args: list[Fragment]) -> Fragment:
    if node.type.id not in TEXTS or len({arg.type.code_page for arg in args}) > 1:
        writer.refuse(f"+ on {node.type.id}")
    longest = sum(arg.high for arg in args)
    if writer.dialect.is_tsql and longest > MAX_WSTR_LENGTH:  # it would cut there
        args = [writer.cast(arg, PLAIN[T.WSTR]) for arg in args]
    return writer.dialect.joined(args).of(node.type, 0, longest)


def length(writer: Writer, args: Mapping[str, Fragment]) -> Fragment:
    text = args["text"]
    several_bytes = text.type.code_page in (codepages.UTF8, *codepages.DOUBLE_BYTE)
    if text.type.id is T.IMAGE or several_bytes:
        writer.refuse(f"LEN of {text.type}")
    if text.type.id is T.NTEXT:
        return fill("2 * {}", characters(writer, text)).of(PLAIN[T.I4], 0)
    return characters(writer, text).of(PLAIN[T.I4], 0, text.high)


def characters(writer: Writer, text: Fragment) -> Fragment:
    return writer.form("LEN", "usual" if text.high < MAX_WSTR_LENGTH else "long", text=text)


def find(writer: Writer, args: Mapping[str, Fragment]) -> Fragment:
    text, search, occurrence = args["text"], args["search"], args["occurrence"].constant
    if not isinstance(occurrence, int) or occurrence > _MOST_OCCURRENCES:
        writer.refuse(
            f"FINDSTRING of an occurrence that varies, or is greater than {_MOST_OCCURRENCES}"
        )
    variant = "first" if search.low > 0 else "first or empty"
    at = writer.form("FINDSTRING", variant, text=text, search=search)
    if occurrence > 1:
        at = fill("NULLIF({}, 0)", at)
        for _ in range(occurrence - 1):
            rest = writer.form("FINDSTRING", "rest", text=text, position=at)
            later = writer.form("FINDSTRING", "first", text=rest, search=search)
            at = fill("{} + NULLIF({}, 0)", at, later)
        at = writer.unless_null([text, search], fill("COALESCE({}, 0)", at))
    return at.of(PLAIN[T.I4], 0, text.high)


def _token_pattern(writer: Writer, delimiters: Fragment) -> Fragment:
    if not isinstance(delimiters.constant, str) or not delimiters.constant:
        writer.refuse(f"{writer.subject} with delimiters that vary or are empty")
    if max(delimiters.constant) > "\uffff":
        writer.assume(Assumption.UNITS)
    members = patterns.members(delimiters.constant)
    return writer.string(f"[{members}]" if writer.dialect.name == "postgres" else f"[^{members}]+")


def token(writer: Writer, args: Mapping[str, Fragment]) -> Fragment:
    text, occurrence = args["text"], args["occurrence"]
    pattern = _token_pattern(writer, args["delimiters"])
    found = writer.form("TOKEN", text=text, delimiters=pattern, occurrence=occurrence)
    return writer.unless_null([text, occurrence], found).of(PLAIN[T.WSTR], 0, text.high)


def token_count(writer: Writer, args: Mapping[str, Fragment]) -> Fragment:
    text, pattern = args["text"], _token_pattern(writer, args["delimiters"])
    count = writer.form("TOKENCOUNT", text=text, delimiters=pattern)
    return count.of(PLAIN[T.I4], 0, max(text.high, 1))


def hexadecimal(writer: Writer, args: Mapping[str, Fragment]) -> Fragment:
    number = args["number"]
    size = INTEGER_BYTES[number.type.id]
    if size < 8:
        number = writer.cast(number, PLAIN[T.I8])
        if args["number"].low < 0:
            number = fill("{} & {}", number, 256**size - 1)
    elif number.type.id is T.UI8 and writer.dialect.name != "duckdb":
        writer.refuse("HEX of DT_UI8")
    return writer.form("HEX", number=number).of(PLAIN[T.WSTR], 1, 2 * size)
