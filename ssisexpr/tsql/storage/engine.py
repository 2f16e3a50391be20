"""One locked DuckDB connection. No error of DuckDB's gets past this file."""

from __future__ import annotations

import os
import re
import tempfile
import uuid
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context
from inspect import Parameter, Signature
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
from duckdb import func

from ...errors import Error, LimitError, ResourceError, SqlError, UnsupportedError
from ..functions.routines import ROUTINES, Host, Routine
from ..physical import FAILURE_PREFIX, REFUSED
from ..problems import too_complex, unsupported

INCOMING = "incoming"  # the view of the Arrow rows that are being loaded

_LOCKED = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_community_extensions": False,
    "python_enable_replacements": False,
}
_SETTINGS = """SET enable_external_access = false; SET enable_progress_bar = false;
SET ieee_floating_point_ops = false; SET max_expression_depth = 4000;
SET default_null_order = 'NULLS_FIRST_ON_ASC_LAST_ON_DESC'; SET lock_configuration = true"""
_OUR_FAILURE = re.compile(rf"Invalid Input Error: {FAILURE_PREFIX}(\d+): (.*)", re.DOTALL)
_SQL_ERRORS = (
    (r"[^\n]{0,40}Division by zero", 8134, "Divide by zero error encountered."),
    (r"(Out of Range|Conversion) Error", 8115, "Arithmetic overflow error."),
)
_MAGIC = b"DUCK"
_PART_ROWS = 1 << 18


class Engine:
    def __init__(self, path: Path | None) -> None:
        self.host: Host | None = None  # of the statement that is running
        self.stop: BaseException | None = None  # once set, every statement raises it
        self.is_executing = False
        self._raised: BaseException | None = None
        self._context = copy_context()  # the caller's, for routines on DuckDB's own threads
        self._connection = _connect(path)
        # One that is left open is closed before Python shuts down, when its threads could not end.
        weakref.finalize(self, self._connection.close)
        for routine in ROUTINES:
            self._connection.create_function(
                routine.name,
                self._callable(routine),
                list(routine.parameters),
                routine.returns,
                null_handling=func.SPECIAL if routine.may_be_null else func.DEFAULT,
            )
        self._connection.execute(_SETTINGS)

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
            self._connection.close()

    def interrupt(self, reason: BaseException) -> None:
        """Any thread may call this."""
        self.stop = reason
        with suppress(duckdb.Error):
            self._connection.interrupt()

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        with self._own_errors():
            return list(self._connection.execute(sql).fetchall())

    def run(self, sql: str) -> int:
        """The number of rows that a statement changed."""
        found = self.rows(sql)
        return int(found[0][0]) if found else 0

    def table(self, sql: str) -> pa.Table:
        with self._own_errors():
            return self._connection.sql(sql).to_arrow_table()

    def tables(self, sql: str) -> Iterator[pa.Table]:
        """A result in parts. Nothing else may use the connection until the last is taken."""
        with self._own_errors():
            for batch in self._connection.sql(sql).to_arrow_reader(_PART_ROWS):
                yield pa.table(batch)

    @contextmanager
    def reading(self, rows: pa.Table) -> Iterator[None]:
        """Lets SQL read `rows` as INCOMING."""
        with self._own_errors():
            self._connection.register(INCOMING, rows)
        try:
            yield
        finally:
            with suppress(duckdb.Error):
                self._connection.unregister(INCOMING)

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
        if isinstance(
            error, duckdb.IOException | duckdb.FatalException | duckdb.TransactionException
        ):
            message = "the database's file could not be read or written"
            return ResourceError(message, code="database", hint="see that its disk has room")
        if "expression depth" in text[:100]:
            return too_complex("it nests too deeply")
        return unsupported("the form of this statement")


def _connect(path: Path | None) -> duckdb.DuckDBPyConnection:
    spill = Path(tempfile.gettempdir()) / f"ssisexpr-{uuid.uuid4().hex}"  # made only when needed
    config: dict[str, Any] = {"temp_directory": str(spill), **_LOCKED}
    if path is None:
        return duckdb.connect(":memory:", config=config)
    if "?" in "".join(path.parts[1:]):  # DuckDB would look for its log in another place
        raise ResourceError(f"cannot open {path}: its path holds a question mark", code="database")
    try:
        if path.exists():
            with path.open("rb") as file:
                head = file.read(12)
            if not head:  # as a kill during its creation leaves it
                path.unlink()
            elif head[8:] != _MAGIC:
                raise not_ours(path)
        is_protected = path.exists() and not os.access(path, os.W_OK)
        return duckdb.connect(str(path), read_only=is_protected, config=config)
    except OSError as error:
        raise ResourceError(f"cannot open {path}: {error.strerror}", code="database") from None
    except duckdb.Error as error:
        if re.search("lock|another process|already open", str(error)):
            message = f"{path} is in use by another process"
            hint = "a database file is open in one process at a time"
            raise ResourceError(message, code="database-in-use", hint=hint) from None
        reason = "it is damaged, or of a later release" if path.exists() else "it cannot be made"
        raise ResourceError(f"cannot open {path}: {reason}", code="database") from None


def not_ours(path: Path | None) -> Error:
    return ResourceError(f"{path} is not a database that ssisexpr made", code="not-a-database")
