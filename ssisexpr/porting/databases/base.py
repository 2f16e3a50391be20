"""What `verify` needs of a database: to run an expression on rows, and tell which of them fail."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ... import limits
from ...dialects import Dialect
from ...dtypes import SsisType
from ...dtypes.arrow import to_arrow
from ...dtypes.promotion import PLAIN
from ...dtypes.types import T
from ...errors import LimitError, UnsupportedError
from ..user_sql import not_one_expression

TABLE = "ssisexpr_rows"
NUMBER = "ssisexpr_row_number"


class SqlFailure(Exception):
    """A database's error for a query, or in place of a value, for a row."""

    def __init__(self, message: str | None = None) -> None:
        super().__init__((message or "").strip().partition("\n")[0])
        self.has_message = message is not None  # an error that is caught by row loses it


class SampleRelation(NamedTuple):
    types: Mapping[str, SsisType]
    columns: Mapping[str, Sequence[Any]]  # of Python's values

    def as_table(self, others: Mapping[T, pa.DataType]) -> pa.Table:
        """`others` has the Arrow types that a database needs in place of the usual ones."""
        arrays = {
            name: pa.array(self.columns[name], others.get(of.id) or to_arrow(of))
            for name, of in self.types.items()
        }
        return pa.table(arrays)


def too_slow() -> LimitError:
    return LimitError(f"the SQL ran for over {limits.MAX_SQL_SECONDS} seconds", code="timeout")


class Backend(AbstractContextManager["Backend"], ABC):
    dialect: Dialect
    most_queries: int  # to spend on telling failing rows apart, for each load
    caveat: str | None = None

    @abstractmethod
    def load(self, relations: Mapping[str, SampleRelation]) -> None:
        """Makes these its only tables."""

    def load_rows(self, types: Mapping[str, SsisType], rows: Sequence[Mapping[str, Any]]) -> None:
        """Makes these the rows on which an expression runs, numbered from 0."""
        columns = {name: [row[name] for row in rows] for name in types}
        numbers = list(range(len(rows)))
        self.load(
            {TABLE: SampleRelation({NUMBER: PLAIN[T.I4], **types}, {NUMBER: numbers, **columns})}
        )

    @abstractmethod
    def query(self, select: str) -> list[tuple[Any, ...]]:
        """Raises SqlFailure."""

    def check(self, sql: str) -> None:
        """Refuses SQL that could reach past its row, where the database itself would not."""
        return

    def all_outcomes(self, sql: str) -> list[Any] | None:
        """Each row's value or SqlFailure, if the database can catch errors by row."""
        return None

    def values(self, sql: str, rows: range) -> list[Any]:
        where = f"{NUMBER} >= {rows.start} AND {NUMBER} < {rows.stop}"
        found = self.query(f"SELECT {NUMBER}, (\n{sql}\n) AS value FROM {TABLE} WHERE {where}")
        if len(found) != len(rows) or any(len(row) != 2 for row in found):
            raise not_one_expression("it does not give one value for each row")
        return [value for _, value in sorted(found, key=lambda row: row[0])]

    def outcomes(self, sql: str, likely: range, unlikely: range) -> dict[int, Any]:
        """The value or SqlFailure of each row that could be told apart.

        The rows that are `likely` to give a value are run together, and halved where that fails.
        """
        found: dict[int, Any] = {}
        groups = [[likely], [range(row, row + 1) for row in reversed(unlikely)]]
        if (every := self.all_outcomes(sql)) and len(every) == unlikely.stop:
            found = dict(enumerate(every))
            # Catching errors changes a query's plan, so rows that succeed are also run without.
            any_fails = any(isinstance(found[row], SqlFailure) for row in likely)
            groups = [] if any_fails else [[likely]]
        for pending in groups:
            for _ in range(self.most_queries // 2):
                if not pending:
                    break
                rows = pending.pop()
                try:
                    found.update(zip(rows, self.values(sql, rows), strict=True))
                except (SqlFailure, UnsupportedError) as failure:  # or the embedded one's refusal
                    if len(rows) > 1:
                        pending += [rows[len(rows) // 2 :], rows[: len(rows) // 2]]
                    elif rows and isinstance(failure, SqlFailure):
                        found[rows.start] = failure
        return found


def unboxed(boxes: pa.ChunkedArray) -> list[Any]:
    """The outcomes in a column of lists of one value, which is NULL where the row failed."""
    values = iter(python_values(pc.list_flatten(boxes)))
    return [next(values) if ran else SqlFailure() for ran in boxes.is_valid().to_pylist()]


def python_rows(table: pa.Table) -> list[tuple[Any, ...]]:
    return list(zip(*map(python_values, table.columns), strict=True))


def python_values(column: pa.Array | pa.ChunkedArray) -> list[Any]:
    """A value that Python cannot hold, such as a date past 9999, is given as text."""
    if pa.types.is_time64(column.type) or pa.types.is_timestamp(column.type):
        is_time = pa.types.is_time64(column.type)
        column = column.cast(
            pa.time64("us") if is_time else pa.timestamp("us", column.type.tz), False
        )
    try:
        values: list[Any] = column.to_pylist()
    except (OverflowError, ValueError):
        values = [_python_value(cell) for cell in column]
    return values


def _python_value(cell: pa.Scalar) -> Any:
    try:
        return cell.as_py()
    except (OverflowError, ValueError):
        return "a date outside the years 1 to 9999"
