"""Flat files, read as their connection managers say."""

from .layout import UTF16, FlatColumn, FlatLayout
from .preamble import OtherLayoutError
from .source import FlatFile

__all__ = ["UTF16", "FlatColumn", "FlatFile", "FlatLayout", "OtherLayoutError"]
