"""Builds the tree of items for a package, with its data flows, or for a project."""

import re
from collections.abc import Collection, Mapping, Sequence

from ...packages.dtsx.document import DTS, Element
from ...packages.dtsx.flow_model import Column, Component, Flow, FlowObject, Port, lineage_in
from ...packages.dtsx.kinds import title_of
from ...packages.dtsx.model import Connection, DeclaredVariable, SavedPackage, Task
from ...packages.variables.references import lineage_spans, lineages_in
from ..display import without_application_name
from ..outline import GUID, kind_of_component
from .items import DEFAULTS, Item, Saved

_TASK_ITEM_TAGS = "Executable EventHandler Variable PackageParameter PrecedenceConstraint"
_TASK_ITEM_TAGS += " ConnectionManager Configuration"
_KIND = ("CreationName", "ExecutableType", "EventName")
_NOT_OF_A_TASK = (*_KIND, *(name + s for name in _TASK_ITEM_TAGS.split() for s in ("", "s")))

# What is compared in another form, what only labels, and the designer's copies of other settings
_NOT_SETTINGS = frozenset(
    """refId id name lineageId externalMetadataColumnId synchronousInputId componentClassID
    contactInfo version pipelineVersion errorOrTruncationOperation cachedName cachedDataType
    cachedLength cachedPrecision cachedScale cachedCodepage cachedSortKeyPosition
    cachedComparisonFlags""".split()  # noqa: SIM905
)
_FLOW_ITEM_TAGS = frozenset(
    "connections inputs outputs inputColumns outputColumns externalMetadataColumns".split()  # noqa: SIM905
)
_HOLDS_AN_ID = re.compile(r"(?i).*(lineageid|columnid|inputid)|destinationcolumn|sourcecolumn")
_TYPE_NUMBERS = {"length": "length", "precision": "precision", "scale": "scale"}
_TYPE_NUMBERS |= {"codePage": "code_page"}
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
        for link in task.constraints:
            ends = tuple(tasks.get(end, "(missing)") for end in (link.before, link.after))
            item = Item("Constraint", link.name, tasks[task], link, ends=ends)
            item.take(link.xml, ("From", "To", "Executable", "CreationName"))
            item.settings.setdefault("Value", "0")
        if task.flow:
            _FlowItemBuilder(task.flow, package, connections).add_all(tasks[task], unchanged)
    by_id: dict[str, Item | str] = {item.id: item for item in root.walk()}
    by_id |= {use.id.upper(): use.name for use in package.root.connection_uses() if use.name}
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
    own_id = task.settings.get("DTSID", "").upper()
    item = Item(title_of(task.kind), task.name, parent, task, own_id)
    item.take(task.xml, (*_NOT_OF_A_TASK, "ObjectData") if task.flow else _NOT_OF_A_TASK)
    if task.flow and task.data:
        item.take(task.data, ("components", "paths", "version", "name", "description"))
    for variable in task.variables.values():
        _variable(variable, item)
    return item


def _variable(variable: DeclaredVariable, parent: Item) -> None:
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
    managers = wrapper.children if wrapper else ()
    for inner in managers:
        item.take(inner, ("FlatFileColumn", "FlatFileColumns", "CacheColumn", "CacheColumns"))
        for element in inner.all(DTS + "FlatFileColumn") + inner.all(DTS + "CacheColumn"):
            saved = element.settings().get
            column = Item("column", saved("ObjectName", ""), item, id=saved("DTSID", "").upper())
            column.take(element)
            item.ordered.append(column)
    if isinstance(text := item.settings.get("ConnectionString"), str):
        item.settings["ConnectionString"] = without_application_name(text)
    return item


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


def unchanged_components(old: SavedPackage, new: SavedPackage) -> set[Component]:
    """Those that are saved alike in both, whose settings need no comparing.

    The old layout's ids are numbers, so there the same XML can mean other columns.
    """

    def by_id(package: SavedPackage) -> dict[tuple[str, str], Component]:
        flows = ((task.place, task.flow) for task in package.flows if task.flow)
        found = ((place, each) for place, flow in flows for each in flow.components)
        return {(place, each.id): each for place, each in found if not each.id.isdecimal()}

    olds, unchanged = by_id(old), set()
    for key, after in by_id(new).items():
        if (before := olds.get(key)) and _is_alike(before.xml, after.xml):
            unchanged |= {before, after}
    return unchanged


def _is_alike(old: Element, new: Element) -> bool:
    return all(
        (a.tag, a.text, len(a.children), a.attributes)
        == (b.tag, b.text, len(b.children), b.attributes)
        for a, b in zip(old.walk(), new.walk(), strict=False)
    )


