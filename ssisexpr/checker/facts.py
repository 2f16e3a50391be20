"""What is known of a part's values before any row is read: their range, length and case."""

import math
from typing import NamedTuple

from ..catalogue.dates import PART_RANGES
from ..dtypes.casts import longest_text
from ..dtypes.promotion import MAX_WSTR_LENGTH, text_length
from ..dtypes.types import DECIMALS, INTEGERS, STRINGS, SsisType, T
from ..limits import MAX_VALUE_BYTES
from .tree import Node, post_order

# The least length of a value as text, and the most that an ordinary value has.
_TEXT_SIZES = {
    T.BOOL: (4, 5),
    T.R4: (1, 8),
    T.R8: (1, 16),
    T.DATE: (7, 22),
    T.DBTIMESTAMP: (19, 29),
}
_PIECES = ("LEFT", "RIGHT", "SUBSTRING", "TOKEN")
_TRIMS = ("TRIM", "LTRIM", "RTRIM")


class Facts(NamedTuple):
    """`low` and `high` bound an integer's value, or the length of text or bytes."""

    low: float = 0
    high: float = math.inf
    shaped_by: frozenset[str] = frozenset()  # those of UPPER, LOWER and the trims that still hold
    firm: bool = True  # False where it rests on a variable's present value, or on usual values


def facts_of(tree: Node) -> dict[Node, Facts]:
    found: dict[Node, Facts] = {}
    for node in post_order(tree):
        args = [found[arg] for arg in node.args]
        if node.type.id in INTEGERS:
            least, most = node.type.bounds
            low, high = _integer_range(node, args) or (least, most)
            facts = Facts(min(max(low, least), most), max(min(high, most), least))
        elif node.type.id in (*STRINGS, T.BYTES):
            facts = _text_facts(node, args)
            if facts.high > MAX_VALUE_BYTES:
                facts = facts._replace(high=math.inf)
        else:
            facts = Facts()
        firm = facts.firm and node.op != "variable" and all(arg.firm for arg in args)
        found[node] = facts._replace(firm=firm)
    return found


def text_sizes(of: SsisType, facts: Facts, target: SsisType) -> tuple[float, float]:
    """The least length of a value once cast to text or bytes, and the most to reckon with.

    A sign or an exponent is not reckoned with: `(DT_WSTR,10)` is thought enough for a DT_I4.
    """
    if of.id in (*STRINGS, T.BYTES):
        scale = (
            1 if (of.id is T.BYTES) == (target.id is T.BYTES) else 2 if of.id is T.BYTES else 0.5
        )
        return facts.low * scale, facts.high * scale
    if target.id is T.BYTES or (longest := longest_text(of)) is None:
        return 0, math.inf
    if of.id in INTEGERS:
        nearest = 0 if facts.low <= 0 <= facts.high else min(facts.low, facts.high, key=abs)
        return len(str(nearest)), max(len(str(nearest)), len(str(max(-facts.low, facts.high))))
    if of.id in DECIMALS:
        return 1, longest - 1 - (not of.fraction_digits)
    return _TEXT_SIZES.get(of.id, (longest, longest))


def _branches(args: list[Facts]) -> list[Facts]:
    return [*args[1::2], args[-1]]


def _integer_range(node: Node, args: list[Facts]) -> tuple[float, float] | None:
    match node.op:
        case "literal" | "variable" if isinstance(node.value, int):
            return node.value, node.value
        case "YEAR" | "MONTH" | "DAY" | "DATEPART":
            return PART_RANGES[node.value or node.op.lower()]
        case "LEN" | "FINDSTRING" | "TOKENCOUNT":
            return 0, max(args[0].high, 1)
        case "SIGN":
            return -1, 1
        case "cast" if node.args[0].type.id in INTEGERS:
            return args[0][:2]
        case "case" | "REPLACENULL":
            choices = _branches(args) if node.op == "case" else args
            return min(arg.low for arg in choices), max(arg.high for arg in choices)
        case "negate":
            return -args[0].high, -args[0].low
        case "add":
            return args[0].low + args[1].low, args[0].high + args[1].high
        case "subtract":
            return args[0].low - args[1].high, args[0].high - args[1].low
        case "multiply":
            products = [a * b for a in args[0][:2] for b in args[1][:2]]
            return min(products), max(products)
        case "divide" if args[1].low > 0:
            return min(args[0].low // args[1].low, 0), max(args[0].high // args[1].low, 0)
        case "modulo" if args[1].low > 0:
            return 0 if args[0].low >= 0 else 1 - args[1].high, args[1].high - 1
    return None


def _text_facts(node: Node, args: list[Facts]) -> Facts:
    match node.op:
        case "literal" | "variable" if isinstance(node.value, str):
            return Facts(text_length(node.value), text_length(node.value))
        case "literal":
            return Facts(0, 0)
        case "cast":
            low, high = text_sizes(node.args[0].type, args[0], node.type)
            limit = math.inf if node.type.length is None else node.type.length
            if node.args[0].type.id in STRINGS and node.type.id in STRINGS:
                low = 0 if low > limit else low
                return Facts(low, min(high, limit), args[0].shaped_by - set(_TRIMS))
            return Facts(min(low, limit), min(high, limit), firm=False)
        case "concat":
            return Facts(sum(arg.low for arg in args), sum(arg.high for arg in args))
        case "case" | "REPLACENULL":
            choices = _branches(args) if node.op == "case" else args
            return Facts(min(arg.low for arg in choices), max(arg.high for arg in choices))
        case "UPPER" | "LOWER":
            return args[0]._replace(shaped_by=args[0].shaped_by - {"UPPER", "LOWER"} | {node.op})
        case op if op in _TRIMS:
            return Facts(0, args[0].high, args[0].shaped_by | {op})
        case op if op in _PIECES:
            # A count that can pass any declared length is no bound that the author meant.
            is_bound = op != "TOKEN" and args[-1].high <= MAX_WSTR_LENGTH
            high = min(args[0].high, max(args[-1].high, 0)) if is_bound else args[0].high
            return Facts(0, high, args[0].shaped_by - set(_TRIMS))
        case "REVERSE":
            return Facts(*args[0][:2])
        case "REPLACE":
            whole, growth = args[0].high, max(args[2].high - max(args[1].low, 1), 0)
            if math.inf in (whole, growth):
                return Facts()
            return Facts(0, whole + whole // max(args[1].low, 1) * growth)
        case "REPLICATE":
            is_bound = 0 < args[1].high <= MAX_WSTR_LENGTH
            return Facts(0, args[0].high * args[1].high if is_bound else math.inf)
    return Facts(0, math.inf if node.type.length is None else node.type.length)
