"""What a source, lookup or destination names in the outside world: a table, a query or a file."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from ...errors import InputError
from ..dtsx.document import number
from ..dtsx.model import Component
from .context import Context

_NAME = r"""\[(?:[^\]]|\]\])++\] | "(?:[^"]|"")++" | `[^`]++` | [^\s.\[\]"`;()]++"""
_WHOLE_TABLE = re.compile(
    rf"\s*select\s+\*\s+from\s+((?:{_NAME})(?:\.+(?:{_NAME}))*)\s*;?\s*", re.IGNORECASE | re.VERBOSE
)
_TABLE_SETTINGS = (
    *("OpenRowset", "TableOrViewName", "TableName", "BulkInsertTableName"),
    *("RefTermTable", "OutTermTable"),
)


class Outside:
    """Each answer is worked out when asked for, since it may rest on a value that is not known."""

    def __init__(self, context: Context, component: Component) -> None:
        self._context = context
        self._component = component
        self.connection = context.package.connection_of(component)
        self.connection_name = (
            self.connection.name if self.connection else component.connection_name
        )
        self.is_file = component.kind.startswith(("FlatFile", "Excel", "Raw", "Cache")) or (
            component.kind == "Lookup" and self._setting("ConnectionType") == "1"
        )

    def _setting(self, name: str) -> str:
        return self._context.property_of(self._component, name).strip()

    def _access(self) -> tuple[bool, str]:
        """Whether a query is read, and the setting that holds it or the table's name."""
        has = self._component.properties
        mode = number(self._setting("AccessMode"), -1)
        if has.keys() & {"openrowset", "openrowsetvariable", "sqlcommandvariable"}:
            if mode == 3 and not self._component.inputs:
                return True, "SqlCommandVariable"
            chosen = {1: "OpenRowsetVariable", 2: "SqlCommand", 4: "OpenRowsetVariable"}
            return mode == 2, chosen.get(mode, "OpenRowset")
        table = next((name for name in _TABLE_SETTINGS if name.lower() in has), "")
        is_query = "sqlcommand" in has and (mode > 0 or not table)
        return is_query, "SqlCommand" if is_query else table

    def _text(self, setting: str, *, shown: bool = False) -> str:
        if setting.endswith("Variable"):
            value = self._context.variable(self._setting(setting))
            return str(value.shown if shown else value.held.value).strip()
        if shown:
            return self._context.shown_property(self._component, setting).strip()
        return self._setting(setting)

    def table(self, *, shown: bool = False) -> tuple[str, ...]:
        """The parts of the table's name; none for a query, unless it is all of one table."""
        is_query, setting = self._access()
        text = self._text(setting, shown=shown)
        if is_query:
            text = whole[1] if (whole := _WHOLE_TABLE.fullmatch(text)) else ""
        elif not re.search(r'[\["`.]', text):
            return (text,) if text else ()
        parts = re.findall(_NAME, text, re.VERBOSE)
        return tuple(p[1:-1].replace(p[-1] * 2, p[-1]) if p[0] in '["`' else p for p in parts)

    def query(self, *, shown: bool = False) -> str:
        is_query, setting = self._access()
        return self._text(setting, shown=shown) if is_query else ""

    def parameters(self) -> list[Any]:
        """The values for the query's question marks, in order."""
        mapped = re.findall(r'"[^"]*",([^;]+);', self._setting("ParameterMapping"))
        return [self._context.variable(name).held.value for name in mapped]

    def file_path(self) -> str:
        """The path of a flat file or a workbook, on its author's machine."""
        if not self.connection or self.connection.kind not in ("FLATFILE", "EXCEL"):
            return ""
        path = self._context.setting(self.connection, "ConnectionString")
        if self.connection.kind == "FLATFILE":
            return path
        inner = re.search(r'Data Source="?([^;"]*)', path, re.IGNORECASE)
        return self._context.setting(self.connection, "ExcelFilePath") or (
            inner[1] if inner else ""
        )

    def file_beside(self) -> Path | None:
        """The file of that name in the package's folder, if it can stand for the source."""
        if self.connection and self.connection.kind == "EXCEL" and not self.sheet():
            return None
        project = self._context.package.project
        try:
            return project.data_file(self.file_path())
        except InputError as error:
            saved = self.connection.settings.get("ConnectionString", "") if self.connection else ""
            if error.code != "unknown-value" or not (found := project.data_file(saved)):
                raise
            cause = error.message.partition("\n")[0]
            self._context.notify(
                f"{cause}; so {found.name}, the file last saved in the package, is read"
            )
            return found

    def sheet(self) -> str | None:
        """The name of the sheet, if all of one is read."""
        name = ".".join(self.table()).strip("'")
        return name[:-1] if name.endswith("$") else None
