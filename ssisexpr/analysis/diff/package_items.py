"""A package's tasks, variables and connections, and a project's, as items."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from ...packages.dtsx.document import DTS, Element
from ...packages.dtsx.flow_model import Component
from ...packages.dtsx.kinds import title_of
from ...packages.dtsx.model import Connection, Declared, SavedPackage, Task
from ..hiding import without_application_name
from ..outline import GUID
from .flow_items import add_flow
from .items import DEFAULTS, Item, Saved

_OWN_ITEMS = "Executable EventHandler Variable PackageParameter PrecedenceConstraint"
_OWN_ITEMS += " ConnectionManager Configuration"
_KIND = ("CreationName", "ExecutableType", "EventName")
_NOT_OF_A_TASK = (*_KIND, *(name + s for name in _OWN_ITEMS.split() for s in ("", "s")))

_FLAGS = {"-1": "true", "1": "true", "0": "false", "true": "true", "false": "false"}


def package_item(package: SavedPackage, unchanged: Collection[Component]) -> Item:
    tasks: dict[Task | None, Item] = {}
    for task in package.tasks:
        tasks[task] = _task(task, tasks.get(task.parent))
    root = tasks[package.root]
    connections: dict[Connection, Item | str] = {
        each: _connection(each, root) if each.file == package.file else each.name
        for each in package.connections
    }
    for each in package.configurations:
        root.ordered.append(item := Item("Configuration", each.name, root))
        item.take(each.xml)
    for task in package.tasks:
        _add_constraints(task, tasks)
        if task.flow:
            add_flow(tasks[task], task.flow, package, connections, unchanged)
    by_id: dict[str, Item | str] = {item.id: item for item in root.walk()}
    flows = (task.flow for task in package.flows if task.flow)
    uses = (use for flow in flows for each in flow.components for use in each.connections)
    by_id |= {use.id.upper(): use.name for use in uses if use.name}
    by_id |= {each.id: named for each, named in connections.items()}
    for provider in (each.settings() for each in package.root.xml.all(DTS + "LogProvider")):
        by_id[provider.get("DTSID", "").upper()] = provider.get("ObjectName", "")
    _tidy(root, by_id)
    return root


def project_item(packages: Sequence[SavedPackage]) -> Item:
    """What the packages of one project share."""
    root = Item("Project", "", None)
    for parameter in (packages[0].project_parameters or {}).values():
        _variable(parameter, root)
    shared = {c.file: c for each in packages for c in each.connections if c.file != each.file}
    for connection in shared.values():
        _connection(connection, root)
    _tidy(root, {})
    return root


def _task(task: Task, parent: Item | None) -> Item:
    item = Item(
        title_of(task.kind), task.name, parent, task, task.settings.get("DTSID", "").upper()
    )
    item.take(task.xml, (*_NOT_OF_A_TASK, "ObjectData") if task.flow else _NOT_OF_A_TASK)
    if task.flow and task.data:
        item.take(task.data, ("components", "paths", "version", "name", "description"))
    for variable in task.variables.values():
        _variable(variable, item)
    return item


def _variable(variable: Declared, parent: Item) -> None:
    assert variable.xml
    title = "Parameter" if variable.name.startswith("$") else "Variable"
    item = Item(title, variable.name, parent, variable, variable.id)
    item.take(variable.xml, ("Namespace", "Name", "CreationName"))
    if variable.type:
        item.settings = {k: v for k, v in item.settings.items() if not k.endswith("DataType")}
        item.set("type", str(variable.type))


def _connection(connection: Connection, parent: Item) -> Item:
    item = Item("Connection", connection.name, parent, connection, connection.id)
    item.take(connection.xml, ["ObjectData"])
    wrapper = connection.xml.first(DTS + "ObjectData")
    for inner in wrapper.children if wrapper else ():
        item.take(inner, ("FlatFileColumn", "FlatFileColumns", "CacheColumn", "CacheColumns"))
        for element in inner.all(DTS + "FlatFileColumn") + inner.all(DTS + "CacheColumn"):
            item.ordered.append(_file_column(element, item))
    if isinstance(text := item.settings.get("ConnectionString"), str):
        item.settings["ConnectionString"] = without_application_name(text)
    return item


def _file_column(element: Element, parent: Item) -> Item:
    saved = element.settings().get
    item = Item("column", saved("ObjectName", ""), parent, id=saved("DTSID", "").upper())
    item.take(element)
    return item


def _add_constraints(task: Task, tasks: Mapping[Task | None, Item]) -> None:
    for link in task.constraints:
        ends = tuple(tasks.get(end, "(missing)") for end in (link.before, link.after))
        item = Item("Constraint", link.name, tasks[task], link, ends=ends)
        item.take(link.xml, ("From", "To", "Executable", "CreationName"))
        item.settings.setdefault("Value", "0")


def _tidy(root: Item, by_id: Mapping[str, Item | str]) -> None:
    """Leave out what is empty or the default, and replace the ids."""
    for item in root.walk():
        tidied: dict[str, Saved] = {}
        holds_text = str(item.settings.get("type")).startswith("DT_WSTR")
        for key, value in item.settings.items():
            default = DEFAULTS.get(key, "")
            if isinstance(value, str):
                is_flag = value in ("True", "False") and not (holds_text and key.endswith("Value"))
                if default in ("true", "false") or is_flag:
                    value = _FLAGS.get(value.lower(), value)
                if value in ("", default):
                    continue
                if "{" in value and (ids := GUID.findall(value)):
                    value = _with_items(value, ids, by_id)
            tidied[key] = value
        item.settings = tidied


def _with_items(text: str, ids: list[str], by_id: Mapping[str, Item | str]) -> Saved:
    pieces: list[str | Item] = []
    for before, each in zip(GUID.split(text), [*ids, ""], strict=True):
        pieces += filter(None, [before, each and by_id.get(each.upper(), each)])
    is_plain = all(isinstance(piece, str) for piece in pieces)
    return "".join(map(str, pieces)) if is_plain else tuple(pieces)
