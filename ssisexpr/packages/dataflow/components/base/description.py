"""What a component does, as far as can be said with no data.

Dry runs, checks, lineage, pictures and translation read only this.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import field, replace
from typing import Literal

import pyarrow as pa

from .....connectors import Address, Sink, Source
from .....dataclass import dataclass
from .....dtypes import SsisType
from .....dtypes.arrow import exact_arrow
from .....expression import Expression
from ....dtsx.flow_model import Column, Component, FlowObject, Port
from ....resources.databases.sessions import TableTypes
from ....resources.datasets.dataset import Dataset
from ....resources.datasets.memory import FrameSource, NullSink
from ....resources.environment import Environment
from ....scripting.saved_script import SavedScript
from .algebra import ColumnValue, Operation
from .rows import ColumnCopy, key

Nulls = Literal["as read", "never", "possible"]
"""Whether a column can be NULL. "as read" leaves it to its formula, columns or dataset."""


@dataclass(frozen=True)
class Origin:
    """Where the values of one column come from. A constant has no columns."""

    columns: tuple[Column, ...] = ()  # of the flow, as they reach the component
    outside: str | None = None  # the column of the dataset that the component reads
    how: str = ""  # an expression or an operation; empty for a plain copy
    variables: tuple[str, ...] = ()
    is_known: bool = True  # false where code that we cannot read makes or changes them
    nulls: Nulls = "as read"


def origins_of(copies: Iterable[ColumnCopy], nulls: Nulls = "as read") -> dict[Column, Origin]:
    return {copy.target: Origin((copy.source,), nulls=nulls) for copy in copies}


@dataclass(frozen=True)
class Read:
    """Rows that a component takes from outside the flow."""

    name: str  # as `sources` names them
    role: Literal["source", "reference"]
    dataset: Dataset
    columns: Mapping[str, SsisType]  # by their outside names
    aliases: tuple[str, ...] = ()  # other names under which the user may give those columns
    keys: tuple[str, ...] = ()  # those of its columns that rows are matched with

    @property
    def is_third_party(self) -> bool:
        """Whether only third-party code can read them."""
        return type(self.dataset) is Dataset

    def given(self, environment: Environment) -> Address | None:
        """The file or table that the user gave in place of the dataset."""
        given = environment.sources.get(self.name)
        return given if isinstance(given, Address) else None

    def is_frame(self, environment: Environment) -> bool:
        return self.name in environment.sources and not self.given(environment)

    def open(self, environment: Environment, *, every_column: bool = False) -> Source:
        """The rows, open until the flow ends. Of a frame, only the saved columns are converted."""
        if self.is_frame(environment):
            frame = environment.sources[self.name]
            names = None if every_column else [*self.columns, *self.aliases]
            return FrameSource(f'the rows given for "{self.name}"', frame, names, environment.note)
        source = self.dataset.open(environment, self.given(environment))
        return environment.cleanup.enter_context(source)


@dataclass(frozen=True)
class WrittenColumn:
    """One column that is written."""

    name: str  # outside the flow
    type: SsisType  # as it is written
    column: Column  # of the flow


@dataclass(frozen=True)
class Write:
    """Rows that a component sends out of the flow."""

    component: Component
    dataset: Dataset
    columns: tuple[WrittenColumn, ...]
    is_third_party: bool = False  # whether only third-party code knows what it does with them

    @property
    def schema(self) -> pa.Schema:
        return pa.schema((column.name, exact_arrow(column.type)) for column in self.columns)

    @property
    def is_idle(self) -> bool:
        """Whether it lists no column, so that SSIS writes nothing."""
        return not any(port.columns for port in self.component.inputs)

    def with_types(self, types: Mapping[str, SsisType]) -> Write:
        return replace(self, columns=tuple(replace(c, type=types[c.name]) for c in self.columns))

    def column_types(self, environment: Environment) -> TableTypes | None:
        """Those of the table that the rows go to, if they go to one that exists."""
        if environment.overrides:
            return environment.overrides.column_types(self.component, environment)
        return self.dataset.column_types(environment)

    def open(self, environment: Environment) -> Sink:
        if environment.overrides:
            types = {column.name: column.type for column in self.columns}
            return environment.overrides.open(self.component, types, environment)
        if self.is_idle and self.is_third_party:  # a dead end
            return NullSink("", self.schema)
        return self.dataset.create(environment, self.schema)


@dataclass(frozen=True)
class Description:
    """A column with no origin here passes through unchanged, or is ErrorCode or ErrorColumn."""

    origins: Mapping[Column, Origin] = field(default_factory=dict)  # of those it makes or changes
    conditions: tuple[Column, ...] = ()  # the columns that only choose, match or order rows
    formulas: tuple[Formula, ...] = ()
    reads: tuple[Read, ...] = ()
    write: Write | None = None
    assigns: tuple[str, ...] = ()  # variables, when the flow ends
    counts_rows: bool = False  # whether what it assigns is the number of its rows
    settings: Mapping[str, str] = field(default_factory=dict)  # in users' words, secrets masked
    copies_rows: bool = False  # no row is lost where one of its outputs leads nowhere
    needs_replacement: bool = False  # unless the user allows its `script`
    script: SavedScript | None = field(default=None, repr=False)
    operation: Operation | None = None  # None where a query could not do its work
    catches: tuple[Port, ...] = ()  # besides an error output, those for the rows left over
    ordered: tuple[FlowObject, ...] = ()  # the ports or columns whose order in the file counts
    code: str = ""  # a script's source, with its secrets masked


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
