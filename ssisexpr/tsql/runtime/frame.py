"""One running batch or module: its variables, the names that it sees, and its plans."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import pyarrow as pa

from ...dataclass import dataclass
from ...errors import SqlError, UsageError, show
from .. import system_names
from ..binder.context import Context
from ..binder.queries import new_context
from ..evaluator import Index, Undecided
from ..physical import fill, is_random, literal
from ..problems import unsupported
from ..schema import Definition, Key, Module, ObjectName, Table, Use, fold
from ..storage.mirrors import Row
from ..storage.store import Counter, DatabaseStore
from ..syntax.statements import Statement
from ..syntax.texts import parse_synonym
from ..syntax.tree import Name
from ..types import SqlType
from . import counters, slots, transactions
from .state import Held, SessionState

Plan = TypeVar("Plan")

_MISSING = {
    Use.CALL: (2812, "Could not find the procedure or function {}."),
    Use.DROP: (3701, "Cannot drop {}, because it does not exist."),
    Use.ALTER: (4902, "Cannot find the object {}, because it does not exist."),
}


class Deferred(Exception):
    """A statement cannot be compiled before its turn, since it names what is not there yet."""


@dataclass
class _Cached:
    surroundings: tuple[object, ...]
    plan: Any
    reads: list[Table]
    uses: list[tuple[ObjectName, Use]]
    told: object  # the hook that knows of the uses


class Frame:
    def __init__(self, session: SessionState, depth: int = 0, module: Module | None = None) -> None:
        self.session = session
        self.store: DatabaseStore = session.server.store
        self.depth = depth
        self.module = module
        self.is_function = module is not None and module.kind == "FUNCTION"
        self.values: dict[str, Any] = {}  # in the stored form
        self.types: dict[str, SqlType] = {}
        self.tables: dict[str, Table] = {}  # its table variables, `inserted` and `deleted`
        self.borrowed: set[int] = set()  # the ids of those that it may only read
        self.cursors: dict[str, Any] = {}  # the LOCAL ones; see cursors.py
        self.outputs: frozenset[str] = frozenset()  # the parameters that the caller reads back
        self.updated: frozenset[int] = frozenset()  # in a trigger, the ids of the columns set
        self.first_line = 1
        self.scope_identity: int | None = None
        self.returned: Held | None = None
        self.open_tries = 0
        self.worst_severity = 0
        self.label = ""  # that a GOTO is on its way to
        self.is_compiling = False  # ahead of running, so nothing is made and no hook is told
        self.failed_to_compile = False
        # These last for one statement.
        self.given: Sequence[Held] = ()  # the values of `values.given`
        self.moment: dt.datetime | None = None
        self.calls: dict[tuple[str | None, ...], Any] = {}  # what each call of a function gave
        self.passed: dict[str, pa.Table] = {}  # the rows of the tables that are passed to one
        self._uses: list[tuple[ObjectName, Use]] | None = None

    # What the binder and the routines ask

    @property
    def best_fit(self) -> bool:
        return self.session.server.best_fit

    @property
    def options(self) -> Mapping[str, str]:
        return self.session.options

    @property
    def definitions(self) -> Mapping[Key, Definition]:
        return self.store.definitions

    @property
    def home(self) -> ObjectName:
        return ObjectName(self.session.database, self.module.name.schema if self.module else "dbo")

    def temporary_name(self, name: str, depth: int | None = None) -> ObjectName:
        """Each level of each session has a schema of its own in tempdb."""
        level = self.depth if depth is None else depth
        return ObjectName(
            "tempdb", "dbo" if name[:2] == "##" else f"#{self.session.id}.{level}", name
        )

    def own_table(self, name: Name) -> Table | None:
        return self.tables.get(fold(name[0])) if self.tables and len(name) == 1 else None

    def lookup(self, name: Name, home: ObjectName) -> Definition | None:
        if own := self.own_table(name):
            return own
        if name[-1].startswith("#"):
            depths = range(self.depth, -1, -1)
            candidates = [self.temporary_name(name[-1], depth) for depth in depths]
        else:
            candidates = [ObjectName.of(name, home.database, own) for own in (home.schema, "dbo")]
            if fold(name[-1]).startswith("sp_"):
                candidates.append(candidates[-1]._replace(database="master"))
        return next(filter(None, (self.definitions.get(each.key) for each in candidates)), None)

    def find(self, name: Name, use: Use, home: ObjectName) -> Table | Module:
        if own := self.own_table(name):
            return own
        if name[-1].startswith("@"):
            raise SqlError(1087, f"Must declare the table variable {show(name[-1])}.", severity=15)
        found = self.lookup(name, home)
        if isinstance(found, Module) and found.kind == "SYNONYM" and use is not Use.DROP:
            name, home = parse_synonym(found.text), found.name
            found = self.lookup(name, home)
        if found is None and system_names.is_function(fold(name[-1])):
            raise unsupported(f"the system function {show(name[-1])}")
        if self.is_compiling and (found is None or getattr(found, "assumed", False)):
            raise Deferred
        if not name[-1].startswith("#"):
            self.note_use(found.name if found else ObjectName.of(name, home.database), use)
            if found is None and self.session.on_missing:
                self.session.on_missing(ObjectName.of(name, home.database), use)
                found = self.lookup(name, home)
        if not isinstance(found, Table | Module):
            number, message = _MISSING.get(use, (208, "Invalid object name {}."))
            raise SqlError(number, message.format(show(".".join(name))))
        return found

    def note_use(self, name: ObjectName, use: Use) -> None:
        if self._uses is not None:
            self._uses.append((name, use))
        if self.session.on_use and not self.is_compiling:
            self.session.on_use(name, use)

    def table(self, name: Name, use: Use) -> Table:
        """A table for a statement that cannot name a table variable."""
        if self.own_table(name):
            raise SqlError(102, f"Incorrect syntax near {show(name[-1])}.", severity=15)
        try:
            found = self.find(name, use, self.home)
        except SqlError as error:
            raise SqlError(4701, error.reason) if use is Use.EMPTY else error from None
        if not isinstance(found, Table):
            raise SqlError(4708, f"{found.name} is not a table.")
        return found

    def result_table(self, function: Module) -> Table:
        return self.session.server.modules.result_table(self, function)

    def triggers(self, owner: ObjectName) -> list[Module]:
        running = self.session.call.triggers[-1:]
        if running and not running[0].instead_of:
            database = self.definitions[running[0].name.key[:1]]
            running = [] if getattr(database, "recursive_triggers", False) else running
        found = self.session.server.catalogue.triggers.get(owner.key, [])
        return [each for each in found if not running or each.id != running[0].id]

    def variable_type(self, name: str) -> SqlType:
        if name not in self.types:
            raise SqlError(137, f"Must declare the scalar variable {show(name)}.", severity=15)
        return self.types[name]

    def inserts_identity(self, table: Table) -> bool:
        return self.session.identity_insert == table.id

    def counter(self, table: Table) -> Counter:
        assert table.identity
        return self.store.counters.get(table.id) or Counter(table.identity.identity[0])

    def last_identity(self, table_id: int) -> int | None:
        counter = self.store.counters.get(table_id)
        return counter.current if counter else None

    def next_value(self, sequence_id: int, row: int) -> int:
        return counters.draw(self, self.session.server, sequence_id, row)

    def call_function(self, arguments: tuple[str | None, ...]) -> Any:
        return self.session.server.modules.call_function(self, arguments)

    # What the evaluator asks

    def type_of_slot(self, name: str) -> SqlType:
        return self.types.get(name) or slots.type_of(self, name)

    def slot_value(self, name: str) -> Any:
        return self.values[name] if name in self.values else slots.value_of(self, name)

    def stored_table(self, storage: str) -> Table | None:
        if not (storage[:1] == "t" and storage[1:].isdecimal()):
            return None
        own = (each for each in self.tables.values() if each.storage == storage)
        found = next(own, None) or self.session.server.catalogue.by_id.get(int(storage[1:]))
        return found if isinstance(found, Table) else None

    def find_rows(self, index: Index, key: tuple[Any, ...]) -> Sequence[Row]:
        table = self.stored_table(index.table)
        if not table or not (mirror := self.store.mirror(table)):
            raise Undecided
        try:
            return mirror.find(index, lambda row: index.key(row, self), key)
        except SqlError:  # on a row that the query itself might never reach
            raise Undecided from None

    # Planning and running

    def context(self) -> Context:
        return new_context(self)

    def plan(self, statement: Statement, build: Callable[[Context], Plan]) -> Plan:
        """What `build` makes of a statement, which is kept until something that it saw changes."""
        cached = self.session.server.plans.get(statement)
        if cached is None or cached.surroundings != self.surroundings():
            cached = self.session.server.plans[statement] = self._planned(build)
        if not self.is_compiling:
            if (hook := self.session.on_use) and hook != cached.told:
                for name, use in cached.uses:
                    hook(name, use)
                cached.told = hook
            self.note_reads(cached.reads, statement.reads_uncommitted)
        found: Plan = cached.plan
        return found

    def _planned(self, build: Callable[[Context], object]) -> _Cached:
        context, uses = self.context(), list[tuple[ObjectName, Use]]()
        self._uses = uses
        try:
            plan = build(context)
        except SqlError:
            self.failed_to_compile = True
            raise
        finally:
            self._uses = None
        told = None if self.is_compiling else self.session.on_use
        return _Cached(self.surroundings(), plan, context.reads, uses, told)

    def surroundings(self) -> tuple[object, ...]:
        """All that a plan depends on."""
        session = self.session
        return (
            self.store.version,
            session.database,
            self.module and self.module.id,
            self.types.copy(),
            self.tables.copy(),
            (session.id, self.depth) if session.temporaries else None,
            session.identity_insert,
            session.call.triggers[-1:],
            session.options["ANSI_NULLS"],
        )

    def note_reads(self, tables: Iterable[Table], uncommitted: bool = False) -> None:
        uncommitted |= self.options["ISOLATION"] == "READ UNCOMMITTED"
        for table in tables:
            if self.store.locks and not uncommitted:
                self.store.require_unlocked(table.name.key, self.session.journal)
            self.store.require_settled(table)
            if table.assumed and not table.emptied and self.session.counts_reads:
                self.session.server.read_unemptied.add(table.name)

    def require_writable(self, is_temporary: bool = False) -> None:
        if self.session.server.read_only and not is_temporary:
            message = "the SQL would change a database that is open only for reading"
            raise UsageError(message, code="read-only")
        transactions.require_committable(self.session)

    def start_statement(self) -> None:
        self.moment, self.failed_to_compile = None, False
        if self.calls or self.passed:
            self.calls, self.passed = {}, {}
        if self.session.server.drawn and not self.is_function:
            counters.settle(self, self.session.server)
        self.require_unstopped()

    def require_unstopped(self) -> None:
        if stop := self.store.engine.stop:
            raise stop

    def filled(self, sql: str) -> str:
        """`sql` ready to run: its slots have their present values."""
        self.require_unstopped()
        self.store.engine.host = self
        self._note_chance(sql)
        return fill(sql, lambda name: literal(self.slot_value(name), self.type_of_slot(name)))

    def _note_chance(self, sql: str) -> None:
        if self.is_function and is_random(sql):
            self.session.server.draws_by_chance += 1

    def run(self, sql: str) -> int:
        """Has DuckDB make a change, and gives its number of rows."""
        return self.store.engine.run(self.filled(sql))

    def evaluated(self, sql: str) -> list[Row] | None:
        """The rows of a query, if they can be found without DuckDB."""
        self._note_chance(sql)
        return self.session.server.programs.rows(sql, self)

    def rows(self, sql: str) -> list[Row]:
        found = self.evaluated(sql)
        return self.store.engine.rows(self.filled(sql)) if found is None else found
