"""The project's sources: the tables that its user must provide."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import field
from typing import Any

from ...analysis.lineage.graph import Place
from ...dataclass import dataclass
from ...dialects import Dialect
from ...dtypes import SsisType
from ...dtypes.promotion import PLAIN
from ...dtypes.types import INTEGERS, SIGNED, T
from ...errors import Error
from ...packages.resources.datasets.flat_file import TextFile
from ..flows.relations import Relation
from ..flows.text import as_data, jinja_string, printable
from .effects import Effects
from .estate import Flow
from .names import Names, first_few, snake
from .tables import Table

_PLAIN_NAME = re.compile(r"[\w $#-]{1,60}")  # dbt puts a name in quotes, but escapes nothing


@dataclass(eq=False)
class Source:
    table: Table
    title: str
    about: list[str]  # its query, or how a run computes where it is
    behind: list[str]  # the tables that its query or its view reads
    access: object  # what all its readers agree on
    columns: dict[str, tuple[str, SsisType]] = field(default_factory=dict)  # by lower-case name
    readers: list[str] = field(default_factory=list)
    group: str = ""
    name: str = ""

    @property
    def code(self) -> str:
        return f"source({jinja_string(self.group)}, {jinja_string(self.name)})"


class Sources:
    def __init__(self, dialect: Dialect, effects: Effects, longest: int) -> None:
        self._dialect, self._effects, self._longest = dialect, effects, longest
        self._of_table = defaultdict[Table, list[Source]](list)

    def __iter__(self) -> Iterator[Source]:
        return (source for sources in self._of_table.values() for source in sources)

    def add(self, flow: Flow, relation: Relation, table: Table) -> Source:
        """Readers of one table share a source, unless they differ in access or in a type."""
        names = relation.projection.columns if relation.projection else {}
        columns = {names.get(own, own): of for own, of in relation.columns.items()}
        access = _access(relation)
        for source in self._of_table[table]:
            known = {key: of for key, (_, of) in source.columns.items()}
            pairs = ((known.get(name.lower(), of), of) for name, of in columns.items())
            if source.access == access and all(self._are_alike(*pair) for pair in pairs):
                break
        else:
            self._of_table[table].append(source := self._new(flow, relation, table, access))
        for name, of in columns.items():
            spelt, known_type = source.columns.setdefault(name.lower(), (name, of))
            if of.id in INTEGERS and of.bounds[1] > known_type.bounds[1]:
                source.columns[name.lower()] = spelt, of
        source.readers.append(flow.member.hide(f'"{relation.read.name}" in {flow.title}'))
        return source

    def _are_alike(self, one: SsisType, other: SsisType) -> bool:
        return {one.id, other.id} <= SIGNED or self._type_name(one) == self._type_name(other)

    def _new(self, flow: Flow, relation: Relation, table: Table, access: object) -> Source:
        hide, location = flow.member.hide, relation.location
        place = Place(flow.member.package.file, flow.task.place, relation.read.name)
        behind = [] if location.changes else self._effects.read_at.get(place, [])
        behind = [name for name in behind if name.casefold() != table.full_name]
        shown = location.computed if relation.projection else relation.shown
        title = ", ".join(filter(None, [table.title, table.where]))
        return Source(table, title, list(map(hide, shown)), behind, access)

    def name_all(self) -> None:
        groups = defaultdict[tuple[str, str], list[Source]](list)
        for source in self:
            table = source.table
            own = "files" if table.kind in ("file", "held") else "others"
            schema = "" if table.schema.casefold() == "dbo" else table.schema
            groups[snake(table.database) or own, snake(schema)].append(source)
        group_names = Names(self._longest)
        for parts, sources in groups.items():
            group, names = group_names.new(snake(*parts)), Names(self._longest)
            for source in sorted(sources, key=lambda each: each.table.kind != "table"):
                source.group, source.name = group, names.new(_wanted_name(source))

    def as_yaml(self) -> dict[str, Any]:
        groups = defaultdict[str, list[Source]](list)
        for source in sorted(self, key=lambda source: (source.group, source.name)):
            groups[source.group].append(source)
        declared = [
            {"name": name, "schema": f"raw_{name}", "tables": self._tables(sources)}
            for name, sources in groups.items()
        ]
        return {"version": 2, "sources": declared}

    def _tables(self, sources: list[Source]) -> list[dict[str, Any]]:
        """A table keeps its own name in the database, where no other source would have it too."""
        taken, tables = {source.name.casefold() for source in sources}, []
        for source in sources:
            own, entry = source.table.name, dict[str, Any](name=source.name)
            is_free = own.casefold() not in taken or own.casefold() == source.name != own
            is_first = source is self._of_table[source.table][0]
            if source.table.kind == "table" and is_first and is_free and _PLAIN_NAME.fullmatch(own):
                entry["identifier"] = own
                taken.add(own.casefold())
            said = f"The rows of {source.title}.", f"It is read by {first_few(source.readers)}."
            texts = [*said, *source.about]
            lines = (line.rstrip().expandtabs(4) for text in texts for line in text.splitlines())
            entry["description"] = as_data("\n".join(map(printable, lines)))
            entry["columns"] = [
                {"name": as_data(name), "data_type": self._type_name(of)}
                for name, of in source.columns.values()
            ]
            tables.append(entry)
        return tables

    def _type_name(self, of: SsisType) -> str | None:
        return self._dialect.type_name(of) or self._dialect.type_name(PLAIN[T.WSTR])


def _access(relation: Relation) -> object:
    """How a text file is parsed, or how a run chooses a table's database."""
    location, dataset = relation.location, relation.location.dataset
    if location.moves and not dataset.is_file:
        return location.computed
    try:
        return dataset.layout() if isinstance(dataset, TextFile) else None
    except Error:  # then only its own connection is known to parse it alike
        return dataset.connection and dataset.connection.saved


def _wanted_name(source: Source) -> str:
    """A query is named for the first table that it reads, if that is known."""
    if source.table.kind != "query":
        return snake(source.table.name)
    first = source.behind[0].rpartition(".")[2] if source.behind else source.table.name
    return snake(first, "query")
