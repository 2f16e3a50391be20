"""How the SSIS catalog names packages and parameters, and what those names mean here."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...errors import InputError, UsageError, show
from ..controlflow.child_packages import member_called
from ..controlflow.configurations import PropertySetting
from ..dtsx.project import Archive, Project

_TYPES = "Boolean|S?Byte|Char|DateTime|Decimal|Double|Single|String|U?Int(?:16|32|64)"
_PARAMETER = re.compile(
    rf"(?:\$(Project|Package|ServerOption)::)?(.+?)(?:\((?:System\.)?(?:{_TYPES})\))?",
    re.IGNORECASE | re.DOTALL,
)
_OF_A_CONNECTION = re.compile(r"CM\.(.+)\.(\w+)", re.DOTALL)


def read_parameters(
    pairs: Iterable[tuple[str, str]],
) -> tuple[dict[str, str], list[PropertySetting]]:
    """The values for parameters, and the settings of connections, among the catalog's parameters.

    A value is read in its parameter's own type. The server's options change no result.
    """
    variables, settings = {}, []
    for written, text in pairs:
        if not (found := _PARAMETER.fullmatch(written.strip())):
            raise UsageError("a parameter has no name", code="bad-option")
        scope, name = (found[1] or "Package").title(), found[2]
        if connection := _OF_A_CONNECTION.fullmatch(name):
            path = rf"\Package.Connections[{connection[1]}].Properties[{connection[2]}]"
            settings.append(PropertySetting(path, text))
        elif scope != "Serveroption":
            variables[f"${scope}::{name}"] = text
    return variables, settings


def catalog_package(catalog_path: str, near: Sequence[str]) -> str:
    r"""The path of the package that `\SSISDB\Folder\Project\Name.dtsx` ends with.

    Each of `near` is a project's archive or folder, or a file in that folder.
    """
    found: dict[str, str] = {}
    for project in map(_project_at, near):
        if member := member_called(project, catalog_path):
            found.setdefault(os.path.realpath(label := project.label(member)), label)
    if len(found) > 1:
        message = f"{show(catalog_path, 200)} could be {' or '.join(found.values())}"
        hint = "add /Project with the folder or the .ispac file that holds the one you mean"
        raise UsageError(message, code="many-packages", hint=hint)
    if not found:
        message = f"the project has no package named {show(catalog_path, 200)}"
        raise InputError(message, code="no-package")
    return next(iter(found.values()))


def _project_at(given: str) -> Project:
    path = Path(re.sub(r"(?is)(?<=\.ispac)#.*", "", given))
    if not path.exists():
        raise InputError(f"there is no {path}", code="no-package")
    if path.is_dir():
        return Project(path)
    return Archive(path) if path.suffix.lower() == ".ispac" else Project(path.parent)
