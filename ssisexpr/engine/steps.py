"""Operations in order, each with a virtual register of its own."""

from dataclasses import field
from typing import Any

from .._native.machine import NOWHERE
from ..checker.tree import Node
from ..dataclass import dataclass
from ..dtypes import SsisType

Value = tuple[int, SsisType]  # a virtual register, and the type of what it holds


@dataclass(slots=True)
class Step:
    kernel: int
    out: Value
    args: list[Value]
    option: int
    guard: int
    node: Node
    target: int = NOWHERE


@dataclass
class Schedule:
    """Each result has its value, and where its input steps start, where they end, and where its
    other steps end. `marks` gives a traced node's value, and a step that runs exactly when that
    value has been computed."""

    steps: list[Step] = field(default_factory=list)
    columns: dict[tuple[str, SsisType, int], Value] = field(default_factory=dict)
    constants: list[tuple[Value, Any]] = field(default_factory=list)  # a parameter has its tree
    results: list[tuple[Value, tuple[int, int, int]]] = field(default_factory=list)
    marks: dict[Node, tuple[int, Value]] = field(default_factory=dict)
    branch_depth: int = 0
