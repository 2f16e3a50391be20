"""A condition on NULLs and Booleans alone, as gates that the machine runs over whole bitmaps.

Such a condition has few possible rows. The machine evaluates each of them, and the gates are the
decision diagram of that truth table, so no rule of the language is stated again here.
"""

from collections.abc import Callable
from itertools import product
from typing import Any, NamedTuple

from .._native.machine import MOST_CIRCUIT_BITS, MOST_GATES
from ..checker.tree import Node, post_order
from ..dtypes.promotion import PLAIN
from ..dtypes.types import T
from ..errors import Error
from .needs import Need, columns_read

_ZEROS, _ONES, _FIRST_INPUT = 0, 1, 2


class Circuit(NamedTuple):
    """The wires are zeros, ones, the validity and the values of each column, and then each gate.

    A gate has a wire to test, the wire to take where that is set, and the one to take elsewhere.
    """

    gates: list[tuple[int, int, int]]
    validity: int
    truth: int


def circuit_of(
    tree: Node, compile_row: Callable[[Node], Callable[[dict[str, Any]], Any]]
) -> Circuit | None:
    """None unless `tree` is such a condition, is small, and fails on no row."""
    if tree.type.id is not T.BOOL:
        return None
    uses = columns_read(tree)
    wires: list[int] = []
    states: list[tuple[bool | None, ...]] = []  # each column's, as its wires count up
    for number, (node, need) in enumerate(uses.values()):
        if need is not Need.NULLS and node.type.id is not T.BOOL:
            return None
        wires += range(_FIRST_INPUT + 2 * number, _FIRST_INPUT + 2 * number + 1 + bool(need))
        states.append((None, None, False, True) if need else (None, False))
    if len(wires) > MOST_CIRCUIT_BITS:
        return None
    evaluate = compile_row(_on_booleans(tree))
    try:
        table = [evaluate(dict(zip(uses, row, strict=True))) for row in product(*states)]
    except Error:
        return None
    gates: dict[tuple[int, int, int], int] = {}

    def wire_for(bits: list[bool]) -> int:
        level = [_ONES if bit else _ZEROS for bit in bits]
        for tested in reversed(wires):
            level = [gate(tested, *pair) for pair in zip(level[1::2], level[::2], strict=True)]
        return level[0]

    def gate(tested: int, if_set: int, if_clear: int) -> int:
        if if_set == if_clear:
            return if_set
        if (if_set, if_clear) == (_ONES, _ZEROS):
            return tested
        number = gates.setdefault((tested, if_set, if_clear), len(gates))
        return _FIRST_INPUT + 2 * len(uses) + number

    validity = wire_for([value is not None for value in table])
    truth = wire_for([value is True for value in table])
    return Circuit(list(gates), validity, truth) if len(gates) <= MOST_GATES else None


def _on_booleans(tree: Node) -> Node:
    """The same tree with Boolean columns. Any other stands only under ISNULL."""
    done: list[Node] = []
    for node in post_order(tree):
        first = len(done) - len(node.args)
        args = tuple(done[first:])
        if node.op == "column":
            node = Node("column", PLAIN[T.BOOL], node.span, name=node.name)
        elif node.implicit and node.args[0].op == "column" and node.args[0].type.id is not T.BOOL:
            node = args[0]
        elif args:
            node = node.with_args(args)
        done[first:] = [node]
    return done[0]
