"""One graph for many packages."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable

from ...packages.controlflow.child_packages import member_called
from ...packages.controlflow.tasks.base.description import TaskDescription
from ...packages.dtsx.flow_model import Port
from ...packages.dtsx.model import Task
from ..outline import Outline
from .catalogue import Catalogue
from .flows import FlowTracer, Rows
from .graph import Graph, Value
from .tracing import Tracer


class GraphBuilder:
    def __init__(self) -> None:
        self._catalogue = Catalogue()
        self.graph = self._catalogue.graph
        self._jobs: list[Callable[[], None]] = []
        self._parameters: dict[str, dict[str, Value]] = {}  # by the package's file
        self._passed: defaultdict[str, list[tuple[str, Value]]] = defaultdict(list)

    def add(self, outline: Outline) -> dict[Port, Rows]:
        """Add all that is not disabled. The result is what each output of its flows carries."""
        tracer = Tracer(self._catalogue, outline, self._jobs)
        carried: dict[Port, Rows] = {}
        project = outline.package.project
        for task, step in outline.running.items():
            described = step.description
            self._learn_tables(tracer, task, described)
            if described.plan:
                carried |= FlowTracer(tracer, task).outputs
            else:
                tracer.task(task, described)
            if (call := described.call) and (member := member_called(project, call.name.text)):
                passed = self._passed[project.label(member)]
                for parameter, name in call.parameters.items():
                    passed += [(parameter, value) for value in tracer.variables([name], task)]
        self._parameters[outline.package.file] = tracer.parameters()
        tracer.compute_variables()
        return carried

    def _learn_tables(self, tracer: Tracer, task: Task, described: TaskDescription) -> None:
        for table in described.saved_tables:
            if table.is_whole and not table.name[-1].startswith("#"):
                server = tracer.naming.server(table.connection, task)
                store = self._catalogue.table(server, tuple(map(tracer.mask, table.name)))
                if not store.declared:
                    known = {name.casefold(): name for name in store.columns or ()}
                    added = (tracer.mask(n) for n in table.columns if n.casefold() not in known)
                    store.columns = [*known.values(), *added]

    def finish(self) -> Graph:
        for child, passed in self._passed.items():
            for name, value in passed:
                if parameter := self._parameters.get(child, {}).get(name):
                    parameter.inputs.append(value)
        for job in self._jobs:
            job()
        self.graph.finish()
        return self.graph
