"""Import Column: fills a new column with the file that each row names."""

from __future__ import annotations

import codecs
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import pyarrow as pa

from ....connectors.oserrors import naming_os_errors
from ....dtypes.arrow import exact_arrow
from ....dtypes.charsets import decoded_text
from ....dtypes.types import T
from ....errors import InputError, LimitError, RefusalError
from ....limits import MAX_VALUE_BYTES, MIB
from ...dtsx.flow_model import Port, lineage_in
from ...resources.environment import Environment
from ...resources.files.file_system import Access
from .base.description import Description, Origin
from .base.kind import ComponentKind, Operator
from .base.row_files import FailedRows, FileColumn
from .base.rows import Emitted, ErrorOutput, key, type_of
from .base.saved import SavedComponent

_CANNOT_OPEN = 0xC02090BB
_BATCH_BYTES = 32 * MIB


@dataclass(frozen=True)
class ImportColumn(ComponentKind):
    columns: Mapping[FileColumn, bool]  # each with its ExpectBOM
    output: Port
    errors: ErrorOutput

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        made = {
            name: column for column in saved.output.columns for name in (column.lineage, column.id)
        }
        columns = {
            FileColumn.of(saved, used, data): saved.flag("ExpectBOM", used)
            for used in saved.input.columns
            if (data := made.get(lineage_in(saved.setting("FileDataColumnID", used))))
        }
        for column in set(saved.output.columns) - {each.data for each in columns}:
            saved.refuse(f"no column names the files for {column.name}")
        return cls(columns, saved.output, saved.errors())

    def describe(self) -> Description:
        how = "the file that it names"
        return Description({each.data: Origin((each.path,), how=how) for each in self.columns})

    def start(self, environment: Environment) -> Operator:
        return _Importing(self, environment)


class _Importing(Operator):
    def __init__(self, kind: ImportColumn, environment: Environment) -> None:
        self._kind, self._environment = kind, environment

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        """Files may be large, so the rows go on whenever enough has been read."""
        kind, failed = self._kind, FailedRows(rows, _CANNOT_OPEN)
        paths = {column: rows[key(column.path)].to_pylist() for column in kind.columns}
        contents: dict[FileColumn, list[str | bytes | None]] = {c: [] for c in kind.columns}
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

    def _content(self, saved: str | None, column: FileColumn) -> str | bytes:
        path, of = self._environment.path(saved or "", Access.READ), type_of(column.data)
        with naming_os_errors("read", str(path)):
            if path.stat().st_size > MAX_VALUE_BYTES:
                message = f"{path} is larger than a value may be, {MAX_VALUE_BYTES // MIB} MiB"
                raise LimitError(message, code="value-too-large")
            if not path.is_file():
                raise InputError(f"{path} is not an ordinary file", code="unreadable")
            content = path.read_bytes()
        if of.id is T.IMAGE:
            return content
        if of.id is T.NTEXT and self._kind.columns[column]:
            if not content.startswith(codecs.BOM_UTF16_LE):
                raise RefusalError(f"{path} has no byte-order mark", code="encoding")
            content = content[2:]
        return decoded_text(content, of.code_page or "utf-16-le", str(path))
