"""Runs a whole package: all that lacks is refused first, and finished work stays done."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ... import tsql
from ...connectors import Outputs, find_column
from ...connectors.names import listed
from ...errors import Error, UsageError, show
from ..environment.connection_strings import database_name
from ..environment.embedded_server import EmbeddedServer
from ..environment.events import Listener, TaskRun
from ..environment.functions import Functions
from ..environment.local_paths import LocalPaths
from ..environment.variables import Variables
from ..loaded import LoadedPackage
from .comparison import Comparison
from .configuring import Setting, read_configuration_file
from .context import Context
from .control import ControlFlow, RunEndedError
from .expected import Expected
from .file_names import FileNames
from .findings import refusal
from .given_tables import Located
from .package_options import PackageOptions
from .survey import Survey


class ChangedTable(NamedTuple):
    name: str
    rows: int
    file: Path | None  # where it was written under the output folder


@dataclass(frozen=True, eq=False, repr=False)
class PackageResult:
    """What a run did. A package that fails is a result, and not an exception."""

    file: str
    succeeded: bool
    variables: Mapping[str, Any]  # the package's own, at the end
    shown_variables: Mapping[str, Any]  # the same, with secrets masked
    tasks: tuple[TaskRun, ...]  # in the order of starting
    errors: tuple[tuple[str, Error], ...]  # each with the place of its task
    tables: tuple[ChangedTable, ...]  # the embedded ones that the run changed
    written: tuple[Path, ...]
    deleted: tuple[Path, ...]  # or moved away
    comparisons: tuple[Comparison, ...]
    notes: tuple[str, ...]
    seconds: float
    _server: EmbeddedServer

    def __repr__(self) -> str:
        return f"<PackageResult {self.file}: {'success' if self.succeeded else 'failure'}>"

    @property
    def database(self) -> tsql.Database:
        """The embedded database, still open."""
        return self._server.database

    @property
    def matches(self) -> bool:
        """Whether every table and file under `expect` has just the rows that were expected."""
        return not any(found.differs for found in self.comparisons)


def given_settings(options: PackageOptions) -> list[Setting]:
    """Those of the user's configuration files, and then those given one by one."""
    settings = [
        each for file in options.configurations for each in read_configuration_file(Path(file))
    ]
    pairs = options.set.items() if isinstance(options.set, Mapping) else options.set
    return settings + [p if isinstance(p, Setting) else Setting(p[0], str(p[1])) for p in pairs]


