"""The messages between a run and its sandboxes. csharp/wire/Wire.cs is the other end.

A frame is a length of four bytes and one list. Each value is a tag and, in little-endian order:
`N`, `T` and `F` nothing, `i` an int64, `d` a double, `s` and `b` a length and UTF-8 or bytes, and
`l` a count and the items.
"""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import Any

from ...errors import UnsupportedError

LENGTH = struct.Struct("<I")

_NUMBERS = {ord("i"): struct.Struct("<q"), ord("d"): struct.Struct("<d")}
_CONSTANTS = {ord("N"): None, ord("T"): True, ord("F"): False}
_MOST_DEPTH = 16
_MOST_VALUES = 4_000_000  # each takes far more memory here than it does in the frame


def malformed() -> UnsupportedError:
    return UnsupportedError("its script sent ssisexpr a malformed message", code="script-message")


def encode(message: Sequence[Any]) -> bytes:
    parts: list[bytes] = []
    _write(message, parts)
    return b"".join([LENGTH.pack(sum(map(len, parts))), *parts])


def _write(value: Any, parts: list[bytes]) -> None:
    if value is None or isinstance(value, bool):
        parts.append(b"N" if value is None else b"T" if value else b"F")
    elif isinstance(value, int | float):
        tag = b"i" if isinstance(value, int) else b"d"
        parts += tag, _NUMBERS[tag[0]].pack(value)
    elif isinstance(value, str | bytes):
        data = value.encode(errors="replace") if isinstance(value, str) else value
        parts += b"s" if isinstance(value, str) else b"b", LENGTH.pack(len(data)), data
    else:
        parts += b"l", LENGTH.pack(len(value))
        for item in value:
            _write(item, parts)


def decode(body: bytes) -> list[Any]:
    """The list in a frame's body, which a script may have forged."""
    at, room = 0, _MOST_VALUES

    def read(depth: int) -> Any:
        nonlocal at, room
        tag, at = body[at], at + 1
        if tag in _CONSTANTS:
            return _CONSTANTS[tag]
        number = _NUMBERS.get(tag, LENGTH)
        [value], at = number.unpack_from(body, at), at + number.size
        if number is not LENGTH:
            return value
        if tag == ord("l") and depth < _MOST_DEPTH and (room := room - value) >= 0:
            return [read(depth + 1) for _ in range(value)]
        if tag not in b"sb":
            raise malformed()
        data, at = body[at : at + value], at + value
        return data.decode() if tag == ord("s") else data

    try:
        message = read(0)
    except (IndexError, struct.error, UnicodeDecodeError):
        raise malformed() from None
    if at != len(body) or not isinstance(message, list):
        raise malformed()
    return message
