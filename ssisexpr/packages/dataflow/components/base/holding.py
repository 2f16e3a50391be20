"""Rows that wait to be sent to a database, which takes many at once far faster than a few."""

from collections.abc import Iterable

import pyarrow as pa

from .....errors import Error, EvaluationError
from .....limits import MIB
from .rows import failed_row, held

_MOST_BYTES = 128 * MIB
_SHOWN_COLUMNS = 3
_DATABASE_ERROR = 0xC0202009


class WaitingRows:
    def __init__(self) -> None:
        self._tables: list[pa.Table] = []
        self._bytes = 0

    def add(self, names: Iterable[str], rows: pa.Table) -> bool:
        """Hold some columns of the rows, and say whether so much is held that it must be sent."""
        self._tables.append(held(dict.fromkeys(names), rows))
        self._bytes += self._tables[-1].nbytes
        return self._bytes > _MOST_BYTES

    def take(self) -> pa.Table | None:
        tables, self._tables, self._bytes = self._tables, [], 0
        return pa.concat_tables(tables) if tables else None


def refused_row(rows: pa.Table, row: int, error: Error, sent: pa.Table) -> EvaluationError:
    """The error for a row that a database refused, with the first of the values `sent` for it."""
    shown = sent.slice(row, 1).select(range(min(_SHOWN_COLUMNS, sent.num_columns)))
    values = {name: shown.column(at)[0].as_py() for at, name in enumerate(shown.column_names)}
    return failed_row(rows, row, error, _DATABASE_ERROR).amended(values=values)
