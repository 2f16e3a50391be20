"""Reading CSV and other delimited text. Every column is text."""

import codecs
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, islice, pairwise
from typing import NamedTuple

import pyarrow as pa
from pyarrow import csv

from ...errors import InputError, UsageError, show
from ...limits import MAX_RECORD_BYTES
from ..address import Address
from ..header import name_columns, refuse_two_headers, title_remark
from ..names import counted
from ..source import Notify, ReadOptions, Source
from .decoding import TextFile, count_lines, row_too_long
from .dialect import blank_rows
from .layout import Layout, find_layout, used_width

_QUOTE_HINT = 'close the quote, doubling any " inside it; or give --quote none if quotes are text'


class _Block(NamedTuple):
    """Whole records."""

    text: bytes
    first_line: int
    lines: int


class DelimitedSource(Source):
    def __init__(self, address: Address, options: ReadOptions, notify: Notify) -> None:
        if options.delimiter is None and address.ending in (".tsv", ".tab"):
            options = replace(options, delimiter="\t")
        _check_characters(options)
        self._file = TextFile(address.location, options.encoding, notify)
        super().__init__(self._file.name, options, notify)
        self._latest = _Block(b"", 1, 0)  # the records of the latest batch
        self._line = 1  # the first line that is in no block yet
        self._blank_rows = 0
        try:
            self._read_header()
        except BaseException:
            self.close()
            raise

    def _read_header(self) -> None:
        blocks = self._file.blocks()
        head = next(blocks, b"")
        while count_lines(head) <= (self.options.skip_rows or 0) + 1 and (
            more := next(blocks, b"")
        ):
            head += more
        layout = find_layout(head, self.name, self.options, self.notify)
        self._dialect = layout.dialect
        self._line += count_lines(head[: layout.start])
        if layout.title_rows:
            self.notify(title_remark(self.name, f"line {self._line}"))
        if self.options.finds_header:
            refuse_two_headers(self.name, layout.table, self._line)
        self._name_columns(layout)
        start = layout.start
        if self.options.header:
            header = head[layout.start : layout.end] + b"\n"
            if self._dialect.end_of_records(header) < len(header):
                raise self._misquoted(header)
            self._line += count_lines(header[:-1])
            start = layout.end
        self._text = chain([head[start:]], blocks)

    def _name_columns(self, layout: Layout) -> None:
        header = layout.header if self.options.header else [""] * len(layout.header)
        # Every row may end in delimiters that the header lacks, or the other way round.
        widths = {len(row) for row in layout.body}
        if self.options.header and len(widths) == 1 and layout.fit == 1:
            width = widths.pop()
            header = (header + [""] * width)[:width]
        self._fields = name_columns(header, f"{self.name}, line {self._line}")
        # Empty columns with no name at the right edge are what a spreadsheet leaves behind.
        used = max(map(used_width, layout.table)) if self.options.header else 0
        self.schema = pa.schema((name, pa.string()) for name in self._fields[: used or None])

    def _batches(self) -> Iterator[pa.RecordBatch]:
        # The next block is parsed on another core while the caller works on this one.
        with ThreadPoolExecutor(1) as parser:
            jobs = ((block, parser.submit(self._batch_of, block)) for block in self._blocks())
            for job, _ in pairwise(chain(jobs, [None])):
                assert job is not None
                self._latest, parsed = job
                yield self._drop_spare_columns(parsed.result())
        if self._blank_rows:
            self.notify(f"{self.name}: skipped {counted(self._blank_rows, 'blank row')}")

    def _blocks(self) -> Iterator[_Block]:
        pending = b""
        waiting: list[bytes] = []
        for block in chain(self._text, [None]):
            if block is not None:
                waiting.append(block if block.endswith((b"\n", b"\r")) else block + b"\n")
                # A long quoted field is scanned again only when the text has doubled.
                if sum(map(len, waiting)) < min(len(pending), MAX_RECORD_BYTES - len(pending)):
                    continue
            pending = b"".join([pending, *waiting] if pending else waiting)
            waiting.clear()
            if end := self._dialect.end_of_records(pending):
                records, pending = pending[:end], pending[end:]
                lines = count_lines(records)
                yield _Block(records, self._line, lines)
                self._line += lines
            if pending and (block is None or not self._dialect.ends_inside_quotes(pending)):
                raise self._misquoted(pending)
            if len(pending) > MAX_RECORD_BYTES:
                raise row_too_long(f"{self.name}, line {self._line}", _QUOTE_HINT)

    def _batch_of(self, block: _Block) -> pa.RecordBatch:
        dialect = self._dialect
        batch = None if dialect.spaced else self._parse(block.text)
        # In a file of one column an empty line may have meant a value, so it is counted.
        if (
            batch is None
            or blank_rows(batch.columns).any()
            or (batch.num_columns == 1 and len(batch) < block.lines)
        ):
            records = [record[0] for record in dialect.records(block.text)]
            kept = [record for record in records if not dialect.is_blank(record)]
            self._blank_rows += len(records) - len(kept)
            batch = self._parse(
                b"".join(map(dialect.without_spaces, kept) if dialect.spaced else kept)
            )
        if batch is None:
            raise self._ragged(block)
        return batch

    def _parse(self, records: bytes) -> pa.RecordBatch | None:
        """The records as a batch, or None if one has the wrong number of fields."""
        dialect = self._dialect
        if not records or records.startswith(codecs.BOM_UTF8):
            records = b"\n" + records  # pyarrow refuses no text, and drops a leading U+FEFF
        # pyarrow needs a delimiter, so a single column gets one that its text lacks.
        unused = (
            chr(byte) for byte in range(1, 128) if byte not in b'\r\n"' and byte not in records
        )
        delimiter = dialect.delimiter or next(unused, ",")
        try:
            table = csv.read_csv(
                pa.BufferReader(records),
                csv.ReadOptions(
                    column_names=self._fields, use_threads=False, block_size=len(records) + 1
                ),
                csv.ParseOptions(delimiter=delimiter, quote_char=dialect.quote or False),
                csv.ConvertOptions(
                    column_types=dict.fromkeys(self._fields, pa.string()), check_utf8=False
                ),
            )
        except pa.ArrowInvalid:
            return None
        columns = [
            each.chunk(0) if each.num_chunks == 1 else each.combine_chunks() for each in table
        ]
        return pa.RecordBatch.from_arrays(columns, self._fields)

    def _drop_spare_columns(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        width = len(self.schema)
        for column in batch.columns[width:]:
            if not (blank := blank_rows([column])).all():
                row = int(blank.argmin())
                raise InputError(
                    f"{self.place(row)}: {show(column[row].as_py())} is in a column with no name",
                    code="ragged-row",
                    hint="name the column in the header",
                )
        return batch.select(range(width)) if width < batch.num_columns else batch

    def _rows(self, block: _Block) -> Iterator[tuple[int, bytes]]:
        """The offset and the text of each row."""
        for record in self._dialect.records(block.text):
            if not self._dialect.is_blank(record[0]):
                yield record.start(), record[0]

    def _place_in(self, block: _Block, offset: int) -> str:
        return f"{self.name}, line {block.first_line + count_lines(block.text[:offset])}"

    def place(self, row: int) -> str:
        offset, _ = next(islice(self._rows(self._latest), row, None))
        return self._place_in(self._latest, offset)

    def _ragged(self, block: _Block) -> InputError:
        expected = len(self._fields)
        for offset, record in self._rows(block):
            found = len(self._dialect.fields(record))
            if found != expected:
                first = "the header" if self.options.header else "the first row"
                mend = "quote any field that holds the delimiter" if found > expected else "mend it"
                return InputError(
                    f"{self._place_in(block, offset)}: the row has {counted(found, 'field')}, "
                    f"but {first} has {expected}: {show(record.decode().rstrip())}",
                    code="ragged-row",
                    hint=f"{mend}; or, if the layout is misread, give --delimiter or --skip-rows",
                )
        message = f"{self._place_in(block, 0)}: the rows from here on cannot be split into fields"
        return InputError(message, code="ragged-row", hint="give --delimiter")

    def _misquoted(self, text: bytes) -> InputError:
        line = text[:400].decode(errors="ignore").splitlines()[0]
        if self._dialect.ends_inside_quotes(text):
            cause = "a quote is never closed"
        else:
            cause = "a quote is not closed at the end of its field"
        message = f"{self.name}, line {self._line}: {cause}: {show(line)}"
        return InputError(message, code="unclosed-quote", hint=_QUOTE_HINT)

    @property
    def fraction_read(self) -> float | None:
        return self._file.fraction_read

    def close(self) -> None:
        self._file.close()


def _check_characters(options: ReadOptions) -> None:
    delimiter = options.delimiter or ""
    if len(delimiter) == 2:
        delimiter = delimiter.removesuffix(" ")
    for role, text in (("delimiter", delimiter), ("quote", options.quote)):
        if len(text) > 1 or not text.isascii() or text in ("\r", "\n", "\0"):
            message = f"the {role} must be one ASCII character, not {show(text)}"
            raise UsageError(message, code=f"bad-{role}")
    if delimiter and delimiter == options.quote:
        raise UsageError("the delimiter cannot be the quote", code="bad-delimiter")
