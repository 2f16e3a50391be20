"""A container that goes through its children once: a sequence, an event handler or the package."""

from collections.abc import Iterator
from typing import Self

from ....dataclass import dataclass
from .base.description import TaskDescription
from .base.kind import ContainerKind, TaskEnvironment
from .base.saved import SavedTask


@dataclass(frozen=True)
class Sequence(ContainerKind):
    repeats = False

    @classmethod
    def read(cls, saved: SavedTask) -> Self:
        return cls()

    def describe(self) -> TaskDescription:
        return TaskDescription()

    def start(self, environment: TaskEnvironment) -> Iterator[None]:
        yield
