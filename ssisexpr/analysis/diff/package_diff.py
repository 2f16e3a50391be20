"""Comparing two packages, or two folders or archives of them."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import PurePath
from typing import Any, Unpack

from ...dataclass import dataclass
from ...errors import Error, UsageError
from ...packages.dtsx.isolation import UnreadableFile, isolated
from ...packages.dtsx.project import Project, find_packages
from ...packages.package import Loader, Package
from ..scan import AnyPath, ScanOptions, loader_for
from .changes import Change, ItemDiffer
from .item_trees import package_item, project_item, unchanged_components
from .versions import Version

_File = tuple[Project, str] | UnreadableFile
_OldAndNew = tuple[list[_File], list[_File]]  # a project's old packages, and its new ones


@dataclass(frozen=True)
class PackageDiff:
    """The result of `diff_packages`. It is true if anything changed or could not be compared.

    `changes` lists the differences. `internal_errors` lists failures of ssisexpr itself, each of
    which also appears as a change of the kind `unreadable`.
    """

    changes: list[Change]
    internal_errors: list[Error]

    def __bool__(self) -> bool:
        return bool(self.changes)

    def to_json(self) -> list[dict[str, Any]]:
        """Return what `diff --format json` prints: a dict for each change."""
        return [change.to_json() for change in self.changes]

    def to_text(self) -> str:
        """Return the text that `diff` prints, with the changes grouped by file and task."""
        lines = []
        for (file, place), changes in groupby(self.changes, lambda each: (each.file, each.place)):
            lines.append(f"{file}, {place}" if place else file)
            lines += [f"  {line}" for change in changes for line in change.lines()]
        return "\n".join(lines)


def diff_packages(old: AnyPath, new: AnyPath, **options: Unpack[ScanOptions]) -> PackageDiff:
    """Compare two packages, `.ispac` archives or folders, and return what changed.

    Layout, ids and version stamps are ignored, and so is order in the file where it has no effect.
    A pair of packages is not parsed if their bytes and their projects' files are equal. The
    keywords are those of `ScanOptions`.
    """
    loader = loader_for(options)
    olds, news = _files(old, loader), _files(new, loader)
    if are_files := len(olds) == len(news) == 1 and not any(map(os.path.isdir, (old, new))):
        olds = dict(zip(news, olds.values(), strict=True))
    difference = PackageDiff([], [])
    changes = difference.changes

    def compare(name: str, subject: str, found: Iterator[Change]) -> None:
        outcome = isolated(name, lambda: list(found), judges_call=True)
        if isinstance(outcome, UnreadableFile):
            if outcome.is_internal:
                difference.internal_errors.append(outcome.error)
            changes.append(Change(name, "", subject, "unreadable", new=outcome.error.message))
        else:
            changes.extend(outcome)

    projects: defaultdict[str, _OldAndNew] = defaultdict(lambda: ([], []))
    for at, files in enumerate((olds, news)):
        for name, file in files.items():
            projects[name.rpartition("#")[0] or name.rpartition("/")[0]][at].append(file)
    for folder, pair in sorted(projects.items()):
        name = f"Project {folder}".strip()
        compare(name, "Project", _of_project(name, pair, loader, needs_both=are_files))
    former = _former_names(olds, news, loader)
    for name in sorted(olds.keys() - former.values() | news.keys()):
        before = former.get(name, name)
        if before != name:
            changes.append(Change(name, "", f"File '{name}'", "renamed", old=before, new=name))
        if name not in news or before not in olds:
            changes.append(Change(name, "", "Package", "added" if name in news else "removed"))
        else:
            compare(name, "Package", _of_package(name, olds[before], news[name], loader))
    return difference


def _files(path: AnyPath, loader: Loader) -> dict[str, _File]:
    """The packages, by their names below `path`."""
    if not os.path.exists(path) and ".ispac#" not in str(path).lower():
        raise UsageError(f"{path} does not exist", code="unreadable")
    found: dict[str, _File] = {}
    for file in find_packages(path, loader.exclude):
        if isinstance(file, UnreadableFile) and os.path.isdir(file.file):
            if file.error.code != "no-package":
                raise file.error
            continue
        label = file.file if isinstance(file, UnreadableFile) else file[0].label(file[1])
        if os.path.isdir(path):
            found[PurePath(os.path.relpath(label, path)).as_posix()] = file
        else:
            found[os.path.basename(label) if isinstance(file, UnreadableFile) else file[1]] = file
    return found


def _content(file: _File) -> object:
    """Its bytes, or else something that equals nothing."""
    try:
        return object() if isinstance(file, UnreadableFile) else file[0].read(file[1])
    except Error:
        return object()


def _loaded(file: _File, loader: Loader) -> Package | UnreadableFile:
    """An internal error is raised, since it is to be reported whether or not the file changed."""
    if isinstance(package := loader.if_readable(file), UnreadableFile) and package.is_internal:
        raise package.error
    return package


def _of_package(name: str, old: _File, new: _File, loader: Loader) -> Iterator[Change]:
    is_same = _content(old) == _content(new)
    if is_same and _shared_files(old) == _shared_files(new):
        return
    before, after = _loaded(old, loader), _loaded(new, loader)
    if isinstance(before, Package) and isinstance(after, Package):
        unchanged = unchanged_components(before.saved, after.saved)
        sides = ((package_item(each.saved, unchanged), Version([each])) for each in (before, after))
        yield from sorted(ItemDiffer(name, *sides).changes(), key=lambda change: change.place)
    elif not is_same:
        why = [p.error.message if isinstance(p, UnreadableFile) else None for p in (before, after)]
        yield Change(name, "", "Package", "unreadable", old=why[0], new=why[1])


def _former_names(
    olds: Mapping[str, _File], news: Mapping[str, _File], loader: Loader
) -> dict[str, str]:
    """The old name of each file that was renamed or moved. Its package has kept its id."""
    gone, come = olds.keys() - news.keys(), news.keys() - olds.keys()
    if not (gone and come):
        return {}
    alike: defaultdict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for at, (names, files) in enumerate([(gone, olds), (come, news)]):
        for name in sorted(names):
            if isinstance(package := loader.if_readable(files[name]), Package):
                alike[package.saved.root.settings.get("DTSID", name)][at].append(name)
    return {new: old for pair in alike.values() for old, new in zip(*pair, strict=False)}


def _shared_files(file: _File) -> dict[str, object]:
    return {} if isinstance(file, UnreadableFile) else file[0].shared_content


def _of_project(
    name: str, pair: _OldAndNew, loader: Loader, *, needs_both: bool
) -> Iterator[Change]:
    """A single file may have been copied out of its project, so then each side `needs_both`."""
    shared = [_shared_files(files[0]) for files in pair if files]
    if len(shared) < 2 or shared[0] == shared[1] or (needs_both and not all(shared)):
        return
    loaded = [map(loader.if_readable, files) for files in pair]
    sides = [[each for each in files if isinstance(each, Package)] for files in loaded]
    if not all(sides):
        yield Change(name, "", "Project", "unreadable", new="none of its packages is readable")
        return
    items = ((project_item([each.saved for each in side]), Version(side)) for side in sides)
    yield from ItemDiffer(name, *items).changes()
    for label, error in (each for side in sides for each in side[0].project.unreadable):
        member = os.path.basename(label).rpartition("#")[2]
        if shared[0].get(member) != shared[1].get(member):
            yield Change(name, "", member, "unreadable", new=error.message)
