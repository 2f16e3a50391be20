"""A package as JSON values. What is empty is left out, and nothing has an id."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from ...errors import Error
from ...packages.dtsx.model import Connection, Constraint, Declared, Owner, Site, Task
from ...packages.variables.loaded_package import LoadedPackage
from ...packages.variables.masking import MASK
from ...packages.variables.package_expression import PackageExpression
from ..hiding import shown_setting, unescaped, without_application_name
from ..outline import GUID, Outline
from ..scan import STEADY_ID

Record = dict[str, Any]

_NAMES = ("name", "kind", "place", "task", "component")  # kept even if they are empty
_IDLE_SETTINGS = {"DTSID", "refId", "ConnectRetryCount", "ConnectRetryInterval"}
_CONFIGURATIONS = {
    0: "a variable of the calling package",
    1: "an XML file",
    2: "an environment variable",
    3: "a registry key",
    7: "a table",
}
_LONGEST_RAW_SETTING = 20_000  # a longer one is compiled code or the like


def filled(record: Record) -> Record:
    return {key: value for key, value in record.items() if value or key in _NAMES}


def masked(value: Any, package: LoadedPackage) -> Any:
    """A record with the secrets that were learnt while it was made hidden too, and its ids."""
    if isinstance(value, str):
        return package.masker.message(value).replace(STEADY_ID, "{id}")
    if isinstance(value, list):
        value[:] = [masked(each, package) for each in value]
    elif isinstance(value, dict):
        value.update({key: masked(each, package) for key, each in value.items()})
    return value


def expression_text(package: LoadedPackage, site: Site) -> str:
    return PackageExpression(package.analyser.analyse(site), package.masker).text.strip()


def expressions_of(package: LoadedPackage, owner: Owner) -> dict[str, str]:
    """Its property expressions."""
    sites = sorted(package.saved.property_sites(owner), key=lambda site: site.setting)
    return {site.setting: expression_text(package, site) for site in sites}


def problems_of(errors: Iterable[Error]) -> list[str]:
    return [error.message.partition("\n")[0] for error in errors]


def raw_settings(outline: Outline, owner: Owner, saved: Mapping[str, str]) -> dict[str, str]:
    """The settings of a kind that has no description, under their saved names."""
    package, settings = outline.package, {}
    for name, text in sorted(saved.items()):
        if package.saved.property_site(owner, name):
            text = outline.variables.property_of(owner, name, text).shown
        if connection := GUID.fullmatch(text) and package.saved.connection(text):
            text = connection.name
        if text.strip() and len(text) < _LONGEST_RAW_SETTING and not GUID.fullmatch(text):
            settings[name] = shown_setting(package, name, text.strip())
    return settings


def variable_record(package: LoadedPackage, variable: Declared) -> Record:
    record: Record = {"name": variable.name, "type": str(variable.type or "Object")}
    site = package.saved.site(variable)
    if site and variable not in package.analyser.given:
        record["expression"] = expression_text(package, site)
    elif (value := package.analyser.value_of(variable)) and not value.unknown:
        record["value"] = value.shown if isinstance(value.shown, int) else str(value.shown)
    elif variable.sensitive:
        record["value"] = MASK
    return record


def variable_records(package: LoadedPackage, variables: Iterable[Declared]) -> list[Record]:
    return [variable_record(package, each) for each in sorted(variables, key=lambda v: v.name)]


def connection_record(outline: Outline, connection: Connection) -> Record:
    package, settings = outline.package, {}
    computed = outline.variables.connection(connection.id or connection.name)
    for name in sorted(connection.settings.keys() - _IDLE_SETTINGS):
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
    return filled(
        {"name": saved.get("ObjectName", ""), "end": end, "width": width != "0" and width}
    )


def configuration_records(package: LoadedPackage) -> list[Record]:
    return [
        {
            "name": each.name,
            "kind": _CONFIGURATIONS.get(each.type, "what an environment variable names"),
            "source": package.masker.text(each.source),
            "sets": each.target,
        }
        for each in (package.saved.configurations if package.saved.is_configured else ())
    ]


def task_record(outline: Outline, task: Task, into: Iterable[Constraint]) -> Record:
    """`into` are the constraints that lead to it."""
    package, step = outline.package, outline.steps[task]
    described = step.description
    settings = {**described.settings, **step.controls.settings}
    if task.parent is None:
        settings["locale"] = str(task.locale)
    if described.needs_function and not described.settings and task.data:
        saved = {child.name: child.text for child in task.data.children if not child.attributes}
        settings |= raw_settings(outline, task, saved | task.data.plain())
    for name, text in settings.items():
        settings[name] = outline.connection_name(text) if name == "connection" else text
    statements = [each.sql.shown.strip() for each in described.statements if not each.is_in_file]
    after = sorted((_constraint_record(package, link) for link in into), key=str)
    needs_all = all(link.needs_all for link in into)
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
        "reads_variables": list(described.uses) if described.needs_function else None,
        "sets_variables": list(described.assigns) if described.needs_function else None,
        "sql": "\n".join(statements),
        "code": described.code and described.code.source.strip(),
        "expressions": _task_expressions(package, task),
        "variables": variable_records(package, _own_variables(task)),
        "problems": problems_of(step.refusals),
    }
    return filled(record)


def _own_variables(task: Task) -> list[Declared]:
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


def _task_expressions(package: LoadedPackage, task: Task) -> dict[str, str]:
    of_loop = expressions_of(package, task.enumerator) if task.enumerator else {}
    return expressions_of(package, task) | of_loop


def _constraint_record(package: LoadedPackage, link: Constraint) -> Record:
    site = package.saved.site(link)
    return filled(
        {
            "task": link.before.name if link.before else "(missing)",
            "outcome": link.test != "expression" and link.outcome,
            "expression": site and expression_text(package, site),
            "either": link.test == "either",
        }
    )
