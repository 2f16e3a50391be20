"""TRIM(text) == "" trims nothing, and LEN(text) == 0 counts nothing."""

from collections import Counter

from ...checker.tree import Node, post_order
from ...dtypes.types import BLOBS
from .patterns import TRIMS, fixed, negated_if

# Whether each way of testing a length means "not empty".
_NOT_EMPTY = {
    ("==", 0): False,
    ("<=", 0): False,
    ("<", 1): False,
    ("!=", 0): True,
    (">", 0): True,
    (">=", 1): True,
}


def trimmed_twice(root: Node) -> set[str]:
    """The columns that are trimmed in several places, which share the work."""
    counts = Counter(_column_of(node.args[0]) for node in post_order(root) if node.op in TRIMS)
    return {name for name, count in counts.items() if name and count > 1}


def _column_of(text: Node) -> str | None:
    text = text.args[0] if text.implicit else text  # a DT_STR column stands under a cast
    return text.name if text.op == "column" else None


def rewrite(node: Node, trimmed_anyway: set[str]) -> Node | None:
    text, bound = node.args
    if text.op == "LEN" and text.args[0].type.id not in BLOBS:
        text, negate = text.args[0], _NOT_EMPTY.get((node.value, fixed(bound)))
    elif text.op in TRIMS and fixed(bound) == "":
        negate = {"==": False, "!=": True}.get(node.value)
    else:
        return None
    if negate is None:
        return None
    if text.op in TRIMS and _column_of(text.args[0]) not in trimmed_anyway:
        return negated_if(negate, Node("is_blank", node.type, node.span, text.args))
    empty = Node("literal", text.type, bound.span, (), "")
    return Node("compare", node.type, node.span, (text, empty), "!=" if negate else "==")
