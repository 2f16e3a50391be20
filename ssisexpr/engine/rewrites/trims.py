"""LTRIM(RTRIM(text)), and any other trim of a trim, is one."""

from ...checker.tree import Node
from .patterns import TRIMS


def rewrite(node: Node) -> Node | None:
    (inner,) = node.args
    if inner.op not in TRIMS:
        return None
    return Node(node.op if node.op == inner.op else "TRIM", node.type, node.span, inner.args)
