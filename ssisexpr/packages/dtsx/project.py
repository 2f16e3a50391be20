"""Finds packages in files, folders and .ispac archives, each with its project's shared files."""

from __future__ import annotations

import os
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from ...connectors import Address
from ...errors import Error, InputError, LimitError, UsageError
from ...limits import MAX_ARCHIVE_BYTES, MAX_PACKAGE_BYTES, MIB
from .document import DTS, SSIS, Element, parse, parse_readable
from .isolation import UnreadableFile, isolated

_BUILD_FOLDERS = ("obj", "bin")
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


class Project:
    """The folder that holds a package. No package can have a file outside it read."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.unreadable: list[tuple[str, Error]] = []

    @cached_property
    def _beside(self) -> list[str]:
        try:
            return sorted(os.listdir(self.folder))
        except OSError:
            return []

    @property
    def members(self) -> list[str]:
        return self._beside

    def alone(self) -> Project:
        """The same folder, as if a package had no other file beside it."""
        project = Project(self.folder)
        project._beside = []
        return project

    def label(self, member: str) -> str:
        """A file's name in messages."""
        return str(self.folder / member)

    def read(self, member: str) -> bytes:
        path = self.folder / member
        try:
            if path.exists() and not path.is_file():
                raise InputError(f"{path} is not an ordinary file", code="unreadable")
            _check_size(str(path), path.stat().st_size)
            return path.read_bytes()
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}", code="unreadable") from None

    def data_file(self, saved_path: str) -> Path | None:
        """The file beside the package that has the name that a Windows path ends with."""
        name = PureWindowsPath(saved_path.strip()).name
        alike = [found for found in self._beside if found.casefold() == name.casefold()]
        if name in alike or len(alike) == 1:
            name = name if name in alike else alike[0]
            return self.folder / name if self._is_inside(name) else None
        return None

    def _is_inside(self, member: str) -> bool:
        target = Path(os.path.realpath(self.folder / member))
        return target.is_file() and target.is_relative_to(os.path.realpath(self.folder))

    def _holds(self, member: str) -> bool:
        """Whether one of `members` may be read."""
        return self._is_inside(member)

    @cached_property
    def parameters(self) -> Element | None:
        """The root of Project.params, where there is one that can be read."""
        names = [name for name in self.members if name.lower() == "project.params"]
        found = self._parse(names, SSIS + "Parameters", "a list of project parameters")
        return found[0][1] if found else None

    @cached_property
    def connections(self) -> list[tuple[str, Element]]:
        """The label and the root of each .conmgr file."""
        names = [name for name in self.members if name.lower().endswith(".conmgr")]
        return self._parse(names, DTS + "ConnectionManager", "a connection manager")

    def listed_connections(self, package: str) -> set[str] | None:
        """The names, in lower case, of the .conmgr files that a package's project lists.

        Where a folder has several projects, those that list the package count, or else all.
        """
        own = [each for each in self._manifests if package.casefold() in each[0]]
        lists = [connections for _, connections in own or self._manifests]
        return set().union(*lists) if lists else None

    @cached_property
    def _manifests(self) -> list[tuple[set[str], set[str]]]:
        """The packages and the connection files of each project that can be read."""

        def names(project: Element, tag: str) -> set[str]:
            return {e.attributes.get(SSIS + "Name", "").casefold() for e in project.all(SSIS + tag)}

        projects: list[Element] = []
        for member in self.members:
            if member.lower().endswith((".dtproj", "@project.manifest")) and self._holds(member):
                with suppress(Error):
                    root = parse(self.read(member), self.label(member))
                    projects += [each for each in root.walk() if each.tag == SSIS + "Project"]
        return [(names(each, "Package"), names(each, "ConnectionManager")) for each in projects]

    @cached_property
    def project_files(self) -> list[tuple[str, Element]]:
        """The label and the root of each .dtproj file. One that cannot be read is an error."""
        names = (m for m in self.members if m.lower().endswith(".dtproj") and self._holds(m))
        return [(self.label(name), parse(self.read(name), self.label(name))) for name in names]

    @cached_property
    def shared_content(self) -> dict[str, object]:
        """The bytes of each shared file, or the error that stops them being read."""
        content: dict[str, object] = {}
        for member in self.members:
            if member.lower().endswith((".conmgr", "project.params")) and self._holds(member):
                try:
                    content[member] = self.read(member)
                except Error as error:
                    content[member] = error
        if self.connections:  # a project's list decides between them
            content[".dtproj"] = [connections for _, connections in self._manifests]
        return content

    def _parse(self, members: list[str], root_tag: str, what: str) -> list[tuple[str, Element]]:
        found = []
        for member in filter(self._holds, members):
            label = self.label(member)
            try:
                found.append((label, parse_readable(self.read(member), label, root_tag, what)))
            except Error as error:
                self.unreadable.append((label, error))
        return found


