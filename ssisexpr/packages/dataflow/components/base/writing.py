"""Rows that leave the flow, under their mapped names."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from ....dtsx.flow_model import Column, Port
from ....resources.datasets.dataset import Dataset
from ....resources.environment import Environment
from .description import Write, Written
from .kind import ComponentKind, Operator
from .rows import Emitted, key, type_of
from .saved import SavedComponent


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
        columns.append(Written(distinct, type_of(column), column))
    return Write(saved.component, dataset, tuple(columns))


@dataclass(frozen=True)
class Destination(ComponentKind):
    """A kind of component that writes its rows as they come."""

    write: Write

    def start(self, environment: Environment) -> Operator:
        return Writing(self.write, environment)


class Writing(Operator):
    """A running destination. It also passes its rows on to any `outputs`."""

    def __init__(
        self, write: Write, environment: Environment, outputs: Sequence[Port] = ()
    ) -> None:
        super().__init__(outputs)
        self.sink = write.open(environment)
        self.schema = write.schema
        self.keys = [key(written.column) for written in write.columns]

    def mapped(self, rows: pa.Table) -> pa.Table:
        return pa.table([rows[name] for name in self.keys], schema=self.schema)

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        self.sink.write(self.mapped(rows))
        return super().push(port, rows)

    def facts(self) -> dict[str, Any]:
        return {"wrote": self.sink.name} if self.sink.name else {}
