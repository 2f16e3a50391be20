"""RIGHT("000" + (DT_WSTR, n)integer, 4) writes its digits in place."""

from ...checker.tree import Node
from ...dtypes.types import INTEGERS, T
from .patterns import fixed

_WIDEST = 8


def rewrite(node: Node) -> Node | None:
    joined, width = node.args[0], fixed(node.args[1])
    if joined.op != "concat" or len(joined.args) != 2 or width not in range(1, _WIDEST + 1):
        return None
    zeros, digits = fixed(joined.args[0]), joined.args[1]
    if zeros is None or zeros.strip("0") or len(zeros) < width - 1:
        return None
    if digits.implicit and digits.args[0].type.id is T.STR:  # every code page has the digits
        digits = digits.args[0]
    if digits.op != "cast" or digits.args[0].type.id not in INTEGERS - {T.UI8}:
        return None
    # It has the cast's type and span, since the only fault is the cast's truncation.
    return Node("padded", digits.type, digits.span, digits.args, int(width))