class Archive(Project):
    """An .ispac file. It is read in place; data files are looked for beside it."""

    def __init__(self, path: Path) -> None:
        super().__init__(path.parent)
        self._path = path
        try:
            with zipfile.ZipFile(path) as archive:
                entries = archive.infolist()
        except (OSError, *_ZIP_FAULTS) as error:
            cause = getattr(error, "strerror", None) or "it is not a whole zip archive"
            raise InputError(f"cannot read {path}: {cause}", code="unreadable") from None
        if sum(entry.file_size for entry in entries) > MAX_ARCHIVE_BYTES:
            message = f"{path} unpacks to more than {MAX_ARCHIVE_BYTES // MIB:,} MiB"
            raise LimitError(message, code="package-too-large")
        self._entries = {unquote(entry.filename): entry for entry in entries}

    @property
    def members(self) -> list[str]:
        return sorted(self._entries)

    def alone(self) -> Project:
        return self  # it takes its project's files wherever it goes

    def label(self, member: str) -> str:
        return f"{self._path}#{member}"

    def read(self, member: str) -> bytes:
        entry = self._entries[member]
        _check_size(self.label(member), entry.file_size)
        try:
            # Other methods are not SSIS's, and their readers unpack without a bound.
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile
            with zipfile.ZipFile(self._path) as archive, archive.open(entry) as stream:
                return stream.read(entry.file_size + 1)
        except (OSError, *_ZIP_FAULTS):
            message = f"cannot unpack {self.label(member)}"
            raise InputError(message, code="unreadable") from None

    def _holds(self, member: str) -> bool:
        return True


def find_packages(
    given: str | os.PathLike[str], exclude: Collection[str] = ()
) -> Iterator[tuple[Project, str] | UnreadableFile]:
    """Each package at or under a path. `Project.ispac#Name.dtsx` is one in an archive.

    A scan leaves out the copies that a build makes, and each file or folder whose path ends as a
    pattern of `exclude` does.
    """
    path, wanted = Path(given), None
    if not os.path.exists(path) and (at := str(given).lower().find(".ispac#")) >= 0:
        path, wanted = Path(str(given)[: at + 6]), str(given)[at + 7 :]
    if not os.path.exists(path) and (address := Address.parse(given)).kind == "database":
        message = f"{address} is a URL or a connection string, and not the path of a package"
        raise UsageError(message, code="bad-path")
    if not os.path.isdir(path):
        yield from _in_file(Project(path.parent), path.name, wanted)
        return
    found = False
    refused: list[OSError] = []
    for folder, inner, files in os.walk(path, onerror=refused.append):
        inner[:] = sorted(
            name
            for name in inner
            if not name.startswith(".")
            and name.lower() not in _BUILD_FOLDERS
            and not _is_excluded(Path(folder, name), exclude)
        )
        project = Project(Path(folder))
        for name in sorted(files):
            is_package = name.lower().endswith((".dtsx", ".ispac")) and not name.startswith("._")
            if is_package and not _is_excluded(Path(folder, name), exclude):
                found = True
                yield from _in_file(project, name, None)
    for error in refused:
        message = f"cannot read {error.filename}: {error.strerror}"
        yield UnreadableFile(error.filename, InputError(message, code="unreadable"))
    if not found and not refused:
        message = f"{path} holds no .dtsx or .ispac file"
        hint = "the obj and bin folders are skipped in a search; to read one, give its path"
        is_built = any(name.lower() in _BUILD_FOLDERS for name in os.listdir(path))
        empty = InputError(message, code="no-package", hint=hint if is_built else None)
        yield UnreadableFile(str(path), empty)


def _is_excluded(path: Path, patterns: Collection[str]) -> bool:
    spelt = path.as_posix().casefold()
    tidied = (PureWindowsPath(pattern).as_posix().casefold() for pattern in patterns)
    return any(fnmatchcase(spelt, each) or fnmatchcase(spelt, f"*/{each}") for each in tidied)


def _in_file(
    project: Project, name: str, wanted: str | None
) -> Iterator[tuple[Project, str] | UnreadableFile]:
    if not name.lower().endswith(".ispac"):
        yield project, name
        return
    label = project.label(name)
    if isinstance(archive := isolated(label, Archive, project.folder / name), UnreadableFile):
        yield archive
        return
    packages = [member for member in archive.members if member.lower().endswith(".dtsx")]
    chosen = [member for member in packages if wanted in (None, member, member[:-5])]
    if wanted and not chosen:
        name = wanted.casefold().removesuffix(".dtsx")
        chosen = [member for member in packages if member[:-5].casefold() == name]
    yield from ((archive, member) for member in chosen)
    if not chosen:
        hint = "it holds " + ", ".join(packages) if packages else None
        message = f"{label} holds no package" + (f" called {wanted}" if wanted else "")
        yield UnreadableFile(label, InputError(message, code="no-package", hint=hint))


def _check_size(label: str, size: int) -> None:
    if size > MAX_PACKAGE_BYTES:
        message = f"{label} is larger than {MAX_PACKAGE_BYTES // MIB} MiB"
        raise LimitError(message, code="package-too-large")
