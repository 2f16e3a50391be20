"""Keeps the embedded tables that a run changes: in their own file, or under the output folder."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

import pyarrow as pa

from ....connectors import Address, Notify, Outputs
from ....connectors.formats import FILE_FORMATS
from ....connectors.formatting import as_text
from ....connectors.oserrors import naming_os_errors
from ....connectors.text.table_file import TableFileSink
from ....dataclass import dataclass
from ....errors import InputError, ResourceError, UsageError
from ....options import FILE, FOLDER, Option
from ....signals import uninterrupted
from ....tsql import ObjectName
from ...resources.databases.embedded_server import EmbeddedServer
from ...resources.databases.servers import Servers
from ...resources.files.local_paths import FileNames, LocalPaths
from ...resources.files.protected import ProtectedFiles
from ...resources.files.removals import RowSaver
from .seeding import EmbeddedTable

TABLES_FOLDER = "tables"
_PART_ROWS = 1 << 20


class ChangedTable(NamedTuple):
    """An embedded table that a run changed.

    `name` is its full name, and `rows` is the number of rows that it now has. `file` is its copy
    under the output folder, or `None` if it has none.
    """

    name: str
    rows: int
    file: Path | None


@dataclass
class _TableFile:
    """What the file of one table holds."""

    path: Path
    rows: int = 0
    columns: list[str] | None = None  # None until this run has written it
    versions: tuple[object, int] = (None, -1)


class TableExporter(RowSaver):
    """A table that has only gained rows has them added to its CSV. Any other is written anew.

    That is done at the first, second, fourth and eighth removal that needs it, and so on. The
    removals between those wait, unless the package or a function needs the folder as it should be.
    """

    def __init__(
        self,
        servers: Servers,
        folder: Path | None,
        inputs: ProtectedFiles,
        note: Notify,
        to: str = "csv",
    ) -> None:
        self._ending = _ending(to, folder)
        self._servers, self._folder, self._inputs, self._note = servers, folder, inputs, note
        self._files: dict[tuple[EmbeddedServer, tuple[str, ...]], _TableFile] = {}
        self._names = FileNames()
        self._removals = 0
        self._is_held_up = False  # by a transaction

    def prepare(self, written: Collection[EmbeddedTable]) -> None:
        """Refuse an output folder that could not take some tables, before any work is done."""
        if self._folder is None:
            return
        with Outputs() as trial:
            for folder in [self._folder] + ([self._folder / TABLES_FOLDER] if written else []):
                trial.make_folder(folder)
                with naming_os_errors("write", str(folder)):
                    TemporaryFile(dir=folder).close()
            for _, name in written:
                path = self._path(FileNames().free(str(name), self._ending), name)
                if path.exists():
                    with naming_os_errors("write", str(path)):
                        path.open("ab").close()
            trial.abandon()

    def check(self, saved: str) -> None:
        changed = self._changed()
        if self._folder is None and (lost := [n for server, n in changed if not server.file]):
            message = (
                f"removing {saved} could lose the rows of {lost[0]}, which exist only in memory"
            )
            hint = (
                f"give {Option('database', FILE)} or {Option('output', FOLDER)}, "
                f"and for a trial {Option('keep_inputs', True)}"
            )
            raise UsageError(message, code="no-output", hint=hint)
        if self._servers.has_uncommitted:
            self._note(
                "an input was moved or deleted while the package's transaction was open, "
                "and a rollback does not restore it"
            )

    def save(self, *, may_wait: bool) -> bool:
        self._is_held_up = self._has_uncommitted
        if may_wait and self._is_held_up:
            return False
        stale = [(server, name) for server, name in self._stale() if not server.file]
        if may_wait and stale:
            self._removals += 1
            if self._removals.bit_count() > 1:
                return False
        self._write(stale)
        return True

    @property
    def is_overdue(self) -> bool:
        return self._is_held_up and not self._has_uncommitted

    @property
    def _has_uncommitted(self) -> bool:
        """Whether an open transaction has changed a table that only the output folder keeps."""
        servers = self._servers.embedded if self._folder else ()
        return any(s.database.uncommitted for s in servers if s.is_open and not s.file)

    def finish(self) -> list[ChangedTable]:
        self._write(self._stale())
        changed = self._changed()
        for key in self._files.keys() - {(server, name.key) for server, name in changed}:
            with naming_os_errors("write", str(path := self._files.pop(key).path)):
                path.unlink(missing_ok=True)  # its table was dropped since
        files = (self._files.get((server, name.key)) for server, name in changed)
        return [
            ChangedTable(
                str(name),
                file.rows if file else count_rows(server, name),
                file.path if file else None,
            )
            for (server, name), file in zip(changed, files, strict=True)
        ]

    def _changed(self) -> list[EmbeddedTable]:
        servers = (server for server in self._servers.embedded if server.is_open)
        return [(server, name) for server in servers for name in sorted(server.database.changed)]

    def _stale(self) -> list[EmbeddedTable]:
        """The tables whose files lack something that is committed."""
        return [
            (server, name)
            for server, name in (self._changed() if self._folder else ())
            if name not in server.database.uncommitted
            and self._file(server, name).versions != server.database.versions(name)
        ]

    def _file(self, server: EmbeddedServer, name: ObjectName) -> _TableFile:
        if (key := (server, name.key)) not in self._files:
            self._files[key] = _TableFile(
                self._path(self._names.free(str(name), self._ending), name)
            )
        return self._files[key]

    def _path(self, file: str, table: ObjectName) -> Path:
        assert self._folder
        path = LocalPaths().inside(self._folder, (TABLES_FOLDER, file), str(table))
        if given := self._inputs.find(path):
            message = f"writing {table} would destroy {given}, which this run uses"
            raise UsageError(
                message, code="overwrites-input", hint=f"give {Option('output')} another folder"
            )
        return path

    def _write(self, tables: list[EmbeddedTable]) -> None:
        """Tables that grew come first, so that a kill finds moved rows in one file or another."""
        counts = {each: count_rows(*each) for each in tables}
        try:
            for each in sorted(tables, key=lambda each: self._file(*each).rows - counts[each]):
                self._write_table(*each, counts[each])
        except InputError as error:  # it is no task's failure
            raise error.converted(ResourceError) from None

    def _write_table(self, server: EmbeddedServer, name: ObjectName, count: int) -> None:
        file, session = self._file(server, name), server.own_session
        versions = server.database.versions(name)
        is_csv = self._ending == ".csv"
        schema = _rows(server, name, range(0), is_csv).schema
        for column in session.computed_columns(name):
            if column not in schema.names:
                self._note(f"{name} is written without {column}, whose formula is not supported")
        appends = is_csv and (file.versions[0], file.columns) == (versions[0], schema.names)
        with uninterrupted(), Outputs(notify=self._note) as outputs:
            outputs.make_folder(file.path.parent)
            if is_csv:
                content = outputs.open_file(file.path, append=appends)
                sink = outputs.adopt(
                    TableFileSink(str(file.path), schema, content, has_header=not appends)
                )
            else:
                sink = outputs.open(Address(str(file.path)), schema)
            for part in parts_of(file.rows if appends else 0, count):
                sink.write(_rows(server, name, part, is_csv))
            outputs.commit()
            file.rows, file.columns, file.versions = count, schema.names, versions


def _ending(to: str, folder: Path | None) -> str:
    ending = "." + to.lower().removeprefix(".")
    endings = [each for format in FILE_FORMATS for each in format.written_endings]
    if ending not in endings:
        message = f"{Option('to', to)} is not a format in which tables can be written"
        hint = f"use {', '.join(each[1:] for each in endings)}"
        raise UsageError(message, code="unknown-format", hint=hint)
    if folder is None and ending != ".csv":
        message = f"{Option('to')} has no effect without a folder"
        raise UsageError(message, code="unused-option", hint=f"add {Option('output', FOLDER)}")
    return ending


def parts_of(start: int, count: int) -> Iterator[range]:
    """The rows from `start` of a table that has `count`, in parts that fit in memory."""
    return (range(first, first + _PART_ROWS) for first in range(start, count, _PART_ROWS))


def _rows(server: EmbeddedServer, name: ObjectName, part: range, is_csv: bool) -> pa.Table:
    """CSV gets bytes as text, so that empty ones, such as a hierarchy's root, differ from NULL."""
    rows = server.own_session.read(name, unfilled=True, rows=part).table
    for at, column in enumerate(rows.columns):
        if is_csv and column.type in (pa.binary(), pa.large_binary()):
            rows = rows.set_column(at, rows.column_names[at], as_text(column.combine_chunks()))
    return rows


def count_rows(server: EmbeddedServer, name: ObjectName) -> int:
    rows = server.own_session.run(f"SELECT COUNT_BIG(*) FROM {name.quoted}").results[0].table
    return int(rows[0][0].as_py())
