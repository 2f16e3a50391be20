"""A Python replacement for a script, a program, a transfer or any other task."""

from collections.abc import Mapping
from typing import Self

from ....dataclass import dataclass
from ....errors import UsageError
from ....options import Option
from ...scripting.context import ReplacementContext
from ...scripting.replacements import call
from ...scripting.saved_script import SavedScript
from .base.description import ScriptCode, TaskDescription
from .base.kind import TaskEnvironment, TaskKind, TaskOutcome
from .base.saved import SavedTask

# The settings that say most of a script, of Execute Process and of FTP, with their saved names
_SHOWN = {
    "language": ("ScriptLanguage", "Language"),
    "program": ("Executable", None),
    "arguments": ("Arguments", None),
    "working folder": ("WorkingDirectory", None),
    "operation": ("Operation", "TaskOperationType"),
    "local path": ("LocalPath", "TaskLocalPath"),
    "remote path": ("RemotePath", "TaskRemotePath"),
}
_PATH_VARIABLES = {"TaskIsLocalPathVar": "TaskLocalPath", "TaskIsRemotePathVar": "TaskRemotePath"}


@dataclass(frozen=True)
class PythonReplacement(TaskKind):
    settings: Mapping[str, str]
    uses: tuple[str, ...]
    assigns: tuple[str, ...]
    code: ScriptCode | None

    @classmethod
    def read(cls, saved: SavedTask) -> Self:
        own = saved.saved.get
        shown = {word: saved.value(*names).shown for word, names in _SHOWN.items()}
        uses = [*own("ReadOnlyVariables", "").split(","), own("StandardInputVariable", "")]
        uses += [own(path, "") for flag, path in _PATH_VARIABLES.items() if own(flag) == "True"]
        return cls(
            {word: text for word, text in shown.items() if text},
            saved.known_variables(uses),
            possible_assignments(saved),
            _code(saved),
        )

    def describe(self) -> TaskDescription:
        return TaskDescription(
            self.settings,
            uses=self.uses,
            assigns=self.assigns,
            code=self.code,
            needs_replacement=True,
        )

    def start(self, environment: TaskEnvironment) -> TaskOutcome:
        task = environment.task
        if (function := environment.find_replacement(task.place)) is None:
            raise UsageError(
                f"it needs a Python replacement in {Option('scripts')}", code="not-supplied"
            )
        call(function, ReplacementContext(task.name, task.place, environment))
        return TaskOutcome()


def possible_assignments(saved: SavedTask) -> tuple[str, ...]:
    """The variables that a task may set, where its own kind cannot say."""
    names = [saved.saved.get(f"Standard{stream}Variable", "") for stream in ("Output", "Error")]
    for element in saved.task.data.walk() if saved.task.data else ():
        settings = element.plain()
        names += settings.get("ReadWriteVariables", "").split(",")
        if (
            element.name == "ResultBinding"
            or settings.get("ParameterDirection", "Input") != "Input"
        ):
            names.append(settings.get("DtsVariableName", ""))
    return saved.known_variables(names)


def _code(saved: SavedTask) -> ScriptCode | None:
    data = saved.task.data
    if data is None or data.name != "ScriptProject":
        return None
    script = SavedScript.of_task(data, "")
    return ScriptCode(script.language, saved.package.masker.text(script.main_source))
