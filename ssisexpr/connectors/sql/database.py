"""A connection to a database, through SQLAlchemy. No message shows its user or password."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice, pairwise
from typing import Any, Self

import sqlalchemy as sa

from ...errors import RefusalError, ResourceError
from ...sqltext.names import name_parts
from ...sqltext.statements import statement_texts
from ...sqltext.tokens import find_markers, server_of
from ..address import mask_url
from .failures import kind_of_failure
from .parameters import require_markers
from .servers import SERVERS, Column, Server, ServerTable
from .urls import bad_url, parse_url, secrets_in, sqlite_file

_DRIVER_PACKAGES = {"psycopg": "psycopg[binary]", "MySQLdb": "mysqlclient"}


class Database:
    """One connection in one transaction, which is rolled back unless it is committed."""

    def __init__(self, url: str, *, writing: bool) -> None:
        self.name = mask_url(url)
        self._url = parse_url(url)
        self._kind = server_of(url)
        self._new_tables: list[ServerTable] = []  # those that a rollback would leave behind
        file = sqlite_file(self._url)
        self._new_file = file if file and not os.path.exists(file) else None
        if self._new_file and not writing:
            raise ResourceError(f"cannot read {self.name}: no such file", code="cannot-connect")
        self._driver_errors: tuple[type[Exception], ...] = ()
        with self.naming_errors(f"cannot connect to {self.name}", "cannot-connect"):
            self.connection = self._connect()
            self.server = SERVERS.get(self._kind, Server)(self.connection)

    def _connect(self) -> sa.Connection:
        try:
            with warnings.catch_warnings(action="ignore", category=sa.exc.SAWarning):
                engine = sa.create_engine(self._url, poolclass=sa.NullPool)
                self._driver_errors = (engine.dialect.loaded_dbapi.Error,)
                return engine.connect()
        except (ImportError, sa.exc.NoSuchModuleError) as error:
            hint = "a URL starts with sqlite, postgresql+psycopg, mssql+pyodbc or mysql+pymysql"
            if isinstance(error, ImportError) and error.name:
                hint = f'pip install "{_DRIVER_PACKAGES.get(error.name, error.name)}"'
            message = f"no driver is installed for {self.name}: {error}"
            raise RefusalError(message, code="missing-driver", hint=hint) from None
        except (TypeError, ValueError):  # a setting that the driver does not take
            raise bad_url(self.name) from None

    @contextmanager
    def naming_errors(self, what: str, code: str = "database") -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not isinstance(error, (sa.exc.SQLAlchemyError, *self._driver_errors)):
                raise
            own = getattr(error, "orig", None) or error
            cause = _own_words(own)
            for secret in secrets_in(self._url, every_setting=code == "cannot-connect"):
                cause = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", cause)
            kind = ResourceError if code == "cannot-connect" else kind_of_failure(own, self._kind)
            raise kind(f"{what}: {' '.join(cause.split())}", code=code) from None

    @contextmanager
    def trial(self) -> Iterator[None]:
        """What is done within is undone. A transaction that was open keeps its earlier work."""
        undone = self.connection.begin_nested() if self.connection.in_transaction() else None
        yield
        (undone or self.connection).rollback()

    def find_table(self, spelling: str) -> ServerTable:
        """The table meant by `name`, `schema.name` or, on SQL Server, `database.schema.name`."""
        return self.server.find_table(name_parts(spelling))

    def forbid_changes(self) -> None:
        """Have the server refuse every change. SQL Server has no such setting."""
        if self.server.read_only:
            self.server.run(self.server.read_only)

    def query(self, sql: str, values: Sequence[object] = ()) -> sa.CursorResult[Any]:
        """The rows of a text, sent as it is written, with a value for each question mark."""
        return self._send(sql, values, stream=True)

    def execute(self, sql: str, values: Sequence[object] = ()) -> sa.CursorResult[Any]:
        """As `query`, for any statements. If they go one by one, the result is the last's."""
        *earlier, last = [sql] if self.server.takes_batches else statement_texts(sql, self._kind)
        rest = iter(values)
        for statement in earlier:
            taken = list(islice(rest, len(find_markers(statement, self._kind))))
            self._send(statement, taken, stream=False).close()
        return self._send(last, list(rest), stream=False)

    def _send(self, sql: str, values: Sequence[object], *, stream: bool) -> sa.CursorResult[Any]:
        markers = find_markers(sql, self._kind) if values else ()
        require_markers(len(markers), len(values))
        pieces = [sql[before + 1 : at] for before, at in pairwise([-1, *markers, len(sql)])]
        server = self.server
        sent = [
            server.compared(value) if _is_operand(before, after) else server.parameter(value)
            for value, (before, after) in zip(values, pairwise(pieces), strict=True)
        ]
        return server.send(pieces, [sent], stream=stream)

    def create(self, table: ServerTable, columns: Sequence[Column]) -> None:
        """Some servers commit at this, so it must come before any other change."""
        self.server.create(table, columns)
        if self.server.commits_definitions:
            self._new_tables.append(table)

    def commit(self) -> None:
        with self.naming_errors(f"cannot write {self.name}"):
            self.connection.commit()
        self._new_file = None
        self._new_tables.clear()

    def close(self) -> None:
        with suppress(sa.exc.SQLAlchemyError), self.connection:
            self.connection.rollback()
            for table in self._new_tables:
                if not self.server.has_rows(table):  # which would be another run's
                    self.server.run(f"DROP TABLE {self.server.quoted(*table.parts)}")
        with suppress(OSError):
            if self._new_file and not os.path.getsize(self._new_file):
                os.remove(self._new_file)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _is_operand(before: str, after: str) -> bool:
    """Whether the parameter between two pieces of SQL is, by itself, one side of a comparison."""
    before, after = before.rstrip().upper(), after.lstrip()
    if before.endswith(("+", "-")) or after.startswith(("+", "-")):
        return False
    return before.endswith((*"=<>", "BETWEEN", "AND")) or after.startswith(tuple("=<>!"))


def _own_words(error: BaseException) -> str:
    """The driver's message, which leaves out the statement and its values."""
    lines = str(error.args[-1] if error.args else error).splitlines()
    return " ".join(lines[:1] + [line for line in lines if line.startswith("DETAIL")])
