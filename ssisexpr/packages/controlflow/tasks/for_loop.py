"""For Loop: repeats its children while an expression holds."""

from collections.abc import Iterator, Mapping
from typing import Self

from ....dataclass import dataclass
from ....errors import ValidationError
from ...dtsx.model import ExpressionLocation
from .base.description import TaskDescription
from .base.kind import ContainerKind, TaskEnvironment
from .base.saved import SavedTask


@dataclass(frozen=True)
class ForLoop(ContainerKind):
    first: ExpressionLocation | None
    test: ExpressionLocation
    step: ExpressionLocation | None
    assigns: tuple[str, ...]
    settings: Mapping[str, str]

    @classmethod
    def read(cls, saved: SavedTask) -> Self:
        first, test, step = (saved.expression(f"{n}Expression") for n in ("Init", "Eval", "Assign"))
        if test is None:
            raise ValidationError("it has no EvalExpression")
        named = {"first": first, "while": test, "after each pass": step}
        settings = {name: saved.shown(location) for name, location in named.items() if location}
        return cls(first, test, step, saved.assigned_by(first, step), settings)

    def describe(self) -> TaskDescription:
        locations = tuple(filter(None, (self.first, self.test, self.step)))
        return TaskDescription(self.settings, expressions=locations, assigns=self.assigns)

    def start(self, environment: TaskEnvironment) -> Iterator[None]:
        variables = environment.variables
        if self.first:
            variables.evaluate(self.first)
        while variables.holds(self.test):
            yield
            if self.step:
                variables.evaluate(self.step)
