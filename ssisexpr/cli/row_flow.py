"""Rows on their way through a command: typed, transformed, and set aside when they fail."""

from __future__ import annotations

import shlex
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa

from ..connectors import Source, as_text, find_column
from ..connectors.formatting import is_text
from ..dtypes import SsisType
from ..errors import CompileError, Diagnostic, EvaluationError, TruncationError
from ..expression import text_reader
from ..frames.arrow import ArrowFrame
from ..syntax import parse
from ..syntax.nodes import bottom_up
from ..transforms.derive import DerivedColumn
from ..transforms.dispositions import ERROR_COLUMNS, Rejects
from ..transforms.outputs import Outputs
from ..transforms.routing import RowTransformation
from .row_options import FaultOptions


class Passage:
    """One batch of a source, of which `rows` are still on their way.

    A row that fails is reported by its place in the source, and redirected as it was read.
    """

    def __init__(self, source: Source, batch: pa.RecordBatch | None = None) -> None:
        """With no batch, a rehearsal: it compiles the expressions and gives the schemas."""
        self._source = source
        if batch is None:
            batch = pa.RecordBatch.from_pylist([], source.schema)
        self._as_read = self.rows = batch
        self.origins = np.arange(batch.num_rows)
        self._causes: list[pa.RecordBatch] = []
        self._rejected = np.arange(0)

    def apply(self, transformation: RowTransformation, noun: str | None) -> Outputs:
        """Transform `rows`. `noun` says what the transformation's names stand for."""
        try:
            outputs = transformation(self.rows)
        except EvaluationError as error:
            error.place = self._source.place(int(self.origins[error.row]))
            if noun and error.target:
                error.place += f', {noun} "{error.target}"'
            raise
        rejected = outputs.input_rows(None)
        if len(rejected):
            causes = outputs.errors.columns[-len(ERROR_COLUMNS) :]
            self._causes.append(pa.record_batch(causes, schema=ERROR_COLUMNS))
            self._rejected = np.append(self._rejected, self.origins[rejected])
            self.origins = np.delete(self.origins, rejected)
        return outputs

    @property
    def has_rejects(self) -> bool:
        return bool(self._causes)

    def rejects(self) -> pa.Table:
        """The redirected rows in their order, with the columns that say why."""
        order = np.argsort(self._rejected)
        rows = ArrowFrame(pa.table(self._as_read)).take(self._rejected[order])
        causes = pa.Table.from_batches(self._causes, ERROR_COLUMNS).take(order)
        names = Rejects(0).error_columns(rows.names)
        return rows.with_columns(dict(zip(names, causes.columns, strict=True))).native


class TypeReading:
    """`--type`: reads columns strictly. One that is not text is read from its text in CSV."""

    def __init__(
        self,
        schema: pa.Schema,
        types: Mapping[str, SsisType],
        faults: FaultOptions,
        locale: str | None,
    ) -> None:
        self._types = types
        self._locale = locale
        self._not_text = [name for name in types if not is_text(schema.field(name).type)]
        readers = {
            name: text_reader(name, target, "en-US" if name in self._not_text else locale)
            for name, target in types.items()
        }
        self._read = DerivedColumn(
            readers, on_error=faults.on_error, on_truncation=faults.on_truncation
        )

    def apply(self, passage: Passage) -> None:
        if not self._types:
            return
        texts = {name: as_text(passage.rows[name]) for name in self._not_text}
        passage.rows = ArrowFrame(passage.rows).with_columns(texts).native
        try:
            passage.rows = passage.apply(self._read, None).output
        except EvaluationError as error:
            error.source = ""  # the user wrote no expression here
            error.hint = self._hint(error)
            raise

    def _hint(self, error: EvaluationError) -> str:
        if error.code == "needs-locale":
            return "give the file's --locale, such as en-US, en-GB or de-DE"
        if error.code in ("loses-digits", "cast-overflow") or isinstance(error, TruncationError):
            return f"give the column a --type that holds it, or {_way_round(error)}"
        text = str(next(iter(error.values.values()), ""))
        if any(map(str.isdigit, text)) or len(text) > 20 or not text.isprintable():
            return f"check --type and --locale, or {_way_round(error)}"
        return f"--null {shlex.quote(text)} reads it as NULL; or {_way_round(error)}"


def find_aliases(expressions: Iterable[str], names: list[str]) -> dict[str, str]:
    """The names that the expressions spell in another case or spacing, with the column of each."""
    read: list[str] = []
    for expression in expressions:
        with suppress(CompileError):  # compiling reports it, with its place
            read += [node.value for node in bottom_up(parse(expression)) if node.kind == "column"]
    found = {name: find_column(name, names) for name in dict.fromkeys(read)}
    return {name: column for name, column in found.items() if column and column != name}


@contextmanager
def advising(names: Collection[str], aliases: Mapping[str, str]) -> Iterator[None]:
    """Adds the command line's remedies to errors in the expressions called `names`."""
    try:
        yield
    except EvaluationError as error:
        _advise_on_row(error)
        raise
    except CompileError as error:
        advised = [_advised(found, error.source, names, aliases) for found in error.diagnostics]
        place = None if "" in names else error.place  # the one condition of `filter`
        raise CompileError(error.source, advised, place) from None


def _advised(
    found: Diagnostic, source: str, names: Collection[str], aliases: Mapping[str, str]
) -> Diagnostic:
    if found.retype is not None:
        column, target = found.retype
        option = shlex.quote(f"{aliases.get(column, column).strip()}={target}")
        return replace(found, hint=f"give the column a type with --type {option}, or {found.hint}")
    if found.code == "unknown-column" and source[slice(*found.span)].strip("[]") in names:
        hint = "every expression sees the row as it was read, without another's result"
        return replace(found, hint=hint, fix=None)
    return found


def _advise_on_row(error: EvaluationError) -> None:
    if error.code == "null-condition":
        error.hint = (error.hint or "").replace("ignore errors", "give --on-error ignore")
    elif error.code == "cast-failed" and "" in error.values.values():
        error.hint = f"--type reads an empty field as NULL; or {_way_round(error)}"
    elif error.hint is None:
        error.hint = _way_round(error)


def _way_round(error: EvaluationError) -> str:
    option = "--on-truncation" if isinstance(error, TruncationError) else "--on-error"
    return f"set such rows aside with {option} redirect --errors FILE"
