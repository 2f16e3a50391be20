"""Finds SQL's keywords, and names and types that lack their spelling, among the tokens.

SSIS reserves none of these words, and a column may be called `End` or `Case`. So this is only for
an expression that has failed to parse, and a word counts only where no name could stand.
"""

from ..errors import Diagnostic, Span, clip
from .builder import STARTS_OPERAND, spanning
from .foreign_types import ssis_type_for
from .lexer import TYPE_NAMES
from .mistakes import Mistake
from .nodes import Token

_ENDS_OPERAND = frozenset({"LITERAL", "NAME", "VARIABLE", "CLOSE", "END", "IS_NULL"})
_LOGIC = {"AND": "&&", "OR": "||"}
_NEGATABLE = ("IN", "LIKE", "BETWEEN")
_AFTER_OPERAND = {"WHEN": "_WHEN", "THEN": "_THEN", "ELSE": "_ELSE", "END": "END"}
_RESERVED = frozenset({*_LOGIC, *_NEGATABLE, "IS", "NOT", "AS", "WHEN", "THEN", "ELSE"})
_MOST_TOKENS_IN_A_TYPE = 12


class Retagger:
    """The `tokens` as foreign.lark wants them, and the `mistakes` that single tokens show."""

    def __init__(self, source: str, given: list[Token]) -> None:
        self.tokens: list[Token] = []
        self.mistakes: list[Diagnostic] = []
        self._source = source
        self._given = given
        self._at = 0
        self._cast_end: Token | None = None
        self._open_cases = 0
        self._open_betweens = 0
        while self._at < len(given):
            if self._previous in _ENDS_OPERAND:
                self._after_operand()
            else:
                self._before_operand()

    @property
    def _previous(self) -> str:
        """The type of the last token, where the end of a cast counts as a prefix."""
        if not self.tokens:
            return ""
        return "PREFIX" if self.tokens[-1] is self._cast_end else self.tokens[-1].type

    def _word(self, ahead: int = 0) -> str:
        token = self._peek(ahead)
        return token.text.upper() if token.type == "NAME" else ""

    def _peek(self, ahead: int = 0) -> Token:
        at = self._at + ahead
        return self._given[at] if at < len(self._given) else Token("", "", Span(0, 0))

    def _take(self, count: int, kind: str, value: object = None, text: str = "") -> Token:
        """Makes one token of the next `count`."""
        span = spanning(self._peek(), self._peek(count - 1))
        self.tokens.append(Token(kind, text or self._source[span.start : span.end], span, value))
        self._at += count
        return self.tokens[-1]

    def _keep(self) -> None:
        self.tokens.append(self._peek())
        self._at += 1

    def _after_operand(self) -> None:
        word, negated = self._word(), self._word() == "NOT"
        if word == "AND" and self._open_betweens:
            self._open_betweens -= 1
            self._take(1, word)
        elif word in _LOGIC:
            span = self._take(1, word, text=_LOGIC[word]).span
            message = f"{word} is not an operator"
            self.mistakes.append(Mistake.FOREIGN_OPERATOR.at(span, message, "write", _LOGIC[word]))
        elif word == "IS" and self._word(1 + (negated := self._word(1) == "NOT")) == "NULL":
            self._take(2 + negated, "IS_NULL", negated)
        elif (keyword := self._word(negated)) in _NEGATABLE:
            self._open_betweens += keyword == "BETWEEN"
            self._take(1 + negated, keyword, negated)
        elif word in _AFTER_OPERAND and self._open_cases:
            self._open_cases -= word == "END"
            self._take(1, _AFTER_OPERAND[word])
        elif word == "AS" and (count := self._tokens_before_close()):
            self._take(count, "AS_TYPE")
        elif self._peek().text == self._peek(1).text == "?":
            self._take(2, "_COALESCE")
        else:
            self._keep()

    def _before_operand(self) -> None:
        word, following = self._word(), self._peek(1).type
        if word == "WHEN" and self._previous == "CASE":
            self._take(1, "_WHEN")
        elif word == "NOT" and following in STARTS_OPERAND:
            self._take(1, "NOT")
        elif word == "CASE" and any(self._word(n) == "WHEN" for n in range(1, 50)):
            self._open_cases += 1
            self._take(1, "CASE")
        elif word in ("CAST", "TRY_CAST") and following == "OPEN":
            self._take(1, "CAST")
            self._keep()
        elif self._peek().type == "OPEN" and (count := self._tokens_of_cast()):
            self._cast(count)
        elif (count := self._words_of_name()) > 1:
            token = self._take(count, "NAME")
            token.value = token.text
            message, fixed = "a name with a space needs brackets", f"[{token.text}]"
            self.mistakes.append(Mistake.NAME_SYNTAX.at(token.span, message, "write", fixed))
        else:
            self._keep()

    def _tokens_before_close(self) -> int:
        """How many tokens, from this one on, come before the `)` that ends a type; 0 if none."""
        depth = 0
        for ahead in range(1, _MOST_TOKENS_IN_A_TYPE):
            depth += {"OPEN": 1, "CLOSE": -1}.get(self._peek(ahead).type, 0)
            if depth < 0:
                return ahead
        return 0

    def _tokens_of_cast(self) -> int:
        """At `(`, the tokens before the `)` if they look like a cast, such as `(int)x`; else 0."""
        count = self._tokens_before_close()
        if self._peek(1).type == "TYPE" or self._word(1) in TYPE_NAMES:
            return count
        is_named_alone = self._word(1) and self._peek(2).type in ("CLOSE", "_COMMA")
        is_known = ssis_type_for(self._word(1)) or self._word(1).startswith("DT_")
        before_operand = self._peek(count + 1).type in STARTS_OPERAND
        is_cast = before_operand and self._word(count + 1) not in {*_RESERVED, "END"}
        return count if is_cast and is_named_alone and is_known else 0

    def _cast(self, count: int) -> None:
        self._keep()
        name = self._take(1, "TYPE", text=self._peek().text.upper())
        if name.text not in TYPE_NAMES:
            meant = ssis_type_for(name.text) or f"DT_{name.text}"
            known = meant in TYPE_NAMES
            hint = (
                "in SSIS that is" if known else "the types are DT_I4, DT_WSTR, DT_DBDATE and so on"
            )
            message = f"{clip(self._source[name.span.start : name.span.end])} is not an SSIS type"
            edit = meant if known else None
            self.mistakes.append(Mistake.UNKNOWN_TYPE.at(name.span, message, hint, edit))
        for _ in range(count - 2):
            self._keep()
        self._cast_end = self._take(1, "CLOSE")

    def _words_of_name(self) -> int:
        """How many plain words follow one another here, as in `Unit Cost`."""
        stops = _RESERVED | ({"END"} if self._open_cases else set())
        count = 0
        while self._word(count).isidentifier() and not (count and self._word(count) in stops):
            count += 1
        return 0 if self._peek(count).type == "OPEN" else count
