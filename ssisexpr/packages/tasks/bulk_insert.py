"""Bulk Insert Task: appends the fields of a text file to a table, by position."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from ...connectors import ReadOptions
from ...connectors.flatfile import UTF16, FlatColumn, FlatFile, FlatLayout
from ...dtypes.codepages import CODECS
from ...errors import Error, UnsupportedError, show
from ..datasets.database import Table
from ..datasets.dataset import File
from ..datasets.flat_layout import unescaped
from ..dtsx.document import number
from ..environment.databases import Loading
from .base.description import TaskDescription
from .base.kind import TaskEnvironment, TaskKind, Work
from .base.saved import SavedTask

_FILE_TYPES = {0: "Char", 1: "Native", 2: "WideChar", 3: "WideNative"}
_CODE_PAGES = {"RAW": 1252, "ACP": 1252, "OEM": 437}
_ROW_FAULTS = ("sql", "database", "cannot-hold")  # the codes of errors that a row can cause


@dataclass(frozen=True)
class BulkInsert(TaskKind):
    file: File
    table: Table
    field_end: bytes
    row_end: bytes
    code_page: int
    first_row: int
    last_row: int  # 0 for all
    batch_rows: int  # that commit together; 0 for all
    tolerates_errors: bool

    @classmethod
    def read(cls, saved: SavedTask) -> Self:
        def connection(end: str) -> str:
            return saved.setting(f"{end}Connection", f"{end}ConnectionName")

        source = saved.connection(connection("Source"), "source connection")
        loading = Loading(
            saved.flag("KeepNulls"),
            saved.flag("KeepIdentity"),
            saved.flag("CheckConstraints", default=True),
        )
        name = saved.need(saved.value("DestinationTableName"))
        if not name.is_computed and not name.text.strip():
            saved.refuse("it names no table")
        if saved.flag("UseFormatFile"):
            saved.refuse(f"it uses a format file, {saved.value('FormatFile').shown}")
        file_type = saved.choice("DataFileType", None, _FILE_TYPES)
        if file_type.endswith("Native"):
            saved.refuse("its file is in SQL Server's native format")
        page = saved.setting("CodePage", default="RAW")
        code_page = _CODE_PAGES.get(page.upper()) or number(page)
        if code_page not in CODECS:
            saved.refuse(f"its file has code page {page}")
        return cls(
            File(source, saved.path_of(source)),
            Table(saved.connection(connection("Destination")), name, loading),
            _terminator(saved.setting("FieldTerminator")) or b"\t",
            _terminator(saved.setting("RowTerminator")) or b"\r\n",
            UTF16 if file_type == "WideChar" else code_page,
            max(saved.number("FirstRow", default=1), 1),
            saved.number("LastRow"),
            max(saved.number("BatchSize"), 0),
            saved.number("MaximumErrors") > 0,
        )

    def describe(self) -> TaskDescription:
        loading = self.table.loading
        settings = {
            "file": self.file.path.shown,
            "table": self.table.shown_table,
            "fields end with": show(self.field_end.decode()),
            "rows end with": show(self.row_end.decode()),
            "rows": f"{self.first_row} to {self.last_row or 'the last'}",
            "NULLs": "kept" if loading.keep_nulls else "take their columns' defaults",
            "identity": "kept" if loading.keep_identity else "numbered by the table",
        }
        connections = tuple(filter(None, (self.file.connection, self.table.connection)))
        return TaskDescription(settings, connections, reads=(self.file,), writes=(self.table,))

    def start(self, environment: TaskEnvironment) -> Work:
        session, name = environment.session(self.table.connection), self.table.table
        rows = self._rows(environment, session.column_names(name))
        size = self.batch_rows or len(rows) or 1
        try:
            for start in range(0, len(rows), size):
                batch = rows[start : start + size]
                sent = session.insert(name, batch, self.table.loading, skip_refused=False)
                for at, refusal in sent.refused.items():
                    where = f"{self.file.path.shown}, row {self.first_row + start + at:,}"
                    raise refusal.amended(message=f"{where}: {refusal.message}")
        except Error as error:
            if not self.tolerates_errors or error.code not in _ROW_FAULTS:
                raise
            problem = f"it would set aside up to MaximumErrors rows, and one fails: {error.message}"
            raise UnsupportedError(problem) from None
        return Work(len(rows))

    def _rows(self, environment: TaskEnvironment, names: list[str]) -> pa.Table:
        """No field is quoted, and an empty one is NULL."""
        ends = [*[self.field_end] * (len(names) - 1), self.row_end]
        columns = (FlatColumn(name, end, 0, False) for name, end in zip(names, ends, strict=True))
        layout = FlatLayout(
            tuple(columns),
            qualifier=b"",
            code_page=self.code_page,
            locale=-1,
            title_rows=0,
            title_delimiter=self.row_end,
            has_header=False,
            skipped_rows=0,
            short_rows_end=False,
        )
        wanted = {name: at for at, name in enumerate(names)}
        path, options = self.file.local_path(environment), environment.reading
        options = ReadOptions(encoding=options.encoding, nulls=options.nulls)
        with FlatFile(str(path), layout, wanted, options, environment.note) as source:
            rows = source.read_all()[self.first_row - 1 : self.last_row or None]
        return pa.table([pc.if_else(pc.equal(c, ""), None, c) for c in rows.columns], names)


def _terminator(saved: str) -> bytes:
    """The designer writes a word before the character, as in `Comma {,}`."""
    return b"\t" if saved == "Tab" else unescaped(re.sub(r"^[\w ]+ (?=\{.\}$)", "", saved))
