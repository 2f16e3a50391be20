"""The only way from a path that a package names to a file of this machine."""

from __future__ import annotations

import ntpath
import os
import re
from collections.abc import Mapping
from enum import Enum, auto
from fnmatch import fnmatchcase
from pathlib import Path

from ...connectors.oserrors import naming_os_errors
from ...errors import InputError, UsageError
from ..dtsx.project import Project

Parts = tuple[str, ...]

_NOT_IN_A_NAME = re.compile(r'[\x00-\x1f<>:"|?*]')


class Access(Enum):
    READ = auto()
    WRITE = auto()  # create, replace or add to
    LIST = auto()


class Files:
    """A mapped path is the user's folder. Others are read beside the package, and written under
    the output folder."""

    def __init__(
        self, project: Project, paths: Mapping[str, str | os.PathLike[str]], output: Path | None
    ) -> None:
        self._project = project
        self._output = output
        self._mapped = {_folded(path_parts(saved)): Path(local) for saved, local in paths.items()}
        for saved, local in paths.items():
            if not path_parts(saved) or not os.path.exists(local):
                cause = f"{local} does not exist" if path_parts(saved) else "its path is empty"
                message = f'`paths={{"{saved}": "{local}"}}` maps nothing: {cause}'
                raise UsageError(message, code="bad-path")
        self._written: dict[Parts, Path] = {}
        self._stands_for: dict[Path, str] = {}  # a file beside the package: the path that took it
        self.read: set[Path] = set()

    def path(self, saved: str, access: Access) -> Path:
        """The file or folder that stands for `saved`. A mapped one need not exist."""
        parts = path_parts(saved)
        if not parts:
            raise InputError("the path of its file is empty", code="bad-path")
        if access is Access.WRITE and any(map(_NOT_IN_A_NAME.search, _without_root(parts))):
            raise InputError(f"{saved} is not a valid path", code="bad-path")
        found = self._under_mapping(saved, parts) or self._unmapped(saved, parts, access)
        if access is Access.READ:
            self.read.add(found)
        return found

    def matching(self, pattern: str) -> list[str]:
        """The paths of the files that `*` and `?` in a path's last name stand for, in order."""
        folder, name = ntpath.split(pattern.strip())
        if "*" not in name and "?" not in name:
            return [pattern]
        local = self.path(folder, Access.LIST)
        with naming_os_errors("read", str(local)):
            names = [entry.name for entry in os.scandir(local) if entry.is_file()]
        found = sorted((each for each in names if matches(each, name)), key=str.upper)
        return [ntpath.join(folder, each) for each in found]

    def was_written(self, saved: str) -> bool:
        """Whether this run has asked to write an unmapped path."""
        return _folded(path_parts(saved)) in self._written

    def _under_mapping(self, saved: str, parts: Parts) -> Path | None:
        for length in range(len(parts), 0, -1):
            if root := self._mapped.get(_folded(parts[:length])):
                return _inside(root, parts[length:], saved)
        return None

    def _unmapped(self, saved: str, parts: Parts, access: Access) -> Path:
        if written := self._written.get(_folded(parts)):
            return written
        folder = saved if access is Access.LIST else ntpath.dirname(saved.strip()) or saved
        mapping = f'`paths={{"{folder}": LOCAL}}`'
        if access is Access.READ:
            return self._beside(saved, parts, mapping)
        if access is Access.LIST:
            message = f"the folder {saved} is not mapped"
            raise UsageError(message, code="unmapped-path", hint=f"give {mapping}")
        if self._output is None:
            message = f"{saved} has nowhere to be written"
            raise UsageError(
                message, code="unmapped-path", hint=f"give `output=FOLDER`, or {mapping}"
            )
        root = [name for name in re.split(r"[\\:?]", parts[0]) if name]
        self._written[_folded(parts)] = _inside(self._output / "files", (*root, *parts[1:]), saved)
        return self._written[_folded(parts)]

    def _beside(self, saved: str, parts: Parts, mapping: str) -> Path:
        found = self._project.data_file(parts[-1])
        if found is None:
            message = f"{saved} is not mapped, and no {parts[-1]} is beside the package"
            raise UsageError(message, code="unmapped-path", hint=f"give {mapping}")
        first = self._stands_for.setdefault(found, saved)
        if _folded(path_parts(first)) != _folded(parts):
            message = f"{found} cannot stand for both {first} and {saved}"
            raise UsageError(message, code="unmapped-path", hint=f"give {mapping}")
        return found


def path_parts(saved: str) -> Parts:
    """The names of a Windows path, with `..` resolved. The first is its drive or share, if any."""
    if not (text := saved.strip().strip('"')):
        return ()
    drive, rest = ntpath.splitdrive(ntpath.normpath(text))
    # Windows drops the dots and spaces that end a name.
    names = (name if name == ".." else name.rstrip(". ") for name in rest.split("\\"))
    return tuple(filter(None, (drive, *names)))


def matches(name: str, pattern: str) -> bool:
    """Whether Windows would list a file's name for a pattern.

    `*.*` needs no dot, and an extension of three letters also matches a longer one, by the file's
    short name.
    """
    name, pattern = name.casefold(), pattern.casefold().replace("[", "[[]")
    stem, dot, extension = name.rpartition(".")
    spellings = [name, f"{stem}.{extension[:3]}" if dot else f"{name}."]
    is_short = re.search(r"\.([^.*]{3}|\*)$", pattern)
    return any(fnmatchcase(each, pattern) for each in spellings[: 2 if is_short else 1])


def _without_root(parts: Parts) -> Parts:
    return parts[1:] if ntpath.splitdrive(parts[0])[0] else parts


def _folded(parts: Parts) -> Parts:
    return tuple(part.casefold() for part in parts)


def _inside(root: Path, names: Parts, saved: str) -> Path:
    """The path of `names` under `root`, in the letter case of the files that exist."""
    path = root
    for name in names:
        if "\0" in name:
            raise InputError(f"{saved} is not a valid path", code="bad-path")
        if not os.path.lexists(path / name) and os.path.isdir(path):
            with naming_os_errors("read", str(path)):
                alike = (other for other in os.listdir(path) if other.casefold() == name.casefold())
                name = min(alike, default=name)
        path /= name
    if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(root)):
        raise UsageError(f"{saved} leads out of {root}", code="path-escapes")
    return path
