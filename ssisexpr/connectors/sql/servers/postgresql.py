"""PostgreSQL."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql

from ....dtypes.times import is_zoned, time_offsets
from ....errors import show
from ..effects import may_write
from ..misfits import MisfitError
from ..types import SqlType, Unmodelled, name_and_sizes
from .base import Column, Reach, Row, Server, ServerTable

_PLAIN: dict[str, SqlType] = {
    "boolean": sa.Boolean(),
    "smallint": sa.SmallInteger(),
    "integer": sa.Integer(),
    "bigint": sa.BigInteger(),
    "real": sa.REAL(),
    "double precision": sa.Double(),
    "money": postgresql.MONEY(),
    "date": sa.Date(),
    "bytea": sa.LargeBinary(),
    "uuid": sa.Uuid(),
}
# Each column, with the type that lies under any domains.
_COLUMNS = """
    WITH RECURSIVE c (position, name, type, sizes, has_default, is_identity) AS (
        SELECT attnum, attname, atttypid, atttypmod, atthasdef,
            pg_get_serial_sequence(attrelid::regclass::text, attname) IS NOT NULL
        FROM pg_attribute WHERE attrelid = ?::regclass AND attnum > 0 AND NOT attisdropped
        UNION ALL
        SELECT position, name, typbasetype, typtypmod, has_default OR typdefault IS NOT NULL,
            is_identity
        FROM c JOIN pg_type ON oid = type WHERE typtype = 'd')
    SELECT name, format_type(type, sizes), has_default, is_identity
    FROM c JOIN pg_type ON oid = type WHERE typtype <> 'd' ORDER BY position
"""
# A table's partitions are part of it.
_OWN = """
    WITH t (id) AS (SELECT ?::regclass),
        own (id) AS (SELECT id FROM t UNION SELECT relid FROM t, pg_partition_tree(id))
"""
_KEYS = f"""{_OWN}
    SELECT conname, nspname, relname, relrowsecurity FROM pg_constraint
    JOIN pg_class c ON c.oid = conrelid JOIN pg_namespace n ON n.oid = relnamespace
    WHERE confdeltype IN ('c', 'n', 'd') AND confrelid IN (TABLE own)
        AND conrelid NOT IN (TABLE own)
"""
# A key's action fires the triggers of its table, even if that is empty or is the same table.
_TRIGGERS = f"""{_OWN}
    SELECT tgname, lanname, prosrc FROM pg_trigger
    JOIN pg_proc p ON p.oid = tgfoid JOIN pg_language l ON l.oid = prolang
    WHERE NOT tgisinternal AND tgenabled <> 'D' AND (
        tgrelid IN (TABLE own) AND tgtype & 12 <> 0 -- on INSERT or DELETE
        OR EXISTS (
            SELECT FROM pg_constraint WHERE conrelid = tgrelid AND confrelid IN (TABLE own)
                AND confdeltype IN ('c', 'n', 'd')
                AND tgtype & CASE confdeltype WHEN 'c' THEN 8 ELSE 16 END <> 0)) -- DELETE, UPDATE
"""
_INSERT_TRIGGERS = f"""{_OWN}
    SELECT DISTINCT tgname FROM pg_trigger
    WHERE NOT tgisinternal AND tgenabled <> 'D' AND tgrelid IN (TABLE own) AND tgtype & 4 <> 0
"""
_OWN_FUNCTIONS = """
    SELECT DISTINCT upper(proname) FROM pg_proc
    WHERE provolatile = 'v' AND pronamespace <> 'pg_catalog'::regnamespace
"""
_OTHER_WAYS = f"""{_OWN}
    SELECT 'it is a view or a foreign table', NULL::name FROM pg_class
    WHERE oid IN (TABLE own) AND relkind NOT IN ('r', 'p')
    UNION ALL SELECT 'it has the rule', rulename FROM pg_rewrite
    WHERE ev_class IN (TABLE own) AND ev_type IN ('3', '4') AND ev_enabled <> 'D'
    UNION ALL SELECT 'it is inherited by', relname FROM pg_inherits JOIN pg_class ON oid = inhrelid
    WHERE inhparent IN (TABLE own) AND NOT relispartition
