"""A script's files and folders. It knows them only by their Windows paths, in errors too."""

from __future__ import annotations

import ntpath
import os
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import takewhile
from typing import Any

from ....connectors.oserrors import naming_os_errors
from ....dtypes.times import UNIX_EPOCH
from ....errors import Error, UnsupportedError
from ...resources.files.file_system import Access
from ...resources.files.windows_paths import matches, path_parts
from ..environment import ScriptEnvironment
from .base import Requests, ScriptError, request
from .open_files import OpenFiles


def _no_folder(saved: str) -> ScriptError:
    return ScriptError(
        "DirectoryNotFoundException", f"Could not find a part of the path '{saved}'."
    )


def _denied(saved: str) -> ScriptError:
    return ScriptError("UnauthorizedAccessException", f"Access to the path '{saved}' is denied.")


def _exists_already() -> ScriptError:
    return ScriptError("IOException", "Cannot create a file when that file already exists.")


class FileRequests(Requests):
    def __init__(self, environment: ScriptEnvironment, cleanup: ExitStack) -> None:
        super().__init__(environment, cleanup)
        self._files = environment.files
        self._open = OpenFiles(self._files)
        cleanup.callback(self._open.close_all)

    def thrown_for(self, error: Error, arguments: Sequence[Any]) -> Exception:
        """The error's own message may hold a path of this machine."""
        paths = [each for each in arguments if isinstance(each, str)]
        if error.code == "bad-path":
            return ScriptError("ArgumentException", "The given path's format is not supported.")
        self.environment.note(
            f'the script of "{self.environment.task.name}" got an error: {error.message}'
        )
        return _denied(paths[0] if paths else "")

    def _kind(self, saved: str, access: Access) -> str | None:
        if (kind := self._files.kind_of(saved, access)) != "folder":
            self._refuse_staged(saved)
        return kind

    def _refuse_staged(self, saved: str) -> None:
        if (path := self._files.whereabouts(saved)) and self.environment.outputs.is_writing(path):
            message = f"its script uses {saved} while a destination of its data flow writes there"
            raise UnsupportedError(message, code="unsupported-script")

    def _lacks_folder(self, saved: str) -> bool:
        """Whether the folder of a mapped path is known to be missing."""
        folder = ntpath.dirname(saved.rstrip("\\/"))
        is_known = bool(path_parts(folder)) and self._files.is_mapped(folder)
        return is_known and self._files.kind_of(folder, Access.LIST) != "folder"

    def _require_file(self, saved: str, access: Access) -> None:
        if (kind := self._kind(saved, access)) == "folder":
            raise _denied(saved)
        if kind is None and self._lacks_folder(saved):
            raise _no_folder(saved)
        if kind is None:
            raise ScriptError("FileNotFoundException", f"Could not find file '{saved}'.", saved)

    def _has_target(self, saved: str) -> bool:
        """Whether there is a file where one is about to be written."""
        if (kind := self._kind(saved, Access.WRITE)) == "folder":
            raise _denied(saved)
        if self._lacks_folder(saved):
            raise _no_folder(saved)
        return kind == "file"

    @request
    def file_exists(self, saved: str) -> bool:
        return not saved.endswith(("\\", "/")) and self._kind(saved, Access.READ) == "file"

    @request
    def folder_exists(self, saved: str) -> bool:
        return self._kind(saved, Access.LIST) == "folder"

    @request
    def file_status(self, saved: str) -> list[int] | None:
        """Its length, and when it was written."""
        if not self.file_exists(saved):
            return None
        with naming_os_errors("read", saved):
            status = self._files.path(saved, Access.READ).stat()
        return [status.st_size, status.st_mtime_ns // 100 + UNIX_EPOCH]

    @request
    def set_file_time(self, saved: str, ticks: int) -> None:
        self._require_file(saved, Access.WRITE)
        with naming_os_errors("write", saved):
            since_1970 = (ticks - UNIX_EPOCH) * 100
            os.utime(self._files.path(saved, Access.WRITE), ns=(since_1970, since_1970))

    @request
    def open_file(self, saved: str, mode: str, access: int, share: int) -> int:
        """The arguments are a FileMode's name, a FileAccess and a FileShare."""
        self._open.require_shared(saved, access, share)
        if mode in ("Open", "Truncate"):
            self._require_file(saved, Access.READ)
        # One that is only opened is not taken for written until it is.
        if mode == "Open" or (mode == "OpenOrCreate" and self._is_found(saved)):
            return self._open.open(saved, access, share, empties=None)
        exists = self._has_target(saved)
        if exists and mode == "CreateNew":
            raise ScriptError("IOException", f"The file '{saved}' already exists.")
        return self._open.open(saved, access, share, empties=not exists or mode != "Append")

    def _is_found(self, saved: str) -> bool:
        is_mapped = self._files.is_mapped(saved)
        return self._kind(saved, Access.READ if is_mapped else Access.WRITE) == "file"

    @request
    def read_file(self, handle: int, position: int, size: int) -> bytes:
        return self._open[handle].read(position, size)

    @request
    def write_file(self, handle: int, position: int, content: bytes) -> None:
        self._open[handle].write(position, content)

    @request
    def file_length(self, handle: int) -> int:
        return self._open[handle].length

    @request
    def resize_file(self, handle: int, length: int) -> None:
        self._open[handle].resize(length)

    @request
    def close_file(self, handle: int) -> None:
        self._open.close(handle)

    @request
    def delete_file(self, saved: str) -> None:
        if (kind := self._kind(saved, Access.REMOVE)) == "folder":
            raise _denied(saved)
        if self._lacks_folder(saved):
            raise _no_folder(saved)
        if kind:
            self._open.require_closed(saved)
            self._files.remove(saved)

    @request
    def copy_file(self, source: str, target: str, overwrites: bool) -> None:
        self._require_file(source, Access.READ)
        if self._has_target(target) and not overwrites:
            raise ScriptError("IOException", f"The file '{target}' already exists.")
        if self._files.is_within(source, target):
            raise OpenFiles.in_use(target)
        self._open.require_closed(target)
        self._files.copy(source, target)

    @request
    def move_file(self, source: str, target: str) -> None:
        self._require_file(source, Access.REMOVE)
        is_itself = self._files.is_within(source, target)
        if self._kind(target, Access.WRITE) == "folder" or (
            self._has_target(target) and not is_itself
        ):
            raise _exists_already()
        if is_itself and ntpath.basename(source) != ntpath.basename(target):
            raise UnsupportedError(f"its script changes only the letter case of {source}")
        self._open.require_closed(source)
        self._files.move(source, target)

    @request
    def make_folder(self, saved: str) -> None:
        if self._kind(saved, Access.WRITE) == "file":
            raise _exists_already()
        self._files.make_folder(saved)

    @request
    def list_folder(self, folder: str, pattern: str, recurses: bool) -> list[Any]:
        """Each path, with whether it is a folder's. `folder` ends with a slash."""
        if not self.folder_exists(folder):
            raise _no_folder(folder.rstrip("\\/"))
        self._refuse_staged(folder)
        entries = self._files.walk(folder, recurses=True, pattern=pattern)
        if not recurses:
            entries = takewhile(lambda entry: "\\" not in entry[0][len(folder) :], entries)
        return [
            [path, is_folder]
            for path, is_folder in entries
            if not is_folder or matches(ntpath.basename(path), pattern)
        ]

    @request
    def delete_folder(self, saved: str, recurses: bool) -> None:
        if self._kind(saved, Access.REMOVE) != "folder":
            raise _no_folder(saved)
        if not recurses and self.list_folder(ntpath.join(saved, ""), "*", False):
            raise ScriptError("IOException", "The directory is not empty.")
        self._open.require_closed(saved)
        self._files.remove(saved)

    @request
    def move_folder(self, source: str, target: str) -> None:
        if self._kind(source, Access.REMOVE) != "folder" or self._lacks_folder(target):
            raise _no_folder(source)
        if self._kind(target, Access.WRITE):
            raise _exists_already()
        if self._files.is_within(target, source):
            raise UnsupportedError(f"its script moves {source} into itself")
        self._open.require_closed(source)
        top, new_top = ntpath.join(source, ""), ntpath.join(target, "")
        entries = self.list_folder(top, "*", True)
        for path in (path for path, _ in entries if not self._kind(path, Access.REMOVE)):
            raise UnsupportedError(f"its script moves {path}, which is neither a file nor a folder")
        self._files.make_folder(target)
        for path, is_folder in entries:
            if is_folder:
                self._files.make_folder(new_top + path.removeprefix(top))
            else:
                self._files.move(path, new_top + path.removeprefix(top))
        self._files.remove(source)
