"""The named parts of a package, each with all its saved settings, understood or not."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import field
from typing import TypeAlias

from ...dataclass import dataclass
from ...packages.dtsx.document import Element
from ...packages.dtsx.model import Owner

Saved: TypeAlias = "str | tuple[str | Item, ...]"
"""A setting's text, with each id in it replaced by the item that it stands for."""

COMPUTED = "expression for "  # starts the key of a property expression

# Ids, version stamps, and what only the designer reads
IGNORED_SETTINGS = frozenset(
    """refId id ID DTSID ObjectName CreationDate CreatorName CreatorComputerName VersionBuild
    VersionGUID VersionMajor VersionMinor VersionComments LastModifiedProductVersion PackageType
    PackageFormatVersion TaskContact ThreadHint IncludeInDebugDump PackageID VersionID EventID
    VSTAMajorVersion VSTAMinorVersion space DesignTimeProperties PackageVariable""".split()  # noqa: SIM905
)
# The new layout leaves these out where they have their defaults, and the old one writes them.
DEFAULTS = {
    **dict.fromkeys(
        """Disabled FailPackageOnFailure FailParentOnFailure DelayValidation DisableEventHandlers
        EnableConfig SaveCheckpoints SuppressConfigurationWarnings ForceExecValue LogicalAnd Retain
        EvaluateAsExpression ReadOnly RaiseChangedEvent Sensitive Required Unicode TextQualified
        ColumnNamesInFirstDataRow IsStoredProc TaskOverwriteDestFile TaskIsSourceVariable
        TaskIsDestinationVariable isSorted isErrorOut hasSideEffects dangling usesDispositions
        deleteOutputOnPathDetached""".split(),  # noqa: SIM905
        "false",
    ),
    **dict.fromkeys(
        """CheckpointUsage PackagePriorityClass ExecutionLocation ExecValue HeaderRowsToSkip
        DataRowsToSkip ColumnWidth MaximumWidth DataPrecision DataScale TimeOut ConfigurationType
        sortKeyPosition comparisonFlags specialFlags exclusionGroup mappedColumnId length precision
        scale codePage""".split(),  # noqa: SIM905
        "0",
    ),
    **dict.fromkeys(("ForceExecutionResult", "MaxConcurrentExecutables", "localeId"), "-1"),
    **dict.fromkeys(("MaxErrorCount", "TransactionOption", "ProtectionLevel"), "1"),
    **dict.fromkeys(("errorRowDisposition", "truncationRowDisposition"), "NotUsed"),
    **dict.fromkeys(("BypassPrepare", "validateExternalMetadata"), "true"),
    "EvalOp": "2",
    "ISOLevel": "1048576",
    "LocaleID": "-1",
    "ResultType": "ResultSetType_None",
    "SqlStmtSourceType": "DirectInput",
    "TaskOperationType": "CopyFile",
    "usageType": "readOnly",
}
_VALUES = ("ParameterValue", "Value")
_NAMING = ("Name", "ObjectName", "VariableName", "ParameterName", "ResultName")
_WRAPPERS = frozenset(
    """ObjectData Properties ForEachVariableMappings LogProviders SelectedLogProviders FEFEProperty
    ForEachEnumerator arrayElements""".split()  # noqa: SIM905
)


@dataclass(eq=False)
class Item:
    """It is compared only with one of the same `title`."""

    title: str
    name: str
    parent: Item | None
    owner: Owner | None = None
    id: str = ""
    ends: tuple[str | Item, ...] = ()  # what tells it apart, if its name does not
    settings: dict[str, Saved] = field(default_factory=dict)
    secrets: set[str] = field(default_factory=set)  # the settings that are marked as sensitive
    children: list[Item] = field(default_factory=list)
    ordered: list[Item] = field(default_factory=list)  # those below it whose order counts

    def __post_init__(self) -> None:
        if self.parent:
            self.parent.children.append(self)

    def __repr__(self) -> str:
        return f"<{self.title} {self.name}>"

    def walk(self) -> Iterator[Item]:
        stack = [self]
        while stack:
            yield (item := stack.pop())
            stack += reversed(item.children)

    def outwards(self) -> Iterator[Item]:
        item: Item | None = self
        while item:
            yield item
            item = item.parent

    def set(self, key: str, value: Saved, *, is_secret: bool = False) -> None:
        """A key that is taken gets a number."""
        free, count = key, 1
        while free in self.settings:
            count += len(self.settings)
            free = f"{key} ({count})"
        self.settings[free] = value
        if is_secret:
            self.secrets.add(free)

    def take(self, root: Element, skip: Collection[str] = (), prefix: str = "") -> None:
        """Make a setting of each attribute and text in an element, but those named in `skip`."""
        stack = [(root, prefix, False)]
        while stack:
            element, path, is_secret = stack.pop()
            attributes = element.plain()
            is_secret |= element.is_sensitive
            skipped = skip if element is root else ()
            for name, text in attributes.items():
                is_key = name in _NAMING and text and path.endswith(text)
                if not (name in IGNORED_SETTINGS or name in skipped or is_key):
                    self.set(f"{path} {name}".lstrip(), text, is_secret=is_secret)
            is_value = element.name == "VariableValue" or attributes.get("Name") in _VALUES
            if not element.children and (is_value or element.text.strip() or _is_blank(element)):
                self.set(path or element.name, element.text, is_secret=is_secret)
            for child, key in reversed(list(_keyed(element))):
                if not (key in IGNORED_SETTINGS or key in skipped or child.name in skipped):
                    stack.append((child, f"{path} {key}".strip(), is_secret))


def _is_blank(element: Element) -> bool:
    """Whether its text is spaces or tabs, which unlike a line break are not the XML's layout."""
    return element.text.isspace() and "\n" not in element.text


def _keyed(parent: Element) -> Iterator[tuple[Element, str]]:
    """Each child goes by its name. One that has none goes by its position, which then counts."""
    tags = Counter(child.name for child in parent.children)
    seen: Counter[str] = Counter()
    for child in parent.children:
        tag, attributes = child.name, child.plain()
        seen[tag] += 1
        if tag == "Property":
            yield child, attributes.get("Name", "")
        elif tag == "PropertyExpression":
            yield child, COMPUTED + attributes.get("Name", "")
        elif tag in _WRAPPERS or (parent.name == "ObjectData" and len(parent.children) == 1):
            yield child, ""
        elif name := _name_of(child, attributes):
            yield child, f"{tag} {name}"
        else:
            yield child, f"{tag} {seen[tag]}" if tags[tag] > 1 else tag


def _name_of(element: Element, attributes: dict[str, str]) -> str:
    inner = {child.plain().get("Name", child.name): child.text for child in element.children}
    names = (attributes.get(key) or inner.get(key, "") for key in _NAMING)
    name = next((each for each in names if each and not each.startswith("{")), "")
    # OLE DB takes parameters whose names are words in the order of the file.
    is_positional = element.name == "ParameterBinding" and not (name.isdecimal() or "@" in name)
    return "" if is_positional else name
