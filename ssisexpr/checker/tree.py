"""The typed tree: what the checker gives, and the engine and the reference evaluator take.

Every implicit conversion is a "cast" node, so nothing later repeats a promotion rule.

op               args                  value and contract
---------------  --------------------  ---------------------------------------------------------
literal                                the Python value, of the node's type; None for NULL(...)
variable                               its Python value; `name` is the qualified name
column                                 `name` is the key in the row. The type is as declared, so a
                                       DT_STR column stands under an implicit cast to DT_WSTR
cast             x                     to the node's type. (DT_STR) inside an expression is a cast
                                       to DT_STR under an implicit one to DT_WSTR. A cast to a
                                       DT_WSTR that the checker made never has to cut
add subtract     a, b                  both have the node's type, except where that is DT_NUMERIC:
multiply divide                        then each is a DT_NUMERIC, DT_DECIMAL or DT_CY of its own
modulo                                 scale
bit_and bit_or   a, b                  both have the node's type
bit_xor
negate bit_not   x                     has the node's type
not
concat           two or more           strings or BLOBs, joined; a chain of + is one node
compare          a, b                  `value` is the operator's symbol. Exact decimals are as for
                                       add; any other pair has one type, length aside
and or           two or more           left to right, until the result is settled
case             cond, then, ..., else a chain of ? : is one node; each arm has the node's type,
                                       length aside. Where a chain's type changes, it nests
LEFT, ROUND ...  as written            a function by its name in capitals. Integer parameters keep
                                       their own type, float ones are cast to DT_R8, and temporal
                                       ones keep their own type. The date part is no argument: its
                                       full name in lower case is `value`. The second argument of
                                       REPLACENULL is cast to the type of the first, except that
                                       text is never cut
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..dataclass import dataclass
from ..dtypes import SsisType
from ..errors import Span


@dataclass(slots=True, eq=False, repr=False)
class Node:
    """A sub-expression with its type. Never changed once built; compared by identity."""

    op: str
    type: SsisType
    span: Span
    args: tuple[Node, ...] = ()
    value: Any = None
    name: str = ""
    implicit: bool = False  # a cast that the author did not write

    def with_args(self, args: tuple[Node, ...]) -> Node:
        return Node(self.op, self.type, self.span, args, self.value, self.name, self.implicit)


def post_order(root: Node) -> Iterator[Node]:
    """Every node under `root`, arguments first and left to right, without recursion."""
    stack = [(root, iter(root.args))]
    while stack:
        node, remaining = stack[-1]
        if (child := next(remaining, None)) is None:
            stack.pop()
            yield node
        else:
            stack.append((child, iter(child.args)))
