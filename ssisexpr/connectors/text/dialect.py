"""The grammar of delimited text."""

from collections.abc import Iterator
from typing import NamedTuple

from ..._native.delimited import Cut, Grammar
from ...dataclass import dataclass

TAB_ENDINGS = (".tsv", ".tab")  # of files whose delimiter goes without saying

_LINE_ENDS = (b"\r\n", b"\n", b"\r")
_FIRST_FIELDS = 4096


class Record(NamedTuple):
    fields: list[str]  # none if it has only delimiters and spaces; a quoted empty field is a value
    start: int
    end: int  # after its line end
    has_stray_quote: bool  # one that is in a field but not around it
    is_spaced: bool  # whether a space stands before each unquoted value but the first


@dataclass(frozen=True)
class CsvDialect:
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
        ends = (*_LINE_ENDS, delimiter + b" " if self.spaced else delimiter, delimiter)
        grammar, rest = Grammar([(b"", 0, True)], ends, quote), text[start:] + b"\n"
        # Callers want only the first records, so more of the text is cut only as they go on.
        most, done = _FIRST_FIELDS, 0
        while True:
            cut = Cut(grammar, rest, most)
            [fields] = cut.columns([0])
            spans: list[tuple[int, int]] = []
            for field in range(done, cut.rows):
                spans.append(cut.span(field))
                if rest[spans[-1][1]] in b"\r\n":
                    yield self._record(rest, start, spans, fields[done : field + 1].to_pylist())
                    spans, done = [], field + 1
            if cut.rows < most:
                return
            most *= 8

    def _record(
        self, text: bytes, offset: int, spans: list[tuple[int, int]], values: list[str]
    ) -> Record:
        start, stop = spans[0][0], spans[-1][1]
        is_blank = not text[start:stop].replace(self.delimiter.encode(), b"").strip(b" \t")
        bare = [
            (opening, value)
            for (opening, closing), value in zip(spans, values, strict=True)
            if value and len(value.encode()) == closing - opening
        ]
        return Record(
            [] if is_blank else values,
            offset + start,
            offset + stop + (2 if text.startswith(b"\r\n", stop) else 1),
            has_stray_quote=bool(self.quote) and any(self.quote in value for _, value in bare),
            is_spaced=all(at == start or text[at - 1] == ord(" ") for at, _ in bare),
        )
