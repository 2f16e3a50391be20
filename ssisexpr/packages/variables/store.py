"""The variables of one run, and the properties that expressions compute from them."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, MutableMapping
from dataclasses import field, replace
from typing import Any

from ...dataclass import dataclass
from ...errors import Error, EvaluationError, InputError, UnsupportedError
from ...options import Option
from ..dtsx.model import Connection, DeclaredVariable, ExpressionLocation, Owner, Task
from .analysis import NO_PROJECT, NO_VALUE, Analysis, UnknownValueError, VariableValue, masked
from .loaded_package import LoadedPackage
from .values import as_property_text, stored_in

_CONNECTION_PARTS = ("servername", "initialcatalog", "username", "password", "excelfilepath")


@dataclass(frozen=True)
class PropertyValue:
    """A property's or a variable's value. One that is not to be had fails only when it is used."""

    value: Any  # the saved one, where there is a `problem`
    shown: str  # with its secrets masked
    problem: Error | None = None
    unknown: Mapping[str, str] = field(default_factory=dict)  # a variable's name: why
    rests_on: frozenset[DeclaredVariable] = (
        frozenset()
    )  # the variables whose saved values it is made of
    is_computed: bool = False
    variable: DeclaredVariable | None = None  # the one that a setting names, if this is its value

    @property
    def text(self) -> str:
        return "" if self.value is None else str(self.value)

    @property
    def is_masked(self) -> bool:
        return self.shown != self.text


@dataclass(frozen=True)
class ConnectionManager:
    """A connection, with its property expressions applied."""

    name: str
    saved: Connection | None  # None for a project's, where its file is missing
    computed: Mapping[str, PropertyValue]  # by the property's name, in lower case

    @property
    def kind(self) -> str:
        """OLEDB, FLATFILE, EXCEL, ADO.NET and so on."""
        return self.saved.kind.partition(":")[0].upper() if self.saved else ""

    def setting(self, name: str) -> PropertyValue:
        return self.computed.get(name.lower(), PropertyValue("", ""))


class RemoteObject(ABC):
    """What a script has stored in an Object variable."""

    type_name: str

    def __repr__(self) -> str:
        return f"<{self.type_name}>"

    @abstractmethod
    def content(self) -> Any:
        """A value, a list of values or a table, as it is now. For any other it is this itself."""


class Variables:
    """Each starts with the value that the package was loaded with."""

    def __init__(
        self, package: LoadedPackage, caller: TaskVariables | None = None, *, traces: bool = False
    ) -> None:
        self.package = package
        self.traces = traces  # whether a value rests even on the variables that were given a value
        self.caller = caller  # what the task that runs a child package sees
        self.used: set[DeclaredVariable] = set()  # those whose saved values a run has read
        self._analyser = package.analyser.fork(traces=traces)
        self._objects: dict[DeclaredVariable, Any] = {}
        self._rewritten: dict[tuple[ExpressionLocation, str], ExpressionLocation] = {}
        self._changes: list[tuple[DeclaredVariable, Any]] = []  # that raise an event
        self._plain: dict[str, tuple[int, PropertyValue]] = {}
        self._configured: dict[Owner, dict[str, str]] = {}  # by lower-case property

    def find(self, name: str, task: Task) -> DeclaredVariable:
        """The variable that a task names, or gives the id of."""
        scopes = self.package.scopes
        by_id = (found for found in scopes.visible(task) if name.upper() in _ids(found))
        if variable := next(iter(scopes.find(name, task)), None) or next(by_id, None):
            return variable
        if not scopes.has_project and name.startswith(("$Project::", "{")):
            error = UnknownValueError(name, NO_PROJECT)
            raise (
                error
                if name[0] == "$"
                else error.amended(hint="put Project.params beside the package")
            )
        raise InputError(f"there is no variable {name}", code="unknown-variable")

    def get(self, variable: DeclaredVariable) -> Any:
        """A variable's value now. An Object that holds nothing is None."""
        if not isinstance(held := self.held(variable), RemoteObject):
            return held
        if (content := held.content()) is held:
            message = f"{variable.name} holds an object that only a script can read: {held!r}"
            raise UnsupportedError(message)
        return content

    def held(self, variable: DeclaredVariable) -> Any:
        """As `get`, but what a script has stored stays where it is."""
        if variable in self._objects:
            return self._objects[variable]
        value = self._analyser.value_of(variable)
        return self.use(_of_variable(value)) if value else None

    def is_masked(self, variable: DeclaredVariable) -> bool:
        """Whether its value now is a secret, or holds one."""
        value = self._analyser.value_of(variable)
        return value is not None and value.held.value is not None and _of_variable(value).is_masked

    def assign(self, variable: DeclaredVariable, value: Any) -> None:
        """Store a value, converted as a cast converts it. Only an Object takes any value."""
        if variable.type is None:
            self._objects[variable] = value
            return
        stored = stored_in(value, variable)
        if variable.raises_event and stored.value != self.get(variable):
            self._changes.append((variable, stored.value))
        self._analyser.assign(variable, stored)

    def write(self, variable: DeclaredVariable, value: Any) -> None:
        """Assign as a task does, which cannot change a read-only variable."""
        if variable.read_only:
            raise InputError(f"{variable.name} is read-only", code="read-only-variable")
        self.assign(variable, value)

    def take_changes(self) -> list[tuple[DeclaredVariable, Any]]:
        """The new values, since this was last asked, of the variables with RaiseChangedEvent."""
        changes, self._changes = self._changes, []
        return changes

    def leave_unknown(self, variable: DeclaredVariable, why: Mapping[str, str]) -> None:
        self._analyser.leave_unknown(variable, why)

    def set_system(self, task: Task, values: Mapping[str, Any]) -> None:
        """Set System variables that a task sees, by their bare names."""
        for name, value in values.items():
            self.assign(self.find(f"System::{name}", task), value)

    def share_project_connections(self, caller: Variables) -> None:
        """Take what the caller's configurations have set in the connections that both have."""
        theirs = {connection.xml: connection for connection in caller.package.saved.connections}
        for connection in self.package.saved.connections:
            if settings := connection.xml in theirs and caller._configured.get(
                theirs[connection.xml]
            ):
                self._configured[connection] = dict(settings)

    def configure(self, owner: Owner, name: str, text: str) -> None:
        """Replace a property's saved value. An expression on it still comes first."""
        settings, name = self._configured.setdefault(owner, {}), name.lower()
        if name == "connectionstring":
            for part in _CONNECTION_PARTS:
                settings.pop(part, None)
        settings[name] = text
        self.package.masker.learn(text)

    def move_clock(self) -> None:
        """Have GETDATE() read again, as it is at the start of each task."""
        self._analyser.forget_values()

    def evaluate(self, location: ExpressionLocation) -> Any:
        """The value of an expression now. If it is an assignment, that is made."""
        self.move_clock()
        analysis = self.analyse(location)
        if error := analysis.problem(self.package.masker) or self._failure(analysis):
            raise error
        assert analysis.value
        if analysis.assigns and analysis.target:
            self.assign(analysis.target, analysis.value.held.value)
        return analysis.value.held.value

    def outcome(self, location: ExpressionLocation) -> PropertyValue:
        """What an expression rests on, and why it cannot be evaluated, if it cannot."""
        analysis = self.analyse(location)
        problem = analysis.problem(self.package.masker)
        return PropertyValue(None, "", problem, analysis.unknown, analysis.rests_on, True)

    def cause_of(self, error: Error, task: Task) -> Error:
        """Where a value is missing because a variable's expression fails, that failure."""
        if not isinstance(error, UnknownValueError) or error.why != NO_VALUE:
            return error
        found = self.package.scopes.find(str(error.subject), task)
        if not (location := self.package.saved.location(found[0]) if found else None):
            return error
        analysis = self.analyse(location)
        return analysis.problem(self.package.masker) or self._failure(analysis) or error

    def _failure(self, analysis: Analysis) -> Error | None:
        """Why an expression gave no value. Only here is it known that its strings are secret."""
        if isinstance(failure := analysis.failure, EvaluationError):
            failure = failure.amended(place=analysis.location.place)
        return failure and masked(failure, self.package.masker, secret=analysis.is_secret)

    def holds(self, location: ExpressionLocation) -> bool:
        """Whether a condition is true now."""
        if not isinstance(value := self.evaluate(location), bool):
            found = "NULL" if value is None else "no Boolean"
            raise InputError(f"the condition of {location.place} is {found}", code="not-boolean")
        return value

    def analyse(self, location: ExpressionLocation, text: str | None = None) -> Analysis:
        """An expression under the variables' present values. `text` replaces its own."""
        if text is not None:
            location = self._rewritten.setdefault(
                (location, text), replace(location, text=text, stored=text)
            )
        return self._analyser.analyse(location)

    def property_of(self, owner: Owner, name: str, saved: str) -> PropertyValue:
        """A property as text: what its expression gives, if it has one, or else `saved`."""
        masker = self.package.masker
        if (location := self.package.saved.property_location(owner, name)) is None:
            if (configured := self._configured.get(owner, {}).get(name.lower())) is not None:
                return PropertyValue(configured, masker.text(configured), is_computed=True)
            return self._as_saved(saved)
        analysis = self.analyse(location)
        value, problem = analysis.value, analysis.problem(masker)
        if failure := self._failure(analysis):
            message = f"{location.place} has no value: {failure.message}"
            hint = f"give the variables that it reads with {Option('variables')}"
            problem = InputError(message, code=failure.code, hint=hint)
        text = as_property_text(value.held, self._analyser.locale_of(location)) if value else saved
        shown = str(value.shown) if value and value.is_masked else masker.text(text)
        return PropertyValue(text, shown, problem, analysis.unknown, analysis.rests_on, True)

    def _as_saved(self, text: str) -> PropertyValue:
        """A loop reads the same settings on each pass. They are masked anew as secrets are met."""
        masker = self.package.masker
        secrets, value = self._plain.get(text, (-1, None))
        if value is None or secrets != masker.count:
            masker.learn(text)  # a message may quote a part of it
            value = PropertyValue(text, masker.text(text))
            self._plain[text] = masker.count, value
        return value

    def named(self, name: str, task: Task) -> PropertyValue:
        """The value of the variable that a setting names."""
        try:
            if value := self._analyser.value_of(variable := self.find(name, task)):
                return replace(_of_variable(value), variable=variable)
            problem: Error = InputError(f"{name} is an Object", code="variable-type")
        except InputError as error:
            problem = error
        return PropertyValue("", "", problem, is_computed=True)

    def connection(self, reference: str, name: str = "") -> ConnectionManager:
        """The connection manager of an id or a name. `name` is tried next, and names a lost one."""
        package = self.package.saved
        saved = package.connection(reference) or package.connection(name)
        if saved is None:
            return ConnectionManager(name or reference, None, {})
        names = [
            *saved.settings,
            *(location.setting for location in package.property_locations(saved)),
        ]
        rewritten = (
            _CONNECTION_PARTS if package.property_location(saved, "ConnectionString") else ()
        )
        names += (name for name in self._configured.get(saved, ()) if name not in rewritten)
        names = list({name.lower(): name for name in reversed(names)}.values())
        values = {n.lower(): self.property_of(saved, n, saved.settings.get(n, "")) for n in names}
        return ConnectionManager(saved.name, saved, values)

    def use(self, value: PropertyValue) -> Any:
        """A value that the run depends on."""
        if value.problem:
            raise value.problem
        self.used |= value.rests_on
        return value.value

    def all_values(self, *, shown: bool = False) -> dict[str, Any]:
        """As `snapshot`, of every scope. Where variables share a name, the outermost has it."""
        found: dict[str, Any] = {}
        scopes = (task for task in self.package.saved.tasks if task.variables)
        for task in sorted(scopes, key=lambda task: -len(task.path)):
            own = self.snapshot(task, shown=shown)
            found |= {name: own[name] for name in task.variables if name in own}
        return {name: found[name] for name in sorted(found) if not name.startswith("System::")}

    def snapshot(self, task: Task, *, shown: bool = False) -> dict[str, Any]:
        """The values of the variables that a task sees, less system variables and unknown ones.

        If they are to be `shown`, secrets are masked and an Object is only named.
        """
        found: dict[str, Any] = {}
        for variable in (each for scope in task.outwards() for each in scope.variables.values()):
            if (value := self._analyser.value_of(variable)) is None:
                held = self._objects.get(variable)
                if isinstance(held, RemoteObject):
                    held = repr(held) if shown else held.content()
                elif shown and held is not None:
                    held = f"<{type(held).__name__}>"
                found.setdefault(variable.name, held)
            elif not value.unknown:
                found.setdefault(variable.name, value.shown if shown else value.held.value)
        return found


