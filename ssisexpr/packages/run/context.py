"""One run's files, databases and tables, set up as its options say."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ...connectors import Address, Notify
from ...connectors.source import ignore
from ...errors import Error, UsageError
from ...options import Option
from ...tsql.deployment.sqlcmd import Script
from ..controlflow.state import RunState
from ..dataflow.components.base.description import Write
from ..dataflow.plan import Plan
from ..resources.databases.connection_strings import database_name
from ..resources.databases.embedded_server import EmbeddedServer
from ..resources.databases.servers import EmbeddedDatabase, Servers
from ..resources.databases.sessions import TableName
from ..resources.databases.sql_access import SqlAccess
from ..resources.datasets.dataset import File
from ..resources.environment import Environment
from ..resources.events import Listener
from ..resources.files.file_system import Files
from ..resources.files.protected import ProtectedFiles
from ..resources.files.removals import RowSaver
from ..resources.files.windows_paths import PathParts, folded, path_parts
from ..schema.sources import read_schema, schema_sources
from ..scripting.compiler import ScriptCompiler
from ..scripting.programs import Programs
from ..scripting.replacements import Replacements, project_of, reject_unknown_names
from ..scripting.toolchain import cache_folder
from ..variables.loaded_package import LoadedPackage
from ..variables.store import Variables
from .options import FilePath, RunOptions
from .tables.export import TABLES_FOLDER, TableExporter
from .tables.publishing import Publisher
from .tables.seeding import TableSeeder

if TYPE_CHECKING:
    from ..scripting.runner import ScriptRunner

_MOST_NOTES = 1_000


class RunContext(RunState):
    """`run` and `exec` differ only in `is_single_flow`, which is a policy: one data flow, all or
    nothing, and no SQL that changes anything. A dry run changes no file and no database."""

    def __init__(
        self,
        packages: Sequence[LoadedPackage],  # which share their clock and their locale
        options: RunOptions,
        listener: Listener | None = None,
        replacements: Replacements | None = None,  # a dry run of many packages loads them once
        *,
        is_single_flow: bool = False,
        is_dry: bool = False,
        compiler: ScriptCompiler | None = None,  # and compiles their scripts with one of these
    ) -> None:
        package = packages[0]
        super().__init__(
            packages,
            listener or Listener(),
            Replacements(options.scripts) if replacements is None else replacements,
            reading=options.package_reading,
            given_reading=options.reading,
            skipped=options.skip,
            environment_variables={n.upper(): v for n, v in options.environment_variables.items()},
            timeout=options.timeout,
        )
        self.options, self.is_single_flow, self.is_dry = options, is_single_flow, is_dry
        if not is_single_flow and options.output is not None and os.path.isfile(options.output):
            raise UsageError(f"{options.output} is a file, and not a folder", code="no-output")
        # For `expect`, the destination that last wrote each file
        self.writers: dict[PathParts, tuple[Write, Environment]] = {}
        database = options.database
        self.servers = Servers(
            urls=options.connections,
            database=Path(database) if isinstance(database, str | os.PathLike) else database,
            keeps_tables=bool(
                options.output
                or options.publish
                or options.expect
                or options.returns_rows
                or is_dry
            ),
            is_staged=is_single_flow,
            trust_sql=options.trust_sql,
            best_fit=options.best_fit,
            read_only=is_dry,
            is_rehearsal=is_dry and bool(options.init or options.schema),
            is_trial=options.keep_inputs,
            same_servers=options.same_servers,
            now=package.now,
            reading=self.reading,
            note=self.note,
        )
        self.table_seeder = TableSeeder(options.tables, options.reading, package.locale, self.note)
        self.protected = self._protected_files()
        self.table_exporter = TableExporter(
            self.servers,
            options.folder,
            self.protected,
            self.note,
            "csv" if is_single_flow else options.to,
        )
        replace = not is_single_flow and options.writing.if_exists == "replace"
        self.publisher = Publisher(self.servers, options.publish, self.note, replace=replace)
        self.files = self.new_files(self.table_exporter, self.note)
        self.programs = Programs(
            options.program, options.environment_variables, is_trial=options.keep_inputs
        )
        self.scripts = self._script_runner(compiler) if options.run_scripts else None
        self.files.all_are_inputs = bool(self.replacements or self.programs)
        self.servers.access = SqlAccess(
            self.files, self.reading, package.now, self.note, self.message
        )

    def _script_runner(self, compiler: ScriptCompiler | None) -> ScriptRunner:
        from ..scripting.runner import ScriptRunner

        self.protected.add_content(cache_folder())
        passed = self.options.environment_variables
        return ScriptRunner(
            compiler or ScriptCompiler(), lambda: self.seconds_left, passed, self.held
        )

    def end_scripts(self) -> None:
        """No sandbox outlives its run. A caller in Python gets what the scripts have stored."""
        if self.scripts:
            self.scripts.compiler.close()
            self.scripts.close(keeps_objects=self.options.returns_rows)

    def _protected_files(self) -> ProtectedFiles:
        options, files = self.options, ProtectedFiles.of_packages(self.packages, is_dry=self.is_dry)
        files.add([options.output, options.scripts, *options.configurations, *options.named_files])
        files.add(options.program.values())
        files.add([*options.inputs, *options.connections.values(), options.publish])
        files.add(file for _, file in options.init_scripts)
        files.add(each for each in options.destinations.values() if "://" in os.fspath(each))
        if file := getattr(options.database, "path", options.database):
            files.add_database(file)  # type: ignore[arg-type]
        if options.folder and not self.is_single_flow:
            files.add_content(options.folder / TABLES_FOLDER)
        return files

    def claim_report_file(self, option: str, file: FilePath) -> None:
        """Refuse a file for a report that the run uses otherwise. No package may then change it."""
        if Address.parse(file).kind == "database" or not os.fspath(file):
            raise UsageError(f"{Option(option)} takes the path of a file", code="bad-path")
        if os.path.isdir(file):
            message = f"{Option(option)} takes a file, and {file} is a folder"
            raise UsageError(message, code="bad-option")
        with suppress(Error):  # the run raises it, and reports it in this file
            _ = self._schema_scripts
        try:
            self.protected.refuse(Path(file), os.fspath(file), is_removed=False)
        except UsageError as error:
            raise error.amended(hint=f"give {Option(option)} another file") from None
        self.protected.add([file])

    def new_files(self, row_saver: RowSaver | None = None, note: Notify = ignore) -> Files:
        options = self.options
        return Files(
            self.package.project,
            options.paths,
            options.folder or (Path(os.devnull) if self.is_dry else None),
            self.protected,
            keep_inputs=options.keep_inputs,
            row_saver=row_saver,
            note=note,
        )

    def message(self, text: str) -> None:
        """A single flow's report has no messages but its notes."""
        if not self.is_single_flow:
            super().message(text)
        elif len(self.notes) < _MOST_NOTES:
            self.note(text)

    def require_table(self, target: EmbeddedDatabase, table: TableName) -> None:
        self.table_seeder.require(target, table)

    def flow_finished(self, plan: Plan, environment: Environment) -> None:
        if self.options.expect:
            for write in plan.writes:
                if isinstance(file := write.dataset, File):
                    self.writers[folded(path_parts(file.path.text))] = write, environment

    def reject_unknown_names(self) -> None:
        """Refuse a name for a replacement or a task to skip that nothing in the project has."""
        self.replacements.reject_unknown_names(*self.packages)
        reject_unknown_names("skip", self.options.skip, *self.packages)

    def reject_unused_reading(self, *, reads_files: bool) -> None:
        """Refuse an option for reading that nothing would follow."""
        if self.options.inputs or not reads_files:
            from ...jobs.options import refuse_unused  # it loads every row command

            refuse_unused(self.options.reading, self.options.inputs)

    def run_init_scripts(self) -> None:
        """Apply the schema and run the user's scripts, each on the server that has its database."""
        managers = [
            variables.connection(each.id, each.name)
            for variables in map(Variables, self.packages)
            for each in variables.package.saved.connections
        ]
        targets = [self.servers.target(each) for each in managers if self.servers.given_name(each)]
        own = {t.database.lower(): t.server for t in targets if not isinstance(t, str)}
        catalogues = {database_name(each).lower() for each in managers}

        def is_named(database: str) -> bool:
            return database.lower() in catalogues or any(
                _mentions(each, database) for each in self.packages
            )

        def server_of(database: str) -> EmbeddedServer:
            server = own.get(database.lower(), self.servers.default)
            if database == "master" and len(set(own.values())) == 1 and not server.is_kept:
                [server] = set(own.values())
            return server

        schemas: dict[EmbeddedServer, list[Script]] = {}
        for script in self._schema_scripts:
            schemas.setdefault(server_of(script.database), []).append(script)
        for server, scripts in schemas.items():
            try:
                server.apply_schema(
                    scripts,
                    self.servers.access,
                    accepts=self.options.accept_schema,
                    seconds=self.seconds_left,
                )
            finally:
                if not self.is_dry:  # whose error says which script took the time
                    self.check_time()
        for database, file in self.options.init_scripts:
            server = server_of(database)
            try:
                with server.database.deadline(self.seconds_left):
                    server.run_script(file, database, is_named, self.servers.access)
            finally:
                self.check_time()

    @cached_property
    def _schema_scripts(self) -> list[Script]:
        """They are protected from then on."""
        self.protected.add(
            path for _, path in schema_sources(self.options.schema) if path.is_file()
        )
        scripts = read_schema(self.options.schema)
        self.protected.add(file for each in scripts for file in (each.file, *each.included))
        return scripts


def _mentions(package: LoadedPackage, name: str) -> bool:
    """Whether a name stands anywhere in the packages of a project, or in its parameters."""
    word = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)", re.IGNORECASE)
    if any(word.search(each.saved) for each in package.scopes.project.values()):
        return True
    if any(word.search(str(each.value)) for each in package.analyser.given.values()):
        return True
    elements = (element for _, saved in project_of(package) for element in saved.root.xml.walk())
    return any(word.search(text) for e in elements for text in (e.text, *e.attributes.values()))
