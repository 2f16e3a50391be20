"""The state of one translation, and the pieces that every rule builds with."""

import datetime as dt
import re
import sys
from collections.abc import Mapping, Sequence
from decimal import Decimal
from enum import StrEnum
from fractions import Fraction
from typing import Literal, NamedTuple, NoReturn

from ..catalogue import FUNCTIONS
from ..catalogue.forms import Forms
from ..dtypes.codepages import best_fit
from ..dtypes.locales import Locale
from ..dtypes.promotion import PLAIN
from ..dtypes.types import SsisType, T
from ..errors import UnsupportedError, show
from ..faults import Fault
from .dialect import TEXTS, Dialect
from .fragments import Bound, Fragment, Level, bounds
from .macros import OPEN, Macros
from .templates import case, chain, fill, number

NULL = Fragment("NULL")
UNUSUAL = "the text is not in a usual form"
_MARKERS = {"duckdb": "${word}", "postgres": "${place}", "spark": ":{word}", "tsql": "@{word}"}

# A cast that fails, since DuckDB's TRY cannot hold error(), and two dialects have no such function.
# PostgreSQL would try a constant's cast before any row, but does not take CONCAT for one.
_FAILURE = Forms(
    "CAST({message} AS {type})",
    postgres="CAST(CONCAT({message}) AS {type})",
    spark="CAST(RAISE_ERROR({message}) AS {type})",
)
# It always holds, but a database must compute each argument to know that.
_COMPUTES = Forms("HASH({}) % 2 < 2", tsql="DATALENGTH(CONCAT({}, N'')) >= 0")


class Assumption(StrEnum):
    UNITS = "it assumes that no text holds a character past U+FFFF, which SSIS counts as two"
    DIGITS = "it assumes that no time has a seventh digit of a second"
    NUMBER_TEXT = (
        "it may fail on unusual text that SSIS reads as a number, such as text with "
        "a currency sign or grouped digits, or with a fraction for an integer"
    )
    DATE_TEXT = (
        "it may fail on unusual text that SSIS reads as a date or time, such as text with "
        "a month's name, a year of two digits, or AM or PM"
    )
    BEST_FIT = "it fails on a character that a code page lacks, where SSIS would substitute another"


class Catch(NamedTuple):
    """SSIS fails where `test` holds, if none of `unless` does and no earlier Catch applies."""

    test: Fragment
    fault: Fault | None  # None for unusual text, on which SQL cannot tell what SSIS does
    of: SsisType
    unless: tuple[Fragment, ...] = ()


def fault_message(fault: Fault, of: SsisType) -> str:
    return f"SSIS fails: {fault.wording.format(type=of)}"


