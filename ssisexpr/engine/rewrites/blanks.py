"""TRIM(text) == "" trims nothing, and LEN(text) == 0 counts nothing."""

from ...checker.tree import Node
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


def rewrite(node: Node) -> Node | None:
    text, bound = node.args
    if text.op == "LEN" and text.args[0].type.id not in BLOBS:
        text, negate = text.args[0], _NOT_EMPTY.get((node.value, fixed(bound)))
    elif text.op in TRIMS and fixed(bound) == "":
        negate = {"==": False, "!=": True}.get(node.value)
    else:
        return None
    if negate is None:
        return None
    if text.op in TRIMS:
        return negated_if(negate, Node("is_blank", node.type, node.span, text.args))
    empty = Node("literal", text.type, bound.span, (), "")
    return Node("compare", node.type, node.span, (text, empty), "!=" if negate else "==")
