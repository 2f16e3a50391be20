"""What the user gives in place of the package's own files, tables and servers."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import PureWindowsPath
from typing import Any

import pyarrow as pa

from ...connectors import Address, ReadOptions, Source, WriteOptions, find_column, open_input
from ...connectors.names import listed
from ...connectors.sql.statements import prepare as prepare_sql
from ...dtypes import SsisType
from ...errors import Error, EvaluationError, InputError, UsageError, show
from ...frames.arrow import whole
from ..dtsx.model import Component
from .context import Context
from .conversion import TEXT, supplied
from .outside import Outside


@dataclass(frozen=True)
class Supplies:
    """The mappings are by the names of components, or for `connections` of connection managers."""

    sources: Mapping[str, str] = field(default_factory=dict)
    destinations: Mapping[str, str] = field(default_factory=dict)
    connections: Mapping[str, str] = field(default_factory=dict)
    expectations: Mapping[str, str] = field(default_factory=dict)
    dropped: Collection[str] = ()
    folder: str | None = None  # for each destination that has nowhere else to go
    ending: str = ".csv"
    reading: ReadOptions = field(default_factory=ReadOptions)
    writing: WriteOptions = field(default_factory=WriteOptions)
    locale: str | int | None = None


def by_known_names(
    option: str, given: Mapping[str, str], names: Sequence[str], what: str
) -> dict[str, str]:
    """`given` under the package's own spelling of each name."""
    found = {}
    for name, value in given.items():
        if (known := find_column(name, names)) is None:
            hint = f"it has {listed(names)}" if names else None
            message = f"{option} names {show(name)}, but the data flow has no such {what}"
            raise UsageError(message, code="unknown-component", hint=hint)
        found[known] = value
    return found


class Supplier:
    """Finds and opens the rows of sources and reference tables."""

    def __init__(self, context: Context, supplies: Supplies, stack: ExitStack) -> None:
        self.supplies = supplies
        self.stack = stack
        self.used: dict[Component, str] = {}  # where each one's rows came from
        self.files: list[str] = []
        self._context = context

    def address(self, component: Component, name: str | None = None) -> Address | None:
        """Where a component's rows are. A database's address may still lack its table."""
        outside = Outside(self._context, component)
        given = self.supplies.sources.get(name or component.name)
        if given := given or self.url(outside):
            return Address.parse(given)
        beside = outside.file_beside()
        return Address(str(beside)) if beside else None

    def url(self, outside: Outside) -> str | None:
        return None if outside.is_file else self.supplies.connections.get(outside.connection_name)

    def missing(self, component: Component, name: str) -> str:
        """What the user is to give for a component that has no `address`."""
        outside = Outside(self._context, component)
        advice = f"--source '{name}=INPUT'"
        if path := outside.file_path():
            shown = self._context.package.masker.text(PureWindowsPath(path).name)
            return f"{advice}, or {shown} beside the package"
        if outside.connection_name and not outside.is_file:
            return f"{advice}, or --connection '{outside.connection_name}=URL'"
        return advice

    def open(
        self, component: Component, name: str | None = None, *, is_list: bool = False
    ) -> Source:
        outside, options = Outside(self._context, component), self.supplies.reading
        address = self.address(component, name)
        assert address
        if address.kind == "database" and not address.part and not options.query:
            if table := outside.table():
                address = self.table_address(address.location, table)
            else:
                what = f"the query of {show(component.name)}"
                if not outside.query():
                    message = f"{show(component.name)} names no table or query"
                    raise UsageError(message, code="no-table", hint="name a table, as in URL#table")
                mapped = [("", value) for value in outside.parameters()]
                query, values = prepare_sql(outside.query(), address.location, mapped, what=what)
                options = replace(options, query=query, parameters=values, read_only=True)
        elif is_list and address.ending == ".txt" and options.delimiter is None:
            options = replace(options, header=False, delimiter="", quote="")
        elif address.kind == "excel" and outside.connection and outside.connection.kind == "EXCEL":
            settings = self._context.setting(outside.connection, "ConnectionString")
            options = replace(options, header=options.header and "HDR=NO" not in settings.upper())
            if not address.part and (name or component.name) not in self.supplies.sources:
                address = Address(address.location, outside.sheet())
        return self.keep(component, address, open_input(address, options, self._context.notify))

    def table_address(self, url: str, table: Sequence[str]) -> Address:
        """A package's table in the user's database."""
        name, schema = table[-1], table[-2] if len(table) > 1 else None
        if schema and schema.lower() == "dbo" and not url.startswith("mssql"):
            schema = None
        if schema and url.startswith("sqlite") and not self._needs_schema(url, schema, name):
            schema = None
        return Address.of_table(url, name, schema)

    def _needs_schema(self, url: str, schema: str, name: str) -> bool:
        """SQLite has no schemas: `schema.name` is the name if it exists or `name` would clash."""
        from ...connectors.sql.database import Database

        for component in self._context.flow.components:
            with suppress(Error):
                other = [part.casefold() for part in Outside(self._context, component).table()]
                if other[-1:] == [name.casefold()] and other[-2:-1] != [schema.casefold()]:
                    return True
        with suppress(Error), Database(url, writing=False) as db, db.naming_errors(""):
            return db.find_table(str(Address.of_table(url, name, schema).part)).exists
        return False

    def keep(self, component: Component, address: Address, source: Source) -> Source:
        self.used[component] = source.name
        self.files.append(address.location)
        return self.stack.enter_context(source)

    def read_terms(self, component: Component, name: str) -> pa.ChunkedArray:
        """The column `name`, the only column, or the lines of a .txt file."""
        source = self.open(component, is_list=True)
        name = source.schema.names[0] if len(source.schema) == 1 else name
        return self.read_all(component, source, {name: TEXT})[name]

    def read_all(
        self, component: Component, source: Source, wanted: Mapping[str, SsisType]
    ) -> pa.Table:
        """The named columns of a reference table, in the types that the package has for them."""
        readers: dict[str, Any] = {}
        for name, ssis_type in wanted.items():
            found = column_for([name], source, component)
            readers[name] = (
                found,
                *supplied(
                    "value", source.schema.field(found).type, ssis_type, self.supplies.locale
                ),
            )
        pieces: dict[str, list[pa.Array]] = {name: [] for name in wanted}
        for batch in chain(source.batches(), [pa.RecordBatch.from_pylist([], source.schema)]):
            for name, (found, prepare, reader) in readers.items():
                try:
                    pieces[name].append(whole(reader.evaluate({"value": prepare(batch[found])})))
                except EvaluationError as error:
                    error.place = source.place(error.row)
                    error.values = {found: batch[found][error.row].as_py()}
                    error.row = -1
                    raise
        return pa.table({name: pa.chunked_array(chunks) for name, chunks in pieces.items()})


def column_for(names: Sequence[str], source: Source, component: Component) -> str:
    """The column of `source` that goes by the first of `names` that any does."""
    for name in names:
        if found := find_column(name, source.schema.names):
            return found
    message = f"{source.name} has no column {show(names[0])}, which {show(component.name)} reads"
    hint = f"its columns are {listed(source.schema.names)}"
    raise InputError(message, code="unknown-column", hint=hint)
