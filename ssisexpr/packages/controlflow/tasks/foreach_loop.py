"""Foreach Loop: repeats its children for each item, whose columns it copies to variables."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Self

from ....connectors.names import counted
from ....dataclass import dataclass
from ....errors import InputError, ValidationError
from .base.description import TaskDescription
from .base.kind import ContainerKind, TaskEnvironment
from .base.saved import SavedTask
from .enumerators import ENUMERATORS, EnumeratorKind


@dataclass(frozen=True)
class ForeachLoop(ContainerKind):
    enumerator: EnumeratorKind | None  # None for one that we lack
    mappings: tuple[tuple[int, str], ...]  # a column of each item, and its variable

    @classmethod
    def read(cls, saved: SavedTask) -> Self:
        if (found := saved.task.enumerator) is None:
            raise ValidationError("it has no enumerator")
        mappings = tuple((at, saved.variable_name(name)) for at, name in found.mappings if name)
        if found.data is None:
            saved.reject("it has no enumerator")
            return cls(None, mappings)
        if (kind := ENUMERATORS.get(found.data.name)) is None:
            saved.refuse(f"its enumerator, {found.data.name}, is not supported")
            return cls(None, mappings)
        settings = {k: v for each in found.data.walk() for k, v in each.plain().items()}
        saved.turn_to(found, settings)
        return cls(kind.read(saved, found.data), mappings)

    def describe(self) -> TaskDescription:
        described = self.enumerator.describe() if self.enumerator else TaskDescription()
        settings = {**described.settings}
        if self.mappings:
            settings["sets"] = ", ".join(f"{name} to column {at}" for at, name in self.mappings)
        assigns = tuple(name for _, name in self.mappings)
        return replace(described, settings=settings, assigns=assigns)

    def start(self, environment: TaskEnvironment) -> Iterator[None]:
        assert self.enumerator
        variables = environment.variables
        targets = [(at, variables.find(name, environment.task)) for at, name in self.mappings]
        for item in self.enumerator.items(environment):
            for at, variable in targets:
                if at >= len(item):
                    has = counted(len(item), "column")
                    message = f"{variable.name} is mapped to column {at}, but an item has {has}"
                    raise InputError(message, code="variable-mapping")
                variables.write(variable, item[at] if at >= 0 else item)
            yield
