"""What several rewrites look for."""

from typing import Any

from ...checker.tree import Node
from ...dtypes.promotion import PLAIN
from ...dtypes.types import T

TRIMS = ("LTRIM", "RTRIM", "TRIM")

_CASINGS = {"UPPER": (1, str.upper), "LOWER": (2, str.lower)}  # the machine's SxCasing


def fixed(node: Node) -> Any:
    """The value of a literal or variable, or else None."""
    return node.value if node.op in ("literal", "variable") else None


def fixed_slice(node: Node) -> tuple[int, int] | None:
    """The start, from 0, and length of a LEFT or SUBSTRING whose numbers are fixed and valid."""
    if node.op not in ("LEFT", "SUBSTRING"):
        return None
    start, length = [1, *map(fixed, node.args[1:])][-2:]
    return (start - 1, length) if start and length and min(start, length) > 0 else None


def ascii_text(node: Node, longest: int) -> str | None:
    """Fixed text of 1 to `longest` ASCII characters."""
    text = fixed(node)
    return text if isinstance(text, str) and text.isascii() and 0 < len(text) <= longest else None


def without_casing(node: Node, wanted: str) -> tuple[Node, int]:
    """The text under UPPER or LOWER with that casing's number, if `wanted` has that case."""
    if node.op in _CASINGS:
        number, change = _CASINGS[node.op]
        if change(wanted) == wanted:
            return node.args[0], number
    return node, 0


def negated_if(negate: bool, test: Node) -> Node:
    return Node("not", PLAIN[T.BOOL], test.span, (test,)) if negate else test
