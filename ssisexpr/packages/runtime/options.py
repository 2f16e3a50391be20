"""What the user gives to one run of a data flow."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from typing import Any, TypeVar

from ...connectors import ReadOptions, WriteOptions, find_column
from ...connectors.names import listed
from ...errors import UsageError, show
from ...options import Option
from ..environment.functions import Scripts

Location = str | os.PathLike[str]
Given = TypeVar("Given")


@dataclass(frozen=True)
class FlowOptions:
    """The mappings are by the names of components, or for `connections` of connection managers."""

    sources: Mapping[str, Any] = field(default_factory=dict)  # each a frame or an INPUT
    destinations: Mapping[str, Location] = field(default_factory=dict)
    connections: Mapping[str, str] = field(default_factory=dict)
    expect: Mapping[str, Any] = field(default_factory=dict)  # each a frame or an INPUT
    drop: Collection[str] = ()
    scripts: Scripts | None = None
    paths: Mapping[str, Location] = field(default_factory=dict)
    output: Location | None = None  # the folder for each destination that has nowhere else to go
    to: str = "csv"  # the ending of its files
    trust_sql: bool = False
    reading: ReadOptions = field(default_factory=ReadOptions)
    writing: WriteOptions = field(default_factory=WriteOptions)
    keeps_rows: bool = False  # in memory, of each destination that has nowhere to go
    spares_tables: bool = False  # `connections` are only read from
    named_files: Collection[Location] = ()  # that other options name, and no package may change

    @classmethod
    def of(cls, **given: Any) -> FlowOptions:
        """From Python's keywords, which include those of `ReadOptions`, `append` and `replace`."""
        given = {name: value for name, value in given.items() if value is not None}
        reading = {f.name: given.pop(f.name) for f in fields(ReadOptions) if f.name in given}
        modes = [mode for mode in ("append", "replace") if given.pop(mode, False)]
        if len(modes) > 1:
            raise UsageError(
                f"{Option('append', True)} and {Option('replace', True)} exclude each other",
                code="bad-option",
            )
        refuse_unknown_options(given, cls)
        _refuse_other_types(given)
        options = cls(**given)
        writing = replace(options.writing, if_exists=modes[0]) if modes else options.writing  # type: ignore[arg-type]
        return replace(options, reading=replace(options.reading, **reading), writing=writing)


def _refuse_other_types(given: Mapping[str, Any]) -> None:
    def are(values: Any, kind: Any) -> bool:
        return isinstance(values, Iterable) and all(isinstance(value, kind) for value in values)

    for name, value in given.items():
        if name in ("destinations", "connections", "paths"):
            wanted = "a mapping of names to paths or URLs"
            fits = isinstance(value, Mapping) and are(value.values(), str | os.PathLike)
        elif name == "drop":
            wanted, fits = "names", are(value, str)
        else:
            wanted, fits = "text", name not in ("output", "to") or are([value], str | os.PathLike)
        if not fits:
            raise UsageError(f"{Option(name)} takes {wanted}", code="bad-option")


def reading_of_own_files(reading: ReadOptions, inputs: Collection[object]) -> ReadOptions:
    """Where the user gave INPUTs, the options for reading are for those, and not for the files and
    tables that the package itself names."""
    if not inputs:
        return reading
    return ReadOptions(excel_mixed=reading.excel_mixed, decimal_point=reading.decimal_point)


def refuse_unknown_options(given: Mapping[str, Any], options: type[Any]) -> None:
    known = [f.name for f in (*fields(options), *fields(ReadOptions))]
    for name in given.keys() - known:
        near = get_close_matches(name, known, 1)
        hint = f"did you mean {near[0]}?" if near else None
        if name in ("variables", "now", "locale"):
            hint = "give it to load_package"
        raise UsageError(f"there is no option {name}", code="bad-option", hint=hint)


def by_known_names(
    option: str, given: Mapping[str, Given], names: Sequence[str], what: str
) -> dict[str, Given]:
    """`given` under the package's own spelling of each name."""
    if not isinstance(given, Mapping):
        hint = f"its names can be {listed(names)}" if names else None
        raise UsageError(f"{Option(option)} takes a mapping by name", code="bad-option", hint=hint)
    found = {}
    for name, value in given.items():
        if (known := find_column(str(name), names)) is None:
            hint = f"it has {listed(names)}" if names else None
            message = f"{Option(option)} names {show(name)}, but the data flow has no such {what}"
            raise UsageError(message, code="unknown-component", hint=hint)
        if known in found:
            raise UsageError(f"{Option(option)} names {show(known)} twice", code="bad-option")
        found[known] = value
    return found
