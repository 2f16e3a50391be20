"""Reading a table or a query. The whole result is held in memory, so no lock outlasts opening."""

from collections.abc import Iterator

import pyarrow as pa

from ...errors import InputError, UsageError, show
from ...options import Option
from ...tsql import Database, Session
from ..address import Address
from ..names import listed, name_columns
from ..source import Notify, ReadOptions, Source
from .urls import EmbeddedUrl

_BATCH_ROWS = 1 << 16


class EmbeddedSource(Source):
    def __init__(self, address: Address, options: ReadOptions, notify: Notify) -> None:
        super().__init__(
            str(address) if address.part else f"the query on {address}", options, notify
        )
        if address.part is None and options.query is None:
            hint = f"add #table after the URL, or give {Option('query')}"
            raise UsageError(f"{address} names no table", code="no-table", hint=hint)
        rows = self._read(address)
        self._rows = rows.rename_columns(name_columns(rows.column_names, self.name, notify))
        self.schema = self._rows.schema
        self._first_row = 1

    def _read(self, address: Address) -> pa.Table:
        url = EmbeddedUrl.parse(address.location)
        if not url.path.is_file():
            raise InputError(f"cannot read {url.path}: there is no such file", code="no-such-file")
        with Database(url.path, read_only=self.options.read_only is not False) as database:
            if url.database.lower() not in map(str.lower, database.databases()):
                message = f"{url.path} has no database {show(url.database)}"
                raise InputError(message, code="missing-table", hint=_tables_of(database))
            session = database.session(url.database)
            if address.part is None:
                session.enlist(database.transaction())  # which closing rolls back
                return self._query(session)
            if session.columns(address.part) is None:
                message = f"{url.path} has no table {session.full_name(address.part)}"
                raise InputError(message, code="missing-table", hint=_tables_of(database))
            return session.read(address.part).table

    def _query(self, session: Session) -> pa.Table:
        results = session.run(str(self.options.query), self.options.parameters).results
        if not results:
            raise InputError(f"{self.name} does not return rows", code="database")
        return results[0].table

    def _batches(self) -> Iterator[pa.RecordBatch]:
        for batch in self._rows.to_batches(_BATCH_ROWS):
            yield batch
            self._first_row += batch.num_rows

    def place(self, row: int) -> str:
        return f"{self.name}, row {self._first_row + row}"

    @property
    def fraction_read(self) -> float:
        return self.rows_read / max(self._rows.num_rows, 1)

    def close(self) -> None:
        pass


def _tables_of(database: Database) -> str | None:
    names = [str(name) for name in database.tables()]
    return f"its tables are {listed(names)}" if names else None
