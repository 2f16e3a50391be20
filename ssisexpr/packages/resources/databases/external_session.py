"""A package's session on a database of the user's. Outside a transaction each statement commits."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa

from ....connectors import Address, Notify, ReadOptions, Source, WriteOptions
from ....connectors.sql.database import Database
from ....connectors.sql.failures import DialectError, StatementError
from ....connectors.sql.letter_case import in_real_case
from ....connectors.sql.reader import read_database, read_result
from ....connectors.sql.statements import with_own_quotes
from ....connectors.sql.types import ssis_type_of
from ....connectors.sql.writer import TableSink
from ....dtypes import SsisType
from ....dtypes.promotion import MAX_WSTR_LENGTH
from ....dtypes.python_times import python_values
from ....dtypes.types import T
from ....errors import Error, InputError, LimitError, RowError, UnsupportedError
from ....sqltext.tokens import find_markers, server_of
from ....timers import after
from ...variables.values import converted
from .external_statements import ExternalStatement, external_statements
from .sessions import (
    LEFT_OPEN,
    BatchResult,
    LoadOptions,
    LoadResult,
    Parameters,
    SqlArgument,
    TableLoad,
    TableName,
    TableTypes,
    WritableSession,
    cannot_prepare,
)
from .table_identity import Route, TableUses

_TIME_AS_TEXT = r"^\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)?$"


class ExternalSession(WritableSession):
    def __init__(
        self,
        url: str,
        route: Route,
        uses: TableUses,
        spellings: dict[dt.datetime, str],  # in which this database has given times as text
        reading: ReadOptions,
        note: Notify,
        before_change: Callable[[], None],  # it raises if nothing may be changed
        *,
        trust_sql: bool,
    ) -> None:
        self._url, self._server = url, server_of(url)
        self._route, self._uses, self._spellings = route, uses, spellings
        self._reading, self._note, self._trust_sql = reading, note, trust_sql
        self._before_change = before_change
        self._database = Database(url, writing=True)
        self._begun = 0  # the package's own BEGIN TRANSACTION statements
        self._is_stopped = False
        self.is_enlisted = False  # in a transaction that a container requires
        self.has_uncommitted = False

    def close(self) -> None:
        if self._begun:
            self._note(LEFT_OPEN)
        self.has_uncommitted = False
        self._database.close()

    def end_transaction(self, *, commits: bool) -> None:
        self._begun, self.is_enlisted, self.has_uncommitted = 0, False, False
        if commits:
            self._database.commit()
        else:
            with self._database.naming_errors(f"cannot roll back {self._database.name}"):
                self._database.connection.rollback()

    @contextmanager
    def deadline(self, seconds: float) -> Iterator[None]:
        driver = self._database.server.driver

        def stop() -> None:
            self._is_stopped = True
            if cancel := getattr(driver, "cancel", None) or getattr(driver, "interrupt", None):
                cancel()

        try:
            with after(seconds, stop):
                yield
        finally:
            self._is_stopped = False

    @contextmanager
    def _atomic(self) -> Iterator[None]:
        """One statement's work. If it fails, an open transaction keeps what it had."""
        database = self._database
        try:
            with database.naming_errors(database.name):
                is_held = self._begun or self.is_enlisted or database.connection.in_transaction()
                with database.connection.begin_nested() if is_held else database.connection.begin():
                    yield
        except InputError as error:
            if self._is_stopped:
                raise LimitError("the SQL timed out", code="timeout") from None
            if isinstance(error, DialectError) and self._server != "mssql":
                # SSIS's own server may well have run it, so the task has not failed.
                hint = (
                    "SQL is sent as it is written; to run T-SQL, "
                    "use an embedded database, tsql:///FILE"
                )
                raise error.converted(UnsupportedError, code="cannot-prepare", hint=hint) from None
            raise

    def _begin_change(self) -> None:
        self._before_change()
        self.has_uncommitted = bool(self._begun or self.is_enlisted)

    def read_table(self, name: TableName) -> Source:
        address = self._address(name, writes=False)
        with self._atomic():
            return read_database(self._database, address, self._reading, self._note)

    def query(self, sql: str, parameters: Parameters) -> Source:
        *earlier, last = self._statements(sql, parameters)
        for statement in earlier:
            self._send(statement)
        if last.changes:
            self._begin_change()
        options = replace(self._reading, query=self._text(last), parameters=tuple(last.values))
        with self._atomic():
            return read_database(self._database, Address(self._url), options, self._note)

    def execute(self, batch: str, arguments: Sequence[SqlArgument]) -> BatchResult:
        _refuse_outputs(arguments)
        if not all(each.name for each in arguments):
            markers = find_markers(with_own_quotes(batch, self._url), self._server)
            arguments = arguments[: len(markers)]
        mapped = [(each.name or str(at), each.value) for at, each in enumerate(arguments)]
        results = [self._send(statement) for statement in self._statements(batch, mapped)]
        counts = [each for each in results if isinstance(each, int) and each >= 0]
        affected = sum(counts) if counts else -1
        if not (tables := [rows for rows in results if not isinstance(rows, int)]):
            return BatchResult(None, affected=affected)
        if self._server == "sqlite":
            self._learn_spellings(tables[0])
        is_whole = not self._database.server.has_skipped_rows
        return BatchResult(tables[0], {}, None, tables[1:] if is_whole else None, affected)

    def _learn_spellings(self, rows: pa.Table) -> None:
        """SQLite compares times as text, so one that comes back must be spelt as it was stored."""
        for column in (each for each in rows.columns if each.type == pa.string()):
            times = column.filter(pc.match_substring_regex(column, _TIME_AS_TEXT))
            for text in times.unique().to_pylist():
                with suppress(Error):
                    self._spellings[converted(text, SsisType(T.DATE))] = text

    def execute_each(
        self, sql: str, rows: pa.Table, parameters: Sequence[SqlArgument], *, skip_refused: bool
    ) -> LoadResult:
        _refuse_outputs(parameters)
        statements = self._statements(sql, ())
        if any(statement.verb for statement in statements):
            raise UnsupportedError("its statement begins or ends a transaction for each row")
        text = ";\n".join(map(self._text, statements))
        columns = [python_values(column) for column in rows.columns]
        values = list(zip(*columns, strict=True)) or [()] * len(rows)
        if any(statement.changes for statement in statements):
            self._begin_change()
            self._refuse_offsets([value for column in columns for value in column])

        def attempt(start: int, end: int) -> None:
            for row in values[start:end]:
                self._database.execute(text, row).close()

        refused = self._in_parts(len(values), attempt)
        try:
            return LoadResult(dict(refused if skip_refused else islice(refused, 1)))
        except StatementError as error:
            raise cannot_prepare(error) from None

    def _refuse_offsets(self, values: Sequence[object]) -> None:
        if self._server != "postgresql":
            return
        for value in values:
            if isinstance(value, dt.datetime) and value.utcoffset():
                hint = "cast it to UTC, as (DT_DBTIMESTAMP2,6) does, or to text"
                message = f"PostgreSQL would drop the offset of the parameter {value}"
                raise UnsupportedError(message, code="cannot-hold", hint=hint)

    def insert(
        self, name: TableName, rows: pa.Table, loading: LoadOptions, *, skip_refused: bool
    ) -> LoadResult:
        address = self._address(name, writes=True)
        self._begin_change()

        def attempt(start: int, end: int) -> None:
            sink = self._sink(address, rows.schema, loading)
            try:
                sink.write(rows[start:end])
                if not sink.table.exists:
                    self._database.server.create(sink.table, sink.columns)
                sink.finish()
            finally:
                sink.release()

        finds_rows = len(rows) and (skip_refused or loading.commit_rows)
        with self._atomic():
            attempt(0, 0 if finds_rows else len(rows))  # a fault that is no row's fails the flow
        refused = self._in_parts(len(rows), attempt) if finds_rows else iter(())
        if skip_refused:
            return LoadResult(dict(refused))
        with self._atomic(), self._database.connection.begin_nested() as trial:
            if first := dict(islice(refused, 1)):
                trial.rollback()
        return LoadResult(first)

    def _sink(self, address: Address, schema: pa.Schema, loading: LoadOptions) -> TableSink:
        options = WriteOptions(
            "append",
            keep_nulls=loading.keep_nulls,
            keep_identity=loading.keep_identity,
            fire_triggers=loading.fires_triggers,
            as_ssis=True,
        )
        return TableSink(address, schema, self._database, options, self._note)

    def unconvertible(
        self, name: TableName, rows: pa.Table, loading: LoadOptions
    ) -> dict[int, Error]:
        address = self._address(name, writes=True)

        def attempt(start: int, end: int) -> None:
            sink = self._sink(address, rows.schema, loading)
            try:
                sink.write(rows[start:end])  # it sends nothing until it is finished
            finally:
                sink.release()

        return dict(self._in_parts(len(rows), attempt))

    def load(self, name: TableName, schema: pa.Schema, loading: LoadOptions) -> TableLoad:
        """A table that does not exist is created, as it is for a single flow."""
        self._before_change()
        return TableLoad(self, name, schema, loading)

    def column_types(self, name: TableName) -> TableTypes | None:
        address = self._address(name, writes=True)
        with self._atomic():
            return column_types(self._database, address)

    def column_names(self, name: TableName) -> list[str]:
        address = self._address(name, writes=True)
        with self._atomic():
            if not (table := self._database.find_table(str(address.part))).exists:
                raise InputError(f"{address} does not exist", code="database")
            return [column.name for column in self._database.server.columns(table)]

    def check_target(self, name: TableName) -> None:
        """Refuse now a table that it would be refused to write."""
        self._address(name, writes=True)

    def _address(self, name: TableName, *, writes: bool) -> Address:
        def has_table(address: Address) -> bool:
            with self._atomic():
                return self._database.find_table(str(address.part)).exists

        return self._uses.address(self._route, self._url, name, has_table, writes=writes)

    def _statements(self, sql: str, parameters: Parameters) -> list[ExternalStatement]:
        self._uses.in_sql(self._route, self._url, sql)
        spelt = [
            (name, self._spellings.get(value, value) if isinstance(value, dt.datetime) else value)
            for name, value in parameters
        ]
        return external_statements(sql, self._url, spelt, trust_sql=self._trust_sql)

    def _text(self, statement: ExternalStatement) -> str:
        """What to send now, since an earlier statement may have made its tables."""
        if "[" not in statement.written:
            return statement.text
        with self._atomic():
            return in_real_case(statement.text, statement.written, self._database)

    def _send(self, statement: ExternalStatement) -> pa.Table | int:
        """Its rows, or else the number that it changed, which is -1 if it gives none."""
        if statement.verb:
            self._transact(statement.verb)
            return -1
        if statement.changes:
            self._begin_change()
            self._refuse_offsets(statement.values)
        text = self._text(statement)
        with self._atomic(), self._database.execute(text, statement.values) as result:
            if not result.returns_rows:
                return result.rowcount
            with read_result(self._database, result, "its query", self._reading) as source:
                return source.read_all()

    def _transact(self, verb: str) -> None:
        if verb == "BEGIN":
            self._begun += 1
        elif verb == "ROLLBACK" and self.is_enlisted:
            raise UnsupportedError("it rolls back a transaction that its container requires")
        elif not self._begun:
            raise InputError(f"its {verb} has no BEGIN TRANSACTION before it", code="database")
        elif verb == "COMMIT" and (self._begun > 1 or self.is_enlisted):
            self._begun -= 1
        else:
            self.end_transaction(commits=verb == "COMMIT")

    def _in_parts(
        self, count: int, attempt: Callable[[int, int], None]
    ) -> Iterator[tuple[int, InputError]]:
        """Attempt rows from a start to an end, in order. A part that fails is undone and halved."""
        pending = [(0, count)]
        while pending:
            start, end = pending.pop()
            try:
                with self._atomic():
                    attempt(start, end)
            except RowError as error:
                if end - start == 1:
                    yield start, error
                else:
                    pending += [(middle := (start + end) // 2, end), (start, middle)]


def _refuse_outputs(arguments: Sequence[SqlArgument]) -> None:
    if any(each.is_output for each in arguments):
        raise UnsupportedError("an output parameter is supported only on the embedded database")


def column_types(database: Database, address: Address) -> TableTypes | None:
    if not (table := database.find_table(str(address.part))).exists:
        return None
    types = {}
    for column in database.server.columns(table):
        if isinstance(column.type, sa.String):
            length = column.type.length or 0
            types[column.name] = SsisType(T.WSTR, length if 0 < length <= MAX_WSTR_LENGTH else None)
        elif found := ssis_type_of(column.type, database.server.most_second_digits):
            types[column.name] = found
    return TableTypes(types)
