"""Files that appear whole or not at all, with no change to who may read or write them."""

import errno
import io
import os
import shutil
import stat
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from ..limits import MIB
from .oserrors import naming_os_errors

_ACCESS_LISTS = ("system.posix_acl_access", "system.nfs4_acl")


if sys.platform == "win32":
    import ctypes

    def copy_access(old: Path, new: int) -> None:
        """Windows does this in `replace_file`."""

    def replace_file(old: Path, new: Path, backup: Path) -> None:
        """Rename `new` to `old`, which becomes `backup`."""
        kernel = ctypes.WinDLL("kernel32", use_last_error=True)
        if not kernel.ReplaceFileW(str(old), str(new), str(backup), 0, None, None):
            raise ctypes.WinError(ctypes.get_last_error())

else:

    def copy_access(old: Path, new: int) -> None:
        """Give the open file `new` the owner, group, access list and mode of `old`."""
        wanted, given = old.stat(), os.fstat(new)
        if (wanted.st_uid, wanted.st_gid) != (given.st_uid, given.st_gid):
            try:
                os.fchown(new, wanted.st_uid, wanted.st_gid)
            except PermissionError:
                cause = "it would lose its owner or group; delete it first, or write another file"
                raise PermissionError(errno.EPERM, cause) from None
        lists = _access_lists(old)
        for name in _access_lists(new).keys() - lists.keys():  # inherited from the folder
            os.removexattr(new, name)
        for name, entries in lists.items():
            os.setxattr(new, name, entries)
        if os.fstat(new).st_mode != wanted.st_mode:
            os.fchmod(new, stat.S_IMODE(wanted.st_mode))

    def _access_lists(file: Path | int) -> dict[str, bytes]:
        lists = {}
        if sys.platform == "linux":
            for name in _ACCESS_LISTS:
                with suppress(OSError):  # the file has none, or its file system has no such thing
                    lists[name] = os.getxattr(file, name)
        return lists

    def replace_file(old: Path, new: Path, backup: Path) -> None:
        """Rename `new` to `old`, which becomes `backup`."""
        try:
            os.link(old, backup)  # so that there is no moment with no file
        except OSError:
            os.replace(old, backup)
        os.replace(new, old)


def is_stream(path: str | os.PathLike[str]) -> bool:
    """Whether `path` is a device, a pipe or an open descriptor, none of which can be replaced."""
    is_descriptor = os.fspath(path).startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/"))
    return is_descriptor or (os.path.exists(path) and not os.path.isfile(path))


class _Replacement(io.FileIO):
    """Sends its bytes on to the disk as they come, which leaves the sync little to do."""

    def __init__(self, path: Path) -> None:
        # Nobody else may open it before it is as closed to them as the old file is.
        super().__init__(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))
        self._started = 0

    def write(self, data: Any) -> int:
        written = super().write(data)
        if (waiting := self.tell() - self._started) > 8 * MIB and hasattr(os, "posix_fadvise"):
            os.posix_fadvise(self.fileno(), self._started, waiting, os.POSIX_FADV_DONTNEED)
            self._started += waiting
        return written


class StagedFile:
    """A file written beside its target, and renamed over it by `publish`; or a stream."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.name = os.fspath(path)
        self.target = Path(os.path.realpath(path))
        stem = f".{self.target.name[:40]}.{os.urandom(6).hex()}"
        self._temporary = self.target.with_name(f"{stem}.new")
        self._backup = self.target.with_name(f"{stem}.old")
        self._created = False
        with naming_os_errors("write", self.name):
            self._direct = is_stream(path)
            self.replaces = os.path.isfile(path) and not self._direct
            self.file: BinaryIO = open(path, "ab") if self._direct else self._open_temporary()  # noqa: SIM115

    def _open_temporary(self) -> BinaryIO:
        if not self.replaces:
            return open(self._temporary, "xb")
        open(self.target, "ab").close()  # a rename would get round a read-only file
        self.file = io.BufferedWriter(_Replacement(self._temporary))
        try:
            copy_access(self.target, self.file.fileno())
        except BaseException:
            self.release()
            raise
        return self.file

    def finish(self) -> None:
        with naming_os_errors("write", self.name):
            # Or a power cut could leave neither the old rows nor the new.
            if self.replaces and not self.file.closed:
                self.file.flush()
                os.fsync(self.file.fileno())
            self.file.close()

    def publish(self) -> None:
        if self._direct:
            return
        with naming_os_errors("write", self.name):
            if self.replaces:
                replace_file(self.target, self._temporary, self._backup)
            else:
                os.replace(self._temporary, self.target)
                self._created = True

    def undo(self) -> None:
        """Put back what was there before `publish`."""
        if self._backup.exists():
            os.replace(self._backup, self.target)
        elif self._created:
            self.target.unlink(missing_ok=True)

    def release(self) -> None:
        with suppress(OSError):
            self.file.close()
        for leftover in (self._temporary, self._backup):
            with suppress(OSError):
                leftover.unlink()


class StagedAppend(StagedFile):
    """Bytes that `publish` adds to the end of a file, which is neither copied nor replaced."""

    def _open_temporary(self) -> BinaryIO:
        if self.replaces:
            open(self.target, "ab").close()  # one that is read-only is refused before any work
        self.replaces = False
        self._added = range(0)  # where the bytes stand in the file
        return open(self._temporary, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))

    def publish(self) -> None:
        if self._direct:
            return
        self._created = not self.target.exists()
        with (
            naming_os_errors("write", self.name),
            open(self._temporary, "rb") as temporary,
            open(self.target, "ab") as file,
        ):
            start = file.tell()
            self._added = range(start, start + os.path.getsize(self._temporary))
            shutil.copyfileobj(temporary, file, 8 * MIB)
            file.flush()
            os.fsync(file.fileno())

    def undo(self) -> None:
        """Where another writer has added more since, nothing is taken away."""
        if self._direct or not self._added:
            return
        with suppress(OSError):
            if self._added.start <= os.path.getsize(self.target) <= self._added.stop:
                os.truncate(self.target, self._added.start)
                if self._created and not self._added.start:
                    self.target.unlink()
