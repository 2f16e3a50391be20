"""A task as its kind reads it: with its configurations and property expressions applied."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

from .....connectors import read_text
from .....dataclass import dataclass
from .....errors import CompileError, Error, InputError, UnsupportedError, ValidationError, show
from ....dtsx.document import is_true, number
from ....dtsx.model import ExpressionLocation, Owner, Task
from ....resources.environment import Environment
from ....resources.files.file_system import Access
from ....variables.analysis import UnknownValueError
from ....variables.store import ConnectionManager, PropertyValue, Variables
from .description import FileUse


class SavedTask:
    """It gathers what stops the task from running without stopping its description.

    A property has the name that expressions use. `saved_as` is its name in the file, if another.
    """

    def __init__(
        self, variables: Variables, task: Task, has_replacement: Callable[[str], object]
    ) -> None:
        self.variables = variables
        self.package = variables.package
        self.task = task
        self.has_replacement = has_replacement  # asked of a path in the package
        self.refusals: list[Error] = []
        self.needed: list[PropertyValue] = []  # the values that a run of it depends on
        self.followed: set[tuple[Owner, str]] = set()  # the properties that were asked for
        self.owner: Owner = task
        self.saved: dict[str, str] = {}
        if task.data and not task.flow:
            self.saved = {c.name: c.text for c in task.data.children} | task.data.plain()

    def refuse(self, problem: str, hint: str | None = None) -> None:
        """Record why the task cannot be run, as words to follow its name."""
        self.refusals.append(UnsupportedError(problem, hint=hint))

    def reject(self, problem: str, code: str = "unsupported") -> None:
        """As `refuse`, for what SSIS too would reject."""
        self.refusals.append(ValidationError(problem, code=code))

    def turn_to(self, owner: Owner, saved: Mapping[str, str]) -> None:
        """Read the properties of a part of the task from now on."""
        self.owner, self.saved = owner, dict(saved)

    def elements(self, name: str) -> list[dict[str, str]]:
        """The attributes of each element of a name in the task's own settings."""
        children = self.task.data.children if self.task.data else ()
        return [child.plain() for child in children if child.name == name]

    def value(self, name: str, saved_as: str | None = None, default: str = "") -> PropertyValue:
        """A property that a run may not need."""
        self.followed.add((self.owner, name.lower()))
        saved = self.saved.get(saved_as or name, default)
        return self.variables.property_of(self.owner, name, saved)

    def need(self, value: PropertyValue) -> PropertyValue:
        """Record that every run depends on a value."""
        if value.is_computed:
            self.needed.append(value)
        return value

    def setting(self, name: str, saved_as: str | None = None, default: str = "") -> str:
        return self.need(self.value(name, saved_as, default)).text

    def flag(self, name: str, saved_as: str | None = None, default: bool = False) -> bool:
        return is_true(self.setting(name, saved_as, str(default)))

    def number(self, name: str, saved_as: str | None = None, default: int = 0) -> int:
        return number(self.setting(name, saved_as), default)

    def choice(self, name: str, saved_as: str | None, words: Mapping[int, str]) -> str:
        """One of `words`, of which the first is the default. An expression gives its number."""
        default = next(iter(words.values()))
        text = self.setting(name, saved_as).strip() or default
        by_text = {word.lower(): word for word in words.values()}
        by_text |= {str(code): word for code, word in words.items()}
        if found := by_text.get(text.rpartition("_")[2].lower()):
            return found
        self.refuse(f"its {name} is {show(text)}")
        return default

    def variable_name(self, name: str) -> str:
        """The full name of a variable that must exist."""
        try:
            return self.variables.find(name.strip(), self.task).name
        except InputError as error:
            if isinstance(error, UnknownValueError):
                self.need(PropertyValue("", "", error, is_computed=True))
            else:
                problem = f"its variable, {name or 'which has no name'}, does not exist"
                self.reject(problem, code="missing-variable")
            return name

    def known_variables(self, names: Iterable[str]) -> tuple[str, ...]:
        """Some variables that need not exist, by their full names if they do."""
        scopes, names = self.package.scopes, [name.strip() for name in names if name.strip()]
        found = (next((v.name for v in scopes.find(name, self.task)), name) for name in names)
        return tuple(dict.fromkeys(found))

    def variable(self, name: str) -> PropertyValue:
        """The value of a variable that every run needs."""
        return self.need(self.variables.named(self.variable_name(name), self.task))

    def connection(self, reference: str, role: str = "connection") -> ConnectionManager | None:
        """The connection manager of an id or a name. A task that names none is refused."""
        if not reference.strip():
            self.reject(f"it has no {role}", code="empty-setting")
            return None
        return self.variables.connection(reference.strip())

    def path_of(self, connection: ConnectionManager | None) -> PropertyValue:
        """The path that a file's connection manager holds."""
        path = connection.setting("ConnectionString") if connection else PropertyValue("", "")
        return self.need(path)

    def expression(self, setting: str) -> ExpressionLocation | None:
        """An expression that the task itself evaluates."""
        if location := self.package.saved.location(self.task, setting):
            analysis = self.variables.analyse(location)
            problem = analysis.problem(self.package.masker)
            if isinstance(problem, CompileError):
                self.refusals.append(problem)
            elif analysis.assigns and not analysis.target:
                self.reject(
                    f"it assigns to {analysis.assigns}, which does not exist", code="bad-assignment"
                )
            elif analysis.assigns and analysis.target and analysis.target.read_only:
                self.reject(
                    f"it assigns to {analysis.target.name}, which is read-only",
                    code="bad-assignment",
                )
        return location

    def shown(self, location: ExpressionLocation) -> str:
        return self.package.masker.source(
            location.text, secret=self.variables.analyse(location).is_secret
        )

    def assigned_by(self, *locations: ExpressionLocation | None) -> tuple[str, ...]:
        targets = (self.variables.analyse(location).target for location in locations if location)
        return tuple(dict.fromkeys(target.name for target in targets if target))


@dataclass(frozen=True)
class SourcedText:
    value: PropertyValue  # the text, or the path of its file
    uses: tuple[str, ...] = ()
    connections: tuple[ConnectionManager, ...] = ()  # of its file

    @classmethod
    def read(cls, saved: SavedTask, source: str, value: PropertyValue) -> SourcedText:
        """`value` is the text, or the name of the `source` that holds it."""
        saved.need(value)
        if source == "Variable":
            name = saved.variable_name(value.text)
            return cls(saved.variable(name), uses=(name,))
        if source == "FileConnection" and (file := saved.connection(value.text, "file")):
            return cls(saved.path_of(file), connections=(file,))
        return cls(value)

    @property
    def files(self) -> tuple[FileUse, ...]:
        return (FileUse(self.value, Access.READ),) if self.connections else ()

    @property
    def shown(self) -> str:
        return f"the text of {self.value.shown}" if self.connections else self.value.shown

    def text(self, environment: Environment) -> str:
        if not self.connections:
            return self.value.text
        return read_text(environment.path(self.value.text, Access.READ))
