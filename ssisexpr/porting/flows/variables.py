"""A package's variables in a query, which is run long after it was written."""

from ...checker.tree import Node, post_order
from ...dialects.constants import with_args
from ...dialects.dialect import TEXTS
from ...dtypes.promotion import PLAIN
from ...dtypes.types import STRINGS, T

START_TIMES = frozenset({"System::StartTime", "System::ContainerStartTime"})


def for_later(root: Node, *, has_clock: bool, parameters: bool) -> Node:
    """The tree with the clock in place of a start time that is not pinned.

    A data flow cuts in a cast of text that reads no column, which shows only with `parameters`.
    """
    done: list[tuple[Node, bool]] = []  # each with whether it reads a column
    for node in post_order(root):
        first = len(done) - len(node.args)
        args = tuple(arg for arg, _ in done[first:])
        reads_column = node.op == "column" or any(reads for _, reads in done[first:])
        is_text_cast = node.op == "cast" and not node.implicit and args[0].type.id in TEXTS
        if node.op == "variable" and node.name in START_TIMES and not has_clock:
            node = Node("GETDATE", node.type, node.span)
        elif parameters and is_text_cast and node.type.id in STRINGS and not reads_column:
            count = Node("literal", PLAIN[T.I4], node.span, (), node.type.length)
            args = (Node("LEFT", PLAIN[T.WSTR], node.span, (args[0], count)),)
        done[first:] = [(with_args(node, args), reads_column)]
    return done[0][0]
