"""Term Extraction: the nouns and noun phrases of a column, with their scores."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

import pyarrow as pa
import pyarrow.compute as pc

from ....connectors.names import counted
from ....errors import InputError
from ....terms.extraction import TermExtractor
from ....terms.options import Kind
from ...dtsx.flow_model import Column, Port
from ...resources.environment import Environment
from .base.description import Description, Origin, Read
from .base.kind import ComponentKind, Operator
from .base.rows import Emitted, key, type_of, without_origin
from .base.saved import SavedComponent
from .base.terms import read_terms, searched_column, term_and_figure, term_table

_KINDS: tuple[Kind, ...] = ("noun", "phrase", "both")  # by WordOrPhrase


@dataclass(frozen=True)
class TermExtraction(ComponentKind):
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
            searched_column(saved, saved.input.columns),
            *term_and_figure(saved.output.columns),
            term_table(saved, "OutTermTable", "OutTermColumn") if excludes else None,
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
        return _Extracting(self, environment)


class _Extracting(Operator):
    def __init__(self, kind: TermExtraction, environment: Environment) -> None:
        self._kind, self._note = kind, environment.note
        excluded, self._read = read_terms(kind.excluded, environment) if kind.excluded else ((), "")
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

    def facts(self) -> dict[str, Any]:
        return {"read": self._read} if self._read else {}
