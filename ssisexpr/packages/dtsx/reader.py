"""Reads a package's tasks, variables and connections, and finds its expressions."""

from __future__ import annotations

import re

from ...dtypes import SsisType
from ...errors import InputError
from ...syntax import split_assignment
from ..references import bare_name
from .document import DTS, SSIS, Element, is_true, number, parse
from .kinds import PROJECT_TYPES, VARIANT_TYPES
from .model import Component, Connection, Declared, Part, Site, Task, Use
from .pipeline import read_flow

_CONTAINERS = {
    "STOCK:SEQUENCE": "SequenceContainer",
    "STOCK:FORLOOP": "ForLoop",
    "STOCK:FOREACHLOOP": "ForeachLoop",
}
_LOOP_SETTINGS = {
    "InitExpression": Use.LOOP_STEP,
    "EvalExpression": Use.LOOP_TEST,
    "AssignExpression": Use.LOOP_STEP,
}
_USES_EXPRESSION = (1, 3, 4)  # a constraint's EvalOp: alone, and, or
_NOT_SAVED = "is sensitive, so its value is encrypted or was not saved"


class PackageReader:
    """The contents of one .dtsx file. `tasks[0]` is the package itself."""

    def __init__(self, data: bytes, file: str) -> None:
        self._data = data
        self._file = file
        self.tasks: list[Task] = []
        self.sites: list[Site] = []
        self.connections: list[Connection] = []
        self.writes: list[tuple[Task, str]] = []  # a task, and a variable that it sets
        root = parse_readable(data, file, DTS + "Executable", "an SSIS package")
        self.is_configured = is_true(root.settings().get("EnableConfig")) and bool(
            root.all(DTS + "Configuration")
        )
        stack: list[tuple[Element, Task | None]] = [(root, None)]
        while stack:
            element, parent = stack.pop()
            task = self._task(element, parent)
            inner = element.all(DTS + "Executable") + element.all(DTS + "EventHandler")
            stack += [(child, task) for child in reversed(inner)]
        self.sites.sort(key=lambda site: site.line)
        for site in self.sites:
            if site.use in (Use.LOOP_STEP, Use.TASK) and (name := split_assignment(site.text)[0]):
                self.writes.append((site.task, bare_name(name)))

    def _task(self, element: Element, parent: Task | None) -> Task:
        settings = element.settings()
        kind = _task_kind(element, settings) if parent else "Package"
        locale = number(settings.get("LocaleID"), -1)
        task = Task(
            name=settings.get("EventName") or settings.get("ObjectName", kind),
            kind=kind,
            line=element.line,
            parent=parent,
            settings=settings,
            locale=locale if locale > 0 else parent.locale if parent else 1033,
            disabled=is_true(settings.get("Disabled")) or bool(parent and parent.disabled),
            is_container=kind in ("Package", "EventHandler", *_CONTAINERS.values()),
        )
        self.tasks.append(task)
        self.sites += property_sites(element, self._file, task, ())
        for name, use in _LOOP_SETTINGS.items():
            self._add(use, element, name, task, (name,))
        for found in element.all(DTS + "PackageParameter"):
            parameter = _package_parameter(found)
            task.variables[parameter.name] = parameter
        for found in element.all(DTS + "Variable"):
            self._variable(found, task)
        for found in element.all(DTS + "ConnectionManager"):
            self.connections.append(connection := read_connection(found, self._file, task))
            self.sites += connection.sites
        for tag in ("ForEachEnumerator", "LogProvider"):
            for found in element.all(DTS + tag):
                name = found.settings().get("ObjectName", "")
                names = ("Enumerator",) if tag == "ForEachEnumerator" else (tag + "s", name)
                self.sites += property_sites(found, self._file, task, names)
        for found in element.all(DTS + "ForEachVariableMapping"):
            self.writes.append((task, found.settings().get("VariableName", "")))
        self._constraints(element, task)
        if data := element.first(DTS + "ObjectData"):
            self._object_data(data, task)
        return task

    def _add(
        self, use: Use, element: Element, setting: str, task: Task, names: tuple[str, ...]
    ) -> Site | None:
        if not (text := element.settings().get(setting, "")).strip():
            return None
        site = Site(use, text, self._file, element.line_of(setting, self._data), task, names)
        self.sites.append(site)
        return site

    def _variable(self, element: Element, task: Task) -> None:
        settings = element.settings()
        name = f"{settings.get('Namespace', 'User')}::{settings.get('ObjectName', '')}"
        value = element.first(DTS + "VariableValue")
        variable = task.variables[name] = Declared(
            name,
            _variant_type(value) if value else None,
            value.text if value else "",
            element.line,
            settings.get("DTSID", "").upper(),
            read_only=is_true(settings.get("ReadOnly")),
        )
        if is_true(settings.get("EvaluateAsExpression")):
            variable.site = self._add(Use.VARIABLE, element, "Expression", task, (name,))
        self.sites += property_sites(element, self._file, task, (name,))

    def _constraints(self, element: Element, task: Task) -> None:
        if not (constraints := element.all(DTS + "PrecedenceConstraint")):
            return
        inner = [child.settings() for child in element.all(DTS + "Executable")]
        named = {s.get(key): s.get("ObjectName", "") for s in inner for key in ("refId", "DTSID")}
        for constraint in constraints:
            settings = constraint.settings()
            for stub in (found.settings() for found in constraint.all(DTS + "Executable")):
                settings["From" if is_true(stub.get("IsFrom")) else "To"] = stub.get("IDREF", "")
            ends = (settings.get("From", "?"), settings.get("To", "?"))
            name = " -> ".join(named.get(end, end) for end in ends)
            if number(settings.get("EvalOp")) in _USES_EXPRESSION:
                self._add(Use.CONSTRAINT, constraint, "Expression", task, (name,))
            self.sites += property_sites(constraint, self._file, task, (name,))

    def _object_data(self, data: Element, task: Task) -> None:
        if pipeline := data.first("pipeline"):
            task.kind = "DataFlowTask"
            task.flow = read_flow(pipeline)
            for component in task.flow.components:
                self._component(component, task)
            return
        for element in data.walk():
            tag = element.tag.rpartition(" ")[2]
            given = {key.rpartition(" ")[2]: text for key, text in element.attributes.items()}
            if tag == "ExpressionTask":
                self._add(Use.TASK, element, "Expression", task, ())
            written = given.get("ReadWriteVariables", "").split(",")
            if tag == "ResultBinding" or given.get("ParameterDirection", "Input") != "Input":
                written.append(given.get("DtsVariableName", ""))
            self.writes += [(task, name.strip()) for name in written if name]

    def _component(self, component: Component, task: Task) -> None:
        for key in ("variablename", "readwritevariables"):
            names = component.properties.get(key, "").split(",")
            self.writes += [(task, name.strip()) for name in names if name]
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
                place = (component.name, part.name or (made.name if made else part.id))
                stored = stored if stored.strip() else text
                self.sites.append(
                    Site(use, text, self._file, part.line, task, place, stored, component, part)
                )


