"""Reading a .sql file."""

from __future__ import annotations

import os
from pathlib import Path

from .. import limits
from ..dtypes.charsets import decoded_text
from ..errors import InputError, LimitError, ResourceError, UnsupportedError

_RESTORE = (
    "on a SQL Server, and save its scripts and rows with Management Studio's Generate Scripts"
)
BINARY_ENDINGS = {
    ".bak": ("a backup", f"restore it {_RESTORE}"),
    ".mdf": ("a database's data file", f"attach it {_RESTORE}"),
    ".bacpac": ("an exported database", f"import it {_RESTORE}"),
    ".dacpac": (
        "a built database project",
        "give the .sqlproj that it was built from, or make a script with SqlPackage /Action:Script",
    ),
}


def refuse_binary(path: Path) -> None:
    if found := BINARY_ENDINGS.get(path.suffix.lower()):
        message = f"{path} is {found[0]}, which only SQL Server's own tools can read"
        raise UnsupportedError(message, code="not-a-script", hint=found[1], subject=str(path))


def read_script(path: Path) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252."""
    refuse_binary(path)
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            raw = b"" if size > limits.MAX_SCRIPT_BYTES else file.read(limits.MAX_SCRIPT_BYTES + 1)
    except OSError as error:
        kind = InputError if isinstance(error, FileNotFoundError) else ResourceError
        raise kind(
            f"cannot read {path}: {error.strerror}", code="cannot-read", subject=str(path)
        ) from None
    if max(size, len(raw)) > limits.MAX_SCRIPT_BYTES:
        message = f"{path} is longer than {limits.MAX_SCRIPT_BYTES:,} bytes"
        raise LimitError(
            message, code="script-too-long", hint="split it into several files", subject=str(path)
        )
    try:
        return decoded_text(raw, None, str(path))
    except InputError as error:
        raise error.amended(subject=str(path)) from None
