"""What a package can ask of a database, whichever one it is."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import field
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa

from ....connectors import Sink, Source
from ....dataclass import dataclass
from ....dtypes import SsisType
from ....errors import Error, UnsupportedError

TableName = tuple[str, ...]
"""The parts of a name, as in `("Shop", "dbo", "Orders")`."""

Parameters = Sequence[tuple[str, object]]
"""Each value of a statement, under the name that the package gives its marker."""


@dataclass(frozen=True)
class LoadOptions:
    """How a destination fills its table."""

    keep_nulls: bool = True  # or else a NULL takes its column's default
    keep_identity: bool = True  # or else the table numbers the rows
    checks_constraints: bool = True  # CHECK and FOREIGN KEY; keys are always checked
    fires_triggers: bool = True
    commit_rows: int = field(default=0, compare=False)  # that commit together; 0 for all
    are_fields: bool = False  # of a text file, as a bulk load reads them


class TableTypes(NamedTuple):
    """The types of a table's columns as they are now. One that SSIS has no type for is left out."""

    columns: Mapping[str, SsisType]
    is_embedded: bool = False  # or else its text may be of any kind, and may hold any value


class DatabaseSession(ABC):
    @abstractmethod
    def read_table(self, name: TableName) -> Source: ...

    @abstractmethod
    def query(self, sql: str, parameters: Parameters) -> Source: ...

    @abstractmethod
    def load(self, name: TableName, schema: pa.Schema, loading: LoadOptions) -> Sink: ...

    @abstractmethod
    def column_types(self, name: TableName) -> TableTypes | None:
        """None for a table that does not exist."""


LEFT_OPEN = "a transaction that the package began was never committed, and so was rolled back"


class SqlArgument(NamedTuple):
    """A parameter of a statement. Its name is `@name`, or empty for the next question mark."""

    name: str
    value: object
    type: SsisType | None = None
    is_output: bool = False


@dataclass(frozen=True)
class BatchResult:
    """What one batch gave."""

    rows: pa.Table | None  # its first result
    outputs: Mapping[int, object] = field(default_factory=dict)  # by position among the arguments
    later_error: Error | None = None  # one that came after the first result
    later_rows: Sequence[pa.Table] | None = ()  # its other results; None if they cannot be had
    # The rows that it reported as changed: -1 if it reported none, and None if that is not known
    affected: int | None = None


@dataclass(frozen=True)
class LoadResult:
    """What became of rows that were sent to a table or a statement.

    Unless refused rows were to be skipped, `refused` has at most the first.
    """

    refused: Mapping[int, Error] = field(default_factory=dict)  # by position among the rows
    outputs: Mapping[int, Sequence[Any]] = field(default_factory=dict)  # by parameter's position
    keeps_commits: bool = False  # the rows that were committed before a refused one are loaded


class WritableSession(DatabaseSession):
    @abstractmethod
    def execute(self, batch: str, arguments: Sequence[SqlArgument]) -> BatchResult:
        """Arguments beyond the batch's question marks are left out."""

    @abstractmethod
    def execute_each(
        self, sql: str, rows: pa.Table, parameters: Sequence[SqlArgument], *, skip_refused: bool
    ) -> LoadResult:
        """Run a statement for each row, whose columns give the values of the `parameters`.

        The rows before one that fails stand.
        """

    @abstractmethod
    def insert(
        self, name: TableName, rows: pa.Table, loading: LoadOptions, *, skip_refused: bool
    ) -> LoadResult:
        """Append rows by their columns' names: all or none, unless refused rows are skipped."""

    @abstractmethod
    def unconvertible(
        self, name: TableName, rows: pa.Table, loading: LoadOptions
    ) -> dict[int, Error]:
        """The rows with a value that its column's type cannot hold. Nothing is changed."""

    @abstractmethod
    def column_names(self, name: TableName) -> list[str]:
        """The columns of a table that rows are about to be added to."""

    @abstractmethod
    def deadline(self, seconds: float) -> AbstractContextManager[object]:
        """Stop what runs for longer, with a LimitError whose code is `timeout`."""

    @abstractmethod
    def close(self) -> None:
        """Drop its temporary tables, and roll back a transaction that it began itself."""

    def ensure_table(self, name: TableName, schema: pa.Schema) -> None:
        """Make a table for such rows unless there is one, or unless loading them would."""

    def load(self, name: TableName, schema: pa.Schema, loading: LoadOptions) -> TableLoad:
        self.column_names(name)  # a table that is lacking is refused before any row flows
        return TableLoad(self, name, schema, loading)


class TableLoad(Sink):
    """A table that takes rows at once, and so can say which it refuses."""

    def __init__(
        self, session: WritableSession, name: TableName, schema: pa.Schema, loading: LoadOptions
    ) -> None:
        super().__init__(".".join(name), schema)
        self._session, self._table, self._loading = session, name, loading
        self.loaded = 0  # the rows that the table has taken

    def send(self, rows: pa.Table, *, skip_refused: bool) -> LoadResult:
        """Where a row fails the load, the commits before its own stand."""
        insert = partial(self._session.insert, self._table, loading=self._loading)
        sent, size = insert(rows, skip_refused=skip_refused), self._loading.commit_rows
        if skip_refused:
            self.loaded += len(rows) - len(sent.refused)
        elif not sent.refused:
            self.loaded += len(rows)
        elif size and (row := min(sent.refused)) >= size:
            if not sent.keeps_commits:
                insert(rows[: row - row % size], skip_refused=False)
            self.loaded += row - row % size
        return sent

    def _write(self, batch: pa.RecordBatch) -> None:
        for error in self.send(pa.table(batch), skip_refused=False).refused.values():
            raise error


def cannot_prepare(error: Error) -> UnsupportedError:
    """SSIS validates a command before any row, so this is no row's failure."""
    message = f"its statement cannot be prepared: {error.message}"
    return UnsupportedError(message, code="cannot-prepare")
