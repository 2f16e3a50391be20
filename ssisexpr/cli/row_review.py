"""What derive, filter and split say about their expressions before any row is read."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa

from ..errors import CompileError
from ..expression import compile
from ..frames.arrow import ArrowFrame
from ..syntax.mistakes import Caution
from ..transforms.formulas import Formulas, Options
from .messages import say

# What the other warnings foresee fails a row, which is then reported or dealt with as asked.
_OF_SILENT_MISTAKES = {
    caution.code
    for caution in (
        Caution.NULL_COMPARISON,
        Caution.INTEGER_DIVISION,
        Caution.NEVER_HOLDS,
        Caution.ESCAPED_PATH,
    )
}


@contextmanager
def checking_fully(rows: pa.RecordBatch, options: Options) -> Iterator[None]:
    """Adds to a mistake in syntax what needs the columns: the other mistakes, and the fix."""
    try:
        yield
    except CompileError as error:
        columns = {**ArrowFrame(rows).types(), **(options["columns"] or {})}
        try:
            compile(error.source, columns, options["variables"], options["locale"])
        except CompileError as fuller:
            fuller.place = error.place
            raise fuller from None
        raise


def show_warnings(transformation: Formulas, rows: pa.RecordBatch) -> None:
    for name, expression in transformation.compiled(ArrowFrame(rows)).items():
        place = f'{transformation.noun} "{name}"' if name else None
        for warning in expression.warnings:
            if warning.code in _OF_SILENT_MISTAKES:
                say(warning.render(expression.source, place))
