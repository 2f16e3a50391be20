"""Row Count: passes rows on, and assigns their number to a variable when the flow ends."""

from typing import Any, Self

import pyarrow as pa

from ....dataclass import dataclass
from ....errors import InputError
from ...dtsx.flow_model import Port
from ...resources.environment import Environment
from .base.algebra import Compute
from .base.description import Description
from .base.kind import ComponentKind, Operator
from .base.rows import Emitted
from .base.saved import SavedComponent


@dataclass(frozen=True)
class RowCount(ComponentKind):
    variable: str
    outputs: tuple[Port, ...]

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        name = saved.setting("VariableName")
        try:
            name = saved.variables.find(name, saved.task).name
        except InputError:
            problem = f"its variable, {name or 'which has no name'}, does not exist"
            saved.reject(problem, code="missing-variable")
        return cls(name, saved.outputs)

    def describe(self) -> Description:
        settings = {"variable": self.variable}
        return Description(
            assigns=(self.variable,),
            counts_rows=True,
            settings=settings,
            copies_rows=True,
            operation=Compute({}),
        )

    def start(self, environment: Environment) -> Operator:
        return _RowCountOperator(self, environment)


class _RowCountOperator(Operator):
    def __init__(self, kind: RowCount, environment: Environment) -> None:
        super().__init__(kind.outputs)
        self._variables = environment.variables
        self._variable = environment.variables.find(kind.variable, environment.task)
        self._count = 0

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        self._count += len(rows)
        return super().push(port, rows)

    def conclude(self) -> None:
        self._variables.write(self._variable, self._count)

    def facts(self) -> dict[str, Any]:
        return {self._variable.name: self._count}
