"""Opening an INPUT, whatever its kind."""

import os
from functools import partial

from .address import Address
from .embedded.urls import is_embedded
from .source import Notify, ReadOptions, Source, ignore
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
    if address.kind == "text":
        address.refuse_bare_database()
    source: Source = address.format.load_source()(address, options, notify)
    return source


def open_table(address: Address, options: ReadOptions, notify: Notify) -> Source:
    """The rows of a table or a query, in the embedded database or the user's."""
    if is_embedded(address.location):
        from .embedded.reader import EmbeddedSource

        return EmbeddedSource(address, options, notify)
    from .sql.reader import open_database

    return open_database(address, options, notify)
