"""The tables that one run writes: one transaction for each database."""

from collections.abc import Sequence
from contextlib import ExitStack

import pyarrow as pa

from ...errors import InputError, UsageError
from ...options import Option
from ..address import Address
from ..sink import WriteOptions
from ..source import Notify
from .database import Database
from .urls import identity
from .writer import TableSink


class TableOutputs(ExitStack):
    """Closing it undoes whatever was not committed."""

    def __init__(self, notify: Notify) -> None:
        super().__init__()
        self._notify = notify
        self._databases: dict[str, Database] = {}
        self._sinks: list[TableSink] = []

    def open(self, address: Address, schema: pa.Schema, options: WriteOptions) -> TableSink:
        if address.part is None:
            hint = "add #table after the URL"
            raise UsageError(f"{address} names no table", code="no-table", hint=hint)
        key = identity(address.location)
        if key not in self._databases:
            self._databases[key] = self.enter_context(Database(address.location, writing=True))
        sink = TableSink(address, schema, self._databases[key], options, self._notify)
        is_taken = any(_place(other) == _place(sink) for other in self._sinks)
        if is_taken and not (sink.table.exists and options.if_exists == "append"):
            sink.release()
            raise UsageError(f"two outputs go to {sink.name}", code="duplicate-output")
        self._sinks.append(sink)
        return sink

    def prepare(self) -> None:
        """Create the new tables, and empty those whose rows are replaced."""
        for _, database in sorted(self._databases.items()):
            _prepare([sink for sink in self._sinks if sink.database is database])

    def commit(self) -> None:
        committed: list[str] = []
        for database in self._databases.values():
            try:
                database.commit()
            except InputError as error:
                if not committed:
                    raise
                message = f"{error.message}; but {' and '.join(committed)} had been committed"
                hint = "no other output was written"
                raise InputError(message, code="partly-committed", hint=hint) from None
            committed.append(database.name)


def _place(sink: TableSink) -> tuple[object, ...]:
    return sink.database, *map(str.casefold, sink.table.parts)


def _prepare(sinks: Sequence[TableSink]) -> None:
    """New tables come first, since creating one may commit."""
    for sink in sinks:
        if not sink.table.exists:
            with sink.naming_errors():
                if sink.creates_schema:
                    sink.database.server.create_schema(sink.table)
                sink.database.create(sink.table, sink.columns)
    emptied = [sink for sink in sinks if sink.empties]
    for sink in sorted(emptied, key=lambda sink: sink.table.parts):  # one order, so no deadlock
        with sink.naming_errors():
            sink.database.server.lock(sink.table)
            sink.database.server.defer_keys()
    for sink in reversed(emptied):  # a table that refers to another is loaded after it
        with sink.naming_errors():
            _refuse_reaching_others(sink, emptied)
            _empty(sink)


def _empty(sink: TableSink) -> None:
    server = sink.database.server
    server.run(f"DELETE FROM {server.quoted(*sink.table.parts)}")
    if server.may_skip_deletes and server.has_rows(sink.table):
        message = f"{sink.name} cannot be replaced: a trigger or a policy keeps its old rows"
        raise InputError(
            message, code="cannot-write", hint=f"{Option('append', True)} adds to them"
        )


def _refuse_reaching_others(sink: TableSink, emptied: Sequence[TableSink]) -> None:
    server, replaced = sink.database.server, [other.table for other in emptied]
    for reach in server.reaches(sink.table):
        if reach.child is None or (reach.child not in replaced and server.has_rows(reach.child)):
            raise InputError(
                f"replacing the rows of {sink.name} could change another table: {reach.cause}",
                code="replace-reaches",
                hint=(
                    "if you intend that, "
                    f"delete the rows yourself and give {Option('append', True)}"
                ),
            )
