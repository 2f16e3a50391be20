"""A workbook that a package fills. It is written whole each time, as plain values."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import pyarrow as pa

from ....connectors import Outputs, find_column
from ....connectors.excel.workbook import Sheet, open_workbook
from ....connectors.excel.writer import SheetSink, Workbook
from ....errors import InputError, UnsupportedError, show
from ....options import Option
from ....transforms.batches import conformed, widened
from ..environment import Environment
from ..files.file_system import Access
from ..files.overlay import stamp


class Sheets:
    """A workbook that was there before can be filled only if it is a copy, and holds no rows."""

    def __init__(self, environment: Environment, saved: str) -> None:
        files, self._held = environment.files, environment.held
        exists = files.kind_of(saved, Access.WRITE) == "file"
        self._path = environment.path(saved, Access.WRITE)
        known, sheets = self._held.get((Sheets, self._path), (None, {}))
        self._sheets: dict[str, pa.Table] = dict(sheets) if exists else {}
        if exists and known != stamp(self._path):
            if self._path not in files.changed():
                hint = f"give {Option('keep_inputs', True)}, which fills a copy"
                message = f"filling {self._path} would lose its formats and formulas"
                raise UnsupportedError(message, hint=hint)
            self._sheets = _headers(self._path)
            environment.note(
                f"{saved} keeps the names of its sheets and columns, but loses its formatting"
            )
        if not saved.strip().lower().endswith(".xlsx"):
            environment.note(f"{saved} is written in .xlsx format")

    def _find(self, table: str) -> str | None:
        """The driver calls a sheet by its name with `$`, or with `_` for each other sign."""
        wanted = re.sub(r"\W", "_", table.removesuffix("$")).casefold()
        return next((s for s in self._sheets if re.sub(r"\W", "_", s).casefold() == wanted), None)

    def create(self, table: str, columns: Sequence[str]) -> None:
        if (found := self._find(table)) and self._sheets[found].num_columns:
            raise InputError(f"the sheet {show(found)} exists already", code="table-exists")
        name = found or re.sub(r"\W", "_", table.removesuffix("$"))
        self._sheets[name] = pa.table({column: pa.nulls(0) for column in columns})

    def drop(self, table: str) -> None:
        """The driver only clears a sheet."""
        if found := self._find(table):
            self._sheets[found] = pa.table({})

    def append(self, table: str, columns: Sequence[str], rows: pa.Table) -> None:
        """A sheet that is not there yet gets the `columns` that the package saved."""
        name = self._find(table) or table.removesuffix("$")
        earlier = self._sheets.get(name)
        if earlier is None or not earlier.num_columns:
            earlier = pa.table({column: pa.nulls(0) for column in columns})
        names = [find_column(column, earlier.column_names) for column in rows.column_names]
        if None in names:
            missing = show(rows.column_names[names.index(None)])
            raise InputError(
                f"the sheet {show(name)} has no column {missing}", code="unknown-column"
            )
        rows = rows.rename_columns(names)
        schema = widened(earlier.schema, rows.schema)
        self._sheets[name] = pa.concat_tables(conformed(each, schema) for each in (earlier, rows))

    def save(self) -> None:
        if not self._sheets:
            return
        with ExitStack() as cleanup, Outputs() as outputs:
            outputs.make_folder(self._path.parent)
            workbook = Workbook(str(self._path), outputs.open_file(self._path))
            cleanup.callback(workbook.release)
            for name, rows in self._sheets.items():
                sink = SheetSink(f"{self._path}#{name}", rows.schema, workbook, name)
                sink.write(rows)
                sink.finish()
            workbook.finish()
        self._held[Sheets, self._path] = stamp(self._path), self._sheets


def _headers(path: Path) -> dict[str, pa.Table]:
    sheets = {}
    with open_workbook(str(path)) as workbook:
        for name in workbook.sheet_names:
            rows = (row for row in Sheet(workbook, str(path), name).rows() if set(row) != {None})
            header = next(rows, [])
            if next(rows, None) or None in header or len(set(header)) < len(header):
                hint = "leave its folder unmapped, so that a new workbook is written"
                raise UnsupportedError(f"{path}#{name} contains more than a header row", hint=hint)
            sheets[name] = pa.table({str(column): pa.nulls(0) for column in header})
    return sheets
