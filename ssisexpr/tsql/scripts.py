"""Reading a .sql file."""

from __future__ import annotations

from pathlib import Path

from .. import limits
from ..errors import InputError, LimitError

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "windows-1252")


def read_script(path: Path) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252."""
    import chardet

    try:
        with path.open("rb") as file:
            raw = file.read(limits.MAX_SCRIPT_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}", code="cannot-read") from None
    if len(raw) > limits.MAX_SCRIPT_BYTES:
        message = f"{path} is longer than {limits.MAX_SCRIPT_BYTES:,} bytes"
        raise LimitError(message, code="script-too-long", hint="cut it into several files")
    encoding = chardet.detect(raw, include_encodings=_ENCODINGS, max_bytes=len(raw) or 1)[
        "encoding"
    ]
    try:
        return raw.decode(encoding or "utf-8")
    except UnicodeDecodeError:
        message = f"{path} is not text in UTF-8, UTF-16 or Windows-1252"
        raise InputError(message, code="encoding") from None
