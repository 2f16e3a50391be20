"""A server's definitions, rows and counters, which change together or not at all.

Every statement is one transaction of DuckDB's. A T-SQL transaction is a journal of how to undo
its statements. So an error undoes only its own statement, as in SQL Server, and table variables
and IDENTITY values outlive a ROLLBACK.
"""

from __future__ import annotations

import json
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from ...errors import InputError, ResourceError
from ..physical import quote, storage_type
from ..problems import unsupported
from ..schema import Definition, Key, Namespace, ObjectName, Table
from . import records
from .atomic import Atomic
from .engine import INCOMING, Engine, not_ours

SYSTEM_DATABASES = ("master", "tempdb", "model", "msdb")
SYSTEM_SCHEMAS = ("dbo", "guest", "INFORMATION_SCHEMA", "sys")


class Counter(NamedTuple):
    """An IDENTITY. Until a row has had a value, the next row gets `current` itself."""

    current: int
    is_used: bool = False


class Undo(NamedTuple):
    """One step of a rollback: `how` chooses what `DatabaseStore._undo` calls with `arguments`."""

    how: str
    arguments: tuple[Any, ...]
    is_temporary: bool


@dataclass(eq=False)
class Journal:
    id: int
    steps: list[Undo] = field(default_factory=list)
    is_open: bool = True
    # The tables that are protected since the last savepoint, and whether by a copy.
    protected: dict[int, bool] = field(default_factory=dict)
    counted: dict[int, bool] = field(default_factory=dict)  # the tables whose IDENTITY is noted


