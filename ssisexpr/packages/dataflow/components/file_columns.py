"""Import Column and Export Column, which read or write the file that each row names."""

from __future__ import annotations

import codecs
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
import pyarrow as pa

from ....connectors.names import counted
from ....connectors.oserrors import naming_os_errors
from ....connectors.text.encoding import encoded_text
from ....dataclass import dataclass
from ....dtypes.arrow import exact_arrow
from ....dtypes.charsets import decoded_text
from ....dtypes.types import BLOBS, STRINGS, T
from ....errors import (
    InputError,
    LimitError,
    RefusalError,
    ResourceError,
    UnsupportedError,
    ValidationError,
)
from ....limits import MAX_VALUE_BYTES, MIB
from ...dtsx.flow_model import Column, Port
from ...resources.datasets.dataset import path_to_write
from ...resources.environment import Environment
from ...resources.files.file_system import Access
from .base.description import Description, Origin
from .base.kind import ComponentKind, Operator
from .base.rows import Emitted, ErrorOutput, failed_row, key, type_of
from .base.saved import SavedComponent

_CANNOT_READ = 0xC02090BB
_BATCH_BYTES = 32 * MIB
_CANNOT_WRITE = 0xC02090A6
_INVALID_NAME = 0xC020207E


@dataclass(frozen=True)
class _FileColumn:
    """A column of paths, and the column that holds each file's content."""

    path: Column
    data: Column
    on_error: str

    @classmethod
    def of(cls, saved: SavedComponent, used: Column, data: Column) -> _FileColumn:
        path = saved.arriving(saved.input, used)
        if type_of(path).id not in STRINGS or type_of(data).id not in BLOBS:
            raise ValidationError(f"{path.name} is not text, or {data.name} is not a BLOB")
        return cls(path, data, used.on_error)


class _FailedRows:
    """The rows of one batch whose files could not be used."""

    def __init__(self, rows: pa.Table, code: int) -> None:
        self._rows, self._code = rows, code
        self._redirected: dict[int, tuple[int, int]] = {}  # a row: its ErrorCode and ErrorColumn

    def __contains__(self, row: int) -> bool:
        return row in self._redirected

    def add(self, row: int, column: _FileColumn, error: InputError) -> None:
        """Apply the column's disposition."""
        if isinstance(error, UnsupportedError | ResourceError):
            raise error
        code = _INVALID_NAME if error.code == "bad-path" else self._code
        if column.on_error == "redirect":
            self._redirected[row] = code, column.path.number
        elif column.on_error == "fail":
            raise failed_row(self._rows, row, error, code)

    def others(self, rows: pa.Table, start: int = 0) -> pa.Table:
        """Of some rows from `start` on, those that go on."""
        return rows.filter([start + row not in self for row in range(len(rows))])

    def rejected(self, errors: ErrorOutput) -> Emitted:
        if not self._redirected:
            return ()
        codes, columns = np.array(list(self._redirected.values()), np.uint32).view(np.int32).T
        rows = self._rows.take(list(self._redirected))
        return errors.with_codes(rows, pa.array(codes), pa.array(columns))


@dataclass(frozen=True)
class ImportColumn(ComponentKind):
    columns: Mapping[_FileColumn, bool]  # each with its ExpectBOM
    output: Port
    errors: ErrorOutput

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        columns = {
            _FileColumn.of(saved, used, data): saved.flag("ExpectBOM", used)
            for used in saved.input.columns
            if (data := saved.output_named_by(used, "FileDataColumnID"))
        }
        for column in set(saved.output.columns) - {each.data for each in columns}:
            saved.reject(f"no column names the files for {column.name}")
        return cls(columns, saved.output, saved.errors())

    def describe(self) -> Description:
        how = "the file that it names"
        return Description({each.data: Origin((each.path,), how=how) for each in self.columns})

    def start(self, environment: Environment) -> Operator:
        return _ImportOperator(self, environment)


