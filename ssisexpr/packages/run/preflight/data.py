"""The part of a survey that follows files, connections and rows that tasks hand to each other."""

from __future__ import annotations

import ntpath
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from ....errors import Error, ErrorLevel, UnsupportedError, UsageError
from ....options import INPUT, Option
from ....tsql import Use, read_script
from ...controlflow.tasks.base.description import FileUse, Statement, TaskDescription
from ...dataflow.components.base.description import Read
from ...dataflow.plan import Node
from ...resources.databases.servers import missing_connection
from ...resources.datasets.database import Command, InDatabase, Query, Table
from ...resources.datasets.dataset import Dataset, File
from ...resources.datasets.held import Cache
from ...resources.datasets.raw_file import RawFile
from ...resources.files.file_system import Access
from ...resources.files.windows_paths import Parts, folded, path_parts
from ...variables.store import PropertyValue
from ..context import RunContext
from .sql import SqlSurvey
from .state import Visit


class DataSurvey:
    def __init__(self, context: RunContext, add: Callable[[str, Error], None]) -> None:
        self._context, self._add = context, add
        self.files = context.new_files()
        self.sql = SqlSurvey(context, add)
        self.written: dict[Parts, str] = {}  # the files, as the package spells them
        self.writes_other_files = False  # whose paths are not settled
        self.reads_files = False  # as rows
        self._folders: set[Parts] = set()  # that are made, or whose files may be
        self._caches: set[object] = set()

    def expect_anything(self) -> None:
        """Something will run that cannot be looked into."""
        self.writes_other_files = self.sql.makes_anything = True

    @contextmanager
    def _finding(self, visit: Visit) -> Iterator[None]:
        """What SSIS too would meet is left to fail its task."""
        try:
            yield
        except Error as error:
            if error.level is ErrorLevel.RUN:
                self._add(visit.place, error)

    def check_task(self, visit: Visit, described: TaskDescription) -> None:
        self._context.learn_saved_tables(described.saved_tables)
        if described.plan:
            return
        datasets = (*described.reads, *described.writes)
        to_servers = [s.connection for s in described.statements]
        to_servers += [dataset.connection for dataset in datasets if not dataset.is_file]
        lost = [c for c in described.connections if c.saved is None and c not in to_servers]
        for connection in lost:
            self._add(visit.place, missing_connection(connection))
        if lost:
            return
        for use in described.files:
            with self._finding(visit):
                self._file(visit, use)
        for statement in described.statements:
            with self._finding(visit):
                self._statement(visit, statement)
        for dataset in datasets:
            self.check_dataset(visit, dataset, is_written=dataset in described.writes)
        if described.sends_mail and not self._context.is_dry:
            with self._finding(visit):
                self.files.next_mail()

    def check_component(self, visit: Visit, node: Node) -> None:
        for read in node.description.reads:
            if read.is_foreign:
                self._add(visit.place, _foreign())
            else:
                self.check_dataset(visit, read.dataset, is_written=False)
        if (write := node.description.write) is None:
            return
        if write.is_foreign:
            if not write.is_idle:
                self._add(visit.place, _foreign())
        elif write.is_idle and isinstance(write.dataset, InDatabase | File):
            self._add(visit.place, UnsupportedError("it maps no column"))
        else:
            self.check_dataset(visit, write.dataset, is_written=True)

    def check_source(self, visit: Visit, read: Read) -> None:
        """A source of a single flow. Whatever keeps it from being read, its rows can be given."""
        try:
            if read.is_foreign:
                raise _foreign()
            self._check_dataset(visit, read.dataset, is_written=False)
        except Error as error:
            if error.level is not ErrorLevel.RUN:
                return
            ways = filter(None, (Option("sources", {read.name: INPUT}), error.option))
            hint = "give " + ", or ".join(map(str, ways))
            need = error.converted(UsageError, code="missing-rows", hint=hint)
            self._add(visit.place, error if error.code in ("two-servers", "unsafe-query") else need)

    def _statement(self, visit: Visit, statement: Statement) -> None:
        sql = statement.sql
        if statement.is_in_file:
            if not visit.outlook.is_settled(sql) or self._may_be_made(sql.text):
                return self.expect_anything()
            text = read_script(self.files.path(sql.text, Access.READ))
            sql = PropertyValue(text, text)
        return self.sql.check_text(visit, statement.connection, sql)

    def check_dataset(self, visit: Visit, dataset: Dataset, *, is_written: bool) -> None:
        with self._finding(visit):
            self._check_dataset(visit, dataset, is_written=is_written)

    def _check_dataset(self, visit: Visit, dataset: Dataset, *, is_written: bool) -> None:
        connection = dataset.connection
        if isinstance(dataset, InDatabase | Command):
            self._check_values(visit, dataset)
            self._in_database(visit, dataset, is_written=is_written)
        elif connection and connection.saved is None:
            raise missing_connection(connection)
        elif isinstance(dataset, File):
            self._data_file(visit, dataset, is_written=is_written)
        elif isinstance(dataset, Cache):
            if not (is_written or dataset.key in self._caches or self.sql.makes_anything):
                raise UnsupportedError("its cache is filled by no earlier task")
            self._caches.add(dataset.key)

    def _check_values(self, visit: Visit, dataset: Dataset) -> None:
        """A single flow meets these as it starts, since it may fall back on a saved path."""
        if not self._context.is_single_flow:
            for problem in filter(None, map(visit.problem_of, dataset.values)):
                self._add(visit.place, problem)

    def _in_database(self, visit: Visit, dataset: Dataset, *, is_written: bool) -> None:
        if isinstance(dataset, Command) or (isinstance(dataset, Query) and not is_written):
            self.sql.check_text(visit, dataset.connection, dataset.sql)
        elif isinstance(dataset, Table | Query):
            use = Use.INSERT if is_written else Use.READ
            self.sql.check_table(visit, dataset.connection, dataset.values[0], dataset.table, use)

    def _data_file(self, visit: Visit, file: File, *, is_written: bool) -> None:
        outlook, path = visit.outlook, file.path
        self.reads_files |= not is_written
        refusal = file.write_refusal() if is_written else file.refusal()
        is_sure = not self._context.is_single_flow and all(map(outlook.is_settled, file.values))
        if refusal and (self._context.is_dry or is_sure):
            raise refusal
        self._check_values(visit, file)
        if isinstance(file, RawFile) and not is_written:
            if outlook.is_settled(path) and not self._may_be_written(path.text):
                raise UnsupportedError("its raw file is not one that an earlier task writes")
            return
        if is_written:
            self._file(visit, FileUse(path, Access.WRITE))
            return
        for each in file.paths_to_read():
            folder, name = ntpath.split(each.text)
            if "*" in name or "?" in name:
                self._file(visit, FileUse(replace(each, value=folder), Access.LIST, True))
            else:
                self._file(visit, FileUse(each, Access.READ))

    def _file(self, visit: Visit, use: FileUse) -> None:
        saved = use.path.text
        if use.path.problem or not visit.outlook.is_settled(use.path):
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


def _foreign() -> UsageError:
    message = "its rows can be reached only by its maker's code"
    return UsageError(
        message, code="not-supplied", hint=f"give a function for it in {Option('scripts')}"
    )
