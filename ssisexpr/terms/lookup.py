"""Term Lookup: how often each reference term occurs in each row."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from ..errors import InputError
from ..frames.kinds import as_frame, is_spark
from ._matcher import Matcher, Trie
from ._scanner import key_of
from .model import english
from .options import Overlap, check_choice
from .texts import Piece, Texts, pieces, read_terms
from .workers import Workers

MATCHES = pa.schema({"Row": pa.int64(), "Term": pa.string(), "Frequency": pa.int64()})
TOTALS = pa.schema({"Term": pa.string(), "Frequency": pa.int64()})


class TermLookup:
    """Counts reference terms in texts. Build it once; threads may share it, and it pickles.

    A singular term also matches its plural. Where terms overlap in a text, `overlap` counts the
    leftmost and then the "longest" or the "shortest", or else "all" of them. With `clean`, nothing
    matches in addresses, HTML tags and entities, or Markdown's link targets and code.
    """

    def __init__(
        self,
        terms: Texts,
        case_sensitive: bool = False,
        overlap: Overlap = "longest",
        *,
        clean: bool = False,
    ) -> None:
        check_choice("overlap", overlap, Overlap)
        listed = read_terms(terms, "terms")
        if not listed:
            raise InputError("the list of terms is empty", code="no-terms")
        self._arguments = (listed, case_sensitive, overlap)
        self._overlap, self._clean = overlap, clean

        # Terms are numbered in alphabetical order, which is the order of a row's results.
        keys = [term.lower() if term.isascii() else key_of(term) for term in listed]
        order = sorted(range(len(listed)), key=keys.__getitem__)
        self._terms = pa.array([listed[k] for k in order], pa.string())
        numbers = np.argsort(order).tolist()
        self._trie = Trie(listed, numbers, case_sensitive, english().lexicon)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), clean=self._clean), self._arguments

    def lookup(
        self, texts: Texts, threads: int | None = None, *, column: str | None = None
    ) -> pa.Table:
        """Row (from 0), Term and Frequency, for each term found in each row.

        `column` says which column of a frame holds the texts. A Spark DataFrame gives another,
        which also has the input's other columns.
        """
        if is_spark(texts):
            from .spark import lookup_on_spark

            return lookup_on_spark(partial(self.batches, threads=1), MATCHES, texts, column)
        if column is not None:
            texts = as_frame(texts).values(column)
        return pa.Table.from_batches(self.batches(texts, threads), MATCHES)

    def batches(self, texts: Texts, threads: int | None = None) -> Iterator[pa.RecordBatch]:
        """The rows of `lookup` as they are found, for results that do not fit in memory."""
        return filter(len, self._workers(threads).map(self._search, pieces(texts)))

    def totals(self, texts: Texts, threads: int | None = None) -> pa.Table:
        """Term and Frequency over all rows, for each term found, the most frequent first."""
        totals = np.zeros(len(self._terms), np.int64)
        found = self._workers(threads).map(lambda one, piece: one.search(*piece), pieces(texts))
        for _, terms, counts in found:
            np.add.at(totals, np.frombuffer(terms, np.int32), np.frombuffer(counts, np.int64))
        order = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
        return pa.table([self._terms.take(order), totals[order]], schema=TOTALS)

    def _workers(self, threads: int | None) -> Workers[Matcher]:
        return Workers(lambda: Matcher(self._trie, self._overlap, self._clean), threads)

    def _search(self, matcher: Matcher, piece: Piece) -> pa.RecordBatch:
        found = matcher.search(*piece)
        rows, terms, frequencies = (
            pa.Array.from_buffers(kind, len(data) // kind.byte_width, [None, pa.py_buffer(data)])
            for kind, data in zip([pa.int64(), pa.int32(), pa.int64()], found, strict=True)
        )
        return pa.record_batch([rows, self._terms.take(terms), frequencies], schema=MATCHES)
