"""What the user gives to one run of a whole package."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from ... import tsql
from ...connectors import ReadOptions
from ...errors import UsageError
from ...options import FOLDER, Option
from ..environment.functions import Scripts
from .options import Location, refuse_unknown_options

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
