"""The lineage of some packages, as users ask for it."""

from __future__ import annotations

import datetime as dt
from collections import defaultdict
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from functools import cached_property, partial
from typing import Unpack

from ...connectors.names import counted
from ...errors import UsageError
from ...options import Option, Placeholder
from ...packages.dtsx.isolation import UnreadableFile
from ...packages.schema.sources import Schema, read_schema
from ..display import Record
from ..outline import reachable
from ..scan import AnyPath, Paths, ScanOptions, gather
from . import openlineage, text
from .building import GraphBuilder
from .catalogue import SameServers
from .columns import ColumnTracer, stored
from .graph import Field, Graph, Vertex
from .mapping import write_mapping


def trace_lineage(
    paths: Paths,
    *,
    schema: Schema = (),
    same_server: SameServers = (),
    **options: Unpack[ScanOptions],
) -> Lineage:
    """Trace every column through the packages at or under `paths`, which is one path or several.

    `schema` gives the scripts that define the databases, so that their views and procedures are
    followed too. `same_server` has pairs of saved names that mean one server. The other keywords
    are those of `ScanOptions`.
    """
    start = partial(GraphBuilder, read_schema(schema), same_server)
    graph, unreadable = gather(paths, options, start)
    return Lineage(graph, unreadable, options.get("now"))


