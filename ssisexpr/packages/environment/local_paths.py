"""Finds a Windows path's names in a folder of this machine, and never leaves that folder."""

from __future__ import annotations

import os
from pathlib import Path

from ...connectors.oserrors import naming_os_errors
from ...errors import InputError, UsageError
from .paths import Parts


class LocalPaths:
    """A folder is listed only once, so a loop that fills one does not slow down."""

    def __init__(self) -> None:
        self._spellings: dict[str, dict[str, str]] = {}  # of each folder's names, by folded name

    def inside(self, root: Path, names: Parts, saved: str) -> Path:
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
                names = sorted(os.listdir(folder), reverse=True) if os.path.isdir(folder) else []
            spellings = self._spellings[folder] = {each.casefold(): each for each in names}
        other = spellings.setdefault(name.casefold(), name)
        if other != name and not os.path.lexists(os.path.join(folder, other)):
            spellings[name.casefold()] = other = name  # it may be about to be made
        return other


def is_within(path: str | os.PathLike[str], folder: str | os.PathLike[str]) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))
