"""A destination that fills a table or a sheet, whose columns have types of their own."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple, Self

import pyarrow as pa

from ....dataclass import dataclass
from ....dtypes import SsisType
from ....dtypes.types import STRINGS
from ....errors import CompileError, ValidationError
from ....expression import Expression, compile
from ...dtsx.flow_model import Port, distinct_names
from ...resources.databases.sessions import LoadOptions, TableLoad, TableTypes
from ...resources.environment import Environment
from .base.algebra import ColumnValue, Store
from .base.casts import TEXT, TEXTS
from .base.column_types import SavedTypeError, conversion_steps, mixes_unicode, sent_type
from .base.conversion_operator import ColumnConversion, ColumnConverter
from .base.description import Description, Write, WrittenColumn
from .base.destinations import (
    DestinationOperator,
    WaitingRows,
    mapped_columns,
    plain_write,
    refused_row,
)
from .base.kind import ComponentKind, Operator
from .base.rows import ORIGIN, Emitted, ErrorOutput, key, type_of
from .base.saved import SavedComponent
from .base.saved_datasets import saved_dataset

# SSIS reports text that is too long for a table as a failed conversion.
_OLE_DB_ERROR_CODES = (0xC0209077, 0xC0209077, 0xC020907A)
_NO_STATUS, _BREAKS_CONSTRAINT = 0xC020907B, 0xC020907D  # of a row that its table refuses
_FAST_LOAD = (3, 4)  # AccessMode


class _Mapped(NamedTuple):
    written: WrittenColumn  # in the flow's own type
    name: str  # of its result, in messages
    saved_type: SsisType | None


@dataclass(frozen=True)
class TableDestination(ComponentKind):
    write: Write
    conversions: Mapping[WrittenColumn, ColumnConversion]
    mapped: tuple[_Mapped, ...]
    mismatches: tuple[SavedTypeError, ...]
    loading: LoadOptions
    on_error: str
    errors: ErrorOutput
    is_bulk: bool
    locale: str | int

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        loading, pairs = _loading(saved), mapped_columns(saved)
        plain = plain_write(saved, saved_dataset(saved, loading))
        names, is_ole_db = distinct_names(outer for _, outer in pairs), saved.has("OpenRowset")
        mapped = tuple(
            _Mapped(written, names[outer], outer.type)
            for written, (_, outer) in zip(plain.columns, pairs, strict=True)
        )
        mismatches = tuple(
            SavedTypeError(column.name, type_of(column), outer.name, outer.type)
            for column, outer in pairs
            if is_ole_db and outer.type and mixes_unicode(type_of(column), outer.type)
        )
        saved.refusals += mismatches
        kind = cls(
            plain,
            {},
            mapped,
            mismatches,
            loading,
            saved.input.on_error,
            saved.errors(_OLE_DB_ERROR_CODES if is_ole_db else None),
            saved.number("AccessMode") in _FAST_LOAD,
            saved.locale,
        )
        return kind._for_table(None, saved.refusals)

    def _for_table(self, table: TableTypes | None, refusals: list[Any]) -> Self:
        """The same, converting each column for a real table, or with None for the saved one."""
        columns, conversions = [], {}
        disposition = "fail" if self.on_error == "fail" else "redirect"
        for written, name, saved_type in self.mapped:
            source, own = written.column, written.type
            target = sent_type(own, saved_type, table, written.name)
            try:
                steps = conversion_steps(name, own, target, self.locale)
            except CompileError:
                problem = f"{source.name} is {own}, which cannot be stored in a column of {target}"
                refusals.append(ValidationError(problem))
                steps = None
            if steps:
                written = replace(written, type=steps[1].type)
                conversions[written] = ColumnConversion(
                    name, source, *steps, disposition, disposition, source.number
                )
            columns.append(written)
        write = replace(self.write, columns=tuple(columns))
        return replace(self, write=write, conversions=conversions)

    def describe(self) -> Description:
        settings = {
            "NULLs": "kept" if self.loading.keep_nulls else "take their columns' defaults",
            "identity": "kept" if self.loading.keep_identity else "numbered by the table",
        }
        store = Store({written.name: _stored(each) for written, each in self.conversions.items()})
        return Description(write=self.write, settings=settings, operation=store)

    def start(self, environment: Environment) -> Operator:
        if self.on_error != "fail" and environment.overrides:
            environment.note(
                f'"{self.write.component.name}" redirected only rows that its columns\' types '
                "cannot hold; the real table may reject others"
            )
        table = self.write.column_types(environment)
        for mismatch in self.mismatches:
            if mismatch.stands_for(table):
                raise mismatch.amended()
        # Where SSIS has no cast to the real type, the database is left to convert or refuse.
        return _TableDestinationOperator(self._for_table(table, []) if table else self, environment)


def _loading(saved: SavedComponent) -> LoadOptions:
    """Only a bulk load changes the values that it is given."""
    if saved.has("BulkInsertKeepNulls"):
        return LoadOptions(
            saved.flag("BulkInsertKeepNulls"),
            saved.flag("BulkInsertKeepIdentity"),
            saved.flag("BulkInsertCheckConstraints"),
            saved.flag("BulkInsertFireTriggers"),
            _commit_rows(saved, "MaxInsertCommitSize"),
        )
    if saved.has("OpenRowset") and saved.number("AccessMode") in _FAST_LOAD:
        hints = saved.setting("FastLoadOptions").upper()
        checks, fires = "CHECK_CONSTRAINTS" in hints, "FIRE_TRIGGERS" in hints
        kept = saved.flag("FastLoadKeepNulls"), saved.flag("FastLoadKeepIdentity")
        return LoadOptions(*kept, checks, fires, _commit_rows(saved, "FastLoadMaxInsertCommitSize"))
    if saved.flag("UseBulkInsertWhenPossible"):
        return LoadOptions(keep_identity=False, checks_constraints=False, fires_triggers=False)
    return LoadOptions(commit_rows=1)


def _commit_rows(saved: SavedComponent, setting: str) -> int:
    rows = saved.number(setting)
    return rows if 0 < rows < (1 << 31) - 1 else 0


def _stored(conversion: ColumnConversion) -> ColumnValue:
    own, target = type_of(conversion.source), conversion.reader.type
    if own.id not in TEXTS or target.id not in TEXTS:
        return conversion.value
    fitted = _fitting(own if own.id in STRINGS else TEXT, target)
    return ColumnValue(
        {"v": conversion.source}, fitted, conversion.on_error, conversion.on_truncation
    )


@cache
def _fitting(own: SsisType, target: SsisType) -> Expression:
    """As an expression, how `conversion_steps` fits text to its column."""
    source = f"LEN(RTRIM(v)) > {target.length} ? v : LEFT(v, {target.length})"
    return compile(source, {"v": own}, result_type=target)


class _TableDestinationOperator(DestinationOperator):
    def __init__(self, kind: TableDestination, environment: Environment) -> None:
        super().__init__(kind.write, environment)
        self._kind = kind
        self._convert = ColumnConverter(kind.conversions.values())
        self._note = environment.note
        self._waiting = WaitingRows()
        self._arriving: list[str] = []  # the columns to keep for the error output
        self.keys = [
            kind.conversions[written].name if written in kind.conversions else key(written.column)
            for written in kind.write.columns
        ]

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        is_wanted = self._kind.on_error == "redirect"
        self._arriving = [name for name in rows.column_names if is_wanted and name != ORIGIN]
        if self._kind.conversions:
            rows, errors = self._convert(rows)
            if self._kind.on_error == "ignore":
                self.ignored += len(errors)
            else:
                yield from self._kind.errors.rejected(errors)
        if not isinstance(self.sink, TableLoad):
            yield from super().push(port, rows)
            return
        # Rows wait, so that a flow that fails loads none and its commands never meet them.
        if self._waiting.add([*self._arriving, *self.keys], rows):
            yield from self.finish()

    def finish(self) -> Emitted:
        if (rows := self._waiting.take()) is None:
            return
        assert isinstance(self.sink, TableLoad)
        kind = self._kind
        mapped = self.mapped(rows)
        refused = self.sink.send(mapped, skip_refused=kind.on_error != "fail").refused
        if refused and kind.on_error == "fail":
            raise refused_row(rows, refused, mapped)
        if refused and kind.is_bulk:
            self._note(
                f'"{kind.write.component.name}" redirected only the rows that its table rejected; '
                "SSIS's fast load redirects the whole batch that contains such a row"
            )
        if refused and kind.on_error == "redirect":
            rejected = rows.select([*self._arriving, ORIGIN]).take(list(refused))
            code = _NO_STATUS if kind.is_bulk else _BREAKS_CONSTRAINT
            yield from kind.errors.refused(rejected, code)
        else:
            self.ignored += len(refused)

    @property
    def has_committed(self) -> bool:
        return bool(self.loaded)
