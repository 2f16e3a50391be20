"""A flat file, read or written as its connection manager says."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import BinaryIO

import pyarrow as pa

from ....connectors import Address, Notify, ReadOptions, Sink, Source, find_column, open_input
from ....connectors.flatfile import UTF16, FlatColumn, FlatFile, FlatLayout, OtherLayoutError
from ....connectors.flatfile.writer import FlatFileSink, RowWriter
from ....connectors.flatfile.written import WrittenFile
from ....dataclass import dataclass
from ....dtypes import SsisType
from ....dtypes.codepages import CODECS, DOUBLE_BYTE
from ....errors import InputError, UnsupportedError
from ...dtsx.document import is_true, number
from ...dtsx.model import Connection
from ...dtsx.project import Project
from ...variables.store import ConnectionManager, PropertyValue
from ..environment import Environment
from ..files.file_system import Access
from .dataset import File, path_to_write


@dataclass(frozen=True)
class TextFile(File):
    is_old: bool  # whether its package has the layout of 2008 or earlier

    @classmethod
    def of(cls, connection: ConnectionManager | None, is_old: bool) -> TextFile:
        path = connection.setting("ConnectionString") if connection else PropertyValue("", "")
        return cls(connection, path, is_old)

    @property
    def values(self) -> tuple[PropertyValue, ...]:
        return tuple(self.connection.computed.values()) if self.connection else ()

    @property
    def is_several(self) -> bool:
        return self.connection is not None and self.connection.kind == "MULTIFLATFILE"

    @property
    def shown_file(self) -> str:
        paths = self.path.shown.split("|") if self.is_several else [self.path.shown]
        return "|".join(filter(None, (PureWindowsPath(path).name for path in paths)))

    def found_beside(self, project: Project) -> Path | None:
        found = [project.data_file(path.text) for path in self.paths_to_read()]
        return found[0] if found and all(found) else None

    def paths_to_read(self) -> list[PropertyValue]:
        if not self.is_several:
            return [self.path]
        return [
            replace(self.path, value=each) for each in self.path.text.split("|") if each.strip()
        ]

    def find(self, environment: Environment) -> list[tuple[Path, str]]:
        """The files to read, each with its path as the package spells it."""
        paths = [self.saved_path(environment)]
        if self.is_several:
            patterns = filter(str.strip, paths[0].split("|"))
            paths = [path for each in patterns for path in environment.files.matching(each)]
            if not paths:
                raise InputError(f"no file matches {self.path.shown}", code="unreadable")
        return [(environment.path(path, Access.READ), path) for path in paths]

    def local_path(self, environment: Environment) -> Path:
        return self.find(environment)[0][0]

    def layout(self, environment: Environment | None = None) -> FlatLayout | None:
        """None if its connection was never published. With no `environment`, a setting whose
        value is not known has the one that was saved."""
        connection = self.connection
        if not (connection and connection.saved and connection.saved.columns):
            return None

        def setting(name: str) -> str:
            value = connection.setting(name)
            return str(environment.use(value)) if environment else value.text

        return read_layout(connection.saved, setting, self.is_old)


def open_laid_out(
    address: Address,
    layout: FlatLayout,
    wanted: Mapping[str, int],
    options: ReadOptions,
    note: Notify,
) -> Source | None:
    """A file as `layout` says, or None where it is to be read as any other INPUT is."""
    if address.kind != "text" or options.delimiter is not None:
        return None
    try:
        return FlatFile(address.location, layout, wanted, options, note)
    except OtherLayoutError as error:
        # A file saved again in another form will do, if its header names the columns.
        try:
            with open_input(address, options) as other:
                names = [layout.columns[at].name for at in wanted.values()]
                fits = all(find_column(name, other.schema.names) for name in names)
        except InputError:
            fits = False
        if not fits or address.location == "-":
            raise
        note(
            f"{error.message}; so its layout is detected from the file, "
            "and its columns are matched by name"
        )
        return None


_TYPED_IN = {
    "{CR}": "\r",
    "{LF}": "\n",
    "{t}": "\t",
    "{,}": ",",
    "{;}": ";",
    "{:}": ":",
    "{|}": "|",
}


def read_layout(connection: Connection, setting: Callable[[str], str], is_old: bool) -> FlatLayout:
    """`setting` gives a setting's value once property expressions are applied."""
    form = setting("Format") or "Delimited"
    qualifier = unescaped(setting("TextQualifier"))
    if qualifier.lower() in (b"none", b"") or re.fullmatch(rb"<.{2,}>", qualifier):
        qualifier = b""  # a translated designer has its own word for <none>
    columns = []
    for saved in connection.columns:
        is_last = saved is connection.columns[-1]
        by_form = form == "FixedWidth" or (form == "RaggedRight" and not is_last)
        fixed = saved.get("ColumnType", "FixedWidth" if by_form else "") == "FixedWidth"
        delimiter = b"" if fixed else unescaped(saved.get("ColumnDelimiter", ""))
        if is_last and not fixed:
            delimiter = delimiter or unescaped(setting("RowDelimiter")) or b"\r\n"
        name, width = saved.get("ObjectName", ""), number(saved.get("ColumnWidth"))
        if not delimiter and not 0 < width < 1 << 24:
            raise _unsupported(connection, f"gives column {name} no delimiter and no width")
        qualified = bool(qualifier and delimiter) and is_true(saved.get("TextQualified"))
        columns.append(FlatColumn(name, delimiter, width, qualified))
    code_page = UTF16 if is_true(setting("Unicode")) else number(setting("CodePage")) or 1252
    if not columns:
        raise _unsupported(connection, "has no columns")
    if code_page not in CODECS and code_page != UTF16:
        raise _unsupported(connection, f"has code page {code_page}")
    if code_page in DOUBLE_BYTE and not all(column.delimiter for column in columns):
        raise _unsupported(connection, f"has fixed widths in double-byte code page {code_page}")
    if not columns[-1].delimiter and any(column.delimiter for column in columns):
        raise _unsupported(connection, "has delimited columns but no row delimiter")
    checks = setting("AlwaysCheckForRowDelimiters")
    return FlatLayout(
        tuple(columns),
        qualifier if any(column.qualified for column in columns) else b"",
        code_page,
        number(setting("LocaleID"), -1),
        max(number(setting("HeaderRowsToSkip")), 0),
        unescaped(setting("HeaderRowDelimiter")) or b"\r\n",
        is_true(setting("ColumnNamesInFirstDataRow")),
        max(number(setting("DataRowsToSkip")), 0),
        is_true(checks) if checks else not is_old,
    )


