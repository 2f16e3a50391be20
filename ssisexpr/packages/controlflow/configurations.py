"""Applies a package's configurations and the user's settings, in the order that SSIS has."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from ...connectors import Outputs, find_column
from ...errors import Error, InputError, UsageError, show
from ...options import VALUE, Option
from ...sqltext.names import name_parts
from ..dtsx.document import number, parse_readable
from ..dtsx.model import Configuration, Connection, DeclaredVariable, Task
from ..dtsx.project import Project
from ..resources.databases.servers import Databases, EmbeddedDatabase
from ..resources.files.file_system import Access, Files
from ..variables.loaded_package import LoadedPackage
from ..variables.store import Variables
from .child_packages import pass_value
from .followed_properties import is_followed
from .property_paths import PropertyTarget, find_target, set_property
from .state import RunState

_PARENT, _FILE, _ENVIRONMENT, _REGISTRY, _TABLE = 0, 1, 2, 3, 7
_INDIRECT = {4: _PARENT, 5: _FILE, 6: _REGISTRY, 8: _TABLE}
# The codes of the errors that say that a setting of the user's is wrong
SETTING_FAULTS = ("unknown-property", "property-value", "variable-value")
_TABLE_COLUMNS = ("ConfigurationFilter", "PackagePath", "ConfiguredValue")


class PropertySetting(NamedTuple):
    path: str
    text: str
    is_in_file: bool = False  # a file may serve several packages, and often sets idle properties


def read_configuration_file(path: Path) -> list[PropertySetting]:
    data = Project(path.parent).read(path.name)
    root = parse_readable(data, str(path), "DTSConfiguration", "a configuration file")
    return [
        PropertySetting(entry.attributes.get("Path", ""), value.text, is_in_file=True)
        for entry in root.all("Configuration")
        if (value := entry.first("ConfiguredValue"))
    ]


def settings_for(
    package: LoadedPackage, packages: Sequence[LoadedPackage], given: Sequence[PropertySetting]
) -> list[PropertySetting]:
    """`given`, less those that only other packages of the run have a place for."""

    def fits(setting: PropertySetting, each: LoadedPackage) -> bool:
        return find_target(Variables(each), setting.path) is not None

    others = [each for each in packages if each is not package]
    return [
        s for s in given if not others or fits(s, package) or not any(fits(s, o) for o in others)
    ]


def parent_settings(variables: Variables) -> Iterator[tuple[str, PropertyTarget]]:
    """Each variable of a calling package that a configuration names, with what it sets."""
    saved = variables.package.saved
    for each in saved.configurations if saved.is_configured else ():
        is_of_parent = _INDIRECT.get(each.type, each.type) == _PARENT
        if is_of_parent and (target := find_target(variables, each.target)):
            yield each.source if each.type == _PARENT else f"%{each.source}%", target


class Configurator:
    """`problems` gathers what is lacking or refused, each with its configuration's name."""

    def __init__(self, context: RunState, variables: Variables, files: Files) -> None:
        self._context, self._variables, self._files = context, variables, files
        self._given: dict[PropertyTarget, PropertySetting] = {}
        self._failed: set[Configuration] = set()  # those not applied, in whole or in part
        self.problems: list[tuple[str, Error]] = []
        self.from_parent: list[str] = []  # the caller's variables that were read
        self._owners: set[object] = set()  # the variables, tasks and connections that were set

    def apply(self, given: Sequence[PropertySetting] = ()) -> None:
        """The package's own, then the user's, then its own again, then its caller's variables."""
        saved = self._variables.package.saved
        own = saved.configurations if saved.is_configured else ()
        is_2005 = number(saved.root.settings.get("PackageFormatVersion"), 8) < 3
        if given:
            for configuration in () if is_2005 else own:
                with suppress(Error):  # the user's settings may fix it
                    self._configure(configuration, warns=False)
            if not is_2005:
                self._set_given(given)
        for configuration in sorted(own, key=lambda c: _INDIRECT.get(c.type, c.type) == _PARENT):
            try:
                self._configure(configuration, warns=True)
            except Error as error:
                self.problems.append((f"Configurations/{configuration.name}", error))
        if is_2005:
            self._set_given(given)
        if failed := [each.name for each in own if each in self._failed]:
            self._variables.set_system(saved.root, {"FailedConfigurations": "; ".join(failed)})

    def missing_parameters(
        self, bound: Collection[str]
    ) -> Iterator[tuple[DeclaredVariable, UsageError]]:
        """Those marked Required that nothing has set. `bound` names those that the caller binds.

        The catalog refuses to run without one, but the designer uses its saved value.
        """
        package, is_child = self._variables.package, self._variables.caller is not None
        shared = () if is_child else package.scopes.project.values()
        for each in (*shared, *package.saved.root.variables.values()):
            is_set = each in package.analyser.given or each in self._owners
            if each.required and not is_set and each.name.removeprefix("$Package::") not in bound:
                whose = "" if each in shared else f" of {package.file_name}"
                message = f"the parameter {each.name}{whose} is marked Required"
                option = Option("variables", {each.name: VALUE})
                hint = "bind it in the task that calls it" if is_child else f"give {option}"
                yield each, UsageError(message, code="required-parameter", hint=hint)

    def _set_given(self, given: Sequence[PropertySetting]) -> None:
        for setting in given:
            path, _, is_in_file = setting
            target = find_target(self._variables, path)
            if target is None and is_in_file:
                self._context.note(
                    f"a configuration file sets {path}, which does not exist in the package"
                )
                continue
            if target is None:
                raise self._unknown(path)
            if not is_in_file:
                self._refuse_slips(target, setting)
            try:
                self._set(target, setting)
            except InputError as error:
                raise error.converted(UsageError) from None
            self._given[target] = setting
            saved, (owner, name) = self._variables.package.saved, target
            is_value = isinstance(owner, DeclaredVariable) and name == "value"
            if saved.location(owner) if is_value else saved.property_location(owner, name):
                self._context.note(f"an expression overrode the value given for {path}")
        # What a task reads can depend on its other settings, so they are all made first.
        for target, setting in self._given.items():
            if not (setting.is_in_file or is_followed(self._variables, target)):
                raise self._unknown(setting.path)

    def _set(self, target: PropertyTarget, setting: PropertySetting) -> None:
        self._owners.add(target.owner)
        try:
            set_property(self._variables, target, setting.text, is_in_file=setting.is_in_file)
        except InputError as error:
            if error.code != "property-value":
                raise
            raise error.amended(message=f"{setting.path} {error.message}") from None

    def _unknown(self, path: str) -> UsageError:
        message = f"{self._variables.package.file} has nothing that can be set at {path}"
        hint = r"a path is like \Package.Variables[User::Name].Properties[Value]"
        return UsageError(message, code="unknown-property", hint=hint)

    def _refuse_slips(self, target: PropertyTarget, setting: PropertySetting) -> None:
        owner, name = target
        is_named = isinstance(owner, Task | Connection | DeclaredVariable) and name == "name"
        if is_named and setting.text != getattr(owner, "name", "").rpartition("::")[2]:
            raise UsageError(f"{setting.path} cannot be changed", code="property-value")
        if isinstance(owner, Connection) and name == "connectionstring":
            inner = {part.strip().casefold() for part in setting.text.split(";")[1:-1]}
            for other in self._variables.package.saved.connections:
                if {other.name.casefold(), other.id.casefold()} & (inner - {""}):
                    message = (
                        f'the connection string given for "{owner.name}" also includes the one '
                        f'for "{other.name}"'
                    )
                    hint = "give each connection separately, or put each string in double quotes"
                    raise UsageError(message, code="property-value", hint=hint)

    def _configure(self, configuration: Configuration, *, warns: bool) -> None:
        def warn(problem: str, *, has_failed: bool = True) -> None:
            if warns:
                self._context.note(f'the configuration "{configuration.name}" {problem}')
            if warns and has_failed:
                self._failed.add(configuration)

        kind, source = configuration.type, configuration.source
        if kind in _INDIRECT or kind == _ENVIRONMENT:
            if (value := self._context.environment_variables.get(source.strip().upper())) is None:
                return warn(
                    f"was not applied: give {Option('env', [source])} to pass that variable"
                )
            kind, source = _INDIRECT.get(kind, kind), value
        if kind == _PARENT:
            return self._from_parent(source, configuration.target, warn)
        if kind == _ENVIRONMENT:
            settings = [PropertySetting(configuration.target, source)]
        elif kind == _TABLE:
            settings = list(self._from_table(source))
        elif kind != _FILE:
            return warn("was not applied: it is in the Windows registry")
        elif (file := self._files.path(source, Access.READ)).is_file():
            settings = read_configuration_file(file)
        else:
            return warn(f"was not applied: there is no {source}")
        for path, text, _ in settings:
            if (target := find_target(self._variables, path)) is None:
                warn(f"sets {path}, which does not exist in the package")
                continue
            self._set(target, PropertySetting(path, text, is_in_file=True))
            if (given := self._given.get(target)) and given.text != text:
                warn(f"overrode the value given for {given.path}", has_failed=False)
        return None

    def _from_parent(self, name: str, path: str, warn: Callable[[str], None]) -> None:
        variables = self._variables
        try:
            if variables.caller is None:
                raise KeyError(name)
            caller, task = variables.caller.owner_of(name)
        except KeyError:
            return warn(f"was not applied: no calling package has a variable {name}")
        if (target := find_target(variables, path)) is None:
            return warn(f"sets {path}, which does not exist in the package")
        self.from_parent.append(name)
        self._owners.add(target.owner)
        if isinstance(target.owner, DeclaredVariable) and target.property == "value":
            return pass_value(caller, name, task, variables, target.owner)
        text = str(caller.use(caller.named(name, task)))
        return self._set(target, PropertySetting(path, text, is_in_file=True))

    def _from_table(self, source: str) -> Iterator[PropertySetting]:
        if len(parts := re.findall(r'"([^"]*)"', source)) != 3:
            raise InputError(f"{show(source)} names no table and filter", code="bad-configuration")
        connection, table = self._variables.connection(parts[0]), name_parts(parts[1])
        servers = self._context.servers
        if isinstance(target := servers.target(connection), EmbeddedDatabase):
            self._context.require_table(target, table)
        with ExitStack() as cleanup, Outputs() as outputs:
            session = Databases(servers, outputs, cleanup).session(connection)
            rows = cleanup.enter_context(session.read_table(table)).read_all()
        if None in (names := [find_column(name, rows.column_names) for name in _TABLE_COLUMNS]):
            message = f"{parts[1]} lacks one of the columns {', '.join(_TABLE_COLUMNS)}"
            raise InputError(message, code="bad-configuration")
        for own, path, value in zip(*(rows[name].to_pylist() for name in names), strict=True):
            if str(own).rstrip().casefold() == parts[2].rstrip().casefold():
                yield PropertySetting(str(path), "" if value is None else str(value))
