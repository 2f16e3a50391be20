"""What compiles, but is likely to fail or mislead once there are rows."""

import math
import operator
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from ..catalogue import FUNCTIONS
from ..catalogue.characters import lower, upper
from ..catalogue.declaration import INTEGER
from ..dtypes import SsisType
from ..dtypes.casts import longest_text
from ..dtypes.promotion import text_length
from ..dtypes.types import DECIMALS, FLOATS, INTEGERS, NUMBERS, PARAMETERS, STRINGS, TEMPORALS, T
from ..errors import Diagnostic, Edit, clip
from ..limits import MAX_DIAGNOSTICS, MAX_MENDED_CHARACTERS
from ..syntax.lexer import reference
from ..syntax.literals import double_backslashes, quote
from ..syntax.mistakes import Caution, edited
from .advice import Operand, listed
from .context import Checked
from .facts import facts_of, text_sizes
from .nullness import null_causes
from .tree import Node, post_order

_SHAPES = {
    "UPPER": (upper, "has no lower-case letters"),
    "LOWER": (lower, "has no capitals"),
    "TRIM": (lambda text: text.strip(" "), "has no spaces at its ends"),
    "LTRIM": (lambda text: text.lstrip(" "), "has no leading spaces"),
    "RTRIM": (lambda text: text.rstrip(" "), "has no trailing spaces"),
}
_PASS_ON_THEIR_TYPE = {"add", "subtract", "multiply", "divide", "negate", "case", "REPLACENULL"}
_PASS_ON_THEIR_TYPE |= {"ABS", "ROUND", "FLOOR", "CEILING"}
_ONLY_ON_INTEGERS = {"modulo", "bit_and", "bit_or", "bit_xor", "bit_not"}
_KEEP_FRACTIONS = FLOATS | DECIMALS | STRINGS
# A literal that starts with a drive, or ends in a file's extension and has no spaces.
_PATH = re.compile(r'"[A-Za-z]:\\.*|"[\w\\$-]++\.[a-z]{3,4}"')
_ESCAPE_IN_A_NAME = re.compile(r'"(?:[^\\]|\\[^abfnrtv])*+(\\[abfnrtv])(?!\\n|")')
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def find_warnings(
    source: str, checked: Checked, *, condition: bool = False, never_null: Collection[str] = ()
) -> tuple[Diagnostic, ...]:
    """The warnings for a checked expression. A `condition` is one that must not be NULL.

    `never_null` names the columns that are known to hold no NULL.
    """
    nullable = [name for name in checked.columns if name not in never_null]
    found = list(islice(_Review(source, checked, nullable).warnings(condition), MAX_DIAGNOSTICS))
    if len(source) <= MAX_MENDED_CHARACTERS:
        found = [replace(w, fix=edited(source, [w])) if w.edit else w for w in found]
    return tuple(sorted(found, key=lambda warning: warning.span))


def _without_casts(node: Node) -> Node:
    while node.op == "cast":
        node = node.args[0]
    return node


