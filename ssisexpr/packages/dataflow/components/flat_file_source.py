"""Flat File Source: the rows of one text file, or of several in turn."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from ....connectors import Address, Source, as_text, expand_wildcards, open_input
from ....connectors.flatfile import FlatFile, FlatLayout
from ....dataclass import dataclass
from ....dtypes import SsisType
from ....dtypes.locales import find_locale
from ....dtypes.types import DATES, NUMBERS, TIMES, T
from ....errors import UnsupportedError
from ....frames.arrow import whole
from ...dtsx.flow_model import Column, Port, distinct_names
from ...resources.datasets.flat_file import TextFile, open_laid_out
from ...resources.environment import Environment
from .base.algebra import Scan
from .base.casts import TEXT, ArrowValues, Preparation, converted, supplied
from .base.description import Description, Origin
from .base.kind import ComponentKind, Operator
from .base.rows import ORIGIN, type_of
from .base.saved import SavedComponent
from .base.sources import OutputReader, SourceOperator, SourceOutput, column_for, describe_source

_ZERO = pa.scalar(0, pa.int32())
_ERROR_CODES = (0xC0209084, 0xC0209085, 0xC0209087)
_LEAST_DATES = {T.DATE: "1899-12-30", T.DBTIMESTAMP: "1753-01-01", T.FILETIME: "1601-01-01"}


@dataclass(frozen=True)
class FlatFileSource(ComponentKind):
    output: SourceOutput
    file: TextFile
    keeps_nulls: bool
    name_column: str  # FileNameColumnName
    fast_columns: frozenset[Column]  # those with FastParse

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        file = TextFile.of(saved.connection(), saved.package.saved.is_old)
        port, name_column = saved.output, saved.setting("FileNameColumnName")
        for column in port.columns:
            if saved.flag("UseBinaryFormat", column):
                saved.refuse(f"its column {column.name} has UseBinaryFormat")
        try:
            if layout := file.layout():
                known = {column.name for column in layout.columns} | {name_column}
                for name in (port.outside(column).name for column in port.columns):
                    if name not in known:
                        saved.reject(f"its connection has no column {name}")
        except UnsupportedError as error:
            saved.refusals.append(error)
        return cls(
            SourceOutput.of(saved, port, file, saved.errors(_ERROR_CODES)),
            file,
            saved.flag("RetainNulls"),
            name_column,
            frozenset(column for column in port.columns if saved.flag("FastParse", column)),
        )

    def describe(self) -> Description:
        described = describe_source([self.output], {})
        origins, when_empty = dict(described.origins), {}
        for column in self.output.port.columns:
            if column.name == self.name_column:
                origins[column] = Origin(how="the file's path")
            elif not self.keeps_nulls:
                origins[column] = replace(origins[column], nulls="never")
                when_empty[column] = _when_empty(type_of(column))
        settings = {"empty fields": "NULL" if self.keeps_nulls else "not NULL"}
        scan = Scan({self.output.port: self.output.read.name}, {}, when_empty)
        return replace(described, origins=origins, settings=settings, operation=scan)

    def start(self, environment: Environment) -> Operator:
        read = self.output.read
        if read.is_frame(environment):
            reader = self._by_name(read.open(environment), self.file.path.text, environment)
            return SourceOperator([reader])
        if given := read.given(environment):
            files = [(address, str(address)) for address in expand_wildcards(given)]
        else:
            files = [(Address(str(path)), saved) for path, saved in self.file.find(environment)]
        # The first is opened at once, so that a fault in it is found before any row flows.
        readers = (self._reader(address, path, environment) for address, path in files)
        return SourceOperator(chain([next(readers)], readers))

    def _by_name(self, source: Source, path: str, environment: Environment) -> OutputReader:
        reader = _FileReader(self, source, path, environment)
        reader.match_by_name()
        return reader

    def _reader(self, address: Address, path: str, environment: Environment) -> OutputReader:
        """`path` is what FileNameColumnName gets: the user's, or the one that SSIS would read."""
        layout = self.file.layout(environment) if address.kind == "text" else None
        source, options = None, environment.reading_of(self.output.read.given(environment))
        if layout:
            positions = {column.name: at for at, column in enumerate(layout.columns)}
            wanted = {
                name: positions[self.output.port.outside(column).name]
                for column, name in distinct_names(self.output.port.columns).items()
                if column.name != self.name_column
            }
            source = open_laid_out(address, layout, wanted, options, environment.note)
        source = source or open_input(address, options, environment.note)
        environment.cleanup.enter_context(source)
        if not layout:
            return self._by_name(source, path, environment)
        reader = _FileReader(self, source, path, environment)
        reader.read_fields(layout)
        return reader