def parse_readable(data: bytes, file: str, root_tag: str, what: str) -> Element:
    """The root of a file that has to be `what`, and not encrypted as a whole."""
    root = parse(data, file)
    if root.is_encrypted:
        key = "a password" if root.tag.endswith("EncryptedData") else "its author's Windows account"
        hint = "in the designer, save a copy whose ProtectionLevel is DontSaveSensitive"
        raise InputError(f"{file} is encrypted with {key}", code="package-encrypted", hint=hint)
    if root.tag != root_tag:
        found = root.tag.rpartition(" ")[2][:40]
        raise InputError(f"{file} is not {what}: its root is <{found}>", code="not-a-package")
    return root


def property_sites(element: Element, file: str, task: Task, names: tuple[str, ...]) -> list[Site]:
    """The property expressions of a task, connection or anything else that can have them."""
    return [
        Site(Use.PROPERTY, found.text, file, found.line, task, (*names, name))
        for found in element.all(DTS + "PropertyExpression")
        if found.text.strip()
        for name in [found.attributes.get(DTS + "Name", "")]
    ]


def read_connection(element: Element, file: str, package: Task) -> Connection:
    outer = element.settings()
    data = element.first(DTS + "ObjectData")
    inner = data.children[0] if data and data.children else element
    connection = Connection(
        outer.get("ObjectName", ""),
        outer.get("DTSID", "").upper(),
        outer.get("CreationName", ""),
        inner.settings(),
        [column.settings() for column in inner.all(DTS + "FlatFileColumn")],
    )
    connection.sites = property_sites(element, file, package, ("Connections", connection.name))
    for site in connection.sites:
        site.connection = connection
    return connection


def read_project_parameters(root: Element) -> dict[str, Declared]:
    found = {}
    for element in root.all(SSIS + "Parameter"):
        name = "$Project::" + element.attributes.get(SSIS + "Name", "")
        saved = {p.attributes.get(SSIS + "Name"): p for p in element.all(SSIS + "Property")}
        texts = {key: child.text for key, child in saved.items()}
        type_id = PROJECT_TYPES.get(number(texts.get("DataType")))
        parameter = found[name] = Declared(
            name,
            SsisType(type_id) if type_id else None,
            texts.get("Value", ""),
            id=texts.get("ID", "").upper(),
            read_only=True,
            sensitive=is_true(texts.get("Sensitive")),
        )
        _hide_if_protected(parameter, saved.get("Value"))
    return found


def _package_parameter(element: Element) -> Declared:
    settings = element.settings()
    properties = element.all(DTS + "Property")
    value = next(
        (p for p in properties if p.attributes.get(DTS + "Name") == "ParameterValue"), None
    )
    parameter = Declared(
        "$Package::" + settings.get("ObjectName", ""),
        _variant_type(element) or (_variant_type(value) if value else None),
        value.text if value else "",
        element.line,
        settings.get("DTSID", "").upper(),
        read_only=True,
        sensitive=is_true(settings.get("Sensitive")),
    )
    _hide_if_protected(parameter, value)
    return parameter


def _hide_if_protected(parameter: Declared, value: Element | None) -> None:
    marked = value is not None and any(
        part.is_encrypted or any(key.endswith("Sensitive") for key in part.attributes)
        for part in value.walk()
    )
    if marked or (parameter.sensitive and not parameter.saved.strip()):
        parameter.sensitive, parameter.unknown = True, _NOT_SAVED


def _variant_type(element: Element) -> SsisType | None:
    type_id = VARIANT_TYPES.get(number(element.attributes.get(DTS + "DataType")))
    return SsisType(type_id) if type_id else None


def _task_kind(element: Element, settings: dict[str, str]) -> str:
    if element.tag == DTS + "EventHandler":
        return "EventHandler"
    made = settings.get("ExecutableType") or settings.get("CreationName", "")
    # Microsoft.ExecuteSQLTask, SSIS.ExecutePackageTask.3, or a .NET class and its assembly
    words = [word for word in re.split("[.:]", made.partition(",")[0]) if word.isidentifier()]
    return _CONTAINERS.get(made.upper()) or (words[-1] if words else "Task")
