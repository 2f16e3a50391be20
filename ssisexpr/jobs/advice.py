"""What a job says about its expressions, beyond what the compiler can know."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

import pyarrow as pa

from ..errors import CompileError, Diagnostic, EvaluationError, TruncationError
from ..expression import Expression, compile
from ..frames.arrow import ArrowFrame
from ..options import FILE, Option
from ..syntax.mistakes import Caution
from ..transforms.formulas import FormulaOptions
from ..transforms.split import null_condition_hint

# What the other warnings foresee fails a row, which is then reported or dealt with as asked.
_SILENT_MISTAKE_CODES = {
    caution.code
    for caution in (
        Caution.NULL_COMPARISON,
        Caution.INTEGER_DIVISION,
        Caution.NEVER_HOLDS,
        Caution.ESCAPED_PATH,
    )
}


@contextmanager
def checking_fully(rows: pa.RecordBatch, options: FormulaOptions) -> Iterator[None]:
    """Adds to a mistake in syntax what needs the columns: the other mistakes, and the fix."""
    try:
        yield
    except CompileError as error:
        columns = {**ArrowFrame(rows).types(), **(options["columns"] or {})}
        try:
            compile(error.source, columns, options["variables"], options["locale"])
        except CompileError as fuller:
            raise fuller.amended(place=error.place) from None
        raise


def silent_mistakes(expressions: Mapping[str, Expression], noun: str) -> Iterator[str]:
    """The warnings, as text, of what would go wrong without failing a row."""
    for name, expression in expressions.items():
        for warning in expression.warnings:
            if warning.code in _SILENT_MISTAKE_CODES:
                yield warning.render(expression.source, f'{noun} "{name}"' if name else None)


@contextmanager
def advising(names: Collection[str], aliases: Mapping[str, str]) -> Iterator[None]:
    """Adds a job's remedies to errors in the expressions called `names`."""
    try:
        yield
    except EvaluationError as error:
        raise error.amended(hint=_row_hint(error)) from None
    except CompileError as error:
        advised = [_advised(found, error.source, names, aliases) for found in error.diagnostics]
        place = None if "" in names else error.place  # the one condition of `filter`
        raise CompileError(error.source, advised, place) from None


def _advised(
    found: Diagnostic, source: str, names: Collection[str], aliases: Mapping[str, str]
) -> Diagnostic:
    if found.retype is not None:
        column, target = found.retype
        option = str(Option("types", {aliases.get(column, column).strip(): target}))
        return replace(found, hint=f"give the column a type with {option}, or {found.hint}")
    if found.code == "unknown-column" and source[slice(*found.span)].strip("[]") in names:
        hint = "every expression sees the input row, and cannot use another expression's result"
        return replace(found, hint=hint, fix=None)
    return found


def _row_hint(error: EvaluationError) -> str:
    if error.code == "null-condition":
        return null_condition_hint(error.values, f"give {Option('on_error', 'ignore')}")
    if error.code == "cast-failed" and "" in error.values.values():
        return f"{Option('types')} reads an empty field as NULL; or {redirect_hint(error)}"
    return error.hint or redirect_hint(error)


def redirect_hint(error: EvaluationError) -> str:
    option = "on_truncation" if isinstance(error, TruncationError) else "on_error"
    return f"redirect such rows with {Option(option, 'redirect')} {Option('errors', FILE)}"
