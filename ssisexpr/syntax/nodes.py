"""Tokens and the syntax tree.

kind         text                  args                        value
-----------  --------------------  --------------------------  -------------------------------
literal      as written                                        (Python value, type)
column       as written                                        the name
variable     as written                                        the name, with any namespace
group                              what the parentheses hold
prefix       the operator          the operand
cast         the type's name       parameters, then operand    the span of the type
null         the type's name       parameters                  the span of the type
call         the name as written   arguments                   the name in capitals
chain        its precedence level  two or more operands        the operator tokens between them
conditional                        cond, then, ..., else
mistake                            the parts that can be read  what makes its diagnostic
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from ..dataclass import dataclass
from ..errors import Span


@dataclass(slots=True)
class Token:
    type: str  # a terminal of grammar.lark
    text: str
    span: Span
    value: Any = None


@dataclass(slots=True, eq=False, repr=False)
class Syntax:
    """A sub-expression as written."""

    kind: str
    span: Span
    text: str = ""
    args: Sequence[Syntax] = ()
    value: Any = None

    @property
    def ungrouped(self) -> Syntax:
        """This node without the parentheses around it."""
        node = self
        while node.kind == "group":
            node = node.args[0]
        return node


def bottom_up(root: Syntax) -> Iterator[Syntax]:
    """Every node under `root`, arguments first and left to right, without recursion."""
    found, pending = [], [root]
    while pending:
        found.append(node := pending.pop())
        pending += node.args
    return reversed(found)
