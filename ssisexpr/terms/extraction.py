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
    """Term Extraction for texts that arrive in batches or are spread over many machines.

    The arguments mean what they do in `extract_terms`. Call `counter` for each partition of the
    rows, add the texts to the counters, and pass their counts to `finish`. An extractor can be
    pickled. Its attribute `min_frequency` holds that argument.
    """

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
        """Returns a new `TermCounter` for one partition of the rows.

        - `first_row` is the number of the partition's first row. Row numbers decide which spelling
          of a term comes first, so partitions must be numbered in order and must not overlap. Gaps
          do no harm: `partition << 33` will do.
        - `threads` is the most threads to use, and the default is one for each core.
        """
        return TermCounter(self, first_row, threads)

    def finish(self, counts: pa.Table, rows: int) -> pa.Table:
        """Merges the counts of all partitions into the scores and spellings of a single run.

        - `counts` holds the `counts()` tables of all the counters, concatenated in any order. Some
          or all of its rows may already be merged by `Key`.
        - `rows` is the sum of the counters' `rows`, which TFIDF needs.

        Returns a pyarrow table with the columns `Term` and `Score`, the highest score first.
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
        """Returns the table `scores` with columns of texts in which each term occurs.

        - `scores` is a pyarrow table with a `Term` column. It may have been collected from Spark.
        - `texts` holds the texts to search, which need not be those that gave the scores.
        - `examples` is the number of columns to add. They are named `Example1`, `Example2` and so
          on.
        - `threads` is the most threads to use, and the default is one for each core.

        The columns hold the first different texts in which the term is counted, and are NULL where
        there are too few. A text of over 1,000 bytes is cut to the words around the term. Raises
        `LimitError` if `examples` is over 100.
        """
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
    """The running counts of one partition of the rows. `TermExtractor.counter` makes one.

    Its attribute `rows` is the number of rows added so far, including NULL and empty ones. Memory
    grows with the number of different terms, not with the number of rows. Only one thread may use
    a counter at a time. After a call has failed, every later call raises `UsageError`, because the
    counts are incomplete.
    """

    def __init__(self, extractor: TermExtractor, first_row: int, threads: int | None) -> None:
        self._extractor, self._first_row = extractor, first_row
        self._workers: Workers[Counter] | None = Workers(extractor._worker, threads)
        self.rows = 0

    def add(self, texts: Texts) -> None:
        """Counts the next rows. `texts` is as for `extract_terms`, but cannot be on Spark."""
        workers = self._claim()
        for rows in workers.map(_count, pieces(texts, self._first_row + self.rows)):
            self.rows += rows
        self._workers = workers

    def scores(self) -> pa.Table:
        """Returns a pyarrow table of `Term` and `Score` for the rows so far, the highest first."""
        counts = self._export(self._extractor.min_frequency)
        return self._extractor._score_terms(counts, self.rows)

    def counts(self) -> pa.Table:
        """Returns a pyarrow table of every term so far, to pass to `TermExtractor.finish`.

        Neither `min_frequency` nor `exclude` has been applied. The table has these columns:

        - `Key` is the same for every spelling of a term.
        - `Term` is the term as it is spelled where it first occurs.
        - `FirstRow` is the number of the row where it first occurs.
        - `Frequency` is the number of times that it occurs.
        - `Rows` is the number of rows that hold it.
        """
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
