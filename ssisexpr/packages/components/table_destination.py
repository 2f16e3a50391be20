"""A destination that fills a table or a sheet, whose columns have types of their own."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, Self

import pyarrow as pa
import pyarrow.compute as pc

from ...dtypes import SsisType
from ...dtypes.types import STRINGS, T
from ...errors import CompileError
from ...expression import Expression, compile
from ..dtsx.flow_model import Column, Port, distinct_names
from ..environment.databases import Loading
from ..environment.environment import Environment
from ..environment.sessions import TableLoad
from .base.algebra import Store, Value
from .base.conversion import TEXT, TEXTS, Preparation, Values, cast, converted
from .base.converting import Conversion, Converter
from .base.description import Description, Write, Written
from .base.holding import WaitingRows, refused_row
from .base.kind import ComponentKind, Operator
from .base.locating import saved_dataset
from .base.rows import (
    ORIGIN,
    Emitted,
    ErrorOutput,
    key,
    type_of,
)
from .base.saved import SavedComponent
from .base.writing import Writing, mapped_columns, plain_write

# SSIS reports text that is too long for a table as a failed conversion.
_OLE_DB_ERROR_CODES = (0xC0209077, 0xC0209077, 0xC020907A)
_NO_STATUS, _BREAKS_CONSTRAINT = 0xC020907B, 0xC020907D  # of a row that its table refuses
_FAST_LOAD = (3, 4)  # AccessMode
_UNICODE = (T.WSTR, T.NTEXT)
_LONGEST_UNICODE = 4000


@dataclass(frozen=True)
class TableDestination(ComponentKind):
    write: Write
    conversions: Mapping[Written, Conversion]
    loading: Loading
    on_error: str
    errors: ErrorOutput
    is_bulk: bool

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        loading, on_error = _loading(saved), saved.input.on_error
        mapped = mapped_columns(saved)
        plain = plain_write(saved, saved_dataset(saved, loading))
        names = distinct_names(outer for _, outer in mapped)
        columns, conversions = [], {}
        for written, (column, outer) in zip(plain.columns, mapped, strict=True):
            if steps := _conversion(saved, names[outer], column, outer):
                written = replace(written, type=steps[1].type)
                fate = "fail" if on_error == "fail" else "redirect"
                number = saved.error_column(column)
                conversions[written] = Conversion(names[outer], column, *steps, fate, fate, number)
            columns.append(written)
        errors = saved.errors(_OLE_DB_ERROR_CODES if saved.has("OpenRowset") else None)
        is_bulk = saved.number("AccessMode") in _FAST_LOAD
        return cls(
            replace(plain, columns=tuple(columns)), conversions, loading, on_error, errors, is_bulk
        )

    def describe(self) -> Description:
        settings = {
            "NULLs": "kept" if self.loading.keep_nulls else "take their columns' defaults",
            "identity": "kept" if self.loading.keep_identity else "numbered by the table",
        }
        store = Store({written.name: _stored(each) for written, each in self.conversions.items()})
        return Description(write=self.write, settings=settings, operation=store)

    def start(self, environment: Environment) -> Operator:
        if self.on_error != "fail" and environment.divert:
            environment.note(
                f'"{self.write.component.name}" set aside only rows that its columns\' types '
                "cannot hold; its real table may refuse others"
            )
        return _Loading(self, environment)


def _loading(saved: SavedComponent) -> Loading:
    """Only a bulk load changes the values that it is given."""
    if saved.has("BulkInsertKeepNulls"):
        return Loading(
            saved.flag("BulkInsertKeepNulls"),
            saved.flag("BulkInsertKeepIdentity"),
            saved.flag("BulkInsertCheckConstraints"),
            _commit_rows(saved, "MaxInsertCommitSize"),
        )
    if saved.has("OpenRowset") and saved.number("AccessMode") in _FAST_LOAD:
        checks = "CHECK_CONSTRAINTS" in saved.setting("FastLoadOptions").upper()
        kept = saved.flag("FastLoadKeepNulls"), saved.flag("FastLoadKeepIdentity")
        return Loading(*kept, checks, _commit_rows(saved, "FastLoadMaxInsertCommitSize"))
    is_bulk = saved.flag("UseBulkInsertWhenPossible")
    return Loading(
        keep_identity=not is_bulk, checks_constraints=not is_bulk, commit_rows=int(not is_bulk)
    )


def _commit_rows(saved: SavedComponent, setting: str) -> int:
    rows = saved.number(setting)
    return rows if 0 < rows < (1 << 31) - 1 else 0


def _conversion(
    saved: SavedComponent, name: str, column: Column, outer: Column
) -> tuple[Preparation, Expression] | None:
    """How a column of the flow becomes its table's, or None where its values stay as they are."""
    own, target = type_of(column), outer.type
    if target is None or target == own:
        return None
    if own.id in TEXTS and target.id in TEXTS:
        if saved.has("OpenRowset") and (own.id in _UNICODE) != (target.id in _UNICODE):
            problem = "SSIS converts none between Unicode and non-Unicode text there"
            saved.refuse(f"{column.name} is {own.id} and its table's column {target.id}: {problem}")
        longest = target.length if target.id in STRINGS else None
        if not longest or (own.length or 1 << 30) <= longest:
            return None
        limit = SsisType(T.WSTR, longest) if longest <= _LONGEST_UNICODE else target
        return partial(_without_surplus_spaces, longest), cast(name, TEXT, limit, "en-US")
    before = TEXT if own.id in TEXTS else own
    after = TEXT if target.id in TEXTS - STRINGS else target
    try:
        return converted(name, before, after, saved.locale)
    except CompileError:
        saved.refuse(f"{column.name} is {own}, which cannot be stored in a column of {target}")
        return None


