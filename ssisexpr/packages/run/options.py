"""What the user gives to one run, of a data flow or of a whole package."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...connectors import Address, ReadOptions, WriteOptions, find_column
from ...connectors.names import bad_name
from ...dataclass import dataclass
from ...errors import UsageError, show
from ...options import FOLDER, Option
from ..schema.sources import FilePath as FilePath
from ..schema.sources import Schema
from ..scripting.replacements import Scripts

if TYPE_CHECKING:
    from ...tsql import Database

GivenRows = Any
"""A frame of any kind, or an INPUT."""
InitScripts = FilePath | Sequence[FilePath | tuple[str, FilePath]] | Mapping[str, FilePath]
"""Each is a file, or a database and a file, as a pair or as `DATABASE=FILE`."""

_LISTS = ("configurations", "drop", "env", "init", "nulls", "schema", "skip", "unchecked")


@dataclass(frozen=True)
class RunOptions:
    """What the user gives to a run. `Package.run` and `Package.execute` say what each means."""

    output: FilePath | None = None
    paths: Mapping[str, FilePath] = field(default_factory=dict)
    connections: Mapping[str, str] = field(default_factory=dict)
    trust_sql: bool = False
    scripts: Scripts | None = None
    run_scripts: bool = False
    expect: Mapping[str, GivenRows] = field(default_factory=dict)
    unchecked: Collection[str] = ()
    reading: ReadOptions = field(default_factory=ReadOptions)
    returns_rows: bool = False  # the caller gets the rows, or the database, that nothing else keeps
    named_files: Collection[FilePath] = ()  # that other options name, and no package may change

    # For a single data flow
    sources: Mapping[str, GivenRows] = field(default_factory=dict)
    destinations: Mapping[str, FilePath] = field(default_factory=dict)
    drop: Collection[str] = ()
    to: str = "csv"
    writing: WriteOptions = field(default_factory=WriteOptions)
    writes_connections: bool = True  # or else they are only read

    # For a whole package
    keep_inputs: bool = False
    publish: str | None = field(default=None, repr=False)
    database: FilePath | Database | None = None
    init: Sequence[FilePath | tuple[str, FilePath]] | Mapping[str, FilePath] = ()
    schema: Schema = ()
    accept_schema: bool = False
    tables: Mapping[str, GivenRows] = field(default_factory=dict)
    same_server: Mapping[str, str] | Sequence[tuple[str, str]] = ()
    best_fit: bool = False
    skip: Collection[str] = ()
    program: Mapping[str, FilePath] = field(default_factory=dict)
    configurations: Sequence[FilePath] = ()
    set: Mapping[str, Any] | Sequence[tuple[Any, ...]] = ()
    env: Mapping[str, str] | Collection[str] = ()  # a bare name passes this process's value
    checkpoints: bool = True
    timeout: float | None = None
    log: FilePath | None = None

    @classmethod
    def of(cls, **keywords: Any) -> RunOptions:
        """From Python's keywords, which include those of `ReadOptions`, `append` and `replace`."""
        given = {name: value for name, value in keywords.items() if value is not None}
        for name in given.keys() & _LISTS:
            if isinstance(given[name], str | os.PathLike):
                given[name] = (given[name],)
        modes: list[Any] = [mode for mode in ("append", "replace") if given.pop(mode, False)]
        if len(modes) > 1:
            message = (
                f"{Option('append', True)} and {Option('replace', True)} cannot be given together"
            )
            raise UsageError(message, code="bad-option")
        reading = {f.name: given.pop(f.name) for f in fields(ReadOptions) if f.name in given}
        if "nulls" in reading:
            reading["nulls"] = tuple(reading["nulls"])
        return cls(**given, reading=ReadOptions(**reading), writing=WriteOptions(*modes))

    def __post_init__(self) -> None:
        if self.keep_inputs and self.output is None:
            message = f"{Option('keep_inputs', True)} needs an output folder for the changes"
            raise UsageError(message, code="bad-option", option=Option("output", FOLDER))
        if self.best_fit and not isinstance(self.database, str | os.PathLike | None):
            message = f"{Option('best_fit', True)} has no effect on a database that is already open"
            raise UsageError(message, code="unused-option", hint="give it to ssisexpr.Database")
        if self.accept_schema and not self.schema:
            message = f"{Option('accept_schema', True)} has no effect without {Option('schema')}"
            raise UsageError(message, code="unused-option")
        if self.unchecked and not self.expect:
            message = f"{Option('unchecked')} has no effect without {Option('expect')}"
            raise UsageError(message, code="unused-option")
        if self.timeout is not None and not 0 < self.timeout < 1e9:
            message = f"{Option('timeout')} takes a number of seconds above 0"
            raise UsageError(message, code="bad-option")

    @property
    def inputs(self) -> list[Address]:
        """The files and tables that the user gave rows in."""
        given = (*self.sources.values(), *self.tables.values(), *self.expect.values())
        return [Address.parse(each) for each in given if is_input(each)]

    @property
    def package_reading(self) -> ReadOptions:
        """How to read the package's own files. Options for reading serve `inputs` first."""
        if not self.inputs:
            return self.reading
        own = self.reading
        return ReadOptions(excel_mixed=own.excel_mixed, decimal_point=own.decimal_point)

    @property
    def folder(self) -> Path | None:
        return None if self.output is None else Path(self.output)

    @property
    def same_servers(self) -> list[tuple[str, str]]:
        given = self.same_server
        return list(given.items() if isinstance(given, Mapping) else given)

    @property
    def init_scripts(self) -> list[tuple[str, Path]]:
        """Each with the database that it starts in."""
        scripts = []
        for each in self.init.items() if isinstance(self.init, Mapping) else self.init:
            if isinstance(each, str) and "=" in each and not os.path.exists(each):
                each = each.partition("=")[::2]
            database, file = each if isinstance(each, tuple | list) else ("master", each)
            scripts.append((database, Path(file)))
        return scripts

    @property
    def environment_variables(self) -> dict[str, str]:
        if isinstance(self.env, Mapping):
            return {name: str(value) for name, value in self.env.items()}
        found = {}
        for name, mark, value in (each.partition("=") for each in self.env):
            if not mark and name not in os.environ:
                message = f"{Option('env', [name])} names an environment variable that is not set"
                raise UsageError(message, code="bad-option", hint=f"give {name}=VALUE")
            found[name] = value if mark else os.environ[name]
        return found


def is_input(rows: GivenRows) -> bool:
    """Whether rows are given as a file or a table, and not as a frame."""
    return isinstance(rows, str | os.PathLike | Address)


def by_known_names(
    option: str, given: Mapping[str, Any], names: Sequence[str], what: str
) -> dict[str, Any]:
    """`given` under the package's own spelling of each name."""
    found = {}
    for name, value in given.items():
        if (known := find_column(str(name), names)) is None:
            problem = f"but the data flow has no such {what}"
            raise bad_name(option, name, problem, names, code="unknown-component")
        if known in found:
            raise UsageError(f"{Option(option)} names {show(known)} twice", code="bad-option")
        found[known] = value
    return found
