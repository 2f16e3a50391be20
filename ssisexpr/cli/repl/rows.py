"""The rows that `.load` has read. Importing this module loads pyarrow."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

import click
import pyarrow as pa

from ...connectors import find_column, open_input
from ...connectors.names import counted
from ...dataclass import dataclass
from ...dtypes import SsisType
from ...dtypes.arrow import from_arrow
from ...dtypes.python_times import python_values
from ...errors import UsageError, clip
from ...expression import Expression
from ...jobs import JobOptions
from ...jobs.expressions import find_aliases
from ...jobs.options import refuse_unused
from ...jobs.reading import TypeReading
from ...options import spelling_options
from ..feedback import ProgressBar, note
from ..groups import refuse_repeats
from ..messages import as_flag
from ..row_options import fault_options, reading_options
from .screen import Screen, styled

ROWS_SHOWN = 10


@click.command(".load", add_help_option=False)
@click.argument("words", metavar="INPUT", nargs=-1, required=True)
@fault_options
@reading_options
def _request(words: tuple[str, ...], **options: Any) -> Request:
    if options["errors"] or words == ("-",):
        raise click.UsageError(".load cannot read standard input or write an errors file")
    return Request(os.path.expanduser(" ".join(words)), JobOptions.of(options))


@dataclass(frozen=True)
class Request:
    """What to read, and how."""

    address: str
    options: JobOptions

    @staticmethod
    def parse(arguments: str) -> Request:
        splitter = shlex.shlex(arguments, posix=True)
        # A backslash separates folders on Windows, and # names a sheet or a table.
        splitter.whitespace_split, splitter.escape, splitter.commenters = True, "", ""
        try:
            words = list(splitter)
        except ValueError:
            words = arguments.split()  # a lone quote is part of the name
        refuse_repeats(click.Context(_request), words)
        request: Request = _request.invoke(_request.make_context(".load", words))
        return request

    def with_type(self, column: str, of: SsisType) -> Request:
        others = self.options.types.items()
        types = {name: kind for name, kind in others if not find_column(name, [column])}
        return replace(self, options=replace(self.options, types={**types, column: of}))


class LoadedRows:
    def __init__(self, request: Request, locale: str | None) -> None:
        self.request = request
        reading = request.options.reading
        refuse_unused(reading, [request.address])
        with open_input(request.address, reading, note) as source, ProgressBar() as bar:
            self.name = source.name
            options = replace(request.options, locale=locale, progress=bar.follow)
            typing = TypeReading(source, options)
            # .load has nowhere to write errors.
            with spelling_options(
                lambda option: "" if option.name == "errors" else as_flag(option)
            ):
                batches = [
                    typing.typed(each).rows for each in chain([None], options.batches(source))
                ]
        self.table = pa.Table.from_batches(batches)
        taken = {field.name: from_arrow(field.type) for field in self.table.schema}
        self.types: Mapping[str, SsisType | None] = taken | typing.types

    def _aliases(self, source: str) -> dict[str, str]:
        return find_aliases([source], self.table.column_names)

    def types_for(self, source: str) -> dict[str, SsisType | None]:
        """The columns, under the names that `source` calls them by too."""
        return {**self.types, **{a: self.types[name] for a, name in self._aliases(source).items()}}

    def read_by(self, expression: Expression) -> pa.Table:
        aliases = self._aliases(expression.source)
        return pa.table({name: self.table[aliases.get(name, name)] for name in expression.columns})

    def row_to_explain(
        self, expression: Expression, number: int | None
    ) -> tuple[int, dict[str, Any]]:
        """That row, or else the first that fails, or else the first; with its number from 1."""
        table = self.read_by(expression)
        if number is None:
            failing = expression.try_evaluate(table).errors["Row"]
            number = failing[0].as_py() + 1 if len(failing) else 1
        if not 1 <= number <= table.num_rows:
            raise UsageError(f"{self.name} has {counted(table.num_rows, 'row')}", code="no-rows")
        return number, _python_rows(table.slice(number - 1, 1))[0]

    def show_values(self, screen: Screen, expression: Expression) -> None:
        """The first rows' values beside the columns read, and counts over all rows."""
        table = self.read_by(expression)
        outcome = expression.try_evaluate(table)
        shown = table.slice(0, ROWS_SHOWN)
        values = [row[""] for row in _python_rows(pa.table({"": outcome.values[:ROWS_SHOWN]}))]
        for index, row in enumerate(outcome.errors["Row"][:ROWS_SHOWN].to_pylist()):
            if row < ROWS_SHOWN:
                values[row] = outcome.error(index)
        types = self.types_for(expression.source)
        screen.show_table(
            ["row", *map(clip, table.column_names), f"value ({expression.type})"],
            (
                [
                    str(index + 1),
                    *(styled(cell, types[name]) for name, cell in row.items()),
                    styled(values[index], expression.type),
                ]
                for index, row in enumerate(_python_rows(shown))
            ),
        )
        failures = outcome.errors.num_rows
        nulls = outcome.values.null_count - failures
        counts = [f"{nulls:,} NULL", f"{failures:,} failed"]
        if pa.types.is_boolean(outcome.values.type):
            true = sum(chunk.true_count for chunk in pa.chunked_array(outcome.values).chunks)
            counts[:0] = [f"{true:,} TRUE", f"{table.num_rows - true - nulls - failures:,} FALSE"]
        screen.say(f"{counted(table.num_rows, 'row')}: {', '.join(counts)}")
        if nulls:
            screen.warn(expression, of_null=True)
        if failures:
            first = outcome.error(0)
            first.place, first.hint = (
                f"row {first.row + 1}",
                first.hint or ".explain shows each step",
            )
            screen.complain(first.render())


def _python_rows(table: pa.Table) -> list[dict[str, Any]]:
    columns = dict(zip(table.column_names, map(python_values, table.columns), strict=True))
    return [{name: values[row] for name, values in columns.items()} for row in range(len(table))]
