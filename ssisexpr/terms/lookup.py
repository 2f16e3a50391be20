"""Term Lookup: how often each reference term occurs in each row."""

from collections import deque
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from ..errors import InputError
from ..frames.kinds import as_frame, is_spark
from ._matcher import Matcher
from ._matches import Spellings
from ._scanner import key_of
from ._trie import Trie
from .model import english
from .options import Overlap, check_choice
from .texts import Piece, Texts, pieces, read_terms
from .workers import Workers

MATCHES = pa.schema({"Row": pa.int64(), "Term": pa.string(), "Frequency": pa.int64()})
TOTALS = pa.schema({"Term": pa.string(), "Frequency": pa.int64()})


class TermLookup:
    """Counts known terms in each row of text, as SSIS's Term Lookup does.

    Only whole words match, and a singular term also matches its plural. Build a lookup once and
    use it for many texts. Threads may share it, and it can be pickled.

    - `terms` lists the reference terms. It can be any iterable of `str` or `None`; an Arrow, Polars
      or pandas column; an iterable of pyarrow arrays; or a table or stream. A table gives its
      `Term` column, or else its only column, so the result of `extract_terms` will do. Blanks
      around a term are dropped, and empty terms are ignored.
    - `case_sensitive` requires the case to agree, except for the capital that opens a sentence.
    - `overlap` says what to count where terms overlap in a text. `"longest"` and `"shortest"` count
      the longest or the shortest of the terms that start leftmost, and `"all"` counts every term.
    - `clean` prevents matches in web and email addresses, HTML tags and entities, and Markdown's
      link targets and code.

    Raises `UsageError` for a wrong argument, `InputError` if there are no terms or one is not text,
    and `LimitError` for a term of over 128 words and punctuation marks.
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
        self._terms = [listed[k] for k in order]
        self._spellings = Spellings(self._terms)
        numbers = np.empty(len(order), np.uint32)
        numbers[np.fromiter(order, np.intp, len(order))] = np.arange(len(order))
        self._trie = Trie(listed, numbers, case_sensitive, english().lexicon)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), clean=self._clean), self._arguments

    def lookup(
        self, texts: Texts, threads: int | None = None, *, column: str | None = None
    ) -> pa.Table:
        """Returns a pyarrow table with one row for each term found in each text.

        - `texts` holds one text for each row, in any form that `extract_terms` accepts.
        - `threads` is the most threads to use, and the default is one for each core. The result is
          the same for any number.
        - `column` names the column that holds the texts, when `texts` is a frame with several
          columns.

        In the result, `Row` is the text's position, counted from 0. `Term` is spelled as in the
        list of terms, and `Frequency` is the number of times that it occurs in that text. The table
        is ordered by `Row` and then alphabetically. A Spark DataFrame gives a Spark DataFrame,
        which also has the input's other columns.

        Raises `InputError` for a value that is not valid text, and `LimitError` for a text over the
        size limit.
        """
        if is_spark(texts):
            from .spark import lookup_on_spark

            return lookup_on_spark(partial(self.batches, threads=1), MATCHES, texts, column)
        if column is not None:
            texts = as_frame(texts).values(column)
        return pa.Table.from_batches(self.batches(texts, threads), MATCHES)

    def batches(self, texts: Texts, threads: int | None = None) -> Iterator[pa.RecordBatch]:
        """Yields the result of `lookup` as pyarrow record batches, while it reads the texts.

        Use it when the result does not fit in memory. `texts` and `threads` are as for `lookup`,
        except that `texts` cannot be a Spark DataFrame.
        """
        return filter(len, self._workers(threads).map(self._search, pieces(texts)))

    def totals(self, texts: Texts, threads: int | None = None) -> pa.Table:
        """Returns a pyarrow table of each `Term` found and its `Frequency` in all the texts.

        The most frequent term comes first. `texts` and `threads` are as for `lookup`, except that
        `texts` cannot be a Spark DataFrame.
        """
        totals = np.zeros(len(self._terms), np.int64)

        def add(matcher: Matcher, piece: Piece) -> None:
            matcher.search(*piece).add_to(totals)

        deque(self._workers(threads).map(add, pieces(texts)), maxlen=0)
        order = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
        return pa.table([[self._terms[k] for k in order], totals[order]], schema=TOTALS)

    def _workers(self, threads: int | None) -> Workers[Matcher]:
        return Workers(lambda: Matcher(self._trie, self._overlap, self._clean), threads)

    def _search(self, matcher: Matcher, piece: Piece) -> pa.RecordBatch:
        return pa.record_batch(matcher.search(*piece).columns(self._spellings), schema=MATCHES)
