"""Reading a .sql file."""

from __future__ import annotations

from pathlib import Path

from .. import limits
from ..dtypes.charsets import decoded_text
from ..errors import InputError, LimitError, ResourceError


def read_script(path: Path) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252."""
    try:
        with path.open("rb") as file:
            raw = file.read(limits.MAX_SCRIPT_BYTES + 1)
    except OSError as error:
        kind = InputError if isinstance(error, FileNotFoundError) else ResourceError
        raise kind(
            f"cannot read {path}: {error.strerror}", code="cannot-read", subject=str(path)
        ) from None
    if len(raw) > limits.MAX_SCRIPT_BYTES:
        message = f"{path} is longer than {limits.MAX_SCRIPT_BYTES:,} bytes"
        raise LimitError(
            message, code="script-too-long", hint="cut it into several files", subject=str(path)
        )
    try:
        return decoded_text(raw, None, str(path))
    except InputError as error:
        raise error.amended(subject=str(path)) from None
