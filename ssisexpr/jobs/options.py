"""The options that every job takes, and refusing those that could have no effect."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import field, fields, replace
from typing import Any, TypeAlias

import pyarrow as pa

from ..connectors import Address, Notify, Outputs, ReadOptions, Sink, Source, WriteOptions
from ..connectors.formats import FILE_FORMATS
from ..connectors.source import ignore
from ..dataclass import dataclass
from ..dtypes import SsisType
from ..dtypes.locales import find_locale
from ..errors import UsageError, show
from ..frames.base import name_hint
from ..options import Option
from ..transforms.arguments import mapping_of, one_of

Place: TypeAlias = str | os.PathLike[str] | Address
"""An INPUT or an OUTPUT."""


@dataclass(frozen=True)
class JobOptions:
    """The keywords that every function of `jobs` takes, as its `**options`.

    - `types` maps the names of columns to the types in which they are read.
    - `on_error` and `on_truncation` are "fail", "ignore" or "redirect". Redirected rows are written
      to `errors`.
    - `locale` decides how numbers and dates are read and written as text.
    - `reading` holds the options for the inputs, and `writing` those for the outputs.
    - `notify` is called with each note about an input.
    - `progress` is called with the open input after each batch.
    """

    types: Mapping[str, SsisType | str] = field(default_factory=dict)
    on_error: str = "fail"
    on_truncation: str = "fail"
    errors: Place | None = None
    locale: str | int | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)
    writing: WriteOptions = field(default_factory=WriteOptions)
    notify: Notify = ignore
    progress: Callable[[Source], None] | None = None

    @staticmethod
    def of(given: Mapping[str, Any]) -> JobOptions:
        """From keyword arguments. The locale also serves for reading and writing."""
        names = [each.name for each in fields(JobOptions)]
        if unknown := [name for name in given if name not in names]:
            message, hint = f"there is no option {show(unknown[0])}", name_hint(unknown[0], names)
            raise UsageError(message, code="bad-option", hint=hint)
        options = JobOptions(**given)
        if options.locale is None:
            return options
        if (locale := find_locale(options.locale)) is None:
            hint = "give a Windows locale by name or LCID, such as en-US or 1033"
            message = f"the locale {options.locale} is not known"
            raise UsageError(message, code="unknown-locale", hint=hint)
        reading = replace(options.reading, decimal_point=locale.decimal)
        writing = replace(options.writing, locale=options.writing.locale or options.locale)
        return replace(options, reading=reading, writing=writing)

    def __post_init__(self) -> None:
        mapping_of("types", self.types)
        for name in ("on_error", "on_truncation"):
            one_of(name, getattr(self, name), ("fail", "ignore", "redirect"))
        redirects = "redirect" in (self.on_error, self.on_truncation)
        if redirects and self.errors is None:
            hint = f"name a file or table for them with {Option('errors')}"
            message = "redirected rows have no destination"
            raise UsageError(message, code="no-errors-output", hint=hint)
        if self.errors is not None and not redirects:
            hint = (
                f"add {Option('on_error', 'redirect')}, "
                f"{Option('on_truncation', 'redirect')}, or both"
            )
            raise UsageError(
                f"no row would go to {Option('errors')}", code="nothing-redirected", hint=hint
            )

    def batches(self, source: Source) -> Iterator[pa.RecordBatch]:
        for batch in source.batches():
            yield batch
            if self.progress is not None:
                self.progress(source)

    def open_rejects(self, outputs: Outputs, schema: pa.Schema) -> Sink | None:
        return None if self.errors is None else outputs.open_rejects(self.errors, schema)


def refuse_unused(reading: ReadOptions, inputs: Iterable[Place]) -> None:
    """Refuse an option for reading that none of the inputs would follow."""
    addresses = [Address.parse(each) for each in inputs]
    runs_query = any(each.kind == "database" and not each.part for each in addresses)
    if reading.query is not None and not runs_query:
        raise UsageError(
            f"{Option('query')} needs a database URL with no #table", code="unused-query"
        )
    formats = sorted({each.format for each in addresses}, key=lambda each: each.name)
    for name in dict.fromkeys(name for each in FILE_FORMATS for name in each.read_options):
        value = getattr(reading, name)
        is_default = value == getattr(ReadOptions, name) or (name, value) == ("skip_rows", 0)
        if not is_default and not any(name in each.read_options for each in formats):
            option = Option(name, value) if isinstance(value, bool) else Option(name)
            given = " or ".join(each.title for each in formats) or "these rows"
            served = " or ".join(each.title for each in FILE_FORMATS if name in each.read_options)
            raise UsageError(
                f"{option} has no effect on {given}",
                code="unused-option",
                hint=f"leave it out; it says how {served} is read, and changes no output",
            )
