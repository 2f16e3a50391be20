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
    """Finds the nouns and noun phrases in English texts, as SSIS's Term Extraction does.

    - `texts` holds one text for each row. It can be any iterable of `str` or `None`; an Arrow,
      Polars or pandas column; an iterable of pyarrow arrays; a table or stream of one column; or
      a Spark DataFrame. Iterables and streams are read a piece at a time.
    - `kind` chooses the terms to find: `"noun"`, `"phrase"` or `"both"`. It is SSIS's
      `WordOrPhrase`.
    - `score` is `"frequency"`, the number of times that a term occurs, or `"tfidf"`, which is that
      frequency times ln(rows / rows that hold the term). It is SSIS's `ScoreType`.
    - `min_frequency` leaves out the terms that occur less often. It is SSIS's `FrequencyThreshold`.
    - `max_length` is the most words that a phrase may have. It is SSIS's `MaxLengthOfTerm`.
    - `case_sensitive` counts `SQL` and `Sql` as two terms. It is SSIS's `IsCaseSensitive`.
    - `exclude` lists words and phrases, in any of the forms of `texts` except Spark's. A term that
      contains one of them is left out. A table gives its `Term` column. It is SSIS's
      `OutTermTable`.
    - `threads` is the most threads to use, and the default is one for each core. The result is the
      same for any number.
    - `nested=False`, with `kind="both"`, does not count a noun by itself when it is in a phrase.
    - `column` names the column that holds the texts, when `texts` is a frame with several columns.
    - `clean` leaves out web and email addresses, HTML tags and entities, and Markdown's link
      targets and code.
    - `examples` adds that many columns of texts in which each term occurs, as
      `TermExtractor.with_examples` does. All the texts are then kept in memory.

    Returns a pyarrow table with the columns `Term` and `Score`, the highest score first. A Spark
    DataFrame gives a Spark DataFrame.

    Raises `UsageError` for a wrong argument, `InputError` for a value that is not valid text,
    `LimitError` for a text over the size limit, and `UnsupportedError` for `examples` on Spark.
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
