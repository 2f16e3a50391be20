"""A data flow's components, ports and columns, as items."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping

from ...packages.dtsx.document import Element
from ...packages.dtsx.flow_model import Column, Component, Flow, Part, Port, lineage_in
from ...packages.dtsx.model import Connection, SavedPackage
from ...packages.variables.references import lineage_spans, lineages_in
from ..outline import kind_of_component
from .items import DEFAULTS, Item, Saved

# What is compared in another form, what only labels, and the designer's copies of other settings
_NOT_SETTINGS = frozenset(
    """refId id name lineageId externalMetadataColumnId synchronousInputId componentClassID
    contactInfo version pipelineVersion errorOrTruncationOperation cachedName cachedDataType
    cachedLength cachedPrecision cachedScale cachedCodepage cachedSortKeyPosition
    cachedComparisonFlags""".split()  # noqa: SIM905
)
_OWN_ITEMS = frozenset(
    "connections inputs outputs inputColumns outputColumns externalMetadataColumns".split()  # noqa: SIM905
)
_TYPE_NUMBERS = {"length": "length", "precision": "precision", "scale": "scale"}
_TYPE_NUMBERS |= {"codePage": "code_page"}
_HOLDS_AN_ID = re.compile(r"(?i).*(lineageid|columnid|inputid)|destinationcolumn|sourcecolumn")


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


def add_flow(
    parent: Item,
    flow: Flow,
    package: SavedPackage,
    connections: Mapping[Connection, Item | str],
    unchanged: Collection[Component],
) -> None:
    builder = _FlowItems(flow)
    for component in flow.components:
        item = builder.add(component, parent)
        for use in component.connections:
            saved = package.connection(use.id) or package.connection(use.name)
            named = connections[saved] if saved else use.name or use.id
            item.set("connection", (named,) if isinstance(named, Item) else named)
            if len(component.connections) > 1:
                item.set(f"connection {use.role}", item.settings.pop("connection"))
    for component in flow.components:
        builder.connect(component)
        if component not in unchanged:
            builder.fill(component)


class _FlowItems:
    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self._items: dict[Part, Item] = {}
        self._by_id: dict[str, tuple[str | Item, ...]] = {}

    def add(self, component: Component, parent: Item) -> Item:
        """The component, with all in it that others can refer to."""
        item = self._item(kind_of_component(component), component, parent)
        for port in component.inputs + component.outputs:
            title = "input" if port in component.inputs else "output"
            own = self._item("error output" if port.is_error else title, port, item)
            for column in port.externals.values():
                self._item("external column", column, own)
            for column in port.columns if title == "output" else ():
                self._by_id[column.lineage] = (self._item("column", column, own),)
        return item

    def _item(self, title: str, part: Part, parent: Item) -> Item:
        own_id = part.id if part.id.isdecimal() else ""  # the new layout's is made of names
        item = self._items[part] = Item(title, part.name, parent, part, own_id)
        self._by_id[part.id] = (item,)
        return item

    def _column(self, used: Column) -> tuple[str | Item, ...]:
        return self._by_id.get(used.lineage, (used.name or used.lineage,))

    def connect(self, component: Component) -> None:
        for port in component.inputs:
            if fed := self._flow.feeder(port.id):
                self._items[port].set("rows from", (self._items[fed[1]],))

    def fill(self, component: Component) -> None:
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

    def _take(self, item: Item, part: Part) -> None:
        element = part.xml
        for name, text in element.attributes.items():
            is_idle = name == "description" and not isinstance(part, Component)
            if name not in _NOT_SETTINGS and not is_idle and text != DEFAULTS.get(name, ""):
                item.settings[name] = text
        for child in element.children:
            if child.tag == "properties":
                for each in child.children:
                    self._take_property(item, each)
            elif child.tag not in _OWN_ITEMS:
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
