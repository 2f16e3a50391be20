"""Adding a data flow to the graph, by its components' descriptions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import field
from functools import partial

from ...dataclass import dataclass
from ...packages.dataflow.components.base.description import Origin, Read, Write
from ...packages.dataflow.plan import PlanNode
from ...packages.dtsx.flow_model import Column, Port
from ...packages.dtsx.model import Task
from ...packages.resources.datasets.database import DatabaseDataset, DatabaseTable, RowCommand
from ...packages.resources.datasets.dataset import Dataset
from .catalogue import SqlContext
from .graph import Place, Vertex, chosen_by
from .naming import query_of
from .relations import Columns, Either, Relation, Selected, Stored
from .scripts import fire_triggers, load_view, read_table
from .tracing import Tracer


@dataclass(frozen=True)
class Rows:
    """What a path carries."""

    values: Mapping[Column, Vertex] = field(default_factory=dict)
    chosen: Vertex | None = None


class FlowTracer:
    def __init__(self, tracer: Tracer, task: Task) -> None:
        self._tracer, self._task = tracer, task
        self.outputs: dict[Port, Rows] = {}
        for node in tracer.outline.nodes(task).values():
            self._add(node)

    def _add(self, node: PlanNode) -> None:
        assert self._task.flow
        component, described = node.component, node.description
        place = self._tracer.place(self._task, component.name)
        inputs = {
            port.id: self.outputs.get(fed[1], Rows())
            for port in node.inputs
            if (fed := self._task.flow.feeder(port.id))
        }
        arriving = list(inputs.values())
        origins = described.origins if node.kind else self._unreadable(node, place, arriving)
        made = {
            column: self._made(column, each, place, arriving) for column, each in origins.items()
        }
        conditions = [value for c in described.conditions for value in _values_of(c, arriving)]
        chosen = [each.chosen for each in arriving] + conditions
        for read in described.reads:
            chosen.append(self._read(node, read, place, made))
        rows = chosen_by(chosen)
        for output in component.outputs:
            values = dict(inputs.get(output.synchronous_with, Rows()).values)
            if not output.is_error:
                values |= {column: value for column, value in made.items() if column in values}
            for column in output.columns:
                how = "the failure of a row" if column.special else "NULL"
                values[column] = made.get(column) or Vertex(column.name, place, how)
            self.outputs[output] = Rows(values, rows)
        if described.write and not described.write.is_idle:
            self._write(node, described.write, place, arriving, rows)
        elif described.counts_rows:
            count = Vertex("", place, "the number of rows", conditions=[rows] if rows else [])
            self._tracer.assign(described.assigns, self._task, count)
        else:
            listed = [value for each in arriving for value in each.values.values()]
            gap = f'the code of "{place.component}" sets it'
            value = Vertex("", place, conditions=listed, gap=gap)
            self._tracer.assign(described.assigns, self._task, value)

    def _unreadable(
        self, node: PlanNode, place: Place, arriving: list[Rows]
    ) -> dict[Column, Origin]:
        """It may make or change its columns in any way."""
        self._tracer.graph.unread[place, f"a component that cannot be read: {node.blocker}"] = None
        component = node.component
        changed = {used.lineage for port in node.inputs for used in port.columns if used.writable}
        columns = [
            column for rows in arriving for column in rows.values if column.lineage in changed
        ]
        columns += [column for output in component.normal_outputs for column in output.columns]
        return dict.fromkeys(columns, Origin(how=f'"{component.name}"', is_known=False))

    def _made(self, column: Column, origin: Origin, place: Place, arriving: list[Rows]) -> Vertex:
        inputs = [value for each in origin.columns for value in _values_of(each, arriving)]
        inputs += self._tracer.variables(origin.variables, self._task)
        how = origin.how
        gap = "" if origin.is_known else f"{how} is not followed"
        return Vertex(column.name, place, how if origin.is_known else "", inputs, gap=gap)

    def _read(self, node: PlanNode, read: Read, place: Place, made: dict[Column, Vertex]) -> Vertex:
        """Have the dataset's columns fill the component's. The result chooses its rows."""
        tracer, dataset, origins = self._tracer, read.dataset, node.description.origins
        rows = Vertex("", place)
        if node.description.needs_replacement:
            return rows
        wanted = [
            (name, value)
            for column, value in made.items()
            if (name := origins[column].outside) in read.columns and name
        ]
        take = partial(_take_columns, wanted, read.keys, rows)
        if query := query_of(dataset):
            parameters = {
                f"?{at}": Vertex("", place, inputs=[tracer.variable(value.variable)])
                for at, (_, value) in enumerate(query.parameters)
                if value.variable
            }
            server = tracer.naming.server_of(dataset, self._task)
            tracer.send(place, server, query.sql, parameters, take)
            return rows
        if isinstance(dataset, DatabaseDataset) and (table := dataset.table):
            context = tracer.context(place, dataset.values[0])
            server = tracer.naming.server_of(dataset, self._task)
            tracer.jobs.append(lambda: take(read_table(context(), server, table)))
            return rows
        store = tracer.naming.store(dataset, self._task, read.name, is_read=True)
        tracer.graph.touch(place, "reads", store)
        relation: Relation = Stored(store)
        if isinstance(dataset, DatabaseDataset) and dataset.values[0].is_computed:
            gap = "its table is known only when the package runs"
            relation = Either(place, [relation], gap=gap)
        take(relation)
        return rows

    def _write(
        self, node: PlanNode, write: Write, place: Place, arriving: list[Rows], rows: Vertex | None
    ) -> None:
        tracer, dataset = self._tracer, write.dataset
        columns = [
            (each.name, value)
            for each in write.columns
            for value in _values_of(each.column, arriving)
        ]
        if isinstance(dataset, RowCommand):
            parameters = {
                f"?{at}": value.copied(name, place, rows)
                for at, (name, value) in enumerate(columns)
            }
            server = tracer.naming.server_of(dataset, self._task)
            tracer.send(place, server, dataset.sql, parameters)
        elif node.description.needs_replacement and type(dataset) is Dataset:
            tracer.graph.unread[place, "a script that takes rows"] = None
        elif not self._write_to_view(dataset, place, columns, rows):
            store = tracer.naming.store(dataset, self._task, node.component.name, is_read=False)
            store.is_filled = True
            if store.kind == "passing":
                store.columns = store.columns or [name for name, _ in columns]
            for name, value in columns:
                tracer.graph.write(place, store.column(name), value, rows)
            if isinstance(dataset, DatabaseTable) and dataset.loading.fires_triggers:
                server = tracer.naming.server_of(dataset, self._task)
                context = SqlContext(tracer.catalogue, place)
                tracer.jobs.append(partial(fire_triggers, context, server, store))

    def _write_to_view(
        self, dataset: Dataset, place: Place, columns: Columns, rows: Vertex | None
    ) -> bool:
        """Whether the dataset is a view that is known so far."""
        if not (isinstance(dataset, DatabaseDataset) and dataset.table):
            return False
        catalogue = self._tracer.catalogue
        server = self._tracer.naming.server_of(dataset, self._task)
        if not catalogue.modules("view", server, dataset.table):
            return False
        context, given = (
            SqlContext(catalogue, place),
            Selected(catalogue.graph, place, columns, rows),
        )
        self._tracer.jobs.append(partial(load_view, context, server, dataset.table, given))
        return True


def _values_of(column: Column, arriving: list[Rows]) -> list[Vertex]:
    """After a Multicast, one column can come in by several inputs."""
    return list(dict.fromkeys(rows.values[column] for rows in arriving if column in rows.values))


def _take_columns(wanted: Columns, keys: Sequence[str], rows: Vertex, relation: Relation) -> None:
    unnamed = [value for name, value in relation.columns() or () if not name]
    missing = {name for name, _ in wanted if relation.has(name) is False}
    for name, value in wanted:
        # The designer makes up a name for a column that has none.
        is_unnamed = name in missing and len(missing) == len(unnamed) == 1
        value.inputs.append(unnamed[0] if is_unnamed else relation.column(name))
    rows.add_conditions(relation.rows, *map(relation.column, keys))
