"""A database that gets whole tables in one transaction: what it has, and the order to fill it."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple, TypeVar

import pyarrow as pa

from .. import tsql
from ..dataclass import dataclass
from .address import Address
from .embedded.urls import EmbeddedUrl, is_embedded
from .formatting import as_text
from .names import find_column

_Node = TypeVar("_Node", bound=Hashable)
TableKey = tuple[str, ...]


class Reference(NamedTuple):
    """A foreign key."""

    parent: TableKey
    columns: Sequence[str]
    parent_columns: Sequence[str]


@dataclass(frozen=True)
class TargetTable:
    address: Address
    key: TableKey  # equal for all the names of one table
    exists: bool = False
    has_rows: bool = False
    references: tuple[Reference, ...] = ()

    @property
    def own_references(self) -> list[Reference]:
        return [each for each in self.references if each.parent == self.key]


def find_targets(url: str, names: Sequence[Sequence[str]]) -> list[TargetTable]:
    """What a database has under each name. It must open, even for no name. Nothing is changed."""
    addresses = [Address.of_parts(url, parts) for parts in names]
    return list((_embedded_targets if is_embedded(url) else _server_targets)(url, addresses))


def _server_targets(url: str, addresses: list[Address]) -> Iterator[TargetTable]:
    from .sql.database import Database

    def key(parts: Sequence[str]) -> TableKey:
        return tuple(map(str.casefold, parts))

    with Database(url, writing=True) as database:
        server = database.server
        with database.naming_errors(f"cannot read {database.name}"):
            for address in addresses:
                if not (table := database.find_table(str(address.part))).exists:
                    yield TargetTable(address, key(table.parts))
                    continue
                references = tuple(
                    Reference(key(parent.parts), *columns)
                    for parent, *columns in server.foreign_keys(table)
                )
                yield TargetTable(
                    address, key(table.parts), True, server.has_rows(table), references
                )


def _embedded_targets(url: str, addresses: list[Address]) -> Iterator[TargetTable]:
    path, default = EmbeddedUrl.parse(url)
    names = [tsql.parse_name(str(each.part), default) for each in addresses]
    is_new = not path.exists() and path.parent.is_dir()
    with tsql.Database() if is_new else tsql.Database(path, read_only=True) as database:
        session, keys = database.session(), {name.key for name in database.tables()}
        references: dict[TableKey, list[Reference]] = {name.key: [] for name in names}
        for parent in (name for name in names if name.key in keys):
            for child, rule in session.referring(parent):
                found = Reference(parent.key, rule.columns, rule.parent_columns)
                references.setdefault(child.key, []).append(found)
        for address, name in zip(addresses, names, strict=True):
            exists = name.key in keys
            has_rows = exists and bool(len(session.read(name, unfilled=True, rows=range(1)).table))
            yield TargetTable(address, name.key, exists, has_rows, tuple(references[name.key]))


def parents_first(tables: Sequence[TargetTable]) -> list[TargetTable]:
    by_key = {table.key: table for table in tables}
    graph = {key: [r.parent for r in table.references] for key, table in by_key.items()}
    return [by_key[key] for key in _in_order(graph)]


def parent_rows_first(rows: pa.Table, references: Sequence[Reference]) -> pa.Table:
    """The rows of a table that refers to itself, each after the one that it refers to."""

    def keys(columns: Sequence[str]) -> list[tuple[str | None, ...]]:
        found = [find_column(name, rows.column_names) for name in columns]
        texts = [as_text(rows[name].combine_chunks()).to_pylist() for name in found if name]
        return list(zip(*texts, strict=True))

    graph: dict[int, list[int]] = {row: [] for row in range(len(rows))}
    for each in references:
        places = {key: row for row, key in enumerate(keys(each.parent_columns)) if None not in key}
        for row, key in enumerate(keys(each.columns)):
            if key in places:
                graph[row].append(places[key])
    return rows.take(pa.array(_in_order(graph), pa.int64()))


def _in_order(graph: Mapping[_Node, Sequence[_Node]]) -> list[_Node]:
    """Each node after those that it lists. The nodes of a circle, and those after it, come last."""
    sorter = TopologicalSorter(
        {node: [e for e in earlier if e != node and e in graph] for node, earlier in graph.items()}
    )
    with suppress(CycleError):
        sorter.prepare()
    ordered: list[_Node] = []
    while ready := sorter.get_ready():
        ordered += ready
        sorter.done(*ready)
    return list(dict.fromkeys([*ordered, *graph]))
