"""Finds or makes a package's names in a folder of this machine, and never leaves that folder."""

from __future__ import annotations

import os
import re
from itertools import count
from pathlib import Path

from ....connectors.oserrors import naming_os_errors
from ....errors import InputError, UnsupportedError, UsageError
from .windows_paths import PathParts, folded_name


class LocalPaths:
    """A folder is listed only once, so a loop that fills one does not slow down."""

    def __init__(self) -> None:
        self._spellings: dict[str, dict[str, set[str]]] = {}  # of each folder's names, once folded

    def inside(self, root: Path, names: PathParts, saved: str) -> Path:
        """The path of `names` under `root`, in the letter case of the files that exist."""
        path, is_plain = os.fspath(root), True
        for name in names:
            if "\0" in name:
                raise InputError(f"{saved} is not a valid path", code="bad-path")
            path = os.path.join(path, self._spelling(path, name))
            is_plain = is_plain and name != ".." and not os.path.islink(path)
        if not is_plain and not is_within(path, root):
            raise UsageError(f"{saved} leads out of {root}", code="path-escapes")
        return Path(path)

    def _spelling(self, folder: str, name: str) -> str:
        if os.path.lexists(os.path.join(folder, name)):
            return name
        if (spellings := self._spellings.get(folder)) is None:
            with naming_os_errors("read", folder):
                names = os.listdir(folder) if os.path.isdir(folder) else []
            spellings = self._spellings[folder] = {}
            for each in names:
                spellings.setdefault(folded_name(each), set()).add(each)
        known = spellings.setdefault(folded_name(name), set())
        found = sorted(each for each in known if os.path.lexists(os.path.join(folder, each)))
        if len(found) > 1:
            raise same_but_for_case(*(os.path.join(folder, each) for each in found[:2]))
        known.add(name)  # it may be about to be made
        return found[0] if found else name


def same_but_for_case(one: object, other: object) -> UnsupportedError:
    message = (
        f"{one} and {other} differ only in letter case, so to a package they are the same file"
    )
    return UnsupportedError(message, code="file-name", hint="rename one of them")


def own_path(path: str | os.PathLike[str]) -> Path:
    """Where a file stands, whatever links lead to its folder. It may itself be a link."""
    folder, name = os.path.split(path)
    is_named = name not in ("", ".", "..")
    return Path(os.path.realpath(folder), name) if is_named else Path(os.path.realpath(path))


def is_within(path: str | os.PathLike[str], folder: str | os.PathLike[str]) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


_UNFIT = re.compile(r'[\x00-\x1f\x7f-\x9f\\/:*?"<>|]')


class FileNames:
    def __init__(self) -> None:
        self._taken: set[str] = set()

    def free(self, stem: str, ending: str) -> str:
        """A different name at each call."""
        stem, ending = harmless_stem(stem), _UNFIT.sub("_", ending)[:20]
        names = (
            f"{stem} ({number}){ending}" if number > 1 else stem + ending for number in count(1)
        )
        name = next(free for free in names if free.casefold() not in self._taken)
        self._taken.add(name.casefold())
        return name


def harmless_stem(name: str) -> str:
    """A name that no system takes for a path, a hidden file or a device."""
    stem = re.sub(r"^\.+", "_", _UNFIT.sub("_", name)).strip(" ")
    stem = stem.encode()[:200].decode(errors="ignore")
    is_device = re.fullmatch(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?", stem)
    return f"_{stem}" if is_device or not stem else stem
