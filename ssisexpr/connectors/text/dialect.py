"""The grammar of delimited text."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ..._native.delimited import Cut, Grammar

_LINE_ENDS = (b"\r\n", b"\n", b"\r")


class Record(NamedTuple):
    fields: list[str]  # none if it has only delimiters and spaces; a quoted empty field is a value
    start: int
    end: int  # after its line end
    has_quoted_field: bool
    is_spaced: bool  # whether a space stands before each unquoted value but the first


@dataclass(frozen=True)
class Dialect:
    """A delimiter and a quote, each "" for none.

    With `spaced`, a space after a delimiter belongs to the delimiter.
    """

    delimiter: str
    quote: str
    spaced: bool = False

    def grammar(self, width: int) -> Grammar:
        """For rows of `width` fields."""
        delimiter = self.delimiter.encode()
        return Grammar(
            [(delimiter, 0, True)] * width,
            _LINE_ENDS,
            self.quote.encode(),
            filler=(delimiter, b" ", b"\t"),
            spaced=self.spaced,
        )

    def records(self, text: bytes, start: int = 0) -> Iterator[Record]:
        """The whole records from `start`, whatever their widths. Misquoted text is as it stands."""
        delimiter, quote = self.delimiter.encode(), self.quote.encode()
        # Each field is cut as a row of its own.
        ends = (*_LINE_ENDS, delimiter + b" " * self.spaced, delimiter)
        cut = Cut(Grammar([(b"", 0, True)], ends, quote), text[start:] + b"\n")
        [fields] = cut.columns([0])
        first = begin = 0
        is_spaced = True
        for field in range(cut.rows):
            opening, stop = cut.span(field)
            is_bare = opening < stop and not cut.text.startswith(quote or b"\n", opening)
            is_spaced &= field == first or not is_bare or cut.text[opening - 1] == ord(" ")
            if cut.text[stop] in b"\r\n":
                is_blank = not cut.text[begin:stop].replace(delimiter, b"").strip(b" \t")
                end = stop + 1 + cut.text.startswith(b"\r\n", stop)
                values = [] if is_blank else fields[first : field + 1].to_pylist()
                is_quoted = len(self.delimiter.join(values).encode()) < stop - begin
                yield Record(values, start + begin, start + end, is_quoted, is_spaced)
                first, begin, is_spaced = field + 1, end, True
