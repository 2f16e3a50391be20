"""How a function's SQL is declared. `dialects/` fills these templates in.

A template names an argument in braces, and is given the parentheses that it needs. It must give the
function's value wherever there is one, and NULL for a NULL argument. Where the function fails it
may do anything.
"""

from collections.abc import Mapping
from typing import NamedTuple

from ..faults import Fault

BINARY = "Latin1_General_100_BIN2"
"""The collation under which T-SQL tells letter case and accents apart."""


class Forms(NamedTuple):
    """A template for each dialect. An empty one stands for `usual`, and None for no exact form."""

    usual: str | None = None
    duckdb: str | None = ""
    postgres: str | None = ""
    spark: str | None = ""
    tsql: str | None = ""

    def of(self, dialect: str) -> str | None:
        own: str | None = getattr(self, dialect)
        return self.usual if own == "" else own


class Sql(NamedTuple):
    """A function's forms. Where it has several by name, a rule in `dialects/` chooses.

    `least` gives the value of an integer parameter below which the function fails. `by_units` says
    that the forms hold only for text with no character past U+FFFF.
    """

    forms: Forms | Mapping[str, Forms]
    least: Mapping[str, tuple[int, Fault]] = {}
    by_units: bool = False
