"""What the checker is given, what it gives, and what it keeps while it works."""

from collections.abc import Callable, Mapping
from dataclasses import field
from functools import cached_property
from typing import Any, NamedTuple

from ..dataclass import dataclass
from ..dtypes import SsisType, Variable
from ..dtypes.locales import EN_US, Locale
from ..dtypes.types import T
from ..errors import Diagnostic, Span
from ..syntax.mistakes import edited
from .statics import Statics
from .tree import Node

Fold = Callable[[Node], Any]
"""Gives the Python value of a static node, or raises `ssisexpr.Error`."""


@dataclass(frozen=True)
class Scope:
    """What an expression may read.

    A column typed None exists, but SSIS has no type for it. A locale of None is unknown, which is
    an error only where a value depends on it. The columns in `nulls` hold NULL, of no known type.
    """

    columns: Mapping[str, SsisType | None] = field(default_factory=dict)
    variables: Mapping[str, Variable] = field(default_factory=dict)
    locale: Locale | None = EN_US
    locale_name: str = EN_US.name
    nulls: frozenset[str] = frozenset()
    data_flow: bool = False  # see cuts.py


class NullVariable(Variable):
    """A variable of the type DBNull, which reads as NULL. No other can hold NULL."""


class Checked(NamedTuple):
    """The typed tree, and the names that it reads in order of first use."""

    tree: Node
    columns: tuple[str, ...]
    variables: tuple[str, ...]
    invalid: tuple[Diagnostic, ...] = ()  # what compiles, but fails a component's validation
    cuts: tuple[Diagnostic, ...] = ()  # the casts that a data flow cuts without failing


class Context:
    """The state of checking one expression.

    A part with a mistake checks as None, and whatever holds it reports nothing more about it.
    """

    def __init__(self, source: str, scope: Scope, fold: Fold, mistakes: list[Diagnostic]) -> None:
        self.source = source
        self.scope = scope
        self.fold = fold
        self.statics = Statics(fold)
        self.mistakes = mistakes
        self.invalid: list[Diagnostic] = []
        self.cuts: list[Diagnostic] = []
        self.columns: dict[str, None] = {}
        self.variables: dict[str, Node] = {}

    def text(self, span: Span) -> str:
        """The text at `span` for use in a hint, with the mistakes found in it fixed."""
        return edited(self.source, self.mistakes, span)

    def report(self, mistake: Diagnostic) -> None:
        self.mistakes.append(mistake)

    def retract(self, span: Span) -> None:
        """Forgets the mistakes within `span`, for which its surroundings give a better account."""
        self.mistakes[:] = [
            found
            for found in self.mistakes
            if not span.start <= found.span.start <= found.span.end <= span.end
        ]

    @cached_property
    def variables_by_short_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name in self.scope.variables:
            found.setdefault(str(name).rpartition("::")[2], []).append(name)
        return found


def stand_in(known_type: SsisType, span: Span) -> Node:
    """Stands for a faulty part whose type is known all the same, so that checking can go on."""
    return Node("mistake", known_type, span)


def converted(node: Node, target: SsisType) -> Node:
    """`node` under an implicit cast to `target`, unless it has that type."""
    if node.type is target or node.type == target:
        return node
    return Node("cast", target, node.span, (node,), implicit=True)


def widened(node: Node) -> Node:
    """`node` as an operand, where DT_STR has become DT_WSTR."""
    if node.type.id is not T.STR:
        return node
    return converted(node, SsisType(T.WSTR, node.type.length))
