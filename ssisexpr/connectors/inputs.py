"""Opening an INPUT, whatever its kind."""

import os
from functools import partial

from .address import Address
from .embedded.urls import is_embedded
from .source import Notify, ReadOptions, Source, ignore
from .text.reader import DelimitedSource
from .wildcards import open_each


def open_input(
    address: str | os.PathLike[str] | Address,
    options: ReadOptions | None = None,
    notify: Notify = ignore,
) -> Source:
    """The rows of a file, of `book.xlsx#Sheet`, of `URL#table`, or of standard input for `-`.

    The files that a wildcard matches are read in turn, and must have the same columns.
    """
    open_one = partial(_open_one, options=options or ReadOptions(), notify=notify)
    return open_each(Address.parse(address), open_one)


def _open_one(address: Address, options: ReadOptions, notify: Notify) -> Source:
    match address.kind:
        case "database" if is_embedded(address.location):
            from .embedded.reader import EmbeddedSource

            return EmbeddedSource(address, options, notify)
        case "database":
            from .sql.reader import open_database

            return open_database(address, options, notify)
        case "excel":
            from .excel.reader import open_sheet

            return open_sheet(address, options, notify)
        case "parquet":
            from .parquet.reader import ParquetSource

            return ParquetSource(address, options, notify)
        case "jsonl":
            from .text.jsonl import open_jsonl

            return open_jsonl(address, options, notify)
    address.refuse_bare_database()
    return DelimitedSource(address, options, notify)
