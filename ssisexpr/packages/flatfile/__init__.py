"""Flat files, read as their connection managers say."""

from .layout import FlatLayout, read_layout
from .source import FlatFile, OtherLayoutError

__all__ = ["FlatFile", "FlatLayout", "OtherLayoutError", "read_layout"]
