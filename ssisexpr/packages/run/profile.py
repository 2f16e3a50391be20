"""A profile: a run's options in a TOML file, under the long names of the command line."""

from __future__ import annotations

import datetime as dt
import glob
import os
import re
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from ...connectors import Address, read_text
from ...dataclass import dataclass
from ...errors import UsageError, show
from ...expression.settings import Setting
from ...sqltext.names import name_parts
from ..resources.files.windows_paths import folded, path_parts

# The options whose entries replace only those of the same name. Any other is replaced whole.
MERGED = ("var", "path", "table", "connection", "source", "dest")

# The options that take a path, those that take one after `NAME=`, and those where that is optional
_PATHS = {
    "packages",
    "output",
    "scripts",
    "var-file",
    "database",
    "config",
    "junit",
    "stubs",
    "log",
    "publish",
}
_NAMED_PATHS = {"source", "dest", "expect", "connection", "path", "table"}
_SCRIPTS = {"init", "schema"}


@dataclass(frozen=True)
class Profile:
    """`settings` has the chosen environment laid over the rest, and its paths lead from the current
    folder. Each value is a boolean, a text, a number or a time, or a list of texts."""

    file: Path | None = None
    environment: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    packages: list[str] = field(default_factory=list)
    environments: Collection[str] = ()
    keys: Collection[str] = ()  # those of every environment

    @classmethod
    def read(cls, path: str | os.PathLike[str] | None, environment: str | None = None) -> Profile:
        """An environment that it lacks may still be a build configuration, so that is no error."""
        if path is None:
            return cls(environment=environment)
        saved = _read(file := Path(path))
        tables = saved.pop("environment", {})
        if isinstance(tables, str):
            environment, tables = tables if environment is None else environment, {}
        if not (isinstance(tables, dict) and all(isinstance(t, dict) for t in tables.values())):
            message = f"{file}: environment takes a name, or tables such as [environment.live]"
            raise UsageError(message, code="bad-profile")
        layers = {name.casefold(): _layer(file, table) for name, table in tables.items()}
        if len(layers) < len(tables):
            message = f"{file} has two environments whose names differ only in case"
            raise UsageError(message, code="bad-profile")
        settings = _layer(file, saved)
        keys = [key for layer in (settings, *layers.values()) for key in layer]
        if "environment" in keys:
            raise UsageError(f"{file}: one environment cannot name another", code="bad-profile")
        for key, value in (
            {} if environment is None else layers.get(environment.casefold(), {})
        ).items():
            if key in MERGED:
                value = [*not_replaced(key, settings.get(key, []), value), *value]
            settings[key] = value
        return cls(file, environment, settings, settings.pop("packages", []), list(tables), keys)

    def refuse_unknown_keys(self, known: Collection[str], command: str) -> None:
        for key in self.keys:
            if key not in known:
                near = get_close_matches(key, known, 1)
                message = f"{self.file} sets {show(key)}, which is not an option of {command}"
                hint = f"did you mean {near[0]}?" if near else None
                raise UsageError(message, code="bad-profile", hint=hint)

    def sets_variable(self, name: str) -> bool:
        return any(same_name("var", name, _name_in("var", e)) for e in self.settings.get("var", ()))


def not_replaced(key: str, entries: list[str], later: Collection[str]) -> list[str]:
    """Those `NAME=VALUE` entries of an option whose names no later entry has."""
    names = [_name_in(key, entry) for entry in later]
    return [e for e in entries if not any(same_name(key, _name_in(key, e), n) for n in names)]


def _name_in(key: str, entry: str) -> str:
    setting = Setting.parse(entry) if key == "var" else None
    return setting.variable if setting else entry.partition("=")[0]


def same_name(key: str, one: str, other: str) -> bool:
    """Whether two spellings mean one variable, path, table, connection or component."""
    if key == "var":
        return one.removeprefix("User::") == other.removeprefix("User::")
    if key == "path":
        return folded(path_parts(one)) == folded(path_parts(other))
    if key == "table":
        pairs = zip(reversed(name_parts(one)), reversed(name_parts(other)), strict=False)
        return all((a or "dbo").lower() == (b or "dbo").lower() for a, b in pairs)
    return one.casefold() == other.casefold()


def split_setting(text: str) -> tuple[str, str] | None:
    """The parts of `PATH=VALUE`. A property's path can hold an `=` only between brackets."""
    found = re.fullmatch(r"((?:[^=\[]|\[[^\]]*\])+)=(.*)", text, re.DOTALL)
    return (found[1], found[2]) if found else None


def _read(file: Path) -> dict[str, Any]:
    if not file.is_file():
        raise UsageError(f"there is no profile {Address.parse(file)}", code="bad-profile")
    content = read_text(file)
    try:
        return tomllib.loads(content)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = r"write a Windows path in single quotes: 'C:\Data=data'" if "\\" in content else None
        raise UsageError(f"{file} is not TOML: {error}", code="bad-profile", hint=hint) from None


def _layer(file: Path, table: Mapping[str, Any]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for written, saved in table.items():
        key, values = written.replace("_", "-"), saved if isinstance(saved, list) else [saved]
        is_list = isinstance(saved, list) or key in (*MERGED, "packages")
        if key == "no-keep-inputs" and isinstance(saved, bool):
            key, saved = "keep-inputs", not saved
        if key in settings:
            raise UsageError(f"{file} sets {key} twice", code="bad-profile")
        if isinstance(saved, bool) and not is_list:
            settings[key] = saved
        elif not all(type(value) in (str, int, float, dt.date, dt.datetime) for value in values):
            message = f'{file}: {key} takes one value, or an array such as ["NAME=VALUE"]'
            raise UsageError(message, code="bad-profile")
        elif any("\0" in str(value) for value in values):
            raise UsageError(f"{file}: {key} holds a NUL character", code="bad-profile")
        elif is_list:
            settings[key] = [_anchored(key, str(value), file.parent) for value in values]
        else:
            settings[key] = (
                _anchored(key, str(saved), file.parent)
                if isinstance(saved, str) or key in _PATHS
                else saved
            )
    if "" in settings.get("packages", ()):
        raise UsageError(f"{file}: one of its packages is an empty path", code="bad-profile")
    return settings


def _anchored(key: str, text: str, folder: Path) -> str:
    """An option's value, with its path taken from the profile's folder."""
    names_a_file = key == "program" and "/" in text.partition("=")[2]  # or else it is on PATH
    if key not in _NAMED_PATHS | _SCRIPTS and not names_a_file:
        return _from(folder, text) if key in _PATHS else text
    is_named = "=" in text and not (key in _SCRIPTS and os.path.exists(folder / text))
    left, equals, right = text.partition("=") if is_named else ("", "", text)
    if key == "schema" and re.search(r"[*?[]", right) and not os.path.exists(folder / right):
        folder = Path(glob.escape(str(folder)))
    return left + equals + _from(folder, right)


def _from(folder: Path, location: str) -> str:
    if embedded := re.fullmatch(r"((?:sqlite|tsql)[\w+]*:///)(?!:memory:|file:)(.+)", location):
        return embedded[1] + _from(folder, embedded[2])
    if location in ("", "-") or folder == Path() or Address.parse(location).kind == "database":
        return location
    return os.path.join(folder, location)
