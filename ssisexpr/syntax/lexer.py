"""Splits an expression into tokens.

A slip whose meaning is plain, such as `=` for `==`, gives the token that was meant as well as a
diagnostic, so that one pass finds the mistakes after it too.
"""

import re
from collections.abc import Callable

from ..dtypes.promotion import PLAIN
from ..dtypes.types import T, TypeId
from ..errors import Diagnostic, Span, clip
from ..limits import MAX_DIAGNOSTICS
from .literals import Literal, double_backslashes, quote, read_number, read_string
from .mistakes import Mistake
from .nodes import Token

WORD = r"[^\W\d][\w@$#]*+"
_PART = rf"(?:{WORD}|\[[^\[\]]++\])"
TOKEN = re.compile(
    rf"""[ \t\r\n]*+(?:
      (?P<national>[Nn]'(?:[^']|'')*+')
    | (?P<unmarked>(?:User|System|\$Package|\$Project)::{WORD})
    | (?P<name>{_PART}(?:[ ]*+\.[ ]*+{_PART})*+)
    | (?P<comment>/\*.*?(?:\*/|\Z)|//[^\n]*+)
    | (?P<placeholder>«[^«»]*+»|<<[\w ]++>>)
    | (?P<foreign><>|[=!]==|[<>!=][ ]++=|![<>]|=[<>]|:=|=(?!=)|[≠≤≥−–])
    | (?P<symbol>[<>=!]=|&&|\|\||[-+*/%<>!~&|^?:,()])
    | (?P<doubled>(?:"[^"\\]*+"){{2,}}+)
    | (?P<string>"(?:[^"\\]++|\\.)*+")
    | (?P<number>0[xX]\w*+|\.?[0-9](?:[eE][+-][0-9]|[\w.])*+)
    | (?P<variable>@\[[^\[\]]++\]|@[ ]*+(?:\$?{WORD}::)?{WORD})
    | (?P<lineage>\#[0-9]++|\#\{{(?:\[[^\[\]]*+\]|[^}}])*+\}})
    | (?P<quoted>'(?:[^']|'')*+'|[“”„][^“”"]*+[“”"]|[‘’][^‘’']*+[‘’']|@"[^"]*+")
    | (?P<other>.|\Z))""",
    re.VERBOSE | re.DOTALL,
)
_PARTS = re.compile(rf"\[([^\]]+)\]|({WORD})")
_IS_WORD = re.compile(WORD).fullmatch

_TERMINALS = {
    "OPEN": "(",
    "CLOSE": ")",
    "_COMMA": ",",
    "_QUESTION": "?",
    "_COLON": ":",
    "OR": "||",
    "AND": "&&",
    "BIT_OR": "|",
    "BIT_XOR": "^",
    "BIT_AND": "&",
    "EQUALITY": "== !=",
    "ORDER": "< > <= >=",
    "PLUS": "+",
    "MINUS": "-",
    "PRODUCT": "* / %",
    "PREFIX": "! ~",
}
TERMINAL_OF = {symbol: name for name, symbols in _TERMINALS.items() for symbol in symbols.split()}
TYPE_NAMES = frozenset(TypeId)
_BOOLEANS = {"TRUE": (True, PLAIN[T.BOOL]), "FALSE": (False, PLAIN[T.BOOL])}
_MEANT = {"<>": "!=", "===": "==", "!==": "!=", "!>": "<=", "!<": ">=", "=>": ">=", "=<": "<="}
_MEANT |= {"≠": "!=", "≤": "<=", "≥": ">=", "−": "-", "–": "-"}
_UNCLOSED = {'"': "text", "'": "text", "[": "name"}


def reference(name: str) -> str:
    """How to write the column `name`: in brackets unless it is a plain word."""
    plain = _IS_WORD(name) and name.upper() not in {"NULL", *_BOOLEANS, *TYPE_NAMES}
    return name if plain else f"[{name}]"


