"""Where in a package the expressions stand."""

import re
from collections.abc import Iterator, Sequence

from .document import DTS, Element, is_true
from .flow_model import Component, Flow, Part
from .model import Connection, Owner, Site, Task, Use

_LOOP_SETTINGS = {
    "InitExpression": Use.LOOP_STEP,
    "EvalExpression": Use.LOOP_TEST,
    "AssignExpression": Use.LOOP_STEP,
}


def find_sites(
    root: Task, connections: Sequence[Connection], file: str, data: bytes
) -> tuple[Site, ...]:
    """Every expression in force. `data` is the file's bytes, in which their lines are found."""
    sites = [site for task in root.walk() for site in _of_task(task, file, data)]
    for connection in connections:
        names = ("Connections", connection.name)
        sites += _of_properties(connection.xml, connection, connection.file, root, names)
    return tuple(sorted(sites, key=lambda site: (0, site.line) if site.file == file else (1, 0)))


def _of_task(task: Task, file: str, data: bytes) -> Iterator[Site]:
    def saved_in(use: Use, xml: Element, owner: Owner, setting: str, *names: str) -> list[Site]:
        if not (text := xml.settings().get(setting, "")).strip():
            return []
        return [Site(use, text, file, xml.line_of(setting, data), task, names, owner, setting)]

    yield from _of_properties(task.xml, task, file, task, ())
    for setting in _LOOP_SETTINGS.keys() & task.settings.keys():
        yield from saved_in(_LOOP_SETTINGS[setting], task.xml, task, setting, setting)
    for name, variable in task.variables.items():
        assert variable.xml
        if is_true(variable.xml.settings().get("EvaluateAsExpression")):
            yield from saved_in(Use.VARIABLE, variable.xml, variable, "Expression", name)
        yield from _of_properties(variable.xml, variable, file, task, (name,))
    if enumerator := task.enumerator:
        yield from _of_properties(enumerator.xml, enumerator, file, task, ("Enumerator",))
    for provider in task.xml.all(DTS + "LogProvider"):
        names = ("LogProviders", provider.settings().get("ObjectName", ""))
        yield from _of_properties(provider, None, file, task, names)
    for link in task.constraints:
        if link.test != "outcome":
            yield from saved_in(Use.CONSTRAINT, link.xml, link, "Expression", link.name)
        yield from _of_properties(link.xml, link, file, task, (link.name,))
    if task.data and task.data.name == "ExpressionTask":
        yield from saved_in(Use.TASK, task.data, task, "Expression")
    if task.flow:
        for component in task.flow.components:
            yield from _of_component(component, task, file)


def _of_properties(
    xml: Element, owner: Owner | None, file: str, task: Task, names: tuple[str, ...]
) -> Iterator[Site]:
    for found in xml.all(DTS + "PropertyExpression"):
        if found.text.strip():
            name = found.attributes.get(DTS + "Name", "")
            target = component_property(task.flow, name) if owner is task and task.flow else None
            holder, setting = target or (owner, name)
            path = (*names, name)
            yield Site(Use.PROPERTY, found.text, file, found.line, task, path, holder, setting)


def component_property(flow: Flow, name: str) -> tuple[Component, str] | None:
    """What `[Component].[Property]` or `[Component].[Output].[Column].[Property]` sets."""
    first, *rest = re.findall(r"\[(.*?)\](?=\.\[|$)", name) or [""]
    component = next((found for found in flow.components if found.name == first), None)
    return (component, ".".join(rest[-2:])) if component and rest else None


def _of_component(component: Component, task: Task, file: str) -> Iterator[Site]:
    assert task.flow
    holders: list[tuple[Use, Part]] = []
    if component.kind == "ConditionalSplit":
        holders += [(Use.CONDITION, output) for output in component.normal_outputs]
    elif component.kind == "DerivedColumn":
        for port in component.inputs:
            holders += [(Use.COLUMN, column) for column in port.columns if column.writable]
        for port in component.normal_outputs:
            holders += [(Use.COLUMN, column) for column in port.columns]
    for use, part in holders:
        stored = part.properties.get("expression", "")
        if not (text := part.properties.get("friendlyexpression", "")).strip():
            text = stored
        if text.strip():
            # The old layout leaves an input column's name to the output that made it.
            made = task.flow.columns.get(getattr(part, "lineage", ""))
            names = (component.name, part.name or (made.name if made else part.id))
            stored = stored if stored.strip() else text
            yield Site(
                use, text, file, part.line, task, names, part, "Expression", stored, component
            )
