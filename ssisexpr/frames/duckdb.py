"""Functions for DuckDB's SQL. Importing this module loads DuckDB."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any
from uuid import UUID

import pyarrow as pa
from duckdb import DuckDBPyConnection, func

from ..dtypes import SsisType, TypeId
from ..errors import UsageError
from .base import Column


def register(
    connection: DuckDBPyConnection,
    name: str,
    evaluate: Callable[[Mapping[str, Any]], Column],
    parameters: Mapping[str, SsisType | None],
    result: pa.DataType,
) -> None:
    """Make `evaluate`, which takes named columns, a function of one argument for each."""

    def on_batch(*arguments: Column) -> Column:
        if len(arguments) != len(parameters):
            message = f"{name} takes ({', '.join(parameters)}), not {len(arguments)} arguments"
            raise UsageError(message, code="argument-count")
        pairs = zip(parameters.items(), arguments, strict=True)
        return evaluate({column: _restored(values, wanted) for (column, wanted), values in pairs})

    def on_row() -> Any:  # with no argument, nothing says how long a batch is
        return evaluate({"": pa.nulls(1)})[0].as_py()

    connection.create_function(
        name,
        on_batch if parameters else on_row,
        # Arguments come in their own types: DuckDB would round them to fit declared ones.
        parameters=None,
        return_type=connection.from_arrow(pa.table({"result": pa.array([], result)})).types[0],
        type=func.ARROW if parameters else func.NATIVE,
        null_handling=func.SPECIAL,
        side_effects=True,  # so that it never runs on rows that the query has filtered out
    )


def _restored(values: Column, wanted: SsisType | None) -> Column | list[UUID | None]:
    """DuckDB hands its UUIDs to Arrow as text."""
    if wanted == SsisType(TypeId.GUID) and values.type in (pa.string(), pa.large_string()):
        return [None if text is None else UUID(text) for text in values.to_pylist()]
    return values