class TaskVariables(MutableMapping[str, Any]):
    """The variables that one task sees, by name, for Python replacements."""

    def __init__(self, variables: Variables, task: Task) -> None:
        self._variables, self._task = variables, task

    def owner_of(self, name: str) -> tuple[Variables, Task]:
        """Who sees a name. One that the package lacks is sought in the package that called it."""
        if self._variables.package.scopes.find(name, self._task):
            return self._variables, self._task
        if self._variables.caller is None:
            raise KeyError(name)
        return self._variables.caller.owner_of(name)

    def __getitem__(self, name: str) -> Any:
        variables, task = self.owner_of(name)
        return variables.get(variables.find(name, task))

    def __setitem__(self, name: str, value: Any) -> None:
        variables, task = self.owner_of(name)
        variables.write(variables.find(name, task), value)

    def __delitem__(self, name: str) -> None:
        raise TypeError("a package's variable cannot be deleted")

    def __iter__(self) -> Iterator[str]:
        return iter(self._variables.snapshot(self._task))

    def __len__(self) -> int:
        return len(self._variables.snapshot(self._task))


def _ids(variable: DeclaredVariable) -> tuple[str, ...]:
    """A source's mapping inverts the bits of the second group of a package parameter's id."""
    groups = variable.id.split("-")
    if variable.name.startswith("$Package::") and re.fullmatch("[0-9A-F]{4}", "".join(groups[1:2])):
        groups[1] = f"{int(groups[1], 16) ^ 0xFFFF:04X}"
    return (variable.id, "-".join(groups)) if variable.id else ()


def _of_variable(value: VariableValue) -> PropertyValue:
    problem = None
    for name, why in value.unknown.items():
        problem = UnknownValueError(name, why)
    shown = str(value.shown)
    return PropertyValue(value.held.value, shown, problem, value.unknown, value.rests_on, True)
