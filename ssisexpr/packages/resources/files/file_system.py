"""The only way from a path that a package names to a file of this machine."""

from __future__ import annotations

import ntpath
import os
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from ....connectors import Notify
from ....connectors.oserrors import naming_os_errors
from ....connectors.source import ignore
from ....errors import InputError, UnsupportedError, UsageError, show
from ....options import FOLDER, LOCAL, Option
from ...dtsx.project import Project
from .local_paths import LocalPaths, own_path, same_but_for_case
from .overlay import Kind, Overlay, Stamp, stamp
from .protected import ProtectedFiles
from .removals import Removals, RowSaver, copy_file
from .windows_paths import (
    PathParts,
    as_plain_names,
    can_be_spelt,
    can_be_written,
    folded,
    folded_name,
    matches,
    path_parts,
)

_LONGEST_NAME = 255  # bytes


class Access(Enum):
    READ = auto()
    WRITE = auto()  # create, replace or add to
    LIST = auto()
    REMOVE = auto()  # move or delete


class _Place(NamedTuple):
    saved: str
    parts: PathParts
    key: PathParts  # equal for two paths that are mapped to one file
    mapped: Path | None


class Files:
    """A mapped path is the user's folder. Others are read beside the package, and written under
    the output folder, as mapped ones too are with `keep_inputs`."""

    def __init__(
        self,
        project: Project,
        paths: Mapping[str, str | os.PathLike[str]],
        output: Path | None,
        protected: ProtectedFiles,
        *,
        keep_inputs: bool = False,
        row_saver: RowSaver | None = None,
        note: Notify = ignore,
    ) -> None:
        self.project, self._output, self._keeps_inputs = project, output, keep_inputs
        self._protected, self._note = protected, note
        self._row_saver = row_saver or RowSaver()
        self.removals = Removals(self._row_saver, note)
        self.unused = {folded(path_parts(saved)): saved for saved in paths}  # no path has met them
        self._mapped = {folded(path_parts(saved)): Path(local) for saved, local in paths.items()}
        for saved, local in paths.items():
            # A file may be missing, or yet to be written. A missing folder is likelier a slip.
            is_file = ntpath.splitext(saved)[1] and Path(local).suffix
            if not path_parts(saved) or not os.path.exists(
                Path(local).parent if is_file else local
            ):
                cause = f"{local} does not exist" if path_parts(saved) else "its path is empty"
                message = f"{Option('paths', {saved: local})} maps nothing: {cause}"
                raise UsageError(message, code="bad-path")
        self._local, self._overlay = LocalPaths(), Overlay()
        self._stands_for: dict[Path, str] = {}  # a file beside the package: the path that took it
        self.unmapped: dict[str, None] = {}  # the paths that were looked for beside the package
        self._mails = 0
        self.read: set[Path] = set()
        self._inputs: set[Path] = set()  # the user's files that were read, listed or copied to
        self._originals: dict[Path, tuple[Path, Stamp]] = {}  # of each copy that this run made
        self.all_are_inputs = False  # since a Python replacement may have read any
        self._local_stems: set[str] = set()  # of those whose names hold a colon
        self._touched: dict[Path, tuple[str, Stamp]] = {}  # each with what stood there before

    def path(self, saved: str, access: Access) -> Path:
        """The file that stands for `saved`, to read or to write. A mapped one need not exist."""
        place = self._place(saved)
        if access is Access.READ:
            self.read.add(found := self._to_read(place))
            return found
        original = self._keeps_inputs and self._original(place)
        target = self._to_write(place)
        if original and original.is_file() and not self._overlay.file(place.key):
            copy_file(original, target)  # it may be added to
        if self._is_only_copy(target):
            if own_path(target) in self._inputs:
                self._row_saver.check(saved)
            self._row_saver.save(may_wait=False)
        self._originals.pop(own_path(target), None)
        return target

    def kind_of(self, saved: str, access: Access) -> Kind:
        """What stands at a path, as this run sees it. An access that is not allowed is refused."""
        place = self._place(saved)
        if access is Access.READ and not place.mapped and not self._overlay.hides(place.key):
            if not (kind := self._overlay.kind(place.key)):
                self._beside(place)
            return kind or "file"
        self._require(place, access)
        if access is Access.REMOVE and place.mapped and ":" in place.mapped.name:
            self._meet_input(place.mapped)
        return self._kind(place)

    def is_mapped(self, saved: str) -> bool:
        return self._place(saved).mapped is not None

    def mapped_path(self, saved: str, *, is_folder: bool = False) -> Path:
        """The user's own path for it, in full, for a program that may do anything with it."""
        if (mapped := self._place(saved).mapped) is None:
            option = _mapping(saved, is_folder=is_folder)
            raise UsageError(f"{saved} is not mapped", code="unmapped-path", option=option)
        return mapped.absolute()

    def whereabouts(self, saved: str) -> Path | None:
        """Where it is or is about to be written, if that is known. No access is checked."""
        place = self._place(saved)
        return self._overlay.claimed(place.key) or place.mapped

    def forget_listings(self) -> None:
        """A program may have changed the folders."""
        self._local = LocalPaths()

    def is_within(self, saved: str, folder: str) -> bool:
        inner, outer = (_followed(self._place(each)) for each in (saved, folder))
        return inner[: len(outer)] == outer

    def walk(
        self, folder: str, *, recurses: bool, pattern: str = "*"
    ) -> Iterator[tuple[str, bool]]:
        """Each file that matches in a folder whose path ends with a slash, and with `recurses`
        each subfolder, with whether it is a folder.

        The order is NTFS's, with files before subfolders. Names that Windows could not have
        listed are refused at once, before any of them is used.
        """
        waiting, seen, files = [folder], set(), dict[str, Path]()
        while waiting:
            self._require(place := self._place(top := waiting.pop()), Access.LIST)
            if place.mapped and (real := os.path.realpath(place.mapped)):
                if real in seen:  # a link leads back
                    continue
                seen.add(real)
            entries = [
                (name, is_folder)
                for name, is_folder in self._entries(place)
                if (recurses if is_folder else matches(name, pattern))
            ]
            entries.sort(key=lambda entry: (entry[1], folded_name(entry[0])))
            if place.mapped:
                self._check_listed(place.mapped, entries, files)
            yield from ((top + name, is_folder) for name, is_folder in entries)
            waiting += [f"{top}{name}\\" for name, is_folder in entries[::-1] if is_folder]

    def _check_listed(
        self, folder: Path, entries: list[tuple[str, bool]], files: dict[str, Path]
    ) -> None:
        """`files` has those listed so far, by where their links lead."""
        spellings: dict[str, str] = {}
        for name, is_folder in entries:
            _require_spellable(path := folder / name)
            if (other := spellings.setdefault(folded_name(name), name)) != name:
                raise same_but_for_case(folder / other, path)
            if not is_folder and (first := files.setdefault(os.path.realpath(path), path)) != path:
                message = f"{first} and {path} are the same file, whose rows would be read twice"
                raise UnsupportedError(message, code="file-name", hint="remove the link")
            self._meet_input(path)

    def _meet_input(self, path: Path) -> None:
        self._inputs.add(own_path(path))
        if ":" in path.name:
            self._local_stems.add(path.stem if ":" in path.stem else path.name)

    def _is_input(self, path: Path) -> bool:
        return not self._keeps_inputs and (self.all_are_inputs or own_path(path) in self._inputs)

    def _is_only_copy(self, path: Path) -> bool:
        """Whether it is an input, and is not the copy of one that is still on disk."""
        return self._is_input(path) and path.exists() and not self._has_original(path)

    def _has_original(self, copy: Path) -> bool:
        found = self._originals.get(own_path(copy))
        return found is not None and stamp(found[0]) == found[1]

    def matching(self, pattern: str) -> list[str]:
        """The paths of the files that `*` and `?` in a path's last name stand for, in order."""
        name = ntpath.basename(pattern := pattern.strip())
        if "*" not in name and "?" not in name:
            return [pattern]
        return [p for p, _ in self.walk(pattern.removesuffix(name), recurses=False, pattern=name)]

    def make_folder(self, saved: str) -> None:
        """Create a folder and those above it, unless it exists."""
        self._require(place := self._place(saved), Access.WRITE)
        if self._kind(place) == "folder":
            return
        path = place.mapped if place.mapped and not self._keeps_inputs else self._copy_of(place)
        self.removals.before_using(path)
        with naming_os_errors("write", saved):
            path.mkdir(parents=True, exist_ok=True)
        while path != place.mapped and not self._kind(place):
            self._overlay.add_folder(place.key, place.parts[-1], self._copy_of(place))
            if len(place.parts) > 1 and self._is_settled(parent := self._parent(place)):
                place = parent

    def copy(self, source: str, target: str) -> None:
        before, after = self._to_read(self._place(source)), self._to_replace(target)
        copy_file(before, after)
        self._pass_on(before, after)
        if own_path(before) not in self._originals and own_path(before) != own_path(after):
            self._originals[own_path(after)] = before, stamp(before)

    def move(self, source: str, target: str) -> None:
        self._require(place := self._place(source), Access.REMOVE)
        self._touch_original(place)
        if self._is_same(place, destination := self._place(target)):
            return
        before, after = self._to_read(place), self._to_replace(target)
        if self._is_real(place):
            self._remove_real(place, after, may_wait=self._is_real(destination))
        else:
            copy_file(before, after)
            self._delete(place)
        self._pass_on(before, after)

    def _is_same(self, one: _Place, other: _Place) -> bool:
        if one.mapped and other.mapped and os.path.lexists(one.mapped) and other.mapped.exists():
            return own_path(one.mapped) == own_path(other.mapped)
        return one.key == other.key

    def _is_real(self, place: _Place) -> bool:
        """Whether a change there is made in the user's own folder."""
        return place.mapped is not None and not self._keeps_inputs

    def _to_replace(self, saved: str) -> Path:
        path = self._to_write(self._place(saved))
        if self._is_only_copy(path):
            self._row_saver.check(saved)
            self._row_saver.save(may_wait=False)
        self._originals.pop(own_path(path), None)
        return path

    def _pass_on(self, source: Path, target: Path) -> None:
        """The copy of an input may be the only one by the time that it is removed."""
        if own_path(source) in self._inputs:
            self._inputs.add(own_path(target))

    def remove(self, saved: str, *, keep_folder: bool = False) -> None:
        """Delete a file, or a folder with all that it holds. A link is deleted, not followed."""
        self._require(place := self._place(saved), Access.REMOVE)
        places = [place]
        for each in places:
            is_link = each.mapped and each.mapped.is_symlink()
            if self._kind(each) == "folder" and (not is_link or (keep_folder and each is place)):
                for name, _ in self._entries(each):
                    _require_spellable((each.mapped or Path()) / name)
                    places.append(self._place(f"{each.saved}\\{name}"))
        for each in reversed(places[1:] if keep_folder else places):
            self._touch_original(each)
            self._delete(each)

    def mail_folder(self) -> Path:
        if self._output is None:
            message = "there is no output folder to write its mail message to"
            raise UsageError(message, code="no-output", option=Option("output", FOLDER))
        return self._output / "mail"

    def next_mail(self) -> Path:
        folder = self.mail_folder()
        self._mails += 1
        path = self._local.inside(folder.parent, (folder.name, f"{self._mails}.eml"), "its message")
        self._touch(path, path.name)
        return path

    def changed(self) -> dict[Path, str]:
        """Each file that was written or deleted, with its path as the package spells it."""
        return {path: saved for path, (saved, was) in self._touched.items() if stamp(path) != was}

    def report_unused(self, also: Files | None = None) -> None:
        """Say which mappings no path has met, here or in `also`."""
        for key, saved in self.unused.items():
            if also is None or key in also.unused:
                self._note(
                    f"{Option('paths')} maps {saved}, but the package used no path under that"
                )

    def _touch(self, path: Path, saved: str) -> None:
        self._touched.setdefault(path, (saved, stamp(path)))

    def _touch_original(self, place: _Place) -> None:
        if place.mapped and not place.mapped.is_dir():
            self._touch(place.mapped, place.saved)

    def _place(self, saved: str) -> _Place:
        if not (parts := path_parts(saved)):
            raise InputError("the path of its file is empty", code="bad-path")
        if any(len(os.fsencode(name)) > _LONGEST_NAME for name in parts):
            raise InputError(f"{show(saved)} has a name that is too long", code="bad-path")
        key = folded(parts)
        for length in range(len(parts), 0, -1):
            if root := self._mapped.get(key[:length]):
                self.unused.pop(key[:length], None)
                local = self._local.inside(root, parts[length:], saved)
                own = own_path(local) if length < len(parts) else Path(os.path.realpath(local))
                return _Place(saved.strip(), parts, ("", *folded(own.parts)), local)
        return _Place(saved.strip(), parts, key, None)

    def _parent(self, place: _Place) -> _Place:
        return self._place("\\".join(place.parts[:-1]) + "\\")

    def _is_settled(self, place: _Place) -> bool:
        """Whether it can be told what stands there."""
        return place.mapped is not None or self._overlay.knows(place.key)

    def _original(self, place: _Place) -> Path | None:
        return None if self._overlay.hides(place.key) else place.mapped

    def _kind(self, place: _Place) -> Kind:
        if (kind := self._overlay.kind(place.key)) or not (original := self._original(place)):
            return kind
        if (will_exist := self.removals.will_exist(original)) is not None:
            return "file" if will_exist else None
        return "folder" if os.path.isdir(original) else "file" if os.path.isfile(original) else None

    def _entries(self, place: _Place) -> list[tuple[str, bool]]:
        found: dict[str, tuple[str, bool]] = {}
        key = _followed(place)
        if (original := self._original(place)) and original.is_dir():
            self.removals.before_using(original)
            with naming_os_errors("read", str(original)), os.scandir(original) as entries:
                for entry in entries:
                    name = folded_name(entry.name)
                    if not (self._keeps_inputs and self._overlay.hides((*key, name))):
                        found[entry.name] = entry.name, entry.is_dir()
        spellings = {folded_name(name): name for name in found}
        for name, kind in self._overlay.entries(key).items():
            found.setdefault(spellings.get(folded_name(name), name), (name, kind == "folder"))
        return list(found.values())

    def _require(self, place: _Place, access: Access) -> None:
        """Refuse an access, other than reading, that the user has not allowed."""
        saved = place.saved
        if access is Access.WRITE and not can_be_written(place.parts, self._local_stems):
            raise InputError(f"{saved} is not a valid path", code="bad-path")
        if access in (Access.WRITE, Access.REMOVE) and place.mapped and not self._keeps_inputs:
            self._protected.refuse(place.mapped, saved, is_removed=access is Access.REMOVE)
        elif access is Access.WRITE and self._output is None:
            hint = f"give {Option('output', FOLDER)}, or {_mapping(saved)}"
            raise UsageError(
                f"there is no local folder to write {saved} to", code="unmapped-path", hint=hint
            )
        elif access in (Access.LIST, Access.REMOVE) and not self._is_settled(place):
            message = f"{saved} is not mapped, so it cannot be moved or deleted"
            if access is Access.LIST:
                message = f"the folder {saved} is not mapped"
            option = _mapping(saved, is_folder=access is Access.LIST)
            raise UsageError(message, code="unmapped-path", option=option)

    def _to_read(self, place: _Place) -> Path:
        if found := self._overlay.file(place.key) or self._original(place):
            self.removals.before_using(found)
            if place.mapped and found.is_file():
                self._meet_input(place.mapped)
            return found
        if self._overlay.hides(place.key):
            raise InputError(f"cannot read {place.saved}: it no longer exists", code="cannot-read")
        found = self._beside(place)
        self._note(
            f"{place.saved} is not mapped, so {found}, which is beside the package, is read instead"
        )
        return found

    def _to_write(self, place: _Place) -> Path:
        self._require(place, Access.WRITE)
        parent = self._parent(place) if len(place.parts) > 1 else None
        if parent and self._is_settled(parent) and self._kind(parent) != "folder":
            message = f"cannot write {place.saved}: there is no folder {parent.saved}"
            raise InputError(message, code="cannot-write")
        if (path := place.mapped) is None or self._keeps_inputs:
            path = self._overlay.claim(place.key, place.parts[-1], self._copy_of(place))
            self._protected.refuse(path, place.saved, is_removed=False)
        self.removals.before_using(path)
        self._touch(path, place.saved)
        return path

    def _copy_of(self, place: _Place) -> Path:
        """Where it lands under the output folder."""
        assert self._output
        names = as_plain_names(place.parts)
        return self._local.inside(self._output / "files", names, place.saved)

    def _delete(self, place: _Place) -> None:
        if place.mapped and self._is_real(place):
            self._remove_real(place, None, may_wait=not place.mapped.is_dir())
            return
        if (file := self._overlay.file(place.key)) and self._is_input(file):
            self._row_saver.save(may_wait=False)
        with naming_os_errors("write", place.saved):
            self._overlay.delete(place.key)

    def _remove_real(self, place: _Place, target: Path | None, *, may_wait: bool) -> None:
        assert place.mapped
        if self.removals.will_exist(place.mapped) is not None:
            self.removals.settle()
        is_spare = target is None and self._has_original(place.mapped)
        self._originals.pop(own_path(place.mapped), None)
        if is_spare:
            with naming_os_errors("write", place.saved):
                place.mapped.unlink(missing_ok=True)
            return
        if self._is_input(place.mapped) and not place.mapped.is_dir():
            self._row_saver.check(place.saved)
        self.removals.remove(place.mapped, target, place.saved, may_wait=may_wait)

    def _beside(self, place: _Place) -> Path:
        saved, name = place.saved, place.parts[-1]
        self.unmapped[saved] = None
        if (found := self.project.data_file(name)) is None:
            message = f"{saved} is not mapped, and no {name} is beside the package"
            raise UsageError(message, code="unmapped-path", option=_mapping(saved))
        first = self._stands_for.setdefault(found, saved)
        if folded(path_parts(first)) != place.key:
            message = f"{found} cannot be used for both {first} and {saved}"
            raise UsageError(message, code="unmapped-path", option=_mapping(saved))
        return found


def _mapping(saved: str, *, is_folder: bool = False) -> Option:
    folder = saved.rstrip("\\/") if is_folder else ntpath.dirname(saved) or saved
    return Option("paths", {folder: LOCAL})


def _followed(place: _Place) -> PathParts:
    """Its key, or if it is a link, that of where it leads."""
    return ("", *folded(Path(os.path.realpath(place.mapped)).parts)) if place.mapped else place.key


def _require_spellable(path: Path) -> None:
    if not can_be_spelt(path.name):
        message = f"no Windows path can name the file {show(path.name)} in {path.parent}"
        raise UnsupportedError(message, code="file-name", hint="rename it")
