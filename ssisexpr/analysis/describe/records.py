"""A package as JSON values. What is empty is left out, and nothing has an id."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ...connectors.names import numbering_repeats
from ...packages.dataflow.components.base.description import Description
from ...packages.dataflow.plan import PlanNode
from ...packages.dtsx.flow_model import Column, Component, Flow, Port
from ...packages.dtsx.flow_reader import DISPOSITIONS
from ...packages.dtsx.model import (
    Connection,
    Constraint,
    DeclaredVariable,
    ExpressionLocation,
    Owner,
    Task,
)
from ...packages.resources.datasets.dataset import Dataset, File
from ...packages.variables.loaded_package import LoadedPackage
from ...packages.variables.masking import MASK
from ..display import (
    Record,
    map_texts,
    shown_expression,
    shown_setting,
    unescaped,
    without_application_name,
    without_secrets,
)
from ..lineage.naming import query_of
from ..outline import GUID, Outline, kind_of_component
from ..scan import STEADY_ID

_NAMES = ("name", "kind", "place", "task", "component")  # kept even if they are empty
_IGNORED_SETTINGS = {"DTSID", "refId", "ConnectRetryCount", "ConnectRetryInterval"}
_CONFIGURATIONS = {
    0: "a variable of the calling package",
    1: "an XML file",
    2: "an environment variable",
    3: "a registry key",
    7: "a table",
}
_FAILURES = {"on error": "errorRowDisposition", "on truncation": "truncationRowDisposition"}
_UNREACHED = "no path leads to it from a source"
_STAMPS = ("Metadata", "VSTA", "Vsa", "UserComponent")  # how the names of such properties start
_LONGEST_RAW_SETTING = 20_000  # a longer one is compiled code or the like


def filled(record: Record) -> Record:
    return {key: value for key, value in record.items() if value or key in _NAMES}


def published(value: Any, package: LoadedPackage) -> Any:
    """Records as they are handed over: without the known secrets, and with `{id}` for each id."""
    return map_texts(lambda text: text.replace(STEADY_ID, "{id}"), without_secrets(value, package))


def expression_text(package: LoadedPackage, location: ExpressionLocation) -> str:
    return shown_expression(package, location).strip()


def expressions_of(package: LoadedPackage, owner: Owner) -> dict[str, str]:
    """Its property expressions."""
    locations = sorted(package.saved.property_locations(owner), key=lambda each: each.setting)
    return {location.setting: expression_text(package, location) for location in locations}


def raw_settings(outline: Outline, owner: Owner, saved: Mapping[str, str]) -> dict[str, str]:
    """The settings of a kind that has no description, under their saved names."""
    package, settings = outline.package, {}
    for name, text in sorted(saved.items()):
        if package.saved.property_location(owner, name):
            text = outline.variables.property_of(owner, name, text).shown
        if connection := GUID.fullmatch(text) and package.saved.connection(text):
            text = connection.name
        if text.strip() and len(text) < _LONGEST_RAW_SETTING and not GUID.fullmatch(text):
            settings[name] = shown_setting(package, name, text.strip())
    return settings


def variable_record(package: LoadedPackage, variable: DeclaredVariable) -> Record:
    record: Record = {"name": variable.name, "type": str(variable.type or "Object")}
    location = package.saved.location(variable)
    if location and variable not in package.analyser.given:
        record["expression"] = expression_text(package, location)
    elif (value := package.analyser.value_of(variable)) and not value.unknown:
        record["value"] = value.shown if isinstance(value.shown, int) else str(value.shown)
    elif variable.sensitive:
        record["value"] = MASK
    return record


def variable_records(package: LoadedPackage, variables: Iterable[DeclaredVariable]) -> list[Record]:
    return [variable_record(package, each) for each in sorted(variables, key=lambda v: v.name)]


def connection_record(outline: Outline, connection: Connection) -> Record:
    package, settings = outline.package, {}
    computed = outline.variables.connection(connection.id or connection.name)
    for name in sorted(connection.settings.keys() - _IGNORED_SETTINGS):
        text = without_application_name(computed.setting(name).shown).strip()
        if text and not GUID.fullmatch(text):
            settings[name] = shown_setting(package, name, unescaped(text))
    record = {
        "name": connection.name,
        "kind": connection.kind.partition(":")[0],
        "settings": settings,
        "expressions": expressions_of(package, connection),
        "columns": list(map(_file_column, connection.columns)),
    }
    return filled(record)


def _file_column(saved: Mapping[str, str]) -> Record:
    width = saved.get("ColumnWidth", "0")
    end = unescaped(saved.get("ColumnDelimiter", ""))
    name = saved.get("ObjectName", "")
    return filled({"name": name, "end": end, "width": width != "0" and width})


def configuration_records(package: LoadedPackage) -> list[Record]:
    if not package.saved.is_configured:
        return []
    return [
        {
            "name": each.name,
            "kind": _CONFIGURATIONS.get(each.type, "what an environment variable names"),
            "source": package.masker.text(each.source),
            "sets": each.target,
        }
        for each in package.saved.configurations
    ]


def task_record(outline: Outline, task: Task, into: Iterable[Constraint]) -> Record:
    """`into` are the constraints that lead to it."""
    package, step = outline.package, outline.steps[task]
    described = step.description
    settings = {**described.settings, **step.controls.settings}
    if task.parent is None:
        settings["locale"] = str(task.locale)
    if described.needs_replacement and not described.settings and task.data:
        saved = numbering_repeats((c.name, c.text) for c in task.data.children if not c.attributes)
        settings |= raw_settings(outline, task, saved | task.data.plain())
    if "connection" in settings:
        settings["connection"] = outline.connection_name(settings["connection"])
    statements = [each.sql.shown.strip() for each in described.statements if not each.is_in_file]
    after = sorted((_constraint_record(package, link) for link in into), key=str)
    of_loop = expressions_of(package, task.enumerator) if task.enumerator else {}
    needs_all = all(link.needs_all for link in into)
    # These already show what they assign.
    is_explained = described.statements or described.expressions or task.flow or task.enumerator
    record = {
        "name": task.name,
        "kind": step.title,
        "place": task.place,
        "depth": len(task.path),
        "description": _own_description(task, package),
        "disabled": task not in outline.running,
        "after": after,
        "needs": len(after) > 1 and ("all" if needs_all else "any"),
        "settings": settings,
        "reads_variables": list(described.uses) if described.needs_replacement else None,
        "sets_variables": list(described.assigns) if not is_explained else None,
        "sql": "\n".join(statements),
        "code": described.code and described.code.source.strip(),
        "expressions": expressions_of(package, task) | of_loop,
        "variables": variable_records(package, _own_variables(task)),
        "problems": [error.message for error in step.refusals],
    }
    return filled(record)


def _own_variables(task: Task) -> list[DeclaredVariable]:
    """Each handler saves System::Propagate, which matters only if it is false."""
    return [
        variable
        for name, variable in task.variables.items()
        if not name.startswith("$Package::")
        and (name, variable.saved) != ("System::Propagate", "-1")
    ]


def _own_description(task: Task, package: LoadedPackage) -> str:
    """The designer starts each task off with the name of its kind."""
    text = task.settings.get("Description", "").strip()
    is_stock = len(text.split()) <= 4 and text.endswith(("Task", "Container"))
    return "" if is_stock or text == task.name else package.masker.text(text)


def _constraint_record(package: LoadedPackage, link: Constraint) -> Record:
    location = package.saved.location(link)
    record = {
        "task": link.before.name if link.before else "(missing)",
        "outcome": link.test != "expression" and link.outcome,
        "expression": location and expression_text(package, location),
        "either": link.test == "either",
    }
    return filled(record)


def component_record(
    outline: Outline, flow: Flow, component: Component, node: PlanNode | None
) -> Record:
    package, described = outline.package, node.description if node else Description()
    datasets = [read.dataset for read in described.reads]
    written = described.write.columns if described.write else ()
    if described.write:
        datasets.append(described.write.dataset)
    settings: dict[str, str] = {}
    for dataset in datasets:
        settings |= _dataset_settings(outline, dataset)
    settings |= described.settings
    is_third_party = described.needs_replacement or any(type(each) is Dataset for each in datasets)
    if is_third_party or not (node and node.kind):
        settings |= raw_settings(outline, component, _saved_properties(component))
    settings |= _dispositions(flow, component)
    unjoined = [output.name for output in component.normal_outputs if not flow.is_joined(output)]
    record = {
        "name": component.name,
        "kind": kind_of_component(component),
        "inputs": list(_inputs(flow, component, described)),
        "settings": settings,
        "sql": next((each.shown_query for each in datasets if not each.table), ""),
        "code": described.code.strip(),
        "expressions": expressions_of(package, component),
        "columns": list(_columns(component, described)),
        "mappings": [{"name": c.name, "type": str(c.type), "from": c.column.name} for c in written],
        "unconnected": sorted(unjoined) if not described.copies_rows else None,
        "problems": [error.message for error in node.refusals] if node else [_UNREACHED],
    }
    return filled(record)


def _saved_properties(component: Component) -> dict[str, str]:
    groups = (group for group in component.xml.children if group.tag == "properties")
    found = (each for group in groups for each in group.children if not each.is_sensitive)
    saved = {each.attributes.get("name", ""): each.text for each in found}
    return {name: text for name, text in saved.items() if not name.startswith(_STAMPS)}


def _dataset_settings(outline: Outline, dataset: Dataset) -> dict[str, str]:
    connection = dataset.connection and outline.connection_name(dataset.connection.name)
    file = dataset.path.shown if isinstance(dataset, File) and dataset.shown_file else ""
    settings = filled({"connection": connection, "file": file, "table": dataset.shown_table})
    query = query_of(dataset)
    parameters = query.parameters if query else ()
    for value in dataset.values:
        if value.variable and not any(value is each for _, each in parameters):
            settings["named by" if dataset.table or file else "SQL from"] = value.variable.name
    return settings | numbering_repeats(
        (
            f"parameter {marker.removeprefix('Parameter').removesuffix(':Input')}",
            value.variable.name if value.variable else "(missing)",
        )
        for marker, value in parameters
    )


def _inputs(flow: Flow, component: Component, described: Description) -> Iterator[Record]:
    """An output or an input is named only where its component has others."""
    ports = component.inputs
    if not set(ports) <= set(described.ordered):
        ports = tuple(sorted(ports, key=lambda port: port.name))
    for port in ports:
        if feeder := flow.feeder(port.id):
            before, output = feeder
            record = {
                "component": before.name,
                "output": (output.is_error or len(before.normal_outputs) > 1) and output.name,
                "input": port in described.ordered and port.name,
            }
            yield filled(record)


def _columns(component: Component, described: Description) -> Iterator[Record]:
    """Those that it makes or changes. A source's error output only repeats them."""
    repeated = {each for output in component.outputs if output.is_error for each in output.columns}
    for column, origin in described.origins.items():
        if column not in repeated:
            record = {
                "name": column.name,
                "type": column.type and str(column.type),
                "from": [origin.outside] if origin.outside else [c.name for c in origin.columns],
                "expression" if described.formulas else "how": origin.how,
            }
            yield filled(record)


def _dispositions(flow: Flow, component: Component) -> dict[str, str]:
    """The commonest stands for all, and the others name their columns."""
    ports: list[Port] = [*component.inputs, *component.normal_outputs]
    settings = {}
    for words, attribute in _FAILURES.items():
        names = defaultdict(list)
        for part in (each for port in ports for each in (port, *port.columns)):
            if disposition := DISPOSITIONS.get(part.xml.attributes.get(attribute, "")):
                made = flow.columns.get(part.lineage, part) if isinstance(part, Column) else part
                names[disposition].append(part.name or made.name)
        if ranked := sorted(names, key=lambda disposition: (-len(names[disposition]), disposition)):
            others = (f"{each} for {', '.join(sorted(names[each]))}" for each in ranked[1:])
            settings[words] = "; ".join([ranked[0], *others])
    return settings
