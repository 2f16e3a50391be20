"""A package's session on a database of the user's. Outside a transaction each statement commits."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice

import pyarrow as pa

from ...connectors import Address, Notify, ReadOptions, Source, WriteOptions
from ...connectors.sql.database import Database
from ...connectors.sql.reader import read_database, read_result
from ...connectors.sql.statements import table_address
from ...connectors.sql.tokens import server_of
from ...connectors.sql.writer import TableSink
from ...dtypes.python_times import python_values
from ...errors import InputError, LimitError, UnsupportedError
from ...timers import after
from .databases import Loading, Parameters, TableName
from .sessions import LEFT_OPEN, Argument, ChangingSession, Executed, Sent, TableLoad
from .user_statements import UserStatement, keys_of, user_statements

_REFUSALS = ("database", "cannot-hold")  # the codes of errors that a row can cause


class UserSession(ChangingSession):
    def __init__(self, url: str, reading: ReadOptions, note: Notify, *, trust_sql: bool) -> None:
        self._url, self._server = url, server_of(url)
        self._reading, self._note, self._trust_sql = reading, note, trust_sql
        self._database = Database(url, writing=True)
        self._begun = 0  # the package's own BEGIN TRANSACTION statements
        self._is_stopped = False
        self.is_enlisted = False  # in a transaction that a container requires

    def close(self) -> None:
        if self._begun:
            self._note(LEFT_OPEN)
        self._database.close()

    def end_transaction(self, *, commits: bool) -> None:
        self._begun, self.is_enlisted = 0, False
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
        except InputError:
            if self._is_stopped:
                raise LimitError("the SQL ran out of time", code="timeout") from None
            raise

    def read_table(self, name: TableName) -> Source:
        with self._atomic():
            return read_database(self._database, self._address(name), self._reading, self._note)

    def query(self, sql: str, parameters: Parameters) -> Source:
        *earlier, last = self._statements(sql, parameters)
        for statement in earlier:
            self._send(statement)
        options = replace(self._reading, query=last.text, parameters=tuple(last.values))
        with self._atomic():
            return read_database(self._database, Address(self._url), options, self._note)

    def execute(self, batch: str, arguments: Sequence[Argument]) -> Executed:
        _refuse_outputs(arguments)
        if not all(each.name for each in arguments):
            arguments = arguments[: keys_of(batch, self._url).count("?")]
        mapped = [(each.name or str(at), each.value) for at, each in enumerate(arguments)]
        results = [self._send(statement) for statement in self._statements(batch, mapped)]
        return Executed(next((rows for rows in results if rows is not None), None))

    def execute_each(
        self, sql: str, rows: pa.Table, parameters: Sequence[Argument], *, skip_refused: bool
    ) -> Sent:
        _refuse_outputs(parameters)
        statements = self._statements(sql, ())
        if any(statement.verb for statement in statements):
            raise UnsupportedError("its statement begins or ends a transaction for each row")
        text = ";\n".join(statement.text for statement in statements)
        columns = [python_values(column) for column in rows.columns]
        values = list(zip(*columns, strict=True)) or [()] * len(rows)

        def attempt(start: int, end: int) -> None:
            for row in values[start:end]:
                self._database.execute(text, row).close()

        refused = self._in_parts(len(values), attempt)
        return Sent(dict(refused if skip_refused else islice(refused, 1)))

    def insert(
        self, name: TableName, rows: pa.Table, loading: Loading, *, skip_refused: bool
    ) -> Sent:
        address = self._address(name)
        options = WriteOptions(
            "append",
            keep_nulls=loading.keep_nulls,
            keep_identity=loading.keep_identity,
            as_ssis=True,
        )

        def attempt(start: int, end: int) -> None:
            sink = TableSink(address, rows.schema, self._database, options)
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
            return Sent(dict(refused))
        with self._atomic(), self._database.connection.begin_nested() as trial:
            if first := dict(islice(refused, 1)):
                trial.rollback()
        return Sent(first)

    def load(self, name: TableName, schema: pa.Schema, loading: Loading) -> TableLoad:
        """A table that does not exist is created, as it is for a single flow."""
        return TableLoad(self, name, schema, loading)

    def column_names(self, name: TableName) -> list[str]:
        address = self._address(name)
        with self._atomic():
            if not (table := self._database.find_table(str(address.part))).exists:
                raise InputError(f"{address} does not exist", code="database")
            return [column.name for column in self._database.server.columns(table)]

    def _address(self, name: TableName) -> Address:
        """SQLite has no schemas: `schema.name` is the name only if such a table exists."""
        address = table_address(self._url, name)
        if self._server == "sqlite" and len(name) > 1:
            with self._atomic():
                if not self._database.find_table(str(address.part)).exists:
                    plain = table_address(self._url, name[-1:])
                    return plain if self._database.find_table(str(plain.part)).exists else address
        return address

    def _statements(self, sql: str, parameters: Parameters) -> list[UserStatement]:
        return user_statements(sql, self._url, parameters, trust_sql=self._trust_sql)

    def _send(self, statement: UserStatement) -> pa.Table | None:
        if statement.verb:
            self._transact(statement.verb)
            return None
        with self._atomic(), self._database.execute(statement.text, statement.values) as result:
            if not result.returns_rows:
                return None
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
            except InputError as error:
                if error.code not in _REFUSALS:
                    raise
                if end - start == 1:
                    yield start, error
                else:
                    pending += [(middle := (start + end) // 2, end), (start, middle)]


def _refuse_outputs(arguments: Sequence[Argument]) -> None:
    if any(each.is_output for each in arguments):
        raise UnsupportedError("an output parameter is followed only on the embedded database")
