"""What Term Extraction and Term Lookup share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa

from .....errors import UnsupportedError
from ....dtsx.flow_model import Column
from ....resources.environment import Environment
from .conversion import TEXT, TEXTS
from .description import Read
from .locating import table_dataset
from .reading import read_whole
from .rows import type_of
from .saved import SavedComponent


def searched_column(saved: SavedComponent, candidates: Sequence[Column]) -> Column:
    if len(candidates) != 1:
        raise UnsupportedError(f"it reads {len(candidates)} columns of text, not one")
    if type_of(column := saved.arriving(saved.input, candidates[0])).id not in TEXTS:
        raise UnsupportedError(f"its column {column.name} is not text")
    return column


def term_and_figure(columns: Sequence[Column]) -> tuple[Column, Column]:
    """The two columns that the component makes, which its author may have renamed."""
    terms = [column for column in columns if type_of(column).id in TEXTS]
    if len(terms) != 1 or len(columns) != 2:
        raise UnsupportedError("its output is not a term and a number")
    return terms[0], next(column for column in columns if column not in terms)


def term_table(saved: SavedComponent, table: str, column: str) -> Read:
    """The reference terms, given the properties that name their table and their column."""
    dataset = table_dataset(saved, saved.value(table))
    name = saved.setting(column).strip("[]")
    return Read(saved.name, "reference", dataset, {name: TEXT}, keys=(name,))


def read_terms(read: Read, environment: Environment) -> tuple[pa.ChunkedArray, str]:
    """The saved column, the only column, or the lines of a .txt file; and where they are."""
    given, options = read.given(environment), environment.given_reading
    if given and given.ending == ".txt" and options.delimiter is None:
        lines = replace(options, header=False, delimiter="", quote="")
        environment = replace(environment, given_reading=lines)
    with read.open(environment, every_column=True) as source:
        [name] = source.schema.names if len(source.schema) == 1 else read.columns
        return read_whole(source, {name: TEXT}, read.name, environment)[name], source.name
