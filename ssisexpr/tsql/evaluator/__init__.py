"""Runs small queries in Python, since DuckDB takes a millisecond to plan the least of them.

It compiles the SQL that the binder prints, so a T-SQL function is still declared once, and only
DuckDB's primitives have twins here. It gives DuckDB's answer or none.

    interface                                   what a caller gives and gets
    parser                                      printed SQL to trees
    terms, casts                                DuckDB's types, and compiled expressions of them
    arithmetic, operators, primitives,
    regexes, aggregates                         the twins
    expressions, scans, joins, relations        trees to closures
    program                                     `compile_query`
"""

from typing import TYPE_CHECKING

from ...lazy import lazy_names
from .interface import Index, Inputs, Program, Row, Shapes, Undecided

if TYPE_CHECKING:
    from .program import compile_query

__all__ = ["Index", "Inputs", "Program", "Row", "Shapes", "Undecided", "compile_query"]
__getattr__ = lazy_names(__name__, {"compile_query": "program"})
