"""The user's Python functions, which replace scripts and third-party code."""

from __future__ import annotations

import errno
import os
import runpy
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from copy import copy
from difflib import get_close_matches
from types import FunctionType
from typing import Any

from ...errors import Error, InputError, ResourceError, UnsupportedError, UsageError, show
from ...options import Option
from ...shutdown import clear_at_exit, keep_teardown
from ..dtsx.model import SavedPackage
from ..dtsx.reader import read_package
from ..variables.loaded_package import LoadedPackage

Function = Callable[..., Any]
Scripts = Mapping[str, Function] | str | os.PathLike[str]

_OUT_OF_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.ENOMEM)


class Replacements:
    """Each goes by the name of a task or component, or by the last parts of its path."""

    def __init__(self, scripts: Scripts | None = None) -> None:
        given = _from_file(scripts) if isinstance(scripts, str | os.PathLike) else scripts or {}
        if not isinstance(given, Mapping):
            raise UsageError(
                f"{Option('scripts')} takes a mapping of names to functions", code="bad-scripts"
            )
        for name, function in given.items():
            if not isinstance(name, str) or not callable(function):
                raise UsageError(
                    f"the script for {show(name)} is not a function", code="bad-scripts"
                )
        self._replacements = dict(given)
        self._file_name = ""

    def __bool__(self) -> bool:
        return bool(self._replacements)

    def within(self, file_name: str) -> Replacements:
        """The same functions, whose names may also start with that of a package's file."""
        view = copy(self)
        view._file_name = file_name
        return view

    def find(self, place: str) -> Function | None:
        """The function for the task or component at `place`. The longest name wins."""
        names = [name for name in self._replacements if matches_path(name, place, self._file_name)]
        return self._replacements[max(names, key=len)] if names else None

    def reject_unknown_names(self, *packages: LoadedPackage) -> None:
        reject_unknown_names("scripts", self._replacements, *packages)


def reject_unknown_names(option: str, names: Iterable[str], *packages: LoadedPackage) -> None:
    """Refuse a name that nothing in the package has, nor in another of its project."""
    unused, places = set(names), list[str]()
    if not unused:
        return
    for file_name, saved in (each for package in packages for each in project_of(package)):
        own = list(_places(saved, with_components=option == "scripts"))
        places += own
        unused = {name for name in unused if not any(matches_path(name, p, file_name) for p in own)}
        if not unused:
            return
    for name in sorted(unused):
        near = get_close_matches(name, [place.rpartition("/")[2] for place in places], 1)
        what = "task or component" if option == "scripts" else "task"
        message = f"{Option(option)} names {show(name)}, but no {what} is called that"
        hint = f"did you mean {show(near[0])}?" if near else None
        raise UsageError(message, code="unknown-component", hint=hint)


def call(function: Function, *arguments: Any) -> Any:
    """What a Python replacement returns. What it raises becomes an error that gives its line."""
    try:
        return function(*arguments)
    except (UsageError, UnsupportedError, ResourceError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        is_full = isinstance(error, OSError) and error.errno in _OUT_OF_ROOM
        kind = ResourceError if is_full else InputError
        raise kind(f"its function raised {_cause(error)}", code="function-failed") from error


def _cause(error: BaseException) -> str:
    text = error.message if isinstance(error, Error) else str(error)
    frames = traceback.extract_tb(error.__traceback__)[1:]
    own = [frame for frame in frames if frame.filename == frames[0].filename]
    where = f" ({os.path.basename(own[-1].filename)}, line {own[-1].lineno})" if own else ""
    return type(error).__name__ + (f": {text}" if text else "") + where


def _from_file(path: str | os.PathLike[str]) -> Any:
    keep_teardown()
    try:
        names = runpy.run_path(os.fspath(path), run_name="scripts")
    except (Exception, SystemExit) as error:
        lines = [
            f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)
        ]
        where = f", line {lines[-1]}" if lines else ""
        message = f"cannot load {path}{where}: {type(error).__name__}: {error}"
        raise UsageError(message, code="bad-scripts") from error
    if "scripts" not in names:
        hint = 'end it with scripts = {"Name of a task or component": function}'
        raise UsageError(f"{path} does not define scripts", code="bad-scripts", hint=hint)
    scripts = names["scripts"]
    for each in (*names.values(), *(scripts.values() if isinstance(scripts, Mapping) else ())):
        if isinstance(each, FunctionType) and each.__code__.co_filename == os.fspath(path):
            clear_at_exit(each.__globals__)  # `names` is only a copy of them
            break
    return scripts


def matches_path(name: str, place: str, file_name: str) -> bool:
    """Whether a name is the end of a path, which may start with its package's file."""
    return f"/{file_name}/{place}".endswith(f"/{name}")


def _places(package: SavedPackage, *, with_components: bool) -> Iterator[str]:
    for task in package.tasks:
        yield task.place
        components = task.flow.components if task.flow and with_components else ()
        yield from (f"{task.place}/{component.name}" for component in components)


def project_of(package: LoadedPackage) -> Iterator[tuple[str, SavedPackage]]:
    """The package, and then each readable one of its project, with the names of their files."""
    yield package.file_name, package.saved
    for member in package.project.members:
        if member.lower().endswith(".dtsx") and member != package.file_name:
            with suppress(Error):
                yield member, read_package(package.project, member)
