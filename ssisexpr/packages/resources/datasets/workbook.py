"""A sheet, a range or a query of an Excel workbook."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace

import pyarrow as pa

from ....connectors import Address, Sink, Source, open_each
from ....connectors.excel.driver_query import Selection, read_selection
from ....dataclass import dataclass
from ....dtypes import SsisType
from ....errors import UnsupportedError
from ...dtsx.document import is_true
from ...variables.store import ConnectionManager, PropertyValue
from ..databases.sessions import TableName
from ..environment import Environment
from .database import DatabaseQuery, DatabaseTable
from .dataset import File
from .memory import MemorySink

_NO_HEADER = re.compile(r"(?i)\bHDR *= *(NO|FALSE)")


@dataclass(frozen=True)
class Workbook(File):
    part: DatabaseTable | DatabaseQuery  # what the component asks of Excel's driver
    columns: Mapping[str, SsisType | None]  # as the driver gave them to the designer

    @classmethod
    def of(
        cls,
        connection: ConnectionManager | None,
        part: DatabaseTable | DatabaseQuery,
        columns: Mapping[str, SsisType | None],
    ) -> Workbook:
        path = workbook_path(connection) if connection else PropertyValue("", "")
        return cls(connection, path, part, columns)

    @property
    def table(self) -> TableName:
        return self.part.table

    @property
    def shown_table(self) -> str:
        return self.part.shown_table

    @property
    def shown_query(self) -> str:
        return self.part.shown_query

    @property
    def values(self) -> tuple[PropertyValue, ...]:
        return (self.path, *self.part.values)

    def refusal(self) -> UnsupportedError | None:
        try:
            self._selection()
        except UnsupportedError as error:
            return error
        return None

    def _selection(self) -> Selection:
        if isinstance(self.part, DatabaseQuery):
            return read_selection(self.part.sql.text)
        name = self.part.name.text.strip()
        return Selection(name[1:-1] if name.startswith(("[", "`")) else name)

    @property
    def _target(self) -> str:
        """The sheet or the named range that a destination fills."""
        return ".".join(self.table).strip("'`")

    @property
    def _has_header(self) -> bool:
        if self.connection is None:
            return True
        if (own := self.connection.setting("FirstRowHasColumnName")).is_computed:
            return is_true(own.text)
        return not _NO_HEADER.search(self.connection.setting("ConnectionString").text)

    def write_refusal(self) -> UnsupportedError | None:
        if not self._has_header:
            return UnsupportedError("its workbook has no header row (HDR=NO)")
        if not self._target or self._target.partition("$")[2]:
            return UnsupportedError("it writes to a range of cells or a query, and not to a sheet")
        return None

    def create(self, environment: Environment, schema: pa.Schema) -> Sink:
        from .sheets import Sheets

        if refusal := self.write_refusal():
            raise refusal
        environment.use(self.part.values[0])
        saved = environment.use(self.path)
        Sheets(environment, saved)  # what it refuses is refused before any row flows

        def append(rows: pa.Table) -> None:
            sheets = Sheets(environment, saved)
            sheets.append(self._target, list(self.columns), rows)
            sheets.save()

        return environment.outputs.adopt(MemorySink(self.shown_file, schema, append))

    def open(self, environment: Environment, given: Address | None) -> Source:
        """A workbook is read as the package says, unless the user names a sheet of it."""
        from ....connectors.excel.driver import open_selection

        if given and given.kind != "excel":
            return super().open(environment, given)
        if given and given.part:
            selection = Selection(given.part.removesuffix("$") + "$")
        else:
            environment.use(self.part.values[0])
            selection = self._selection()
        if self.connection:
            environment.use(self.connection.setting("FirstRowHasColumnName"))
        options = environment.reading_of(given)
        options = replace(options, header=options.header and self._has_header)

        def open_one(address: Address) -> Source:
            path = address.location
            return open_selection(path, selection, self.columns, options, environment.note)

        if given is None:
            return open_one(Address(str(self.local_path(environment))))
        return open_each(given, open_one)


def is_workbook(connection: ConnectionManager) -> bool:
    """Whether it is an Excel connection, or an OLE DB or ADO.NET one with Excel's driver."""
    settings = connection.setting("ConnectionString").text
    by_driver = re.search(r"(?i)Extended Properties *= *[\"']?Excel", settings)
    return connection.kind == "EXCEL" or bool(by_driver)


def workbook_path(connection: ConnectionManager) -> PropertyValue:
    if (path := connection.setting("ExcelFilePath")).is_computed:
        return path
    whole = connection.setting("ConnectionString")
    return replace(whole, value=_data_source(whole.text), shown=_data_source(whole.shown))


def _data_source(connection_string: str) -> str:
    found = re.search(r'Data Source *= *(?:"([^"]*)|([^;]*))', connection_string, re.IGNORECASE)
    return (found[1] or found[2] or "") if found else ""
