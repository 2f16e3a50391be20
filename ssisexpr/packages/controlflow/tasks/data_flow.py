"""Data Flow Task: streams rows from its sources to its destinations."""

from collections.abc import Iterator
from typing import Self

from ....dataclass import dataclass
from ...dataflow.plan import Plan, plan_flow
from ...dataflow.streaming import stream
from ...dtsx.flow_model import Port
from ...resources.datasets.database import DatabaseDataset, DatabaseQuery
from ...resources.datasets.dataset import Dataset
from .base.description import SavedTable, TaskDescription
from .base.kind import TaskEnvironment, TaskKind, TaskOutcome
from .base.saved import SavedTask


@dataclass(frozen=True)
class DataFlow(TaskKind):
    plan: Plan
    assigns: tuple[str, ...]

    @classmethod
    def read(cls, saved: SavedTask) -> Self:
        plan = plan_flow(saved.variables, saved.task, saved.has_replacement)
        names = (name for node in plan.nodes for name in node.description.assigns)
        return cls(plan, saved.known_variables(names))

    def describe(self) -> TaskDescription:
        plan = self.plan
        connections = {d.connection.name: d.connection for d in plan.datasets if d.connection}
        return TaskDescription(
            connections=tuple(connections.values()),
            reads=tuple(read.dataset for read in plan.reads),
            writes=tuple(write.dataset for write in plan.writes),
            saved_tables=tuple(self._saved_tables()),
            plan=plan,
            assigns=self.assigns,
        )

    def _saved_tables(self) -> Iterator[SavedTable]:
        for node in self.plan.nodes:
            component, write = node.component, node.description.write
            if write and node.inputs:
                yield from _as_saved(write.dataset, node.inputs[0])
            for read in node.description.reads:
                dataset = read.dataset
                if read.role == "source":
                    yield from _as_saved(dataset, component.normal_outputs[0])
                elif isinstance(dataset, DatabaseDataset) and dataset.connection:
                    yield SavedTable(
                        dataset.connection, dataset.table, read.columns, False, _sql(dataset)
                    )

    def start(self, environment: TaskEnvironment) -> TaskOutcome:
        plan = self.plan
        plan.refuse()
        written = stream(plan, environment).written
        return TaskOutcome(written if plan.writes else None)


def _as_saved(dataset: Dataset, port: Port) -> Iterator[SavedTable]:
    """A query that is not of one whole table has no name."""
    columns = {column.name: column.type for column in port.externals.values() if column.type}
    if isinstance(dataset, DatabaseDataset) and dataset.connection and columns:
        yield SavedTable(
            dataset.connection, dataset.table, columns, bool(dataset.table), _sql(dataset)
        )


def _sql(dataset: Dataset) -> str:
    return dataset.sql.text if isinstance(dataset, DatabaseQuery) else ""