"""
_NAMESAKES = """
    SELECT nspname, relname, pg_table_is_visible(c.oid), ARRAY(
        SELECT attname::text FROM pg_attribute
        WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped)
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND relname ILIKE ?
"""


class Namesake(NamedTuple):
    schema: str
    name: str
    is_visible: bool  # along the search path
    columns: list[str]


class PostgreSql(Server):
    read_only = "SET TRANSACTION READ ONLY"
    commits_definitions = False
    may_skip_deletes = True
    takes_times_as_text = True

    def __init__(self, connection: sa.Connection) -> None:
        super().__init__(connection)
        if connection.dialect.driver == "psycopg":
            from psycopg.types.string import TextLoader

            # The driver would make a month 30 days, and the numbers in JSON floats.
            for name in ("interval", "json", "jsonb"):
                self.driver.adapters.register_loader(name, TextLoader)
        self.run("SET standard_conforming_strings = on")  # as tokens.py takes it to be
        connection.commit()

    def find_table(self, parts: Sequence[str]) -> ServerTable:
        """A bare name is looked for along the search path."""
        query = """SELECT nspname, relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
            WHERE relname::text = ? AND relkind IN ('r', 'p', 'v', 'm', 'f') AND
            CASE WHEN ? THEN pg_table_is_visible(pg_class.oid) ELSE nspname::text = ? END"""
        found = self.ask(query, self._within_database(parts)[-1], len(parts) == 1, parts[0])
        if not found and len(parts) == 1:
            found = [each[:2] for each in self.namesakes(parts[0]) if each.is_visible]
        return ServerTable(tuple(found[0])) if len(found) == 1 else super().find_table(parts)

    def namesakes(self, name: str) -> list[Namesake]:
        """The tables and views of a name, in any schema and any letter case."""
        # The server may know the cases of no letters but ASCII's.
        pattern = "".join(each if each.isascii() and each.isalnum() else "_" for each in name)
        found = (Namesake(*row) for row in self.ask(_NAMESAKES, pattern))
        return [each for each in found if each.name.lower() == name.lower()]

    def defer_keys(self) -> None:
        self.run("SET CONSTRAINTS ALL DEFERRED")

    def columns(self, table: ServerTable) -> list[Column]:
        found = self.ask(_COLUMNS, self.quoted(*table.parts))
        return [Column(name, _type_of(sql), sql, *rest) for name, sql, *rest in found]

    def new_type(self, kind: pa.DataType) -> SqlType:
        return sa.Uuid() if kind == pa.uuid() else super().new_type(kind)

    def selected(self, column: Column) -> str:
        name = self.quoted(column.name)
        is_plain = not isinstance(column.type, Unmodelled | postgresql.MONEY)
        # A cast to text would add to some values, such as /32 to an inet.
        spelt = f"CASE WHEN CAST({name} AS text) IS NOT NULL THEN concat({name}) END"
        return name if is_plain else spelt

    def prepare_to_write(self, table: ServerTable) -> None:
        # A stricter level would hide from DELETE the rows of a run that we waited for.
        if not self.connection.in_nested_transaction():  # which is part of other work
            self.run("SET default_transaction_isolation = 'read committed'")
            self.connection.commit()

    def fitted(self, column: Column, values: pa.Array) -> pa.Array:
        if is_zoned(values.type):
            refuse_offsets(values)
        return values

    def insert_triggers(self, table: ServerTable) -> list[str]:
        return [name for (name,) in self.ask(_INSERT_TRIGGERS, self.quoted(*table.parts))]

    def read_back(self, table: ServerTable, column: Column, values: Sequence[Any]) -> Sequence[Row]:
        stored = f"CAST(v AS {column.declared})"
        start = f"SELECT CAST({stored} AS text), concat({stored}) FROM unnest(CAST("
        end = " AS text[])) WITH ORDINALITY AS given (v, n) ORDER BY n"
        return self.send([start, end], [[list(map(str, values))]]).all()

    def lock(self, table: ServerTable) -> None:
        self.run(f"LOCK TABLE {self.quoted(*table.parts)} IN EXCLUSIVE MODE")  # others still read

    def reaches(self, table: ServerTable) -> Iterator[Reach]:
        name = self.quoted(*table.parts)
        for cause, other in self.ask(_OTHER_WAYS, name):
            yield Reach(f"{cause} {show(other)}" if other else cause)
        functions = {function for (function,) in self.ask(_OWN_FUNCTIONS)}
        for trigger, language, body in self.ask(_TRIGGERS, name):
            if language != "plpgsql" or may_write(body, "postgresql", functions):
                yield Reach(f"its trigger {show(trigger)} may write")
        for key, schema, child, hides_rows in self.ask(_KEYS, name):
            other = ServerTable((schema, child))
            cause = f"the foreign key {show(key)} of {other} has an ON DELETE action"
            yield Reach(cause, None if hides_rows else other)

    def _insert(self, start: str, columns: Sequence[Column], rows: Sequence[Row]) -> None:
        has_identity = any(column.is_identity for column in columns)
        super()._insert(
            f"{start} OVERRIDING SYSTEM VALUE" if has_identity else start, columns, rows
        )


def refuse_offsets(times: pa.Array) -> None:
    """PostgreSQL keeps a time's instant alone, and so can be given only times in UTC."""
    if (has_offset := pc.not_equal(time_offsets(times), 0)).true_count:
        hint = "cast it to UTC, as (DT_DBTIMESTAMP2,6) does, or use a column of text"
        row = pc.index(has_offset, True).as_py()
        raise MisfitError(row, "PostgreSQL would drop its offset", hint, is_unsupported=True)


def _type_of(declared: str) -> SqlType:
    name, sizes = name_and_sizes(declared)
    first = sizes[0] if sizes else None
    match name:
        case "text" | "character" | "character varying" | "bpchar":
            return sa.String(first)
        case "numeric" if not sizes or 0 <= sizes[1] <= sizes[0]:
            return sa.Numeric(first, sizes[1] if sizes else None)
        case "timestamp with time zone" | "timestamp without time zone":
            return postgresql.TIMESTAMP("without" not in name, first)
        case "time without time zone":
            return postgresql.TIME(False, first)
    cuts_text = name.startswith(("name", '"char"')) or (name.startswith("char") and bool(sizes))
    return _PLAIN.get(name) or Unmodelled(holds_text=cuts_text)
