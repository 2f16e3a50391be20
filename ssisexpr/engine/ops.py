"""Operations: an expression in terms of kernels, before it has an order or registers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import field
from typing import Any

from .._native.machine import MOST_ARGUMENTS
from ..checker.tree import Node
from ..dataclass import dataclass
from ..dtypes import SsisType
from .kernels import KIND, Kernel, find_kernel

MOST_SPECULATION = 200  # the cost that a branch may spend on rows that do not need it
_COSTLY = MOST_SPECULATION + 1
MOST_UNGUARDED_COST = 4  # running this much takes no longer than deciding not to
_REPEATED = MOST_UNGUARDED_COST + 1  # a part that is written again is mostly computed once


@dataclass(slots=True, eq=False, repr=False)
class Op:
    """A kernel call, or "constant", "parameter", "input", "retype", "case", "and" or "or".

    Operations with one `key` have the same value and faults on every row. `cost` adds up the
    kernels in and under it, as far as it matters.
    """

    name: str
    type: SsisType
    args: tuple[Op, ...]
    option: Any  # a kernel's option, a constant's value, a parameter's tree or an input's column
    node: Node  # where a fault is reported
    key: int
    kernel: Kernel | None = None
    cost: int = 0
    may_fail: bool = False
    is_speculative: bool = False  # of a branch: whether its arms run on every row
    gives: list[Node] = field(default_factory=list)  # the nodes whose value this is, when traced

    @property
    def is_uniform(self) -> bool:
        """Whether the machine knows that every row has the same value."""
        return self.name in ("constant", "parameter")


class Builder:
    """Makes the operations of `node`. Without `share`, no two have one key."""

    node: Node
    needs: Mapping[str, int]  # of the expression that `node` is part of, by column

    def __init__(self, share: bool) -> None:
        self._share = share
        self._keys: dict[object, int] = {}
        self._priced: set[int] = set()
        self.repeated: set[int] = set()  # the keys that several operations have
        self.reads_clock = False

    def constant(self, value: Any, of: SsisType) -> Op:
        # Values that compare equal may still differ: 0.0 and -0.0, or one instant in two zones.
        identity = value if type(value) in (str, int) else repr(value)
        key = self._key(("constant", of, type(value), identity))
        return Op("constant", of, (), value, self.node, key)

    def parameter(self, tree: Node) -> Op:
        """A constant that each call computes from `tree`, before its first row."""
        return Op("parameter", tree.type, (), tree, self.node, self._key(tree))

    def input(self, name: str, of: SsisType) -> Op:
        column = name, of, self.needs[name]
        return Op("input", of, (), column, self.node, self._key(("input", column)))

    def call(self, name: str, result: SsisType, *args: Op, option: int = 0) -> Op:
        kernel = find_kernel(name, KIND[result.id], tuple([KIND[arg.type.id] for arg in args]))
        op = self._combine(name, result, args, option, kernel.cost)
        op.kernel = kernel
        op.may_fail |= kernel.may_fail
        return op

    def retype(self, value: Op, of: SsisType) -> Op:
        """`value` as a type of the same kind, which is sure to hold it."""
        return self._combine("retype", of, (value,), 0, 0)

    def branch(self, name: str, result: SsisType, *args: Op) -> Op:
        is_speculative = sum(arg.cost + 1 for arg in args[1:]) <= MOST_SPECULATION
        is_speculative &= name != "case" or len(args) <= MOST_ARGUMENTS
        op = self._combine(name, result, args, 0, len(args) // 2 if is_speculative else _COSTLY)
        op.is_speculative = is_speculative
        return op

    def _combine(
        self, name: str, result: SsisType, args: tuple[Op, ...], option: int, cost: int
    ) -> Op:
        may_fail = False
        for arg in args:
            cost += arg.cost
            may_fail |= arg.may_fail
        key = self._key((name, result, option, *[arg.key for arg in args]))
        cost = min(cost, _COSTLY)
        if key in self._priced:
            self.repeated.add(key)
            cost = min(cost, _REPEATED) if cost < _COSTLY else cost
        self._priced.add(key)
        return Op(name, result, args, option, self.node, key, None, cost, may_fail)

    def _key(self, identity: object) -> int:
        return self._keys.setdefault(identity if self._share else object(), len(self._keys))
