"""Bulk Insert Task: appends the fields of a text file to a table, by position."""

import re
from typing import Self

from ....connectors.flatfile import UTF16
from ....connectors.names import counted
from ....dataclass import dataclass
from ....dtypes.codepages import CODECS
from ....errors import Error, show
from ....tsql.bulk import CODE_PAGE_NAMES, load_in_batches
from ....tsql.external import DataFile
from ...dtsx.document import number
from ...resources.databases.sessions import LoadOptions
from ...resources.datasets.database import DatabaseTable
from ...resources.datasets.dataset import File
from ...resources.datasets.flat_file import unescaped
from ...resources.files.bulk_files import read_fields
from .base.description import TaskDescription
from .base.kind import TaskEnvironment, TaskKind, TaskOutcome
from .base.saved import SavedTask

_FILE_TYPES = {0: "Char", 1: "Native", 2: "WideChar", 3: "WideNative"}


@dataclass(frozen=True)
class BulkInsert(TaskKind):
    file: File
    table: DatabaseTable
    layout: DataFile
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
            are_fields=True,
        )
        name = saved.need(saved.value("DestinationTableName"))
        if not name.is_computed and not name.text.strip():
            saved.reject("it names no table", code="empty-setting")
        if saved.flag("UseFormatFile"):
            saved.refuse(f"it uses a format file, {saved.value('FormatFile').shown}")
        file_type = saved.choice("DataFileType", None, _FILE_TYPES)
        if file_type.endswith("Native"):
            saved.refuse("its file is in SQL Server's native format")
        page = saved.setting("CodePage", default="RAW")
        code_page = CODE_PAGE_NAMES.get(page.upper()) or number(page)
        if code_page not in CODECS:
            saved.refuse(f"its file has code page {page}")
        path = saved.path_of(source)
        layout = DataFile(
            path.shown,
            _terminator(saved.setting("FieldTerminator")) or b"\t",
            _terminator(saved.setting("RowTerminator")) or b"\r\n",
            UTF16 if file_type == "WideChar" else code_page,
            first_row=max(saved.number("FirstRow", default=1), 1),
            last_row=max(saved.number("LastRow"), 0),
        )
        return cls(
            File(source, path),
            DatabaseTable(saved.connection(connection("Destination")), name, loading),
            layout,
            max(saved.number("BatchSize"), 0),
            max(saved.number("MaximumErrors"), 0),
        )

    def describe(self) -> TaskDescription:
        loading, layout = self.table.loading, self.layout
        settings = {
            "file": self.file.path.shown,
            "table": self.table.shown_table,
            "fields end with": show(layout.field_end.decode()),
            "rows end with": show(layout.row_end.decode()),
            "rows": f"{layout.first_row} to {layout.last_row or 'the last'}",
            "NULLs": "kept" if loading.keep_nulls else "take their columns' defaults",
            "identity": "kept" if loading.keep_identity else "numbered by the table",
        }
        connections = tuple(filter(None, (self.file.connection, self.table.connection)))
        return TaskDescription(settings, connections, reads=(self.file,), writes=(self.table,))

    def start(self, environment: TaskEnvironment) -> TaskOutcome:
        session, name = environment.session(self.table.connection), self.table.table
        loading, names = self.table.loading, session.column_names(name)
        path = self.file.local_path(environment)
        fields = read_fields(
            path, self.layout, len(names), environment.reading, environment.note, is_exact=False
        )
        outcome = load_in_batches(
            fields.rename_columns(names),
            self.batch_rows,
            self.max_errors or None,
            lambda rows: session.insert(name, rows, loading, skip_refused=False).refused,
            lambda rows: session.unconvertible(name, rows, loading),
        )
        if outcome.failure:
            passed = f"; that exceeds MaximumErrors, {self.max_errors:,}, so the load stopped"
            raise self._at(*outcome.failure, passed if outcome.has_too_many_errors else "")
        if skipped := outcome.skipped:
            first, count = min(skipped), counted(len(skipped), "row")
            raise self._at(
                first, skipped[first], f"; {count} did not convert, and the rest are loaded"
            )
        return TaskOutcome(outcome.loaded)

    def _at(self, row: int, error: Error, outcome: str = "") -> Error:
        where = f"{self.file.path.shown}, row {self.layout.first_row + row:,}"
        return error.amended(message=error.message + outcome).within(where)


def _terminator(saved: str) -> bytes:
    """The designer writes a word before the character, as in `Comma {,}`."""
    return b"\t" if saved == "Tab" else unescaped(re.sub(r"^[\w ]+ (?=\{.\}$)", "", saved))
