"""Runs whole packages in turn: all that lacks is refused first, and finished work stays done."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from ... import tsql
from ...connectors import find_column
from ...connectors.names import bad_name
from ...dataclass import dataclass
from ...errors import Error, UsageError
from ...options import Option
from ...signals import intercepting, uninterrupted
from ..controlflow.configurations import PropertySetting, read_configuration_file, settings_for
from ..controlflow.event_log import EventLog
from ..controlflow.scheduler import RunEndedError, Scheduler
from ..controlflow.state import Message
from ..resources.databases.connection_strings import database_name
from ..resources.databases.embedded_server import EmbeddedServer
from ..resources.events import Listener, TaskRun
from ..scripting.replacements import project_of
from ..variables.loaded_package import LoadedPackage
from ..variables.store import Variables
from .comparison import RowComparison
from .context import RunContext
from .expectations import Expectations
from .options import RunOptions
from .preflight.obstacles import refusal
from .preflight.tasks import Preflight
from .tables.export import ChangedTable
from .tables.seeding import EmbeddedTable


class PackageOutcome(NamedTuple):
    """How the package in `file` ended, and how many `seconds` it took.

    `result` is `"success"`, `"failure"`, `"stopped"` or `"not run"`.
    """

    file: str
    result: str = "not run"
    seconds: float = 0.0


@dataclass(frozen=True, eq=False, repr=False)
class PackageResult:
    """The result of running one or more whole packages, whether they succeeded or failed.

    - `succeeded` says whether every package succeeded, and `packages` has the outcome of each.
    - `file` is the last package that started, or the first package if none did.
    - `variables` has that package's own variables at the end, by names such as `User::Count`.
      `shown_variables` has the same values with secrets masked.
    - `tasks` has each run of a task or container, in the order in which they started.
    - `errors` pairs each error with the path of its task, as `(place, error)`.
    - `tables` lists the embedded tables that the run changed.
    - `written` lists the files that it wrote, and `deleted` the files that it deleted or moved
      away.
    - `database` is the embedded database, which you can query and must close.
    - `comparisons` has the outcome for each entry of `expect`, and `matches` says whether none of
      them found a difference.
    - `notes` has the remarks that the report shows.
    - `messages` has the first 10,000 messages that SQL and scripts printed.
    - `seconds` is how long the run took.
    """

    file: str
    succeeded: bool
    packages: tuple[PackageOutcome, ...]
    variables: Mapping[str, Any]
    shown_variables: Mapping[str, Any]
    tasks: tuple[TaskRun, ...]
    errors: tuple[tuple[str, Error], ...]
    tables: tuple[ChangedTable, ...]
    written: tuple[Path, ...]
    deleted: tuple[Path, ...]
    comparisons: tuple[RowComparison, ...]
    notes: tuple[str, ...]
    messages: tuple[Message, ...]
    seconds: float
    _server: EmbeddedServer

    def __repr__(self) -> str:
        return f"<PackageResult {self.file}: {'success' if self.succeeded else 'failure'}>"

    @property
    def database(self) -> tsql.Database:
        """The embedded database, which is still open. Close it, or use it in a `with` block."""
        return self._server.database

    @property
    def matches(self) -> bool:
        """Whether every table and file in `expect` has exactly the expected rows."""
        return not any(found.differs for found in self.comparisons)


def interruption_error() -> Error:
    """Ctrl-C or SIGTERM, for a report."""
    return Error("the run was interrupted", code="interrupted")


def given_settings(options: RunOptions) -> list[PropertySetting]:
    """Those of the user's configuration files, and then those given one by one."""
    settings = [
        each for file in options.configurations for each in read_configuration_file(Path(file))
    ]
    pairs = options.set.items() if isinstance(options.set, Mapping) else options.set
    return settings + [
        p if isinstance(p, PropertySetting) else PropertySetting(p[0], str(p[1])) for p in pairs
    ]