class _FileReader(OutputReader):
    def __init__(
        self, kind: FlatFileSource, source: Source, path: str, environment: Environment
    ) -> None:
        super().__init__(kind.output, source, environment)
        self._kind = kind
        self._filled_in: dict[str, None] = {}  # the columns in which an empty field got a value
        for name, column in self.columns.items():
            if kind.name_column and column.name == kind.name_column:
                self.fill(name, path)

    def read_fields(self, layout: FlatLayout) -> None:
        """Convert each field as SSIS does, in the file's locale."""
        locale = self.environment.package.locale or (
            layout.locale if layout.locale > 0 else self.output.locale
        )
        for name, column in self.columns.items():
            if name in self.readers:
                continue
            found, target, is_fast = name, type_of(column), column in self._kind.fast_columns
            rewrite, self.readers[name] = converted(name, TEXT, target, locale, is_fast=is_fast)
            if not isinstance(self.source, FlatFile):
                # Whatever changed its layout may have changed its numbers and dates too.
                outside = self.output.port.outside(column).name
                found = column_for([outside], self.source, self.output.read.name)
                known = locale if find_locale(locale) else None
                _, self.readers[name] = supplied(name, pa.string(), target, known)
            empty = None if self._kind.keeps_nulls else _when_empty(target)
            self.prepared[name] = found, partial(_field, column, empty, rewrite, self._filled_in)

    def rows(self) -> Iterator[tuple[Port, pa.Table]]:
        yield from super().rows()
        if filled := list(self._filled_in):
            more = f", and {len(filled) - 3} more like it" if len(filled) > 3 else ""
            what = ", an empty ".join(filled[:3]) + more
            name = self.output.read.name
            self.environment.note(f'"{name}" does not retain NULLs, so an empty {what}')

    def rejected_values(self, column: Column, errors: pa.Table) -> ArrowValues:
        """The whole line."""
        if isinstance(self.source, FlatFile):
            return self.source.whole_rows(errors[ORIGIN].to_numpy())
        texts = (as_text(whole(errors[name])).cast(pa.string()) for name in self.prepared)
        return pc.binary_join_element_wise(*texts, ",", null_handling="replace")


def _field(
    column: Column,
    empty: str | None,
    then: Preparation,
    filled_in: dict[str, None],
    values: ArrowValues,
) -> ArrowValues:
    """It is no method, since a reader that referred to itself would keep its file's text alive."""
    if empty != "" and (is_empty := pc.equal(pc.binary_length(values), _ZERO)).true_count:
        values = pc.if_else(is_empty, pa.scalar(empty, pa.string()), values)
        if empty:
            filled_in[f"{column.name} is {empty}"] = None
    return then(values)


def _when_empty(target: SsisType) -> str:
    """The text that an empty field stands for without RetainNulls."""
    if target.id in NUMBERS or target.id is T.BOOL:
        return "0"
    if target.id in DATES:
        return _LEAST_DATES.get(target.id, "0001-01-01")
    if target.id in TIMES:
        return "00:00:00"
    return "{00000000-0000-0000-0000-000000000000}" if target.id is T.GUID else ""