def _stored(conversion: Conversion) -> Value:
    own, target = type_of(conversion.source), conversion.reader.type
    if own.id not in TEXTS or target.id not in TEXTS:
        return conversion.value
    fitted = _fitting(own if own.id in STRINGS else TEXT, target)
    return Value({"v": conversion.source}, fitted, conversion.on_error, conversion.on_truncation)


@cache
def _fitting(own: SsisType, target: SsisType) -> Expression:
    """As an expression, what `_without_surplus_spaces` and the cast after it do."""
    source = f"LEN(RTRIM(v)) > {target.length} ? v : LEFT(v, {target.length})"
    return compile(source, {"v": own}, result_type=target)


def _without_surplus_spaces(longest: int, texts: Values) -> Values:
    """SQL Server drops spaces past the end of a column without complaint."""
    fits = pc.less_equal(pc.utf8_length(pc.utf8_rtrim(texts, " ")), longest)
    return pc.if_else(fits, pc.utf8_slice_codeunits(texts, 0, longest), texts)


class _Loading(Writing):
    def __init__(self, kind: TableDestination, environment: Environment) -> None:
        super().__init__(kind.write, environment)
        self._kind = kind
        self._convert = Converter(kind.conversions.values())
        self._ignored = 0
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
                self._ignored += len(errors)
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
            [(row, error)] = refused.items()
            raise refused_row(rows, row, error, mapped)
        if refused and kind.is_bulk:
            self._note(
                f'"{kind.write.component.name}" set aside just the rows that its table refused; '
                "SSIS's fast load sets aside the whole batch that holds one"
            )
        if refused and kind.on_error == "redirect":
            rejected = rows.select([*self._arriving, ORIGIN]).take(list(refused))
            yield from kind.errors.refused(
                rejected, _NO_STATUS if kind.is_bulk else _BREAKS_CONSTRAINT
            )
        else:
            self._ignored += len(refused)

    def facts(self) -> dict[str, Any]:
        return super().facts() | ({"rows that failed": self._ignored} if self._ignored else {})