class PackageRun:
    """One run. `result` says what was done, also once `run` has been refused or interrupted."""

    def __init__(
        self,
        packages: Sequence[LoadedPackage],
        options: RunOptions,
        listener: Listener | None = None,
        mask: Callable[[str], str] = str,  # hides from the log what only the caller knows is secret
    ) -> None:
        self._started = time.perf_counter()
        self.context = RunContext(packages, options, listener)
        if options.log is not None:
            self.context.claim_report_file("log", options.log)
            self.context.log = EventLog(Path(options.log), mask)
        self._outcomes = [PackageOutcome(package.file) for package in packages]
        self._control = Scheduler(self.context)
        self._variables = Variables(packages[0])
        self._located: dict[str, EmbeddedTable] = {}  # the tables that the user gave rows for
        self._tables: list[ChangedTable] = []
        self._comparisons: tuple[RowComparison, ...] = ()
        self._succeeded = self.has_begun = False

    def run(self, *, only_validates: bool = False) -> PackageResult:
        context = self.context
        with intercepting() as context.interruption, self._logging():
            try:
                settings, preflight = self._prepare()
                self._succeeded = only_validates or self._run(settings)
                context.files.report_unused(preflight.data.files)
            except Error as error:
                raise context.masked(error) from error.__cause__
            except KeyboardInterrupt as interrupt:
                if context.options.returns_rows:
                    interrupt.done = self.result()  # type: ignore[attr-defined]
                raise
            finally:
                context.end_scripts()
                for server in context.servers.embedded:
                    is_wanted = self.has_begun and context.options.returns_rows
                    if not (is_wanted and server is context.servers.default):
                        server.close()
        return self.result()

    @contextmanager
    def _logging(self) -> Iterator[None]:
        """The log's last line says why a run did not reach its end."""
        with closing(log := self.context.log):
            log.open()
            try:
                yield
            except (Error, KeyboardInterrupt) as error:
                ending = error if isinstance(error, Error) else interruption_error()
                log.error(self._variables.package.file, "", ending)
                raise

    def _prepare(self) -> tuple[list[PropertySetting], Preflight]:
        """All that comes before the first task. Closing the servers undoes it."""
        context = self.context
        context.reject_unknown_names()
        settings = given_settings(context.options)
        context.run_init_scripts()
        preflight = Preflight(context)
        preflight.check_packages(settings)
        self._refuse_unknown_connections(preflight)
        if preflight.obstacles:
            context.files.report_unused(preflight.data.files)
            subject = (
                context.package.file if len(context.packages) == 1 else "this list of packages"
            )
            raise refusal(subject, preflight.obstacles)
        sql = preflight.data.sql
        self._located = context.table_seeder.locate(
            sql.tables + context.servers.tables(), context.servers.default
        )
        self._refuse_unseen_tables(preflight)
        Expectations(context).reject_unknown_names(
            sql.tables + context.servers.tables(),
            list(preflight.data.written.values()),
            is_complete=not (preflight.data.writes_other_files or sql.makes_anything),
        )
        context.reject_unused_reading(reads_files=preflight.data.reads_files)
        targets = list(map(context.servers.target, sql.connections.values()))
        option = "init" if context.options.init else "schema" if context.options.schema else ""
        if option and targets and all(isinstance(each, str) for each in targets):
            message = (
                f"{Option(option)} runs on the embedded database, which the package would not use"
            )
            hint = "run the script on your own database yourself"
            raise UsageError(message, code="unused-option", hint=hint)
        context.servers.try_connections(sql.connections.values(), sql.external_tables)
        context.table_exporter.prepare(sql.written_tables)
        context.table_seeder.fill(self._located)
        context.publisher.check(sql.written_tables, sql.growing_tables)
        context.check_time()
        return settings, preflight

    def _refuse_unknown_connections(self, preflight: Preflight) -> None:
        packages = self.context.loaded_packages()
        saved = [each for package in packages for each in package.saved.connections]
        names = list(dict.fromkeys([*(c.name for c in saved), *preflight.data.sql.connections]))
        for name in self.context.options.connections:
            if find_column(name, {*names, *(each.id for each in saved)}):
                continue
            # One profile serves every package of a project.
            others = (other for each in self.context.packages for _, other in project_of(each))
            if not any(find_column(name, {c.name for c in other.connections}) for other in others):
                problem = "but the package has nothing with that name"
                raise bad_name("connections", name, problem, names, code="unknown-component")

    def _refuse_unseen_tables(self, preflight: Preflight) -> None:
        """Scripts and rows go to the embedded server, which a connection with a URL never sees."""
        servers, used = self.context.servers, preflight.data.sql.connections.values()
        theirs = {database_name(c).lower(): c for c in used if isinstance(servers.target(c), str)}
        seen = {name.database.lower() for _, name in preflight.data.sql.tables}
        given = [("tables", name.database) for _, name in self._located.values()]
        given += [("init", database) for database, _ in self.context.options.init_scripts]
        for option, database in given:
            if (connection := theirs.get(database.lower())) and database.lower() not in seen:
                message = (
                    f"{Option(option)} fills the embedded database {database}, "
                    f'but the connection "{connection.name}" is mapped to your own database'
                )
                raise UsageError(message, code="unused-option", hint="leave one of them out")

    def _run(self, settings: list[PropertySetting]) -> bool:
        context = self.context
        context.servers.keep_preparation()
        context.publisher.start()
        for server in context.servers.embedded:
            if not server.is_empty:
                server.database.forget_changes()
        self.has_begun, succeeded = True, False
        try:
            succeeded = all(self._run_package(at, settings) for at in range(len(context.packages)))
        except RunEndedError as ended:
            raise ended.error from None
        finally:
            with uninterrupted():
                self._finish(succeeded)
        if succeeded:
            self._comparisons = tuple(Expectations(context).compare_package())
        elif context.options.expect:
            context.note("the package failed, so nothing was compared")
        if succeeded and not any(found.differs for found in self._comparisons):
            context.publisher.publish()
        return succeeded

    def _run_package(self, at: int, settings: list[PropertySetting]) -> bool:
        """As an execution of its own, which shares only files and databases with the others."""
        context, started, result = self.context, time.perf_counter(), "stopped"
        context.turn_to(package := context.packages[at])
        self._variables = Variables(package)
        own = settings_for(package, context.packages, settings)
        context.log.write("start", package.file, "")
        try:
            succeeded = self._control.run_package(self._variables, None, own)
            context.servers.release()
            result = "success" if succeeded else "failure"
        finally:
            seconds = time.perf_counter() - started
            self._outcomes[at] = PackageOutcome(package.file, result, seconds)
            context.log.write("end", package.file, "", result=result, seconds=round(seconds, 4))
        return succeeded

    def _finish(self, succeeded: bool) -> None:
        """Keep what was done, however the run has ended."""
        context = self.context
        context.servers.release()
        context.report_dropped()
        servers = [server for server in context.servers.embedded if server.is_open]
        for name in sorted(name for server in servers for name in server.database.read_unemptied):
            context.note(
                f"{name} was read without being emptied first, but it holds only this run's rows; "
                f"use {Option('tables')} to supply the rows that it had before"
            )
        self._tables = context.table_exporter.finish()
        context.files.removals.carry_out()
        context.publisher.stop(succeeded=succeeded)

    def result(self) -> PackageResult:
        context, variables = self.context, self._variables
        variables.move_clock()
        values, shown = variables.all_values(), variables.all_values(shown=True)
        changed = context.files.changed()
        return PackageResult(
            variables.package.file,
            self._succeeded,
            tuple(self._outcomes),
            values,
            {n: context.shown(v) if isinstance(v, str) else v for n, v in shown.items()},
            tuple(self._control.runs),
            tuple(self._control.errors),
            tuple(self._tables),
            tuple(path for path in changed if path.exists()),
            tuple(path for path in changed if not path.exists()),
            self._comparisons,
            tuple(context.notes),
            tuple(context.messages),
            time.perf_counter() - self._started,
            context.servers.default,
        )
