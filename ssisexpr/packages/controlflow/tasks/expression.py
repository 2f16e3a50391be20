"""Expression Task: evaluates an expression, and usually assigns its value to a variable."""

from typing import Self

from ....dataclass import dataclass
from ....errors import ValidationError
from ...dtsx.model import ExpressionLocation
from .base.description import TaskDescription
from .base.kind import TaskEnvironment, TaskKind, TaskOutcome
from .base.saved import SavedTask


@dataclass(frozen=True)
class ExpressionTask(TaskKind):
    location: ExpressionLocation
    shown: str
    assigns: tuple[str, ...]

    @classmethod
    def read(cls, saved: SavedTask) -> Self:
        if (location := saved.expression("Expression")) is None:
            raise ValidationError("it has no expression")
        return cls(location, saved.shown(location), saved.assigned_by(location))

    def describe(self) -> TaskDescription:
        settings = {"expression": self.shown}
        return TaskDescription(settings, expressions=(self.location,), assigns=self.assigns)

    def start(self, environment: TaskEnvironment) -> TaskOutcome:
        environment.variables.evaluate(self.location)
        return TaskOutcome()
