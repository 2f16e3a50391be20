"""The built-in functions. Each is declared once, and only those that are declared can run."""

from . import (  # noqa: F401
    aggregates,
    characters,
    date_building,
    dates,
    logic,
    metadata,
    numbers,
    searching,
    text,
)
from .declaration import AGGREGATES, SCALARS, WINDOWS, Function

__all__ = ["AGGREGATES", "SCALARS", "WINDOWS", "Function"]