class Execution:
    """One run. `result` says what was done, also once `run` has been refused or interrupted."""

    def __init__(
        self, package: LoadedPackage, options: PackageOptions, listener: Listener | None = None
    ) -> None:
        self._started = time.perf_counter()
        self.context = Context(package, options, listener or Listener(), Functions(options.scripts))
        self._control = ControlFlow(self.context)
        self._variables = Variables(package)
        self._located: dict[str, Located] = {}  # the tables that the user gave rows for
        self._tables: list[ChangedTable] = []
        self._comparisons: tuple[Comparison, ...] = ()
        self._succeeded = self.has_begun = False

    def run(self, *, only_validates: bool = False) -> PackageResult:
        context, is_done = self.context, False
        try:
            settings = self._prepare()
            self._succeeded = only_validates or self._run(settings)
            is_done = True
        except Error as error:
            raise context.masked(error) from error.__cause__
        finally:
            for server in context.servers.embedded:
                is_wanted = is_done and context.options.keeps_database
                if not (is_wanted and server is context.servers.default):
                    server.close(forget=not self.has_begun)
        return self.result()

    def _prepare(self) -> list[Setting]:
        context = self.context
        context.refuse_strangers()
        settings = given_settings(context.options)
        context.run_scripts()
        survey = Survey(context, settings)
        self._refuse_unknown_connections(survey)
        if survey.findings:
            raise refusal(context.package.file, survey.findings)
        known = survey.data.sql.tables + context.servers.tables()
        self._located = context.given_tables.locate(known, context.servers.default)
        self._refuse_unseen_tables(survey)
        Expected(context).refuse_strangers(survey)
        context.refuse_unused_reading(reads_files=survey.data.reads_files)
        connections = survey.data.sql.connections.values()
        targets = list(map(context.servers.target, connections))
        if context.options.init and targets and all(isinstance(each, str) for each in targets):
            message = "`init=` runs on the embedded database, which the package would not use"
            hint = "run the script on your own database yourself"
            raise UsageError(message, code="unused-option", hint=hint)
        context.servers.try_connections(connections)
        return settings

    def _refuse_unknown_connections(self, survey: Survey) -> None:
        packages = self.context.children.loaded.values()
        saved = [each for package in packages for each in package.saved.connections]
        names = list(dict.fromkeys([*(c.name for c in saved), *survey.data.sql.connections]))
        for name in self.context.options.connections:
            if not find_column(name, {*names, *(each.id for each in saved)}):
                message = f"`connections=` names {show(name)}, but the package has none called that"
                hint = f"it has {listed(names)}" if names else None
                raise UsageError(message, code="unknown-component", hint=hint)

    def _refuse_unseen_tables(self, survey: Survey) -> None:
        """Scripts and rows go to the embedded server, which a connection with a URL never sees."""
        servers, used = self.context.servers, survey.data.sql.connections.values()
        theirs = {database_name(c).lower(): c for c in used if isinstance(servers.target(c), str)}
        seen = {name.database.lower() for _, name in survey.data.sql.tables}
        given = [("tables", name.database) for _, name in self._located.values()]
        given += [("init", database) for database, _ in self.context.options.init_scripts]
        for option, database in given:
            if (connection := theirs.get(database.lower())) and database.lower() not in seen:
                message = (
                    f"`{option}=` fills the embedded database {database}, but the connection "
                    f'"{connection.name}" leads to yours'
                )
                raise UsageError(message, code="unused-option", hint="leave one of them out")

    def _run(self, settings: list[Setting]) -> bool:
        context = self.context
        context.given_tables.fill(self._located)
        for server in context.servers.embedded:
            if not server.is_empty:
                server.database.forget_changes()
        self.has_begun = True
        try:
            succeeded = self._control.run_package(self._variables, None, settings)
        except RunEndedError as ended:
            context.servers.release()
            self._write_tables()
            raise ended.error from None
        finally:
            context.servers.release()
        self._write_tables()
        if succeeded:
            self._comparisons = tuple(Expected(context).compare())
        elif context.options.expect:
            context.note("the package failed, so nothing was compared")
        return succeeded

    def _write_tables(self) -> None:
        context, folder = self.context, self.context.options.folder
        servers = [server for server in context.servers.embedded if server.is_open]
        changed = [(server, name) for server in servers for name in sorted(server.database.changed)]
        names = FileNames()
        for name in sorted(name for server in servers for name in server.database.read_unemptied):
            context.note(
                f"{name} was read though nothing had emptied it, and it holds only this run's "
                "rows; `tables=` gives it those that it had before"
            )
        with Outputs(notify=context.note) as outputs:
            for server, name in changed:
                session, path = server.own_session, None
                if folder:
                    file = names.free(str(name), ".csv")
                    path = LocalPaths().inside(folder, ("tables", file), str(name))
                    context.files.spare(path, str(name))
                    outputs.make_folder(path.parent)
                    rows = session.read(name, unfilled=True).table
                    outputs.open(path, rows.schema).write(rows)
                count = session.run(f"SELECT COUNT_BIG(*) FROM {name.quoted}").results[0].table
                self._tables.append(ChangedTable(str(name), count[0][0].as_py(), path))

    def result(self) -> PackageResult:
        context, variables = self.context, self._variables
        variables.move_clock()
        values, shown = variables.all_values(), variables.all_values(shown=True)
        changed = context.files.changed()
        return PackageResult(
            context.package.file,
            self._succeeded,
            values,
            {n: context.shown(v) if isinstance(v, str) else v for n, v in shown.items()},
            tuple(self._control.runs),
            tuple(self._control.errors),
            tuple(self._tables),
            tuple(path for path in changed if path.exists()),
            tuple(path for path in changed if not path.exists()),
            self._comparisons,
            tuple(context.notes),
            time.perf_counter() - self._started,
            context.servers.default,
        )
