"""Reading BULK INSERT, and what its options mean."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from ...dtypes.codepages import CODECS
from ...errors import SqlError, show
from ...sqltext.tokens import word_set
from ..bulk import CODE_PAGE_NAMES
from ..external import DataFile
from ..problems import unsupported
from . import statements as s
from .cursor import Cursor, unreadable

_UTF16 = 1200
_FLAGS = word_set("CHECK_CONSTRAINTS FIRE_TRIGGERS KEEPIDENTITY KEEPNULLS TABLOCK")
_NUMBERS = word_set("BATCHSIZE FIRSTROW KILOBYTES_PER_BATCH LASTROW MAXERRORS ROWS_PER_BATCH")
_TEXTS = word_set("CODEPAGE DATAFILETYPE FIELDQUOTE FIELDTERMINATOR FORMAT ROWTERMINATOR")
_REFUSED = word_set("DATA_SOURCE ERRORFILE ERRORFILE_DATA_SOURCE FORMATFILE FORMATFILE_DATA_SOURCE")
_ESCAPES = {"t": "\t", "n": "\n", "r": "\r", "0": "\0", "\\": "\\"}


class BulkOptions(NamedTuple):
    file: DataFile
    batch_rows: int  # 0 for all
    max_errors: int
    keep_nulls: bool
    keep_identity: bool
    check_constraints: bool
    fire_triggers: bool


def read_bulk_insert(cursor: Cursor) -> s.BulkInsert:
    """What follows the word BULK."""
    cursor.expect("INSERT")
    table = cursor.object_name()
    cursor.expect("FROM")
    if not (cursor.token.is_string or cursor.token.kind == "quoted"):
        raise unreadable(cursor.token)
    path, options = cursor.take().text, []
    if cursor.accept("WITH", "("):
        while not cursor.accept(")"):
            if not cursor.accept(","):  # the commas are optional
                options.append(_option(cursor))
    return s.BulkInsert(table, path, tuple(options))


def _option(cursor: Cursor) -> tuple[str, str]:
    name = cursor.expect_any("ORDER", *_FLAGS, *_NUMBERS, *_TEXTS, *_REFUSED)
    if name == "ORDER":
        cursor.skip()
    if name == "ORDER" or name in _FLAGS:
        return name, ""
    cursor.expect("=")
    if name in _NUMBERS or (name == "CODEPAGE" and not cursor.token.is_string):
        if cursor.token.kind != "integer":
            raise unreadable(cursor.token)
        return name, str(cursor.integer())
    if not cursor.token.is_string:
        raise unreadable(cursor.token)
    return name, cursor.take().text


def options_of(node: s.BulkInsert) -> BulkOptions:
    """It refuses the options that we do not follow. Those about storage change nothing."""
    given = dict(node.options)
    for name in given:
        if name in _REFUSED:
            raise unsupported(f"BULK INSERT with {name}")
    if len(given) < len(node.options):
        raise unsupported("BULK INSERT with an option that is given twice")
    return BulkOptions(
        _data_file(node.path, given),
        int(given.get("BATCHSIZE", 0)),
        int(given.get("MAXERRORS", 10)),
        *(each in given for each in ("KEEPNULLS", "KEEPIDENTITY")),
        *(each in given for each in ("CHECK_CONSTRAINTS", "FIRE_TRIGGERS")),
    )


def _data_file(path: str, given: Mapping[str, str]) -> DataFile:
    if given.get("FORMAT", "CSV").upper() != "CSV":
        raise unsupported(f"BULK INSERT with the FORMAT {show(given['FORMAT'])}")
    is_csv, code_page = "FORMAT" in given, _code_page(given)
    if "FIELDQUOTE" in given and not is_csv:
        raise unsupported("BULK INSERT with FIELDQUOTE, but without FORMAT = 'CSV',")
    quote = _mark(given.get("FIELDQUOTE", '"'), code_page) if is_csv else b""
    if is_csv and len(quote.decode()) != 1:
        raise SqlError(4878, "The quote character of a bulk load must be one character.")
    field_end = _mark(given.get("FIELDTERMINATOR", "," if is_csv else "\t"), code_page)
    written = given.get("ROWTERMINATOR", r"\n")
    row_end = b"\r\n" if written == r"\n" else _mark(written, code_page)
    if not (field_end and row_end):
        raise unsupported("BULK INSERT with an empty terminator")
    first, last = max(int(given.get("FIRSTROW", 1)), 1), int(given.get("LASTROW", 0))
    if 0 < last < first:
        raise SqlError(4880, "Cannot bulk load. FIRSTROW cannot be greater than LASTROW.")
    return DataFile(path, field_end, row_end, code_page, quote, first, last)


def _code_page(given: Mapping[str, str]) -> int:
    file_type, page = given.get("DATAFILETYPE", "char"), given.get("CODEPAGE", "OEM")
    if file_type.lower() == "widechar":
        return _UTF16
    if file_type.lower() != "char":
        raise unsupported(f"BULK INSERT with the DATAFILETYPE {show(file_type)}")
    number = int(page) if re.fullmatch("[0-9]{1,5}", page) else CODE_PAGE_NAMES.get(page.upper())
    if number is None or number not in CODECS:
        raise unsupported(f"BULK INSERT with the CODEPAGE {show(page)}")
    return number


def _mark(written: str, code_page: int) -> bytes:
    """A terminator or a quote: text with escapes, or the file's own bytes in hexadecimal."""
    if not re.fullmatch("(?i)0x(?:[0-9a-f]{2})+", written):
        return re.sub(r"\\([tnr0\\])", lambda found: _ESCAPES[found[1]], written).encode()
    raw = bytes.fromhex(written[2:])
    try:
        return raw.decode("utf-16-le" if code_page == _UTF16 else CODECS[code_page]).encode()
    except UnicodeDecodeError:
        raise unsupported(
            f"the terminator {show(written)}, which is not a whole character,"
        ) from None
