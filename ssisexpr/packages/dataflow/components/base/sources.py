"""Rows from outside the flow, turned into the types that the package saved."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .....connectors import Address, Source, find_column
from .....connectors.names import listed
from .....dataclass import dataclass
from .....dtypes import SsisType
from .....dtypes.arrow import exact_arrow
from .....dtypes.types import DECIMALS
from .....errors import CompileError, EvaluationError, InputError, show
from .....expression import Expression
from .....frames.arrow import whole
from .....options import Option
from .....transforms import DataConversion
from ....dtsx.flow_model import Column, Port, distinct_names
from ....resources.datasets.database import DatabaseDataset
from ....resources.datasets.dataset import Dataset
from ....resources.datasets.memory import FrameSource
from ....resources.environment import Environment
from ....variables.references import lineages_in
from .algebra import ColumnValue, ColumnValues, Scan
from .casts import TEXT, TEXTS, ArrowValues, Preparation, cast, converted, read_strictly, supplied
from .conversion_operator import ColumnConversion
from .description import Description, Origin, Read
from .kind import Operator
from .rows import (
    ORIGIN,
    Emitted,
    ErrorOutput,
    dispositions,
    key,
    renamed,
    require_types,
    type_of,
)
from .saved import SavedComponent

SERVER_COMPARES = (
    "has the server compare its keys; "
    "the comparison is assumed to ignore case and trailing spaces, as SQL Server does by default"
)


@dataclass(frozen=True)
class SourceOutput:
    """One output of a source, and where its rows come from."""

    port: Port
    read: Read
    errors: ErrorOutput
    locale: str | int

    @classmethod
    def of(
        cls, saved: SavedComponent, port: Port, dataset: Dataset, errors: ErrorOutput
    ) -> SourceOutput:
        name = saved.name if len(saved.outputs) == 1 else f"{saved.name}.{port.name}"
        types = outside_types(port)
        require_types(port.columns)
        own_names = tuple(column.name for column in port.columns)
        return cls(port, Read(name, "source", dataset, types, own_names), errors, saved.locale)

    @property
    def retyped(self) -> dict[Column, ColumnValue]:
        """The columns whose type the author changed, so that SSIS converts what it is given."""
        values = {}
        for column in self.port.columns:
            outer, target = self.port.outside(column), type_of(column)
            if outer.type and _is_other_kind(outer.type, target):
                given = TEXT if outer.type.id in TEXTS else outer.type
                try:
                    steps = converted("value", given, target, self.locale)
                except CompileError:
                    values[column] = ColumnValue(
                        {"value": outer}, rests_on="a cast that SSIS does not have"
                    )
                else:
                    on_failure = column.on_error, column.on_truncation
                    values[column] = ColumnConversion("value", outer, *steps, *on_failure, 0).value
        return values


def outside_types(port: Port) -> dict[str, SsisType]:
    """The columns that an output reads, as the file or the table has them."""
    return {port.outside(c).name: port.outside(c).type or type_of(c) for c in port.columns}


def _is_other_kind(outer: SsisType, own: SsisType) -> bool:
    return outer.id is not own.id and not {outer.id, own.id} <= TEXTS


def outputs_in_use(saved: SavedComponent) -> Sequence[Port]:
    """A source's only output, or those of several that lead somewhere."""
    return [port for port in saved.outputs if len(saved.outputs) == 1 or saved.flow.is_joined(port)]


def describe_source(outputs: Sequence[SourceOutput], retyped: ColumnValues) -> Description:
    origins: dict[Column, Origin] = {}
    for output in outputs:
        port = output.port
        origins |= {column: Origin(outside=port.outside(column).name) for column in port.columns}
        named = {column.name: origins[column] for column in port.columns}
        error_columns = output.errors.port.columns if output.errors.port else ()
        for column in error_columns:
            if not column.special:
                origins[column] = named.get(column.name, Origin(how="the row that failed"))
    scan = Scan({output.port: output.read.name for output in outputs}, retyped)
    return Description(origins, reads=tuple(output.read for output in outputs), operation=scan)


