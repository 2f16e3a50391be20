"""Audit: adds system variables to every row."""

from collections.abc import Mapping
from typing import Self

import numpy as np
import pyarrow as pa

from ....dataclass import dataclass
from ....dtypes import Variable
from ....expression import compile
from ...dtsx.flow_model import Column, Port
from ...resources.environment import Environment
from .base.algebra import ColumnValue, ColumnValues, Compute
from .base.casts import cast
from .base.description import Description, Origin
from .base.kind import ComponentKind, Operator
from .base.rows import Emitted, key, require_types, type_of
from .base.saved import SavedComponent

_ITEMS = (  # by LineageItemSelected
    *("ExecutionInstanceGUID", "PackageID", "PackageName", "VersionGUID", "StartTime"),
    *("MachineName", "UserName", "TaskName", "TaskID"),
)


@dataclass(frozen=True)
class Audit(ComponentKind):
    variables: Mapping[Column, str]
    output: Port
    values: ColumnValues

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        columns = saved.output.columns
        require_types(columns)
        items = {column: saved.choice("LineageItemSelected", _ITEMS, column) for column in columns}
        names = {column: f"System::{item}" for column, item in items.items()}
        values = {column: _value(saved, name, column) for column, name in names.items()}
        return cls(names, saved.output, values)

    def describe(self) -> Description:
        origins = {c: Origin(how=f"@[{n}]", variables=(n,)) for c, n in self.variables.items()}
        return Description(origins, operation=Compute(self.values))

    def start(self, environment: Environment) -> Operator:
        return _AuditOperator(self, environment)


def _value(saved: SavedComponent, name: str, column: Column) -> ColumnValue:
    variable = saved.variables.find(name, saved.task)
    assert variable.type
    given = {name: Variable(saved.variables.named(name, saved.task).value, variable.type)}
    expression = compile(f"@[{name}]", None, given, result_type=type_of(column), exact=True)
    return ColumnValue({}, expression, on_truncation="ignore")


class _AuditOperator(Operator):
    def __init__(self, kind: Audit, environment: Environment) -> None:
        self._output = kind.output
        self._values: dict[Column, pa.Array] = {}
        for column, name in kind.variables.items():
            variable = environment.variables.find(name, environment.task)
            assert variable.type
            store = cast("value", variable.type, type_of(column), "en-US")
            value = {"value": [environment.variables.get(variable)]}
            # It has no error output, and a name may be longer than its column.
            self._values[column] = store.try_evaluate(value, keep_truncated=True).values

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        first = np.zeros(len(rows), np.int32)
        for column, value in self._values.items():
            rows = rows.append_column(key(column), value.take(first))
        yield self._output, rows
