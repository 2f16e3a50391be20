"""A sheet of an Excel workbook."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from ...connectors import Address, Source, open_input
from ..environment.databases import TableName
from ..environment.environment import Environment
from ..environment.variables import ConnectionManager, PropertyValue
from .database import Query, Table
from .dataset import File


@dataclass(frozen=True)
class Workbook(File):
    part: Table | Query  # what the component asks of Excel's driver

    @classmethod
    def of(cls, connection: ConnectionManager, part: Table | Query) -> Workbook:
        path = connection.setting("ExcelFilePath")
        if not path.is_computed:
            whole = connection.setting("ConnectionString")
            path = replace(whole, value=_data_source(whole.text), shown=_data_source(whole.shown))
        return cls(connection, path, part)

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

    @property
    def _sheet(self) -> str | None:
        name = ".".join(self.table).strip("'")
        return name[:-1] if name.endswith("$") else None

    def lacks(self, environment: Environment) -> str | None:
        return super().lacks(environment) if self._sheet else ""

    def open(self, environment: Environment, given: Address | None) -> Source:
        address = given or Address(str(self.local_path(environment)), self._sheet)
        options = environment.reading
        if address.kind == "excel" and self.connection:
            settings = self.connection.setting("ConnectionString").text
            options = replace(options, header=options.header and "HDR=NO" not in settings.upper())
        return open_input(address, options, environment.note)


def _data_source(connection_string: str) -> str:
    found = re.search(r'Data Source="?([^;"]*)', connection_string, re.IGNORECASE)
    return found[1] if found else ""
