"""The `terms` command: `terms extract` and `terms lookup`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any, Self, get_args

import click
import numpy as np
import pyarrow as pa

from ..connectors import Address, Outputs, Sink, Source, open_input
from ..connectors.oserrors import naming_os_errors
from ..connectors.text.lines import LinesSink, is_lines, open_lines
from ..errors import InputError, UsageError
from ..frames.arrow import take
from ..jobs import JobOptions, Summary, read_term_list
from ..jobs.options import refuse_unused
from ..jobs.reading import TypeReading
from ..jobs.texts import text_column
from ..limits import MAX_EXAMPLES
from ..options import Option, spelling_options
from ..terms.examples import example_fields
from ..terms.extraction import SCORES, TermExtractor
from ..terms.lookup import MATCHES, TOTALS, TermLookup
from ..terms.markup import MarkupGauge
from ..terms.options import Kind, Overlap, Score
from ..terms.plot import Plot, Style
from ..transforms.batches import Spool
from .feedback import ProgressBar, closing_line, note
from .groups import StrictGroup
from .messages import as_flag
from .options import is_given, locale_option, option_group
from .row_options import Decorator, fault_options, output_option, reading_options, writing_options

_ROWS_AT_ONCE = 1 << 14  # each match repeats its row's other columns


def _choice(name: str, choices: Any, help: str) -> Decorator:
    values = get_args(choices)
    kind = click.Choice(values, case_sensitive=False)
    return click.option(name, type=kind, default=values[0], show_default=True, help=help)


def _list_options(name: str, help: str, *, required: bool = False) -> Decorator:
    return option_group(
        click.option(name, metavar="FILE", required=required, help=help),
        click.option(
            f"{name}-column",
            metavar="NAME",
            help="Read the list from this column instead of Term or the only text column.",
        ),
        click.option(
            f"{name}-encoding", metavar="NAME", help="Read the list in this encoding or code page."
        ),
    )


_input_options = option_group(
    click.argument("address", metavar="INPUT"),
    click.option(
        "--column",
        metavar="NAME",
        help="Read the texts from this column. You need it only if INPUT has several text columns.",
    ),
)
_job_options = option_group(
    click.option(
        "--case-sensitive",
        is_flag=True,
        help="Treat SQL and Sql as different terms (IsCaseSensitive). The capital that starts a "
        "sentence still does not count.",
    ),
    click.option(
        "--clean",
        is_flag=True,
        help="Leave out URLs, email addresses, HTML, and Markdown's link targets and code.",
    ),
    output_option,
    click.option(
        "--plot",
        metavar="FILE",
        help="Draw the top terms in a .png, .svg, .pdf or .jpg file. This needs the plot extra.",
    ),
    _choice("--plot-style", Style, "Draw the plot as a word cloud or a bar chart."),
    click.option(
        "--threads",
        metavar="N",
        type=click.IntRange(1),
        help="Use N threads instead of every core. The result is the same for any number.",
    ),
    fault_options,
    locale_option,
    reading_options,
    writing_options,
)


class _TermsJob:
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
            raise click.UsageError("--plot-style needs --plot")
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
            note(f"{address} contains only the terms; a .csv file would have {schema.names[1]} too")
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


@click.group("terms", cls=StrictGroup, short_help="Extract terms from texts, or count known ones.")
def terms_command() -> None:
    """Mine terms from texts, as SSIS's Term Extraction and Term Lookup do.

    Use extract to discover the terms in English texts, and lookup to count terms that you already
    have in a list.

    \b
    Example:
      ssisexpr terms extract titles.txt -o terms.csv
    """


@terms_command.command("extract", short_help="Find the nouns and noun phrases of English texts.")
@_input_options
@_choice("--kind", Kind, "Extract nouns, noun phrases or both (WordOrPhrase).")
@_choice("--score", Score, "Score each term by its frequency or by TFIDF (ScoreType).")
@click.option(
    "--min-frequency",
    metavar="N",
    type=click.IntRange(0),
    default=2,
    show_default=True,
    help="Leave out terms that occur fewer than N times (FrequencyThreshold).",
)
@click.option(
    "--max-length",
    metavar="N",
    type=click.IntRange(1),
    default=12,
    show_default=True,
    help="Leave out phrases of more than N words (MaxLengthOfTerm).",
)
@click.option(
    "--nested/--no-nested",
    default=True,
    help="Choose whether --kind both also counts each noun inside a phrase. By default it does.",
)
@click.option(
    "--examples",
    metavar="N",
    type=click.IntRange(0, MAX_EXAMPLES),
    default=0,
    help="Add N columns, starting with Example1, with the first different texts in which each "
    "term occurs. Unused columns are NULL. A text over 1,000 bytes is shortened to the "
    "words around the term, without its markup if you give --clean. The texts are kept in "
    "a temporary file and tagged a second time.",
)
@_list_options(
    "--exclude", "Leave out every term that contains a term from this list (OutTermTable)."
)
@_job_options
def extract(
    kind: Kind,
    score: Score,
    min_frequency: int,
    max_length: int,
    nested: bool,
    examples: int,
    exclude: str | None,
    exclude_column: str | None,
    exclude_encoding: str | None,
    case_sensitive: bool,
    threads: int | None,
    **options: Any,
) -> None:
    """Find the nouns or noun phrases in English texts, as SSIS's Term Extraction does.

    The output has the columns Term and Score, with the highest score first. Where an option matches
    an SSIS property, that property is named in parentheses.

    INPUT and FILE can each be a file, a sheet (book.xlsx#Sheet), a database table (URL#table), or -
    for standard input. A .txt file has one text or term on each line.

    \b
    Example:
      ssisexpr terms extract tickets.csv --column Subject --kind both --plot cloud.png
    """
    job = _TermsJob(**options)
    if exclude is None and (exclude_column or exclude_encoding):
        raise click.UsageError("--exclude-column and --exclude-encoding need --exclude")
    if examples and job.writes_lines:
        raise click.UsageError("--examples needs columns, which a .txt OUTPUT lacks")
    if kind != "both" and is_given("nested"):
        note("--nested and --no-nested have an effect only with --kind both")
    if kind == "noun" and is_given("max_length"):
        note("--max-length has no effect on single nouns; --kind chooses phrases")
    excluded = (
        _read_list(job, exclude, exclude_column, exclude_encoding, "--exclude") if exclude else []
    )
    extractor = TermExtractor(
        kind,
        score,
        min_frequency,
        max_length,
        case_sensitive,
        excluded,
        nested=nested,
        clean=job.clean,
    )
    with job:
        sink = job.open_output(pa.schema([*SCORES, *example_fields(examples)]))
        counter = extractor.counter(threads=threads)
        counter.add(job.texts(keep=examples > 0))
        scores = counter.scores()
        sink.write(extractor.with_examples(scores, job.kept_texts(), examples, threads))
        job.draw(scores, "TFIDF" if score == "tfidf" else score)
        if not scores and min_frequency > 1:
            note(f"no term occurs {min_frequency} times; --min-frequency 1 keeps every term")


@terms_command.command("lookup", short_help="Count known terms in each row.")
@_input_options
@_list_options("--terms", "Look for the terms in this list.", required=True)
@_choice(
    "--overlap",
    Overlap,
    "Where terms overlap in a text, count the leftmost and longest, the leftmost and "
    "shortest, or all of them.",
)
@click.option(
    "--totals",
    is_flag=True,
    help="Write one row for each term found, with the most frequent term first.",
)
@click.option("--keep-text", is_flag=True, help="Include the column of text in the output.")
@_job_options
def lookup(
    terms: str,
    terms_column: str | None,
    terms_encoding: str | None,
    overlap: Overlap,
    totals: bool,
    keep_text: bool,
    case_sensitive: bool,
    threads: int | None,
    **options: Any,
) -> None:
    """Count known terms in each row, as SSIS's Term Lookup does.

    The output has the columns Term, Frequency and Row, which counts from 0, followed by the input's
    other columns. An input column with one of those three names gets the suffix _input.

    INPUT and FILE can each be a file, a sheet (book.xlsx#Sheet), a database table (URL#table), or -
    for standard input. A .txt file has one text or term on each line.

    \b
    Example:
      ssisexpr terms lookup reviews.csv --column Review --terms products.txt --totals
    """
    job = _TermsJob(**options)
    if totals and keep_text:
        raise click.UsageError("--totals and --keep-text cannot be given together")
    listed = _read_list(job, terms, terms_column, terms_encoding, "--terms")
    if not listed:
        raise InputError(f"{Address.parse(terms)} contains no terms", code="no-terms")
    reference = TermLookup(listed, case_sensitive, overlap, clean=job.clean)
    with job:
        if totals:
            sink = job.open_output(TOTALS)
            ranked = reference.totals(job.texts(), threads)
            sink.write(ranked)
        else:
            passed = [name for name in job.schema.names if keep_text or name != job.text]
            sink = job.open_output(_match_schema(job.schema, passed))
            ranked = _write_matches(job, reference, passed, sink, threads)
        job.draw(ranked, "frequency")


def _match_schema(schema: pa.Schema, passed: list[str]) -> pa.Schema:
    """A column of the input that is named like one of ours gets a suffix."""
    fields = [MATCHES.field(name) for name in ("Term", "Frequency", "Row")]
    ours = {field.name.lower() for field in fields}
    taken = ours | {name.lower() for name in passed}
    for name in passed:
        field = schema.field(name)
        if name.lower() in ours:
            while name.lower() in taken:
                name += "_input"
            taken.add(name.lower())
        fields.append(field.with_name(name))
    return pa.schema(fields)


def _write_matches(
    job: _TermsJob, reference: TermLookup, passed: list[str], sink: Sink, threads: int | None
) -> pa.Table:
    """Returns the totals, if there is a plot to draw."""
    totals: Counter[str] = Counter()
    for rows, numbers in job.batches():
        for found in reference.lookup(rows.column(job.text), threads).to_batches(_ROWS_AT_ONCE):
            at = found["Row"]
            columns = [found["Term"], found["Frequency"], numbers[at.to_numpy()]]
            columns += [take(rows.column(name), at) for name in passed]
            sink.write(pa.table(columns, names=list(map(str, range(len(columns))))))
            if job.plot:
                sums = pa.table(found).group_by("Term").aggregate([("Frequency", "sum")])
                totals.update(dict(zip(*sums.to_pydict().values(), strict=True)))
    ranked = sorted(totals, key=lambda term: (-totals[term], term))
    return pa.table([ranked, [totals[term] for term in ranked]], schema=TOTALS)


def _read_list(
    job: _TermsJob, file: str, column: str | None, encoding: str | None, option: str
) -> list[str]:
    """The terms that `option` names. Its messages name that option's own column and encoding."""
    if file == job.address == "-":
        raise UsageError("standard input can be read only once", code="duplicate-input")

    def spell(named: Option) -> str:
        if named.name in ("column", "encoding"):
            named = named._replace(name=f"{option.lstrip('-')}_{named.name}")
        return as_flag(named)

    with spelling_options(spell):
        return read_term_list(file, column, encoding, note)
