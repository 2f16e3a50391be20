"""Rows in and out: delimited text, Excel, Parquet, JSON Lines and databases.

    with open_input("in.csv") as source, Outputs() as outputs:
        sink = outputs.open("sqlite:///shop.db#people", source.schema)
        for batch in source.batches():
            sink.write(batch)

Importing this package loads pyarrow. Each format's own library loads on first use.
"""

from .address import Address, mask_url
from .formatting import as_text
from .inputs import open_input
from .names import find_column, require_column
from .outputs import Outputs
from .sink import Sink, WriteOptions
from .source import Notify, ReadOptions, Source
from .text.decoding import TextFile, read_text
from .wildcards import expand_wildcards, open_each

__all__ = [
    "Address",
    "Notify",
    "Outputs",
    "ReadOptions",
    "Sink",
    "Source",
    "TextFile",
    "WriteOptions",
    "as_text",
    "expand_wildcards",
    "find_column",
    "mask_url",
    "open_each",
    "open_input",
    "read_text",
    "require_column",
]
