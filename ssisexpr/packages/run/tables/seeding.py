"""The rows that the user gives for embedded tables."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from .... import tsql
from ....connectors import Address, Notify, ReadOptions, Source, find_column, open_input
from ....connectors.names import bad_name, listed
from ....errors import Error, EvaluationError, InputError, SqlError, UsageError, show
from ....options import INPUT, Option
from ....sqltext.names import name_parts
from ....tsql import Field, ObjectName, Use
from ...dataflow.components.base.casts import BINARIES, TEXT, TEXTS, read_strictly
from ...dataflow.components.base.sources import read_typed
from ...resources.databases.embedded_server import EmbeddedServer
from ...resources.databases.servers import EmbeddedDatabase
from ...resources.databases.sessions import TableName
from ...resources.datasets.memory import FrameSource
from ..options import GivenRows, is_input
from .table_file import as_numbers, open_table_rows

EmbeddedTable = tuple[EmbeddedServer, ObjectName]


def means(spelling: str, name: ObjectName) -> bool:
    """Whether the user's `Table`, `schema.Table` or `Database.schema.Table` can be a table."""
    parts = name_parts(spelling)
    pairs = zip(reversed(parts), reversed(name), strict=False)
    return 0 < len(parts) <= 3 and all((own or "dbo").lower() == it.lower() for own, it in pairs)


def only_table(
    option: str, spelling: str, known: Collection[EmbeddedTable]
) -> EmbeddedTable | None:
    found = list({(s, name.key): (s, name) for s, name in known if means(spelling, name)}.values())
    if len(found) > 1:
        names = [str(name) for _, name in found]
        raise bad_name(option, spelling, "which could be several tables", names, code="which-table")
    return found[0] if found else None


def open_rows(
    given: GivenRows, name: str, reading: ReadOptions, note: Notify, wanted: list[str] | None = None
) -> Source:
    """An INPUT, or a frame of any kind, of which only the `wanted` columns are converted."""
    if is_input(given):
        return open_input(given, reading, note)
    return FrameSource(f"the rows given for {name}", given, wanted, note)


class TableSeeder:
    def __init__(
        self, given: Mapping[str, Any], reading: ReadOptions, locale: str | int | None, note: Notify
    ) -> None:
        self._given, self._reading, self._locale, self._note = given, reading, locale, note
        self._filled: set[str] = set()

    def gives(self, name: ObjectName) -> bool:
        return any(means(spelling, name) for spelling in self._given)

    def require(self, target: EmbeddedDatabase, table: TableName) -> None:
        """Have a table ready that is read before the package's other tables are known."""
        name = ObjectName.of(table, target.database)
        for spelling in self._given.keys() - self._filled:
            if means(spelling, name):
                self._fill(spelling, target.server, name)
        if not target.server.holds(name) and (error := target.server.lacks(name, Use.READ)):
            raise error

    def locate(
        self, known: Collection[EmbeddedTable], default: EmbeddedServer
    ) -> dict[str, EmbeddedTable]:
        """The table that each name means, among those that are used or exist."""
        located = {}
        for spelling in self._given:
            if found := only_table("tables", spelling, known):
                located[spelling] = found
            elif len(parts := name_parts(spelling)) == 3:
                located[spelling] = default, ObjectName.of(parts, "master")
            else:
                names = sorted({str(name) for _, name in known})
                problem = "but the package uses no such table"
                raise bad_name("tables", spelling, problem, names, code="unknown-table")
        return located

    def fill(self, located: Mapping[str, EmbeddedTable]) -> None:
        for spelling, (server, name) in located.items():
            if spelling not in self._filled:
                self._fill(spelling, server, name)
        for server, name in located.values():
            _refuse_orphans(server, name, [other for at, other in located.values() if at is server])

    def _fill(self, spelling: str, server: EmbeddedServer, name: ObjectName) -> None:
        session, given = server.own_session, self._given[spelling]
        defined = {column.name: column for column in session.columns(name) or ()}

        def column_of(header: str) -> Field | None:
            if defined:
                return defined.get(find_column(header, defined) or "")
            return Field(header, of) if (of := server.saved_type(name, header)) else None

        if is_input(given):
            source = open_table_rows(Address.parse(given), column_of, self._reading, self._note)
        else:
            source = open_rows(given, spelling, self._reading, self._note)
        locale = None if source.is_invariant else self._locale
        with source:
            columns = list(defined.values()) or _new_columns(source, server, name)
            rows = _typed(source, columns, name, locale)
        guessed: list[str] = []
        if not defined:
            is_spelt = is_input(given) and not Address.parse(given).format.is_typed
            untyped = [
                f.name for f in source.schema if f.type == pa.string() and not column_of(f.name)
            ]
            rows, columns = self._infer(rows, columns, untyped, name, locale, is_spelt=is_spelt)
            guessed = [each for each in untyped if rows[each].type != pa.string()]
        computed = session.computed_columns(name)  # which a table under `-o` has too
        try:
            if defined:
                session.empty(name)
            else:
                session.create_table(name, columns, guessed=guessed)
            session.load(
                name,
                rows.drop_columns([each for each in rows.column_names if each in computed]),
                keep_identity=True,
                keep_versions=True,
                check_constraints=False,
                fire_triggers=False,
            )
        except Error as error:
            raise error.within(f"{source.name} for {name}") from None
        self._filled.add(spelling)

    def _infer(
        self,
        rows: pa.Table,
        columns: list[Field],
        untyped: list[str],
        table: ObjectName,
        locale: str | int | None,
        *,
        is_spelt: bool,  # whether the input has no types of its own
    ) -> tuple[pa.Table, list[Field]]:
        """Each untyped column that holds only numbers becomes a column of numbers."""
        inferred = {}
        for name in untyped if is_spelt else ():
            if (numbers := as_numbers(rows[name], f"{name} in {table}", locale)) is not None:
                rows = rows.set_column(rows.column_names.index(name), name, numbers)
                [inferred[name]] = tsql.fields_for(rows.select([name]).schema)
        if untyped:
            kinds = [f"{n} is {inferred[n].type if n in inferred else 'text'}" for n in untyped]
            more = f", and {len(kinds) - 5:,} more" if len(kinds) > 5 else ""
            self._note(
                f"the package saved no type for some columns of {table}, so "
                f"{', '.join(kinds[:5])}{more}; {Option('schema')} can define the table"
            )
        return rows, [inferred.get(column.name, column) for column in columns]


