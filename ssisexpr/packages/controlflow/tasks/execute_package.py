"""Execute Package Task: runs a child package, which starts afresh each time."""

from typing import Self

from ....dataclass import dataclass
from ...variables.store import ConnectionManager
from .base.description import PackageCall, TaskDescription
from .base.kind import TaskEnvironment, TaskKind, TaskOutcome
from .base.saved import SavedTask


@dataclass(frozen=True)
class ExecutePackage(TaskKind):
    call: PackageCall
    connection: ConnectionManager | None

    @classmethod
    def read(cls, saved: SavedTask) -> Self:
        name, connection = saved.value("PackageName"), None
        reference = saved.value("Connection")
        if in_project := saved.flag("UseProjectReference"):
            if not saved.need(name).is_computed and not name.text.strip():
                saved.reject("it names no package", code="empty-setting")
        else:
            connection = saved.connection(saved.need(reference).text)
            # A package that is kept on a server is looked for by its name in the project.
            in_project = bool(connection and connection.saved and connection.kind != "FILE")
            name = saved.need(name) if in_project else saved.path_of(connection)
        parameters = {}
        bindings = saved.task.data.all("ParameterAssignment") if saved.task.data else []
        for binding in bindings:
            texts = {child.name: child.text.strip() for child in binding.children}
            variable = saved.variable_name(texts.get("BindedVariableOrParameterName", ""))
            parameters[texts.get("ParameterName", "")] = variable
        return cls(PackageCall(name, in_project, parameters), None if in_project else connection)

    def describe(self) -> TaskDescription:
        settings = {"package": self.call.name.shown}
        settings |= {f"parameter {name}": given for name, given in self.call.parameters.items()}
        return TaskDescription(
            settings,
            connections=(self.connection,) if self.connection else (),
            call=self.call,
            uses=tuple(self.call.parameters.values()),
        )

    def start(self, environment: TaskEnvironment) -> TaskOutcome:
        environment.call_package(self.call)
        return TaskOutcome()
