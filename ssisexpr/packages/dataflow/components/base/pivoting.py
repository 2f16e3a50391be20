"""What Pivot and Unpivot share."""

from __future__ import annotations

from collections.abc import Iterable

import pyarrow as pa

from .....errors import UnsupportedError, show
from ....dtsx.flow_model import Column
from .conversion import TEXT, converted
from .rows import type_of
from .saved import SavedComponent


def pivot_keys(saved: SavedComponent, texts: Iterable[str], column: Column) -> pa.Array:
    """Each PivotKeyValue in the type of the pivot key's column."""
    prepare, reader = converted("value", TEXT, type_of(column), saved.locale)
    given = pa.array(texts, pa.string())
    outcome = reader.try_evaluate({"value": prepare(given)})
    if outcome.failed:
        value = show(given[outcome.error(0).row].as_py())
        raise UnsupportedError(f"its pivot key {column.name}, {column.type}, cannot be {value}")
    return outcome.values
