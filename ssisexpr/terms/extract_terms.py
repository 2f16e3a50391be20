"""Term Extraction in one call, on one machine or on Spark."""

import pyarrow as pa

from ..errors import UnsupportedError
from ..frames.kinds import as_frame, is_spark
from ..options import Option
from .examples import example_fields
from .extraction import TermExtractor
from .options import Kind, Score
from .texts import Texts, arrays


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
    clean: bool = False,
    examples: int = 0,
) -> pa.Table:
    """Term and Score for the English nouns, noun phrases or both in `texts`, the highest first.

    A term is kept if it occurs `min_frequency` times, has at most `max_length` words, and holds
    nothing from `exclude`. With kind="both", nested=False counts no noun that is inside a phrase.
    `column` says which column of a frame holds the texts. A Spark DataFrame gives another.
    `clean` leaves out addresses, HTML tags and entities, and Markdown's link targets and code.
    `examples` adds so many columns of texts in which each term occurs.
    """
    extractor = TermExtractor(
        kind, score, min_frequency, max_length, case_sensitive, exclude, nested=nested, clean=clean
    )
    has_examples = bool(example_fields(examples))
    if is_spark(texts):
        if has_examples:
            raise UnsupportedError(
                f"{Option('examples')} is not available on Spark",
                hint="pass the collected scores and some texts to TermExtractor.with_examples",
            )
        from .spark import extract_on_spark

        return extract_on_spark(extractor, texts, column)
    if column is not None:
        texts = as_frame(texts).values(column)
    if has_examples:
        texts = arrays(texts)
    counter = extractor.counter(threads=threads)
    counter.add(texts)
    return extractor.with_examples(counter.scores(), texts, examples, threads)
