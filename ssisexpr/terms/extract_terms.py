"""Term Extraction in one call, on one machine or on Spark."""

import pyarrow as pa

from ..frames.kinds import as_frame, is_spark
from .extraction import TermExtractor
from .options import Kind, Score
from .texts import Texts


def extract_terms(
    texts: Texts,
    kind: Kind = "noun",
    score: Score = "frequency",
    min_frequency: int = 2,
    max_length: int = 12,
    case_sensitive: bool = False,
    exclude: Texts = (),
    threads: int | None = None,
    *,
    nested: bool = True,
    column: str | None = None,
) -> pa.Table:
    """Term and Score for the English nouns, noun phrases or both in `texts`, the highest first.

    A term is kept if it occurs `min_frequency` times, has at most `max_length` words, and holds
    nothing from `exclude`. With kind="both", nested=False counts no noun that is inside a phrase.
    `column` says which column of a frame holds the texts. A Spark DataFrame gives another.
    """
    extractor = TermExtractor(
        kind, score, min_frequency, max_length, case_sensitive, exclude, nested=nested
    )
    if is_spark(texts):
        from .spark import extract_on_spark

        return extract_on_spark(extractor, texts, column)
    counter = extractor.counter(threads=threads)
    counter.add(texts if column is None else as_frame(texts).values(column))
    return counter.scores()
