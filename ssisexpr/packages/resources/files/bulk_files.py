"""The text file of a bulk load, for the Bulk Insert Task and for BULK INSERT."""

from __future__ import annotations

from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from ...._native.delimited import Grammar
from ....connectors import Notify, ReadOptions
from ....connectors.flatfile import FlatColumn, FlatLayout
from ....connectors.flatfile.layout import find_row_end, grammar_of
from ....connectors.text.cutting import CutRows, Cutter
from ....connectors.text.decoding import TextFile
from ....errors import InputError, UnsupportedError, show
from ....tsql.external import DataFile


def read_fields(
    path: Path, file: DataFile, count: int, reading: ReadOptions, note: Notify, *, is_exact: bool
) -> pa.Table:
    """The `count` fields of each row that is wanted, as text. An empty one is NULL.

    Rows are found by counting terminators, also above the first that is wanted. Unless `is_exact`,
    any line end stands for another and blank lines are skipped, as in a package's flat files.
    """
    schema = pa.schema((str(at), pa.string()) for at in range(count))
    batches, read = [], 0
    with TextFile(path.absolute(), reading.encoding, note, file.code_page) as text:
        pieces = text.pieces()
        head = next(pieces, b"")
        grammar, row_end = _exact(file, count, head) if is_exact else _lenient(file, count, head)
        cutter = Cutter(text, grammar, range(count), 1)
        for rows in cutter.batches(chain([head], pieces), row_end):
            _check_quoted(rows, file, count, read)
            batches.append(pa.record_batch(rows.columns, schema=schema))
            read += rows.cut.rows
        if cutter.rest.strip(b"\r\n") and not 0 < file.last_row <= read:
            message = f"{file.path}, line {cutter.line}: the file ends in the middle of a row"
            raise InputError(message, code="flat-file")
    fields = pa.Table.from_batches(batches, schema)[
        min(file.first_row - 1, read) : min(file.last_row or read, read)
    ]
    nulls = pa.array(["", *(reading.nulls or ())], pa.string())
    columns = [pc.if_else(pc.is_in(each, nulls), None, each) for each in fields.columns]
    return pa.table(columns, schema=schema)


def _exact(file: DataFile, count: int, head: bytes) -> tuple[Grammar, bytes]:
    if file.row_end == b"\r\n" and b"\n" in head and b"\r\n" not in head:
        # On Windows it would be read as one row, but it may have lost its CRs on its way here.
        raise UnsupportedError(
            f"{file.path} has lines that end in LF, where BULK INSERT expects CRLF",
            code="flat-file",
            hint="convert the file to CRLF line endings, "
            "or give the statement ROWTERMINATOR = '0x0a'",
        )
    ends = [file.field_end] * (count - 1) + [b""]
    fields = [(end, 0, bool(file.quote)) for end in ends]
    is_csv = bool(file.quote) and file.field_end != file.row_end
    return Grammar(fields, (file.row_end,), file.quote, short_rows_end=is_csv), file.row_end


def _lenient(file: DataFile, count: int, head: bytes) -> tuple[Grammar, bytes]:
    ends = [file.field_end] * (count - 1) + [file.row_end]
    layout = FlatLayout(
        tuple(FlatColumn("", end, 0, bool(file.quote)) for end in ends),
        qualifier=file.quote,
        code_page=file.code_page,
        locale=-1,
        title_rows=0,
        title_delimiter=file.row_end,
        has_header=False,
        skipped_rows=0,
        short_rows_end=False,
    )
    row_end = find_row_end(layout, head)
    return grammar_of(layout, row_end), row_end


def _check_quoted(rows: CutRows, file: DataFile, count: int, before: int) -> None:
    """In CSV, a row has all its fields, and no text follows a closing quote."""
    cut = rows.cut
    faulty = [cut.first_short_row, *(cut.first_misquoted(range(count)) or ())[:1]]
    if (row := min((at for at in faulty if at is not None), default=None)) is None:
        return
    if not 0 < file.last_row <= before + row:
        shown = show(cut.text[slice(*cut.span(row))][:200].decode(errors="ignore"))
        message = f"{file.path}, line {rows.line_of(row)} is not {count} fields of CSV: {shown}"
        raise InputError(message, code="csv-row")
