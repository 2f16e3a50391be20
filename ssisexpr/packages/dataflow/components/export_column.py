"""Export Column: writes a column's value to the file that each row names."""

from __future__ import annotations

import codecs
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import pyarrow as pa

from ....connectors.names import counted
from ....connectors.oserrors import naming_os_errors
from ....connectors.text.encoding import encoded_text
from ....dtypes.types import BLOBS, T
from ....errors import InputError
from ...dtsx.flow_model import Port
from ...resources.datasets.dataset import path_to_write
from ...resources.environment import Environment
from .base.description import Description
from .base.kind import ComponentKind, Operator
from .base.row_files import FailedRows, FileColumn
from .base.rows import Emitted, ErrorOutput, key, type_of
from .base.saved import SavedComponent

_CANNOT_OPEN = 0xC02090A6


@dataclass(frozen=True)
class Export:
    column: FileColumn
    if_exists: str  # "fail", "append" or "replace"
    writes_mark: bool


@dataclass(frozen=True)
class ExportColumn(ComponentKind):
    exports: tuple[Export, ...]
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
                saved.refuse("it has both AllowAppend and ForceTruncate")
            column = FileColumn.of(saved, used, saved.named_by(used, "FileDataColumnID")[1])
            if_exists = "append" if appends else "replace" if replaces else "fail"
            exports.append(Export(column, if_exists, saved.flag("WriteBOM", used)))
        return cls(tuple(exports), saved.output, saved.errors())

    def describe(self) -> Description:
        settings = {}
        for each in self.exports:
            place = f"to the file in {each.column.path.name}"
            settings[each.column.data.name] = f"{place}; if it exists, {each.if_exists}"
        return Description(settings=settings, copies_rows=True)

    def start(self, environment: Environment) -> Operator:
        return _Exporting(self, environment)


class _Exporting(Operator):
    """Each file waits in a temporary folder, and appears with the flow's other outputs."""

    def __init__(self, kind: ExportColumn, environment: Environment) -> None:
        self._kind, self._environment = kind, environment
        with naming_os_errors("write", "a temporary folder"):
            self._folder = TemporaryDirectory()
        self._drafts: dict[Path, Path] = {}
        self._appended: set[Path] = set()  # the files whose earlier content stays

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        failed = FailedRows(rows, _CANNOT_OPEN)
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

    def _write(self, export: Export, saved: str, value: str | bytes | None) -> None:
        if value is None:
            return
        path, existed = path_to_write(self._environment, saved)
        exists = existed or path in self._drafts
        if path.is_dir() or (exists and export.if_exists == "fail"):
            hint = "it has neither AllowAppend nor ForceTruncate"
            raise InputError(f"{saved} exists already", code="file-exists", hint=hint)
        appends, of = exists and export.if_exists == "append", type_of(export.column.data)
        if isinstance(value, str):
            is_marked = of.id is T.NTEXT and export.writes_mark and not appends
            value = codecs.BOM_UTF16_LE * is_marked + encoded_text(value, of.code_page, saved)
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
