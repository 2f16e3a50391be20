"""The values of static sub-expressions, on which some types and errors depend."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ..catalogue import FUNCTIONS
from ..dtypes.promotion import MAX_WSTR_LENGTH
from ..errors import Error
from .tree import Node, post_order

_VALUELESS_OPS = {"column", "mistake"}
_VARYING_OPS = {*_VALUELESS_OPS, *(f.name for f in FUNCTIONS.values() if f.reads_clock)}


def can_fold(root: Node) -> bool:
    """Whether it has a value without a row: it reads no column, and holds no mistake."""
    return not any(node.op in _VALUELESS_OPS for node in post_order(root))


class Static(NamedTuple):
    """The value of a part that reads no column and no clock."""

    value: Any
    constant: bool  # it reads no variable either
    failure: str | None = None  # why it has no value


class Statics:
    """Folds on request. A part that was folded once is not walked again, so time stays linear."""

    def __init__(self, fold: Callable[[Node], Any]) -> None:
        self._fold = fold
        self._known: dict[Node, Static | None] = {}

    def of(self, node: Node) -> Static | None:
        """What `node` evaluates to, or None if it is not static."""
        if node.op == "literal":
            return Static(node.value, True)
        if node not in self._known:
            self._known[node] = self._evaluate(node)
        return self._known[node]

    def value(self, node: Node) -> Any:
        """The value of `node`, or None if it is NULL, fails or is not static."""
        static = self.of(node)
        return static and static.value

    def _evaluate(self, root: Node) -> Static | None:
        if root.op == "negate" and root.args[0].op == "literal" and type(root.args[0].value) is int:
            return Static(-root.args[0].value, True)
        constant, failure = True, None
        parents_first, pending = [], [root]
        while pending:
            parents_first.append(node := pending.pop())
            if node in self._known:
                if (known := self._known[node]) is None:
                    return None
                constant, failure = constant and known.constant, failure or known.failure
            elif node.op in _VARYING_OPS:
                return None
            else:
                constant = constant and node.op != "variable"
                pending += node.args
        if failure:
            return Static(None, constant, failure)
        try:
            value = self._fold(self._with_known_values(parents_first))
        except Error as error:
            return Static(None, constant, error.message)
        if isinstance(value, str) and len(value) > MAX_WSTR_LENGTH:
            return Static(None, constant, "the text is too long")
        return Static(value, constant)

    def _with_known_values(self, parents_first: list[Node]) -> Node:
        """A copy of the first node, with a literal for each part that was folded before."""
        copies: dict[Node, Node] = {}
        for node in reversed(parents_first):
            if known := self._known.get(node):
                copies[node] = Node("literal", node.type, node.span, (), known.value)
            else:
                args = tuple(copies[arg] for arg in node.args)
                copies[node] = Node(
                    node.op, node.type, node.span, args, node.value, node.name, node.implicit
                )
        return copies[parents_first[0]]
