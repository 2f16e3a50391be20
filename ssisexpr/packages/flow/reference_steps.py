"""The components that read a reference table: Lookup, Term Lookup and Term Extraction."""

from __future__ import annotations

import re

import pyarrow as pa
import pyarrow.compute as pc

from ...connectors.names import counted
from ...dtypes import SsisType
from ...errors import InputError
from ...terms.extraction import TermExtractor
from ...terms.lookup import TermLookup
from ...terms.options import Kind
from ...transforms import DataConversion, Lookup, Sort
from ..dtsx.document import is_true, number
from ..dtsx.model import Column, Port, distinct_names
from .context import unsupported
from .conversion import TEXT, TEXTS, cast
from .row_steps import dispositions
from .step import Emitted, Step, copied, key, renamed, tracing, type_of, without_origin
from .supplies import Supplier

_CACHES = ("full", "partial", "none")  # by CacheType
_KINDS: tuple[Kind, ...] = ("noun", "phrase", "both")  # by WordOrPhrase
# The statement that the designer writes for a lookup that asks the server row by row.
_DESIGNERS_STATEMENT = re.compile(
    r"select\*from\((.*)\)(?:as)?\[?reftable\]?where(?:(?:and)?\[reftable\]\.\[[^\]]*+\]=\?)++"
)


def _loose(column: Column) -> SsisType:
    """The type in which to read a reference column, with no text too long."""
    return TEXT if type_of(column).id in TEXTS else type_of(column)


class LookupStep(Step):
    role = "reference"

    def prepare(self) -> None:
        port = self.inputs[0]
        self._keys: dict[Column, str] = {}
        self._added: dict[Column, str] = {}  # a column of the flow: the reference's
        parts: dict[Column, Column] = {}  # and which holds its dispositions
        for used in port.columns:
            if name := self.setting("JoinToReferenceColumn", used):
                self._keys[self.arriving(port, used)] = name
            if name := self.setting("CopyFromReferenceColumn", used):
                self._added[self.arriving(port, used)] = name
                parts[self.arriving(port, used)] = used
        for column in self.output.columns:
            self._added[column] = self.setting("CopyFromReferenceColumn", column)
            parts[column] = column
        if not self._keys:
            raise unsupported("it joins on no column")
        if (cache := number(self.setting("CacheType"))) not in range(len(_CACHES)):
            raise unsupported(f"it has CacheType {cache}")
        self._cache = _CACHES[cache]
        if self._cache != "full" and self._has_own_statement():
            raise unsupported("it matches rows by a statement of its author's (SqlCommandParam)")
        to_output = number(self.setting("NoMatchBehavior")) == 1 and len(self.outputs) > 1
        self._on_no_match = "output" if to_output else self.output.on_error
        names = distinct_names({column.lineage: column for column in [*self._keys, *self._added]})
        self._names = {key(c): names[c.lineage] for c in [*self._keys, *self._added]}
        texts = {names[c.lineage]: c for c in self._added if type_of(c).id in TEXTS}
        self._store = DataConversion(
            {name: cast(name, TEXT, type_of(column), "en-US") for name, column in texts.items()},
            lineage_ids={name: self.context.error_column(column) for name, column in texts.items()},
            **dispositions({name: parts[column] for name, column in texts.items()}),
        )

    def _has_own_statement(self) -> bool:
        saved = self.component.properties
        statement = "".join(self.setting("SqlCommandParam").lower().split())
        if not statement:
            return False
        query = "".join(saved.get("sqlcommand", "").lower().split())
        found = _DESIGNERS_STATEMENT.fullmatch(statement)
        return not found or found[1].rstrip(";") != query.rstrip(";")

    def open(self, supplier: Supplier) -> None:
        wanted = {name: _loose(c) for c, name in [*self._keys.items(), *self._added.items()]}
        reference = supplier.read_all(self.component, supplier.open(self.component), wanted)
        if self._cache != "full":
            self.context.notify(
                f'"{self.component.name}" has the server compare its keys; that is taken to '
                "ignore case and trailing spaces, as SQL Server does by default"
            )
        elif is_true(self.setting("TreatDuplicateKeysAsError")):
            keys = list(self._keys.values())
            if repeats := len(reference) - len(Sort(keys, remove_duplicates=True)(reference)):
                message = f"{counted(repeats, 'reference row')} repeat an earlier row's key"
                hint = "the lookup has TreatDuplicateKeysAsError"
                raise InputError(message, code="duplicate-key", hint=hint)
        self._lookup = Lookup(
            reference,
            {self._names[key(column)]: name for column, name in self._keys.items()},
            {self._names[key(column)]: name for column, name in self._added.items()},
            on_no_match=self._on_no_match,
            cache=self._cache,
        )

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        lineages = {name: lineage for lineage, name in self._names.items()}
        with tracing(rows):
            found = self._lookup(renamed(rows, self._names))
        with tracing(found.output):
            stored = self._store(found.output)
        yield self.output, renamed(stored.output, lineages)
        if self._on_no_match == "output":
            yield self.outputs[1], renamed(found["No Match"], lineages)
        for errors in (found.errors, stored.errors):
            yield from self.rejected(renamed(errors, lineages))


