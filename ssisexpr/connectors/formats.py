"""The table of file formats. To add one, write a module with its source and sink, and a record."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

from ..dataclass import dataclass


@dataclass(frozen=True, kw_only=True)
class Format:
    """`source` and `sink` each name a class or a function in this package, as `module:name`.

    They are names so that a format's library loads only when it is used. A source is called with
    `(address, options, notify)` and gives a `Source`. A sink is called with
    `(address, schema, outputs)` and gives a `Sink`, which writes to `outputs.open_file(...)`.
    """

    name: str  # the `kind` of an address
    title: str  # as messages name it
    endings: tuple[str, ...]  # in lower case, with the dot
    source: str
    sink: str | None = None
    read_only_endings: tuple[str, ...] = ()  # those of `endings` that the sink does not write
    read_options: tuple[str, ...] = ()  # the fields of `ReadOptions` that only some formats follow
    has_sheets: bool = False  # whether `FILE#Sheet` names one of several tables in a file
    is_typed: bool = True  # if not, every column is read as text
    has_nulls: bool = True  # whether it tells NULL from empty text
    opens_cheaply: bool = False  # whether the source knows its columns without reading every row

    @property
    def written_endings(self) -> list[str]:
        if self.sink is None:
            return []
        return [ending for ending in self.endings if ending not in self.read_only_endings]

    def load_source(self) -> Callable[..., Any]:
        return _load(self.source)

    def load_sink(self) -> Callable[..., Any]:
        assert self.sink is not None
        return _load(self.sink)


# A standard stream, and a file whose ending no format has, are read as this too.
DELIMITED_TEXT = Format(
    name="text",
    title="delimited text",
    endings=(".csv", ".tsv", ".tab", ".txt"),
    source="text.reader:DelimitedSource",
    sink="text.writer:open_delimited",
    read_options=("delimiter", "quote", "encoding", "skip_rows", "header"),
    is_typed=False,
    has_nulls=False,
    opens_cheaply=True,
)

FILE_FORMATS = [
    DELIMITED_TEXT,
    Format(
        name="excel",
        title="a workbook",
        endings=(".xlsx", ".xlsm", ".xlsb", ".xls"),
        source="excel.reader:open_sheet",
        sink="excel.writer:open_sheet",
        read_only_endings=(".xlsm", ".xlsb", ".xls"),
        read_options=("skip_rows", "header"),
        has_sheets=True,
        has_nulls=False,
    ),
    Format(
        name="parquet",
        title="Parquet",
        endings=(".parquet", ".pq"),
        source="parquet.reader:ParquetSource",
        sink="parquet.writer:open_parquet",
        opens_cheaply=True,
    ),
    Format(
        name="jsonl",
        title="JSON Lines",
        endings=(".jsonl", ".ndjson", ".json"),
        source="text.jsonl:open_jsonl",
        sink="text.jsonl:JsonLinesSink",
        read_only_endings=(".json",),
        read_options=("encoding",),
    ),
]

# A URL is known by its scheme. It has no sink, since `Outputs` writes tables in a transaction.
DATABASE = Format(name="database", title="a database", endings=(), source="inputs:open_table")


def format_of_ending(ending: str) -> Format:
    return next((each for each in FILE_FORMATS if ending in each.endings), DELIMITED_TEXT)


def _load(name: str) -> Callable[..., Any]:
    found: Callable[..., Any] = resolve_name(f"{__package__}.{name}")
    return found
