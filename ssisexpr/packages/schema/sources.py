"""From the files, folders, globs and projects that the user gives to their scripts."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from pathlib import Path

from ...errors import InputError, RefusalError
from ...options import Option
from ...tsql.deployment.sqlcmd import Script, is_within, read_sqlcmd
from ...tsql.scripts import BINARY_ENDINGS, refuse_binary
from .database_project import read_project
from .omissions import omit, split_omissions

FilePath = str | os.PathLike[str]
Schema = FilePath | Sequence[FilePath | tuple[str, FilePath]] | Mapping[str, FilePath]
"""Each is a path, or a database and a path, as a pair or as `DATABASE=PATH`."""

_WILDCARD = re.compile(r"[*?[]")


def schema_sources(schema: Schema) -> list[tuple[str | None, Path]]:
    """Each path, with the database that it was given."""
    if isinstance(schema, str | os.PathLike):
        schema = [schema]
    found: list[tuple[str | None, Path]] = []
    for each in schema.items() if isinstance(schema, Mapping) else schema:
        if isinstance(each, str) and "=" in each and not os.path.exists(each):
            each = each.partition("=")[::2]
        database, path = each if isinstance(each, tuple | list) else (None, each)
        if not os.fspath(path):  # as an unset shell variable gives
            raise InputError("the path of a schema is empty", code="bad-schema")
        found.append((database, Path(path)))
    return found


def read_schema(schema: Schema) -> list[Script]:
    """A file that is given twice, or that another includes, comes once. Nothing is run."""
    scripts: dict[tuple[str, str], Script] = {}
    errors: dict[tuple[str, str], InputError] = {}
    for database, given in schema_sources(schema):
        path, omitted = split_omissions(given)
        for file, folder in _files(path):
            if file.suffix.lower() == ".sqlproj":
                scripts |= {
                    _identity(each.file, each.database): each
                    for each in read_project(file, database)
                }
                continue
            key = _identity(file, database or "master")
            try:
                if key not in scripts:
                    scripts[key] = read_sqlcmd(file, database or "master", folder)
                if file != path:
                    scripts[key].hint = _hint_for_stray_script()
                if omitted:
                    omit(scripts[key], omitted)
            except InputError as error:  # its variables may be set by a script that includes it
                errors[key] = error
    included = {_identity(f, each.database) for each in scripts.values() for f in each.included}
    for key, problem in errors.items():
        if key not in included:
            raise problem
    return [each for key, each in scripts.items() if key not in included]


def _hint_for_stray_script() -> str:
    return (
        f"if the packages do not need this script, name the others one by one in {Option('schema')}"
        ", or run ssisexpr setup, which chooses the scripts that they need"
    )


def _identity(file: Path, database: str) -> tuple[str, str]:
    return os.path.realpath(file), database.lower()


def _files(path: Path) -> list[tuple[Path, Path]]:
    """Each script or project, with the folder under which its `:r` may read."""
    if os.path.isdir(path):
        folder, found = path, list(_under(path))
    elif os.path.exists(path) or not _WILDCARD.search(str(path)):
        refuse_binary(path)
        return [(path, path.parent)]
    else:
        folder = Path(*takewhile(lambda part: not _WILDCARD.search(part), path.parts))
        matches = map(Path, glob.glob(str(path), recursive=True))
        found = [file for each in matches for file in (_under(each) if each.is_dir() else [each])]
    files = sorted(
        {f for f in found if f.suffix.lower() in (".sql", ".sqlproj")}, key=natural_order
    )
    if not files:
        for each in found:
            if each.suffix.lower() in BINARY_ENDINGS:
                refuse_binary(each)
        raise InputError(f"{path} contains no .sql file or database project", code="bad-schema")
    for file in files:
        if not is_within(file, folder):
            raise RefusalError(f"{file} is a link that leads out of {folder}", code="bad-schema")
    return [(file, folder) for file in files]


def _under(folder: Path) -> Iterator[Path]:
    """A database project stands for all of its own folder."""
    for parent, folders, names in os.walk(folder):
        projects = [name for name in names if name.lower().endswith(".sqlproj")]
        folders[:] = [] if projects else [name for name in folders if not name.startswith(".")]
        files = (Path(parent, name) for name in projects or names if not name.startswith("."))
        yield from filter(os.path.isfile, files)


def natural_order(path: Path) -> tuple[list[str], str]:
    """`2 Rows.sql` comes before `10 Views.sql`."""
    parts = [re.sub(r"\d+", lambda n: n[0].zfill(20), part.lower()) for part in path.parts]
    return parts, str(path)
