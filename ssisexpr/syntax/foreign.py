"""Reads what people write who come from SQL and C#, in order to say it in SSIS's way."""

from collections.abc import Callable
from functools import cache

from ..errors import Diagnostic, Edit, Span
from ..limits import MAX_DIAGNOSTICS
from . import foreign_table
from .builder import Builder, Grammar, Parts, spanning
from .foreign_types import ssis_type_for
from .foreign_words import Retagger
from .lexer import Lexer
from .literals import quote
from .mistakes import Mistake, edited
from .nodes import Syntax, bottom_up


def read_foreign(lexer: Lexer) -> tuple[Syntax | None, list[Diagnostic]]:
    """As `parser.read`, for tokens that the grammar has refused."""
    retagged = Retagger(lexer.source, lexer.tokens)
    mistakes = [*lexer.mistakes, *retagged.mistakes][:MAX_DIAGNOSTICS]
    tree = _grammar().parse(retagged.tokens)
    if isinstance(tree, Diagnostic):
        return None, [*mistakes, tree]
    nodes = list(bottom_up(tree))
    enclosed = {tree, *(a for node in nodes if node.kind in ("group", "call") for a in node.args)}
    for node in nodes:
        if node.kind == "mistake" and node.value and len(mistakes) < MAX_DIAGNOSTICS:
            mistakes.append(node.value(_Form(lexer.source, node, mistakes, node in enclosed)))
    return tree, mistakes


@cache
def _grammar() -> Grammar:
    return Grammar(_ForeignBuilder(), foreign_table)


class _Form:
    """A foreign form, whose parts have their own mistakes already fixed."""

    def __init__(self, source: str, node: Syntax, inner: list[Diagnostic], enclosed: bool) -> None:
        self._span = node.span
        self._enclosed = enclosed
        self.texts = [edited(source, inner, arg.span) for arg in node.args]
        self._kinds = [arg.kind for arg in node.args]

    def parts(self, *loose_kinds: str) -> list[str]:
        """The texts, with parentheses around the kinds of node that would otherwise come apart."""
        pairs = zip(self.texts, self._kinds, strict=True)
        return [f"({text})" if kind in loose_kinds else text for text, kind in pairs]

    @property
    def tight(self) -> list[str]:
        return self.parts("chain", "conditional")

    def infix(self, text: str) -> str:
        return text if self._enclosed else f"({text})"

    def report(self, mistake: Mistake, at: Span, message: str, fixed: str) -> Diagnostic:
        return mistake.at(at, message, "write", Edit(self._span, fixed))


def _mistake(span: Span, args: Parts, diagnose: Callable[[_Form], Diagnostic]) -> Syntax:
    return Syntax("mistake", span, "", args, diagnose)


