"""A package's session on the embedded server."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

import pyarrow as pa

from .... import tsql
from ....connectors import Notify, Source
from ....connectors.sql.parameters import bind
from ....errors import Error, SqlError, UnsupportedError, UsageError
from ....options import SQL_FILE, Option
from ....sqltext.tokens import find_markers, mentions
from ....tsql import ObjectName, SqlType, Use
from ....tsql.external import ExternalAccess
from ..datasets.memory import FrameSource
from .embedded_server import EmbeddedServer, table_types
from .sessions import (
    LEFT_OPEN,
    BatchResult,
    LoadOptions,
    LoadResult,
    Parameters,
    SqlArgument,
    TableName,
    TableTypes,
    WritableSession,
    cannot_prepare,
)

CHANGING_USES = (Use.INSERT, Use.EMPTY, Use.CHANGE, Use.CREATE, Use.ALTER, Use.DROP)

# SQL Server's errors of names, syntax and types, which no value could have avoided
_OF_THE_STATEMENT = frozenset(
    {102, 109, 110, 137, 156, 174, 195, 201, 206, 207, 208, 209, 213, 257, 264, 271, 402, 529, 544}
    | {545, 2812, 4104, 4121, 8101, 8102, 8116, 8117, 8120, 8144, 8145, 8162}
)


class EmbeddedSession(WritableSession):
    def __init__(
        self,
        server: EmbeddedServer,
        database: str,
        note: Notify,
        before_change: Callable[[], None] | None,  # it raises if no table may be changed
        on_use: Callable[[ObjectName, Use], None],
        access: ExternalAccess | None,
    ) -> None:
        self.server = server
        self.session = server.session(database)
        self.session.watch(on_use)
        self.session.allow(access)
        self._note, self._before_change = note, before_change
        self._is_enlisted = False

    def close(self) -> None:
        if self.session.transaction_count and not self._is_enlisted:
            self._note(LEFT_OPEN)
        self.session.close()

    def enlist(self, transaction: tsql.Transaction | None) -> None:
        self.session.enlist(transaction)
        self._is_enlisted = transaction is not None

    def deadline(self, seconds: float) -> AbstractContextManager[object]:
        return self.server.database.deadline(seconds)

    def read_table(self, name: TableName) -> Source:
        table = _quoted(name)
        rows = self.session.read(table, unfilled=True).table
        full_name = self.session.full_name(table)
        source = FrameSource(str(full_name), rows, None, self._note)
        for column in self.session.columns(table) or ():
            if column.name in rows.column_names:
                continue
            if column.name in self.session.computed_columns(table):
                problem = f"the formula of {column.name} in {full_name} is not supported"
                source.withheld[column.name] = UnsupportedError(problem, code="unsupported-sql")
            else:
                script = Option("schema", {full_name.database: SQL_FILE})
                source.withheld[column.name] = UsageError(
                    f"nothing filled {column.name} in {full_name}, "
                    "and the package does not record the table's defaults or IDENTITY",
                    code="unfilled-column",
                    hint=f"define the table with {script}",
                )
        return source

    def query(self, sql: str, parameters: Parameters) -> Source:
        text, values = bind(sql, "mssql", parameters)
        rows = self.execute(text, [SqlArgument("", value) for value in values])
        if rows.later_error:
            raise rows.later_error
        if rows.rows is None:
            raise SqlError(0, "The query gives no rows to read.")
        named = rows.rows.rename_columns(_distinct(rows.rows.column_names))
        return FrameSource("its query", named, None, self._note)

    def execute(self, batch: str, arguments: Sequence[SqlArgument]) -> BatchResult:
        self._check(batch)
        if not all(each.name for each in arguments):
            arguments = arguments[: len(find_markers(batch, "mssql"))]
        given = [tsql.Parameter(each.value, _type(each), each.is_output) for each in arguments]
        keys = [each.name or at for at, each in enumerate(arguments)]
        named = {each.name: one for each, one in zip(arguments, given, strict=True) if each.name}
        try:
            outcome = self.session.run(batch, named or given)
            results, values, later_error = outcome.results, outcome.outputs, None
            affected: int | None = outcome.affected
        except SqlError as error:
            if not error.results_before:
                raise
            results, values, later_error = list(error.results), error.outputs, error
            affected = None
        outputs = {keys.index(key): value for key, value in values.items()}
        tables = [result.table for result in results]
        first = tables[0] if tables else None
        return BatchResult(first, outputs, later_error, tables[1:], affected)

    def execute_each(
        self, sql: str, rows: pa.Table, parameters: Sequence[SqlArgument], *, skip_refused: bool
    ) -> LoadResult:
        self._check(sql)
        outputs = [at for at, each in enumerate(parameters) if each.is_output]
        types = [_type(each) for each in parameters]
        try:
            outcome = self.session.run_many(
                sql, rows, types=types, outputs=outputs, skip_refused=skip_refused
            )
        except SqlError as error:
            if error.row is None or error.number in _OF_THE_STATEMENT:
                raise cannot_prepare(error) from None
            return LoadResult({error.row: error})
        for _, refusal in outcome.refused:
            if refusal.number in _OF_THE_STATEMENT:
                raise cannot_prepare(refusal)
        return LoadResult(dict(outcome.refused), outcome.outputs)

    def insert(
        self, name: TableName, rows: pa.Table, loading: LoadOptions, *, skip_refused: bool
    ) -> LoadResult:
        try:
            refused = self.session.load(
                _quoted(name),
                rows,
                keep_nulls=loading.keep_nulls,
                keep_identity=loading.keep_identity,
                check_constraints=loading.checks_constraints,
                fire_triggers=loading.fires_triggers,
                commit_rows=loading.commit_rows,
                skip_refused=skip_refused,
                are_fields=loading.are_fields,
            )
        except SqlError as error:
            if error.row is None or skip_refused:
                raise
            return LoadResult({error.row: error}, keeps_commits=True)
        return LoadResult(dict(refused))

    def unconvertible(
        self, name: TableName, rows: pa.Table, loading: LoadOptions
    ) -> dict[int, Error]:
        return self.session.unconvertible(_quoted(name), rows, keep_identity=loading.keep_identity)

    def column_types(self, name: TableName) -> TableTypes | None:
        return table_types(self.session.columns(_quoted(name)))

    def ensure_table(self, name: TableName, schema: pa.Schema) -> None:
        if self._before_change:
            self._before_change()
        if self.session.columns(table := _quoted(name)) is None:
            try:
                self.column_names(name)  # the package may have saved its columns
            except (SqlError, UsageError) as error:
                if error.code not in ("sql", "missing-table"):
                    raise
                self.session.create_table(table, tsql.fields_for(schema))

    def column_names(self, name: TableName) -> list[str]:
        if self._before_change and not name[-1].startswith("#"):
            self._before_change()
        if (columns := self.session.columns(table := _quoted(name))) is None:
            self.session.load(table, pa.table({}))  # this makes the table, or says why not
            columns = self.session.columns(table) or []
        return [column.name for column in columns]

    def _check(self, sql: str) -> None:
        if mentions(sql, "DROP"):
            self.server.remember_tables()
        if self._before_change:
            inspection = self.server.inspect(sql, self.session.database)
            if inspection.is_dynamic or any(use in CHANGING_USES for _, use in inspection.uses):
                self._before_change()


def _quoted(name: TableName) -> str:
    return ".".join(ObjectName(part).quoted for part in name)


def _type(argument: SqlArgument) -> SqlType | None:
    return SqlType.from_ssis(argument.type) if argument.type else None


def _distinct(names: Sequence[str]) -> list[str]:
    """A query's columns need no names, and can share them."""
    taken: dict[str, str] = {}
    for name in names:
        numbered = (f"{name or 'Column'}{number}" for number in range(1, len(names) + 1))
        name = next(free for free in (name, *numbered) if free and free.lower() not in taken)
        taken[name.lower()] = name
    return list(taken.values())
