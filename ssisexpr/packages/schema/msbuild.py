"""Reading an MSBuild project. What only a build could decide is refused."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ... import limits
from ...connectors.oserrors import naming_os_errors
from ...errors import Error, InputError, LimitError, UnsupportedError, show
from ..dtsx.document import Element, parse

# Microsoft's own imports and those of NuGet packages bring tools, and are taken to add no scripts.
_TOOLING = re.compile(r"(?i)(?:^|[\\/)])(?:Microsoft\.[^\\/]*$|(?:packages|\.nuget|\.paket)[\\/])")


class BuildFile(NamedTuple):
    properties: dict[str, str]
    items: list[Element]
    has_sdk: bool


def read_build_file(file: Path, is_wanted: Callable[[Element], bool]) -> BuildFile:
    """It has only the properties and the items that are wanted."""
    root = _document(file)
    for each in root.walk():
        imported = each.attributes.get("Project", "")
        if each.name == "Import" and not ("Sdk" in each.attributes or _TOOLING.search(imported)):
            raise not_followed(file, each, f"the import of {show(imported, 200)}")
    found: dict[str, list[Element]] = {"PropertyGroup": [], "ItemGroup": []}
    for top in root.children:
        for group in (each for each in top.walk() if each.name in found):
            for each in filter(is_wanted, group.children):
                if group is not top:
                    raise not_followed(file, each, f"{each.name} inside a {top.name}")
                if any(part.attributes.get("Condition") for part in (group, *each.walk())):
                    raise not_followed(file, each, f"{each.name} under a condition")
                found[group.name].append(each)
    return BuildFile(
        {each.name: each.text.strip() for each in found["PropertyGroup"]},
        found["ItemGroup"],
        any(each.name == "Sdk" or "Sdk" in each.attributes for each in (root, *root.children)),
    )


def not_followed(file: Path, element: Element, what: str) -> Error:
    return UnsupportedError(
        f"{file}, line {element.line}: {what} needs MSBuild, and could change the database",
        code="bad-schema",
        hint="give the project's scripts instead, as DATABASE=FOLDER/**/*.sql",
    )


def _document(file: Path) -> Element:
    with naming_os_errors("read", str(file)), file.open("rb") as opened:
        data = opened.read(limits.MAX_PACKAGE_BYTES + 1)
    if len(data) > limits.MAX_PACKAGE_BYTES:
        message = f"{file} is longer than {limits.MAX_PACKAGE_BYTES:,} bytes"
        raise LimitError(message, code="script-too-long")
    try:
        root = parse(data, str(file))
    except Error as error:
        raise error.within("the database project cannot be read") from None
    if root.name != "Project":
        raise InputError(f"{file} is not a database project", code="bad-schema")
    return root
