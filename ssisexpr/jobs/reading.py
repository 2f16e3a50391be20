"""Rows on their way through a job: read as their types, and set aside when they fail."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np
import pyarrow as pa

from ..connectors import Source, as_text, require_column
from ..connectors.formatting import is_text
from ..dtypes import SsisType
from ..errors import EvaluationError, TruncationError, UsageError, show
from ..expression import text_reader
from ..frames.arrow import ArrowFrame
from ..options import Option
from ..transforms.derive import DerivedColumn
from ..transforms.dispositions import ERROR_COLUMNS, Rejects
from ..transforms.outputs import OutputFrames
from ..transforms.routing import RowTransformation
from .advice import redirect_hint
from .options import JobOptions


class TrackedBatch:
    """One batch of a source, of which `rows` are still on their way.

    A row that fails is reported by its place in the source, and redirected as it was read.
    """

    def __init__(self, source: Source, batch: pa.RecordBatch | None = None) -> None:
        """With no batch it has no rows, which serves to compile expressions and find schemas."""
        self._source = source
        if batch is None:
            batch = pa.RecordBatch.from_pylist([], source.schema)
        self._as_read = self.rows = batch
        self.origins = np.arange(batch.num_rows)
        self._causes: list[pa.RecordBatch] = []
        self._rejected = np.arange(0)

    def apply(self, transformation: RowTransformation, noun: str | None) -> OutputFrames:
        """Transform `rows`. `noun` says what the transformation's names stand for."""
        try:
            outputs = transformation(self.rows)
        except EvaluationError as error:
            place = self._source.place(int(self.origins[error.row]))
            if noun and error.target:
                place += f', {noun} "{error.target}"'
            raise error.amended(place=place) from None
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
    """Reads columns strictly as their `types`. One that is not text is read from its text in CSV.

    `find` gives the source's column for a name in the options' types, or None to pass it over.
    """

    def __init__(
        self, source: Source, options: JobOptions, find: Callable[[str], str | None] | None = None
    ) -> None:
        schema = source.schema
        find = find or (lambda name: require_column(name, schema.names, source.name))
        self.types = _by_column(options.types, find)
        self._not_text = [name for name in self.types if not is_text(schema.field(name).type)]
        locales = dict.fromkeys(self._not_text, "en-US")
        readers = {
            name: text_reader(name, target, locales.get(name, options.locale), exact=True)
            for name, target in self.types.items()
        }
        self._read = DerivedColumn(
            readers, on_error=options.on_error, on_truncation=options.on_truncation
        )
        self._source = source

    def typed(self, batch: pa.RecordBatch | None = None) -> TrackedBatch:
        """A batch of the source with its types. With no batch, it has no rows."""
        tracked = TrackedBatch(self._source, batch)
        if not self.types:
            return tracked
        texts = {name: as_text(tracked.rows[name]) for name in self._not_text}
        tracked.rows = ArrowFrame(tracked.rows).with_columns(texts).native
        try:
            tracked.rows = tracked.apply(self._read, None).output
        except EvaluationError as error:
            # The user wrote no expression here, so none is shown.
            raise error.amended(source="", hint=_hint(error)) from None
        return tracked


def _by_column(
    types: Mapping[str, SsisType | str], find: Callable[[str], str | None]
) -> dict[str, SsisType]:
    found: dict[str, SsisType] = {}
    for name, spelling in types.items():
        target, column = SsisType.parse(spelling), find(name)
        if column is not None and found.setdefault(column, target) != target:
            message = f"the column {show(column)} is given two types, {found[column]} and {target}"
            raise UsageError(
                message, code="bad-option", hint=f"keep one of them in {Option('types')}"
            )
    return found


def _hint(error: EvaluationError) -> str:
    if error.code == "needs-locale":
        return f"give the file's {Option('locale')}, such as en-US, en-GB or de-DE"
    text = str(next(iter(error.values.values()), ""))
    if isinstance(error, TruncationError) and "\0" in text:
        return (
            f"{Option('on_truncation', 'ignore')} truncates the text at its NUL character; "
            f"or {redirect_hint(error)}"
        )
    if error.code in ("loses-digits", "cast-overflow") or isinstance(error, TruncationError):
        return f"choose a type in {Option('types')} that holds it, or {redirect_hint(error)}"
    if any(map(str.isdigit, text)) or len(text) > 20 or not text.isprintable():
        return f"check {Option('types')} and {Option('locale')}, or {redirect_hint(error)}"
    return f"{Option('nulls', [text])} reads it as NULL; or {redirect_hint(error)}"
