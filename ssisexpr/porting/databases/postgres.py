"""The user's PostgreSQL server, in one transaction that is rolled back."""

from collections.abc import Mapping
from typing import Any, cast

from ... import limits
from ...connectors.sql import database
from ...dialects import DIALECTS
from ...errors import InputError
from ...sqltext.ambiguity import tokenize_strictly
from ...sqltext.tokens import word_at
from ..user_sql import reaches_outside
from .base import NUMBER, Backend, SampleRelation, SqlFailure, too_slow

_TIMED_OUT = "57014"
# Those that reach a file, a sequence, a setting or another session are all marked volatile.
_UNSAFE_FUNCTIONS = (
    "SELECT proname FROM pg_catalog.pg_proc WHERE proname = ANY(%s)"
    " AND (provolatile = 'v' OR proname ~ '^pg_(?!typeof$|input_is_valid$)|_to_xml')"
)


class Postgres(Backend):
    dialect = DIALECTS["postgres"]
    most_queries = 4000

    def __init__(self, url: str) -> None:
        self._database = database.Database(url, writing=False)
        self._driver = cast(Any, self._database.connection.connection.driver_connection)
        self._driver.prepare_threshold = None
        self._error = self._database.connection.dialect.loaded_dbapi.Error
        self._driver.execute(
            f"SET LOCAL statement_timeout = '{limits.MAX_SQL_SECONDS}s';"
            "SET LOCAL TimeZone = 'UTC'; SET LOCAL jit = off; SAVEPOINT empty"
        )

    def __exit__(self, *exception: object) -> None:
        self._database.close()  # which rolls back

    def load(self, relations: Mapping[str, SampleRelation]) -> None:
        try:
            self._driver.execute("ROLLBACK TO empty")
            for name, relation in relations.items():
                self._create(self.dialect.quote(name), relation)
            self._driver.execute("SET LOCAL transaction_read_only = on; SAVEPOINT loaded")
        except self._error as error:
            message = f"cannot put the rows in a temporary table: {SqlFailure(str(error))}"
            raise InputError(message, code="database") from None

    def _create(self, table: str, relation: SampleRelation) -> None:
        # A name with no quotes is read in lower case, so each column is there under that name too.
        names = relation.types
        sources = {name.lower(): name for name in names} | {name: name for name in names}
        columns = []
        for name, source in sources.items():
            column = f"{self.dialect.quote(name)} {self.dialect.type_name(relation.types[source])}"
            columns.append(f"{column} PRIMARY KEY" if name == NUMBER else column)
        self._driver.execute(f"CREATE TEMPORARY TABLE {table} ({', '.join(columns)})")
        with self._driver.cursor().copy(f"COPY pg_temp.{table} FROM STDIN") as copy:
            for row in zip(*(relation.columns[source] for source in sources.values()), strict=True):
                copy.write_row(row)

    def check(self, sql: str) -> None:
        tokens = tokenize_strictly(sql, "postgresql")
        if any(token.word == "U" and sql[token.end :][:1] == "&" for token in tokens):
            raise reaches_outside("U&")  # which spells a name in escapes
        names = [
            name
            for at, token in enumerate(tokens)
            if token.is_name
            for name in (token.text, token.text.lower())
            # A function of one argument can be called as if it were a field.
            if word_at(tokens, at + 1) == "(" or (at and tokens[at - 1].word == ".")
        ]
        if found := self._driver.execute(_UNSAFE_FUNCTIONS, [names]).fetchone():
            raise reaches_outside(found[0])

    def query(self, select: str) -> list[tuple[Any, ...]]:
        try:
            # Binary results go by the protocol that takes only one statement.
            rows: list[tuple[Any, ...]] = self._driver.execute(select, binary=True).fetchall()
        except self._error as error:
            if error.sqlstate == _TIMED_OUT:
                raise too_slow() from None
            if self._driver.closed:
                raise InputError("the server closed the connection", code="database") from None
            self._driver.execute("ROLLBACK TO loaded")
            raise SqlFailure(str(error)) from None
        return rows