class _Review:
    def __init__(self, source: str, checked: Checked, nullable: Sequence[str]) -> None:
        self._nullable = nullable
        self._source = source
        self._checked = checked
        self._nodes = list(post_order(checked.tree))
        self._facts = facts_of(checked.tree)
        self._meant_whole = self._integers_wanted()
        compared = (arg for node in self._nodes if node.op == "compare" for arg in node.args)
        self._measured = {self._text(arg.args[0]) for arg in compared if arg.op == "LEN"}

    def _text(self, node: Node) -> str:
        return self._source[node.span.start : node.span.end]

    def _integers_wanted(self) -> set[Node]:
        """The parts that stand where only a whole number will do."""
        wanted: set[Node] = set()
        for node in reversed(self._nodes):
            is_promotion = node.implicit and node is not self._checked.tree
            is_cast_to_whole = node.op == "cast" and node.type.id not in _KEEP_FRACTIONS
            if node.op in FUNCTIONS:
                params = reversed([*FUNCTIONS[node.op].params.values()])
                pairs = zip(params, reversed(node.args), strict=False)
                wanted.update(arg for parameter, arg in pairs if parameter is INTEGER)
            if node.op in _PASS_ON_THEIR_TYPE or (is_promotion and node.type.id in INTEGERS):
                wanted.update(node.args if node in wanted else ())
            elif node.op in _ONLY_ON_INTEGERS or is_cast_to_whole:
                wanted.update(node.args)
        return wanted

    def warnings(self, condition: bool) -> Iterator[Diagnostic]:
        rules = {
            "literal": self._escaped_path,
            "cast": self._truncation,
            "divide": self._integer_division,
            "compare": self._comparison,
            "FINDSTRING": self._search,
        }
        if condition and (warning := self._null_condition()):
            yield warning
        for node in self._nodes:
            if node.op in rules and (warning := rules[node.op](node)):
                yield warning

    def _null_condition(self) -> Diagnostic | None:
        tree = self._checked.tree
        if tree.type.id is not T.BOOL or (causes := null_causes(tree, self._nullable)) is None:
            return None
        names = [name if name.startswith("#") else reference(name) for name in causes]
        when = f"is NULL when {listed(names, 'or')} is" if names else "can be NULL"
        message = f"the condition {when}, and then the row fails"
        fixed = f"REPLACENULL({self._text(tree)}, FALSE)"
        return Caution.NULL_CONDITION.at(tree.span, message, "count NULL as FALSE", fixed)

    def _escaped_path(self, node: Node) -> Diagnostic | None:
        text = self._text(node)
        if not _PATH.fullmatch(text) or not (escape := _ESCAPE_IN_A_NAME.match(text)):
            return None
        message = f"{escape[1]} in this path is an escape, not a backslash"
        fixed = double_backslashes(text)
        return Caution.ESCAPED_PATH.at(node.span, message, "double each backslash", fixed)

    def _truncation(self, node: Node) -> Diagnostic | None:
        (operand,), target = node.args, node.type
        is_result = node.implicit and node is self._checked.tree
        if target.id in TEMPORALS and operand.type.id in TEMPORALS:
            return self._lost_fraction(node, operand)
        if target.length is None:
            return None
        least, most = text_sizes(operand.type, self._facts[operand], target)
        if not target.length < most < math.inf and least <= target.length:
            return None
        if least <= target.length and self._is_measured(operand, target):
            return None
        if operand.type.id in INTEGERS:  # what is advised has room for the sign too
            most = max(most, len(str(self._facts[operand].low)))
        elif operand.type.id in NUMBERS:
            most = longest_text(operand.type) or most
        unit = "bytes" if target.id is T.BYTES else "characters"
        size = f"has {least:.0f}" if least == most else f"can have {most:.0f}"
        if target.length < least < most:
            size = f"has at least {least:.0f}"
        hint, edit = "widen the type", None
        if operand.type.id in STRINGS and target.id in STRINGS:
            hint = "widen the type, or truncate the value on purpose"
            edit = Edit(operand.span, f"LEFT({self._text(operand)}, {target.length})")
        elif not node.implicit and target.id in STRINGS and most in PARAMETERS[T.WSTR]["length"]:
            wider = replace(target, length=int(most))
            tight = Operand(operand, operand.span, self._text(operand)).tight
            edit = Edit(node.span, f"({wider}){tight}")
        if is_result:
            message = f"the result {size} {unit}, and its column is {target}"
            return Caution.RESULT_TOO_LONG.at(node.span, message, hint, edit)
        is_certain = self._facts[operand].firm or operand.type.id not in STRINGS | INTEGERS
        always = least > target.length and is_certain
        caution = Caution.ALWAYS_TRUNCATES if always else Caution.MAY_TRUNCATE
        message = f"this value {size} {unit}, and the row fails if it does not fit {target}"
        if always:
            message = f"this value {size} {unit}, so it never fits {target}"
        return caution.at(node.span, message, hint, edit)

    def _is_measured(self, operand: Node, target: SsisType) -> bool:
        """Whether each value that could be too long for `target` has its LEN tested somewhere."""
        choices = [*operand.args[1::2], operand.args[-1]] if operand.op == "case" else [operand]
        return all(
            self._text(choice) in self._measured
            or text_sizes(choice.type, self._facts[choice], target)[1] <= (target.length or 0)
            for choice in choices
        )

    def _lost_fraction(self, node: Node, operand: Node) -> Diagnostic | None:
        if T.DATE in (operand.type.id, node.type.id) or node.type.id is T.DBDATE:
            return None
        if operand.type.fraction_digits <= node.type.fraction_digits:
            return None
        message = f"the row fails if {node.type} cannot hold the value's fraction of a second"
        hint = "cast to DT_DATE first to drop the fraction, or use a type with more digits"
        return Caution.MAY_TRUNCATE.at(node.span, message, hint)

    def _integer_division(self, node: Node) -> Diagnostic | None:
        if node.type.id not in INTEGERS or node in self._meant_whole:
            return None
        dividend, divisor = (self._facts[arg] for arg in node.args)
        if divisor.firm and divisor.low == divisor.high != 0:
            is_exact = dividend.firm and dividend.low == dividend.high
            if abs(divisor.low) == 1 or (is_exact and dividend.low % divisor.low == 0):
                return None
        right = node.args[1].args[0] if node.args[1].implicit else node.args[1]
        text = self._text(right)
        fixed = (
            f"{text}.0" if text.isdigit() else f"(DT_R8){Operand(right, right.span, text).tight}"
        )
        message = "dividing two integers drops the fraction"
        hint = "to keep it, divide by"
        return Caution.INTEGER_DIVISION.at(node.span, message, hint, Edit(right.span, fixed))

    def _comparison(self, node: Node) -> Diagnostic | None:
        for value, other in (node.args, node.args[::-1]):
            literal = _without_casts(other)
            if literal.op == "literal" and literal.value is None:
                test = f"{'!' * (node.value == '!=')}ISNULL({self._text(value)})"
                message = "a comparison with NULL is NULL, never TRUE or FALSE"
                edit = test if node.value in ("==", "!=") else None
                return Caution.NULL_COMPARISON.at(node.span, message, "test with ISNULL", edit)
        left, right = node.args
        if left.type.id in INTEGERS:
            return self._impossible_range(node)
        if left.type.id is not T.WSTR or node.value not in ("==", "!="):
            return None
        verdict = "never TRUE" if node.value == "==" else "never FALSE"
        message = f"this comparison is {verdict}"
        return self._never_text(message, left, right) or self._never_text(message, right, left)

    def _search(self, node: Node) -> Diagnostic | None:
        return self._never_text("this is never found", *node.args[:2], whole=False)

    def _never_text(
        self, verdict: str, value: Node, literal: Node, *, whole: bool = True
    ) -> Diagnostic | None:
        """The warning if `value` can never be, or hold, the text of `literal`."""
        if literal.op != "literal" or literal.value is None or value.op == "literal":
            return None
        facts, subject = self._facts[value], clip(self._text(value), 40)
        for shape in sorted(facts.shaped_by if whole else facts.shaped_by & {"UPPER", "LOWER"}):
            reshape, words = _SHAPES[shape]
            if (possible := reshape(literal.value)) != literal.value:
                message = f"{verdict}: {subject} {words}"
                return Caution.NEVER_HOLDS.at(literal.span, message, "write", quote(possible))
        if facts.firm and (size := text_length(literal.value)) > facts.high:
            message = f"{verdict}: {subject} has at most {facts.high:.0f} characters, not {size}"
            return Caution.NEVER_HOLDS.at(literal.span, message, "check the length")
        return None

    def _impossible_range(self, node: Node) -> Diagnostic | None:
        a, b = (self._facts[arg] for arg in node.args)
        if node.value in _ORDERS:
            possible = any(_ORDERS[node.value](x, y) for x in a[:2] for y in b[:2])
        else:
            possible = a.low <= b.high and b.low <= a.high
        varying = [
            (arg, facts)
            for arg, facts in zip(node.args, (a, b), strict=True)
            if facts.low < facts.high
        ]
        if possible or not varying or not (a.firm and b.firm):
            return None
        value, facts = varying[0]
        verdict = "never FALSE" if node.value == "!=" else "never TRUE"
        message = (
            f"this comparison is {verdict}: "
            f"{clip(self._text(value), 40)} is from {facts.low} to {facts.high}"
        )
        hint = "FINDSTRING gives 0 when it finds nothing" if value.op == "FINDSTRING" else None
        return Caution.NEVER_HOLDS.at(node.span, message, hint)
