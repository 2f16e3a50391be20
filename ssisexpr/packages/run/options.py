"""What the user gives to one run of a data flow."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

from ... import tsql
from ...connectors import ReadOptions, WriteOptions, find_column
from ...connectors.names import listed
from ...errors import UsageError, show
from ...options import FOLDER, Option
from ..scripting.replacements import Scripts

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


_MAPPINGS = ("paths", "tables", "connections", "expect")


@dataclass(frozen=True)
class PackageOptions:
    output: Location | None = None
    paths: Mapping[str, Location] = field(default_factory=dict)
    keep_inputs: bool = False
    database: tsql.Database | Location | None = None
    # Each script is a file, or a database and a file, as a pair or as `DATABASE=FILE`.
    init: Sequence[Location | tuple[str, Location]] | Mapping[str, Location] = ()
    tables: Mapping[str, Any] = field(default_factory=dict)  # each a frame or an INPUT
    connections: Mapping[str, str] = field(default_factory=dict)
    # Each pair is two names of one server.
    same_server: Mapping[str, str] | Sequence[tuple[str, str]] = ()
    trust_sql: bool = False
    best_fit: bool = False
    scripts: Scripts | None = None
    skip: Collection[str] = ()
    configurations: Sequence[Location] = ()  # dtexec's /ConfigFile
    set: Mapping[str, Any] | Sequence[tuple[Any, ...]] = ()  # dtexec's /Set
    env: Mapping[str, str] | Collection[str] = ()  # a bare name passes this process's value
    checkpoints: bool = True
    expect: Mapping[str, Any] = field(default_factory=dict)  # each a frame or an INPUT
    unchecked: Collection[str] = ()
    timeout: float | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)
    keeps_database: bool = False  # the caller gets the embedded database, still open
    named_files: Collection[Location] = ()  # that other options name, and no package may change

    @classmethod
    def of(cls, **given: Any) -> PackageOptions:
        """From Python's keywords, which include those of `ReadOptions`."""
        given = {name: value for name, value in given.items() if value is not None}
        reading = {f.name: given.pop(f.name) for f in fields(ReadOptions) if f.name in given}
        refuse_unknown_options(given, cls)
        for name in ("init", "skip", "configurations", "env", "unchecked"):
            if isinstance(given.get(name), str | os.PathLike):
                given[name] = [given[name]]
        for name in _MAPPINGS:
            if not isinstance(given.get(name, {}), Mapping):
                raise UsageError(f"{Option(name)} takes a mapping by name", code="bad-option")
        options = cls(**given)
        return replace(options, reading=replace(options.reading, **reading))

    def __post_init__(self) -> None:
        if self.keep_inputs and self.output is None:
            message = f"{Option('keep_inputs', True)} needs somewhere for the changes to land"
            raise UsageError(message, code="bad-option", option=Option("output", FOLDER))
        if self.best_fit and isinstance(self.database, tsql.Database):
            message = f"{Option('best_fit', True)} has no effect on a database that is open"
            raise UsageError(message, code="unused-option", hint="give it to ssisexpr.Database")
        if self.unchecked and not self.expect:
            raise UsageError(
                f"{Option('unchecked')} has no effect without {Option('expect')}",
                code="unused-option",
            )
        if self.timeout is not None and not 0 < self.timeout < 1e9:
            raise UsageError(
                f"{Option('timeout')} takes a number of seconds above 0", code="bad-option"
            )
        if self.output is not None and os.path.isfile(self.output):
            raise UsageError(f"{self.output} is a file, and not a folder", code="no-output")

    @property
    def folder(self) -> Path | None:
        return None if self.output is None else Path(self.output)

    @property
    def same_servers(self) -> list[tuple[str, str]]:
        given = self.same_server
        pairs = list(given.items() if isinstance(given, Mapping) else given)
        if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
            raise UsageError(
                f"{Option('same_server')} takes a mapping, or pairs of names", code="bad-option"
            )
        return pairs

    @property
    def init_scripts(self) -> list[tuple[str, Path]]:
        """Each with the database that it starts in."""
        scripts = []
        for each in self.init.items() if isinstance(self.init, Mapping) else self.init:
            if isinstance(each, str) and "=" in each and not os.path.exists(each):
                each = each.partition("=")[::2]
            database, file = each if isinstance(each, tuple) else ("master", each)
            scripts.append((database, Path(file)))
        return scripts

    @property
    def environment(self) -> dict[str, str]:
        """By upper-case name, since Windows ignores the case of these."""
        if isinstance(self.env, Mapping):
            return {name.upper(): str(value) for name, value in self.env.items()}
        found = {}
        for name, mark, value in (each.partition("=") for each in self.env):
            if not mark and name not in os.environ:
                message = f"{Option('env', [name])} names a variable that is not set"
                raise UsageError(message, code="bad-option", hint=f"give {name}=VALUE")
            found[name.upper()] = value if mark else os.environ[name]
        return found