class OutputReader:
    """Converts the batches of one open source. Say how to get each column, then call `rows`."""

    def __init__(self, output: SourceOutput, source: Source, environment: Environment) -> None:
        self.output, self.source, self.environment = output, source, environment
        self.columns = {name: c for c, name in distinct_names(output.port.columns).items()}
        self.prepared: dict[str, tuple[str, Preparation]] = {}  # from which column, and how
        self.readers: dict[str, Expression] = {}
        self._retyped: list[str] = []
        self._constants: dict[str, str | None] = {}

    def fill(self, name: str, text: str | None) -> None:
        """Give a column one value in every row."""
        self._constants[name] = text
        self.readers[name] = cast(name, TEXT, type_of(self.columns[name]), "en-US")

    def match_by_name(self) -> None:
        """Read each column that has no reader yet from its namesake, strictly."""
        port, source = self.output.port, self.source
        locale = None if source.is_invariant else self.environment.package.locale
        order = [column.name for column in port.externals.values()]
        in_use: set[Column] | None = None
        for name, column in self.columns.items():
            if name in self.readers:
                continue
            names, target = [port.outside(column).name, column.name], type_of(column)
            if not source.options.header and names[0] in order:
                position = order.index(names[0])
                names += [f"Column {position}", f"F{position + 1}"]
            if not any(find_column(each, source.schema.names) for each in names):
                in_use = columns_in_use(self.environment) if in_use is None else in_use
                if column not in in_use:
                    self.fill(name, None)
                    continue
            found = column_for(names, source, self.output.read.name)
            kind = source.schema.field(found).type
            outer = port.outside(column).type or target
            if not _is_other_kind(outer, target):
                prepare, reader = supplied(name, kind, target, locale)
                prepare = self._narrowing(column.name, kind, target, prepare)
            else:
                self._retyped.append(name)
                outer = TEXT if outer.id in TEXTS else outer
                then, reader = converted(name, outer, target, self.output.locale)
                first, strict = supplied(name, kind, outer, locale)
                first = self._narrowing(column.name, kind, outer, first)
                prepare = _in_two_steps(name, first, strict, then)
            self.prepared[name], self.readers[name] = (found, prepare), reader

    def _narrowing(
        self, name: str, found: pa.DataType, target: SsisType, prepare: Preparation
    ) -> Preparation:
        """A database's number is cut to the places that the package saved for it.

        Rows that the user gave instead of the database's are read strictly.
        """
        read, places = self.output.read, target.fraction_digits if target.id in DECIMALS else -1
        has_more = pa.types.is_floating(found) or getattr(found, "scale", 0) > places
        given = self.environment.sources.get(read.name)
        is_query = given is None or (isinstance(given, Address) and given.kind == "database")
        if places < 0 or not (has_more and is_query and isinstance(read.dataset, DatabaseDataset)):
            return prepare

        note = self.environment.note

        def cut(values: ArrowValues) -> ArrowValues:
            texts = prepare(values)
            if not pc.any(pc.match_substring_regex(texts, rf"\.\d{{{places}}}0*[1-9]\d*$")).as_py():
                return texts
            note(
                f'"{read.name}" truncated {name} to the {places} decimal places '
                "that the package saved"
            )
            return pc.replace_substring_regex(texts, rf"(\.\d{{{places}}})\d+$", r"\10")

        return cut

    def rows(self) -> Iterator[tuple[Port, pa.Table]]:
        source = self.source
        numbers = {name: column.number for name, column in self.columns.items()}
        convert = DataConversion(self.readers, lineage_ids=numbers, **dispositions(self.columns))
        keys = {name: key(column) for name, column in self.columns.items()}
        outside = {name: self.output.port.outside(c).name for name, c in self.columns.items()}
        for batch in source.batches():
            columns = {n: prepare(batch[found]) for n, (found, prepare) in self.prepared.items()}
            for name, text in self._constants.items():
                columns[name] = pa.repeat(pa.scalar(text, pa.string()), len(batch))
            result = convert(pa.table(columns | {ORIGIN: np.arange(len(batch))}))
            given = result.output
            for name in self._retyped:
                values = columns[name].take(given[ORIGIN])
                given = given.set_column(given.column_names.index(name), name, values)
            self.environment.listener.read(self.output.read.name, renamed(given, outside))
            yield self.output.port, renamed(result.output, keys)
            if len(result.errors):
                yield from self._rejected(result.errors)
            self.environment.listener.progress(source.name, source.rows_read, source.fraction_read)

    def _rejected(self, errors: pa.Table) -> Emitted:
        columns: dict[str, ArrowValues] = {ORIGIN: errors[ORIGIN]}
        for column in self.output.errors.required.columns:
            if not column.special:
                values = self.rejected_values(column, errors)
                columns[key(column)] = values.cast(exact_arrow(type_of(column)))
        codes = dict(zip("123", errors.columns[-3:], strict=True))
        return self.output.errors.rejected(pa.table(columns | codes))

    def rejected_values(self, column: Column, errors: pa.Table) -> ArrowValues:
        """A column of the error output: what can be converted of the column of its name."""
        for name, own in self.columns.items():
            if own.name == column.name:
                return self.readers[name].try_evaluate(errors, keep_truncated=True).values
        return pa.nulls(len(errors), exact_arrow(type_of(column)))


