"""The pieces from which hints are made."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ..catalogue import BINARY_OPERATORS
from ..dtypes.casts import CAST_TARGETS, longest_text
from ..dtypes.promotion import MAX_WSTR_LENGTH, wstr
from ..dtypes.types import NUMBERS, TEMPORALS, SsisType, T
from ..errors import Diagnostic, Edit, Span, clip
from ..syntax.mistakes import Mistake
from .context import Context
from .tree import Node

_INFIX_OPS = {"concat", "case", *(operator.op for operator in BINARY_OPERATORS.values())}
_TIGHTER_THAN_COMPARISON = {"add", "subtract", "multiply", "divide", "modulo"}
_NAMES_LISTED = 8
NUMERAL = r"-?[0-9]{1,9}(\.[0-9]+)?"


class Operand(NamedTuple):
    """An operand or argument as the author wrote it."""

    node: Node
    span: Span  # with any parentheses around it
    text: str

    @staticmethod
    def of(context: Context, node: Node, span: Span) -> "Operand":
        return Operand(node, span, context.text(span))

    @property
    def type(self) -> SsisType:
        return self.node.type

    @property
    def is_infix(self) -> bool:
        return self.node.op in _INFIX_OPS and self.node.span == self.span

    @property
    def tight(self) -> str:
        """The text, in parentheses if a prefix would take only the start of it."""
        return f"({self.text})" if self.is_infix else self.text

    @property
    def text_column(self) -> str | None:
        """The name of the column, if this is just a column of text."""
        node = self.node.args[0] if self.node.implicit else self.node
        return node.name if node.op == "column" and self.type.id is T.WSTR else None

    @property
    def holds_a_number(self) -> bool:
        """Whether this is a variable whose text is a number."""
        return self.node.op == "variable" and bool(re.fullmatch(NUMERAL, str(self.node.value)))


class Advice(NamedTuple):
    """What to do about a mistake, and which part is to blame."""

    part: Operand
    hint: str | None = None
    edit: Edit | str | None = None
    retype: tuple[str, str] | None = None

    def on(self, mistake: Mistake, message: str, ssis_code: int | None = None) -> Diagnostic:
        return mistake.at(
            self.part.span,
            message,
            self.hint,
            self.edit,
            label=f"this is {self.part.type.id}",
            ssis_code=ssis_code,
            retype=self.retype,
        )


def noun(of: SsisType) -> str:
    if of.id in NUMBERS:
        return "number"
    return "date" if of.id in TEMPORALS else "text" if of.id is T.WSTR else "value"


def text_type_for(source: SsisType) -> SsisType:
    """A DT_WSTR that holds any value of `source`, as far as one can."""
    return wstr(longest_text(source) or MAX_WSTR_LENGTH)


def casts_between(source: SsisType, target: SsisType) -> str | None:
    """The cast, or the two casts, that lead from one type to the other."""
    if target.id in CAST_TARGETS[source.id]:
        return f"({target})"
    steps = {
        T.TEXT: SsisType(T.STR, target.length or MAX_WSTR_LENGTH, code_page=source.code_page),
        T.NTEXT: wstr(target.length or MAX_WSTR_LENGTH),
        T.IMAGE: SsisType(T.BYTES, 8000),
    }
    step = steps.get(source.id, SsisType(T.DATE))
    if step.id in CAST_TARGETS[source.id] and target.id in CAST_TARGETS[step.id]:
        return f"({target})({step})"
    return None


def cast_advice(part: Operand, target: SsisType) -> Advice:
    """Advice to cast `part` to `target`, where that can be done."""
    if target.id is T.WSTR and target.length is None:
        target = text_type_for(part.type)
    if (prefix := casts_between(part.type, target)) is None:
        return Advice(part)
    retype = (part.text_column, str(target)) if part.text_column else None
    return Advice(part, f"cast the {noun(part.type)} first", prefix + part.tight, retype)


def condition_advice(part: Operand, *, after_prefix: bool = False) -> Advice:
    """Advice for a part that should be TRUE or FALSE."""
    if part.type.id is T.WSTR:
        hint = 'compare it with something, as in == "yes", or cast text such as "True"'
        return cast_advice(part, SsisType(T.BOOL))._replace(hint=hint)
    if part.type.id not in NUMBERS:
        return Advice(part, "compare it with something, or test it with ISNULL")
    number = part.text if part.node.op in _TIGHTER_THAN_COMPARISON else part.tight
    hint, test = "a number is neither TRUE nor FALSE, so compare it", f"{number} != 0"
    if part.node.op == "FINDSTRING":
        hint, test = "FINDSTRING gives a position, or 0 for none", f"{number} > 0"
    return Advice(part, hint, f"({test})" if after_prefix else test)


def closest(name: str, known: Iterable[str]) -> str | None:
    """The known name that `name` is most likely a slip for."""
    from difflib import get_close_matches  # only a faulty expression needs it

    by_letters = {candidate.lower().strip()[:200]: candidate for candidate in known}
    wanted = name.lower().strip()[:200]
    # difflib finds too little in common between short names in which two letters changed places.
    swaps = (wanted[:n] + wanted[n : n + 2][::-1] + wanted[n + 2 :] for n in range(len(wanted)))
    matches = get_close_matches(wanted, by_letters, n=1, cutoff=0.7)
    matches = matches or [swapped for swapped in swaps if swapped in by_letters]
    return by_letters[matches[0]] if matches else None


def listed(names: Iterable[str], last_word: str = "and") -> str:
    """The names as a short phrase."""
    every = list(names)
    shown = [clip(name, 40) for name in every[:_NAMES_LISTED]]
    if len(every) > _NAMES_LISTED:
        shown.append(f"{len(every) - _NAMES_LISTED} more")
    return f" {last_word} ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))