def unescaped(saved: str) -> bytes:
    text = re.sub("_x([0-9A-Fa-f]{4})_", lambda found: chr(int(found[1], 16)), saved)
    for spelling, character in _TYPED_IN.items():
        text = text.replace(spelling, character)
    return text.encode(errors="replace")


def _unsupported(connection: Connection, problem: str) -> UnsupportedError:
    return UnsupportedError(f'its connection "{connection.name}" {problem}')


@dataclass(frozen=True)
class TextOutput(TextFile):
    types: Mapping[str, SsisType]  # of the columns that are mapped, as the flow has them
    header: PropertyValue
    overwrites: bool
    doubles_qualifier: bool
    locale: str | int  # of its component; the connection's own comes first
    has_own_format = True

    def create(self, environment: Environment, schema: pa.Schema) -> Sink:
        path, exists = path_to_write(environment, environment.use(self.path))
        environment.outputs.make_folder(path.parent)
        # What an earlier run left in the output folder is replaced.
        appends = not self.overwrites and (exists or not path.exists())
        file = environment.outputs.open_file(path, append=appends)
        follows_rows = appends and exists and path.stat().st_size > 0
        return self._sink(str(path), file, environment, schema, appends=follows_rows)

    def own_file_name(self, environment: Environment) -> str:
        return PureWindowsPath(environment.use(self.path).strip()).name

    def create_own(self, path: str, environment: Environment, schema: pa.Schema) -> Sink:
        name = "standard output" if path == "-" else path
        return self._sink(name, environment.outputs.open_file(path), environment, schema)

    def written_file(self, address: Address, environment: Environment) -> WrittenFile | None:
        options = environment.given_reading
        if address.kind != "text" or options.delimiter is not None or not self.layout():
            return None
        writer, header = self._writer(environment), environment.use(self.header)
        try:
            file = WrittenFile(address.location, writer, header, options, environment.note)
        except OtherLayoutError as error:
            if address.location == "-":
                raise
            environment.note(f"{error.message}; so its layout is detected from the file")
            return None
        return environment.cleanup.enter_context(file)

    def _sink(
        self,
        name: str,
        file: BinaryIO,
        environment: Environment,
        schema: pa.Schema,
        *,
        appends: bool = False,
    ) -> Sink:
        writer, header = self._writer(environment), environment.use(self.header)
        sink = FlatFileSink(name, schema, file, writer, header, appends=appends)
        return environment.outputs.adopt(sink)

    def _writer(self, environment: Environment) -> RowWriter:
        if (layout := self.layout(environment)) is None:
            raise UnsupportedError(
                "its connection manager, which describes the file's layout, is missing"
            )
        known = {column.name for column in layout.columns}
        for name in self.types.keys() - known:
            raise UnsupportedError(f"its connection has no column {name}")
        locale = environment.package.locale or (layout.locale if layout.locale > 0 else self.locale)
        return RowWriter(layout, self.types, locale, doubles_qualifier=self.doubles_qualifier)
