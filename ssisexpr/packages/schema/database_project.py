"""An SSDT project: its files, its settings, and its pre- and post-deployment scripts."""

from __future__ import annotations

import glob
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from ...errors import InputError, RefusalError, UnsupportedError, show
from ...sqltext.tokens import scan, word_at
from ...tsql import ObjectName
from ...tsql.deployment.sqlcmd import Script, find_within, read_sqlcmd
from ..dtsx.document import Element
from .msbuild import BuildFile, not_followed, read_build_file

_STAGES = {"PreDeploy": -1, "Build": 0, "PostDeploy": 1}
_SET_OPTIONS = {"AnsiNulls": "ANSI_NULLS", "QuotedIdentifier": "QUOTED_IDENTIFIER"}
_SWITCHES = {"true": "ON", "on": "ON", "false": "OFF", "off": "OFF"}
# A setting with one of its values, and the same as an option of ALTER DATABASE
_DATABASE_OPTIONS = {
    ("RecursiveTriggersEnabled", "true"): "RECURSIVE_TRIGGERS ON",
    ("DefaultCursor", "local"): "CURSOR_DEFAULT LOCAL",
    ("NumericRoundAbort", "true"): "NUMERIC_ROUNDABORT ON",
}
_OF_A_CONTAINED_DATABASE = {"IsNestedTriggersOn": "true", "TwoDigitYearCutoff": "2049"}
_WANTED = {
    *("Name", "DefaultCollation", "DefaultSchema", "Containment", "EnableDefaultSqlItems"),
    *("SqlCmdVariable", "ProjectReference"),
    *(name for name, _ in _DATABASE_OPTIONS),
    *_OF_A_CONTAINED_DATABASE,
    *_SET_OPTIONS,
    *_STAGES,
}
_IN_A_SCHEMA = ("TABLE", "VIEW", "PROC", "PROCEDURE", "FUNCTION", "SYNONYM", "SEQUENCE", "TYPE")


def read_project(file: Path, database: str | None = None) -> list[Script]:
    """Without `database`, the project's name is the database's."""
    project = read_build_file(file, _can_change_a_result)
    settings = project.properties
    database = database or settings.get("Name") or file.stem
    variables = {
        item.attributes.get("Include", ""): value.text
        for item in project.items
        for value in item.children
        if item.name == "SqlCmdVariable" and value.name == "DefaultValue"
    }
    creation = Script(file, database, _creation(file, database, settings), stage=-1, project=file)
    creation.notes += _references(file, database, project)
    scripts, own_options = [creation], _own_options(file, project)
    for path, stage in sorted(_files(file, project).items(), key=lambda each: each[1]):
        script = read_sqlcmd(path, database, file.parent, variables)
        script.stage, script.project = stage, file
        if stage == 0:
            options = _set_options(settings) | own_options[path]
            script.options = tuple(each for each in options.items() if each[1] == "OFF")
            _refuse_default_schema(script, settings.get("DefaultSchema") or "dbo")
        scripts.append(script)
    return scripts


def _can_change_a_result(element: Element) -> bool:
    is_script = element.attributes.get("Include", "").lower().endswith(".sql")
    return element.name in _WANTED or (element.name == "None" and is_script)


def _creation(file: Path, database: str, settings: dict[str, str]) -> str:
    """The database's settings that can change a result, as T-SQL."""
    name = ObjectName(database).quoted
    lines = [f"CREATE DATABASE {name}"]
    if collation := settings.get("DefaultCollation"):
        if not re.fullmatch(r"\w+", collation):
            raise InputError(f"{file}: {show(collation)} is no collation", code="bad-schema")
        lines[0] += f" COLLATE {collation}"
    for (setting, value), option in _DATABASE_OPTIONS.items():
        if settings.get(setting, "").lower() == value:
            lines.append(f"ALTER DATABASE {name} SET {option}")
    if settings.get("Containment", "").lower() == "partial":
        for setting, usual in _OF_A_CONTAINED_DATABASE.items():
            if (settings.get(setting) or usual).lower() != usual:
                message = f"{file}: {setting} {show(settings[setting])} is not supported"
                raise UnsupportedError(message, code="bad-schema")
    return "; ".join(lines)


