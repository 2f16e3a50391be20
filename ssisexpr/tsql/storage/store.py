"""A server's definitions, rows and counters, which change together or not at all.

Every statement is one transaction of DuckDB's. A T-SQL transaction is a journal of how to undo
its statements. So an error undoes only its own statement, as in SQL Server, and table variables
and IDENTITY values outlive a ROLLBACK.
"""

from __future__ import annotations

import json
import os
import threading
import weakref
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from ...errors import InputError, ResourceError
from ..functions.callbacks import CALLS_BACK
from ..physical import quote, storage_type
from ..problems import unsupported
from ..schema import Column, Definition, Key, Namespace, ObjectName, Table
from . import gathered, records, upgrades
from .atomic import Atomic
from .connection import not_ours
from .engine import INCOMING, Engine
from .gathered import Counter as Counter
from .gathered import CounterOwner, Gathered
from .journal import ROW_STEPS, Journal, Undo, changed_rows
from .mirrors import Mirror, Mirrors, Row, is_variable

SYSTEM_DATABASES = ("master", "tempdb", "model", "msdb")
SYSTEM_SCHEMAS = ("dbo", "guest", "INFORMATION_SCHEMA", "sys")
# A transaction copies a table that is smaller than this, or that it changes often or widely.
FEWEST_ROWS_KEPT_APART = 20_000
MOST_ROW_STEPS = 16


