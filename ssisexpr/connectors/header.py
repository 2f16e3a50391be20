"""Finding the header among the first rows of a text file or a sheet.

The header is the first row that is not blank. A lower row is a candidate if the rows above could
be a title. The candidate wins only where it is unlikely to be data; otherwise the user is asked.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..errors import RefusalError, show
from ..options import Option
from .source import Notify

Row = Sequence[str]
Rows = Sequence[Row]

_SAMPLE_ROWS = 200
_SAMPLE_CELLS = 20_000
_MOST_TITLE_ROWS = 30
_NUMERIC = re.compile(r"[-+($€£ ]*\d[-+\d.,:/ TZeE%)]*")  # a number, a date or a time
_YEAR = re.compile(r"(19|20)\d\d")  # which often heads a column
_PLACEHOLDER = re.compile(r"#?n/?a|null|none|nan|unknown|missing|tb[acd]|true|false|-+|\?+")


class Header(NamedTuple):
    at: int
    or_else: int | None = None  # the first row, where that may as well be the header


def sample_rows(width: int) -> int:
    """How many rows under the first are enough to find the header."""
    return min(_SAMPLE_ROWS, _MOST_TITLE_ROWS + _SAMPLE_CELLS // width)


def find_header(rows: Rows) -> Header:
    """Where the header is among `rows`. A blank row has no cells, and an empty value is `""`."""
    counts = [sum(1 for cell in row if cell.strip()) for row in rows]
    first, *others = [at for at, count in enumerate(counts) if count] or [0]
    for at in others[:_MOST_TITLE_ROWS]:
        if _is_candidate(rows, counts, first, at):
            return Header(at, None if _is_under_title(rows, counts, first, at) else first)
        if rows[at][0].strip() and _NUMERIC.fullmatch(rows[at][0]):
            break  # a row of data: a line of a title starts with a label
    return Header(first)


def _is_candidate(rows: Rows, counts: list[int], first: int, at: int) -> bool:
    """A title has fewer cells than the header, or a blank row under it."""
    above, after_gap = max(counts[:at]), not rows[at - 1]
    below = [count for count in counts[at + 1 :] if count]
    if counts[at] < above or counts[at] + 1 < max(below, default=0):
        return False
    if counts[at] > above:
        if len(rows[first]) == counts[at] == counts[first] + 1 and not rows[first][0].strip():
            return False  # a header whose first column, an index, has no name
        if sum(count > 1 for count in below) * 2 < len(below):
            return False  # a value with a remark beside it
        if after_gap or above == 1 or above * 2 <= counts[at]:
            return True
    elif not after_gap:
        return False
    # Nothing but a gap under it marks the title of a single column of words.
    is_lone_title = max(counts) == 1 and sum(counts[:at]) == 1 and _is_phrase(rows[first])
    has_one_gap = all(rows[at : at + len(below) + 1])
    return not could_be_data(rows, at) and (
        heads_numbers(rows, at) or (is_lone_title and has_one_gap and bool(below))
    )


def _is_under_title(rows: Rows, counts: list[int], first: int, at: int) -> bool:
    """Whether the row is fuller than those above, is unlike data, and has two more signs."""
    signs = [
        not all(rows[first:at]),
        heads_numbers(rows, at),
        _is_phrase(rows[first]),
        # As a header it would be short of fields. Two could be one column of text with a delimiter.
        len(rows[first]) < len(rows[at]) > 2,
    ]
    return counts[at] > max(counts[:at]) and sum(signs) >= 2 and not could_be_data(rows, at)


def _is_phrase(row: Row) -> bool:
    """Whether the row is several words in one cell, or in cells cut at `, `."""
    first, *others = (cell for cell in row if cell.strip())
    return all(cell.startswith(" ") for cell in others) and len([*first.split(), *others]) > 1


def could_be_data(rows: Rows, at: int) -> bool:
    """Whether a cell of this row is a number or a placeholder, or is like one under it."""
    for column, cell in enumerate(rows[at]):
        kind = _kind(cell)
        under = (row[column] for row in rows[at + 1 :] if column < len(row))
        if kind == "0" or _PLACEHOLDER.fullmatch(kind) or (kind and kind in map(_kind, under)):
            return True
    return False


def _kind(cell: str) -> str:
    """What like values share: `0` for numbers, `a0` for A12 and B7, and for words their text."""
    text = cell.strip()
    if _NUMERIC.fullmatch(text):
        return "0"
    if any(map(str.isdigit, text)):
        return re.sub(r"\d+", "0", re.sub(r"[^\W\d]+", "a", text))
    return text.casefold()


def heads_numbers(rows: Rows, at: int) -> bool:
    """Whether a column has only numbers or dates under this row."""
    body = [row for row in rows[at + 1 :] if len(row) == len(rows[at])]
    for name, *cells in zip(rows[at], *body, strict=True):
        values = [cell for cell in cells if cell.strip()]
        if name.strip() and values and all(map(_NUMERIC.fullmatch, values)):
            return True
    return False


def settle_header(
    name: str,
    unit: str,
    upper: int,
    lower: int,
    is_sure: bool,
    notify: Notify,
    hint: str | None = None,
) -> None:
    """Report that the header is line or row `lower` and not `upper`, or else ask which it is."""
    if not is_sure:
        with_title, without = Option("skip_rows", lower - 1), Option("skip_rows", upper - 1)
        raise RefusalError(
            f"{name}: the header may be {unit} {upper}, or {unit} {lower} under a title",
            code="ambiguous-layout",
            hint=hint or f"give {with_title} if the file has a title, or {without} if it does not",
        )
    notify(
        f"{name}: {unit} {lower} is taken as the header, "
        f"under a title; {Option('skip_rows')} chooses a different header"
    )


class MissingHeaderError(RefusalError):
    """A file's first row seems to be data."""


def check_header(header: Row, place: str, notify: Notify) -> None:
    """A first row with numbers may be data, in a file with no header. With repeats too, it is."""
    numbers = (cell for cell in header if _kind(cell) == "0")
    number = next((cell for cell in numbers if not _YEAR.fullmatch(cell)), None)
    if number is None:
        return
    doubt = f"{place} may be data and not a header, since it has {show(number)}"
    names = [name for name in header if name.strip()]
    if len(set(names)) < len(names):
        hint = (
            f"give {Option('header', False)} if it is data, "
            f"or else {Option('skip_rows')} with the number of rows above it"
        )
        raise MissingHeaderError(doubt, code="ambiguous-layout", hint=hint)
    notify(f"{doubt}; {Option('header', False)} reads it as a row")