class _TermStep(Step):
    def searched(self, candidates: list[Column]) -> Column:
        if len(candidates) != 1:
            raise unsupported(f"it reads {len(candidates)} columns of text, not one")
        if type_of(column := self.arriving(self.inputs[0], candidates[0])).id not in TEXTS:
            raise unsupported(f"its column {column.name} is not text")
        return column

    def term_and_figure(self, columns: list[Column]) -> tuple[Column, Column]:
        """The two columns that the component makes, which its author may have renamed."""
        terms = [column for column in columns if type_of(column).id in TEXTS]
        if len(terms) != 1 or len(columns) != 2:
            raise unsupported("its output is not a term and a number")
        return terms[0], next(column for column in columns if column not in terms)

    def terms(self, supplier: Supplier, setting: str) -> pa.ChunkedArray:
        """The reference terms, in the column that `setting` names."""
        return supplier.read_terms(self.component, self.setting(setting).strip("[]"))


class TermLookupStep(_TermStep):
    role = "reference"

    def prepare(self) -> None:
        uses = {
            used: number(self.setting("InputColumnType", used)) for used in self.inputs[0].columns
        }
        self._text = self.searched([used for used, use in uses.items() if use in (1, 2)])
        passed = [
            c
            for c in self.output.columns
            if self.setting("CustomLineageID", c) not in ("", "0", "-1")
        ]
        self._copies = [self.copy(self.named_by(c, "CustomLineageID")[1], c) for c in passed]
        self._made = self.term_and_figure([c for c in self.output.columns if c not in passed])

    def open(self, supplier: Supplier) -> None:
        terms = self.terms(supplier, "RefTermColumn")
        self._lookup = TermLookup(terms, is_true(self.setting("IsCaseSensitive")))

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        term, frequency = self._made
        for found in self._lookup.batches(rows[key(self._text)]):
            passed = copied(self._copies, rows).take(found["Row"])
            passed = passed.append_column(key(term), found["Term"])
            yield (
                self.output,
                passed.append_column(key(frequency), found["Frequency"].cast("int32")),
            )


class TermExtractionStep(_TermStep):
    def prepare(self) -> None:
        self._text = self.searched(self.inputs[0].columns)
        self._made = self.term_and_figure(self.output.columns)
        self.role = "reference" if is_true(self.setting("NeedReferenceData")) else ""
        if (kind := number(self.setting("WordOrPhrase"))) not in range(len(_KINDS)):
            raise unsupported(f"it has WordOrPhrase {kind}")
        self._kind = _KINDS[kind]

    def open(self, supplier: Supplier) -> None:
        self._counter = TermExtractor(
            self._kind,
            "tfidf" if number(self.setting("ScoreType")) else "frequency",
            number(self.setting("FrequencyThreshold"), 2),
            number(self.setting("MaxLengthOfTerm"), 12),
            is_true(self.setting("IsCaseSensitive")),
            self.terms(supplier, "OutTermColumn") if self.role else (),
        ).counter()

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        self._counter.add(rows[key(self._text)])
        return ()

    def finish(self) -> Emitted:
        term, score = self._made
        scores = self._counter.scores()
        longest = type_of(term).length or 1 << 30
        kept = scores.filter(pc.less_equal(pc.utf8_length(scores["Term"]), longest))
        if dropped := len(scores) - len(kept):
            problem = f"{counted(dropped, 'term')} of more than {longest} characters"
            if self.output.on_error == "fail":
                raise InputError(f"it found {problem}", code="term-too-long")
            self.context.notify(f'"{self.component.name}" left out {problem}')
        yield self.output, without_origin(kept.rename_columns([key(term), key(score)]))