class DatabaseStore(Atomic):
    engine_type = Engine
    opened_as: os.stat_result  # of a file that others in this process may share

    def __init__(self, path: Path | None) -> None:
        super().__init__(self.engine_type(path))
        self.is_file = path is not None
        self.users = 1
        self.remove: Callable[[], object] = lambda: None  # deletes the file, if it is a copy
        self.lock = threading.RLock()  # held while a session works
        self.definitions: dict[Key, Definition] = {}
        self.counters: dict[int, Counter] = {}
        self.locks: dict[Key, Journal] = {}
        # It also notes every session's changes, but locks nothing. See `begin_provisional`.
        self._provisional: Journal | None = None
        self.rewrites: dict[int, int] = {}  # by a table's id, its changes other than appends
        self.changes: dict[int, int] = defaultdict(int)  # all of them, rollbacks too
        # Those that only updated, by the ids of their columns.
        self.updates: dict[int, dict[frozenset[int], int]] = defaultdict(lambda: defaultdict(int))
        self.emptied: dict[Key, bool] = {}  # see `note_emptied`
        self.mirrors = Mirrors(self.engine)
        self._gathered = Gathered()
        self._stored_in: set[int] = set()  # the table variables for which DuckDB holds rows
        self.engine.before = partial(DatabaseStore._before_query, weakref.proxy(self))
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
        if (version := self.engine.run("FROM ssisexpr")) > records.VERSION:
            message = f"{path} was written by a later release of ssisexpr"
            raise ResourceError(message, code="database-version", hint="upgrade ssisexpr")
        if version < records.VERSION and path and not os.access(path, os.W_OK):
            message = (
                f"{path} has an earlier format, "
                "and cannot be upgraded because it is write-protected"
            )
            raise ResourceError(message, code="database-version", hint="open it only for reading")
        try:
            with self.atomic():
                self._read()
                if version < records.VERSION:
                    upgrades.upgrade(self.engine)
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

    def number_after(self, other: DatabaseStore) -> None:
        """New objects get ids that none of the other store's has."""
        self._ids = count(other.new_id() + 1)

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
                    for rows in other.engine.tables(f"FROM {each.storage}"):
                        with self.engine.reading(rows):
                            self.engine.run(f"INSERT INTO {each.storage} FROM {INCOMING}")
            lasting = {each.id for each in other.definitions.values() if not each.temporary}
            for id_, counter in other.counters.items():
                if id_ in lasting or id_ < 0:
                    self._count(id_, counter, is_temporary=False)
        self.number_after(other)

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
        self, owner: Definition, counter: Counter | None, journal: Journal | None = None
    ) -> None:
        """Sets an IDENTITY or a sequence in a way that a ROLLBACK of `journal` undoes."""
        before = self.counters.get(owner.id)
        if journal and self._taking(owner.name.key, journal):
            self._note(journal, "count", (owner.id, before, owner.temporary), owner.temporary)
        self._move(CounterOwner(owner.id, owner.temporary), before, counter)

    def advance(self, owner: CounterOwner, current: int) -> None:
        """Uses up a counter's values, which no ROLLBACK gives back."""
        before, counter = self.counters.get(owner.id), Counter(current, True)
        if self.is_atomic:
            self._move(owner, before, counter)
        else:
            self._gathered.counters.setdefault(owner, before)
            self.counters[owner.id] = counter

    def _move(self, owner: CounterOwner, before: Counter | None, counter: Counter | None) -> None:
        if (all_changes := self._provisional) and not owner.temporary:
            if owner.id not in all_changes.counted:
                self._note(all_changes, "count", (owner.id, before, False), False)
            self._set(all_changes.counted, owner.id, True)
        self._count(owner.id, counter, owner.temporary)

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
        self.mirrors.forget(table)
        self.allocate(table, rows)
        if self.definitions.get(table.name.key) != table:
            self.define(table.name.key, table, journal)

    def allocate(self, table: Table, rows: str = "") -> None:
        """Makes only DuckDB's table. That is all that a table variable has."""
        listed = ", ".join(f"{c.storage} {storage_type(c.type)}" for c in table.stored_columns)
        kind = "TEMP TABLE" if table.temporary else "TABLE"
        if rows:
            self.engine.run(f"CREATE OR REPLACE {kind} {table.storage} AS {rows}")
        else:
            self.engine.define(f"CREATE OR REPLACE {kind} {table.storage} ({listed})")

    def clear(self, table: Table) -> None:
        """Leaves a table variable as it was made."""
        self._gathered.discard(table)
        self.counters.pop(table.id, None)
        self.mirrors.forget(table)
        if table.id in self._stored_in:
            self.engine.run(f"DELETE FROM {table.storage}")
            self._stored_in.discard(table.id)

    def note_emptied(self, key: Key, journal: Journal | None) -> None:
        """Remembers that a table has lost all its rows, unless that is rolled back."""
        if key[0] != "tempdb" and key not in self.emptied:
            self._set(self.emptied, key, True)
            if journal:
                self._note(journal, "refill", (key,), is_temporary=True)

    def drop(self, table: Table, journal: Journal | None) -> None:
        self.note_emptied(table.name.key, journal)
        self.protect(table, journal)
        if table.id in self.counters:
            self.set_counter(table, None, journal)
        self.define(table.name.key, None, journal)
        self.free(table)

    def free(self, table: Table) -> None:
        self.mirrors.forget(table)
        self.engine.run(f"DROP TABLE IF EXISTS {table.storage}")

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
        for each in self._changed_under(table, journal, only_appends):
            self._keep_rows(table, each, only_appends)

    def _changed_under(
        self, table: Table, journal: Journal | None, only_appends: bool
    ) -> list[Journal]:
        self.mirrors.forget(table)
        self.changing.setdefault(table.id, False)
        if is_variable(table.name.key):
            self._stored_in.add(table.id)
        if not (only_appends or table.temporary):
            self.rewrites[table.id] = self.rewrites.get(table.id, 0) + 1
        return self._journals(table.name.key, journal, table.temporary)

    def size_if_large(self, table: Table, journal: Journal | None) -> int:
        """The table's number of rows if `protect_rows` would be cheaper than `protect`, else 0."""
        journals = self._journals(table.name.key, journal, table.temporary)
        lacking = [each for each in journals if not each.protected.get(table.id)]
        if not lacking or any(each.row_steps[table.id] >= MOST_ROW_STEPS for each in lacking):
            return 0
        size = self.engine.run(f"SELECT count(*) FROM {table.storage}")
        return size if size >= FEWEST_ROWS_KEPT_APART else 0

    def protect_rows(
        self,
        table: Table,
        size: int,
        journal: Journal | None,
        rowids: str,
        updated: Sequence[Column],
    ) -> None:
        """Comes before the rows that `rowids` gives are deleted, or have columns `updated`."""
        kind = "TEMP TABLE" if table.temporary else "TABLE"
        columns = [each.storage for each in updated or table.stored_columns]
        rows = changed_rows(self.engine, table.storage, size, columns, rowids)
        for each in self._changed_under(table, journal, only_appends=False):
            if not each.protected.get(table.id):
                kept = self.new_id()
                self.engine.run(f"CREATE {kind} u{kept} AS {rows}")
                detail = [column.id for column in updated] or table.temporary
                how = "reset" if updated else "reinsert"
                self._note(each, how, (table.id, kept, detail), table.temporary)
                each.row_steps[table.id] += 1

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

    # Rows that are held back

    def gather(self, table: Table, row: Row, journal: Journal | None) -> None:
        """Appends a row that has passed its checks. It is stored before anything could tell."""
        if is_variable(table.name.key):
            journal = None
        elif self.locks:
            self.require_unlocked(table.name.key, journal)
        self.mirrors.append(table, row)
        self._gathered.add(table, row, journal)
        if self._gathered.count >= gathered.MOST_GATHERED:
            self.flush()

    def revise(self, variable: Table, rows: list[Row]) -> None:
        """Gives a small table variable other rows, which are held back like gathered ones."""
        self._gathered.replace(variable, rows)
        self.mirrors.start(variable, list(rows))

    def mirror(self, table: Table) -> Mirror | None:
        """A table's rows, if they are in memory or are worth bringing there."""
        if table.id in self.changing or table.id in self.unsettled:
            return None
        if is_variable(table.name.key) and table.id not in self._stored_in:
            held = self._gathered.rows.get((table.id, None), [])
            return self.mirrors.held(table) or self.mirrors.start(table, list(held))
        return self.mirrors.of(table)

    def _before_query(self, sql: str) -> None:
        if self._gathered and (self._gathered.is_read_by(sql) or CALLS_BACK in sql):
            self.flush()

    def flush(self) -> None:
        if not (held := self._gathered):
            return
        put_back, has_begun = partial(setattr, self, "_gathered", held), False
        try:
            self._gathered = Gathered()
            with self.atomic():
                assert self._reverts is not None
                self._reverts.append(put_back)
                has_begun = True
                self._store(held)
        finally:
            if not has_begun:
                put_back()

    def _store(self, held: Gathered) -> None:
        for (table_id, journal), rows in sorted(held.rows.items(), key=lambda e: bool(e[0][1])):
            table = held.tables[table_id]
            if table_id in held.replaced:
                self.engine.run(f"DELETE FROM {table.storage}")
            if is_variable(table.name.key):
                self._stored_in.add(table_id)
            for each in self._journals(table.name.key, journal, table.temporary):
                self._keep_rows(table, each, only_appends=True)
            if rows:
                gathered.insert(self.engine, table, rows)
        for owner, before in held.counters.items():
            self._move(owner, before, self.counters.get(owner.id))

    def end_call(self) -> None:
        """Nothing is held back between a caller's calls. What cannot be stored now is an error."""
        try:
            self.flush()
        finally:
            self._gathered = Gathered()
            self.mirrors.clear()

    # Transactions

    def require_unlocked(self, key: Key, journal: Journal | None) -> None:
        if self.locks.get(key, journal) is not journal:
            raise unsupported(
                f"using {self._label(key)}, which another connection's transaction has changed,",
                "SQL Server would wait for that transaction, and nothing here can end it meanwhile",
            )

    def require_settled(self, table: Table) -> None:
        """A function's connection cannot see what its caller's statement has changed so far."""
        if self.unsettled.get(table.id):
            raise unsupported(
                f"a function that reads {table.label} while that table is being changed"
            )

    def _label(self, key: Key) -> str:
        return str(self.definitions[key].name) if key in self.definitions else ".".join(key)

    def _taking(self, key: Key, journal: Journal | None) -> Journal | None:
        """Locks an object. It gives the journal, unless the object is a table variable."""
        if is_variable(key):
            return None
        self.require_unlocked(key, journal)
        if journal and key not in self.locks:
            self._set(self.locks, key, journal)
        return journal

    def _journals(self, key: Key, journal: Journal | None, is_temporary: bool) -> list[Journal]:
        """Locks an object, and gives each journal that must be able to undo its change."""
        found = (self._taking(key, journal), None if is_temporary else self._provisional)
        return [each for each in found if each]

    @property
    def provisional(self) -> Journal | None:
        return self._provisional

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
        self.flush()
        return journal.mark()

    def commit(self, journal: Journal) -> None:
        if not journal.steps and journal not in self.locks.values():
            self._gathered.commit(journal)
            journal.is_open = False
        else:
            with self.atomic():
                for step in journal.steps:
                    self._release(step)
                self._forget(journal, 0)
                self._end(journal)
        if journal is self._provisional:
            self._provisional = None

    def _release(self, step: Undo) -> None:
        if step.kept:
            self.engine.run(f"DROP TABLE {step.kept}")

    def rollback(self, journal: Journal, savepoint: int | None = None) -> None:
        self.flush()
        self.mirrors.clear()
        provisional = self._provisional
        if journal is provisional:  # which must not note its own undoing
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
                self._set(vars(journal), "steps", journal.steps[:savepoint])
                journal.mark()
                for key in held:
                    self._set(self.locks, key, journal)
        if savepoint is not None:
            self._provisional = provisional

    def _forget(self, journal: Journal, kept: int) -> None:
        if self.is_file and journal.steps:
            self.engine.run(
                f"DELETE FROM journal WHERE transaction = {journal.id} AND step > {kept}"
            )

    def _end(self, journal: Journal) -> None:
        """It is a part of the change, so no interrupt comes between the two."""
        self._set(vars(journal), "is_open", False)
        for key in [key for key, owner in self.locks.items() if owner is journal]:
            self._set(self.locks, key, None)

    def _undo(self, steps: list[Undo]) -> None:
        for how, arguments, _ in reversed(steps):
            if how == "restore":
                self.define(tuple(arguments[0]), records.decode(arguments[1]), None)
            elif how == "count":
                self._count(*arguments)
            elif how == "refill":
                self._set(self.emptied, arguments[0], None)
            elif how != "nothing":
                ROW_STEPS[how](self.engine, *arguments)
                self.changes[arguments[0]] += 1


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
            if not (path.exists() and os.path.samestat(path.stat(), store.opened_as)):
                message = f"{path} was deleted or replaced while this program had it open"
                hint = "close the Database, or the result that holds it, first"
                raise ResourceError(message, code="database-in-use", hint=hint)
            store.users += 1
        elif must_exist and (folder := upgrades.copy_if_outdated(path)):
            store = DatabaseStore(Path(folder.name, path.name))
            store.remove = folder.cleanup
        else:
            store = _open[path] = DatabaseStore(path)
            store.opened_as = path.stat()
        return store


def close_store(store: DatabaseStore) -> None:
    with _lock:
        store.users -= 1
        if not store.users:
            store.engine.close()
            store.remove()
