"""Reading CSV and other delimited text. Every column is text."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from ..._native.delimited import Cut, count_lines
from ...errors import InputError, UsageError, show
from ...options import Option
from ..address import Address
from ..header import check_header
from ..names import counted, name_columns
from ..source import Notify, ReadOptions, Source
from .cutting import CutRows, Cutter
from .decoding import TextFile
from .dialect import TAB_ENDINGS
from .layout import DELIMITERS, Layout, find_layout, used_width

_WORDS = {word: each for each, word in DELIMITERS.items()} | {"pipe": "|", "space": " ", "none": ""}
_NEVER_CLOSED = "a quote is never closed"
_CLOSED_EARLY = "a quote is not closed at the end of its field"


class DelimitedSource(Source):
    def __init__(self, address: Address, options: ReadOptions, notify: Notify) -> None:
        if options.delimiter is None and address.ending in TAB_ENDINGS:
            options = replace(options, delimiter="\t")
        options = _with_literal_separators(options)
        self._file = TextFile(address.location, options.encoding, notify)
        super().__init__(self._file.name, options, notify)
        try:
            self._read_header()
        except BaseException:
            self.close()
            raise

    def _read_header(self) -> None:
        blocks = self._file.blocks()
        head, layout = self._find_layout(blocks)
        self._dialect, header = layout.dialect, layout.header
        start = header.start
        self.header_line = head[start : header.end]  # or the first row, if there is no header
        line = count_lines(head, start) + 1
        self._name_columns(layout, line)
        if self.options.header:
            record, width = head[start : header.end] + b"\n", len(header.fields)
            if Cut(self._dialect.grammar(width), record).first_misquoted(range(width)):
                raise self._misquoted(_CLOSED_EARLY, line, record)
            start = header.end
        grammar = self._dialect.grammar(self._width)
        self._cutter = Cutter(self._file, grammar, range(self._width), count_lines(head, start) + 1)
        self._text = chain([head[start:]], blocks)

    def _find_layout(self, blocks: Iterator[bytes]) -> tuple[bytes, Layout]:
        """The start of the text, and the layout that it shows."""
        skipped = self.options.skip_rows or 0
        head = next(blocks, b"")
        while count_lines(head) <= skipped + 1 and (more := next(blocks, b"")):
            head += more
        if layout := find_layout(head, self.name, self.options, self.notify):
            return head, layout
        for number, line in enumerate(head.splitlines()[skipped:], skipped + 1):
            if self.options.quote and self.options.quote.encode() in line:
                raise self._misquoted(_NEVER_CLOSED, number, line)
        below = f" below line {skipped}" if skipped else ""
        message = f"{self.name} is empty{below}: it does not even have a header"
        raise InputError(message, code="empty-input")

    def _name_columns(self, layout: Layout, line: int) -> None:
        header = layout.header.fields
        self._width = len(header)
        if not self.options.header:
            header = [""] * self._width
        else:
            # Every row may end in delimiters that the header lacks, or the other way round.
            widths = {len(row) for row in layout.body}
            if len(widths) == 1 and layout.fit == 1:
                self._width = widths.pop()
            # Empty columns with no name at the right edge are what a spreadsheet leaves behind.
            header = header[: max(map(used_width, layout.table)) or self._width]
        place = f"{self.name}, line {line}"
        if self.options.finds_header:
            check_header(header, place, self.notify)
        names = name_columns(header, place, self.notify)
        self.schema = pa.schema((name, pa.string()) for name in names)

    def _batches(self) -> Iterator[pa.RecordBatch]:
        blank_rows, named = 0, len(self.schema)
        for rows in self._cutter.batches(self._text, b"\n"):
            self._latest = rows
            self._check_fields(rows)
            self._check_spare_columns(rows.columns[named:])
            blank_rows += rows.cut.blank_rows
            yield pa.RecordBatch.from_arrays(rows.columns[:named], schema=self.schema)
        if self._cutter.rest:
            raise self._misquoted(_NEVER_CLOSED, self._cutter.line, self._cutter.rest)
        if blank_rows:
            self.notify(f"{self.name}: skipped {counted(blank_rows, 'blank row')}")

    def _check_fields(self, rows: CutRows) -> None:
        """Refuse the first row that is misquoted, or has too few or too many fields."""
        cut, short = rows.cut, rows.cut.first_short_row
        misquoted = cut.first_misquoted(range(self._width))
        if misquoted and (short is None or misquoted[0] <= short):
            record = cut.text[slice(*cut.span(misquoted[0]))]
            raise self._misquoted(_CLOSED_EARLY, rows.line_of(misquoted[0]), record)
        if short is not None or cut.overlong:
            raise self._ragged(rows, cut.used if short is None else cut.span(short)[0])

    def _check_spare_columns(self, columns: list[pa.Array]) -> None:
        for column in columns:
            row = pc.index(pc.not_equal(pc.ascii_ltrim(column, " \t"), ""), True).as_py()
            if row >= 0:
                raise InputError(
                    f"{self.place(row)}: {show(column[row].as_py())} is in a column with no name",
                    code="ragged-row",
                    hint="name the column in the header",
                )

    def place(self, row: int) -> str:
        return f"{self.name}, line {self._latest.line_of(row)}"

    def _ragged(self, rows: CutRows, start: int) -> InputError:
        text, line = rows.cut.text, rows.line_at(start)
        record = next(self._dialect.records(text, start), None)
        if record is None:  # it goes on in quotes, past this batch
            message = f"{self.name}, line {line}: the row has more than {self._width} fields"
            return InputError(message, code="ragged-row", hint=_quote_hint())
        found, written = len(record.fields), text[start : record.end] + b"\n"
        if Cut(self._dialect.grammar(found), written).first_misquoted(range(found)):
            return self._misquoted(_CLOSED_EARLY, line, written)
        first = "the header" if self.options.header else "the first row"
        remedy = (
            "quote any field that holds the delimiter" if found > self._width else "fix the row"
        )
        return InputError(
            f"{self.name}, line {line}: the row has {counted(found, 'field')}, "
            f"but {first} has {self._width}: {show(written.decode().rstrip())}",
            code="ragged-row",
            hint=(
                f"{remedy}; or, if the layout is misread, "
                f"give {Option('delimiter')} or {Option('skip_rows')}"
            ),
        )

    def _misquoted(self, cause: str, line: int, text: bytes) -> InputError:
        start = text[:400].decode(errors="ignore").splitlines()[0]
        message = f"{self.name}, line {line}: {cause}: {show(start)}"
        return InputError(message, code="unclosed-quote", hint=_quote_hint())

    @property
    def fraction_read(self) -> float | None:
        return self._file.fraction_read

    def close(self) -> None:
        self._file.close()


def _with_literal_separators(options: ReadOptions) -> ReadOptions:
    """The options with the delimiter and the quote as they stand in the file."""
    delimiter, quote = (
        _WORDS.get(text.lower(), text.replace("\\t", "\t"))
        for text in (options.delimiter or "", options.quote)
    )
    if len(quote) > 1:
        raise UsageError(f"the quote must be one character, not {show(quote)}", code="bad-quote")
    for role, characters in (("delimiter", delimiter), ("quote", quote)):
        if "\r" in characters or "\n" in characters:
            raise UsageError(f"the {role} cannot contain a line break", code=f"bad-{role}")
    if quote and quote in delimiter:
        raise UsageError("the delimiter cannot contain the quote character", code="bad-delimiter")
    return replace(options, delimiter=options.delimiter and delimiter, quote=quote)


def _quote_hint() -> str:
    other_way = f"give {Option('quote', 'none')} if quotes are text"
    return f'close the quote, doubling any " inside it; or {other_way}'
