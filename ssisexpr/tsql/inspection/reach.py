"""Following expressions and changes into the objects that they reach."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import field, replace
from typing import Self

from ...dataclass import dataclass
from ...errors import Error, SqlError, UnsupportedError
from ..binder import system_views
from ..problems import placed, unsupported, within
from ..runtime.frame import Frame
from ..schema import Module, ObjectName, Table, Use, fold
from ..syntax import statements as s
from ..syntax import tree
from ..syntax.texts import parse_expression, parse_routine, parse_synonym
from . import builtins, changes
from .changes import Action, Formula
from .columns import Change, ColumnReads, Wanted, common_tables
from .compiler import Compiler
from .findings import Inspection

_MOST_VISITS = 4  # to one module, while definitions keep changing


@dataclass
class Reach(ABC):
    """It stands in one batch, module or formula, and shares its findings with those around it."""

    found: Inspection
    home: ObjectName
    catalogue: Frame | None = None  # without one, no object is looked into
    compiler: Compiler | None = None
    owner: str | None = None
    line: int = 1
    trigger: Module | None = None  # that this is the body of
    running: frozenset[int] = frozenset()  # the ids of the modules that it is within
    is_sure: bool = True  # that it is reached, if the text is run
    _seen: set[object] = field(default_factory=set)
    _visits: Counter[int] = field(default_factory=Counter)

    @abstractmethod
    def routine(self, module: Module, routine: s.Routine) -> None:
        """Goes through the body of the module in which it stands."""

    def _is_new(self, *what: object) -> bool:
        key = (self.compiler and self.compiler.changes, *what)
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new

    def refuse(self, *errors: Error) -> None:
        """What SQL Server too would refuse is left to fail when it runs."""
        for error in errors:
            refusal = placed(error, self.line, self.owner)
            is_known = any(each.message == refusal.message for each in self.found.refusals)
            if isinstance(refusal, UnsupportedError) and not is_known:
                self.found.refusals.append(refusal)

    @contextmanager
    def refusing(self) -> Iterator[None]:
        try:
            yield
        except (SqlError, UnsupportedError) as error:
            self.refuse(error)

    def inside(self, name: ObjectName, owner: str) -> Self:
        return replace(self, home=name._replace(name=""), owner=owner, line=1, trigger=None)

    # Names

    def _is_own(self, name: tree.Name) -> bool:
        """Whether it is a temporary table, a table variable or a table of a trigger."""
        return name[-1].startswith(("#", "@")) or self._is_changed_rows(name)

    def _is_changed_rows(self, name: tree.Name) -> bool:
        return bool(self.trigger) and not name[1:] and fold(name[0]) in ("inserted", "deleted")

    def resolve(self, name: tree.Name, use: Use) -> tuple[ObjectName, Table | Module | None]:
        """The full name behind any synonym, and its object."""
        home, frame = self.home, self.catalogue
        known = frame.lookup(name, home) if frame else None
        is_meant = use in (Use.CREATE, Use.DROP)
        if frame and isinstance(known, Module) and known.kind == "SYNONYM" and not is_meant:
            name, home = parse_synonym(known.text), known.name
            known = frame.lookup(name, home)
        if isinstance(known, Table | Module):
            return known.name, known
        return ObjectName.of(name, home.database), None

    def use(self, name: tree.Name, use: Use) -> Table | Module | None:
        if self._is_own(name):
            return None
        full_name, known = self.resolve(name, use)
        self.found.uses.append((full_name, use))
        if isinstance(known, Module) and use in (Use.READ, Use.CALL):
            self.follow(known)
        return known

    def follow(self, module: Module) -> None:
        is_code = module.kind in ("PROCEDURE", "VIEW", "FUNCTION", "TRIGGER")
        if not is_code or module.id in self.running or not self._is_new(module.id):
            return
        self._visits[module.id] += 1
        if self._visits[module.id] <= _MOST_VISITS:
            self.enter(module)

    def enter(self, module: Module) -> None:
        inner = self.inside(module.name, str(module.name))
        inner.running = self.running | {module.id}
        inner.trigger = module if module.kind == "TRIGGER" else None
        try:
            inner.routine(module, parse_routine(module.kind, module.text))
        except (SqlError, UnsupportedError) as error:
            inner.refuse(within(error, str(module.name)))

    # Expressions

    def expressions(self, node: tree.Node) -> None:
        """Reads, calls and functions. A common table is no table."""
        nodes, common = list(tree.walk(node)), common_tables(node)
        sources = {id(each.call) for each in nodes if isinstance(each, tree.FunctionSource)}
        for each in nodes:
            try:
                if isinstance(each, tree.TableSource):
                    if system_views.is_system_name(each.name):
                        system_views.find_view(ObjectName.of(each.name, self.home.database))
                    elif each.name[1:] or fold(each.name[0]) not in common:
                        self.use(each.name, Use.READ)
                elif isinstance(each, tree.NextValue):
                    self.use(each.sequence, Use.READ)
                elif not isinstance(each, tree.Call):
                    builtins.check(each)
                elif not builtins.is_built_in(each, id(each) in sources):
                    self.use(each.name, Use.CALL)
            except (SqlError, UnsupportedError) as error:
                self.refuse(error)
        for each in nodes:
            if isinstance(each, Change):
                with self.refusing():
                    self._change(each, node)

    def reads(self, node: tree.Node, wanted: Wanted = None, names: tuple[str, ...] = ()) -> None:
        for name, columns in ColumnReads(node, wanted, names).found if self.catalogue else ():
            with self.refusing():
                self.read_columns(name, columns)

    def read_columns(self, name: tree.Name, wanted: Wanted) -> None:
        """A computed column is evaluated only where it is read."""
        if self.trigger and self._is_changed_rows(name):
            name = self.trigger.table
        known = None if self._is_own(name) else self.resolve(name, Use.READ)[1]
        if known is None or not self._is_new(known.id, wanted):
            return
        if isinstance(known, Table):
            columns = [c for c in known.columns if wanted is None or fold(c.name) in wanted]
            refused = len(self.found.refusals)
            self.formulas(changes.computed(known, columns))
            for each in columns if len(self.found.refusals) == refused else ():
                if each.computed and each.type.name == "sql_variant":  # as it did not compile
                    self.refuse(unsupported(f"the formula of {each.name} in {known.label}"))
        elif known.kind in ("VIEW", "FUNCTION") and known.id not in self.running:
            inner = self.inside(known.name, str(known.name))
            inner.running = self.running | {known.id}
            with inner.refusing():
                if isinstance((routine := parse_routine(known.kind, known.text)).body, s.Data):
                    inner.reads(routine.body, wanted, routine.columns)

    def formulas(self, formulas: Iterable[Formula]) -> None:
        for table, label, text in formulas:
            if self._is_new(label):
                inner = self.inside(table.name, label)
                with inner.refusing():
                    inner.expressions(parse_expression(text))

    # Changes

    def _change(self, node: Change, statement: tree.Node) -> None:
        for output in (each for each in node.outputs if each.into):
            given = frozenset(map(fold, output.columns)) or None
            self.change(output.into, Action("INSERT", given), Use.INSERT)
        sources, common = getattr(node, "sources", ()), common_tables(statement)
        uses = (Use.INSERT,) if isinstance(node, s.Insert) else (Use.READ, Use.CHANGE)
        if isinstance(node, s.Delete) and not (node.sources or node.where or node.top):
            is_common = not node.target[1:] and fold(node.target[0]) in common
            uses = uses if is_common else (Use.EMPTY,)
        for action in changes.actions_of(node):
            if target := changes.target_of(node.target, sources, common, action):
                merges_in = isinstance(node, s.Merge) and action.verb == "INSERT"
                self.change(*target, *uses, *[Use.INSERT] * merges_in)

    def change(self, name: tree.Name, action: Action, *uses: Use) -> None:
        for use in uses:
            known = self.use(name, use)
        if known:
            self._changed(known, action)

    def _changed(self, target: Table | Module, action: Action) -> None:
        assert self.catalogue
        found = changes.triggers_of(self.catalogue, target, action, instead_of=True)
        replacing = [each for each in found if not self.trigger or each.id != self.trigger.id]
        if not self._is_new(target.id, action, bool(replacing)):
            return
        if isinstance(target, Module):
            self._through_view(target, None if replacing else action)
        else:
            self.formulas(changes.defaults_of(target, action))
        if replacing or isinstance(target, Module):
            for trigger in replacing:
                self.follow(trigger)
            return
        with self.refusing():
            self.formulas(changes.rules_of(target, action))
        for table, following in changes.followers_of(self.catalogue, target, action):
            self.found.uses.append((table.name, Use.CHANGE))
            self._changed(table, following)
        for trigger in changes.triggers_of(self.catalogue, target, action, instead_of=False):
            self.follow(trigger)

    def _through_view(self, view: Module, action: Action | None) -> None:
        self.follow(view)
        if view.kind != "VIEW" or action is None:
            return
        inner = self.inside(view.name, str(view.name))
        with inner.refusing():
            routine = parse_routine(view.kind, view.text)
            data = routine.body
            assert isinstance(data, s.Data)
            assert isinstance(data.body, tree.Query)
            if base := changes.base_of(data.body, routine.columns, common_tables(data), action):
                inner.change(*base, Use.CHANGE)
