"""One locked DuckDB connection. No error of DuckDB's gets past this file."""

from __future__ import annotations

import re
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context
from inspect import Parameter, Signature
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import pyarrow as pa
from duckdb import func

from ...errors import LimitError, ResourceError, SqlError, UnsupportedError
from ..functions.callbacks import CALLS_BACK
from ..functions.routines import ROUTINES, Host, Routine
from ..physical import FAILURE_PREFIX, REFUSED
from ..problems import too_complex, unsupported
from .connection import connect, is_damage

INCOMING = "incoming"  # the view of the Arrow rows that are being loaded
_QUIET = "SET enable_progress_bar = false"
# Sharing subexpressions would lift them out of a COALESCE, and fail rows that never reach them.
_SETTINGS = f"""{_QUIET}; SET enable_external_access = false;
SET disabled_optimizers = 'common_subexpressions';
SET ieee_floating_point_ops = false; SET max_expression_depth = 4000;
SET default_null_order = 'NULLS_FIRST_ON_ASC_LAST_ON_DESC';
SET allowed_configs = ['threads', 'enable_progress_bar']; SET lock_configuration = true"""
_OUR_FAILURE = re.compile(rf"Invalid Input Error: {FAILURE_PREFIX}(\d+): (.*)", re.DOTALL)
_SQL_ERRORS = (
    (r"[^\n]{0,40}Division by zero", 8134, "Divide by zero error encountered."),
    (r"(Out of Range|Conversion) Error", 8115, "Arithmetic overflow error."),
)
_PART_ROWS = 1 << 18


