"""Putting a new file in the place of an old one, with no change to who may read or write it."""

import errno
import os
import stat
import sys
from contextlib import suppress
from pathlib import Path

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