class Lexer:
    """The `tokens` and `mistakes` of `source`. It is `whole` unless a mistake stopped the reading.

    With `paths`, a backslash before a quote is taken as the end of a Windows path.
    """

    def __init__(self, source: str, *, paths: bool = False) -> None:
        self.source = source
        self.tokens: list[Token] = []
        self.mistakes: list[Diagnostic] = []
        self.whole = True
        self._paths = paths
        self._position = 0
        tokens, match = self.tokens, TOKEN.match
        while self.whole and (found := match(source, self._position)):
            kind = found.lastgroup or ""
            text, self._position = found[kind], found.end()
            span = Span(found.start(kind), self._position)
            if kind == "symbol":
                tokens.append(Token(TERMINAL_OF[text], text, span))
            elif text:
                _READERS[kind](self, text, span)
            else:
                break

    def _report(self, mistake: Diagnostic, *, fatal: bool = False) -> None:
        self.mistakes.append(mistake)
        self.whole = not fatal and len(self.mistakes) < MAX_DIAGNOSTICS

    def _name(self, text: str, span: Span) -> None:
        capitals = text.upper() if text.isascii() else text
        if capitals in _BOOLEANS:
            self.tokens.append(Token("LITERAL", text, span, _BOOLEANS[capitals]))
        elif capitals in TYPE_NAMES and self._expects_type():
            self.tokens.append(Token("TYPE", capitals, span))
        elif "." in text or "[" in text:
            name = ".".join(bracketed or word for bracketed, word in _PARTS.findall(text))
            self.tokens.append(Token("NAME", text, span, name))
        else:
            self.tokens.append(Token("NAME", text, span, text))

    def _expects_type(self) -> bool:
        """After `(`, unless that opens the arguments of a function: a column may be `dt_date`."""
        match self.tokens[-2:]:
            case [Token("NAME", value=function), Token("OPEN")]:
                return bool(function.upper() == "NULL")
            case [*_, Token("OPEN")]:
                return True
        return False

    def _lineage(self, text: str, span: Span) -> None:
        self.tokens.append(Token("NAME", text, span, text))

    def _variable(self, text: str, span: Span) -> None:
        written = text[2:-1] if text[1] == "[" else text[1:]
        name = written.strip()
        if name != written:
            message = "a variable's name cannot start or end with a space"
            self._report(Mistake.NAME_SYNTAX.at(span, message, "write", f"@[{name}]"))
        elif "::" in name and text[1] != "[":
            message = "a variable with a namespace needs brackets"
            self._report(Mistake.NAME_SYNTAX.at(span, message, "write", f"@[{name}]"))
        self.tokens.append(Token("VARIABLE", text, span, name))

    def _unmarked(self, text: str, span: Span) -> None:
        message = "a variable with a namespace needs @ and brackets"
        self._report(Mistake.NAME_SYNTAX.at(span, message, "write", f"@[{text}]"))
        self.tokens.append(Token("VARIABLE", text, span, text))

    def _literal(self, text: str, span: Span, literal: Literal | Diagnostic) -> None:
        if isinstance(literal, Diagnostic):
            self._report(literal)
            self.tokens.append(Token("LITERAL", text, span))
        else:
            self.tokens.append(Token("LITERAL", text, span, literal))

    def _number(self, text: str, span: Span) -> None:
        self._literal(text, span, read_number(text, span))

    def _string(self, text: str, span: Span) -> None:
        if not self._path(span.start):
            self._literal(text, span, read_string(text, span))

    def _path(self, start: int) -> bool:
        """Reads the text at `start` if its closing quote was escaped by mistake."""
        if not self._paths:
            return False
        text = self.source[start : self.source.find('"', start + 1) + 1]
        if (len(text) - 1 - len(text[:-1].rstrip("\\"))) % 2 == 0 or not text:
            return False
        self._position = start + len(text)
        span = Span(start, self._position)
        message = "the last backslash escapes the closing quote"
        fixed = double_backslashes(text)
        self._literal(
            text, span, Mistake.BAD_ESCAPE.at(span, message, "double each backslash", fixed)
        )
        return True

    def _quoted(self, text: str, span: Span) -> None:
        mark, inside = text[-1], text.lstrip("@Nn")[1:-1]
        fixed = quote(inside.replace(mark * 2, mark))
        messages = {"@": 'there is no @"..." text', '"': 'a quote inside text is written \\"'}
        message = messages.get(text[0], "text needs straight double quotes")
        self._report(Mistake.QUOTES.at(span, message, "write", fixed))
        literal = read_string(fixed, span)
        self.tokens.append(
            Token("LITERAL", text, span, None if isinstance(literal, Diagnostic) else literal)
        )

    _national = _doubled = _quoted

    def _foreign(self, text: str, span: Span) -> None:
        meant = _MEANT.get(text) or text.replace(" ", "")
        if text == ":=" or (text == "=" and not self.tokens):
            self._assignment(text, span)
            return
        if text == "=":
            meant = "=="
            self._report(
                Mistake.SINGLE_EQUALS.at(span, "= is not an operator", "compare with", meant)
            )
        else:
            message = f"{clip(text)} is not an operator"
            self._report(Mistake.FOREIGN_OPERATOR.at(span, message, "write", meant))
        self.tokens.append(Token(TERMINAL_OF[meant], meant, span))

    def _assignment(self, text: str, span: Span) -> None:
        if text == "=":
            message = "an expression does not start with ="
            self._report(Mistake.SINGLE_EQUALS.at(span, message, "leave it out", ""))
        else:
            message = "an expression gives a value, and cannot assign one"
            hint = "keep only what follows :="
            self._report(Mistake.ASSIGNMENT.at(span, message, hint), fatal=True)

    def _comment(self, text: str, span: Span) -> None:
        self._report(Mistake.COMMENT.at(span, "expressions have no comments", "remove it", ""))

    def _placeholder(self, text: str, span: Span) -> None:
        message = f"{clip(text)} is a placeholder from the editor"
        self._literal(text, span, Mistake.PLACEHOLDER.at(span, message, "put a value in its place"))

    def _other(self, text: str, span: Span) -> None:
        if text == '"' and self._path(span.start):
            return
        if self.source.startswith("@[", span.start):
            text = "["
        if text in _UNCLOSED:
            closing = "]" if text == "[" else '"'
            message = f"this {_UNCLOSED[text]} is not closed"
            rest = Span(span.start, len(self.source))
            self._report(Mistake.UNCLOSED.at(rest, message, f"end it with {closing}"), fatal=True)
        elif text.isspace() or not text.isprintable():
            message = f"the invisible character U+{ord(text):04X} has no meaning here"
            self._report(Mistake.STRAY_CHARACTER.at(span, message, "use a plain space", " "))
        elif text == ";":
            hint, fixed = "separate arguments with a comma", ","
            if self.source[span.end :].strip():
                self.tokens.append(Token("_COMMA", fixed, span))
            else:
                hint, fixed = "leave it out", ""
            self._report(Mistake.STRAY_CHARACTER.at(span, "; has no meaning here", hint, fixed))
        else:
            hint = "text goes in double quotes, and an unusual column name in [brackets]"
            message = f"{text} has no meaning here"
            self._report(Mistake.STRAY_CHARACTER.at(span, message, hint), fatal=True)


_READERS: dict[str, Callable[[Lexer, str, Span], None]] = {
    kind: getattr(Lexer, f"_{kind}") for kind in TOKEN.groupindex if kind != "symbol"
}
