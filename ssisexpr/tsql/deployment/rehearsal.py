"""Finding what scripts do on an empty server, and then running only what concerns new objects."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import field

from ...dataclass import dataclass
from ...errors import Error, LimitError, ResourceError, UnsupportedError
from ...options import Option
from ...timers import after
from ..inspection.findings import Inspection
from ..inspection.statements import Inspector
from ..runtime.frame import Frame
from ..runtime.state import ServerState
from ..schema import Definition, Key, ObjectName, Rule, Table, Use, fold
from ..storage.interrupts import interruptible
from ..storage.records import SCHEMA_RECORD
from ..storage.store import DatabaseStore, close_store
from ..syntax import definitions as ddl
from ..syntax import statements as s
from .attempts import Attempts
from .building import Build
from .record import Record, label
from .steps import Step, digests_in, is_definition


def lasting(store: DatabaseStore) -> dict[Key, Definition]:
    found = store.definitions.items()
    return {key: each for key, each in found if key != SCHEMA_RECORD and not each.temporary}


@dataclass
class _Effect:
    """What a statement did in the rehearsal, or would do."""

    step: Step
    defined: set[Key] = field(default_factory=set)
    changed: set[Key] = field(default_factory=set)
    is_unforeseen: bool = False  # on another server it may define, drop or change other things
    has_failed: bool = False


class Rehearsal(Build):
    """A statement about rows may fail here, for want of the kept rows or of a file."""

    def __init__(self, attempts: Attempts) -> None:
        super().__init__(attempts)
        self.effects: dict[s.Statement, _Effect] = {}
        self.conditions: dict[s.Statement, bool] = {}
        self._failing: dict[Step, s.Statement] = {}
        self._forgiven: set[s.Statement] = set()

    def holds(self, frame: Frame, statement: s.Statement) -> bool:
        self.conditions[statement] = super().holds(frame, statement)
        return self.conditions[statement]

    def perform(self, step: Step, frame: Frame, statement: s.Statement) -> None:
        effect = self.effects[statement] = _foreseen(step, frame, statement)
        if statement in self._forgiven:
            effect.has_failed = True
            self._new.seeds.update(digests_in(step, statement))
            return
        self._failing[step] = statement
        with self.attempts.watching() as (defined, changed):
            super().perform(step, frame, statement)
        del self._failing[step]
        effect.defined |= defined
        if not is_definition(statement.action):
            effect.changed |= changed

    def may_forgive(self, error: Error) -> bool:
        return not isinstance(error, LimitError | ResourceError) and error.code != "schema-conflict"

    def give_up(self, step: Step, error: Error) -> None:
        statement = self._failing.pop(step, None)
        if statement is None or is_definition(statement.action):
            return super().give_up(step, error)
        self._forgiven.add(statement)
        return None


def _foreseen(step: Step, frame: Frame, statement: s.Statement) -> _Effect:
    node = statement.action
    if is_definition(node):
        return _Effect(step, is_unforeseen=not step.is_pinned or bool(_written(step, statement)))
    inspector = Inspector(found := Inspection(), frame.home, frame)
    inspector.routine(None, s.Routine((), s.Batch((statement,), (), {}, statement.line)))
    changing = [Use.INSERT, Use.EMPTY, Use.CHANGE]
    inner = [each.action for each in s.all_statements([statement])]
    if any(isinstance(each, s.Reseed) for each in inner):
        changing.append(Use.ALTER)
    defines = any(use in (Use.CREATE, Use.ALTER, Use.DROP) for _, use in found.uses)
    return _Effect(
        step,
        changed={name.key for name, use in found.uses if use in changing},
        is_unforeseen=found.is_dynamic
        or found.sends_mail
        or defines
        or any(map(is_definition, inner)),
    )


def _written(step: Step, statement: s.Statement) -> set[Key]:
    source = step.sources.get(statement)
    return set((source or step).contents.writes)


class Replay(Build):
    """Runs what concerns only new objects. An IF around a definition goes as it was rehearsed."""

    def __init__(self, attempts: Attempts, rehearsal: Rehearsal, kept: set[Key]) -> None:
        super().__init__(attempts)
        self._rehearsal, self._kept = rehearsal, kept
        self._passed_over: set[s.Statement] = set()
        self.unfilled: list[str] = []  # notes on the new tables that lack a statement's rows

    def holds(self, frame: Frame, statement: s.Statement) -> bool:
        return self._rehearsal.conditions[statement]

    def perform(self, step: Step, frame: Frame, statement: s.Statement) -> None:
        if (effect := self._rehearsal.effects.get(statement)) is None:
            return
        touched = effect.defined | effect.changed
        if touched & self._kept:
            self._passed_over.add(statement)
            if _adds_index(frame, statement):
                super().perform(step, frame, statement)
            elif new := [key for key in effect.changed - self._kept if key in frame.definitions]:
                names = ", ".join(sorted(str(frame.definitions[key].name) for key in new))
                self.unfilled.append(
                    f"{step.script.place(statement.line)}: this also changes a table kept from an "
                    f"earlier run, so it is not run for the new {names}"
                )
            return
        if not touched and (effect.is_unforeseen or effect.has_failed):
            return
        source = step.sources.get(statement)
        if (
            source
            and self._fills(frame, effect)
            and not source.follows.isdisjoint(self._passed_over)
        ):
            raise UnsupportedError(
                "this fills a new table from the outcome of a statement that is not run again, "
                "since an earlier run kept its table",
                code="schema-changed",
                hint="look the value up in that table instead",
            )
        with self.attempts.watching() as (defined, changed):
            super().perform(step, frame, statement)
        if harmed := (defined | changed) & self._kept:
            raise UnsupportedError(
                f"this would change {'.'.join(min(harmed))}, which an earlier run kept",
                code="schema-changed",
                hint=f"move the statement to {Option('init')}",
            )

    def _fills(self, frame: Frame, effect: _Effect) -> bool:
        tables = (frame.definitions.get(key) for key in effect.changed)
        return any(table and not table.temporary for table in tables)


def _adds_index(frame: Frame, statement: s.Statement) -> bool:
    """Whether it makes an index that is missing and that refuses no row."""
    node = statement.action
    if not isinstance(node, ddl.AddToTable) or node.alters_table:
        return False
    table, [index] = frame.lookup(node.table, frame.home), node.spec.constraints
    if not isinstance(table, Table) or index.rule is not Rule.INDEX or index.clustered:
        return False
    is_new = all(fold(each.name) != fold(index.name) for each in table.constraints)
    return is_new and all(map(table.column, index.columns))


def rehearse(
    server: ServerState, steps: Sequence[Step], record: Record, seconds: float | None
) -> tuple[Rehearsal, dict[Key, Definition]]:
    """The scripts may use a kept object that they do not define, so that one is lent to them."""
    store, kept = DatabaseStore(None), server.store.definitions
    store.number_after(server.store)
    defined = {key for step in steps for key in step.contents.defines}
    lent: set[Key] = set()

    def lend(name: ObjectName, use: Use) -> None:
        key = name.key
        if (
            key in kept
            and key not in defined
            and label(key) not in record.shapes
            and use is not Use.DROP
        ):
            with store.atomic():
                for each in (key[:1], key[:2], key):
                    if each not in store.definitions:
                        lent.add(each)
                        _copy(store, each, kept[each])

    try:
        empty = ServerState(store, server.modules, server.best_fit, server.now)
        rehearsal = Rehearsal(Attempts(empty, store.begin_provisional(), None, lend))
        reason = LimitError(
            "the schema took longer to load than the run's time limit", code="timeout"
        )
        deadline = (
            after(seconds, lambda: store.engine.interrupt(reason)) if seconds else nullcontext()
        )
        with deadline, interruptible(store):
            rehearsal.run(steps)
        for effect in rehearsal.effects.values():
            effect.defined -= lent
        found = lasting(store).items()
        return rehearsal, {k: each for k, each in found if k not in lent or each != kept[k]}
    finally:
        close_store(store)


def _copy(store: DatabaseStore, key: Key, definition: Definition) -> None:
    if isinstance(definition, Table):
        store.create(definition, None)
    else:
        store.define(key, definition, None)
