"""One running batch or procedure: its variables, the names that it sees, and its plans."""

from __future__ import annotations

import datetime as dt
import random
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

from ...errors import SqlError, UsageError, show
from .. import types
from ..binder.builtins.metadata import STATE
from ..binder.context import Context
from ..binder.queries import new_context
from ..physical import fill, literal, quote, to_units
from ..schema import Definition, Key, Module, ObjectName, Table, Use, fold
from ..storage.arrow import stored_value
from ..storage.store import Counter, DatabaseStore
from ..syntax.statements import Statement
from ..syntax.texts import parse_synonym
from ..syntax.tree import Name
from ..types import SqlType
from . import transactions
from .state import SessionState

Plan = TypeVar("Plan")
_MISSING = {
    Use.CALL: (2812, "Could not find the procedure or function {}."),
    Use.DROP: (3701, "Cannot drop {}, because it does not exist."),
    Use.ALTER: (4902, "Cannot find the object {}, because it does not exist."),
}


class _Cached(NamedTuple):
    surroundings: tuple[object, ...]
    plan: Any
    reads: list[Table]


class Frame:
    def __init__(self, session: SessionState, depth: int = 0, module: Module | None = None) -> None:
        self.session = session
        self.store: DatabaseStore = session.server.store
        self.depth = depth
        self.module = module
        self.values: dict[str, Any] = {}  # in the stored form
        self.types: dict[str, SqlType] = {}
        self.outputs: frozenset[str] = frozenset()  # the parameters that the caller reads back
        self.first_line = 1
        self.scope_identity: int | None = None
        self.failed_to_compile = False  # which no TRY of the same batch can catch
        self.defers: Callable[[Statement], bool] | None = None  # see loops.py
        self._moment: dt.datetime | None = None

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

    def lookup(self, name: Name, home: ObjectName) -> Definition | None:
        if name[-1].startswith(("#", "@")):
            depths = range(self.depth, -1, -1) if name[-1][0] == "#" else (self.depth,)
            candidates = [self.temporary_name(name[-1], depth) for depth in depths]
        else:
            candidates = [ObjectName.of(name, home.database, own) for own in (home.schema, "dbo")]
            if fold(name[-1]).startswith("sp_"):
                candidates.append(candidates[-1]._replace(database="master"))
        return next(filter(None, (self.definitions.get(each.key) for each in candidates)), None)

    def find(self, name: Name, use: Use, home: ObjectName) -> Table | Module:
        found = self.lookup(name, home)
        if isinstance(found, Module) and found.kind == "SYNONYM" and use is not Use.DROP:
            name, home = parse_synonym(found.text), found.name
            found = self.lookup(name, home)
        if not name[-1].startswith(("#", "@")):
            self.note_use(found.name if found else ObjectName.of(name, home.database), use)
        if found is None and self.session.on_missing and not name[-1].startswith(("#", "@")):
            self.session.on_missing(ObjectName.of(name, home.database), use)
            found = self.lookup(name, home)
        if not isinstance(found, Table | Module):
            number, message = _MISSING.get(use, (208, "Invalid object name {}."))
            raise SqlError(number, message.format(show(".".join(name))))
        return found

    def note_use(self, name: ObjectName, use: Use) -> None:
        if self.session.on_use:
            self.session.on_use(name, use)

    def table(self, name: Name, use: Use) -> Table:
        found = self.find(name, use, self.home)
        if not isinstance(found, Table):
            raise SqlError(4708, f"{found.name} is not a table.")
        return found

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

    # Planning and running

    def context(self) -> Context:
        return new_context(self)

    def plan(self, statement: Statement, build: Callable[[Context], Plan]) -> Plan:
        """What `build` makes of a statement, which is kept until something that it saw changes."""
        cached = self.session.server.plans.get(statement)
        if cached is None or cached.surroundings != self._surroundings():
            context = self.context()
            try:
                plan = build(context)
            except SqlError:
                self.failed_to_compile = True
                raise
            cached = _Cached(self._surroundings(), plan, context.reads)
            self.session.server.plans[statement] = cached
        self.note_reads(cached.reads, statement.reads_uncommitted)
        found: Plan = cached.plan
        return found

    def _surroundings(self) -> tuple[object, ...]:
        session = self.session
        return (
            self.store.version,
            self.home,
            self.types.copy(),
            (session.id, self.depth) if session.temporaries else None,
            session.identity_insert,
            session.on_use,
            session.options["ANSI_NULLS"],
        )

    def note_reads(self, tables: Iterable[Table], uncommitted: bool = False) -> None:
        uncommitted |= self.options["ISOLATION"] == "READ UNCOMMITTED"
        for table in tables:
            if self.store.locks and not uncommitted:
                self.store.require_unlocked(table.name.key, self.session.journal)
            if table.assumed and not table.emptied and self.session.counts_reads:
                self.session.server.read_unemptied.add(table.name)

    def require_writable(self, is_temporary: bool = False) -> None:
        if self.session.server.read_only and not is_temporary:
            message = "the SQL would change a database that is open only for reading"
            raise UsageError(message, code="read-only")
        transactions.require_committable(self.session)

    def start_statement(self) -> None:
        self._moment = None
        self.failed_to_compile = False
        if stop := self.store.engine.stop:
            raise stop

    def filled(self, sql: str) -> str:
        """`sql` ready to run: its slots have their present values."""
        if stop := self.store.engine.stop:
            raise stop
        self.store.engine.host = self
        return fill(sql, self._slot)

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return self.store.engine.rows(self.filled(sql))

    def _slot(self, name: str) -> str:
        if name in self.values:
            return literal(self.values[name], self.types[name])
        if name in STATE:
            return literal(self._state(name), STATE[name])
        kind, _, detail = name.partition(" ")
        match kind:
            case "next":
                table_id, seed, step = map(int, detail.split())
                counter = self.store.counters.get(table_id) or Counter(seed)
                first = counter.current + step * counter.is_used
                return f"CAST({first} AS {'BIGINT' if abs(first) < 2**62 else 'HUGEINT'})"
            case "local" | "utc":
                return self._clock(kind == "utc", SqlType.parse(detail))
            case "rand":
                return literal(random.random(), types.FLOAT)
            case "database":
                return quote(to_units(self.session.database))
        return quote(self.options[name])

    def _state(self, name: str) -> Any:
        session = self.session
        if name.startswith("error_"):
            if not session.caught:
                return None
            error = session.caught[-1]
            return {
                "error_number": error.number,
                "error_severity": error.severity,
                "error_state": error.state,
                "error_message": to_units(error.reason),
                "error_procedure": error.procedure and to_units(error.procedure.split(".", 2)[-1]),
                "error_line": (error.line or 1) - (0 if error.procedure else self.first_line - 1),
            }[name]
        return {
            "@@rowcount": session.row_count,
            "rowcount_big": session.row_count,
            "@@error": session.error_number,
            "@@trancount": session.transaction_count,
            "xact_state": 0 if not session.journal else -1 if session.is_doomed else 1,
            "@@nestlevel": self.depth,
            "@@fetch_status": session.fetch_status,
            "@@procid": self.module.id if self.module else 0,
            "@@identity": session.identity,
            "scope_identity": self.scope_identity,
            "@@datefirst": int(session.options["DATEFIRST"]),
        }[name]

    def _clock(self, in_utc: bool, of: SqlType) -> str:
        """The time at which the statement first asked."""
        if self._moment is None:
            now = self.session.server.now or dt.datetime.now()
            self._moment = now if now.tzinfo else now.astimezone()
        moment = self._moment.astimezone(dt.UTC) if in_utc else self._moment
        if of.name == "datetime":
            thirds = round(moment.microsecond * 3 / 10_000)
            milliseconds = dt.timedelta(milliseconds=(thirds * 10 + 1) // 3)
            moment = moment.replace(microsecond=0) + milliseconds
        ticks, _ = stored_value(
            moment if of.name == "datetimeoffset" else moment.replace(tzinfo=None)
        )
        return literal(ticks, of)
