"""Tells how much of a column `clean=True` would leave out."""

import pyarrow as pa

from ..options import Option
from ._column import Column
from ._scanner import cleaned

_SAMPLED_ROWS = 256  # of each batch
_MUCH = 0.05


class MarkupGauge:
    def __init__(self) -> None:
        self._size = self._markup = 0.0

    def add(self, texts: pa.Array) -> None:
        if texts.null_count == len(texts):  # such a column need not have a type of text
            return
        column = Column(texts)
        rows = range(0, column.length, 1 + column.length // _SAMPLED_ROWS)
        for text in map(column.text, rows):
            self._size += rows.step * len(text)
            self._markup += rows.step * (len(text) - len(cleaned(text)))

    def remark(self) -> str | None:
        """What to tell the user, if much of the text so far is markup."""
        if self._markup <= _MUCH * self._size:
            return None
        return (
            f"about {self._markup / self._size:.0%} of the text is addresses, HTML or Markdown, "
            f"whose parts count as words; {Option('clean', True)} leaves them out"
        )
