"""The rows that the user gives for embedded tables."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from typing import Any

import pyarrow as pa

from ...connectors import Notify, ReadOptions, Source, find_column, open_input
from ...connectors.names import listed
from ...connectors.sql.statements import name_parts
from ...errors import Error, InputError, UsageError, show
from ...tsql import Field, ObjectName, Use, fields_for
from ..components.base.conversion import TEXT, TEXTS
from ..components.base.reading import read_typed
from ..datasets.memory import FrameSource
from ..environment.databases import TableName
from ..environment.embedded_server import EmbeddedServer
from ..environment.servers import Embedded

Located = tuple[EmbeddedServer, ObjectName]


def means(spelling: str, name: ObjectName) -> bool:
    """Whether the user's `Table`, `schema.Table` or `Database.schema.Table` can be a table."""
    parts = name_parts(spelling)
    pairs = zip(reversed(parts), reversed(name), strict=False)
    return 0 < len(parts) <= 3 and all((own or "dbo").lower() == it.lower() for own, it in pairs)


def only_table(option: str, spelling: str, known: Collection[Located]) -> Located | None:
    found = list({(s, name.key): (s, name) for s, name in known if means(spelling, name)}.values())
    if len(found) > 1:
        message = f"`{option}=` names {show(spelling)}, which could be several tables"
        hint = f"name one of {listed([str(name) for _, name in found])}"
        raise UsageError(message, code="which-table", hint=hint)
    return found[0] if found else None


def open_rows(given: Any, name: str, reading: ReadOptions, note: Notify) -> Source:
    """An INPUT, or a frame of any kind."""
    if isinstance(given, str | os.PathLike):
        return open_input(given, reading, note)
    return FrameSource(f"the rows given for {name}", given, None, note)


class GivenTables:
    def __init__(
        self, given: Mapping[str, Any], reading: ReadOptions, locale: str | int | None, note: Notify
    ) -> None:
        self._given, self._reading, self._locale, self._note = given, reading, locale, note
        self._filled: set[str] = set()

    def gives(self, name: ObjectName) -> bool:
        return any(means(spelling, name) for spelling in self._given)

    def require(self, target: Embedded, table: TableName) -> None:
        """Have a table ready that is read before the package's other tables are known."""
        name = ObjectName.of(table, target.database)
        for spelling in self._given.keys() - self._filled:
            if means(spelling, name):
                self._fill(spelling, target.server, name)
        if not target.server.holds(name) and (error := target.server.lacks(name, Use.READ)):
            raise error

    def locate(self, known: Collection[Located], default: EmbeddedServer) -> dict[str, Located]:
        """The table that each name means, among those that are used or exist."""
        located = {}
        for spelling in self._given:
            if found := only_table("tables", spelling, known):
                located[spelling] = found
            elif len(parts := name_parts(spelling)) == 3:
                located[spelling] = default, ObjectName.of(parts, "master")
            else:
                names = sorted({str(name) for _, name in known})
                message = f"`tables=` names {show(spelling)}, but the package uses no such table"
                hint = f"it uses {listed(names)}" if names else None
                raise UsageError(message, code="unknown-table", hint=hint)
        return located

    def fill(self, located: Mapping[str, Located]) -> None:
        for spelling, (server, name) in located.items():
            if spelling not in self._filled:
                self._fill(spelling, server, name)

    def _fill(self, spelling: str, server: EmbeddedServer, name: ObjectName) -> None:
        session = server.own_session
        with open_rows(self._given[spelling], spelling, self._reading, self._note) as source:
            columns = session.columns(name) or self._new_columns(source, server, name)
            rows = self._typed(source, columns, name)
        transaction = server.database.transaction()
        session.enlist(transaction)
        try:
            if session.exists(name):
                session.run(f"DELETE FROM {name.quoted}")
            else:
                session.create_table(name, columns)
            session.load(name, rows, keep_identity=True, check_constraints=False)
            transaction.commit()
        except Error as error:
            raise error.amended(message=f"{source.name} for {name}: {error.message}") from None
        finally:
            transaction.rollback()
            session.enlist(None)
        self._filled.add(spelling)

    def _new_columns(self, source: Source, server: EmbeddedServer, name: ObjectName) -> list[Field]:
        """Only the columns that are given, so that reading another is an error and not NULL."""
        own = fields_for(source.schema)
        saved = {each.name: server.saved_type(name, each.name) for each in own}
        is_text = {field.name for field in source.schema if field.type == pa.string()}
        if untyped := [column for column, of in saved.items() if not of and column in is_text]:
            self._note(
                f"the package saved no type for {listed(untyped, 5)} of {name}, so that is text; "
                "`init=` can define the table"
            )
        whole = server.saved_columns(name)
        order = {field.name.lower(): at for at, field in enumerate(whole)}
        columns = [Field(each.name, saved[each.name] or each.type) for each in own]
        return sorted(columns, key=lambda column: order.get(column.name.lower(), len(order)))

    def _typed(self, source: Source, columns: list[Field], table: ObjectName) -> pa.Table:
        """Values are read strictly, and not as T-SQL converts text."""
        types = {column.name: column.type for column in columns}
        wanted = {}
        for name in source.schema.names:
            if (column := find_column(name, types)) is None:
                message = f"{source.name} has a column {show(name)}, which {table} lacks"
                hint = f"its columns are {listed(list(types))}"
                raise InputError(message, code="unknown-column", hint=hint)
            of = types[column].to_ssis()
            wanted[column] = TEXT if of.id in TEXTS else of
        return read_typed(source, wanted, str(table), self._locale)