class _ForeignBuilder(Builder):
    """One method for each named rule of foreign.lark."""

    def not_word(self, parts: Parts) -> Syntax:
        word, operand = parts

        def diagnose(form: _Form) -> Diagnostic:
            message, fixed = "NOT is not an operator", f"!{form.tight[0]}"
            return form.report(Mistake.FOREIGN_OPERATOR, word.span, message, fixed)

        return _mistake(spanning(word, operand), [operand], diagnose)

    def plus(self, parts: Parts) -> Syntax:
        sign, operand = parts
        found = Mistake.FOREIGN_OPERATOR.at(
            sign.span, "+ needs a value on its left", "remove it", ""
        )
        return _mistake(spanning(sign, operand), [operand], lambda _: found)

    def coalesce(self, parts: Parts) -> Syntax:
        value, fallback = parts

        def diagnose(form: _Form) -> Diagnostic:
            message, fixed = "?? is not an operator", f"REPLACENULL({', '.join(form.texts)})"
            return form.report(Mistake.FOREIGN_OPERATOR, spanning(value, fallback), message, fixed)

        return _mistake(spanning(value, fallback), list(parts), diagnose)

    def is_null(self, parts: Parts) -> Syntax:
        operand, words = parts

        def diagnose(form: _Form) -> Diagnostic:
            fixed = f"{'!' * words.value}ISNULL({form.texts[0]})"
            return form.report(Mistake.FOREIGN_SYNTAX, words.span, "there is no IS NULL", fixed)

        return _mistake(spanning(operand, words), [operand], diagnose)

    def in_list(self, parts: Parts) -> Syntax:
        operand, word, _, items, closing = parts

        def diagnose(form: _Form) -> Diagnostic:
            value, *choices = form.tight
            test, joint = ("!=", " && ") if word.value else ("==", " || ")
            fixed = form.infix(joint.join(f"{value} {test} {choice}" for choice in choices))
            return form.report(Mistake.FOREIGN_SYNTAX, word.span, "there is no IN", fixed)

        return _mistake(spanning(operand, closing), [operand, *items], diagnose)

    def between(self, parts: Parts) -> Syntax:
        operand, word, low, _, high = parts

        def diagnose(form: _Form) -> Diagnostic:
            shape = "{0} < {1} || {0} > {2}" if word.value else "{0} >= {1} && {0} <= {2}"
            fixed = form.infix(shape.format(*form.tight))
            return form.report(Mistake.FOREIGN_SYNTAX, word.span, "there is no BETWEEN", fixed)

        return _mistake(spanning(operand, high), [operand, low, high], diagnose)

    def like(self, parts: Parts) -> Syntax:
        operand, word, pattern = parts

        def diagnose(form: _Form) -> Diagnostic:
            message = "there is no LIKE"
            text = pattern.value[0] if pattern.kind == "literal" else None
            if (
                not isinstance(text, str)
                or set(text.strip("%")) & set("%_[")
                or not text.strip("%")
            ):
                hint = "match with LEFT, RIGHT and FINDSTRING"
                return Mistake.FOREIGN_SYNTAX.at(word.span, message, hint)
            value, piece, size = form.texts[0], quote(text.strip("%")), len(text.strip("%"))
            test = "!=" if word.value else "=="
            fixed = {
                (True, True): f"FINDSTRING({value}, {piece}, 1) {'==' if word.value else '>'} 0",
                (True, False): f"RIGHT({value}, {size}) {test} {piece}",
                (False, True): f"LEFT({value}, {size}) {test} {piece}",
                (False, False): f"{form.tight[0]} {test} {piece}",
            }[text.startswith("%"), text.endswith("%")]
            return form.report(Mistake.FOREIGN_SYNTAX, word.span, message, form.infix(fixed))

        return _mistake(spanning(operand, pattern), [operand, pattern], diagnose)

    def case(self, parts: Parts) -> Syntax:
        word, *subject, arms, otherwise, end = parts

        def diagnose(form: _Form) -> Diagnostic:
            texts = form.parts("conditional")[len(subject) :] + ["NULL"] * (not otherwise)
            tests = texts[:-1:2]
            if subject:
                tests = [f"{form.tight[0]} == {choice}" for choice in form.tight[1 : len(arms) : 2]]
            choices = (f"{test} ? {then} : " for test, then in zip(tests, texts[1::2], strict=True))
            fixed = form.infix("".join(choices) + texts[-1])
            return form.report(Mistake.FOREIGN_SYNTAX, word.span, "there is no CASE", fixed)

        return _mistake(spanning(word, end), [*subject, *arms, *otherwise], diagnose)

    case_of = case

    def cast_as(self, parts: Parts) -> Syntax:
        word, _, operand, as_type, closing = parts

        def diagnose(form: _Form) -> Diagnostic:
            message = "a cast stands before its value"
            if (meant := ssis_type_for(as_type.text[len("AS") :])) is None:
                return Mistake.FOREIGN_SYNTAX.at(word.span, message, "write it like (DT_I4)value")
            return form.report(
                Mistake.FOREIGN_SYNTAX, word.span, message, f"({meant}){form.tight[0]}"
            )

        return _mistake(spanning(word, closing), [operand], diagnose)
