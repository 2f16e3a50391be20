"""Calls of the catalogue's functions, from the forms that their entries declare."""

from collections.abc import Callable, Mapping

from ..catalogue import FUNCTIONS
from ..catalogue.declaration import INTEGER
from ..checker.tree import Node
from ..dtypes.promotion import PLAIN
from ..dtypes.types import T
from . import nulls, numbers, texts
from .fragments import Fragment
from .templates import fill
from .writer import Assumption, Writer

_I4 = PLAIN[T.I4]

# The functions whose forms depend on their arguments' types or constant values.
_RULES: dict[str, Callable[[Writer, Mapping[str, Fragment]], Fragment]] = {
    "LEN": texts.length,
    "FINDSTRING": texts.find,
    "TOKEN": texts.token,
    "TOKENCOUNT": texts.token_count,
    "HEX": texts.hexadecimal,
    "ABS": numbers.absolute,
    "CEILING": numbers.whole,
    "FLOOR": numbers.whole,
    "ROUND": numbers.round_to,
    "SIGN": numbers.sign,
    "SQUARE": numbers.square,
    **dict.fromkeys(("SQRT", "EXP", "LN", "LOG", "POWER"), numbers.real),
}


def call(writer: Writer, node: Node, parts: list[Fragment]) -> Fragment:
    function = FUNCTIONS[node.op]
    declared = function.sql or writer.refuse()
    args = dict(zip(function.params, parts, strict=True))
    for name, (least, fault) in declared.least.items():
        if args[name].low < least:
            writer.fails_if(fill("{} < {}", args[name].plain, least), fault, node.type)
        if function.params[name] is INTEGER:
            args[name] = _count(writer, args[name])
    # T-SQL counts as SSIS does.
    if declared.by_units and (not writer.dialect.is_tsql or node.op in ("REVERSE", "LOWER")):
        writer.assume(Assumption.UNITS)
    if rule := _RULES.get(node.op):
        result = rule(writer, args)
    else:
        reach = texts.REACH.get(node.op)
        high = reach(args) if reach else args["text"].high if "text" in args else None
        result = writer.form(node.op, **args).of(node.type, 0 if "text" in args else None, high)
    if writer.dialect.is_tsql and writer.raises and node.op in ("LEFT", "RIGHT", "SUBSTRING"):
        # It may refuse a negative length before it sees that another argument is NULL.
        result = writer.unless_null(parts, result).of(node.type, 0, result.high)
    causes = [part.nulls for part in parts]
    if node.op == "CODEPOINT":
        causes.append(nulls.MAYBE_NULL)
    return result.but(type=node.type, nulls=nulls.strict(causes))


def _count(writer: Writer, part: Fragment) -> Fragment:
    """An integer of any width as one of 32 bits, which is past the end of any text."""
    if part.type.id is T.I4:
        return part
    if part.within(_I4):
        narrow = writer.cast(part.plain, _I4)
    else:
        limited = "CASE WHEN {0} > {1} THEN {1} WHEN {0} < 0 THEN -1 ELSE CAST({0} AS {2}) END"
        narrow = fill(limited, part, _I4.bounds[1], writer.type_name(_I4))
    return narrow.of(_I4, part.low, part.high).but(constant=part.constant, nulls=part.nulls)
