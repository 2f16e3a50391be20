"""Rows that leave the flow, under their mapped names, and those that wait for a database."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pyarrow as pa

from .....dataclass import dataclass
from .....errors import Error, EvaluationError
from .....limits import MIB
from ....dtsx.flow_model import Column, Port
from ....resources.databases.sessions import TableLoad
from ....resources.datasets.dataset import Dataset
from ....resources.environment import Environment
from .description import Write, WrittenColumn
from .kind import ComponentKind, Operator
from .rows import Emitted, failed_row, held, key, type_of
from .saved import SavedComponent

_MOST_BYTES = 128 * MIB
_SHOWN_COLUMNS = 3
_DATABASE_ERROR = 0xC0202009


def mapped_columns(saved: SavedComponent) -> list[tuple[Column, Column]]:
    """Each column of the flow that is written, with its outside column, in the outside order.

    A component that lists no column, such as a script or a dead end, is given them all.
    """
    port = saved.input
    order = {external: at for at, external in enumerate(port.externals)}
    mapped = [used for used in port.columns if used.external in order]
    used = sorted(mapped, key=lambda used: order[used.external]) or port.columns
    pairs = [(saved.arriving(port, each), each) for each in used or saved.reaching(port)]
    return [(column, port.externals.get(each.external, column)) for column, each in pairs]


def plain_write(saved: SavedComponent, dataset: Dataset) -> Write:
    """The mapped columns, in the flow's own types."""
    return named_write(saved, dataset, [(c, outer.name) for c, outer in mapped_columns(saved)])


def named_write(
    saved: SavedComponent, dataset: Dataset, named: Sequence[tuple[Column, str]]
) -> Write:
    uses = Counter(name for _, name in named)
    columns = []
    for column, name in named:
        distinct = name if uses[name] == 1 else f"{column.component_name}.{column.name}"
        columns.append(WrittenColumn(distinct, type_of(column), column))
    return Write(saved.component, dataset, tuple(columns))


@dataclass(frozen=True)
class Destination(ComponentKind):
    """A kind of component that writes its rows as they come."""

    write: Write

    def start(self, environment: Environment) -> Operator:
        return DestinationOperator(self.write, environment)


class DestinationOperator(Operator):
    """A running destination. It also passes its rows on to any `outputs`."""

    def __init__(
        self, write: Write, environment: Environment, outputs: Sequence[Port] = ()
    ) -> None:
        super().__init__(outputs)
        self.sink = write.open(environment)
        self.schema = write.schema
        self.keys = [key(written.column) for written in write.columns]

    @property
    def loaded(self) -> int | None:
        """The rows that its table has taken for good. None if it writes only as the flow ends."""
        return self.sink.loaded if isinstance(self.sink, TableLoad) else None

    def mapped(self, rows: pa.Table) -> pa.Table:
        return pa.table([rows[name] for name in self.keys], schema=self.schema)

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        self.sink.write(self.mapped(rows))
        return super().push(port, rows)

    def facts(self) -> dict[str, Any]:
        wrote = {"wrote": self.sink.name} if self.sink.name else {}
        return wrote | super().facts()


class WaitingRows:
    """A database takes many rows at once far faster than a few."""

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


def refused_row(rows: pa.Table, refused: Mapping[int, Error], sent: pa.Table) -> EvaluationError:
    """The error for a row that a database refused, with the first of the values `sent` for it."""
    [(row, error)] = refused.items()
    shown = sent.slice(row, 1).select(range(min(_SHOWN_COLUMNS, sent.num_columns)))
    values = {name: shown.column(at)[0].as_py() for at, name in enumerate(shown.column_names)}
    return failed_row(rows, row, error, _DATABASE_ERROR).amended(values=values)
