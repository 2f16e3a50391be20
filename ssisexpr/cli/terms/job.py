"""What both terms commands do: find the text, read lists of terms, and write the results."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any, Self

import click
import numpy as np
import pyarrow as pa

from ...connectors import Address, Outputs, Sink, Source, open_input
from ...connectors.oserrors import naming_os_errors
from ...connectors.text.lines import LinesSink, is_lines, open_lines
from ...jobs import JobOptions, Summary, read_term_list
from ...jobs.options import refuse_unused
from ...jobs.reading import TypeReading
from ...jobs.texts import text_column
from ...options import Option, spelling_options
from ...terms.markup import MarkupGauge
from ...terms.plot import Plot, Style
from ...transforms.batches import Spool
from ..feedback import ProgressBar, closing_line, note
from ..messages import as_flag
from ..options import is_given


class Job:
    """One run, from the options that the commands share. Leaving its `with` block commits it."""

    def __init__(
        self,
        address: str,
        column: str | None,
        output: str,
        plot: str | None,
        plot_style: Style,
        clean: bool,
        **options: Any,
    ) -> None:
        self.address, self.plot, self.clean = address, plot, clean
        self._column, self._output = column, Address.parse(output)
        self._options = JobOptions.of(options)
        refuse_unused(self._options.reading, [address])
        if plot is None and is_given("plot_style"):
            raise click.UsageError("--plot-style goes with --plot")
        self.writes_lines = is_lines(self._output)
        if self.writes_lines and (is_given("renames") or is_given("omitted")):
            raise click.UsageError("--map and --omit need columns, which a .txt OUTPUT lacks")
        self._plot = Plot(plot, plot_style) if plot else None
        self._markup = MarkupGauge()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            bar = stack.enter_context(ProgressBar(prints_rows=self._output.location == "-"))
            self._options = options = replace(self._options, progress=bar.follow)
            self._outputs = stack.enter_context(Outputs(options.writing, options.notify))
            self._source = source = stack.enter_context(self._open_input())
            self._typing = TypeReading(source, options)
            rehearsal = self._typing.typed()
            self.schema = rehearsal.rows.schema
            self.text = text_column(self.schema, self._column, source.name, takes_types=True)
            self._errors = options.open_rejects(self._outputs, rehearsal.rejects().schema)
            self._picture = self._outputs.open_file(self.plot) if self.plot else None
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *failure: object) -> None:
        self._stack.__exit__(*failure)  # type: ignore[arg-type]
        if failure[0] is None:
            if remark := self._markup.remark():
                note(remark)
            closing_line(Summary.of(self._source.rows_read, [self._sink], self._errors))

    def _open_input(self) -> Source:
        address, reading = Address.parse(self.address), self._options.reading
        if is_lines(address) and self._column is None and reading.delimiter is None:
            return open_lines(address, reading, note)
        return open_input(address, reading, note)

    def open_output(self, schema: pa.Schema) -> Sink:
        address = self._output
        if self.writes_lines:
            note(f"{address} holds the terms alone; a .csv file would have {schema.names[1]} too")
            self._sink: Sink = LinesSink(str(address), self._outputs.open_file(address.location))
        else:
            self._sink = self._outputs.open(address, schema)
        self._outputs.check_column_options()
        return self._sink

    def batches(self) -> Iterator[tuple[pa.RecordBatch, np.ndarray]]:
        """The rows that were read as their --type asks, with their numbers in the input."""
        for batch in self._options.batches(self._source):
            tracked = self._typing.typed(batch)
            if self._errors and tracked.has_rejects:
                self._errors.write(tracked.rejects())
            if not self.clean:
                self._markup.add(tracked.rows.column(self.text))
            yield tracked.rows, tracked.origins + (self._source.rows_read - len(batch))

    def texts(self, keep: bool = False) -> Iterator[pa.Array]:
        """With `keep`, they wait on disk for `kept_texts`, since a pipe cannot be read twice."""
        if keep:
            self._kept = self._stack.enter_context(closing(Spool()))
        for rows, _ in self.batches():
            if keep:
                self._kept.write(pa.table(rows.select([self.text])))
            yield rows.column(self.text)

    def kept_texts(self) -> Iterator[pa.ChunkedArray]:
        for table in self._kept:
            yield table.column(0)

    def draw(self, ranked: pa.Table, measure: str) -> None:
        if self._plot and self._picture:
            with naming_os_errors("write", self._plot.path):
                self._plot.draw(ranked, measure, self._picture)


def read_list(spelling: str, column: str | None, encoding: str | None, option: str) -> list[str]:
    """The terms that `option` names. Its messages name that option's own column and encoding."""

    def spell(named: Option) -> str:
        if named.name in ("column", "encoding"):
            named = named._replace(name=f"{option.lstrip('-')}_{named.name}")
        return as_flag(named)

    with spelling_options(spell):
        return read_term_list(spelling, column, encoding, note)
