"""Working out the delimiter and the header of a text file from its first lines."""

import re
from itertools import islice

from ..._native.delimited import count_lines
from ...dataclass import dataclass
from ...errors import RefusalError
from ...options import Option
from ..header import could_be_data, find_header, heads_numbers, sample_rows, settle_header
from ..source import Notify, ReadOptions
from .dialect import CsvDialect, Record

DELIMITERS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}
SEP_LINE = re.compile(rb'("?)sep=([\t -~])\1[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)

_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n|\Z)")


@dataclass(frozen=True)
class Layout:
    """One reading of a file's first lines."""

    dialect: CsvDialect
    first: Record  # the first row that is not blank
    header: Record  # that or a lower row, whether it holds names or values
    is_sure: bool  # or else `first` may as well be the header
    body: list[list[str]]  # the rows under the header that are not blank
    is_spaced: bool  # whether the header and those rows all are

    @property
    def fit(self) -> float:
        """The share of the rows that are as wide as the header, empty last fields aside."""
        least, most = used_width(self.header.fields), len(self.header.fields)
        fitting = sum(len(row) >= least and used_width(row) <= most for row in self.body)
        return (fitting + 1) / (len(self.body) + 1)

    @property
    def table(self) -> list[list[str]]:
        return [self.header.fields, *self.body]


def used_width(row: list[str]) -> int:
    """The number of fields up to the last that holds something."""
    return next((at for at in range(len(row), 0, -1) if row[at - 1].strip()), 0)


def find_layout(text: bytes, name: str, options: ReadOptions, notify: Notify) -> Layout | None:
    """The layout of the file that starts with `text`, or None if that has no whole row."""
    start = 0
    delimiter = options.delimiter
    if declared := SEP_LINE.match(text):
        start = declared.end()
        delimiter = declared[2].decode() if delimiter is None else delimiter
    for line in islice(_LINE.finditer(text), options.skip_rows or 0):
        start = max(start, line.end())
    if delimiter is None:
        layout = _guess(text, start, name, options, notify)
    else:
        layout = _read(text, start, CsvDialect(delimiter, options.quote), options)
    if layout and layout.header is not layout.first:
        upper, lower = (count_lines(text, row.start) + 1 for row in (layout.first, layout.header))
        hint = None
        if upper == 1 and len(layout.first.fields) < len(layout.header.fields):
            skip, one_column = Option("skip_rows", lower - 1), Option("delimiter", "none")
            hint = f"give {skip}, or {one_column} for one column"
        settle_header(name, "line", upper, lower, layout.is_sure, notify, hint)
    return layout


def _read(text: bytes, start: int, dialect: CsvDialect, options: ReadOptions) -> Layout | None:
    records = dialect.records(text, start)
    first = next((record for record in records if record.fields), None)
    if first is None:
        return None
    sample = [first, *islice(records, sample_rows(len(first.fields)))]
    rows = [record.fields for record in sample]
    at, or_else = find_header(rows) if options.finds_header and used_width(rows[0]) else (0, None)
    body = [row for row in rows[at + 1 :] if row]
    is_spaced = all(record.is_spaced for record in sample[at:] if record.fields)
    return Layout(dialect, first, sample[at], or_else is None, body, is_spaced)


def _guess(
    text: bytes, start: int, name: str, options: ReadOptions, notify: Notify
) -> Layout | None:
    def read(delimiter: str, spaced: bool = False) -> Layout | None:
        return _read(text, start, CsvDialect(delimiter, options.quote, spaced), options)

    readings = [read(each) for each in DELIMITERS if each.encode() in text]
    tables = [each for each in readings if each and len(each.header.fields) > 1]
    layout = _choose([each for each in tables if not _is_free_text(each)], name)
    if layout is None:
        if tables and None not in readings:
            notify(
                f"{name} is read as one column; "
                f"if that is wrong, give {Option('delimiter')} and {Option('skip_rows')}"
            )
        return None if None in readings else read("")  # a quote in the first row may be open
    delimiter = layout.dialect.delimiter
    starts = {cell[:1] for cell in layout.header.fields[1:] if cell}
    spaced = starts == {" "} and read(delimiter, spaced=True)
    if spaced and _is_typed_with_spaces(spaced):
        notify(
            f"{name} has a space after every delimiter, which is not read as text; "
            f"{Option('delimiter', DELIMITERS[delimiter])} keeps it"
        )
        return spaced
    return layout


def _is_free_text(layout: Layout) -> bool:
    """Whether a "title" with no delimiter rather heads one column, of `Lee, Al` or `1,5`."""
    if len(layout.first.fields) > 1:
        return False
    header, table = layout.header.fields, layout.table
    if any(cell.startswith(" ") for cell in header) and not heads_numbers(table, 0):
        return True
    if len(header) == 2 and not layout.is_sure:
        return layout.fit < 0.9 or could_be_data(table, 0)
    return layout.fit <= 0.5


def _choose(readings: list[Layout], name: str) -> Layout | None:
    def score(layout: Layout) -> tuple[bool, int, float, bool]:
        # A wrong delimiter cuts `a,"b;c"` inside its quotes.
        return layout.fit > 0.5, -layout.header.start, layout.fit, not layout.header.has_stray_quote

    best = max(readings, key=score, default=None)
    if best is None or best.fit < 1:
        return best
    candidates = [
        DELIMITERS[each.dialect.delimiter] for each in readings if score(each) == score(best)
    ]
    if len(candidates) > 1:
        raise RefusalError(
            f"{name}: the delimiter may be a {' or a '.join(candidates)}",
            code="ambiguous-layout",
            hint="give " + " or ".join(str(Option("delimiter", each)) for each in candidates),
        )
    return best


def _is_typed_with_spaces(spaced: Layout) -> bool:
    """Whether the file is `a, b, c` throughout. With any other padding, all of it is text."""
    cells = (cell for row in spaced.table for cell in row)
    return bool(spaced.body) and spaced.is_spaced and all(cell == cell.strip(" ") for cell in cells)
