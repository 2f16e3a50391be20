"""A data flow's components as JSON values."""

from __future__ import annotations

from collections import defaultdict

from ...packages.dataflow.components.base.description import Description, Origin
from ...packages.dataflow.plan import Node
from ...packages.dtsx.flow_model import Column, Component, Flow, Port
from ...packages.dtsx.model import Task
from ...packages.dtsx.pipeline import DISPOSITIONS
from ...packages.resources.datasets.dataset import Dataset, File
from ..lineage.naming import query_of
from ..outline import Outline, components_in_order, kind_of_component
from .records import Record, expressions_of, filled, problems_of, raw_settings

_FAILURES = {"on error": "errorRowDisposition", "on truncation": "truncationRowDisposition"}
_STAMPS = ("Metadata", "VSTA", "Vsa", "UserComponent")  # how the names of such properties start


def component_records(outline: Outline, task: Task) -> dict[Component, Record]:
    assert task.flow
    nodes = outline.nodes(task)
    return {
        component: _record(outline, task.flow, component, nodes.get(component))
        for component in components_in_order(task.flow)
    }


def _record(outline: Outline, flow: Flow, component: Component, node: Node | None) -> Record:
    package, described = outline.package, node.description if node else Description()
    datasets = [read.dataset for read in described.reads]
    datasets += [described.write.dataset] if described.write else []
    settings = {k: v for dataset in datasets for k, v in _where(outline, dataset).items()}
    settings |= described.settings
    is_foreign = described.needs_function or any(type(each) is Dataset for each in datasets)
    if is_foreign or not (node and node.kind):
        settings |= raw_settings(outline, component, _saved_properties(component))
    settings |= _dispositions(flow, component)
    unjoined = [output.name for output in component.normal_outputs if not flow.is_joined(output)]
    record = {
        "name": component.name,
        "kind": kind_of_component(component),
        "inputs": _inputs(flow, component, described),
        "settings": settings,
        "sql": next((each.shown_query for each in datasets if not each.table), ""),
        "code": described.code.strip(),
        "expressions": expressions_of(package, component),
        "columns": _columns(component, described),
        "mappings": [
            {"name": each.name, "type": str(each.type), "from": each.column.name}
            for each in (described.write.columns if described.write else ())
        ],
        "unconnected": sorted(unjoined) if not described.copies_rows else None,
        "problems": problems_of(node.refusals) if node else ["no path leads to it from a source"],
    }
    return filled(record)


def _saved_properties(component: Component) -> dict[str, str]:
    groups = (group for group in component.xml.children if group.tag == "properties")
    found = (each for group in groups for each in group.children if not each.is_sensitive)
    saved = {each.attributes.get("name", ""): each.text for each in found}
    return {name: text for name, text in saved.items() if not name.startswith(_STAMPS)}


def _where(outline: Outline, dataset: Dataset) -> dict[str, str]:
    connection = dataset.connection and outline.connection_name(dataset.connection.name)
    file = dataset.path.shown if isinstance(dataset, File) and dataset.shown_file else ""
    settings = filled({"connection": connection, "file": file, "table": dataset.shown_table})
    query = query_of(dataset)
    parameters = dict(query.parameters) if query else {}
    for value in dataset.values:
        if value.variable and not any(value is each for each in parameters.values()):
            settings["named by" if dataset.table or file else "SQL from"] = value.variable.name
    for marker, value in parameters.items():
        name = value.variable.name if value.variable else "(missing)"
        settings[f"parameter {marker.removeprefix('Parameter').removesuffix(':Input')}"] = name
    return settings


def _inputs(flow: Flow, component: Component, described: Description) -> list[Record]:
    """An output or an input is named only where its component has others."""
    ports = component.inputs
    if not set(ports) <= set(described.ordered):
        ports = tuple(sorted(ports, key=lambda port: port.name))
    fed = [(port, feeder) for port in ports if (feeder := flow.feeder(port.id))]
    return [
        filled(
            {
                "component": before.name,
                "output": (output.is_error or len(before.normal_outputs) > 1) and output.name,
                "input": port in described.ordered and port.name,
            }
        )
        for port, (before, output) in fed
    ]


def _columns(component: Component, described: Description) -> list[Record]:
    """Those that it makes or changes. A source's error output only repeats them."""
    repeated = {each for output in component.outputs if output.is_error for each in output.columns}
    origins = described.origins.items()
    return [
        _column(c, origin, bool(described.formulas)) for c, origin in origins if c not in repeated
    ]


def _column(column: Column, origin: Origin, is_formula: bool) -> Record:
    record = {
        "name": column.name,
        "type": column.type and str(column.type),
        "from": [origin.outside] if origin.outside else [each.name for each in origin.columns],
        "expression" if is_formula else "how": origin.how,
    }
    return filled(record)


def _dispositions(flow: Flow, component: Component) -> dict[str, str]:
    """The commonest stands for all, and the others name their columns."""
    ports: list[Port] = [*component.inputs, *component.normal_outputs]
    settings = {}
    for words, attribute in _FAILURES.items():
        names = defaultdict(list)
        for part in (each for port in ports for each in (port, *port.columns)):
            if fate := DISPOSITIONS.get(part.xml.attributes.get(attribute, "")):
                made = flow.columns.get(part.lineage, part) if isinstance(part, Column) else part
                names[fate].append(part.name or made.name)
        if fates := sorted(names, key=lambda fate: (-len(names[fate]), fate)):
            others = (f"{fate} for {', '.join(sorted(names[fate]))}" for fate in fates[1:])
            settings[words] = "; ".join([fates[0], *others])
    return settings
