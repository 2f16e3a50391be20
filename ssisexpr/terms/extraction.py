"""Term Extraction: the nouns and noun phrases of some texts, with their scores."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from ..errors import UsageError
from ._counter import Counter
from ._scanner import key_of
from .examples import example_fields, first_examples, places_in
from .exclusions import Exclusions
from .model import english
from .options import Kind, Score, check_choice, whole_number
from .texts import Piece, Texts, pieces, read_terms
from .workers import Workers

SCORES = pa.schema({"Term": pa.string(), "Score": pa.float64()})

# Key is the same for every spelling of a term. Term is its spelling in FirstRow, where it first
# occurs, and Rows is the number of rows that hold it.
COUNTS = pa.schema(
    {
        "Key": pa.large_string(),
        "Term": pa.large_string(),
        "FirstRow": pa.int64(),
        "Frequency": pa.int64(),
        "Rows": pa.int64(),
    }
)


class TermExtractor:
    """The settings of `extract_terms`, for work in batches or on many machines. It pickles."""

    def __init__(
        self,
        kind: Kind = "noun",
        score: Score = "frequency",
        min_frequency: int = 2,
        max_length: int = 12,
        case_sensitive: bool = False,
        exclude: Texts = (),
        *,
        nested: bool = True,
        clean: bool = False,
    ) -> None:
        check_choice("kind", kind, Kind)
        check_choice("score", score, Score)
        self._kind, self._score = kind, score
        self.min_frequency = whole_number("min_frequency", min_frequency, least=0)
        self._max_length = whole_number("max_length", max_length, least=1)
        self._case_sensitive, self._nested, self._clean = case_sensitive, nested, clean
        listed = [] if exclude is None else read_terms(exclude, "exclude")
        self._exclusions = Exclusions(listed, case_sensitive)

    def counter(self, first_row: int = 0, threads: int | None = None) -> TermCounter:
        """A counter for the rows from `first_row` on.

        Partitions need only be in order and apart: `partition << 33` will do for `first_row`.
        """
        return TermCounter(self, first_row, threads)

    def finish(self, counts: pa.Table, rows: int) -> pa.Table:
        """Term and Score, from the `counts()` of all partitions and the sum of their `rows`.

        `counts` may be those tables one after another, or already merged by Key in whole or part.
        """
        merged = (
            counts.select(COUNTS.names)
            .cast(COUNTS)
            .sort_by("FirstRow")
            .group_by("Key", use_threads=False)
            .aggregate([("Term", "first"), ("Frequency", "sum"), ("Rows", "sum")])
            .rename_columns(
                {"Term_first": "Term", "Frequency_sum": "Frequency", "Rows_sum": "Rows"}
            )
        )
        frequent = merged["Frequency"].to_numpy() >= self.min_frequency
        return self._score_terms(merged.filter(frequent), rows)

    def with_examples(
        self, scores: pa.Table, texts: Texts, examples: int, threads: int | None = None
    ) -> pa.Table:
        """`scores`, with the columns Example1 and on: the first different texts with each term."""
        if not (fields := example_fields(examples)):
            return scores
        keys = [key_of(term, not self._case_sensitive) for term in scores["Term"].to_pylist()]
        found = Workers(self._worker, threads).map(places_in, pieces(texts))
        columns = first_examples(keys, found, len(fields), self._clean)
        return pa.table([*scores.columns, *columns], schema=pa.schema([*scores.schema, *fields]))

    def _score_terms(self, counts: pa.Table, rows: int) -> pa.Table:
        if self._exclusions:
            kept = [term not in self._exclusions for term in counts["Term"].to_pylist()]
            counts = counts.filter(np.array(kept, bool))
        scores = counts["Frequency"].to_numpy().astype(np.float64)
        if self._score == "tfidf":
            scores *= np.log(rows / counts["Rows"].to_numpy())
        table = pa.table({"Term": counts["Term"], "Score": scores})
        return table.sort_by([("Score", "descending"), ("Term", "ascending")]).cast(SCORES)

    def _worker(self) -> Counter:
        return Counter(
            *english(),
            nouns=self._kind != "phrase",
            phrases=self._kind != "noun",
            nested=self._nested or self._kind != "both",
            case_sensitive=self._case_sensitive,
            clean=self._clean,
            max_length=self._max_length,
        )


class TermCounter:
    """Running counts. Memory grows with the number of different terms, not with the rows."""

    def __init__(self, extractor: TermExtractor, first_row: int, threads: int | None) -> None:
        self._extractor, self._first_row = extractor, first_row
        self._workers: Workers[Counter] | None = Workers(extractor._worker, threads)
        self.rows = 0

    def add(self, texts: Texts) -> None:
        """Counts the next rows."""
        workers = self._claim()
        for rows in workers.map(_count, pieces(texts, self._first_row + self.rows)):
            self.rows += rows
        self._workers = workers

    def scores(self) -> pa.Table:
        """Term and Score for the rows so far."""
        counts = self._export(self._extractor.min_frequency)
        return self._extractor._score_terms(counts, self.rows)

    def counts(self) -> pa.Table:
        """Every term so far, before the threshold and the exclusions, in the schema COUNTS."""
        return self._export(0)

    def _claim(self) -> Workers[Counter]:
        """Takes the workers away until the call succeeds: half a batch counted is no answer."""
        workers, self._workers = self._workers, None
        if workers is None:
            raise UsageError(
                "this counter is in use, or an earlier call to it failed", code="spoiled-counter"
            )
        return workers

    def _export(self, min_frequency: int) -> pa.Table:
        workers = self._claim()
        counter = workers.merge(lambda kept, other: kept.tally.absorb(other.tally))
        buffers = [pa.py_buffer(data) for data in counter.tally.export(min_frequency)]
        self._workers = workers
        layouts = [buffers[0:2], buffers[2:4], *([buffer] for buffer in buffers[4:])]
        arrays = [
            pa.Array.from_buffers(field.type, buffers[-1].size // 8, [None, *layout])
            for field, layout in zip(COUNTS, layouts, strict=True)
        ]
        return pa.table(arrays, schema=COUNTS)


def _count(counter: Counter, piece: Piece) -> int:
    counter.count(*piece)
    return piece.stop - piece.start
