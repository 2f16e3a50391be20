"""Slowly Changing Dimension: routes each row by how it differs from the dimension's current one."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Self

import pyarrow as pa

from .... import transforms
from ....connectors.names import counted
from ....dataclass import dataclass
from ....dtypes import SsisType
from ....dtypes.types import NUMBERS, T
from ....errors import UnsupportedError
from ...dtsx.flow_model import Column, Port, distinct_names
from ...resources.environment import Environment
from ...variables.store import PropertyValue
from .base.casts import TEXTS
from .base.description import Description, Read
from .base.kind import ComponentKind, Operator
from .base.rows import ColumnCopy, Emitted, tracing, type_of
from .base.saved import SavedComponent
from .base.saved_datasets import query_dataset
from .base.sources import SERVER_COMPARES, loose_type, read_whole

_ROLES = ("other", "key", "changing", "historical", "fixed")  # by ColumnType
_NEW = 1  # the position of the New output


@dataclass(frozen=True)
class _ComparedColumn:
    """A column of the flow and the dimension's column for it."""

    role: str
    outside: str
    copy: ColumnCopy  # into the type in which the two are compared


@dataclass(frozen=True)
class SlowlyChangingDimension(ComponentKind):
    dimension: Read
    columns: Mapping[Column, _ComparedColumn]
    inferred: str | bool  # the column that marks a placeholder, or whether NULLs do
    updates_history: bool
    fails_on_fixed_change: bool
    fails_on_new: bool
    all_are_new: bool
    outputs: tuple[Port, ...]

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        if len(saved.outputs) != len(transforms.SlowlyChangingDimension.outputs):
            raise UnsupportedError(f"it has {counted(len(saved.outputs), 'output')}, not six")
        port, columns, wanted = saved.input, {}, {}
        for used in port.columns:
            if (role := saved.choice("ColumnType", _ROLES, used)) != "other":
                column = saved.arriving(port, used)
                outside = port.externals.get(used.external, column)
                copy = saved.copy(column, replace(column, type=_compared_as(column, outside)))
                columns[column] = _ComparedColumn(role, outside.name, copy)
                wanted[outside.name] = loose_type(outside if outside.type else column)
        if all(each.role != "key" for each in columns.values()):
            saved.reject("it has no business key")
        inferred: str | bool = False
        if saved.flag("EnableInferredMember"):
            inferred = saved.setting("InferredMemberIndicator").strip('[]"') or True
        if isinstance(inferred, str):
            wanted[inferred] = SsisType(T.BOOL)
        dataset = query_dataset(saved, _current_rows(saved))
        return cls(
            Read(saved.name, "reference", dataset, wanted, keys=tuple(wanted)),
            columns,
            inferred,
            saved.flag("UpdateChangingAttributeHistory"),
            saved.flag("FailOnFixedAttributeChange"),
            saved.flag("FailOnLookupFailure"),
            saved.choice("IncomingRowChangeType", (True, False), default=1),
            saved.outputs,
        )

    def describe(self) -> Description:
        if self.all_are_new:
            return Description(settings={"rows": "all are new"})
        settings = {
            role: ", ".join(f"{c.name} = {each.outside}" for c, each in self.of_role(role).items())
            for role in _ROLES
            if self.of_role(role)
        }
        marked_by = "NULL in every attribute" if self.inferred is True else self.inferred
        settings |= {
            "inferred members": marked_by or "none",
            "changes": "also update history" if self.updates_history else "update the current row",
            "fixed change": "fail" if self.fails_on_fixed_change else "to its own output",
            "new key": "fail" if self.fails_on_new else "to its own output",
        }
        return Description(
            conditions=tuple(self.columns),
            reads=(self.dimension,),
            settings=settings,
            ordered=self.outputs,
        )

    def start(self, environment: Environment) -> Operator:
        if self.all_are_new:
            return Operator([self.outputs[_NEW]])
        return _DimensionOperator(self, environment)

    def of_role(self, role: str) -> dict[Column, _ComparedColumn]:
        return {column: each for column, each in self.columns.items() if each.role == role}


def _current_rows(saved: SavedComponent) -> PropertyValue:
    """The query for the dimension's current rows."""
    query = saved.value("SqlCommand")
    if not saved.setting("CurrentRowWhere").strip():
        return query
    condition = saved.value("CurrentRowWhere")
    return replace(
        query,
        value=f"{query.text}\nWHERE {condition.text}",
        shown=f"{query.shown} WHERE {condition.shown}",
    )


def _compared_as(column: Column, outside: Column) -> SsisType:
    """Text and numbers compare by value. Anything else first takes the dimension's type."""
    own, theirs = type_of(column), outside.type or type_of(column)
    is_alike = own.id is theirs.id or any({own.id, theirs.id} <= ids for ids in (TEXTS, NUMBERS))
    return own if is_alike else theirs


class _DimensionOperator(Operator):
    def __init__(self, kind: SlowlyChangingDimension, environment: Environment) -> None:
        self._kind, read = kind, kind.dimension
        with read.open(environment) as source:
            self.reference_name = source.name
            dimension = read_whole(source, read.columns, read.name, environment)
        self._names = distinct_names(kind.columns)
        keys, changing, historical, fixed = (
            {self._names[column]: each.outside for column, each in kind.of_role(role).items()}
            for role in _ROLES[1:]
        )
        self._route = transforms.SlowlyChangingDimension(
            dimension,
            keys,
            fixed=fixed,
            changing=changing,
            historical=historical,
            inferred=kind.inferred,
            update_history=kind.updates_history,
            on_fixed_change="fail" if kind.fails_on_fixed_change else "output",
            on_new="fail" if kind.fails_on_new else "output",
        )
        if any(type_of(column).id in TEXTS for column in kind.of_role("key")):
            environment.note(f'"{read.name}" {SERVER_COMPARES}')
        if repeats := self._route.repeated_keys:
            environment.note(
                f'"{read.name}" takes the first current row of each key, and skipped '
                f"{counted(repeats, 'other')}; its reference rows should not include expired rows"
            )

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        compared = {self._names[c]: each.copy(rows) for c, each in self._kind.columns.items()}
        with tracing(rows):
            routed = self._route(pa.table(compared))
        for output, name in zip(self._kind.outputs, routed, strict=True):
            yield output, rows.take(routed.input_rows(name))
