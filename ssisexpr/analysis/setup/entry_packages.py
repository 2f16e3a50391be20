"""A project's packages, and which of them no other one calls."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from ...errors import Error
from ...packages.dtsx.isolation import UnreadableFile
from ...packages.dtsx.project import Project, find_packages
from ...packages.package import Loader, Package
from ...packages.run.dry_run import DryRun
from .folder import ProjectFolder


def uncalled(files: Sequence[str], children: Sequence[set[str]]) -> list[int]:
    """The positions of the packages that no other calls. Of some that call each other, the first
    counts."""
    return [
        at
        for at, file in enumerate(files)
        if not any(
            file in children[before] and (other not in children[at] or before < at)
            for before, other in enumerate(files)
        )
    ]


class ProjectPackages:
    """An exact copy comes once. An archive gives only the packages that have no file."""

    def __init__(self, folder: ProjectFolder) -> None:
        self._folder = folder
        self._originals: dict[str, str] = {}  # by each copy, the file that stands for it
        self.doubts: dict[str, str] = {}  # why each of these entry packages may be a child
        loaded = list(map(Loader({}).if_readable, [*self._files(), *self._archived()]))
        self.readable = [each for each in loaded if not isinstance(each, UnreadableFile)]
        self.unreadable = [each for each in loaded if isinstance(each, UnreadableFile)]

    def _files(self) -> list[tuple[Project, str]]:
        projects = {path: Project(path) for path in self._folder.files_in}
        files, first = self._folder.ending_with(".dtsx"), dict[int, Path]()
        for file in sorted(files, key=lambda file: len(file.name)):  # "Load" before "Load - Copy"
            project = projects[file.parent]
            with suppress(Error):  # loading it says why it cannot be read
                content = hash((project.read(file.name), repr(project.shared_content)))
                if first.setdefault(content, file) != file:
                    self._originals[os.path.realpath(file)] = os.path.realpath(first[content])
        kept = (file for file in files if os.path.realpath(file) not in self._originals)
        return [(projects[file.parent], file.name) for file in kept]

    def _archived(self) -> list[tuple[Project, str] | UnreadableFile]:
        files = {file.name.casefold(): file for file in self._folder.ending_with(".dtsx")}
        found: list[tuple[Project, str] | UnreadableFile] = []
        for archive in self._folder.ending_with(".ispac"):
            for each in find_packages(archive):
                if isinstance(each, UnreadableFile) or each[1].casefold() not in files:
                    found.append(each)
                else:
                    label = os.path.realpath(each[0].label(each[1]))
                    self._originals[label] = self._identity(files[each[1].casefold()])
        return found

    def _identity(self, file: str | Path) -> str:
        real = os.path.realpath(file)
        return self._originals.get(real, real)

    def _identities(self, files: Iterable[str]) -> set[str]:
        return set(map(self._identity, files))

    def entries(self, runs: Sequence[DryRun]) -> list[Package]:
        """`runs` are of `readable`."""
        own = [self._identity(package.file) for package in self.readable]
        children = [self._identities(run.usage.children) for run in runs]
        found = {self.readable[at]: runs[at] for at in uncalled(own, children)}
        for caller, run in found.items():
            self._doubt_children(caller, run, found)
        return list(found)

    def _doubt_children(self, caller: Package, run: DryRun, entries: dict[Package, DryRun]) -> None:
        name = self._folder.shown(caller.file)
        idle = self._identities(run.usage.idle_children) - {self._identity(caller.file)}
        for each in entries:
            if self._identity(each.file) in idle:
                self.doubts[each.file] = f"{name} calls them only from a disabled task."
        if run.usage.computed_calls:
            others = [each for each, its in entries.items() if not its.usage.computed_calls]
            for each in [each for each in others if each.project is caller.project] or others:
                self.doubts[each.file] = (
                    f'{name} may call them, because "{run.usage.computed_calls[0]}" chooses its '
                    "child package with an expression."
                )