class Lineage:
    """The result of `trace_lineage`. `unreadable` lists the files that could not be read.

    By default, each method covers every written column. Give `column` to cover only that column, or
    `impact` to cover the columns that it affects, but not both. Write a name as `TABLE.COLUMN`,
    with the schema and the database in front if you need them. An unknown name raises `UsageError`.
    """

    def __init__(
        self, graph: Graph, unreadable: Sequence[UnreadableFile], now: dt.datetime | None
    ) -> None:
        self.unreadable = list(unreadable)
        self._graph, self._now, self._tracer = graph, now, ColumnTracer()

    @property
    def not_followed(self) -> list[str]:
        """The scripts and SQL that were not followed and may write more, each with its path."""
        return [f"{place}: {what}" for place, what in self._graph.unread]

    @property
    def summary(self) -> str:
        """One line that counts the written columns, the complete ones and unread procedures."""
        fields = self._graph.written()
        complete = sum(map(self._tracer.is_complete, fields))
        counts = f"{counted(len(fields), 'written column')}, {complete:,} complete"
        if unread := len(self._graph.unread_procedures):
            counts += f"; {counted(unread, 'procedure')} could not be read, and may write more"
        return counts

    @property
    def hint(self) -> str | None:
        """Advice on how to supply the procedures that could not be read, or None."""
        if self._graph.schema_lacks_database:
            option = Option("schema", [Placeholder("DATABASE=PATH")])
            return f"a script with no USE statement defines its procedures in master; give {option}"
        option = Option("schema", [Placeholder("[DATABASE=]PATH")])
        return (
            f"give the procedures' scripts with {option}" if self._graph.unread_procedures else None
        )

    def columns(self, column: str | None = None, *, impact: str | None = None) -> list[Record]:
        """Return a record for each column, as `lineage --format json` prints it.

        - `database` is the connection's `Initial Catalog`, or else the connection's name. It is
          None for a file.
        - `server` is a table's server as its connection saved it, or None if the connection names
          no server.
        - `dataset` is `schema.table`, with `dbo` by default; or a file's name; or a loop's file
          pattern. A workbook also has `sheet`.
        - `column` is the column's name, or `*` for columns that are not known one by one.
        - `sources` lists the original columns from which the value comes. A constant has none.
        - `conditions` lists the original columns that only filter, match, order or delete its rows.
        - `complete` is False if the value may have sources that are not listed, and `gaps` gives
          each reason.
        - `written_in` lists the tasks and components that write the column.
        """
        return [self._tracer.trace(field).record() for field in self._chosen(column, impact)]

    def to_text(self, column: str | None = None, *, impact: str | None = None) -> str:
        """Return the text that `lineage` prints.

        That is one line for each column, or a tree that leads back from `column` or forward from
        `impact`.
        """
        traced = map(self._tracer.trace, self._chosen(column, impact))
        if column is not None:
            lines = map(text.way_back, traced)
        elif impact is not None:
            lines = map(self._way_forward, self._called(impact))
        else:
            return "\n".join(text.summary(traced))
        return "\n\n".join(map("\n".join, lines))

    def write_xlsx(
        self, path: AnyPath, column: str | None = None, *, impact: str | None = None
    ) -> None:
        """Write a source-to-target mapping to the workbook at `path`.

        The first sheet has a row for each written column and each of its sources. A constant has
        one row with no source. Every cell is text, even if it starts with `=`.

        - `Target table`, `Target column`, `Source table` and `Source column` name the two ends.
        - `Transformation` has the expressions on the way from that source, one on each line, with
          the constants that they use. It is empty for a plain copy.
        - `Package` and `Task` say where the target is written.
        - `Complete` is `yes` or `no`, and `Why not complete` lists the target's gaps.
        - `By way of` lists the tables in between.
        - `Target server or path` and `Source server or path` say where the two ends are.

        The second sheet lists the tables and files, with the packages that use them. The third
        lists the code that was not followed. Packages are named by their paths below the folder
        that holds them all.
        """
        written = (field for field in self._chosen(column, impact) if field.inputs)
        write_mapping(path, self._graph, self._tracer, written)

    def to_openlineage(
        self, column: str | None = None, *, impact: str | None = None
    ) -> list[Record]:
        """Return an OpenLineage `JobEvent` for each task that reads or writes data."""
        is_whole = column is None and impact is None
        fields = self._chosen(column, impact)
        return openlineage.events(self._graph, fields, self._now, with_readers=is_whole)

    def _chosen(self, column: str | None, impact: str | None) -> list[Field]:
        if column is not None and impact is not None:
            raise UsageError(
                f"give {Option('column')} or {Option('impact')}, not both", code="bad-option"
            )
        if impact is not None:
            reached = self._reached(self._called(impact))
            return [field for field in self._graph.written() if field in reached]
        return self._graph.written() if column is None else self._called(column)

    def _called(self, name: str) -> list[Field]:
        stores = (store for store in self._graph.stores.values() if store.kind != "passing")
        fields = sorted((f for store in stores for f in store.fields.values()), key=str)
        wanted = name.replace("[", "").replace("]", "").replace('"', "").casefold()
        spellings = {name.casefold(), wanted, wanted.replace("..", ".dbo.")}
        endings = tuple(f".{each}" for each in spellings)
        found = [
            field
            for field in fields
            if f".{field}".casefold().endswith(endings)
            or f".{field.store.location}.{field.store}.{field.name}".casefold().endswith(endings)
            or f".{field.store.name}.{field.name}".casefold().endswith(endings)
        ]
        if not found:
            near = get_close_matches(name, {f"{f.store.name}.{f.name}" for f in fields}, 3, 0.5)
            hint = "did you mean " + " or ".join(near) + "?" if near else None
            message = f"the packages neither read nor write a column {name}"
            raise UsageError(message, code="unknown-column", hint=hint)
        return found

    @cached_property
    def _users(self) -> tuple[dict[Vertex, list[Vertex]], dict[Vertex, list[Vertex]]]:
        """The values that are made of each, and those whose rows it chooses."""
        made, chosen = defaultdict(list), defaultdict(list)
        for value in self._graph.values():
            for each in value.inputs:
                made[each].append(value)
            for each in value.conditions:
                chosen[each].append(value)
        return dict(made), dict(chosen)

    def _reached(self, starts: Iterable[Vertex], *, by_conditions: bool = True) -> set[Vertex]:
        links = self._users if by_conditions else self._users[:1]

        def users_of(value: Vertex) -> list[Vertex]:
            return [user for users in links for user in users.get(value, ())]

        return set(reachable((user for each in starts for user in users_of(each)), users_of))

    def _way_forward(self, field: Field) -> list[str]:
        chosen = self._reached([field]) - self._reached([field], by_conditions=False)
        return text.way_forward(field, self._users[0], sorted(stored(chosen), key=str))
