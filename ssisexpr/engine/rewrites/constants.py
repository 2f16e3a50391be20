"""Computes once what is the same for every row."""

from ...checker.tree import Node
from ...errors import Error
from ..program import MOST_CONSTANT_BYTES, Program, Settings
from ..rows import RowProgram
from .clock import CLOCKS


def is_static(node: Node, settings: Settings) -> bool:
    """Whether `node` is the same for every row and call, provided that its arguments are."""
    return node.op != "column" and (node.op not in CLOCKS or settings.now is not None)


def fold(node: Node, settings: Settings) -> Node:
    """A static node as a literal. One that fails stays, to fail only the rows that reach it."""
    if node.op in ("literal", "variable"):
        return node
    program = Program(node, settings, value_limit=MOST_CONSTANT_BYTES)
    try:
        is_moving = program.reads_clock and settings.now is None
        value = NotImplemented if is_moving else RowProgram(program)._exact_value()
    except Error:
        return node
    return node if value is NotImplemented else Node("literal", node.type, node.span, (), value)
