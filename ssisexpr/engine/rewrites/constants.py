"""Computes once what is the same for every row."""

from ...catalogue import FUNCTIONS
from ...checker.tree import Node
from ...errors import Error
from ..program import Program, Settings
from ..rows import RowProgram

_MOST_BYTES = 1 << 16  # a larger value is left to the rows that reach it

_CLOCKS = {name for name, function in FUNCTIONS.items() if function.reads_clock}


def is_static(node: Node, settings: Settings) -> bool:
    """Whether `node` is the same for every row and call, provided that its arguments are."""
    return node.op != "column" and (node.op not in _CLOCKS or settings.now is not None)


def fold(node: Node, settings: Settings) -> Node:
    """A static node as a literal. One that fails stays, to fail only the rows that reach it."""
    if node.op in ("literal", "variable"):
        return node
    program = Program(node, settings, value_limit=_MOST_BYTES)
    try:
        is_moving = program.reads_clock and settings.now is None
        value = NotImplemented if is_moving else RowProgram(program)._exact_value()
    except Error:
        return node
    return node if value is NotImplemented else Node("literal", node.type, node.span, (), value)