class Writer:
    """A rule gives a part's value, and tells the writer when SSIS would fail instead."""

    def __init__(
        self,
        dialect: Dialect,
        locale: Locale,
        now: dt.datetime | None,
        *,
        guarded: bool = False,
        cuts: bool = False,
        names: Mapping[str, str] | None = None,
        known: Mapping[str, Fragment] | None = None,
        place: str = "",
        macros: Macros | None = None,
        catches: Literal["truncations", "all"] | None = None,
    ) -> None:
        self.dialect = dialect
        self.locale = locale
        self.now = now
        self.guarded = guarded or bool(catches)
        self.catches = catches  # the failures that are put in `caught`, and not raised by guards
        self.caught: list[Catch] = []
        self.known = known or {}  # the columns that stand for other SQL, which is never NULL
        self.place = place  # the column that a failure names, as it may stand in a literal
        self.macros = macros
        self.cuts = cuts  # whether a truncation is ignored, and gives the shortened value
        self.assumptions: dict[Assumption, None] = {}
        self.can_fail = self.can_truncate = False  # in SSIS, anywhere in the expression
        self.parameters: dict[str, str] = {}
        self.characters: set[str] = set()  # of its constants
        self.code_pages: set[int | None] = set()  # of its other text; None for Unicode
        self._names = names or {}  # each column's SQL, where that is not just its name
        self._columns: dict[str, str] = {}
        self.begin("")

    def begin(self, subject: str) -> None:
        """Starts on the next part, which a refusal calls `subject`."""
        self.subject = subject
        self.raises = False
        self._guards: list[tuple[Catch, bool]] = []  # each with whether it holds beside a NULL

    def refuse(self, subject: str | None = None) -> NoReturn:
        message = f"{subject or self.subject} has no exact form in {self.dialect.title}"
        raise UnsupportedError(message, code="no-sql-form")

    def assume(self, assumption: Assumption) -> None:
        self.assumptions[assumption] = None

    def fill(
        self, forms: Forms | str, *parts: Fragment | int | str, **named: Fragment | int | str
    ) -> Fragment:
        template = forms if isinstance(forms, str) else forms.of(self.dialect.name)
        return fill(template or self.refuse(), *parts, **named)

    def variants(self, function: str) -> Mapping[str, Forms]:
        forms = (FUNCTIONS[function].sql or self.refuse()).forms
        return {"usual": forms} if isinstance(forms, Forms) else forms

    def form(
        self, function: str, variant: str = "usual", /, **args: Fragment | int | str
    ) -> Fragment:
        """A call, as the catalogue declares it."""
        return self.fill(self.variants(function)[variant], **args)

    def column(self, name: str) -> Fragment:
        if name in self._names:
            return Fragment(self._names[name])
        if not self.dialect.can_name(name):
            self.refuse(f"the name {show(name)}")
        if (other := self._columns.setdefault(self.dialect.name_key(name), name)) != name:
            self.refuse(f"distinguishing the column {show(name)} from {show(other)}")
        return Fragment(self.dialect.quote(name))

    def parameter(self, variable: str) -> Fragment:
        """The marker that stands for a variable."""
        if variable not in self.parameters:
            place, taken = len(self.parameters) + 1, set(map(str.lower, self.parameters.values()))
            word = re.sub(r"^(?=\d)|[^A-Za-z0-9]", "_", variable.rpartition("::")[2])
            marker = _MARKERS[self.dialect.name].format(word=word, place=place)
            while marker.lower() in taken:
                marker += "_"
            self.parameters[variable] = marker
        return Fragment(self.parameters[variable])

    def keeps_to(self, code_page: int) -> bool:
        """Whether all the text that has come into the expression so far is of a code page."""
        written = "".join(self.characters)
        return self.code_pages <= {code_page} and best_fit(written, code_page) == written

    def type_name(self, of: SsisType) -> str:
        return self.dialect.type_name(of) or self.refuse(f"the type {of.id}")

    def cast(self, part: Fragment, of: SsisType) -> Fragment:
        return fill("CAST({} AS {})", part, self.type_name(of))

    def string(self, text: str) -> Fragment:
        return self.dialect.string(text).of(PLAIN[T.WSTR], len(text), 2 * len(text))

    def truth(self, value: bool) -> Fragment:
        return Fragment(f"CAST({value:d} AS BIT)" if self.dialect.is_tsql else str(value).upper())

    def as_test(self, part: Fragment) -> Fragment:
        """A Boolean as WHEN takes it. T-SQL keeps conditions and values apart."""
        if not self.dialect.is_tsql or part.level <= Level.COMPARISON:
            return part
        test = fill("{} = 1", part)
        return part.but(text=test.text, level=test.level, opposite=fill("{} = 0", part))

    def as_value(self, part: Fragment) -> Fragment:
        if not self.dialect.is_tsql or part.level > Level.COMPARISON:
            return part
        if part.nulls.causes:
            bit = case([(part, number("1")), (self.negated(part), number("0"))])
        else:
            bit = case([(part, number("1"))], number("0"))
        return part.but(text=self.cast(bit, part.type).text, level=Level.ATOM, opposite=None)

    def negated(self, part: Fragment) -> Fragment:
        test = self.as_test(part)
        return (test.opposite or fill("NOT {}", test)).but(opposite=test.but(opposite=None))

    def present(self, parts: Sequence[Fragment]) -> list[Fragment]:
        """The conditions that none of the parts is NULL."""
        return [fill("{} IS NOT NULL", self.as_value(p).plain) for p in parts if p.nulls.causes]

    def unless_null(self, parts: Sequence[Fragment], value: Fragment) -> Fragment:
        tests = self.present(parts)
        return case([(chain("AND", tests), value)]) if tests else value

    def failure(self, message: str, of: SsisType) -> Fragment:
        """SQL of a type that fails on each row that reaches it."""
        self.may_fail()
        takes_any_text = of.id in TEXTS or of.id in (T.BYTES, T.IMAGE)
        if takes_any_text and self.dialect.name != "spark":
            text = self.cast(self.failure(message, PLAIN[T.I4]), PLAIN[T.WSTR])
            return text if of.id in TEXTS else self.cast(text, of)
        said = self.string(f"{message}, in " if self.place else message)
        if self.place:
            start, quote, end = said.text.rpartition("'")
            said = said.but(text=start + self.place + quote + end)
        return self.fill(_FAILURE, message=said, type=self.type_name(of))

    def or_failure(self, value: Fragment, message: str, of: SsisType) -> Fragment:
        """A value that is not NULL. Where the database fails on it, the message names its place."""
        if not (self.place and self.dialect.can_try):
            return value
        return fill("COALESCE(TRY({}), {})", value, self.failure(message, of))

    def catch(self, test: Fragment, fault: Fault | None, of: SsisType) -> None:
        """An error that needs no guard, since the SQL fails there by itself."""
        if self.catches == "all":
            self._guards.append((Catch(test, fault, of), True))

    def guard_unusual(self, test: Fragment, of: SsisType) -> None:
        """Fails on unusual text before a later guard reads it, and so names the column."""
        if self.catches == "all" or (self.guarded and self.place and not self.catches):
            self._guards.append((Catch(test, None, of), True))

    def catch_overflow(self, part: Fragment, fault: Fault, of: SsisType) -> None:
        """The database may fail on a value far out of range, before a guard could test it."""
        if self.catches == "all" and self.dialect.can_try:
            self.catch(self.raises_in(part), fault, of)

    def raises_in(self, part: Fragment) -> Fragment:
        """The condition that the database fails on a part."""
        if not self.dialect.can_try:
            self.refuse(f"ignoring or redirecting an error of {self.subject}")
        return fill("TRY([{}]) IS NULL", part.text)

    def may_fail(self) -> None:
        """SSIS can fail at this part, and the SQL then fails by itself."""
        self.can_fail = self.raises = True

    def fails_if(
        self, test: Fragment, fault: Fault, of: SsisType, beside_null: bool = False
    ) -> None:
        """SSIS fails where `test` holds, though as a rule not if an argument is NULL."""
        if fault is not Fault.TRUNCATION:
            self.may_fail()
        elif self.cuts:
            self.refuse(f"{self.subject} with its truncation ignored")
        else:
            self.can_truncate = True
        if self.guarded and (self.catches != "truncations" or fault is Fault.TRUNCATION):
            self._guards.append((Catch(test, fault, of), beside_null))

    def fails_outside(self, part: Fragment, of: SsisType, fault: Fault) -> None:
        """SSIS fails where an exact number is outside the range of a type."""
        if not part.within(of):
            least, most = (exact_number(bound, of.fraction_digits) for bound in bounds(of))
            self.fails_if(fill("{0} < {1} OR {0} > {2}", part, least, most), fault, of)

    def fails_unless_finite(self, part: Fragment, fault: Fault, of: SsisType) -> None:
        if self.dialect.is_tsql:  # it has no such values, and fails in their place
            self.may_fail()
        else:  # NaN is above every number there
            self.catch_overflow(part, fault, of)
            self.fails_if(fill("ABS({}) > {}", part, repr(sys.float_info.max)), fault, of)

    def fitted(
        self,
        part: Fragment,
        of: SsisType,
        low: Bound,
        high: Bound,
        fault: Fault,
        uncast: Fragment | None = None,
    ) -> Fragment:
        """An exact number from `low` to `high` as a type, outside which SSIS fails.

        `uncast` has the same values in a type that holds them all.
        """
        wide = part.but(low=low, high=high)
        if not wide.within(of):
            self.may_fail()
            if self.catches == "all" and uncast:
                self.catch_overflow(uncast, fault, of)
                self.fails_outside(uncast.but(low=low, high=high), of, fault)
                return part.of(of, low, high)
            if self.catches == "all":
                cast = part if self._is_cast(part, of) else self.cast(part, of)
                self.catch(self.raises_in(cast), fault, of)
            if of.id is not T.NUMERIC and of.id not in self.dialect.exact_integers:
                self.fails_outside(wide, of, fault)
            elif self.guarded and not self._is_cast(part, of):
                part = self.cast(part, of)
        return part.of(of, low, high)

    def _is_cast(self, part: Fragment, of: SsisType) -> bool:
        return part.level is Level.ATOM and part.text.endswith(f" AS {self.type_name(of)})")

    def evaluating(self, part: Fragment, args: Sequence[Fragment]) -> Fragment:
        """SSIS evaluates every argument, where a database may stop at one that is NULL."""
        failing = [arg for arg in args if arg.raises]
        others = args if len(failing) > 1 else [arg for arg in args if not arg.raises]
        is_guarded = self.guarded and not self.catches
        if not (is_guarded and failing and any(arg.nulls.causes for arg in others)):
            return part
        if any(arg.constant is None for arg in others):
            self.refuse("a run-time check (guard) beside a constant NULL")
        if self.dialect.name == "duckdb":  # it stops at a NULL that a CASE gave to every row
            may_stop = any(a.nulls.causes and re.search(f"CASE|{OPEN}", a.text) for a in others)
        else:  # two others may stop at any, but start a sum or a product from the left
            is_first = self.subject in "+-*" and not any(arg.raises for arg in args[1:])
            may_stop = self.dialect.name != "postgres" and not is_first
        if not may_stop:
            return part
        forced = case(
            [(self.fill(_COMPUTES, ", ".join(arg.text for arg in failing)), self.as_value(part))]
        )
        return part.but(text=forced.text, level=forced.level, loose=None, opposite=None)

    def own_catches(self, args: Sequence[Fragment]) -> list[Catch]:
        """Where the present part fails, if its arguments do not."""
        present = self.present(args) if len(args) > 1 and self._guards else []
        return [
            each if beside_null else each._replace(test=chain("AND", [each.test, *present]))
            for each, beside_null in self._guards
        ]

    def failure_at(self, catch: Catch, of: SsisType) -> Fragment:
        if catch.fault is None:
            return self.failure(UNUSUAL, of)
        return self.failure(fault_message(catch.fault, catch.of), of)

    def with_guards(self, part: Fragment, args: Sequence[Fragment]) -> Fragment:
        """The part as it ends up: in the guarded form, behind its failures."""
        if self.catches or not self._guards:
            return part
        arms = [(each.test, self.failure_at(each, part.type)) for each in self.own_catches(args)]
        guarded = case(arms, self.as_value(part))
        return part.but(text=guarded.text, level=guarded.level, loose=None, opposite=None)


def exact_number(value: Bound | Decimal, scale: int) -> Fragment:
    """A literal with `scale` digits after the point, which is all that the value has."""
    units = int((value if isinstance(value, int) else Fraction(value)) * 10**scale)
    whole, fraction = divmod(abs(units), 10**scale)
    text = f"{whole}.{fraction:0{scale}}" if scale else str(whole)
    # A needless zero would be the 39th digit, which makes DuckDB read a float.
    sign = "-" if units < 0 else ""
    return number(sign + (text.removeprefix("0") if scale == 38 else text))