def _references(file: Path, database: str, project: BuildFile) -> Iterator[str]:
    """A reference with no name for its database puts its objects into this one."""
    for item in project.items:
        is_apart = any(e.name.startswith("Database") and e.text.strip() for e in item.children)
        if item.name == "ProjectReference" and not is_apart:
            named = unquote(item.attributes.get("Include", "")).replace("\\", "/")
            yield (
                f"{file} includes the objects of {named}, which exist only if that is "
                f"given as a schema of {database} too"
            )


def _set_options(settings: dict[str, str]) -> dict[str, str]:
    given = ((option, settings.get(name, "").lower()) for name, option in _SET_OPTIONS.items())
    return {option: _SWITCHES[value] for option, value in given if value in _SWITCHES}


def _own_options(file: Path, project: BuildFile) -> defaultdict[Path, dict[str, str]]:
    """The SET options that single files have in place of the project's."""
    found: defaultdict[Path, dict[str, str]] = defaultdict(dict)
    for item in (each for each in project.items if each.name == "Build"):
        metadata = {**item.attributes, **{each.name: each.text.strip() for each in item.children}}
        if options := _set_options(metadata):
            for path in _matches(file, metadata.get("Include") or metadata.get("Update", "")):
                found[path] |= options
    return found


def _refuse_default_schema(script: Script, schema: str) -> None:
    tokens = [] if schema.lower() == "dbo" else list(scan(script.text, "mssql"))
    for at, token in enumerate(tokens[:-2]):
        creates = token.word == "CREATE" or (token.word == "ALTER" and tokens[at - 1].word == "OR")
        name = tokens[at + 2].text
        is_placed = word_at(tokens, at + 3) == "." or name.startswith("#")
        if creates and word_at(tokens, at + 1) in _IN_A_SCHEMA and not is_placed:
            raise UnsupportedError(
                f"{script.place(token.line)}: {show(name)} has no schema, and the project's "
                f"DefaultSchema, {show(schema)}, is not supported",
                code="bad-schema",
                hint="write the schema before the name",
            )


def _files(file: Path, project: BuildFile) -> dict[Path, int]:
    """Each script with its stage. A project in the SDK's style builds all that it does not name."""
    stages: dict[Path, int] = {}
    if project.has_sdk and project.properties.get("EnableDefaultSqlItems", "").lower() != "false":
        for path in _matches(file, "**/*.sql"):
            if path.relative_to(file.parent).parts[0].lower() not in ("bin", "obj"):
                stages[path] = 0
    for item in project.items:
        if item.name in _STAGES and re.search(r"[$@]\(", " ".join(item.attributes.values())):
            raise not_followed(file, item, "a computed path")
        for path in _matches(file, item.attributes.get("Remove", "") * (item.name == "Build")):
            if stages.get(path) == 0:
                del stages[path]
        if item.name in _STAGES:
            left_out = set(_matches(file, item.attributes.get("Exclude", "")))
            found = _matches(file, item.attributes.get("Include", ""))
            stages |= {path: _STAGES[item.name] for path in found if path not in left_out}
        elif item.name == "None":
            named = unquote(item.attributes.get("Include", ""))
            if (unbuilt := find_within(file.parent, file.parent, named)) and not stages.get(
                unbuilt
            ):
                stages.pop(unbuilt, None)
    return stages


def _matches(file: Path, listed: str) -> Iterator[Path]:
    """MSBuild separates paths by semicolons, and escapes characters as a URL does."""
    folder = file.parent
    for written in filter(None, map(str.strip, listed.split(";"))):
        names = [unquote(written)]
        if ("*" in written or "?" in written) and find_within(folder, folder, written):
            pattern = unquote(written).replace("\\", "/").replace("[", "[[]")
            found = sorted(glob.glob(pattern, root_dir=folder, recursive=True))
            names = [name for name in found if os.path.isfile(folder / name)]
        for name in names:
            if (path := find_within(folder, folder, name)) is None:
                message = f"{file} names {show(name)}, which lies outside its folder"
                raise RefusalError(message, code="bad-schema")
            yield path
