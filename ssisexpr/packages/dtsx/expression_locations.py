"""Where in a package the expressions stand."""

import re
from collections.abc import Iterator, Sequence

from .document import DTS, Element, is_true
from .flow_model import Component, Flow, FlowObject
from .model import Connection, ExpressionKind, ExpressionLocation, Owner, Task

_LOOP_SETTINGS = {
    "InitExpression": ExpressionKind.LOOP_STEP,
    "EvalExpression": ExpressionKind.LOOP_TEST,
    "AssignExpression": ExpressionKind.LOOP_STEP,
}


def find_locations(
    root: Task, connections: Sequence[Connection], file: str, data: bytes
) -> tuple[ExpressionLocation, ...]:
    """Every expression in force. `data` is the file's bytes, in which their lines are found."""
    locations = [location for task in root.walk() for location in _of_task(task, file, data)]
    for connection in connections:
        names = ("Connections", connection.name)
        locations += _of_properties(connection.xml, connection, connection.file, root, names)
    own = sorted((each for each in locations if each.file == file), key=lambda each: each.line)
    return (*own, *(each for each in locations if each.file != file))


def _of_task(task: Task, file: str, data: bytes) -> Iterator[ExpressionLocation]:
    def saved_in(
        use: ExpressionKind, xml: Element, owner: Owner, setting: str, *names: str
    ) -> Iterator[ExpressionLocation]:
        if (text := xml.settings().get(setting, "")).strip():
            line = xml.line_of(setting, data)
            yield ExpressionLocation(use, text, file, line, task, names, owner, setting)

    yield from _of_properties(task.xml, task, file, task, ())
    for setting, use in _LOOP_SETTINGS.items():
        if setting in task.settings:
            yield from saved_in(use, task.xml, task, setting, setting)
    for name, variable in task.variables.items():
        assert variable.xml
        if is_true(variable.xml.settings().get("EvaluateAsExpression")):
            yield from saved_in(ExpressionKind.VARIABLE, variable.xml, variable, "Expression", name)
        yield from _of_properties(variable.xml, variable, file, task, (name,))
    if enumerator := task.enumerator:
        yield from _of_properties(enumerator.xml, enumerator, file, task, ("Enumerator",))
    for provider in task.xml.all(DTS + "LogProvider"):
        names = ("LogProviders", provider.settings().get("ObjectName", ""))
        yield from _of_properties(provider, None, file, task, names)
    for link in task.constraints:
        if link.test != "outcome":
            yield from saved_in(ExpressionKind.CONSTRAINT, link.xml, link, "Expression", link.name)
        yield from _of_properties(link.xml, link, file, task, (link.name,))
    if task.data and task.data.name == "ExpressionTask":
        yield from saved_in(ExpressionKind.TASK, task.data, task, "Expression")
    if task.flow:
        for component in task.flow.components:
            yield from _of_component(component, task, file)


def _of_properties(
    xml: Element, owner: Owner | None, file: str, task: Task, names: tuple[str, ...]
) -> Iterator[ExpressionLocation]:
    for found in xml.all(DTS + "PropertyExpression"):
        if found.text.strip():
            name = found.attributes.get(DTS + "Name", "")
            target = component_property(task.flow, name) if owner is task and task.flow else None
            holder, setting = target or (owner, name)
            path = (*names, name)
            yield ExpressionLocation(
                ExpressionKind.PROPERTY, found.text, file, found.line, task, path, holder, setting
            )


def component_property(flow: Flow, name: str) -> tuple[Component, str] | None:
    """What `[Component].[Property]` or `[Component].[Output].[Column].[Property]` sets."""
    first, *rest = re.findall(r"\[(.*?)\](?=\.\[|$)", name) or [""]
    component = next((found for found in flow.components if found.name == first), None)
    return (component, ".".join(rest[-2:])) if component and rest else None


def _of_component(component: Component, task: Task, file: str) -> Iterator[ExpressionLocation]:
    assert task.flow
    parts: list[FlowObject]
    if component.kind == "ConditionalSplit":
        use, parts = ExpressionKind.CONDITION, list(component.normal_outputs)
    elif component.kind == "DerivedColumn":
        use = ExpressionKind.COLUMN
        parts = [column for port in component.inputs for column in port.columns if column.writable]
        parts += [column for port in component.normal_outputs for column in port.columns]
    else:
        return
    for part in parts:
        stored = part.properties.get("expression", "")
        if not (text := part.properties.get("friendlyexpression", "")).strip():
            text = stored
        if text.strip():
            # The old layout leaves an input column's name to the output that made it.
            made = task.flow.columns.get(getattr(part, "lineage", ""))
            names = (component.name, part.name or (made.name if made else part.id))
            stored = stored if stored.strip() else text
            yield ExpressionLocation(
                use, text, file, part.line, task, names, part, "Expression", stored, component
            )
