"""Bulk Insert Task: appends the fields of a text file to a table, by position."""

import re
from dataclasses import dataclass
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from ....connectors import ReadOptions
from ....connectors.flatfile import UTF16, FlatColumn, FlatFile, FlatLayout
from ....connectors.names import counted
from ....dtypes.codepages import CODECS
from ....errors import Error, show
from ...dtsx.document import number
from ...resources.databases.sessions import LoadOptions, WritableSession
from ...resources.datasets.database import DatabaseTable
from ...resources.datasets.dataset import File
from ...resources.datasets.flat_file import unescaped
from .base.description import TaskDescription
from .base.kind import TaskEnvironment, TaskKind, TaskOutcome
from .base.saved import SavedTask

_FILE_TYPES = {0: "Char", 1: "Native", 2: "WideChar", 3: "WideNative"}
_CODE_PAGES = {"RAW": 1252, "ACP": 1252, "OEM": 437}


@dataclass(frozen=True)
class BulkInsert(TaskKind):
    file: File
    table: DatabaseTable
    field_end: bytes
    row_end: bytes
    code_page: int
    first_row: int
    last_row: int  # 0 for all
    batch_rows: int  # that commit together; 0 for all
    max_errors: int  # the rows that may fail to convert before it stops; 0 for no limit

    @classmethod
    def read(cls, saved: SavedTask) -> Self:
        def connection(end: str) -> str:
            return saved.setting(f"{end}Connection", f"{end}ConnectionName")

        source = saved.connection(connection("Source"), "source connection")
        loading = LoadOptions(
            saved.flag("KeepNulls"),
            saved.flag("KeepIdentity"),
            saved.flag("CheckConstraints", default=True),
            saved.flag("FireTriggers"),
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
            DatabaseTable(saved.connection(connection("Destination")), name, loading),
            _terminator(saved.setting("FieldTerminator")) or b"\t",
            _terminator(saved.setting("RowTerminator")) or b"\r\n",
            UTF16 if file_type == "WideChar" else code_page,
            max(saved.number("FirstRow", default=1), 1),
            saved.number("LastRow"),
            max(saved.number("BatchSize"), 0),
            max(saved.number("MaximumErrors"), 0),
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

    def start(self, environment: TaskEnvironment) -> TaskOutcome:
        session, name = environment.session(self.table.connection), self.table.table
        rows = self._rows(environment, session.column_names(name))
        size, skipped = self.batch_rows or len(rows) or 1, dict[int, Error]()
        for start in range(0, len(rows), size):
            self._load(session, rows[start : start + size], start, skipped)
        if skipped:
            first, count = min(skipped), counted(len(skipped), "row")
            raise self._at(
                first, skipped[first], f"; {count} did not convert, and the rest are loaded"
            )
        return TaskOutcome(len(rows))

    def _load(
        self, session: WritableSession, batch: pa.Table, start: int, skipped: dict[int, Error]
    ) -> None:
        """A row that does not convert is `skipped`. Any other refusal fails the batch."""
        name, loading = self.table.table, self.table.loading
        if not (refused := session.insert(name, batch, loading, skip_refused=False).refused):
            return
        kept = list(range(len(batch)))
        if unconvertible := session.unconvertible(name, batch, loading):
            skipped |= {start + at: error for at, error in unconvertible.items()}
            if 0 < self.max_errors < len(skipped):
                last = sorted(skipped)[self.max_errors]
                outcome = f"; that passes MaximumErrors, {self.max_errors:,}, so the load stopped"
                raise self._at(last, skipped[last], outcome)
            kept = [at for at in kept if at not in unconvertible]
            rest = batch.take(pa.array(kept, pa.int64()))
            refused = session.insert(name, rest, loading, skip_refused=False).refused
        if refused:
            at, error = next(iter(refused.items()))
            raise self._at(start + kept[at], error)

    def _at(self, row: int, error: Error, outcome: str = "") -> Error:
        where = f"{self.file.path.shown}, row {self.first_row + row:,}"
        return error.amended(message=error.message + outcome).within(where)

    def _rows(self, environment: TaskEnvironment, names: list[str]) -> pa.Table:
        """No field is quoted, and an empty one is NULL."""
        ends = [self.field_end for _ in names[1:]] + [self.row_end]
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
