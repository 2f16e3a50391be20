"""The values that pass between a package and the packages that it calls."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import field
from typing import NamedTuple

from ...dataclass import dataclass
from ..outline import reachable
from .graph import Vertex


class Parameter(NamedTuple):
    value: Vertex
    text: str | None  # None if it may be another when the package runs


@dataclass(frozen=True)
class ChildCall:
    task: str
    child: str | None  # its file, if that is among the project's
    is_computed: bool  # whether it may call any other package of the project
    parameters: Mapping[str, Parameter]  # by the child's names
    variables: Mapping[str, Vertex]  # all that the task sees, with and without their namespaces


@dataclass
class Boundary:
    """What one package takes from its callers, and gives to them and to its children."""

    project: str
    calls: list[ChildCall] = field(default_factory=list)
    parameters: dict[str, Parameter] = field(default_factory=dict)  # its own, by their bare names
    # By the name of a caller's variable: the value that is read from it, or assigned to it
    taken: dict[str, Vertex] = field(default_factory=dict)
    assigned: defaultdict[str, list[Vertex]] = field(default_factory=lambda: defaultdict(list))


class PackageCalls:
    def __init__(self, boundaries: Mapping[str, Boundary]) -> None:
        """`boundaries` are by the packages' files."""
        self._boundaries = boundaries
        # By a package's file: each call of it, with its caller's file; and each child that it calls
        self.callers = defaultdict[str, list[tuple[str, ChildCall]]](list)
        self.children = defaultdict[str, list[tuple[str, ChildCall]]](list)
        for file, boundary in boundaries.items():
            for call in boundary.calls:
                for child in self._possible_children(file, call):
                    self.callers[child].append((file, call))
                    self.children[file].append((child, call))

    def _possible_children(self, caller: str, call: ChildCall) -> list[str]:
        if not call.is_computed:
            return [call.child] if call.child else []
        project = self._boundaries[caller].project
        others = (file for file, each in self._boundaries.items() if each.project == project)
        return [file for file in others if file != caller]

    def link(self) -> set[Vertex]:
        """Join each child to its callers. The result has the parameters whose values may differ
        from their saved ones."""
        varying = set()
        for file, boundary in self._boundaries.items():
            for _, call in self.callers[file]:
                for name, passed in call.parameters.items():
                    if own := boundary.parameters.get(name):
                        own.value.inputs.append(passed.value)
                        if passed.text is None or passed.text != own.text:
                            varying.add(own.value)
            for name, value in boundary.taken.items():
                value.inputs += self._variables_called(name, file)
                if not value.inputs:
                    value.gap = (
                        f"{name} comes from a calling package, "
                        "and none of these packages supplies it"
                    )
            for name, values in boundary.assigned.items():
                for variable in self._variables_called(name, file):
                    variable.inputs += values
        return varying

    def _variables_called(self, name: str, child: str) -> Iterator[Vertex]:
        """Those of the nearest callers that have one."""

        def further(file: str) -> list[str]:
            return [caller for caller, call in self.callers[file] if name not in call.variables]

        calls = (call for file in reachable([child], further) for _, call in self.callers[file])
        return iter(dict.fromkeys(c.variables[name] for c in calls if name in c.variables))
