"""The jobs that evaluate expressions on rows: derive, filter and split."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa

from ..connectors import Notify, Outputs, find_column, open_input
from ..connectors.names import listed
from ..connectors.source import ignore
from ..dataclass import dataclass
from ..errors import CompileError, UsageError, show
from ..frames.arrow import ArrowFrame
from ..options import FOLDER, OUTPUT, Option
from ..syntax import parse
from ..syntax.nodes import bottom_up
from ..transforms.derive import DerivedColumn
from ..transforms.formulas import FormulaOptions, Formulas
from ..transforms.split import ConditionalSplit
from .advice import advising, checking_fully, silent_mistakes
from .options import JobOptions, Place, refuse_unused
from .reading import TrackedBatch, TypeReading
from .summary import Summary

_NOT_IN_FILE_NAMES = re.compile(r"[/\\:]")

# Takes the input's columns, and gives the transformation and the columns of its outputs.
_Build = Callable[[list[str], FormulaOptions], tuple[Formulas, list[str]]]


def derive(input: Place, expressions: Mapping[str, str], output: Place, **options: Any) -> Summary:
    """Add or replace columns, as Derived Column does."""
    job = _Job.of(expressions, options)

    def build(names: list[str], given: FormulaOptions) -> tuple[Formulas, list[str]]:
        added = [name for name in expressions if name not in names]
        for name in added:
            if alike := find_column(name, names):
                remark = f"{show(name)} is a new column; only the exact name replaces {show(alike)}"
                job.options.notify(remark)
        columns = names + added
        given["lineage_ids"] = {name: columns.index(name) + 1 for name in expressions}
        return DerivedColumn(expressions, **given), columns

    return job.run(input, build, {DerivedColumn.outputs[0]: output})


def filter(input: Place, condition: str, output: Place, **options: Any) -> Summary:
    """Keep the rows for which `condition` is TRUE. A NULL condition is an error, as in SSIS."""
    cases = {"": condition}
    return _Job.of(cases, options).run(input, _splitting(cases, "Default"), {"": output})


def split(
    input: Place,
    cases: Mapping[str, str],
    output: str | Path | None = None,
    *,
    default: str = "Default",
    destinations: Mapping[str, Place] | None = None,
    drop: Collection[str] = (),
    to: str | None = None,
    **options: Any,
) -> Summary:
    """Send each row to its first TRUE case, or else to `default`, as Conditional Split does.

    An output that is in neither `destinations` nor `drop` goes to a file of its name in the folder
    `output`, with the ending `to` or else csv.
    """
    given, names = dict(destinations or {}), [*cases, default]
    _refuse_duplicate_outputs(names)
    _refuse_duplicate_outputs([*given, *drop])
    if unknown := [name for name in (*given, *drop) if name not in names]:
        message = f"there is no output {show(unknown[0])}"
        raise UsageError(message, code="unknown-output", hint=f"the outputs are {listed(names)}")
    if all(name in given or name in drop for name in names) and (output or to):
        message = f"no output is left for {Option('output' if output else 'to')}"
        hint = (
            f"leave it out; it applies only to the outputs that have no {Option('destinations')} "
            f"or {Option('drop')}"
        )
        raise UsageError(message, code="unused-option", hint=hint)
    places = {
        name: given.get(name) or _in_folder(name, output, to or "csv")
        for name in names
        if name not in drop
    }
    return _Job.of(cases, options).run(input, _splitting(cases, default), places, output)


def find_aliases(expressions: Iterable[str], names: list[str]) -> dict[str, str]:
    """The names that the expressions spell in another case or spacing, with the column of each."""
    read: list[str] = []
    for expression in expressions:
        with suppress(CompileError):  # compiling reports it, with its place
            read += [node.value for node in bottom_up(parse(expression)) if node.kind == "column"]
    found = {name: find_column(name, names) for name in dict.fromkeys(read)}
    return {name: column for name, column in found.items() if column and column != name}


def _splitting(cases: Mapping[str, str], default: str) -> _Build:
    return lambda names, given: (ConditionalSplit(cases, default, **given), names)


def _refuse_duplicate_outputs(names: list[str]) -> None:
    if repeated := [name for at, name in enumerate(names) if name in names[:at]]:
        raise UsageError(f"the output {show(repeated[0])} is named twice", code="duplicate-output")


def _in_folder(name: str, folder: str | Path | None, ending: str) -> Path:
    destination = str(Option("destinations", {name: OUTPUT}))
    if folder is None:
        hint = f"give {Option('output', FOLDER)}, {destination} or {Option('drop', [name])}"
        raise UsageError(f"the output {show(name)} has no destination", code="no-output", hint=hint)
    if not name or _NOT_IN_FILE_NAMES.search(name + ending):
        message = f"{show(f'{name}.{ending}')} cannot be the name of a file"
        raise UsageError(message, code="no-output", hint=f"give {destination}")
    return Path(folder, f"{name}.{ending.removeprefix('.')}")


@dataclass(frozen=True)
class _Job:
    """The fields that have defaults are the options that these jobs add to `JobOptions`."""

    expressions: Mapping[str, str]
    options: JobOptions
    variables: Mapping[str, Any] | None = None
    now: dt.datetime | None = None
    warn: Notify = ignore  # takes each warning on an expression, as text

    @staticmethod
    def of(expressions: Mapping[str, str], given: dict[str, Any]) -> _Job:
        own = {name: given.pop(name) for name in ("variables", "now", "warn") if name in given}
        return _Job(expressions, JobOptions.of(given), **own)

    def run(
        self,
        input: Place,
        build: _Build,
        destinations: Mapping[str, Place],
        folder: str | Path | None = None,
    ) -> Summary:
        """The rows of an output that has no destination are dropped."""
        options = self.options
        refuse_unused(options.reading, [input])
        with (
            Outputs(options.writing, options.notify) as outputs,
            open_input(input, options.reading, options.notify) as source,
        ):
            typing = TypeReading(source, options)
            transform = self._transformer(typing, build)
            no_rows = typing.typed()
            schemas = {name: rows.schema for name, rows in transform(no_rows).items()}
            if folder is not None:
                outputs.make_folder(folder)
            sinks = {name: outputs.open(to, schemas[name]) for name, to in destinations.items()}
            errors = None
            if options.errors is not None:
                errors = options.open_rejects(outputs, no_rows.rejects().schema)
            outputs.check_column_options()
            dropped = 0
            for tracked in map(typing.typed, options.batches(source)):
                for name, rows in transform(tracked).items():
                    if name in sinks:
                        sinks[name].write(rows)
                    else:
                        dropped += rows.num_rows
                if errors and tracked.has_rejects:
                    errors.write(tracked.rejects())
        can_drop = len(sinks) < len(schemas)
        return Summary.of(source.rows_read, sinks.values(), errors, dropped if can_drop else None)

    def _transformer(
        self, typing: TypeReading, build: _Build
    ) -> Callable[[TrackedBatch], dict[str, pa.RecordBatch]]:
        no_rows, types = typing.typed(), typing.types
        names = no_rows.rows.schema.names
        aliases = find_aliases(self.expressions.values(), names)
        given = FormulaOptions(
            on_error=self.options.on_error,
            on_truncation=self.options.on_truncation,
            columns=types | {alias: types[of] for alias, of in aliases.items() if of in types},
            variables=self.variables,
            locale=self.options.locale or "en-US",
            now=self.now,
            exact=True,
        )
        with advising(self.expressions, aliases), checking_fully(no_rows.rows, given):
            transformation, columns = build(names, given)

        def transform(tracked: TrackedBatch) -> dict[str, pa.RecordBatch]:
            if aliases:
                copies = {alias: tracked.rows[column] for alias, column in aliases.items()}
                tracked.rows = ArrowFrame(tracked.rows).with_columns(copies).native
            with advising(self.expressions, aliases):
                outputs = tracked.apply(transformation, transformation.noun)
            return {name: rows.select(columns) for name, rows in outputs.items()}

        transform(no_rows)
        compiled = transformation.compiled(ArrowFrame(no_rows.rows))
        for warning in silent_mistakes(compiled, transformation.noun):
            self.warn(warning)
        unread = list(self.variables or ())
        for expression in compiled.values():
            unread = expression.unread(unread)
        for name in unread:
            self.options.notify(f"no expression reads the variable {show(name)}")
        return transform
