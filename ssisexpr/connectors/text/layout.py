"""Working out the delimiter and the header of a text file from its first lines."""

import re
from dataclasses import dataclass, replace
from itertools import islice

from ...errors import InputError, show
from ..header import SAMPLE_ROWS, find_header, find_lone_header, heads_figures
from ..source import Notify, ReadOptions
from .dialect import Dialect

DELIMITERS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}

_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n|\Z)")
_SEP_LINE = re.compile(rb'("?)sep=([\t -~])\1[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """One reading of a file's first lines."""

    dialect: Dialect
    header: list[str]  # the first row, whether it holds names or values
    body: list[list[str]]  # the rows under it that are not blank
    titles: list[list[str]]  # the rows above it, blank ones too
    start: int  # the offsets of the header's record
    end: int

    @property
    def fit(self) -> float:
        """The share of the rows that are as wide as the header, empty last fields aside."""
        least, most = used_width(self.header), len(self.header)
        fitting = sum(len(row) >= least and used_width(row) <= most for row in self.body)
        return (fitting + 1) / (len(self.body) + 1)

    @property
    def table(self) -> list[list[str]]:
        return [self.header, *self.body]

    @property
    def title_rows(self) -> list[list[str]]:
        return [row for row in self.titles if used_width(row)]


def used_width(row: list[str]) -> int:
    """The number of fields up to the last that holds something."""
    return next((at for at in range(len(row), 0, -1) if row[at - 1].strip()), 0)


def find_layout(text: bytes, name: str, options: ReadOptions, notify: Notify) -> Layout:
    """The layout of the file that starts with `text`."""
    start = 0
    delimiter = options.delimiter
    if declared := _SEP_LINE.match(text):
        start = declared.end()
        delimiter = declared[2].decode() if delimiter is None else delimiter
    for line in islice(_LINE.finditer(text), options.skip_rows or 0):
        start = max(start, line.end())

    def read(delimiter: str, spaced: bool = False) -> Layout | None:
        return _read(text, start, Dialect(delimiter, options.quote, spaced), options)

    if delimiter is not None:
        layout = read(delimiter[:1], spaced=len(delimiter) == 2)
    else:
        readings = [found for each in DELIMITERS if (found := read(each)) and len(found.header) > 1]
        layout = _choose([found for found in readings if _is_likely(found, name)], name)
        if layout is None:
            layout = read("")
            if layout and any(re.search("[,;\t|]", row[0]) for row in layout.body if readings):
                notify(f"{name} is read as one column; if not so, give --delimiter and --skip-rows")
            elif layout and options.finds_header:
                layout = _under_lone_title(layout, text, name, options, notify)
        elif _is_spaced(layout):
            delimiter = layout.dialect.delimiter
            layout = read(delimiter, spaced=True)
            notify(
                f"{name} has a space after every delimiter, which is not read as text; "
                f"--delimiter {DELIMITERS[delimiter]} keeps it"
            )
    if layout is None:
        below = f" below line {options.skip_rows}" if options.skip_rows else ""
        raise InputError(f"{name} is empty{below}: it has not even a header", code="empty-input")
    _refuse_doubtful_title(layout, name)
    return layout


def _read(text: bytes, start: int, dialect: Dialect, options: ReadOptions) -> Layout | None:
    records = list(islice(dialect.records(text[start:]), SAMPLE_ROWS))
    sample = b"".join(record[0] for record in records)
    end = dialect.end_of_records(sample)
    if end and dialect.ends_inside_quotes(sample[end:]):  # the text stops in the middle of a row
        records = [record for record in records if record.end() <= end]
    rows = [dialect.fields(record[0]) for record in records]
    kept = [at for at, record in enumerate(records) if not dialect.is_blank(record[0])]
    if not kept:
        return None
    at = find_header(rows) if options.finds_header else None
    at = kept[0] if at is None else at
    body = [rows[below] for below in kept if below > at]
    header = records[at]
    return Layout(dialect, rows[at], body, rows[:at], start + header.start(), start + header.end())


def _under_lone_title(
    layout: Layout, text: bytes, name: str, options: ReadOptions, notify: Notify
) -> Layout | None:
    """A layout of one column, moved below its title if it has one."""
    dialect = layout.dialect
    records = list(islice(dialect.records(text), SAMPLE_ROWS))
    # A quoted empty field is a value, and no gap.
    rows = [[dialect.fields(each[0])[0].strip() or each[0].decode().strip()] for each in records]
    at = find_lone_header(name, rows, 1, notify)
    if at is None:
        return layout
    moved = _read(text, records[at].start(), dialect, options)
    return moved and replace(moved, titles=rows[:at])


def _is_likely(layout: Layout, name: str) -> bool:
    """False where the "title" is better taken as the header of one column of free text."""
    titles = layout.title_rows
    if not titles or any(len(row) > 1 for row in titles):
        return True
    if heads_figures(layout.table, 0):
        return layout.fit > 0.5
    set_off = not used_width(layout.titles[-1])
    is_prose = any(cell.startswith(" ") for cell in layout.header)
    return not is_prose and layout.fit >= 0.9 and bool(layout.body or set_off)


def _refuse_doubtful_title(layout: Layout, name: str) -> None:
    """One word straight above two columns of words could as well head a single column."""
    if len(layout.titles) != 1 or len(layout.header) != 2 or heads_figures(layout.table, 0):
        return
    title = layout.titles[0]
    if len(title) == 1 and len(title[0].split()) == 1:
        raise InputError(
            f"{name}: {show(title[0])} may be a title, or the header of a single column",
            code="ambiguous-layout",
            hint="give --skip-rows 1 for a title, or else --delimiter none",
        )


def _choose(readings: list[Layout], name: str) -> Layout | None:
    def merit(layout: Layout) -> tuple[bool, int, float]:
        return layout.fit > 0.5, -layout.start, layout.fit

    best = max(readings, key=merit, default=None)
    if best is None or best.fit < 1:
        return best
    rivals = [DELIMITERS[each.dialect.delimiter] for each in readings if merit(each) == merit(best)]
    if len(rivals) > 1:
        raise InputError(
            f"{name}: the delimiter may be a {' or a '.join(rivals)}",
            code="ambiguous-layout",
            hint="give " + " or ".join(f"--delimiter {rival}" for rival in rivals),
        )
    return best


def _is_spaced(layout: Layout) -> bool:
    """Whether the file is typed as `a, b, c` throughout. Any other padding is part of the text."""
    return (
        bool(layout.body)
        and layout.header[1].startswith(" ")
        and all(row[0] == row[0].strip(" ") for row in layout.table)
        and all(cell in ("", f" {cell.strip(' ')}") for row in layout.table for cell in row[1:])
    )
