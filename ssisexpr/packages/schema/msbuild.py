"""Reading an MSBuild project. What only a build could decide is refused when it is asked for."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from ... import limits
from ...connectors.oserrors import naming_os_errors
from ...errors import Error, InputError, LimitError, UnsupportedError, show
from ..dtsx.document import Element, parse

# These imports bring tools, and are taken to add no scripts.
_TOOLING = re.compile(
    r"""(?ix) ^\$\((?:MSBuildExtensionsPath|NuGetPackageRoot)
    | (?:^|[\\/)]) (?:Microsoft\.[^\\/]*$ | \.nuget[\\/] | packages[\\/][^\\/]*\d\.\d)"""
)
_COMPUTED = re.compile(r"[$@%]\(")
_GROUPS = ("PropertyGroup", "ItemGroup", "ItemDefinitionGroup")


class BuildFile:
    """Names are matched in any letter case."""

    def __init__(self, file: Path) -> None:
        self.file, self.root = file, _document(file)
        self.has_sdk = any(
            each.name == "Sdk" or "Sdk" in each.attributes
            for each in (self.root, *self.root.children)
        )
        # Each property or item, with the group that holds it and the root's child that holds that
        self._members: defaultdict[str, list[tuple[Element, Element, Element]]] = defaultdict(list)
        for top in self.root.children:
            for each in top.walk():
                if each.name == "Import" and "Sdk" not in each.attributes:
                    self._check_import(each)
                for member in each.children if each.name in _GROUPS else ():
                    self._members[member.name.lower()].append((member, each, top))

    def _check_import(self, element: Element) -> None:
        if not _TOOLING.search(imported := element.attributes.get("Project", "")):
            raise self.refusal(element, f"the import of {show(imported, 200)}")

    def elements(self, *names: str) -> list[Element]:
        """The properties or items of some names, in the file's order."""
        found = (each for name in names for each in self._settled(name))
        return sorted(found, key=lambda each: each.offset)

    def _settled(self, name: str) -> Iterator[Element]:
        for member, group, top in self._members[name.lower()]:
            if group is not top or group.name == "ItemDefinitionGroup":
                raise self.refusal(member, f"{member.name} inside <{top.name}>")
            self._require_no_condition(member, group)
            yield member

    def _require_no_condition(self, element: Element, *around: Element) -> None:
        if any(each.attributes.get("Condition") for each in (element, *around)):
            raise self.refusal(element, f"{element.name} under a condition")

    def property(self, name: str) -> str:
        """Its last value, or nothing."""
        found = self.elements(name)
        return unquote(self.literal(found[-1], found[-1].text.strip())) if found else ""

    def metadata(self, item: Element, name: str) -> str:
        own = [each for each in item.children if each.name.lower() == name.lower()]
        for each in own:
            self._require_no_condition(each)
        return unquote(self.literal(item, own[-1].text if own else item.attributes.get(name, "")))

    def literal(self, element: Element, text: str) -> str:
        if _COMPUTED.search(text):
            raise self.refusal(element, f"the computed value of {element.name}")
        return text

    def refusal(self, element: Element, what: str) -> Error:
        return UnsupportedError(
            f"{self.file}, line {element.line}: {what} is not supported, and could change the "
            "database",
            code="bad-schema",
            hint="in a copy of the project's folder, "
            "replace that part with its literal value or remove it",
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
