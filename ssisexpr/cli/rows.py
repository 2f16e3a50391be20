"""The commands that evaluate expressions on rows: derive, filter and split."""

from __future__ import annotations

import datetime as dt
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import pyarrow as pa

from ..connectors import (
    Outputs,
    ReadOptions,
    Source,
    WriteOptions,
    find_column,
    open_input,
    require_column,
)
from ..connectors.names import listed
from ..errors import UsageError, show
from ..expression.settings import Setting, read_variables
from ..frames.arrow import ArrowFrame
from ..transforms.derive import DerivedColumn
from ..transforms.formulas import Formulas, Options
from ..transforms.split import ConditionalSplit
from .feedback import ProgressBar, closing_line, note
from .options import evaluation_options, option_group
from .row_flow import Passage, TypeReading, advising, find_aliases
from .row_options import (
    FaultOptions,
    Pair,
    check_query,
    fault_options,
    output_option,
    reading_options,
    writing_options,
)
from .row_review import checking_fully, show_warnings

_DERIVATION = re.compile(r'\s*(?:\[([^\]]+)\]\s*|([^=<>!"\[\s][^=<>!"]*))=(?!=)(.*)', re.DOTALL)
_NOT_IN_FILE_NAMES = re.compile(r"[/\\:]")

_input_argument = click.argument("address", metavar="INPUT")
_job_options = option_group(fault_options, evaluation_options, reading_options, writing_options)


@dataclass(frozen=True)
class _Job:
    """What the three commands share."""

    address: str
    faults: FaultOptions
    variables: tuple[Setting, ...]
    now: dt.datetime | None
    locale: str | None
    reading: ReadOptions
    writing: WriteOptions

    def run(
        self,
        expressions: Mapping[str, str],
        build: Callable[[list[str], Options], tuple[Formulas, list[str]]],
        destinations: Mapping[str, str | Path],
        folder: str | None = None,
    ) -> None:
        """`build` takes the input's columns, and gives the transformation and the outputs' columns.

        The rows of an output that has no destination are dropped.
        """
        check_query(self.reading, [self.address])
        with (
            ProgressBar(prints_rows="-" in destinations.values()) as progress,
            Outputs(self.writing) as outputs,
            open_input(self.address, self.reading, note) as source,
        ):
            transform = self._transformer(source, expressions, build)
            rehearsal = Passage(source)
            schemas = {name: part.schema for name, part in transform(rehearsal).items()}
            if folder is not None:
                outputs.make_folder(folder)
            sinks = {name: outputs.open(to, schemas[name]) for name, to in destinations.items()}
            errors = None
            if self.faults.errors is not None:
                errors = outputs.open_rejects(self.faults.errors, rehearsal.rejects().schema)
            outputs.check_column_options()
            others: Counter[str] = Counter({"dropped": 0} if len(sinks) < len(schemas) else {})
            for batch in progress.batches(source):
                passage = Passage(source, batch)
                for name, part in transform(passage).items():
                    if name in sinks:
                        sinks[name].write(part)
                    else:
                        others["dropped"] += part.num_rows
                if errors and passage.has_rejects:
                    errors.write(passage.rejects())
        closing_line(source.rows_read, sinks.values(), others, errors)

    def _transformer(
        self,
        source: Source,
        expressions: Mapping[str, str],
        build: Callable[[list[str], Options], tuple[Formulas, list[str]]],
    ) -> Callable[[Passage], dict[str, pa.RecordBatch]]:
        names = source.schema.names
        types = {require_column(name, names, source.name): to for name, to in self.faults.types}
        typing = TypeReading(source.schema, types, self.faults, self.locale)
        aliases = find_aliases(expressions.values(), names)
        options = Options(
            on_error=self.faults.on_error,
            on_truncation=self.faults.on_truncation,
            columns=types | {alias: types[of] for alias, of in aliases.items() if of in types},
            variables=read_variables(self.variables, self.locale),
            locale=self.locale or "en-US",
            now=self.now,
        )
        rehearsal = Passage(source)
        with advising(expressions, aliases), checking_fully(rehearsal.rows, options):
            transformation, columns = build(names, options)

        def transform(passage: Passage) -> dict[str, pa.RecordBatch]:
            typing.apply(passage)
            if aliases:
                copies = {alias: passage.rows[column] for alias, column in aliases.items()}
                passage.rows = ArrowFrame(passage.rows).with_columns(copies).native
            with advising(expressions, aliases):
                parts = passage.apply(transformation, transformation.noun)
            return {name: part.select(columns) for name, part in parts.items()}

        transform(rehearsal)
        show_warnings(transformation, rehearsal.rows)
        return transform


