"""The only way from a path that a package names to a file of this machine."""

from __future__ import annotations

import ntpath
import os
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from ...connectors import Outputs
from ...connectors.oserrors import naming_os_errors
from ...errors import InputError, UsageError
from ..dtsx.project import Project
from .local_paths import LocalPaths, is_within
from .overlay import Kind, Overlay, Stamp, stamp
from .paths import Parts, as_plain_names, can_be_written, folded, matches, path_parts


class Access(Enum):
    READ = auto()
    WRITE = auto()  # create, replace or add to
    LIST = auto()
    REMOVE = auto()  # move or delete


class _Place(NamedTuple):
    saved: str
    parts: Parts
    key: Parts  # equal for two paths that are mapped to one file
    mapped: Path | None


class Files:
    """A mapped path is the user's folder. Others are read beside the package, and written under
    the output folder, as mapped ones too are with `keep_inputs`."""

    def __init__(
        self,
        project: Project,
        paths: Mapping[str, str | os.PathLike[str]],
        output: Path | None,
        *,
        keep_inputs: bool = False,
        spared: Collection[Path] = (),  # no package may delete or replace these
    ) -> None:
        self._project, self._output, self._keeps_inputs = project, output, keep_inputs
        self._spared = spared
        self._mapped = {folded(path_parts(saved)): Path(local) for saved, local in paths.items()}
        for saved, local in paths.items():
            # A file may be missing, or yet to be written. A missing folder is likelier a slip.
            is_file = ntpath.splitext(saved)[1] and Path(local).suffix
            if not path_parts(saved) or not os.path.exists(
                Path(local).parent if is_file else local
            ):
                cause = f"{local} does not exist" if path_parts(saved) else "its path is empty"
                message = f'`paths={{"{saved}": "{local}"}}` maps nothing: {cause}'
                raise UsageError(message, code="bad-path")
        self._real = {root: folded(root.resolve().parts) for root in self._mapped.values()}
        self._local, self._overlay = LocalPaths(), Overlay()
        self._stands_for: dict[Path, str] = {}  # a file beside the package: the path that took it
        self._mails = 0
        self.read: set[Path] = set()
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
            _copy(original, target)  # it may be added to
        return target

    def kind_of(self, saved: str, access: Access) -> Kind:
        """What stands at a path, as this run sees it. An access that is not allowed is refused."""
        place = self._place(saved)
        if access is Access.READ and not place.mapped and not self._overlay.hides(place.key):
            if not (kind := self._overlay.kind(place.key)):
                self._beside(place)
            return kind or "file"
        self._require(place, access)
        return self._kind(place)

    def is_mapped(self, saved: str) -> bool:
        return self._place(saved).mapped is not None

    def is_within(self, saved: str, folder: str) -> bool:
        outer = self._place(folder).key
        return self._place(saved).key[: len(outer)] == outer

    def walk(self, folder: str, *, recurses: bool) -> Iterator[tuple[str, bool]]:
        """Each path in a folder whose own ends with a slash, and whether it is a folder.

        The order is NTFS's, with files before subfolders.
        """
        waiting, seen = [folder], set()
        while waiting:
            self._require(place := self._place(top := waiting.pop()), Access.LIST)
            if place.mapped and (real := os.path.realpath(place.mapped)):
                if real in seen:  # a link leads back
                    continue
                seen.add(real)
            entries = sorted(self._entries(place), key=lambda entry: (entry[1], entry[0].upper()))
            yield from ((top + name, is_folder) for name, is_folder in entries)
            if recurses:
                waiting += [f"{top}{name}\\" for name, is_folder in entries[::-1] if is_folder]

    def matching(self, pattern: str) -> list[str]:
        """The paths of the files that `*` and `?` in a path's last name stand for, in order."""
        name = ntpath.basename(pattern := pattern.strip())
        if "*" not in name and "?" not in name:
            return [pattern]
        found = self.walk(pattern.removesuffix(name), recurses=False)
        return [p for p, is_folder in found if not is_folder and matches(ntpath.basename(p), name)]

    def make_folder(self, saved: str) -> None:
        """Create a folder and those above it, unless it exists."""
        self._require(place := self._place(saved), Access.WRITE)
        if self._kind(place) == "folder":
            return
        path = place.mapped if place.mapped and not self._keeps_inputs else self._copy_of(place)
        with naming_os_errors("write", saved):
            path.mkdir(parents=True, exist_ok=True)
        while path != place.mapped and not self._kind(place):
            self._overlay.add_folder(place.key, place.parts[-1], self._copy_of(place))
            if len(place.parts) > 1 and self._is_settled(parent := self._parent(place)):
                place = parent

    def copy(self, source: str, target: str) -> None:
        _copy(self._to_read(self._place(source)), self._to_write(self._place(target)))

    def move(self, source: str, target: str) -> None:
        self._require(place := self._place(source), Access.REMOVE)
        self._touch_original(place)
        if place.key == self._place(target).key:
            return
        before, after = self._to_read(place), self._to_write(self._place(target))
        with suppress(OSError):  # a rename cannot cross devices, or make a folder
            if not self._keeps_inputs and not before.is_symlink():
                os.replace(before, after)
        if before.exists():
            _copy(before, after)
        self._delete(place)

    def remove(self, saved: str, *, keep_folder: bool = False) -> None:
        """Delete a file, or a folder with all that it holds. A link is deleted, not followed."""
        self._require(place := self._place(saved), Access.REMOVE)
        places = [place]
        for each in places:
            if self._kind(each) == "folder" and not (each.mapped and each.mapped.is_symlink()):
                inner = (ntpath.join(each.saved + "\\", name) for name, _ in self._entries(each))
                places += map(self._place, inner)
        for each in reversed(places[1:] if keep_folder else places):
            self._touch_original(each)
            self._delete(each)

    def next_mail(self) -> Path:
        if self._output is None:
            hint = "give `output=FOLDER`"
            raise UsageError("its message has nowhere to be written", code="no-output", hint=hint)
        self._mails += 1
        path = self._local.inside(self._output, ("mail", f"{self._mails}.eml"), "its message")
        self._touch(path, path.name)
        return path

    def changed(self) -> dict[Path, str]:
        """Each file that was written or deleted, with its path as the package spells it."""
        return {path: saved for path, (saved, was) in self._touched.items() if stamp(path) != was}

    def _touch(self, path: Path, saved: str) -> None:
        self._touched.setdefault(path, (saved, stamp(path)))

    def _touch_original(self, place: _Place) -> None:
        if place.mapped and not place.mapped.is_dir():
            self._touch(place.mapped, place.saved)

    def _place(self, saved: str) -> _Place:
        if not (parts := path_parts(saved)):
            raise InputError("the path of its file is empty", code="bad-path")
        key = folded(parts)
        for length in range(len(parts), 0, -1):
            if root := self._mapped.get(key[:length]):
                local = self._local.inside(root, parts[length:], saved)
                return _Place(saved.strip(), parts, ("", *self._real[root], *key[length:]), local)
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
        return "folder" if os.path.isdir(original) else "file" if os.path.isfile(original) else None

    def _entries(self, place: _Place) -> list[tuple[str, bool]]:
        found: dict[str, tuple[str, bool]] = {}
        if (original := self._original(place)) and original.is_dir():
            with naming_os_errors("read", str(original)), os.scandir(original) as entries:
                for entry in entries:
                    name = entry.name.casefold()
                    if not (self._keeps_inputs and self._overlay.hides((*place.key, name))):
                        found[entry.name] = entry.name, entry.is_dir()
        spellings = {name.casefold(): name for name in found}
        for name, kind in self._overlay.entries(place.key).items():
            found.setdefault(spellings.get(name.casefold(), name), (name, kind == "folder"))
        return list(found.values())

    def _require(self, place: _Place, access: Access) -> None:
        """Refuse an access, other than reading, that the user has not allowed."""
        saved = place.saved
        if access is Access.WRITE and not can_be_written(place.parts):
            raise InputError(f"{saved} is not a valid path", code="bad-path")
        if access in (Access.WRITE, Access.REMOVE) and place.mapped and not self._keeps_inputs:
            self.spare(place.mapped, saved, access)
        elif access is Access.WRITE and self._output is None:
            hint = f"give `output=FOLDER`, or {_mapping(saved)}"
            raise UsageError(f"{saved} has nowhere to be written", code="unmapped-path", hint=hint)
        elif access in (Access.LIST, Access.REMOVE) and not self._is_settled(place):
            message = f"{saved} is not mapped, so it cannot be moved or deleted"
            if access is Access.LIST:
                message = f"the folder {saved} is not mapped"
            hint = f"give {_mapping(saved, is_folder=access is Access.LIST)}"
            raise UsageError(message, code="unmapped-path", hint=hint)

    def spare(self, local: Path, saved: str, access: Access = Access.WRITE) -> None:
        """Refuse to change what the run itself uses."""
        for spared in self._spared if os.path.exists(local) else ():
            is_held = access is Access.REMOVE and local.is_dir() and is_within(spared, local)
            if is_held or (spared.is_file() and local.samefile(spared)):
                message = f"changing {saved} would destroy {spared}, which this run uses"
                hint = "map another folder, or give `keep_inputs=True`"
                raise UsageError(message, code="overwrites-input", hint=hint)

    def _to_read(self, place: _Place) -> Path:
        if found := self._overlay.file(place.key) or self._original(place):
            return found
        if self._overlay.hides(place.key):
            raise InputError(f"cannot read {place.saved}: it is gone", code="cannot-read")
        return self._beside(place)

    def _to_write(self, place: _Place) -> Path:
        self._require(place, Access.WRITE)
        parent = self._parent(place) if len(place.parts) > 1 else None
        if parent and self._is_settled(parent) and self._kind(parent) != "folder":
            message = f"cannot write {place.saved}: there is no folder {parent.saved}"
            raise InputError(message, code="cannot-write")
        if (path := place.mapped) is None or self._keeps_inputs:
            path = self._overlay.claim(place.key, place.parts[-1], self._copy_of(place))
            self.spare(path, place.saved)
        self._touch(path, place.saved)
        return path

    def _copy_of(self, place: _Place) -> Path:
        """Where it lands under the output folder."""
        assert self._output
        names = as_plain_names(place.parts)
        return self._local.inside(self._output / "files", names, place.saved)

    def _delete(self, place: _Place) -> None:
        with naming_os_errors("write", place.saved):
            if (path := place.mapped) is None or self._keeps_inputs:
                self._overlay.delete(place.key)
            elif path.is_dir() and not path.is_symlink():
                path.rmdir()
            else:
                path.unlink(missing_ok=True)

    def _beside(self, place: _Place) -> Path:
        saved, name = place.saved, place.parts[-1]
        hint = f"give {_mapping(saved)}"
        if (found := self._project.data_file(name)) is None:
            message = f"{saved} is not mapped, and no {name} is beside the package"
            raise UsageError(message, code="unmapped-path", hint=hint)
        first = self._stands_for.setdefault(found, saved)
        if folded(path_parts(first)) != place.key:
            message = f"{found} cannot stand for both {first} and {saved}"
            raise UsageError(message, code="unmapped-path", hint=hint)
        return found


def _mapping(saved: str, *, is_folder: bool = False) -> str:
    folder = saved.rstrip("\\/") if is_folder else ntpath.dirname(saved) or saved
    return f'`paths={{"{folder}": LOCAL}}`'


def _copy(source: Path, target: Path) -> None:
    """The copy appears whole or not at all."""
    with Outputs() as outputs, naming_os_errors("read", str(source)), source.open("rb") as content:
        outputs.make_folder(target.parent)
        shutil.copyfileobj(content, outputs.open_file(target))
