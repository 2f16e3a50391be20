"""Expression Task: evaluates an expression, and usually assigns its value to a variable."""

from dataclasses import dataclass
from typing import Self

from ....errors import UnsupportedError
from ...dtsx.model import Site
from .base.description import TaskDescription
from .base.kind import TaskEnvironment, TaskKind, Work
from .base.saved import SavedTask


@dataclass(frozen=True)
class ExpressionTask(TaskKind):
    site: Site
    shown: str
    assigns: tuple[str, ...]

    @classmethod
    def read(cls, saved: SavedTask) -> Self:
        if (site := saved.expression("Expression")) is None:
            raise UnsupportedError("it has no expression")
        return cls(site, saved.shown(site), saved.assigned_by(site))

    def describe(self) -> TaskDescription:
        settings = {"expression": self.shown}
        return TaskDescription(settings, expressions=(self.site,), assigns=self.assigns)

    def start(self, environment: TaskEnvironment) -> Work:
        environment.variables.evaluate(self.site)
        return Work()
