"""A call reads the clock once, so a part that depends on nothing else is computed once a call."""

from ...catalogue import FUNCTIONS
from ...checker.tree import Node, post_order

CLOCKS = {name for name, function in FUNCTIONS.items() if function.reads_clock}


def hoist(root: Node) -> Node:
    """Makes each such part a "parameter" node, which has the part as its value."""
    done: list[tuple[Node, bool, bool]] = []  # each with whether it reads a column, and the clock
    for node in post_order(root):
        first = len(done) - len(node.args)
        args = done[first:]
        reads_column = node.op == "column" or any(reads for _, reads, _ in args)
        reads_clock = node.op in CLOCKS or any(reads for _, _, reads in args)
        if reads_column and reads_clock:
            new = tuple([_hoisted(*arg) for arg in args])
            node = node.with_args(new)
        done[first:] = [(node, reads_column, reads_clock)]
    return _hoisted(*done[0])


def _hoisted(node: Node, reads_column: bool, reads_clock: bool) -> Node:
    is_uniform = reads_clock and not reads_column
    return Node("parameter", node.type, node.span, (), node) if is_uniform else node
