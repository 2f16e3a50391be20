"""Flat files, read as their connection managers say."""

from .layout import UTF16, FlatColumn, FlatLayout
from .source import FlatFile, OtherLayoutError

__all__ = ["UTF16", "FlatColumn", "FlatFile", "FlatLayout", "OtherLayoutError"]