class _ImportOperator(Operator):
    def __init__(self, kind: ImportColumn, environment: Environment) -> None:
        self._kind, self._environment = kind, environment

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        """Files may be large, so the rows go on whenever enough has been read."""
        kind, failed = self._kind, _FailedRows(rows, _CANNOT_READ)
        paths = {column: rows[key(column.path)].to_pylist() for column in kind.columns}
        contents: dict[_FileColumn, list[str | bytes | None]] = {c: [] for c in kind.columns}
        start = size = 0
        for row in range(len(rows)):
            for column, read in contents.items():
                read.append(None)
                try:
                    read[-1] = None if row in failed else self._content(paths[column][row], column)
                except InputError as error:
                    failed.add(row, column, error)
                size += len(read[-1] or "")
            if size > _BATCH_BYTES or row + 1 == len(rows):
                done = rows.slice(start, row + 1 - start)
                for column, read in contents.items():
                    values = pa.array(read, exact_arrow(type_of(column.data)))
                    done = done.append_column(key(column.data), values)
                    read.clear()
                yield kind.output, failed.others(done, start)
                start, size = row + 1, 0
        yield from failed.rejected(kind.errors)

    def _content(self, saved: str | None, column: _FileColumn) -> str | bytes:
        path, of = self._environment.path(saved or "", Access.READ), type_of(column.data)
        with naming_os_errors("read", str(path)):
            if path.stat().st_size > MAX_VALUE_BYTES:
                message = (
                    f"{path} is larger than the limit of {MAX_VALUE_BYTES // MIB} MiB for a value"
                )
                raise LimitError(message, code="value-too-large")
            if not path.is_file():
                raise InputError(f"{path} is not a regular file", code="unreadable")
            content = path.read_bytes()
        if of.id is T.IMAGE:
            return content
        if of.id is T.NTEXT and self._kind.columns[column]:
            if not content.startswith(codecs.BOM_UTF16_LE):
                raise RefusalError(f"{path} has no byte-order mark", code="encoding")
            content = content[2:]
        return decoded_text(content, of.code_page or "utf-16-le", str(path))


@dataclass(frozen=True)
class _ExportedColumn:
    column: _FileColumn
    if_exists: str  # "fail", "append" or "replace"
    writes_bom: bool


@dataclass(frozen=True)
class ExportColumn(ComponentKind):
    exports: tuple[_ExportedColumn, ...]
    output: Port
    errors: ErrorOutput

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        port, exports = saved.input, []
        for used in port.columns:
            if type_of(saved.arriving(port, used)).id in BLOBS:
                continue
            appends, replaces = saved.flag("AllowAppend", used), saved.flag("ForceTruncate", used)
            if appends and replaces:
                saved.reject("it has both AllowAppend and ForceTruncate")
            column = _FileColumn.of(saved, used, saved.named_by(used, "FileDataColumnID")[1])
            if_exists = "append" if appends else "replace" if replaces else "fail"
            exports.append(_ExportedColumn(column, if_exists, saved.flag("WriteBOM", used)))
        return cls(tuple(exports), saved.output, saved.errors())

    def describe(self) -> Description:
        settings = {}
        for each in self.exports:
            target = f"to the file in {each.column.path.name}"
            settings[each.column.data.name] = f"{target}; if it exists, {each.if_exists}"
        return Description(settings=settings, copies_rows=True)

    def start(self, environment: Environment) -> Operator:
        return _ExportOperator(self, environment)


class _ExportOperator(Operator):
    """Each file waits in a temporary folder, and appears with the flow's other outputs."""

    def __init__(self, kind: ExportColumn, environment: Environment) -> None:
        self._kind, self._environment = kind, environment
        with naming_os_errors("write", "a temporary folder"):
            self._folder = TemporaryDirectory()
        self._drafts: dict[Path, Path] = {}
        self._appended: set[Path] = set()  # the files whose earlier content stays

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        failed = _FailedRows(rows, _CANNOT_WRITE)
        for row in range(len(rows)):
            for export in self._kind.exports:
                column = export.column
                saved, value = (rows[key(each)][row].as_py() for each in (column.path, column.data))
                try:
                    if row not in failed:
                        self._write(export, saved or "", value)
                except InputError as error:
                    failed.add(row, column, error)
        yield self._kind.output, failed.others(rows)
        yield from failed.rejected(self._kind.errors)

    def _write(self, export: _ExportedColumn, saved: str, value: str | bytes | None) -> None:
        if value is None:
            return
        path, existed = path_to_write(self._environment, saved)
        exists = existed or path in self._drafts
        if path.is_dir() or (exists and export.if_exists == "fail"):
            hint = "it has neither AllowAppend nor ForceTruncate"
            raise InputError(f"{saved} exists already", code="file-exists", hint=hint)
        appends, of = exists and export.if_exists == "append", type_of(export.column.data)
        if isinstance(value, str):
            value = encoded_text(value, of.code_page, saved)
            if of.id is T.NTEXT and export.writes_bom and not appends:
                value = codecs.BOM_UTF16_LE + value
        with naming_os_errors("write", saved):
            if path not in self._drafts:
                self._drafts[path] = Path(self._folder.name, str(len(self._drafts)))
                self._appended.add(path)
            if not appends:
                self._appended.discard(path)
            with self._drafts[path].open("ab" if appends else "wb") as draft:
                draft.write(value)

    def finish(self) -> Emitted:
        for path, draft in self._drafts.items():
            self._environment.outputs.make_folder(path.parent)
            self._environment.outputs.copy_file(draft, path, append=path in self._appended)
        return ()

    def close(self) -> None:
        self._folder.cleanup()

    def facts(self) -> dict[str, Any]:
        return {"wrote": counted(len(self._drafts), "file")}
