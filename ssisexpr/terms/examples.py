"""Texts that show each extracted term in use."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import pyarrow as pa

from ..errors import LimitError
from ..limits import MAX_EXAMPLES
from ..options import Option
from ._counter import Counter
from ._scanner import cleaned
from .options import whole_number
from .texts import Piece

# In bytes. One text can be the example of thousands of terms, so a long one is cut.
_LONGEST_WHOLE = 1000
_BEFORE, _AFTER = 200, 150


class Places(NamedTuple):
    """Each occurrence of a term in a piece: its key, and its row and offset as two numbers."""

    piece: Piece
    keys: list[str]
    numbers: memoryview


def places_in(counter: Counter, piece: Piece) -> Places:
    keys, numbers = counter.locate(*piece)
    return Places(piece, keys.decode().split("\n")[:-1], memoryview(numbers).cast("q"))


def example_fields(count: int) -> list[pa.Field]:
    if whole_number("examples", count, least=0) > MAX_EXAMPLES:
        message = f"{Option('examples', count)} is over the limit of {MAX_EXAMPLES}"
        raise LimitError(message, code="too-many-examples")
    return [pa.field(f"Example{number}", pa.string()) for number in range(1, count + 1)]


def first_examples(
    keys: list[str], found: Iterable[Places], count: int, clean: bool
) -> list[list[str | None]]:
    """`count` columns, with the first different texts in which each key is found."""
    chosen: dict[str, list[str]] = {key: [] for key in keys}
    last_rows = dict.fromkeys(keys, -1)  # of the keys that still lack a text
    for piece, found_keys, numbers in found:
        text_row, text, is_long = -1, b"", False
        for key, row, offset in zip(found_keys, numbers[::2], numbers[1::2], strict=True):
            if last_rows.get(key, row) == row:
                continue
            if row != text_row:
                text_row, text = row, piece.column.text(row - piece.first_row)
                if (is_long := len(text) > _LONGEST_WHOLE) and clean:
                    text = cleaned(text)  # in which the offsets count
            example = _excerpt(text, offset) if is_long else text.decode(errors="replace")
            last_rows[key] = row
            if example not in chosen[key]:
                chosen[key].append(example)
                if len(chosen[key]) == count:
                    del last_rows[key]
        if not last_rows:
            break
    rows = [chosen[key] for key in keys]
    return [[texts[at] if at < len(texts) else None for texts in rows] for at in range(count)]


def _excerpt(text: bytes, offset: int) -> str:
    """The words around `offset`, on one line."""
    before = text[max(offset - _BEFORE, 0) : offset].decode(errors="ignore")
    after = text[offset : offset + _AFTER].decode(errors="ignore")
    if offset > _BEFORE:
        before = "… " + re.sub(r"^\S*\s", "", before)
    if offset + _AFTER < len(text):
        after = re.sub(r"\s\S*$", "", after) + " …"
    excerpt = " ".join((before + after).replace("\x1a", "…").split())
    return "… " + excerpt if excerpt.startswith(tuple("=+-@")) else excerpt  # never a formula
