"""Finding the texts of an input, and reading a list of terms from one."""

from __future__ import annotations

import pyarrow as pa

from ..connectors import Address, Notify, ReadOptions, find_column, open_input, require_column
from ..connectors.formatting import is_text
from ..connectors.names import listed
from ..connectors.source import ignore
from ..errors import InputError, UsageError, show
from ..options import Option
from .options import Place, refuse_unused


def read_term_list(
    input: Place, column: str | None = None, encoding: str | None = None, notify: Notify = ignore
) -> list[str]:
    """The terms of a .txt file, one a line, or of a column of any other input.

    That is `column`, or else the one called Term, or else the only one that holds text.
    """
    from ..connectors.text.lines import is_lines, open_lines
    from ..terms.texts import read_terms

    address, reading = Address.parse(input), ReadOptions(encoding=encoding)
    refuse_unused(reading, [address])
    opener = open_lines if is_lines(address) and column is None else open_input
    with opener(address, reading, notify) as rows:
        named = column or find_column("Term", rows.schema.names)
        name = text_column(rows.schema, named, rows.name)
        if opener is open_input and not named and "header" in address.format.read_options:
            notify(f"{rows.name}: {show(name)} is read as the header, not as a term")
        return read_terms((batch.column(name) for batch in rows.batches()), rows.name)


def text_column(
    schema: pa.Schema, wanted: str | None, owner: str, *, takes_types: bool = False
) -> str:
    """The column that is named, or else the only one that holds text."""
    texts = [field.name for field in schema if is_text(field.type)]
    if wanted is not None:
        name = require_column(wanted, schema.names, owner)
    elif len(texts) == 1 or len(schema) == 1:
        name = (texts or schema.names)[0]
    elif texts:
        hint = f"name one with {Option('column')}: {listed(texts)}"
        raise UsageError(f"{owner} has several text columns", code="ambiguous-column", hint=hint)
    else:
        hint = f"its columns are {listed(schema.names)}"
        raise InputError(f"{owner} has no text column", code="not-text", hint=hint)
    kind = schema.field(name).type
    if name not in texts and kind != pa.null():
        remedy = f"{Option('types', {name: 'DT_WSTR'})} reads it as text" if takes_types else None
        message = f"the column {show(name)} of {owner} holds {kind}, not text"
        raise InputError(message, code="not-text", hint=remedy)
    return name