class SourceOperator(Operator):
    """A running source. Its readers may be made one at a time, as their turn comes."""

    def __init__(self, readers: Iterable[OutputReader]) -> None:
        self._readers = readers
        self._names: list[str] = []
        self._source: Source | None = None

    def finish(self) -> Emitted:
        for reader in self._readers:
            self._source = reader.source
            self._names.append(reader.source.name)
            yield from reader.rows()
            reader.source.close()

    def place(self, row: int) -> str | None:
        return self._source.place(row) if self._source else None

    def facts(self) -> dict[str, Any]:
        names = list(dict.fromkeys(self._names))
        more = f" and {len(names) - 1:,} more" if len(names) > 1 else ""
        return {"read": names[0] + more} if names else {}


def columns_in_use(environment: Environment) -> set[Column]:
    """Those that an input lists or an expression reads, here or on a source's error output."""
    task = environment.task
    assert task.flow
    inputs = (port for component in task.flow.components for port in component.inputs)
    lineages = {column.lineage for port in inputs for column in port.columns}
    for location in environment.package.saved.locations:
        if location.task is task:
            lineages.update(lineages_in(location.stored))
    made = task.flow.columns.values()
    named = {(column.component_name, column.name) for column in made if column.lineage in lineages}
    return {column for column in made if (column.component_name, column.name) in named}


def column_for(names: Sequence[str], source: Source, reader: str) -> str:
    """The column of `source` that goes by the first of `names` that any does."""
    for name in names:
        if found := find_column(name, source.schema.names):
            return found
    withheld = source.withheld if isinstance(source, FrameSource) else {}
    if found := find_column(names[0], withheld):
        raise withheld[found]
    message = f"{source.name} has no column {show(names[0])}, which {show(reader)} reads"
    hint = f"its columns are {listed(source.schema.names)}"
    raise InputError(message, code="unknown-column", hint=hint, subject=reader)


def read_whole(
    source: Source, wanted: Mapping[str, SsisType], reader: str, environment: Environment
) -> pa.Table:
    """The named columns of a reference table, in the types that the package has for them."""
    rows = read_typed(source, wanted, reader, environment.package.locale)
    environment.listener.read(reader, rows)
    return rows


def read_typed(
    source: Source, wanted: Mapping[str, SsisType], reader: str, locale: str | int | None
) -> pa.Table:
    """Some columns of all the rows, each read strictly as a type."""
    source_names = {name: column_for([name], source, reader) for name in wanted}
    pieces: dict[str, list[pa.Array]] = {name: [] for name in wanted}
    for batch in chain(source.batches(), [pa.RecordBatch.from_pylist([], source.schema)]):
        for name, found in source_names.items():
            try:
                pieces[name].append(whole(read_strictly(batch[found], wanted[name], locale)))
            except EvaluationError as error:
                values = {found: batch[found][error.row].as_py()}
                hint = error.hint
                if error.code == "needs-locale":
                    hint = f"give the file's {Option('locale')}, such as en-US, en-GB or de-DE"
                place = source.place(error.row)
                raise error.amended(place=place, values=values, row=-1, hint=hint) from None
    return pa.table({name: pa.chunked_array(chunks) for name, chunks in pieces.items()})


def loose_type(column: Column) -> SsisType:
    """The type in which to read a reference column, with no text too long."""
    return TEXT if type_of(column).id in TEXTS else type_of(column)


def _in_two_steps(
    name: str, prepare: Preparation, reader: Expression, then: Preparation
) -> Preparation:
    return lambda values: then(reader.evaluate({name: prepare(values)}))
