"""What all the tasks of one run share, in its child packages too."""

from __future__ import annotations

import os
import re
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ... import tsql
from ...connectors import Notify
from ...connectors.names import counted
from ...connectors.source import ignore
from ...errors import Error, LimitError
from ...jobs.options import refuse_unused
from ...options import Option
from ...tsql import ObjectName
from ..dataflow.components.base.description import Write
from ..dtsx.model import Task
from ..resources.databases.connection_strings import database_name, is_sql_server
from ..resources.databases.embedded_server import EmbeddedServer
from ..resources.databases.servers import Embedded, Servers
from ..resources.environment import Environment
from ..resources.events import Listener
from ..resources.files.file_system import Files
from ..resources.files.protected import SparedFiles
from ..resources.files.removals import Safekeeping
from ..resources.files.windows_paths import Parts
from ..run.options import PackageOptions, reading_of_own_files
from ..run.tables.export import TABLES_FOLDER, SavedTables
from ..run.tables.seeding import GivenTables
from ..scripting.replacements import Functions, names_place, project_of, refuse_strangers
from ..variables.analysis import masked
from ..variables.loaded_package import LoadedPackage
from ..variables.store import Variables
from .child_packages import Children
from .tasks.base.description import SavedTable


class Context:
    """A dry run's changes no file and no database."""

    def __init__(
        self,
        package: LoadedPackage,
        options: PackageOptions,
        listener: Listener,
        functions: Functions,
        *,
        is_dry: bool = False,
    ) -> None:
        self.package, self.options, self.listener = package, options, listener
        self.functions, self.is_dry = functions, is_dry
        self.notes: dict[str, None] = {}
        self.children = Children(package)
        # For `expect`, the destination that last wrote each file
        self.writers: dict[Parts, tuple[Write, Environment]] = {}
        self.held: dict[object, Any] = {}
        self._environment = options.environment
        self._ends = options.timeout and time.monotonic() + options.timeout
        self._dropped: Counter[str] = Counter()
        # It gives the interruption that a function of the user's has caught, if any.
        self.interruption: Callable[[], BaseException | None] = lambda: None
        given = [*options.tables.values(), *options.expect.values()]
        self.inputs = [each for each in given if isinstance(each, str | os.PathLike)]
        self.reading = reading_of_own_files(options.reading, self.inputs)
        database = options.database
        if is_dry and (options.init or options.tables):
            database = None
        self.servers = Servers(
            urls=options.connections,
            database=Path(database) if isinstance(database, str | os.PathLike) else database,
            keeps_tables=bool(options.output or options.expect or options.keeps_database or is_dry),
            trust_sql=options.trust_sql,
            best_fit=options.best_fit,
            read_only=is_dry,
            is_trial=options.keep_inputs,
            same_servers=options.same_servers,
            now=package.now,
            reading=self.reading,
            note=self.note,
        )
        self.given_tables = GivenTables(options.tables, options.reading, package.locale, self.note)
        self.spared = self._spared_files()
        self.saved_tables = SavedTables(self.servers, options.folder, self.spared, self.note)
        self.files = self.new_files(self.saved_tables, self.note)
        self.files.all_are_inputs = bool(functions)

    def _spared_files(self) -> SparedFiles:
        options, spared = self.options, SparedFiles.of_package(self.package)
        scripts = (file for _, file in options.init_scripts)
        spared.add([options.output, options.scripts, *scripts, *options.configurations])
        spared.add([*self.inputs, *options.connections.values(), *options.named_files])
        database = options.database
        if file := database.path if isinstance(database, tsql.Database) else database:
            spared.add_database(file)
        if options.folder:
            spared.add_content(options.folder / TABLES_FOLDER)
        return spared

    def new_files(self, safekeeping: Safekeeping | None = None, note: Notify = ignore) -> Files:
        options = self.options
        return Files(
            self.package.project,
            options.paths,
            options.folder or (Path(os.devnull) if self.is_dry else None),
            self.spared,
            keep_inputs=options.keep_inputs,
            safekeeping=safekeeping,
            note=note,
        )

    def refuse_strangers(self) -> None:
        """Refuse a name for a function or a task to skip that nothing in the project has."""
        self.functions.refuse_strangers(self.package)
        refuse_strangers("skip", self.options.skip, self.package)

    def refuse_unused_reading(self, *, reads_files: bool) -> None:
        """Refuse an option for reading that nothing would follow."""
        if self.inputs or not reads_files:
            refuse_unused(self.options.reading, self.inputs)

    def functions_of(self, package: LoadedPackage) -> Functions:
        return self.functions.within(package.file_name)

    def skips(self, package: LoadedPackage, task: Task) -> bool:
        if not self.options.skip or task.parent is None:
            return False
        return any(names_place(name, task.place, package.file_name) for name in self.options.skip)

    def environment_variable(self, name: str) -> str | None:
        return self._environment.get(name.strip().upper())

    def run_scripts(self) -> None:
        """Run the user's scripts, each on the embedded server that has its database."""
        variables = Variables(self.package)
        managers = [
            variables.connection(each.id, each.name) for each in self.package.saved.connections
        ]
        targets = [self.servers.target(each) for each in managers if self.servers.given_name(each)]
        own = {t.database.lower(): t.server for t in targets if not isinstance(t, str)}
        catalogues = {database_name(each).lower() for each in managers}

        def is_named(database: str) -> bool:
            return database.lower() in catalogues or _mentions(self.package, database)

        for database, file in self.options.init_scripts:
            server = own.get(database.lower(), self.servers.default)
            if database == "master" and len(set(own.values())) == 1 and not server.is_kept:
                [server] = set(own.values())
            if not (self.is_dry and server.is_kept):
                with self.in_time(server):
                    server.run_script(file, database, is_named)

    # Time

    @property
    def seconds_left(self) -> float | None:
        return None if self._ends is None else max(self._ends - time.monotonic(), 0)

    @contextmanager
    def in_time(self, server: EmbeddedServer) -> Iterator[None]:
        """Hold the SQL within to the run's timeout."""
        try:
            with server.database.deadline(self.seconds_left):
                yield
        finally:
            self.check_time()

    def check_interruption(self) -> None:
        if interruption := self.interruption():
            raise interruption

    def check_time(self) -> None:
        self.check_interruption()
        if self.seconds_left == 0:
            message = f"the run took more than {Option('timeout', self.options.timeout)} seconds"
            raise LimitError(message, code="timeout")

    # What is shown. A secret of any package is hidden in what all of them say.

    def shown(self, text: str) -> str:
        for package in self.children.loaded.values():
            text = package.masker.message(text)
        return text

    def masked(self, error: Error) -> Error:
        for package in self.children.loaded.values():
            error = masked(error, package.masker)
        return error

    def note(self, remark: str) -> None:
        if (remark := self.shown(remark)) not in self.notes:
            self.notes[remark] = None
            self.listener.note(remark)

    def dropped(self, what: str, rows: int) -> None:
        self._dropped[what] += rows

    def report_dropped(self) -> None:
        """One note for each place, however often its flow ran."""
        for what, rows in self._dropped.items():
            self.note(f"{counted(rows, 'row')} {what}")


def _mentions(package: LoadedPackage, name: str) -> bool:
    """Whether a name stands anywhere in the packages of a project, or in its parameters."""
    word = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)", re.IGNORECASE)
    if any(word.search(each.saved) for each in package.scopes.project.values()):
        return True
    if any(word.search(str(each.value)) for each in package.analyser.given.values()):
        return True
    elements = (element for _, saved in project_of(package) for element in saved.root.xml.walk())
    return any(word.search(text) for e in elements for text in (e.text, *e.attributes.values()))


def learn_saved_tables(servers: Servers, tables: Iterable[SavedTable]) -> None:
    for table in tables:
        if not (is_sql_server(table.connection) or servers.given_name(table.connection)):
            continue
        if not isinstance(target := servers.target(table.connection), Embedded):
            continue
        if table.name:
            name = ObjectName.of(table.name, target.database)
            target.server.learn(name, table.columns, is_whole=table.is_whole)
        else:
            for name, _ in target.server.inspect(table.query, target.database).uses:
                target.server.learn_result(name, table.columns)
