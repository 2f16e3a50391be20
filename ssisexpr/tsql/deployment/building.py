"""Running a schema's steps on a server that holds none of it, in an order that works."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import field, replace

from ...dataclass import dataclass
from ...errors import Error, ErrorLevel, InputError, SqlError, UnsupportedError
from ...sqltext.tokens import mentions
from ..problems import placing
from ..runtime import planning, scopes
from ..runtime.frame import Frame
from ..runtime.procedures import does_nothing
from ..schema import Key, ObjectName, Rule, Table, fold, key_of, type_key
from ..syntax import definitions as ddl
from ..syntax import statements as s
from .attempts import Attempts, declare, run_batch
from .lenient_reader import Unavailable
from .ordering import Order
from .repeats import has_constraints, key_made, signature, without_columns
from .steps import Step, digests_in, is_definition

_ABSENT = frozenset({218, 3701, 3728, 4902, 4924, 15151})
_PRESENT = frozenset({1779, 1781, 1902, 1913, 2714})


@dataclass(frozen=True)
class Origin:
    step: Step
    place: str
    signature: str


@dataclass
class Findings:
    notes: list[str] = field(default_factory=list)
    unavailable: dict[Key, str] = field(default_factory=dict)  # why each does not exist
    origins: dict[Key, Origin] = field(default_factory=dict)
    seeds: Counter[str] = field(default_factory=Counter)  # the statements that define nothing


class _ReturnError(Exception):
    pass


class Build:
    """It follows IF and BEGIN itself where they hold a definition, to look at each statement."""

    def __init__(self, attempts: Attempts) -> None:
        self.attempts, self.found = attempts, Findings()
        self._new = Findings()  # of the present attempt

    def run(self, steps: Sequence[Step]) -> None:
        for step in steps:
            if step.error:
                raise step.script.placed(step.error, step.line)
        order, failed = Order(steps), dict[Step, Error]()
        has_progressed = is_backwards = False
        try:
            while True:
                if (taken := order.take()) is None and failed and has_progressed:
                    # Going to and fro gets through a chain quickly, whichever way it points.
                    due = list(reversed(failed) if is_backwards else failed)
                    has_progressed, is_backwards = False, not is_backwards
                elif taken := taken or order.take(gives_up_waits=True):
                    due = [taken]
                elif not failed:
                    return
                else:
                    self.give_up(*(first := next(iter(failed.items()))))
                    due = [first[0]]
                for step in due:
                    if error := self._try(step):
                        failed[step] = error
                    else:
                        failed.pop(step, None)
                        order.finish(step)
                        has_progressed = True
        finally:
            self.attempts.close()

    def give_up(self, step: Step, error: Error) -> None:
        """No order works. This raises, or else sees to it that the step now passes."""
        raise step.script.placed(error, step.line)

    def _try(self, step: Step) -> Error | None:
        assert step.batch
        self._new = new = Findings()
        try:
            with self.attempts.attempt(step) as frame:
                for _ in range(step.batch.repeats):
                    scopes.leave(frame)
                    declare(frame, step.batch)
                    self._batch(step, frame)
        except Error as error:
            is_final = error.level is ErrorLevel.RUN or error.code == "schema-conflict"
            if is_final and not self.may_forgive(error):
                raise step.script.placed(error, step.line) from None
            return error
        self.found.notes += new.notes
        self.found.unavailable |= new.unavailable
        self.found.origins |= new.origins
        self.found.seeds.update(new.seeds)
        return None

    def may_forgive(self, error: Error) -> bool:
        return False

    def _batch(self, step: Step, frame: Frame) -> None:
        assert step.batch
        statements = step.batch.statements
        try:
            if any(map(_jumps_within, statements)):
                step.batch.statements = statements = (_as_one(statements),)
            self._walk(step, frame, statements)
        except _ReturnError:
            return

    def _walk(self, step: Step, frame: Frame, statements: Iterable[s.Statement]) -> None:
        for statement in statements:
            node = statement.action
            if frame.options["NOEXEC"] == "ON" and not isinstance(node, s.SetOptions):
                continue
            if isinstance(node, s.Return):
                raise _ReturnError
            if does_nothing(statement):
                continue
            if statement.labels or not _is_steered(statement):
                self.perform(step, frame, statement)
            elif isinstance(node, s.Block):
                self._walk(step, frame, node.statements)
            elif isinstance(node, s.If):
                holds = self.holds(frame, statement)
                taken, other = (node.then, node.otherwise)[:: 1 if holds else -1]
                self._walk(step, frame, [taken] if taken else [])
                for each in s.all_statements([other] if other else []):
                    if isinstance(each.action, ddl.CreateTable):
                        self._is_repeated(step, frame, each, is_guarded=True)

    def holds(self, frame: Frame, statement: s.Statement) -> bool:
        frame.start_statement()
        with placing(statement.line):
            return bool(planning.values(frame, statement)[0].value)

    def perform(self, step: Step, frame: Frame, statement: s.Statement) -> None:
        """Runs a statement that is not looked into."""
        if not is_definition(statement.action):
            self._new.seeds.update(digests_in(step, statement))
        try:
            for each in self._still_to_do(step, frame, statement):
                self._run(step, frame, each)
        except (SqlError, UnsupportedError) as error:
            if not self._can_do_without(step, frame, statement, error):
                raise

    def _note(self, step: Step, statement: s.Statement, text: str) -> None:
        self._new.notes.append(f"{step.script.place(statement.line)}: {text}")

    def _run(self, step: Step, frame: Frame, statement: s.Statement) -> None:
        assert step.batch
        node = statement.action
        made = key_made(frame, node)
        quotes = step.batch.has_quoted_names
        run_batch(frame, s.Batch((statement,), (), {}, statement.line, 1, quotes))
        if made:
            place = step.script.place(statement.line)
            self._new.origins[made] = Origin(step, place, signature(node))
        if isinstance(node, ddl.CreateModule) and mentions(node.text, r"AS\s+EXTERNAL\s+NAME"):
            what = f"the {node.kind.lower()} {'.'.join(node.name)}"
            self._note(step, statement, f"{what} is in a .NET assembly, so using it is refused")

    def _still_to_do(self, step: Step, frame: Frame, statement: s.Statement) -> list[s.Statement]:
        """The statement, less what is done already."""
        node, database = statement.action, frame.session.database
        done = ""
        match node:
            case Unavailable(verb, what, reason):
                if verb == "CREATE":
                    self._lacks(step, statement, what, reason)
                return []
            case ddl.Drop():
                drops = (replace(node, names=(name,)) for name in node.names)
                found = [replace(statement, action=each) for each in drops]
                return [each for each in found if self._must_drop(step, frame, each)]
            case ddl.CreateDatabase(name, collation, False) if key_of(name) in frame.definitions:
                if any(len(key) > 2 and key[0] == fold(name) for key in frame.definitions):
                    done = f"the database {name} exists"
                else:
                    return [replace(statement, action=replace(node, alters=True))] * bool(collation)
            case ddl.CreateSchema(name) if key_of(database, name) in frame.definitions:
                done = f"the schema {name} exists"
            case ddl.AddToTable(name, spec) if spec.columns:
                table = frame.lookup(name, frame.home)
                columns = (
                    c.name
                    for c in spec.columns
                    if isinstance(table, Table) and table.column(c.name)
                )
                if present := list(columns):
                    self._note(step, statement, f"the column {', '.join(present)} exists already")
                    rest = without_columns(spec, set(map(fold, present)))
                    return (
                        [replace(statement, action=replace(node, spec=rest))]
                        if rest.columns
                        else []
                    )
            case ddl.CreateTable() | ddl.CreateModule() if self._is_repeated(
                step, frame, statement
            ):
                return []
        if done:
            self._note(step, statement, f"{done} already")
        return [] if done else [statement]

    def _must_drop(self, step: Step, frame: Frame, statement: s.Statement) -> bool:
        node, database = statement.action, frame.session.database
        assert isinstance(node, ddl.Drop)
        [name] = node.names
        if node.kind == "DATABASE":  # other scripts may have filled it already
            return False
        if node.kind in ("SCHEMA", "TYPE"):
            full = ObjectName.of(name, database)
            key = type_key(full) if node.kind == "TYPE" else key_of(database, name[-1])
            found = frame.definitions.get(key)
        else:
            found = frame.lookup(name, frame.home)
        what = f"the {node.kind.lower()} {'.'.join(name)}"
        if not found and not node.if_exists:
            self._note(step, statement, f"{what} cannot be dropped, because it does not exist")
        origin = found and self.found.origins.get(found.name.key)
        if origin and origin.step.script is not step.script:
            self._note(step, statement, f"this drops {what}, which was created at {origin.place}")
        return found is not None

    def _is_repeated(
        self, step: Step, frame: Frame, statement: s.Statement, is_guarded: bool = False
    ) -> bool:
        """Whether an object is defined again in the same way. Another way is an error."""
        node = statement.action
        key = key_made(frame, node)
        first = key and (self._new.origins.get(key) or self.found.origins.get(key))
        if not (key and first and key in frame.definitions):
            return False
        verb = getattr(node, "verb", "CREATE")
        if verb == "ALTER" or (
            first.step.script is step.script and (is_guarded or verb != "CREATE")
        ):
            return False
        if first.signature != signature(node):
            message = f"{frame.definitions[key].name} is defined differently at {first.place}"
            hint = "leave one of the two out of the schema"
            raise InputError(message, code="schema-conflict", hint=hint)
        return True

    def _lacks(self, step: Step, statement: s.Statement, what: str, reason: str) -> None:
        self._note(step, statement, text := f"{what} is not created: {reason}")
        for key in step.sources[statement].contents.defines:
            self._new.unavailable[key] = f"{step.script.place(statement.line)}: {text}"

    def _can_do_without(
        self, step: Step, frame: Frame, statement: s.Statement, error: Error
    ) -> bool:
        node, number = statement.action, getattr(error, "number", 0)
        if (source := step.sources.get(statement)) is None:
            return (
                bool(step.contents.rows)
                and step.contents.rows.keys() <= self.found.unavailable.keys()
            )
        contents, reason = source.contents, getattr(error, "reason", error.message)
        if isinstance(node, ddl.DropFromTable) and number in _ABSENT:
            self._note(step, statement, f"there is nothing to drop: {reason}")
            return True
        if isinstance(node, ddl.SetVersioning) and not node.versioning and number in _ABSENT:
            return True
        if isinstance(node, ddl.AddToTable) and number in _PRESENT:
            return has_constraints(frame, node)
        missing = (self.found.unavailable.keys() | self._new.unavailable.keys()) & (
            contents.needs.keys() | contents.writes.keys()
        )
        if isinstance(node, ddl.CreateTable | ddl.CreateModule) and contents.defines:
            if missing or isinstance(error, UnsupportedError):
                kind, name = getattr(node, "kind", "TABLE").lower(), ".".join(node.name)
                self._lacks(step, statement, f"the {kind} {name}", reason)
                return True
        elif missing and contents.writes and contents.writes.keys() <= missing:
            return True
        elif isinstance(node, ddl.AddToTable) and missing & contents.parents.keys():
            rules = [each.rule for each in node.spec.constraints]
            if rules == [Rule.FOREIGN_KEY] and not node.spec.columns:
                self._note(step, statement, f"a foreign key is not created: {reason}")
                return True
        return False


def _is_steered(statement: s.Statement) -> bool:
    if not isinstance(statement.action, s.If | s.Block):
        return False
    inner = (each.action for each in s.all_statements([statement]))
    return any(
        is_definition(n) or isinstance(n, s.Return | s.Execute | s.ExecuteText) for n in inner
    )


def _jumps_within(statement: s.Statement) -> bool:
    """Whether it has a jump that only the interpreter can follow."""
    node = statement.action
    if isinstance(node, s.If | s.Block):
        return any(map(_jumps_within, s.inner_statements(node)))
    inner = s.all_statements(s.inner_statements(node))
    return isinstance(node, s.Label) or any(isinstance(e.action, s.Return | s.Label) for e in inner)


def _as_one(statements: s.Statements) -> s.Statement:
    """The label that no script can spell keeps it from being looked into."""
    if len(statements) == 1 and "" in statements[0].labels:
        return statements[0]
    labels = frozenset({""}).union(*(each.labels for each in statements))
    return s.Statement(s.Block(statements), statements[0].line, labels=labels)