def _new_columns(source: Source, server: EmbeddedServer, name: ObjectName) -> list[Field]:
    """Only the columns that are given, so that reading another is an error and not NULL."""
    order = {field.name.lower(): at for at, field in enumerate(server.saved_columns(name))}
    columns = [
        Field(each.name, server.saved_type(name, each.name) or each.type)
        for each in tsql.fields_for(source.schema)
    ]
    return sorted(columns, key=lambda column: order.get(column.name.lower(), len(order)))


def _typed(
    source: Source, columns: list[Field], table: ObjectName, locale: str | int | None
) -> pa.Table:
    """Values are read strictly, and not as T-SQL converts text."""
    types = {column.name: column.type for column in columns}
    wanted, binary = {}, {}
    for name in source.schema.names:
        if (column := find_column(name, types)) is None:
            message = f"{source.name} has a column {show(name)}, which {table} lacks"
            hint = f"its columns are {listed(list(types))}"
            raise InputError(message, code="unknown-column", hint=hint)
        of = types[column].to_ssis()
        if of.id in BINARIES:
            binary[column] = of
        wanted[column] = TEXT if of.id in TEXTS or column in binary else of
    rows = read_typed(source, wanted, str(table), locale)
    for column, of in binary.items():  # empty bytes, such as a hierarchy's root, are not NULL
        try:
            values = read_strictly(rows[column], of, locale)
        except EvaluationError as error:
            raise error.within(f"{source.name}, column {column}") from None
        values = pc.if_else(pc.equal(rows[column], ""), pa.scalar(b"", values.type), values)
        rows = rows.set_column(rows.column_names.index(column), column, values)
    return rows


def _refuse_orphans(server: EmbeddedServer, name: ObjectName, given: list[ObjectName]) -> None:
    """The rows of a table that was not given stay, so those that they refer to must be there."""
    for child, key in server.own_session.referring(name):
        try:
            if child.key not in (each.key for each in given):
                server.own_session.require_held(child, key)
        except SqlError:
            message = (
                f"some rows of {child} refer to rows that are missing from those given for {name}"
            )
            hint = (
                "give the missing rows too, "
                f"or replace the referring table's rows with {Option('tables', {child: INPUT})}"
            )
            raise UsageError(message, code="replace-reaches", hint=hint) from None
