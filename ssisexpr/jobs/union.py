"""Appending inputs to one another, with their columns matched by name."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import pyarrow as pa

from ..connectors import (
    Address,
    Outputs,
    Source,
    as_text,
    expand_wildcards,
    find_column,
    open_input,
    require_column,
)
from ..connectors.names import listed, refuse_duplicates
from ..connectors.source import ignore
from ..errors import InputError, UsageError, show
from ..frames.arrow import whole
from ..frames.common_type import common_type, converted
from ..options import Option
from ..transforms.dispositions import ERROR_COLUMNS, Rejects
from .options import JobOptions, Place, refuse_unused
from .reading import TypeReading
from .summary import Summary


def union(
    inputs: Sequence[Place],
    output: Place,
    *,
    fill: bool = False,
    mappings: Mapping[Place, Mapping[str, str]] | None = None,
    **options: Any,
) -> Summary:
    """Append inputs in order, as Union All does. `fill` makes a column NULL where it is lacking.

    The `renames` of `writing` rename a column in every input that has it. `mappings`, such as
    `{"b.csv": {"New": "Old"}}`, sends a column of one input to the output, in place of that
    input's own column of that name.
    """
    job = JobOptions.of(options)
    addresses = _addresses(inputs)
    refuse_unused(job.reading, addresses)
    own_mappings = _by_input(mappings or {}, addresses)
    with Outputs(replace(job.writing, renames=()), job.notify) as outputs, ExitStack() as cleanup:
        opened = [_Input(each, own_mappings[_identity(each)], job, cleanup) for each in addresses]
        names = _match_columns(opened, job, fill)
        schema = _common_schema(names, opened)
        sink = outputs.open(output, schema)
        causes = zip(Rejects(0).error_columns(names), ERROR_COLUMNS.types, strict=True)
        rejected = pa.schema([*((name, pa.string()) for name in names), *causes])
        errors = job.open_rejects(outputs, rejected)
        outputs.check_column_options()
        rows_read = 0
        for each in opened:
            with each.open() as source:
                for tracked in map(each.typing(source).typed, job.batches(source)):
                    sink.write(each.aligned(tracked.rows, schema))
                    if errors and tracked.has_rejects:
                        errors.write(each.aligned_rejects(tracked.rejects(), rejected))
            rows_read += source.rows_read
    return Summary.of(rows_read, [sink], errors)


def _addresses(inputs: Sequence[Place]) -> list[Address]:
    if isinstance(inputs, str | os.PathLike | Address) or not inputs:
        raise UsageError("union takes a list of one or more inputs", code="no-inputs")
    addresses = [address for each in inputs for address in expand_wildcards(each)]
    if sum(address.location == "-" for address in addresses) > 1:
        raise UsageError("standard input can be read only once", code="duplicate-input")
    return addresses


def _identity(address: Address) -> Address:
    """One value for every way to spell a path."""
    if address.kind == "database":
        return address
    return replace(address, location=os.path.normcase(os.path.abspath(address.location)))


def _by_input(
    mappings: Mapping[Place, Mapping[str, str]], addresses: list[Address]
) -> dict[Address, list[tuple[str, str]]]:
    found: dict[Address, list[tuple[str, str]]] = {_identity(each): [] for each in addresses}
    for spelling, mapping in mappings.items():
        for address in expand_wildcards(spelling):
            if _identity(address) not in found:
                hint = f"the inputs are {listed(list(map(str, addresses)))}"
                message = f"a column of {address} is mapped, but that is not an input"
                raise UsageError(message, code="unknown-input", hint=hint)
            found[_identity(address)] += mapping.items()
    return found


class _Input:
    """An input whose columns are known. `columns` maps the output's names to its own."""

    def __init__(
        self, address: Address, mapping: list[tuple[str, str]], job: JobOptions, cleanup: ExitStack
    ) -> None:
        self._address = address
        self._mapping = mapping
        self._job = job
        # A file is opened again in its turn, so that a thousand of them need not be open at once.
        self._reopens = address.format.opens_cheaply and os.path.isfile(address.location)
        with ExitStack() as stack:
            source = open_input(address, job.reading, ignore if self._reopens else job.notify)
            self.source = (stack if self._reopens else cleanup).enter_context(source)
            self.name, self.schema = source.name, source.schema
        self.columns: dict[str, str] = {}

    def open(self) -> Source:
        if not self._reopens:
            return self.source
        return open_input(self._address, self._job.reading, self._job.notify)

    def match(self, known: Collection[str]) -> None:
        own = self.schema.names
        renames = replace(self._job.writing, omitted=()).new_names(own)
        sent = {name: renames.get(name, name) for name in own}
        mapped = {require_column(old, own, self.name): new for old, new in self._mapping}
        if len(mapped) < len(self._mapping):
            message = f"a column of {self.name} is mapped more than once"
            raise UsageError(message, code="bad-option", hint="map it once")
        pairs = _in_place(sent, mapped)
        names = [name for name, _ in pairs]
        for at, name in enumerate(names):
            alike = find_column(name, known)
            if alike is not None and alike != name and find_column(alike, names) == name:
                names[at] = alike
        in_place = str(Option("mappings", {"INPUT": {"FROM": "TO"}}))
        refuse_duplicates(
            names, self.name, f"{in_place} maps a column so that it replaces the input's own"
        )
        self.columns = {name: column for name, (_, column) in zip(names, pairs, strict=True)}

    def typing(self, source: Source) -> TypeReading:
        """A type names a column as the output has it, or as this input does."""

        def find(name: str) -> str | None:
            own = self.columns.get(find_column(name, self.columns) or "")
            return own or find_column(name, self.columns.values())

        return TypeReading(source, self._job, find)

    def aligned(self, rows: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
        columns = [
            converted(rows[self.columns[field.name]], field.type, f"column {show(field.name)}")
            if field.name in self.columns
            else pa.nulls(rows.num_rows, field.type)
            for field in schema
        ]
        return pa.record_batch(columns, schema=schema)

    def aligned_rejects(self, rejects: pa.Table, schema: pa.Schema) -> pa.RecordBatch:
        """The inputs' types may differ, so redirected rows are text."""
        width = len(ERROR_COLUMNS)
        columns = [whole(column) for column in rejects.columns]
        texts = pa.record_batch(list(map(as_text, columns[:-width])), self.schema.names)
        rows = self.aligned(texts, pa.schema(list(schema)[:-width]))
        return pa.record_batch(rows.columns + columns[-width:], schema=schema)


def _in_place(sent: dict[str, str], mapped: dict[str, str]) -> list[tuple[str, str]]:
    """Pairs of an output's name and a column, where each that is `mapped` replaces its namesake."""
    others = {name: column for column, name in sent.items() if column not in mapped}
    pairs = {column: (name, column) for column, name in (sent | mapped).items()}
    for column, name in mapped.items():
        if (replaced := find_column(name, others)) is not None:
            del pairs[column]
            pairs[others.pop(replaced)] = name, column
    return list(pairs.values())


def _match_columns(inputs: list[_Input], job: JobOptions, fill: bool) -> list[str]:
    """The output's columns, in order of first appearance."""
    names: dict[str, None] = {}
    for each in inputs:
        each.match(names)
        names |= dict.fromkeys(each.columns)
    as_read = list(dict.fromkeys(name for each in inputs for name in each.schema.names))
    _require_each((old for old, _ in job.writing.renames), as_read)
    _require_each(job.types, [*as_read, *names])
    for each in inputs:
        lacking = [name for name in names if name not in each.columns]
        if lacking and not fill:
            owner = next(other for other in inputs if lacking[0] in other.columns)
            rename = str(Option("renames", {"FROM": "TO"}))
            raise InputError(
                f"{each.name} has no column {show(lacking[0])}, which {owner.name} has",
                code="missing-column",
                hint=(
                    f"{rename} matches it to another column, "
                    f"and {Option('fill', True)} makes it NULL"
                ),
            )
    return list(names)


def _require_each(names: Iterable[str], columns: list[str]) -> None:
    """Columns of different inputs may differ only in case, and a name then finds both."""
    for name in names:
        if name not in columns and not any(find_column(name, [column]) for column in columns):
            require_column(name, list(dict.fromkeys(columns)), "the union")


def _common_schema(names: list[str], inputs: list[_Input]) -> pa.Schema:
    kinds: dict[str, tuple[str, pa.DataType]] = {}  # each with the first input that has it
    for each in inputs:
        typed = each.typing(each.source).typed().rows.schema
        for name, column in each.columns.items():
            found = typed.field(column).type
            first, kind = kinds.get(name, (each.name, found))
            try:
                kinds[name] = first, common_type([kind, found], f"column {show(name)}", exact=True)
            except InputError as error:
                message = f"{first} and {each.name} differ: {error.message}"
                hint = f"give it one type, as in {Option('types', {name: 'DT_WSTR'})}"
                raise InputError(message, code=error.code, hint=hint) from None
    return pa.schema((name, kinds[name][1]) for name in names)
