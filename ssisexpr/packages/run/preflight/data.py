"""The preflight of files, connections, and rows that tasks hand to each other."""

from __future__ import annotations

import ntpath
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from .... import tsql
from ....errors import Error, ErrorLevel, UnsupportedError, UsageError, ValidationError
from ....options import INPUT, Option
from ...controlflow.tasks.base.description import FileUse, SqlStatement, TaskDescription
from ...dataflow.components.base.description import Read
from ...dataflow.plan import PlanNode
from ...resources.databases.servers import missing_connection
from ...resources.databases.sessions import LoadOptions
from ...resources.datasets.database import DatabaseDataset, DatabaseQuery, DatabaseTable, RowCommand
from ...resources.datasets.dataset import Dataset, File
from ...resources.datasets.held import Cache
from ...resources.datasets.raw_file import RawFile
from ...resources.files.file_system import Access
from ...resources.files.windows_paths import PathParts, folded, path_parts
from ...variables.store import PropertyValue
from ..context import RunContext
from .sql import SqlPreflight
from .state import PreflightTask
from .usage import PathUse


class DataPreflight:
    def __init__(self, context: RunContext, add: Callable[[str, Error], None]) -> None:
        self._context, self._add = context, add
        self.files = context.new_files()
        self.sql = SqlPreflight(context, add, self._check_sql_files)
        self.written: dict[PathParts, str] = {}  # the files, as the package spells them
        self.writes_other_files = False  # whose paths are not settled
        self.reads_files = False  # as rows
        self._folders: set[PathParts] = set()  # that are made, or whose files may be
        self._caches: set[object] = set()

    def expect_anything(self) -> None:
        """Something will run that cannot be looked into."""
        self.writes_other_files = self.sql.makes_anything = True

    @contextmanager
    def _recording(self, checked: PreflightTask) -> Iterator[None]:
        """What SSIS too would meet is left to fail its task."""
        try:
            yield
        except Error as error:
            if error.level is ErrorLevel.RUN:
                self._add(checked.place, error)

    def check_task(self, checked: PreflightTask, described: TaskDescription) -> None:
        self._context.learn_saved_tables(described.saved_tables)
        if described.plan:
            return
        datasets = (*described.reads, *described.writes)
        to_servers = [s.connection for s in described.statements]
        to_servers += [dataset.connection for dataset in datasets if not dataset.is_file]
        lost = [c for c in described.connections if c.saved is None and c not in to_servers]
        for connection in lost:
            self._add(checked.place, missing_connection(connection))
        if lost:
            return
        on_folders = all(use.is_folder for use in described.files)
        for use in described.files:
            with self._recording(checked):
                self._file(checked, use, on_folders=on_folders)
        for statement in described.statements:
            with self._recording(checked):
                self._statement(checked, statement)
        for dataset in datasets:
            self.check_dataset(checked, dataset, is_written=dataset in described.writes)
        if described.check_servers:
            with self._recording(checked):
                described.check_servers(self._context.servers)
        if described.sends_mail:
            self.check_mail(checked)

    def check_mail(self, checked: PreflightTask) -> None:
        with self._recording(checked):
            self.files.mail_folder()

    def _check_sql_files(self, checked: PreflightTask, paths: Sequence[str], mails: bool) -> None:
        for path in filter(str.strip, paths):
            self.reads_files = True
            with self._recording(checked):
                self._file(checked, FileUse(PropertyValue(path, path), Access.READ))
        if mails:
            self.check_mail(checked)

    def check_component(self, checked: PreflightTask, node: PlanNode) -> None:
        for read in node.description.reads:
            if read.is_third_party:
                self._add(checked.place, _third_party())
            else:
                self.check_dataset(checked, read.dataset, list(read.columns), is_written=False)
        if (write := node.description.write) is None:
            return
        if write.is_third_party:
            if not write.is_idle:
                self._add(checked.place, _third_party())
        elif write.is_idle and isinstance(write.dataset, DatabaseDataset | File):
            self._add(checked.place, ValidationError("it maps no column"))
        else:
            columns = [each.name for each in write.columns]
            self.check_dataset(checked, write.dataset, columns, is_written=True)

    def check_source(self, checked: PreflightTask, read: Read) -> None:
        """A source of a single flow. Whatever keeps it from being read, its rows can be given."""
        try:
            if read.is_third_party:
                raise _third_party()
            self._check_dataset(checked, read.dataset, list(read.columns), is_written=False)
        except Error as error:
            if error.level is not ErrorLevel.RUN:
                return
            if error.code not in ("two-servers", "unsafe-query"):
                ways = filter(None, (Option("sources", {read.name: INPUT}), error.option))
                hint = "give " + ", or ".join(map(str, ways))
                error = error.converted(UsageError, code="missing-rows", hint=hint)
            self._add(checked.place, error)

    def _statement(self, checked: PreflightTask, statement: SqlStatement) -> None:
        sql = statement.sql
        if statement.is_in_file:
            if not checked.state.is_settled(sql) or self._may_be_made(sql.text):
                return self.expect_anything()
            self._file(checked, FileUse(sql, Access.READ))
            text = tsql.read_script(self.files.path(sql.text, Access.READ))
            sql = PropertyValue(text, text)
        return self.sql.check_text(checked, statement.connection, sql)

    def check_dataset(
        self,
        checked: PreflightTask,
        dataset: Dataset,
        columns: Sequence[str] | None = None,
        *,
        is_written: bool,
    ) -> None:
        """`columns` are those that are read or written, or None for all."""
        with self._recording(checked):
            self._check_dataset(checked, dataset, columns, is_written=is_written)

    def _check_dataset(
        self,
        checked: PreflightTask,
        dataset: Dataset,
        columns: Sequence[str] | None,
        *,
        is_written: bool,
    ) -> None:
        connection = dataset.connection
        if isinstance(dataset, DatabaseDataset | RowCommand):
            self._check_values(checked, dataset)
            self._in_database(checked, dataset, columns, is_written=is_written)
        elif connection and connection.saved is None:
            raise missing_connection(connection)
        elif isinstance(dataset, File):
            self._data_file(checked, dataset, is_written=is_written)
        elif isinstance(dataset, Cache):
            if not (is_written or dataset.key in self._caches or self.sql.makes_anything):
                raise UnsupportedError("no earlier task fills its cache")
            self._caches.add(dataset.key)

    def _check_values(self, checked: PreflightTask, dataset: Dataset) -> None:
        """A single flow meets these as it starts, since it may fall back on a saved path."""
        if not self._context.is_single_flow:
            for problem in filter(None, map(checked.problem_of, dataset.values)):
                self._add(checked.place, problem)

    def _in_database(
        self,
        checked: PreflightTask,
        dataset: Dataset,
        columns: Sequence[str] | None,
        *,
        is_written: bool,
    ) -> None:
        if isinstance(dataset, RowCommand) or (
            isinstance(dataset, DatabaseQuery) and not is_written
        ):
            self.sql.check_text(checked, dataset.connection, dataset.sql)
        elif isinstance(dataset, DatabaseTable | DatabaseQuery):
            loading = dataset.loading if isinstance(dataset, DatabaseTable) else LoadOptions()
            table = dataset.connection, dataset.values[0], dataset.table
            self.sql.check_table(checked, *table, columns, loading if is_written else None)

    def _data_file(self, checked: PreflightTask, file: File, *, is_written: bool) -> None:
        state, path = checked.state, file.path
        self.reads_files |= not is_written
        refusal = file.write_refusal() if is_written else file.refusal()
        is_sure = not self._context.is_single_flow and all(map(state.is_settled, file.values))
        if refusal and (self._context.is_dry or is_sure):
            raise refusal
        self._check_values(checked, file)
        if isinstance(file, RawFile) and not is_written:
            if state.is_settled(path) and not self._may_be_written(path.text):
                raise UnsupportedError("no earlier task writes its raw file")
            return
        if is_written:
            self._file(checked, FileUse(path, Access.WRITE))
            return
        for each in file.paths_to_read():
            folder, name = ntpath.split(each.text)
            if "*" in name or "?" in name:
                self._file(checked, FileUse(replace(each, value=folder), Access.LIST, True))
            else:
                self._file(checked, FileUse(each, Access.READ))

    def _file(self, checked: PreflightTask, use: FileUse, *, on_folders: bool = False) -> None:
        """`on_folders` is for a task that uses only folders, and so creates the one it writes."""
        saved = use.path.text
        is_settled = not use.path.problem and checked.state.is_settled(use.path)
        if path_parts(saved) and not use.path.is_masked:
            pattern = use.pattern.text if use.pattern else None
            is_created = on_folders and use.access is Access.WRITE
            self.sql.usage.paths.append(
                PathUse(
                    saved, use.access, use.is_folder, pattern, is_settled, use.recurses, is_created
                )
            )
        if not is_settled:
            self.writes_other_files |= use.access is Access.WRITE
        elif not saved.strip():
            option = Option("variables" if use.path.rests_on else "set")
            hint = f"give the package's own path with {option}, and map it with {Option('paths')}"
            raise UsageError("its path is empty", code="bad-path", hint=hint)
        elif use.access is Access.WRITE:
            self._write(saved, is_folder=use.is_folder)
        elif use.pattern:
            folder = ntpath.dirname(ntpath.join(saved + "\\", use.pattern.text))
            if not self._may_be_made(folder):
                self.files.kind_of(folder, use.access)
        elif not (self._may_be_made if use.is_folder else self._may_be_written)(saved):
            self.files.kind_of(f"{saved}\\" if use.is_folder else saved, use.access)

    def _write(self, saved: str, *, is_folder: bool) -> None:
        self.files.kind_of(f"{saved}\\" if is_folder else saved, Access.WRITE)
        if is_folder:
            self._folders.add(folded(path_parts(saved)))
        else:
            self.written[folded(path_parts(saved))] = saved

    def _may_be_made(self, saved: str) -> bool:
        key = folded(path_parts(saved))
        is_inside = any(key[:length] in self._folders for length in range(1, len(key) + 1))
        return is_inside or key in self.written

    def _may_be_written(self, saved: str) -> bool:
        return self.writes_other_files or self._may_be_made(saved)


def _third_party() -> UsageError:
    message = "its rows can be accessed only by third-party code"
    return UsageError(
        message,
        code="not-supplied",
        hint=f"give a Python replacement for it in {Option('scripts')}",
    )