@click.command("derive", short_help="Add or replace columns.")
@_input_argument
@click.argument("derivations", metavar="'NAME = EXPR'...", nargs=-1, required=True)
@output_option
@_job_options
def derive_command(derivations: tuple[str, ...], output: str, **job: Any) -> None:
    """Add or replace columns, as Derived Column does.

    Every expression sees the row as it was read. INPUT is a file, book.xlsx#Sheet, URL#table,
    or - for standard input.

    \b
    Example:
      ssisexpr derive orders.csv 'Total = Qty * 2' --type Qty=DT_I4
    """
    expressions = _named(map(_split_derivation, derivations), "column")

    def build(names: list[str], options: Options) -> tuple[Formulas, list[str]]:
        added = [name for name in expressions if name not in names]
        for name in added:
            if alike := find_column(name, names):
                note(f"{show(name)} is a new column; only the exact name replaces {show(alike)}")
        columns = names + added
        options["lineage_ids"] = {name: columns.index(name) + 1 for name in expressions}
        return DerivedColumn(expressions, **options), columns

    _Job(**job).run(expressions, build, {DerivedColumn.outputs[0]: output})


@click.command("filter", short_help="Keep the rows that meet a condition.")
@_input_argument
@click.argument("condition", metavar="EXPR")
@output_option
@_job_options
def filter_command(condition: str, output: str, **job: Any) -> None:
    """Keep the rows for which EXPR is TRUE. A NULL condition is an error, as in SSIS.

    INPUT is a file, book.xlsx#Sheet, URL#table, or - for standard input.

    \b
    Example:
      ssisexpr filter orders.csv 'Region == "West"' -o west.xlsx
    """
    _run_split(_Job(**job), {"": condition}, "Default", {"": output})


@click.command("split", short_help="Send each row to the first output whose condition it meets.")
@_input_argument
@click.option(
    "--case",
    "cases",
    nargs=2,
    metavar="NAME EXPR",
    multiple=True,
    required=True,
    help="An output and its condition. Repeatable; the first that is TRUE takes the row.",
)
@click.option("--default", metavar="NAME", default="Default", help="The output of the other rows.")
@click.option(
    "--dest", "given", type=Pair("NAME=OUTPUT"), multiple=True, help="Where one output goes."
)
@click.option("--drop", "dropped", metavar="NAME", multiple=True, help="Discard an output.")
@click.option("-o", "--output", "folder", metavar="FOLDER", help="Where the other outputs go.")
@click.option(
    "--to", "ending", metavar="ENDING", default="csv", help="Their format, if not csv: xlsx, ..."
)
@_job_options
def split_command(
    cases: tuple[tuple[str, str], ...],
    default: str,
    given: tuple[tuple[str, str], ...],
    dropped: tuple[str, ...],
    folder: str | None,
    ending: str,
    **job: Any,
) -> None:
    """Send each row to one output, as Conditional Split does.

    INPUT is a file, book.xlsx#Sheet, URL#table, or - for standard input.

    \b
    Example:
      ssisexpr split orders.csv --case West 'Region == "West"' --default Rest -o out
    """
    names = list(_named([*cases, (default, "")], "output"))
    placed = _named([*given, *((name, "") for name in dropped)], "output")
    if unknown := [name for name in placed if name not in names]:
        message = f"there is no output {show(unknown[0])}"
        raise UsageError(message, code="unknown-output", hint=f"the outputs are {listed(names)}")
    destinations = {
        name: placed.get(name) or _in_folder(name, folder, ending)
        for name in names
        if name not in dropped
    }
    _run_split(_Job(**job), dict(cases), default, destinations, folder)


def _run_split(
    job: _Job,
    cases: Mapping[str, str],
    default: str,
    destinations: Mapping[str, str | Path],
    folder: str | None = None,
) -> None:
    def build(names: list[str], options: Options) -> tuple[Formulas, list[str]]:
        return ConditionalSplit(cases, default, **options), names

    job.run(cases, build, destinations, folder)


def _in_folder(name: str, folder: str | None, ending: str) -> Path:
    if folder is None:
        hint = f"give -o FOLDER, --dest {name}=OUTPUT or --drop {name}"
        raise UsageError(f"the output {show(name)} has nowhere to go", code="no-output", hint=hint)
    if not name or _NOT_IN_FILE_NAMES.search(name + ending):
        message = f"{show(f'{name}.{ending}')} cannot be the name of a file"
        raise UsageError(message, code="no-output", hint=f"give --dest {name}=OUTPUT")
    return Path(folder, f"{name}.{ending.removeprefix('.')}")


def _split_derivation(text: str) -> tuple[str, str]:
    found = _DERIVATION.fullmatch(text)
    if found is None:
        hint = "write 'NAME = EXPR' as one argument, as in 'Total = Qty * 2'"
        raise UsageError(f"{show(text)} names no column", code="no-column-name", hint=hint)
    return found[1] or found[2].strip(), found[3].strip()


def _named(pairs: Iterable[tuple[str, str]], noun: str) -> dict[str, str]:
    named: dict[str, str] = {}
    for name, value in pairs:
        if name in named:
            raise UsageError(f"the {noun} {show(name)} is named twice", code=f"duplicate-{noun}")
        named[name] = value
    return named
