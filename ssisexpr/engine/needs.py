"""What an expression needs of each column that it reads, so that the machine loads no more."""

from enum import IntEnum
from typing import NamedTuple

from ..checker.tree import Node, post_order
from ..dtypes.types import DATES, STRINGS
from .conversions import keeps_ticks


class Need(IntEnum):
    """The machine's SxNeed. Each takes in the one before."""

    NULLS = 0
    COMPARISON = 1  # the bytes of text that is tested for equality, or the order of dates
    VALUES = 2


class ColumnUse(NamedTuple):
    node: Node  # the first that reads it, where a value that does not fit is reported
    need: Need


def columns_read(tree: Node) -> dict[str, ColumnUse]:
    """By name, in order of first use."""
    first: dict[str, Node] = {}
    needs: dict[str, Need] = {}
    for node in post_order(tree):
        if node.op == "column":
            first.setdefault(node.name, node)
        elif node is tree or not _passes_on(node):
            for arg in node.args:
                column = arg.args[0] if _passes_on(arg) else arg
                if column.op == "column":
                    need = _need(node, column)
                    needs[column.name] = max(need, needs.get(column.name, need))
    return {name: ColumnUse(node, needs.get(name, Need.VALUES)) for name, node in first.items()}


def _passes_on(node: Node) -> bool:
    """Whether `node` is a column under an implicit cast that changes no value."""
    if not node.implicit or node.args[0].op != "column":
        return False
    source = node.args[0].type
    if source.id in STRINGS and node.type.id in STRINGS:
        return not node.type.code_page and node.type.length in (None, source.length)
    return keeps_ticks(source, node.type)


def _need(user: Node, column: Node) -> Need:
    if user.op == "ISNULL":
        return Need.NULLS
    if user.op == "is_blank" or (user.op == "compare" and column.type.id in DATES):
        return Need.COMPARISON
    is_equality = user.op == "compare" and user.value in ("==", "!=")
    return Need.COMPARISON if is_equality and column.type.id in STRINGS else Need.VALUES