class DatabaseStore(Atomic):
    def __init__(self, path: Path | None) -> None:
        super().__init__(Engine(path))
        self.is_file = path is not None
        self.users = 1
        self.lock = threading.RLock()  # held while a session works
        self.definitions: dict[Key, Definition] = {}
        self.counters: dict[int, Counter] = {}
        self.locks: dict[Key, Journal] = {}
        # It also notes every session's changes, but locks nothing. See `begin_provisional`.
        self._provisional: Journal | None = None
        self.rewrites: dict[int, int] = {}  # by a table's id, its changes other than appends
        try:
            self._open(path)
        except BaseException:
            self.engine.close()
            raise
        used = [each.id for each in self.definitions.values()]
        used += [c.id for t in self.definitions.values() for c in getattr(t, "constraints", ())]
        self._ids = count(max(used) + 1)

    def _open(self, path: Path | None) -> None:
        tables = {name for (name,) in self.engine.rows("SHOW TABLES")} if path else set()
        if not tables:
            with self.atomic():
                if path:
                    self.engine.rows(records.CREATE)
                for id_, name in enumerate(SYSTEM_DATABASES, 1):
                    self.add_database(Namespace(id_, ObjectName(name)))
            return
        if "ssisexpr" not in tables:
            raise not_ours(path)
        if self.engine.run("FROM ssisexpr") > records.VERSION:
            message = f"{path} was written by a later release of ssisexpr"
            raise ResourceError(message, code="database-version", hint="upgrade ssisexpr")
        try:
            self._read()
        except (ValueError, KeyError, TypeError, AttributeError):
            raise ResourceError(f"cannot open {path}: it is damaged", code="database") from None

    def _read(self) -> None:
        for key, text in self.engine.rows("FROM definitions"):
            if definition := records.decode(text):
                self.definitions[tuple(json.loads(key))] = definition
        for id_, current, is_used in self.engine.rows("FROM counters"):
            self.counters[id_] = Counter(int(current), is_used)
        if unfinished := self.engine.rows("SELECT undo FROM journal ORDER BY transaction, step"):
            with self.atomic():
                self._undo([Undo(*json.loads(text)) for (text,) in unfinished])
                self.engine.run("DELETE FROM journal")

    def new_id(self) -> int:
        return next(self._ids)

    def copy_from(self, other: DatabaseStore) -> None:
        """Gives a new store all that another has committed."""
        for key in other.locks:
            other.require_unlocked(key, None)
        with self.atomic():
            for key, each in other.definitions.items():
                if not isinstance(each, Table):
                    self.define(key, each, None)
                elif not each.temporary:
                    self.create(each, None)
                    self.set_counter(each, other.counters.get(each.id))
                    for rows in other.engine.tables(f"FROM {each.storage}"):
                        with self.engine.reading(rows):
                            self.engine.run(f"INSERT INTO {each.storage} FROM {INCOMING}")
        self._ids = count(other.new_id())

    # Definitions and counters

    def add_database(self, database: Namespace, journal: Journal | None = None) -> None:
        self.define(database.name.key, database, journal)
        for id_, name in enumerate(SYSTEM_SCHEMAS, 1):
            schema = Namespace(id_, database.name._replace(schema=name))
            self.define(schema.name.key, schema, journal)

    def define(self, key: Key, definition: Definition | None, journal: Journal | None) -> None:
        """Adds, replaces or removes a definition."""
        before = self.definitions.get(key)
        is_temporary = any(getattr(each, "temporary", False) for each in (before, definition))
        for each in self._journals(key, journal, is_temporary):
            self._note(each, "restore", (key, records.encode(before)), is_temporary)
        self._set(self.definitions, key, definition)
        self.version += 1
        if self.is_file and not is_temporary:
            stored = quote(json.dumps(key))
            self.engine.run(f"DELETE FROM definitions WHERE key = {stored}")
            if definition:
                text = quote(records.encode(definition))
                self.engine.run(f"INSERT INTO definitions VALUES ({stored}, {text})")

    def set_counter(
        self, table: Table, counter: Counter | None, journal: Journal | None = None
    ) -> None:
        before = table.id, self.counters.get(table.id), table.temporary
        if journal and self._taking(table.name.key, journal):
            self._note(journal, "count", before, table.temporary)
        if (all_changes := self._provisional) and not table.temporary:
            if table.id not in all_changes.counted:
                self._note(all_changes, "count", before, False)
            self._set(all_changes.counted, table.id, True)
        self._count(table.id, counter, table.temporary)

    def _count(self, id_: int, counter: Any, is_temporary: bool) -> None:
        self._set(self.counters, id_, counter and Counter(*counter))
        if self.is_file and not is_temporary:
            self.engine.run(f"DELETE FROM counters WHERE id = {int(id_)}")
            if counter:
                values = f"{int(id_)}, '{int(counter[0])}', {bool(counter[1])}"
                self.engine.run(f"INSERT INTO counters VALUES ({values})")

    # Rows

    def create(self, table: Table, journal: Journal | None, rows: str = "") -> None:
        """Makes or remakes a table, empty or with `rows`, a query of its stored columns."""
        if table.name.key in self.definitions:
            self.protect(table, journal)
        else:
            for each in self._journals(table.name.key, journal, table.temporary):
                self._note(each, "drop", (table.id,), table.temporary)
                self._set(each.protected, table.id, True)
        listed = ", ".join(f"{c.storage} {storage_type(c.type)}" for c in table.stored_columns)
        kind = "TEMP TABLE" if table.temporary else "TABLE"
        body = f"AS {rows}" if rows else f"({listed})"
        self.engine.run(f"CREATE OR REPLACE {kind} {table.storage} {body}")
        if self.definitions.get(table.name.key) != table:
            self.define(table.name.key, table, journal)

    def drop(self, table: Table, journal: Journal | None) -> None:
        self.protect(table, journal)
        if table.id in self.counters:
            self.set_counter(table, None, journal)
        self.define(table.name.key, None, journal)
        self._drop(table.id)

    def discard(self, table: Table) -> None:
        """Drops a temporary table whose scope has ended, so that no rollback brings it back."""
        key = table.name.key
        with self.atomic():
            if journal := self.locks.get(key):
                self._set(self.locks, key, None)
                for at, step in enumerate(journal.steps):
                    if step.arguments[:1] in ((key,), (table.id,)):
                        self._release(step)
                        journal.steps[at] = Undo("nothing", (), True)
            self.drop(table, None)

    def protect(self, table: Table, journal: Journal | None, only_appends: bool = False) -> None:
        """Comes before any change to a table's rows."""
        if not (only_appends or table.temporary):
            self.rewrites[table.id] = self.rewrites.get(table.id, 0) + 1
        for each in self._journals(table.name.key, journal, table.temporary):
            self._keep_rows(table, each, only_appends)

    def _keep_rows(self, table: Table, journal: Journal, only_appends: bool) -> None:
        if journal.protected.get(table.id) or (only_appends and table.id in journal.protected):
            return
        self._set(journal.protected, table.id, not only_appends)
        if only_appends:
            rows = self.engine.run(f"SELECT count(*) FROM {table.storage}")
            self._note(journal, "trim", (table.id, rows), table.temporary)
        else:
            copy, kind = self.new_id(), "TEMP TABLE" if table.temporary else "TABLE"
            self.engine.run(f"CREATE {kind} u{copy} AS FROM {table.storage}")
            self._note(journal, "swap", (table.id, copy), table.temporary)

    # Transactions

    def require_unlocked(self, key: Key, journal: Journal | None) -> None:
        if self.locks.get(key, journal) is not journal:
            raise unsupported(
                f"using {self._label(key)}, which another connection's transaction has changed,",
                "SQL Server would wait for that transaction, and nothing here can end it meanwhile",
            )

    def _label(self, key: Key) -> str:
        return str(self.definitions[key].name) if key in self.definitions else ".".join(key)

    def _taking(self, key: Key, journal: Journal | None) -> Journal | None:
        """Locks an object. It gives the journal, unless the object is a table variable."""
        if key[-1].startswith("@") and key[0] == "tempdb":
            return None
        self.require_unlocked(key, journal)
        if journal and key not in self.locks:
            self._set(self.locks, key, journal)
        return journal

    def _journals(self, key: Key, journal: Journal | None, is_temporary: bool) -> list[Journal]:
        """Locks an object, and gives each journal that must be able to undo its change."""
        found = (self._taking(key, journal), None if is_temporary else self._provisional)
        return [each for each in found if each]

    def begin_provisional(self) -> Journal:
        """Until it is committed or rolled back, what any session commits can still be undone.

        If the process is killed first, it is undone when the file is next opened.
        """
        if self._provisional:
            message = "another run is preparing this database"
            raise ResourceError(message, code="database-in-use")
        self._provisional = Journal(self.new_id())
        return self._provisional

    def _note(
        self, journal: Journal, how: str, arguments: tuple[Any, ...], is_temporary: bool
    ) -> None:
        assert self._reverts is not None
        step = Undo(how, arguments, is_temporary)
        journal.steps.append(step)
        self._reverts.append(journal.steps.pop)
        if self.is_file and not is_temporary:
            values = f"{journal.id}, {len(journal.steps)}, {quote(json.dumps(step))}"
            self.engine.run(f"INSERT INTO journal VALUES ({values})")

    def savepoint(self, journal: Journal) -> int:
        journal.protected.clear()
        return len(journal.steps)

    def commit(self, journal: Journal) -> None:
        with self.atomic():
            for step in journal.steps:
                self._release(step)
            self._forget(journal, 0)
        self._end(journal)

    def _release(self, step: Undo) -> None:
        if step.how == "swap":
            self.engine.run(f"DROP TABLE u{step.arguments[1]}")

    def rollback(self, journal: Journal, savepoint: int | None = None) -> None:
        if journal is self._provisional:
            self._provisional = None
        held = {key: owner for key, owner in self.locks.items() if owner is journal}
        with self.atomic():
            for key in held:
                self._set(self.locks, key, None)
            self._undo(journal.steps[savepoint or 0 :])
            self._forget(journal, savepoint or 0)
        if savepoint is None:
            self._end(journal)
        else:
            del journal.steps[savepoint:]
            journal.protected.clear()
            self.locks |= held

    def _forget(self, journal: Journal, kept: int) -> None:
        if self.is_file and journal.steps:
            self.engine.run(
                f"DELETE FROM journal WHERE transaction = {journal.id} AND step > {kept}"
            )

    def _end(self, journal: Journal) -> None:
        journal.is_open = False
        if journal is self._provisional:
            self._provisional = None
        self.locks = {key: owner for key, owner in self.locks.items() if owner is not journal}

    def _undo(self, steps: list[Undo]) -> None:
        ways: dict[str, Callable[..., None]] = {
            "restore": self._restore,
            "count": self._count,
            "drop": self._drop,
            "trim": self._trim,
            "swap": self._swap,
            "nothing": lambda: None,
        }
        for step in reversed(steps):
            ways[step.how](*step.arguments)

    def _restore(self, key: Key, text: str) -> None:
        self.define(tuple(key), records.decode(text), None)

    def _drop(self, id_: int) -> None:
        self.engine.run(f"DROP TABLE IF EXISTS t{int(id_)}")

    def _trim(self, id_: int, rows: int) -> None:
        first = f"SELECT rowid FROM t{int(id_)} ORDER BY rowid LIMIT 1 OFFSET {int(rows)}"
        self.engine.run(f"DELETE FROM t{int(id_)} WHERE rowid >= ({first})")

    def _swap(self, id_: int, copy: int) -> None:
        self._drop(id_)
        self.engine.run(f"ALTER TABLE u{int(copy)} RENAME TO t{int(id_)}")


_open: WeakValueDictionary[Path, DatabaseStore] = WeakValueDictionary()
_lock = threading.Lock()


def open_store(path: Path | None, must_exist: bool = False) -> DatabaseStore:
    if path is None:
        return DatabaseStore(None)
    if must_exist and not path.is_file():
        raise InputError(f"cannot read {path}: there is no such file", code="no-such-file")
    path = path.resolve()
    with _lock:
        store = _open.get(path)
        if store and store.users:
            store.users += 1
        else:
            store = _open[path] = DatabaseStore(path)
        return store


def close_store(store: DatabaseStore) -> None:
    with _lock:
        store.users -= 1
        if not store.users:
            store.engine.close()