class _FlowItemBuilder:
    def __init__(
        self, flow: Flow, package: SavedPackage, connections: Mapping[Connection, Item | str]
    ) -> None:
        self._flow, self._package, self._connections = flow, package, connections
        self._items: dict[FlowObject, Item] = {}
        self._by_id: dict[str, tuple[str | Item, ...]] = {}

    def add_all(self, parent: Item, unchanged: Collection[Component]) -> None:
        for component in self._flow.components:
            self._add(component, parent)
        for component in self._flow.components:
            for port in component.inputs:
                if fed := self._flow.feeder(port.id):
                    self._items[port].set("rows from", (self._items[fed[1]],))
            if component not in unchanged:
                self._fill(component)

    def _add(self, component: Component, parent: Item) -> None:
        """The component, with all in it that others can refer to."""
        item = self._item(kind_of_component(component), component, parent)
        for port in component.inputs + component.outputs:
            title = "input" if port in component.inputs else "output"
            own = self._item("error output" if port.is_error else title, port, item)
            for column in port.externals.values():
                self._item("external column", column, own)
            if title == "output":
                for column in port.columns:
                    self._by_id[column.lineage] = (self._item("column", column, own),)
        for use in component.connections:
            saved = self._package.connection(use.id) or self._package.connection(use.name)
            named = self._connections[saved] if saved else use.name or use.id
            key = f"connection {use.role}" if len(component.connections) > 1 else "connection"
            item.set(key, (named,) if isinstance(named, Item) else named)

    def _item(self, title: str, part: FlowObject, parent: Item) -> Item:
        own_id = part.id if part.id.isdecimal() else ""  # the new layout's is made of names
        item = self._items[part] = Item(title, part.name, parent, part, own_id)
        self._by_id[part.id] = (item,)
        return item

    def _column(self, used: Column) -> tuple[str | Item, ...]:
        return self._by_id.get(used.lineage, (used.name or used.lineage,))

    def _fill(self, component: Component) -> None:
        item = self._items[component]
        if item.title == "Component":
            item.set("class", component.kind)
        for port in component.inputs:
            side = (self._items[port], ": ") if len(component.inputs) > 1 else ()
            self._by_id |= {used.id: (*side, *self._column(used)) for used in port.columns}
        self._take(item, component)
        for port in component.inputs + component.outputs:
            own = self._items[port]
            self._take(own, port)
            if port.synchronous_with:
                own.set("has the rows of", self._by_id.get(port.synchronous_with, "(missing)"))
            for column in port.externals.values():
                self._take_column(self._items[column], column)
        for port in component.outputs:
            for column in port.columns:
                self._take_column(made := self._items[column], column)
                if column.external in port.externals:
                    made.set("read from", self._by_id[column.external])
        for port in component.inputs:
            self._fill_input(component, port)

    def _fill_input(self, component: Component, port: Port) -> None:
        own, outputs = self._items[port], component.outputs
        parts = (*port.columns, *outputs, *(each for output in outputs for each in output.columns))
        read = {
            each for part in parts for each in lineages_in(part.properties.get("expression", ""))
        }
        for used in port.columns:
            ends = self._column(used)
            name = ends[0].name if isinstance(ends[0], Item) else ends[0]
            item = Item("input column", name, own, used, ends=ends)
            self._take(item, used)
            if is_mapped := used.external in port.externals:
                self._items[port.externals[used.external]].set("filled from", ends)
            if (is_mapped or used.lineage in read) and not item.settings:
                own.children.pop()  # a mapping or an expression says all that there is to say

    def _take_column(self, item: Item, column: Column) -> None:
        self._take(item, column)
        if column.type:
            for attribute, field in _TYPE_NUMBERS.items():
                if item.settings.get(attribute) == str(getattr(column.type, field)):
                    del item.settings[attribute]
            if item.settings.pop("dataType", None):
                item.set("type", str(column.type))

    def _take(self, item: Item, part: FlowObject) -> None:
        element = part.xml
        for name, text in element.attributes.items():
            is_label = name == "description" and not isinstance(part, Component)
            if name not in _NOT_SETTINGS and not is_label and text != DEFAULTS.get(name, ""):
                item.settings[name] = text
        for child in element.children:
            if child.tag == "properties":
                for each in child.children:
                    self._take_property(item, each)
            elif child.tag not in _FLOW_ITEM_TAGS:
                item.take(child, prefix=child.name)

    def _take_property(self, item: Item, element: Element) -> None:
        name, text = element.attributes.get("name", ""), element.text
        if element.children or element.is_sensitive:
            item.take(element, element.attributes, name)
            return
        value: Saved = text
        if name != "FriendlyExpression" and text.strip() not in ("", "0", "-1"):
            holds_ids = element.attributes.get("containsID") == "true"
            if _HOLDS_AN_ID.fullmatch(name) or (holds_ids and text.isdecimal()):
                value = self._by_id.get(lineage_in(text), text)
            elif holds_ids or name in ("Expression", "ParameterMap"):
                value = self._with_items(text)
        if name == "UserComponentTypeName":
            value = text.partition(",")[0]  # the rest is a version
        item.set(name, value)

    def _with_items(self, text: str) -> Saved:
        pieces: list[str | Item] = []
        done = 0
        for start, end in lineage_spans(text):
            reference = text[start:end]
            pieces += [text[done:start], *self._by_id.get(lineage_in(reference), [reference])]
            done = end
        return (*pieces, text[done:]) if pieces else text
