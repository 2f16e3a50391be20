"""The components that need all of their rows: Sort, Aggregate, Merge and Merge Join."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from tempfile import TemporaryFile

import pyarrow as pa

from ...connectors.oserrors import naming_os_errors
from ...transforms import Aggregate, Aggregation, Key, Merge, MergeJoin, Sort
from ..dtsx.document import is_true, number
from ..dtsx.model import Column, Port, distinct_names
from .context import unsupported
from .row_steps import Mapped
from .step import (
    ORIGIN,
    Emitted,
    Step,
    copied,
    empty_table,
    key,
    renamed,
    type_of,
    without_origin,
)
from .supplies import Supplier

_OPERATIONS = (  # by AggregationType
    *("group_by", "count", "count_all", "count_distinct"),
    *("sum", "average", "minimum", "maximum"),
)
_JOINS = ("full", "left", "inner")  # by JoinType


def _only(names: list[str], rows: pa.Table) -> pa.Table:
    """Some columns of rows that are to be held, and so lose their origin."""
    return without_origin(rows.select([name for name in names if name != ORIGIN]))


def _keys(placed: list[tuple[int, int, Column]]) -> list[Key]:
    """Sort keys, from columns with their positions and flags. A negative position descends."""
    ordered = sorted((found for found in placed if found[0]), key=lambda found: abs(found[0]))
    if not ordered:
        raise unsupported("it has no sort keys")
    return [Key(key(column), position < 0, flags) for position, flags, column in ordered]


class SortStep(Step):
    def prepare(self) -> None:
        port = self.inputs[0]
        self._copies = [
            self.copy(self.named_by(column, "SortColumnId")[1], column)
            for column in self.output.columns
        ]
        placed = [
            (
                number(self.setting("NewSortKeyPosition", used)),
                number(self.setting("NewComparisonFlags", used)),
                self.arriving(port, used),
            )
            for used in port.columns
        ]
        unique = is_true(self.setting("EliminateDuplicates"))
        self._sort = Sort(_keys(placed), remove_duplicates=unique)
        self._held = [
            empty_table([found[2] for found in placed] + [c.source for c in self._copies])
        ]

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        self._held.append(_only(self._held[0].column_names, rows))
        return ()

    def finish(self) -> Emitted:
        rows, self._held = pa.concat_tables(self._held), []
        rows = self._sort(rows)
        yield self.output, copied(self._copies, rows)


class AggregateStep(Step):
    """Each output has groups of its own."""

    def prepare(self) -> None:
        self._groups = {}
        self._names: dict[Port, dict[str, str]] = {}
        for output in (output for output in self.outputs if output.columns):
            names = distinct_names({column.lineage: column for column in output.columns})
            self._names[output] = {names[c.lineage]: key(c) for c in output.columns}
            wanted, types, sources = {}, {}, []
            for column in output.columns:
                name, source = names[column.lineage], None
                code = number(self.setting("AggregationType", column))
                if code not in range(len(_OPERATIONS)):
                    raise unsupported(f"its column {column.name} has AggregationType {code}")
                if (operation := _OPERATIONS[code]) != "count_all":
                    sources.append(source := self.named_by(column, "AggregationColumnId")[1])
                if operation not in ("group_by", "minimum", "maximum"):
                    types[name] = type_of(column)
                flags = number(self.setting("AggregationComparisonFlags", column))
                wanted[name] = Aggregation(operation, key(source) if source else None, flags)
            self._groups[output] = Aggregate(wanted, types=types).start()
            self._groups[output].add(empty_table(sources))

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        for groups in self._groups.values():
            groups.add(rows)
        return ()

    def finish(self) -> Emitted:
        for output, groups in self._groups.items():
            yield output, without_origin(renamed(groups.result(), self._names[output]))


class _Spool:
    """Rows that wait in a temporary file."""

    def __init__(self, empty: pa.Table) -> None:
        self._empty = empty
        with naming_os_errors("write", "a temporary file"):
            self._file = TemporaryFile()  # noqa: SIM115
            self._writer = pa.ipc.new_stream(self._file, empty.schema)

    def write(self, rows: pa.Table) -> None:
        with naming_os_errors("write", "a temporary file"):
            self._writer.write_table(_only(self._empty.column_names, rows))

    def __iter__(self) -> Iterator[pa.Table]:
        with naming_os_errors("write", "a temporary file"):
            self._writer.close()
            self._file.seek(0)
        yield self._empty
        yield from map(pa.table, pa.ipc.open_stream(self._file))

    def close(self) -> None:
        with suppress(OSError):
            self._file.close()


class _OfSortedPair(Step):
    """Sources are read one after another, so both inputs wait on disk and are then streamed."""

    def wanted(self, port: Port) -> list[Column]:
        """The columns to keep."""
        return [self.arriving(port, used) for used in port.columns]

    def open(self, supplier: Supplier) -> None:
        self._spools = {
            port: supplier.stack.enter_context(closing(_Spool(empty_table(self.wanted(port)))))
            for port in self.inputs
        }

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        self._spools[port].write(rows)
        return ()

    def sorted_by(self, port: Port) -> list[tuple[int, int, Column]]:
        """How the rows at an input are said to be sorted."""
        if len(self.inputs) != 2:
            raise unsupported("it does not have two inputs")
        pairs = [(used, self.arriving(port, used)) for used in port.columns]
        listed = {column for _, column in pairs}
        pairs += [(c, c) for c in self.context.flow.arriving(port).values() if c not in listed]
        return [
            (column.sort_position or used.sort_position, column.comparison_flags, column)
            for used, column in pairs
            if column.sort_position or used.sort_position
        ]


class MergeStep(_OfSortedPair, Mapped):
    def prepare(self) -> None:
        super().prepare()
        first = self.inputs[0]
        made = {copy.source: copy.target for copy in self.copies[first]}
        from_input = [(at, flags, made[c]) for at, flags, c in self.sorted_by(first) if c in made]
        saved = [(c.sort_position, c.comparison_flags, c) for c in self.output.columns]
        self._merge = Merge(_keys(saved if any(found[0] for found in saved) else from_input))

    def finish(self) -> Emitted:
        sides = (map(partial(self.mapped, port), spool) for port, spool in self._spools.items())
        return ((self.output, rows) for rows in self._merge.stream(*sides))


class MergeJoinStep(_OfSortedPair):
    def prepare(self) -> None:
        placed = {port: self.sorted_by(port) for port in self.inputs}
        count = number(self.setting("NumKeyColumns"), 1)
        left, right = (_keys(found)[:count] for found in placed.values())
        if not 0 < count == len(left) == len(right):
            raise unsupported(f"its inputs are not both sorted by {count} columns")
        if (code := number(self.setting("JoinType"), 2)) not in range(len(_JOINS)):
            raise unsupported(f"it has JoinType {code}")
        self._wanted = {port: [found[2] for found in placed[port]] for port in self.inputs}
        self._copies = []
        chosen: dict[Port, dict[str, str]] = {port: {} for port in self.inputs}
        for column in self.output.columns:
            port, source = self.named_by(column, "InputColumnID")
            self._wanted[port].append(source)
            chosen[port][key(column)] = key(source)
            # Both inputs can carry the same upstream column, so the join gives each a new name.
            joined = replace(source, lineage=column.lineage)
            self._copies.append(self.copy(joined, column))
        left_columns, right_columns = chosen.values()
        self._join = MergeJoin(
            left,
            _JOINS[code],
            right_keys=[found.column for found in right],
            nulls_equal=is_true(self.setting("TreatNullsAsEqual") or "true"),
            left_columns=left_columns | {ORIGIN: ORIGIN},
            right_columns=right_columns,
        )

    def wanted(self, port: Port) -> list[Column]:
        return self._wanted[port]

    def finish(self) -> Emitted:
        for rows in self._join.stream(*self._spools.values()):
            yield self.output, copied(self._copies, rows)
