"""An SSDT project: its files, its settings, and its pre- and post-deployment scripts."""

from __future__ import annotations

import glob
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from ...errors import Error, InputError, RefusalError, UnsupportedError, show
from ...sqltext.batches import cut_batches
from ...sqltext.statements import cut_statements, module_at
from ...sqltext.tokens import word_at
from ...tsql import ObjectName
from ...tsql.deployment.sqlcmd import Script, find_within, read_sqlcmd
from .msbuild import BuildFile

_STAGES = {"predeploy": -1, "build": 0, "postdeploy": 1}
_SET_OPTIONS = {"AnsiNulls": "ANSI_NULLS", "QuotedIdentifier": "QUOTED_IDENTIFIER"}
_SWITCHES = {"true": "ON", "on": "ON", "false": "OFF", "off": "OFF"}
# A setting with one of its values, and the same as an option of ALTER DATABASE
_DATABASE_OPTIONS = {
    ("RecursiveTriggersEnabled", "true"): "RECURSIVE_TRIGGERS ON",
    ("DefaultCursor", "local"): "CURSOR_DEFAULT LOCAL",
    ("NumericRoundAbort", "true"): "NUMERIC_ROUNDABORT ON",
}
_OF_A_CONTAINED_DATABASE = {
    "IsNestedTriggersOn": "true",
    "TwoDigitYearCutoff": "2049",
    "DefaultLanguage": "1033",
}
_IN_A_SCHEMA = ("TABLE", "VIEW", "PROC", "PROCEDURE", "FUNCTION", "SYNONYM", "SEQUENCE", "TYPE")


def read_project(file: Path, database: str | None = None) -> list[Script]:
    """Without `database`, the project's name is the database's."""
    project = BuildFile(file)
    database = database or _name(project)
    variables = {
        item.attributes.get("Include", ""): project.metadata(item, "DefaultValue")
        for item in project.elements("SqlCmdVariable")
        if any(each.name == "DefaultValue" for each in item.children)
    }
    creation = Script(file, database, _creation(project, database), stage=-1, project=file)
    creation.notes += _references(project, database)
    shared, own = _set_options(project.property), _own_options(project)
    scripts, default_schema = [creation], project.property("DefaultSchema") or "dbo"
    for path, stage in sorted(_files(project).items(), key=lambda each: each[1]):
        script = read_sqlcmd(path, database, file.parent, variables)
        script.stage, script.project = stage, file
        if stage == 0:
            script.options = tuple(o for o in (shared | own[path]).items() if o[1] == "OFF")
            if default_schema.lower() != "dbo":
                _require_schemas(script, default_schema)
        scripts.append(script)
    return scripts


def _name(project: BuildFile) -> str:
    with suppress(UnsupportedError):  # such as $(MSBuildProjectName)
        return project.property("Name") or project.file.stem
    return project.file.stem


def _creation(project: BuildFile, database: str) -> str:
    """The database's settings that can change a result, as T-SQL."""
    name = ObjectName(database).quoted
    lines = [f"CREATE DATABASE {name}"]
    if collation := project.property("DefaultCollation"):
        if not re.fullmatch(r"\w+", collation):
            message = f"{project.file}: {show(collation)} is not a collation"
            raise InputError(message, code="bad-schema")
        lines[0] += f" COLLATE {collation}"
    for (setting, value), option in _DATABASE_OPTIONS.items():
        if project.property(setting).lower() == value:
            lines.append(f"ALTER DATABASE {name} SET {option}")
    if project.property("Containment").lower() == "partial":
        for setting, usual in _OF_A_CONTAINED_DATABASE.items():
            if (value := project.property(setting) or usual).lower() != usual:
                raise project.refusal(project.elements(setting)[-1], f"{setting} {show(value)}")
    return "; ".join(lines)


def _references(project: BuildFile, database: str) -> Iterator[str]:
    """A reference with no name for its database puts its objects into this one."""
    for item in project.root.walk():
        if item.name in ("ProjectReference", "ArtifactReference"):
            given = {**item.attributes, **{each.name: each.text.strip() for each in item.children}}
            named = unquote(given.get("Include", "")).replace("\\", "/")
            is_apart = any(key.startswith("Database") and value for key, value in given.items())
            if named.lower().endswith((".sqlproj", ".dacpac")) and not is_apart:
                yield (
                    f"{project.file} includes the objects of {named}, which exist only if their "
                    f"scripts are given as a schema of {database} too"
                )


def _set_options(setting: Callable[[str], str]) -> dict[str, str]:
    given = ((option, setting(name).strip().lower()) for name, option in _SET_OPTIONS.items())
    return {option: _SWITCHES[value] for option, value in given if value in _SWITCHES}


def _own_options(project: BuildFile) -> defaultdict[Path, dict[str, str]]:
    """The SET options that single files have in place of the project's."""
    found: defaultdict[Path, dict[str, str]] = defaultdict(dict)
    for item in project.elements("Build"):
        if options := _set_options(partial(project.metadata, item)):
            listed = item.attributes.get("Include") or item.attributes.get("Update", "")
            for path in _matches(project.file, project.literal(item, listed)):
                found[path] |= options
    return found


def _require_schemas(script: Script, default_schema: str) -> None:
    try:
        found = [s for batch in cut_batches(script.text) for s in cut_statements(batch.tokens[:-1])]
    except Error as error:
        raise script.placed(error) from None
    for tokens in found:
        at = module_at(tokens) or 1
        creates = word_at(tokens, 0) == "CREATE" and word_at(tokens, at) in _IN_A_SCHEMA
        if creates and len(tokens) > at + 2 and word_at(tokens, at + 2) != ".":
            raise UnsupportedError(
                f"{script.place(tokens[0].line)}: {show(tokens[at + 1].text)} has no schema, and "
                f"the project's DefaultSchema, {show(default_schema)}, is not supported",
                code="bad-schema",
                hint="write the schema before the name",
            )


def _default_files(project: BuildFile) -> Iterator[Path]:
    """A project in the SDK's style builds all that it does not name."""
    switches = ("EnableDefaultItems", "EnableDefaultSqlItems")
    if project.has_sdk and all(project.property(each).lower() != "false" for each in switches):
        left_out = set(_matches(project.file, project.property("DefaultItemExcludes")))
        for path in _matches(project.file, "**/*.sql"):
            top = path.relative_to(project.file.parent).parts[0]
            if top.lower() not in ("bin", "obj") and path not in left_out:
                yield path


def _files(project: BuildFile) -> dict[Path, int]:
    """Each script with its stage."""
    file, stages = project.file, dict.fromkeys(_default_files(project), 0)
    for item in project.elements(*_STAGES, *(["None"] if stages else [])):
        if item.name.lower() == "none":
            with suppress(RefusalError):  # one outside the folder is not built anyway
                for path in _matches(file, item.attributes.get("Include", "")):
                    if stages.get(path) == 0:
                        del stages[path]
            continue
        stage = _STAGES[item.name.lower()]
        removed, included, excluded = (
            list(_matches(file, project.literal(item, item.attributes.get(each, ""))))
            for each in ("Remove", "Include", "Exclude")
        )
        for path in removed:
            if stages.get(path) == stage:
                del stages[path]
        left_out = set(excluded)
        stages |= {path: stage for path in included if path not in left_out}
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
