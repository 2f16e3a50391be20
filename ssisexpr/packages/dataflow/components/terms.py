"""Term Extraction and Term Lookup, which find the terms in a column of text."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from ....connectors.names import counted
from ....dataclass import dataclass
from ....errors import InputError, UnsupportedError, ValidationError
from ....terms import lookup
from ....terms.extraction import TermExtractor
from ....terms.options import Kind
from ...dtsx.flow_model import Column, Port
from ...resources.environment import Environment
from .base.casts import TEXT, TEXTS
from .base.description import Description, Origin, Read, origins_of
from .base.kind import ComponentKind, Operator
from .base.rows import ColumnCopy, Emitted, copied, key, type_of, without_origin
from .base.saved import SavedComponent
from .base.saved_datasets import table_dataset
from .base.sources import read_whole

_KINDS: tuple[Kind, ...] = ("noun", "phrase", "both")  # by WordOrPhrase


@dataclass(frozen=True)
class TermExtraction(ComponentKind):
    """The nouns and noun phrases of a column, with their scores."""

    name: str
    text: Column
    term: Column
    score: Column
    excluded: Read | None
    kind: Kind
    is_tfidf: bool
    least_frequency: int
    most_words: int
    is_case_sensitive: bool
    output: Port

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        excludes = saved.flag("NeedReferenceData")
        return cls(
            saved.name,
            _searched_column(saved, saved.input.columns),
            *_term_and_figure(saved.output.columns),
            _term_table(saved, "OutTermTable", "OutTermColumn") if excludes else None,
            saved.choice("WordOrPhrase", _KINDS),
            bool(saved.number("ScoreType")),
            saved.number("FrequencyThreshold", default=2),
            saved.number("MaxLengthOfTerm", default=12),
            saved.flag("IsCaseSensitive"),
            saved.output,
        )

    def describe(self) -> Description:
        origins = {
            self.term: Origin((self.text,), how="each term"),
            self.score: Origin((self.text,), how="TFIDF" if self.is_tfidf else "frequency"),
        }
        settings = {
            "terms": self.kind,
            "least frequency": str(self.least_frequency),
            "most words": str(self.most_words),
            "case": "counts" if self.is_case_sensitive else "is ignored",
        }
        reads = (self.excluded,) if self.excluded else ()
        return Description(origins, reads=reads, settings=settings)

    def start(self, environment: Environment) -> Operator:
        return _TermExtractionOperator(self, environment)


class _TermExtractionOperator(Operator):
    def __init__(self, kind: TermExtraction, environment: Environment) -> None:
        self._kind, self._note = kind, environment.note
        excluded: Sequence[str] | pa.ChunkedArray = ()
        if kind.excluded:
            excluded, self.reference_name = _read_terms(kind.excluded, environment)
        self._counter = TermExtractor(
            kind.kind,
            "tfidf" if kind.is_tfidf else "frequency",
            kind.least_frequency,
            kind.most_words,
            kind.is_case_sensitive,
            excluded,
        ).counter()

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        self._counter.add(rows[key(self._kind.text)])
        return ()

    def finish(self) -> Emitted:
        kind, scores = self._kind, self._counter.scores()
        longest = type_of(kind.term).length or 1 << 30
        kept = scores.filter(pc.less_equal(pc.utf8_length(scores["Term"]), longest))
        if dropped := len(scores) - len(kept):
            problem = f"{counted(dropped, 'term')} of more than {longest} characters"
            if kind.output.on_error == "fail":
                raise InputError(f"it found {problem}", code="term-too-long")
            self._note(f'"{kind.name}" left out {problem}')
        yield kind.output, without_origin(kept.rename_columns([key(kind.term), key(kind.score)]))


@dataclass(frozen=True)
class TermLookup(ComponentKind):
    """A row for each reference term that a row's text holds."""

    terms: Read
    text: Column
    term: Column
    frequency: Column
    copies: tuple[ColumnCopy, ...]
    is_case_sensitive: bool
    output: Port

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        used, made = saved.input.columns, saved.output.columns
        searched = [column for column in used if saved.number("InputColumnType", column) in (1, 2)]
        passed = [c for c in made if saved.setting("CustomLineageID", c) not in ("", "0", "-1")]
        return cls(
            _term_table(saved, "RefTermTable", "RefTermColumn"),
            _searched_column(saved, searched),
            *_term_and_figure([column for column in made if column not in passed]),
            saved.copies(passed, "CustomLineageID"),
            saved.flag("IsCaseSensitive"),
            saved.output,
        )

    def describe(self) -> Description:
        origins = origins_of(self.copies) | {
            self.term: Origin(outside=next(iter(self.terms.columns))),
            self.frequency: Origin((self.text,), how="how often the term occurs"),
        }
        settings = {"case": "counts" if self.is_case_sensitive else "is ignored"}
        return Description(origins, (self.text,), reads=(self.terms,), settings=settings)

    def start(self, environment: Environment) -> Operator:
        return _TermLookupOperator(self, environment)


class _TermLookupOperator(Operator):
    def __init__(self, kind: TermLookup, environment: Environment) -> None:
        self._kind = kind
        terms, self.reference_name = _read_terms(kind.terms, environment)
        self._lookup = lookup.TermLookup(terms, kind.is_case_sensitive)

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        kind = self._kind
        for found in self._lookup.batches(rows[key(kind.text)]):
            passed = copied(kind.copies, rows).take(found["Row"])
            passed = passed.append_column(key(kind.term), found["Term"])
            counts = found["Frequency"].cast("int32")
            yield kind.output, passed.append_column(key(kind.frequency), counts)


def _searched_column(saved: SavedComponent, candidates: Sequence[Column]) -> Column:
    if len(candidates) != 1:
        raise UnsupportedError(f"it reads {len(candidates)} columns of text, not one")
    if type_of(column := saved.arriving(saved.input, candidates[0])).id not in TEXTS:
        raise ValidationError(f"its column {column.name} is not text")
    return column


def _term_and_figure(columns: Sequence[Column]) -> tuple[Column, Column]:
    """The two columns that the component makes, which its author may have renamed."""
    terms = [column for column in columns if type_of(column).id in TEXTS]
    if len(terms) != 1 or len(columns) != 2:
        raise UnsupportedError("its output is not a term and a number")
    return terms[0], next(column for column in columns if column not in terms)


def _term_table(saved: SavedComponent, table: str, column: str) -> Read:
    """The reference terms, given the properties that name their table and their column."""
    dataset = table_dataset(saved, saved.value(table))
    name = saved.setting(column).strip("[]")
    return Read(saved.name, "reference", dataset, {name: TEXT}, keys=(name,))


def _read_terms(read: Read, environment: Environment) -> tuple[pa.ChunkedArray, str]:
    """The saved column, the only column, or the lines of a .txt file; and where they are."""
    given, options = read.given(environment), environment.given_reading
    if given and given.ending == ".txt" and options.delimiter is None:
        lines = replace(options, header=False, delimiter="", quote="")
        environment = replace(environment, given_reading=lines)
    with read.open(environment, every_column=True) as source:
        [name] = source.schema.names if len(source.schema) == 1 else read.columns
        return read_whole(source, {name: TEXT}, read.name, environment)[name], source.name
