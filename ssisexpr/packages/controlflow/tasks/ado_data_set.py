"""An ADO.NET query's data set. A variable holds its first table, by which the others are found."""

import weakref
from collections.abc import Sequence

import pyarrow as pa

from ....errors import UnsupportedError
from ...resources.environment import Environment


def keep_later_tables(
    first: pa.Table, later: Sequence[pa.Table] | None, environment: Environment
) -> None:
    """They last as long as `first` does. None stands for tables that could not be read."""
    if later is None or later:
        key = keep_later_tables, id(first)
        environment.held[key] = later
        weakref.finalize(first, environment.held.pop, key, None)


def later_tables(first: pa.Table, environment: Environment) -> Sequence[pa.Table]:
    later: Sequence[pa.Table] | None = environment.held.get((keep_later_tables, id(first)), ())
    if later is None:
        raise UnsupportedError("only a batch's first result is read from your SQL Server")
    return later
