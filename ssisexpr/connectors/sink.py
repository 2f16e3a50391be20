"""What every output is: a sink of batches, whose rows count only once `Outputs` commits."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from typing import Literal

import pyarrow as pa

from ..dataclass import dataclass
from ..errors import InputError, RowError, UsageError, one_line, show
from .address import Address
from .names import find_column
from .oserrors import naming_os_errors


@dataclass(frozen=True)
class WriteOptions:
    """How to write an output. Give it to a function of `jobs` as `writing`."""

    if_exists: Literal["fail", "append", "replace"] = "fail"  # for a table
    renames: tuple[tuple[str, str], ...] = ()  # a column's name, and the name it is written under
    locale: str | int | None = None  # for reading text into the typed columns of a table
    omitted: tuple[str, ...] = ()  # columns that are not written
    as_ssis: bool = False  # if so, SQL Server's datetime rounds a value, as it does under SSIS
    creates_schemas: bool = False  # whether a new table's schema is made if it is missing
    best_fit: bool = False  # if so, a varchar of the embedded database takes near characters
    keep_nulls: bool = True  # if not, a NULL takes the default of a table's column
    keep_identity: bool = True  # if not, a table numbers the rows itself
    fire_triggers: bool = True  # if not, the embedded database fires none, and others get a note

    def new_names(self, names: Collection[str]) -> dict[str, str]:
        """The `renames` of these columns. One that could have no effect is an error."""
        omitted = {find_column(name, names) for name in self.omitted}
        found: dict[str, str] = {}
        for old, new in self.renames:
            if (column := find_column(old, names)) is None:
                continue
            if column in omitted or column in found:
                problem = "both left out and renamed" if column in omitted else "renamed twice"
                message = f"the column {show(column)} is {problem}"
                raise UsageError(message, code="bad-option", hint="keep one of the two")
            found[column] = new
        return found


def output_name(address: Address) -> str:
    return "standard output" if address.location == "-" else str(address)


class Sink(ABC):
    """An open output. `name` is fit to show: it holds no password."""

    def __init__(self, name: str, schema: pa.Schema) -> None:
        self.name = name
        self.schema = schema
        self.rows_written = 0
        self.positions = list(range(len(schema)))  # where its columns stand in the rows given

    def write(self, rows: pa.RecordBatch | pa.Table) -> None:
        """Add rows, whose columns are those that the sink was opened with."""
        for batch in rows.to_batches() if isinstance(rows, pa.Table) else [rows]:
            if batch.num_rows:
                columns = [batch.column(at) for at in self.positions]
                with naming_os_errors("write", self.name):
                    self._write(pa.RecordBatch.from_arrays(columns, schema=self.schema))
                self.rows_written += batch.num_rows

    @abstractmethod
    def _write(self, batch: pa.RecordBatch) -> None: ...

    def finish(self) -> None:  # noqa: B027
        """Write what is still held back. `Outputs` calls this before it commits."""

    def release(self) -> None:  # noqa: B027
        """Free what the sink holds, finished or not."""

    def refuse_names(self, is_lost: Callable[[str], bool], cause: str) -> None:
        """Refuse the first column whose name this format would change."""
        for name in filter(is_lost, self.schema.names):
            message = f"{self.name} cannot hold the column name {show(name)}: {cause}"
            raise InputError(message, code="cannot-hold", hint="rename it, or write Parquet")

    def cannot_hold(
        self, row: int, column: str, value: object, cause: str, hint: str | None = None
    ) -> RowError:
        """The error for a value, in a row of the batch being written, that would be changed."""
        place = f"row {self.rows_written + row + 1} of the output, column {column}"
        message = one_line(f"{self.name} cannot hold {show(value)} ({place}): {cause}")
        return RowError(message, code="cannot-hold", hint=hint)
