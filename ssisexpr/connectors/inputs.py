"""Opening an INPUT, whatever its kind."""

import os

from .address import Address
from .source import Notify, ReadOptions, Source, ignore
from .text.reader import DelimitedSource


def open_input(
    address: str | os.PathLike[str] | Address,
    options: ReadOptions | None = None,
    notify: Notify = ignore,
) -> Source:
    """The rows of a file, of `book.xlsx#Sheet`, of `URL#table`, or of standard input for `-`."""
    address = Address.parse(address)
    options = options or ReadOptions()
    match address.kind:
        case "database":
            from .sql.reader import open_database

            return open_database(address, options, notify)
        case "excel":
            from .excel.reader import open_sheet

            return open_sheet(address, options, notify)
        case "parquet":
            from .parquet import ParquetSource

            return ParquetSource(address, options, notify)
        case "jsonl":
            from .text.jsonl import open_jsonl

            return open_jsonl(address, options, notify)
    address.refuse_bare_database()
    return DelimitedSource(address, options, notify)
