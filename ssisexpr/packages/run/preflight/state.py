"""What the preflight can know of a task's values before anything has run."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import field, replace

from ....dataclass import dataclass
from ....errors import CompileError, Error
from ...controlflow.tasks.step import read_step
from ...dtsx.model import DeclaredVariable, Task
from ...resources.databases.connection_strings import DATABASE_KINDS
from ...variables.analysis import NO_VALUE
from ...variables.store import PropertyValue, Variables
from ...variables.system import SET_BY_EVENT

HasReplacement = Callable[[str], object]


@dataclass
class PreflightState:
    """One package's variables, and which of them the tasks so far may have changed."""

    variables: Variables
    prefix: str = ""  # of its tasks' paths, for a child package
    caller: PreflightState | None = None
    called_by: Task | None = None
    changed: set[DeclaredVariable] = field(default_factory=set)
    is_open: bool = False  # whether anything may have changed
    has_called_replacement: bool = False
    _expected: set[Task] = field(default_factory=set)

    def is_settled(self, value: PropertyValue) -> bool:
        """Whether it will be the same when its task's turn comes."""
        if not value.is_computed:
            return True
        is_pending = any(why in (SET_BY_EVENT, NO_VALUE) for why in value.unknown.values())
        return not (self.is_open or is_pending or value.rests_on & self.changed)

    def is_changed_in_caller(self, name: str) -> bool:
        caller, task = self.caller, self.called_by
        if caller is None or task is None:
            return False
        value = caller.variables.named(name, task)
        return bool(value.problem and not value.unknown) or not caller.is_settled(value)

    def note_changes(
        self, task: Task, assigns: Iterable[str], has_replacement: HasReplacement
    ) -> None:
        """A Python replacement may set any variable."""
        scopes = self.variables.package.scopes
        self.changed.update(found for name in assigns for found in scopes.find(name, task))
        components = task.flow.components if task.flow else ()
        places = (task.place, *(f"{task.place}/{component.name}" for component in components))
        if task.parent and any(map(has_replacement, places)):
            self.is_open = self.has_called_replacement = True

    def expect_new_connection_strings(self) -> None:
        """A script may set any of them, so from here on each counts as computed."""
        self.is_open = True
        for saved in self.variables.package.saved.connections:
            manager = self.variables.connection(saved.id, saved.name)
            if manager.kind not in DATABASE_KINDS:
                text = manager.setting("ConnectionString").text
                self.variables.configure(saved, "ConnectionString", text)

    def expect_changes(self, top: Task, has_replacement: HasReplacement) -> None:
        """Count all that a container and its tasks may change."""
        for task in top.walk():
            if task not in self._expected:
                self._expected.add(task)
                self.note_changes(
                    task, read_step(self.variables, task).description.assigns, has_replacement
                )


@dataclass(frozen=True)
class PreflightTask:
    state: PreflightState
    task: Task
    place: str

    def of_component(self, name: str) -> PreflightTask:
        return replace(self, place=f"{self.place}/{name}")

    def problem_of(self, value: PropertyValue) -> Error | None:
        """Why a value will not be had. An expression that fails is left to fail its task."""
        if value.problem is None:
            return None
        cause = self.state.variables.cause_of(value.problem, self.task)
        if isinstance(cause, CompileError) or cause.code == "unknown-variable":
            return cause
        changed = {variable.name for variable in self.state.changed}
        is_pending = self.state.is_open or any(
            why in (SET_BY_EVENT, NO_VALUE) or name in changed
            for name, why in value.unknown.items()
        )
        return cause if cause.code == "unknown-value" and not is_pending else None