class Engine:
    def __init__(self, path: Path | None) -> None:
        self.host: Host | None = None  # of the statement that is running
        self.stop: BaseException | None = None  # once set, every statement raises it
        self.is_executing = False
        self.before: Callable[[str], None] = lambda sql: None  # is told of each query first
        self.level = 0  # how many queries are waiting for a user's function
        self._raised: BaseException | None = None
        self._context = copy_context()  # the caller's, for routines on DuckDB's own threads
        self._incoming: pa.Table | None = None
        self._is_serial = False
        self._connections: list[duckdb.DuckDBPyConnection] = []  # one for each level
        self._spill = TemporaryDirectory(prefix="ssisexpr-")  # which only the user can enter
        # One that is left open is closed before Python shuts down, when its threads could not end.
        self._close = weakref.finalize(self, _close, self._connections, self._spill)
        try:
            self._connect(path)
        except BaseException:
            self._close()
            raise

    def _connect(self, path: Path | None) -> None:
        self._connections.append(connect(path, self._spill.name))
        for routine in ROUTINES:
            self._connection.create_function(
                routine.name,
                self._callable(routine),
                list(routine.parameters),
                routine.returns,
                null_handling=func.SPECIAL if routine.may_be_null else func.DEFAULT,
                side_effects=routine.is_volatile,
            )
        self._connection.execute(_SETTINGS)

    @property
    def _connection(self) -> duckdb.DuckDBPyConnection:
        return self._connections[self.level]

    def _callable(self, routine: Routine) -> Callable[..., Any]:
        engine = weakref.proxy(self)  # Python cannot collect a cycle that runs through DuckDB

        def call(*arguments: Any) -> Any:
            if None in arguments:
                return None
            try:
                if routine.takes_host:
                    arguments = (engine.host, *arguments)
                return engine._context.copy().run(routine.body, *arguments)
            except BaseException as error:
                engine._raised = error  # DuckDB passes on only its text
                raise

        count = len(routine.parameters)
        listed = [Parameter(f"a{at}", Parameter.POSITIONAL_ONLY) for at in range(count)]
        call.__signature__ = Signature(listed)  # type: ignore[attr-defined]
        return call

    def close(self) -> None:
        with self._own_errors():
            self._close()

    def interrupt(self, reason: BaseException) -> None:
        """Any thread may call this."""
        self.stop = reason
        for connection in self._connections:
            with suppress(duckdb.Error):
                connection.interrupt()

    @contextmanager
    def nested(self) -> Iterator[None]:
        """Another connection, for what a routine runs while its query waits.

        It sees what was committed before that query's statement, and has its own TEMP tables.
        """
        waiting = self.host, self._raised, self._context, self._incoming, self.is_executing
        if self._connection is self._connections[-1]:
            self._connections.append(self._connections[0].cursor().execute(_QUIET))
        self.level, self._incoming, self.is_executing = self.level + 1, None, False
        try:
            yield
        finally:
            self.level -= 1
            self.host, self._raised, self._context, self._incoming, self.is_executing = waiting

    def _prepare(self, sql: str) -> None:
        """With one thread, a user's function runs on the caller's, and one call at a time."""
        self.before(sql)
        calls_back = CALLS_BACK in sql or (self._is_serial and self.level > 0)
        if calls_back != self._is_serial:
            with self._own_errors():
                self._connection.execute("SET threads = 1" if calls_back else "RESET threads")
            self._is_serial = calls_back

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        self._prepare(sql)
        with self._own_errors():
            return list(self._connection.execute(sql).fetchall())

    def run(self, sql: str) -> int:
        """The number of rows that a statement changed."""
        found = self.rows(sql)
        return int(found[0][0]) if found else 0

    def define(self, sql: str) -> None:
        """Runs a statement that reads no rows."""
        self.rows(sql)

    def table(self, sql: str) -> pa.Table:
        self._prepare(sql)
        with self._own_errors():
            return self._connection.sql(sql).to_arrow_table()

    def tables(self, sql: str) -> Iterator[pa.Table]:
        """A result in parts. Nothing else may use the connection until the last is taken."""
        self._prepare(sql)
        with self._own_errors():
            for batch in self._connection.sql(sql).to_arrow_reader(_PART_ROWS):
                yield pa.table(batch)

    @contextmanager
    def reading(self, rows: pa.Table) -> Iterator[None]:
        """Lets SQL read `rows` as INCOMING."""
        outer, self._incoming = self._incoming, rows
        try:
            with self._own_errors():
                self._connection.register(INCOMING, rows)
            yield
        finally:
            self._incoming = outer
            with suppress(duckdb.Error):
                self._connection.unregister(INCOMING)
                if outer is not None:
                    self._connection.register(INCOMING, outer)

    def begin(self) -> None:
        with self._own_errors():
            self._connection.begin()

    def commit(self) -> None:
        with self._own_errors():
            self._connection.commit()

    def rollback(self) -> bool:
        """Whether there was a transaction to end."""
        try:
            self._connection.execute("ROLLBACK")
        except duckdb.InterruptException:
            return self.rollback()
        except duckdb.Error:
            return False
        return True

    @contextmanager
    def _own_errors(self) -> Iterator[None]:
        self._raised, self._context = None, copy_context()
        try:
            self.is_executing = True
            yield
        except duckdb.Error as error:
            raise self._translated(error) from None
        except RuntimeError as error:
            if "interrupted" not in str(error).lower():
                raise
            self._connection.interrupt()  # its threads would go on with the query
            raise KeyboardInterrupt from None
        finally:
            self.is_executing = False

    def _translated(self, error: Exception) -> BaseException:
        text = str(error)
        if self.stop or isinstance(error, duckdb.InterruptException):
            return self.stop or KeyboardInterrupt()
        if ours := _OUR_FAILURE.match(text):
            if int(ours[1]) == REFUSED:
                return UnsupportedError(ours[2], code="unsupported-sql")
            return SqlError(int(ours[1]), ours[2])
        if self._raised and "Python exception" in text[:100]:
            return self._raised
        for pattern, number, message in _SQL_ERRORS:
            if re.match(pattern, text):
                return SqlError(number, message)
        if isinstance(error, duckdb.OutOfMemoryException):
            return LimitError("the statement needs more memory than there is", code="out-of-memory")
        if is_damage(error):
            hint = "restore it from a copy"
            return ResourceError("the database's file is damaged", code="database", hint=hint)
        if isinstance(
            error, duckdb.IOException | duckdb.FatalException | duckdb.TransactionException
        ):
            message = "the database's file could not be read or written"
            return ResourceError(
                message, code="database", hint="check that its disk has free space"
            )
        if "expression depth" in text[:100]:
            return too_complex("it nests too deeply")
        return unsupported("the form of this statement")


def _close(connections: list[duckdb.DuckDBPyConnection], spill: TemporaryDirectory[str]) -> None:
    with spill:
        for connection in reversed(connections):
            connection.close()
