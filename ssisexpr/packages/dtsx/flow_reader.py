"""Reads a data flow's components and paths."""

from collections.abc import Sequence
from dataclasses import replace
from types import MappingProxyType
from typing import Any

from .document import Element, is_true, number
from .flow_model import Column, Component, ConnectionUse, Flow, Port
from .kinds import column_type, kind_of

DISPOSITIONS = {"FailComponent": "fail", "IgnoreFailure": "ignore", "RedirectRow": "redirect"}


def read_flow(pipeline: Element) -> Flow:
    paths = (path.attributes for path in pipeline.all("path"))
    ends = {path["endId"]: path["startId"] for path in paths if {"endId", "startId"} <= path.keys()}
    return Flow(tuple(map(_component, pipeline.all("component"))), MappingProxyType(ends))


def _disposition(attribute: str, elements: Sequence[Element]) -> str:
    """The first that is in use."""
    for element in elements:
        if found := DISPOSITIONS.get(element.attributes.get(attribute, "")):
            return found
    return "fail"


def _part(element: Element, *around: Element) -> dict[str, Any]:
    """The fields that every part has. Its line is that of its expression, if it holds one.

    A part with no disposition of its own has that of the ports `around` it.
    """
    get = element.attributes.get
    line = element.line
    properties = {}
    for child in element.children:
        if child.tag == "properties":
            for found in child.children:
                name = found.attributes.get("name", "").lower()
                properties[name] = found.text
                if name == "friendlyexpression" or (name == "expression" and line == element.line):
                    line = found.line
    return {
        "id": get("refId") or get("id", ""),
        "name": get("name") or get("cachedName", ""),
        "line": line,
        "properties": MappingProxyType(properties),
        "xml": element,
        "on_error": _disposition("errorRowDisposition", (element, *around)),
        "on_truncation": _disposition("truncationRowDisposition", (element, *around)),
    }


def _component(element: Element) -> Component:
    get = element.attributes.get
    name, inputs = get("name", ""), element.all("input")
    component = Component(
        **_part(element),
        kind="",
        locale=number(get("localeId"), -1),
        connections=tuple(map(_connection, element.all("connection"))),
        inputs=tuple(_port(port, "inputColumn", name) for port in inputs),
        outputs=tuple(_port(p, "outputColumn", name, *inputs[:1]) for p in element.all("output")),
    )
    kind = kind_of(component, get("componentClassID", ""), get("contactInfo", ""))
    return replace(component, kind=kind)


def _connection(element: Element) -> ConnectionUse:
    get = element.attributes.get
    manager = get("connectionManagerID", "")
    reference = get("connectionManagerRefId") or manager
    name = reference.partition(".ConnectionManagers[")[2].rpartition("]")[0]
    return ConnectionUse(get("name", ""), manager.removesuffix(":external"), name)


def _port(element: Element, column_tag: str, component_name: str, *around: Element) -> Port:
    get = element.attributes.get
    externals = (_column(found, component_name) for found in element.all("externalMetadataColumn"))
    synchronous_with = get("synchronousInputId", "")
    return Port(
        **_part(element, *around),
        columns=tuple(
            _column(found, component_name, element, *around) for found in element.all(column_tag)
        ),
        externals=MappingProxyType({column.id: column for column in externals}),
        is_error=is_true(get("isErrorOut")),
        is_sorted=is_true(get("isSorted")),
        synchronous_with="" if synchronous_with == "0" else synchronous_with,
    )


def _column(element: Element, component_name: str, *around: Element) -> Column:
    get = element.attributes.get
    part = _part(element, *around)
    return Column(
        **part,
        lineage=get("lineageId") or part["id"],
        type=column_type(
            get("dataType") or get("cachedDataType", ""),
            get("length") or get("cachedLength"),
            get("precision") or get("cachedPrecision"),
            get("scale") or get("cachedScale"),
            get("codePage") or get("cachedCodepage"),
        ),
        external=get("externalMetadataColumnId", ""),
        sort_position=number(get("sortKeyPosition") or get("cachedSortKeyPosition")),
        comparison_flags=number(get("comparisonFlags") or get("cachedComparisonFlags")),
        special=number(get("specialFlags")),
        writable=get("usageType") == "readWrite",
        component_name=component_name,
    )
