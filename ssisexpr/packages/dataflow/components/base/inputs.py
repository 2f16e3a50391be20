"""What the components that take sorted rows, or map several inputs to one output, share."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

import pyarrow as pa

from .....dataclass import dataclass
from .....errors import ValidationError
from .....transforms import Key
from .....transforms.batches import Spool
from .....transforms.keys import Comparison, check_flags
from ....dtsx.flow_model import Column, Port
from .algebra import SortKey
from .description import Origin
from .kind import Operator
from .rows import (
    ColumnCopy,
    Emitted,
    copied,
    empty_table,
    held,
    key,
    require_types,
    with_every_column,
)
from .saved import SavedComponent


def shown_key(of: SortKey) -> str:
    flags = (each.name or "" for each in Comparison if each & of.flags)
    comparison = " and ".join(flags).lower().replace("_", " ")
    words = f"{of.column.name} descending" if of.descending else of.column.name
    return f"{words} ({comparison})" if comparison else words


def transform_keys(keys: Iterable[SortKey]) -> list[Key]:
    return [Key(key(each.column), each.descending, each.flags) for each in keys]


def sort_keys(positioned: Iterable[tuple[Column, int, int]]) -> tuple[SortKey, ...]:
    """Keys, from columns with their positions and flags. A negative position descends."""
    ordered = sorted((found for found in positioned if found[1]), key=lambda found: abs(found[1]))
    if not ordered:
        raise ValidationError("it has no sort keys")
    for _, _, flags in ordered:
        check_flags(flags)
    return tuple(SortKey(column, position < 0, flags) for column, position, flags in ordered)


def sorted_by(saved: SavedComponent, port: Port) -> list[tuple[Column, int, int]]:
    """How the rows at one of two inputs are said to be sorted."""
    if len(saved.inputs) != 2:
        raise ValidationError("it does not have two inputs")
    listed = {saved.arriving(port, used): used.sort_position for used in port.columns}
    positions = {c: c.sort_position or listed.get(c, 0) for c in saved.reaching(port)}
    return [(column, at, column.comparison_flags) for column, at in positions.items() if at]


@dataclass(frozen=True)
class InputMapping:
    """How each input's columns fill those of the one output."""

    output: Port
    copies: Mapping[Port, tuple[ColumnCopy, ...]]

    @classmethod
    def read(cls, saved: SavedComponent) -> InputMapping:
        require_types(saved.output.columns)
        copies = {
            port: tuple(
                saved.copy(saved.arriving(port, used), target)
                for used in port.columns
                if (target := saved.output_named_by(used, "OutputColumnLineageID"))
            )
            for port in saved.inputs
        }
        return cls(saved.output, copies)

    @property
    def origins(self) -> dict[Column, Origin]:
        sources: dict[Column, list[Column]] = {column: [] for column in self.output.columns}
        for copies in self.copies.values():
            for copy in copies:
                sources[copy.target].append(copy.source)
        return {
            column: Origin(tuple(of), nulls="possible" if len(of) < len(self.copies) else "as read")
            for column, of in sources.items()
        }

    def apply(self, port: Port, rows: pa.Table) -> pa.Table:
        """The rows with the output's columns, NULL where this input maps none."""
        return with_every_column(self.output, copied(self.copies[port], rows))


class SpoolOperator(Operator):
    """Sources are read one after another, so each input waits on disk and is then streamed."""

    def __init__(self, wanted: Mapping[Port, Iterable[Column]]) -> None:
        self._empty = {port: empty_table(columns) for port, columns in wanted.items()}
        self._spools = {port: Spool() for port in wanted}

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        self._spools[port].write(held(self._empty[port].column_names, rows))
        return ()

    def batches(self, port: Port) -> Iterator[pa.Table]:
        """An input's rows, in one or more batches."""
        yield self._empty[port]
        yield from self._spools[port]

    def close(self) -> None:
        for spool in self._spools.values():
            spool.close()
