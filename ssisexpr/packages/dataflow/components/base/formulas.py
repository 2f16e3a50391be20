"""The expressions of a Derived Column or a Conditional Split."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from .....expression import Expression
from ....dtsx.flow_model import Column, FlowObject
from .algebra import ColumnValue
from .rows import key


@dataclass(frozen=True)
class Formula:
    part: FlowObject  # the column or output that holds it
    shown: str  # its text, with secrets masked
    columns: Mapping[str, Column]  # those that it reads, by their names in it
    variables: tuple[str, ...]
    compiled: Expression | None  # None where it is faulty, or rests on a value that is not known

    @property
    def expression(self) -> Expression:
        """The compiled expression. A flow is started only if all of them have one."""
        assert self.compiled
        return self.compiled

    @property
    def value(self) -> ColumnValue:
        return ColumnValue(self.columns, self.compiled, self.part.on_error, self.part.on_truncation)


def names_read(formulas: Iterable[Formula]) -> dict[str, str]:
    """Expressions know columns by name: this gives the name for each key that they read."""
    return {key(column): name for formula in formulas for name, column in formula.columns.items()}


def inverted(names: Mapping[str, str]) -> dict[str, str]:
    return {name: lineage for lineage, name in names.items()}
