"""A flat file as a destination writes it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import BinaryIO

import pyarrow as pa

from ....connectors import Address, Sink
from ....connectors.flatfile import OtherLayoutError
from ....connectors.flatfile.writer import FlatFileSink, RowWriter
from ....connectors.flatfile.written import WrittenFile
from ....dtypes import SsisType
from ....errors import UnsupportedError
from ...variables.store import PropertyValue
from ..environment import Environment
from .dataset import path_to_write
from .flat_file import TextFile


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
            environment.note(f"{error.message}; so its layout is worked out")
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
                "its connection, which says how the file is laid out, is missing"
            )
        known = {column.name for column in layout.columns}
        for name in self.types.keys() - known:
            raise UnsupportedError(f"its connection has no column {name}")
        locale = environment.package.locale or (layout.locale if layout.locale > 0 else self.locale)
        return RowWriter(layout, self.types, locale, doubles_qualifier=self.doubles_qualifier)
