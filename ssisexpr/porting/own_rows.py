"""The user's own rows, for `verify`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa

from ..connectors import Notify, ReadOptions, open_input, require_column
from ..dialects.dialect import TEXTS
from ..dtypes import SsisType
from ..dtypes.times import to_ordinary
from ..engine.tables import read_table
from ..errors import EvaluationError, RefusalError, show
from ..expression import Expression, text_reader
from ..expression.built_in import column_reader
from .databases.base import python_values
from .edge_rows import Row

_ROWS_AT_ONCE = 50_000


def read_rows(address: str, names: Sequence[str], reading: ReadOptions, notify: Notify) -> pa.Table:
    """The named columns of an INPUT."""
    with open_input(address, reading, notify) as source:
        found = [require_column(name, source.schema.names, source.name) for name in names]
        return source.read_all().select(found).rename_columns(names)


def typed_rows(
    expression: Expression, types: Mapping[str, SsisType], frame: Any
) -> Iterator[list[Row]]:
    """The caller's rows in the columns' types. Text is read as a typed column of a file is."""
    count, columns, _ = read_table(frame, types)
    locale = expression._for_sql().locale
    typed = {}
    for name, of in types.items():
        values = columns[name]
        if isinstance(values, tuple):
            is_text = any(isinstance(value, str) for value in values)
        else:
            is_text = values.type in (pa.string(), pa.large_string(), pa.string_view())
        if is_text and of.id not in TEXTS:
            reader = text_reader(name, of, locale.name if locale else None)
            typed[name] = reader.evaluate({name: values})
        else:
            try:
                typed[name] = column_reader(of).evaluate({"value": values})
            except EvaluationError as error:
                message = f"row {error.row + 1} of {show(name)} does not fit {of}"
                raise RefusalError(message, code="misfit") from None
    for start in range(0, count, _ROWS_AT_ONCE):
        parts = (to_ordinary(column.slice(start, _ROWS_AT_ONCE)) for column in typed.values())
        yield [
            dict(zip(types, row, strict=True))
            for row in zip(*map(python_values, parts), strict=True)
        ]
