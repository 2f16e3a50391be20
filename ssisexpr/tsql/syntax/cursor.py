"""Reading a batch's tokens, and finding where an expression or a query ends."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import TypeVar

from ... import limits
from ...errors import Error, SqlError, show
from ...sqltext.batches import RawBatch, UnsupportedSqlError
from ...sqltext.names import name_at
from ...sqltext.statements import STATEMENT_WORDS
from ...sqltext.tokens import Token, word_set
from ..problems import too_complex, unsupported
from ..types import MAX
from .tree import Name, TypeName

Item = TypeVar("Item")

CONSTANTS = frozenset({"integer", "decimal", "float", "money", "binary", "text", "unicode"})
_QUERY_ENDS = STATEMENT_WORDS | {")", "OPTION", "WITH"}
_PREFIXES = frozenset({"+", "-", "~", "NOT", "EXISTS", "ALL", "ANY", "SOME"})
_INFIXES = word_set("""
    + - * / % & | ^ = <> != < > <= >= !< !> . AND OR IS IN LIKE BETWEEN ESCAPE COLLATE OVER
""")
_CLOSERS = {"(": ")", "CASE": "END", "{": "}"}


def unreadable(token: Token) -> Error:
    where = "at the end of the batch" if token.kind == "end" else f"near {show(token.text)}"
    message = f"the SQL {where} has a syntax error, or syntax that is not supported"
    return UnsupportedSqlError(message, token.line)


def checked_name(parts: Name) -> Name:
    if len(parts) > 3:
        raise unsupported(f"the linked server in {show('.'.join(parts))}")
    if any(len(part) > 128 for part in parts):
        raise SqlError(103, "An identifier is too long. The maximum length is 128.", severity=15)
    return parts


class Cursor:
    def __init__(self, batch: RawBatch) -> None:
        self.batch = batch
        self.tokens = batch.tokens
        self.at = 0
        self.reads_uncommitted = False  # a NOLOCK was met in the present statement

    @staticmethod
    def over(tokens: list[Token]) -> Cursor:
        """A cursor on some of a batch's tokens. It does not have their script."""
        end = tokens[-1]._replace(kind="end", text="", word="")
        return Cursor(RawBatch("", 0, end.line, [*tokens, end], 1))

    @property
    def token(self) -> Token:
        return self.tokens[self.at]

    @property
    def word(self) -> str:
        return self.tokens[self.at].word

    @property
    def at_end(self) -> bool:
        return self.token.kind == "end"

    @property
    def at_statement_end(self) -> bool:
        return self.at_end or self.word in STATEMENT_WORDS

    def peek(self, ahead: int = 1) -> Token:
        return self.tokens[min(self.at + ahead, len(self.tokens) - 1)]

    def take(self) -> Token:
        if self.at_end:
            raise unreadable(self.token)
        self.at += 1
        return self.tokens[self.at - 1]

    def sees(self, *words: str) -> bool:
        if self.tokens[self.at].word != words[0]:
            return False
        return all(self.peek(ahead).word == word for ahead, word in enumerate(words))

    def accept(self, *words: str) -> bool:
        """Takes `words` if they all come next."""
        if found := self.sees(*words):
            self.at += len(words)
        return found

    def accept_any(self, *words: str) -> str:
        return self.take().word if self.word in words else ""

    def expect(self, *words: str) -> None:
        if not self.accept(*words):
            raise unreadable(self.token)

    def expect_any(self, *words: str) -> str:
        if self.word not in words:
            raise unreadable(self.token)
        return self.take().word

    def each(self, read: Callable[[Cursor], Item]) -> tuple[Item, ...]:
        """One or more items with commas between them."""
        items = [read(self)]
        while self.accept(","):
            items.append(read(self))
        return tuple(items)

    def each_in_parentheses(self, read: Callable[[Cursor], Item]) -> tuple[Item, ...]:
        self.expect("(")
        items = self.each(read)
        self.expect(")")
        return items

    def name(self) -> str:
        if not self.token.is_identifier:
            raise unreadable(self.token)
        return checked_name((self.take().text,))[0]

    def optional_names(self) -> tuple[str, ...]:
        """A list of columns in parentheses, if one comes next."""
        if self.word != "(" or not self.peek().is_identifier:
            return ()
        return self.each_in_parentheses(Cursor.name)

    def variable(self) -> str:
        if self.token.kind != "variable":
            raise unreadable(self.token)
        return self.take().text.lower()

    def dotted_name(self) -> Name:
        if self.token.kind == "variable":
            return (self.variable(),)
        while self.word == ".":  # leading parts that are left out
            self.at += 1
        parts, _, after = name_at(self.tokens, self.at)
        self.name()
        while (
            self.at < after or not parts[-1]
        ):  # each part must be an identifier, and the last given
            if not self.accept("."):
                self.name()
        return parts

    def object_name(self) -> Name:
        return checked_name(self.dotted_name())

    def integer(self) -> int:
        sign = -1 if self.accept_any("-", "+") == "-" else 1
        if self.token.kind != "integer" or len(self.token.text) > 38:
            raise unreadable(self.token)
        return sign * int(self.take().text)

    def type_name(self) -> TypeName:
        name: Name
        if self.accept("DOUBLE", "PRECISION"):
            name = ("float",)
        else:
            name = self.object_name()
            if self.accept("VARYING"):
                name = (f"{name[-1]} varying",)
        if self.word != "(" or self.peek().word == "SELECT":
            return TypeName(name)
        if name[-1].lower() == "xml":  # its schema collection
            self.skip()
            return TypeName(name)
        return TypeName(name, self.each_in_parentheses(Cursor._size))

    def _size(self) -> int:
        return MAX if self.accept("MAX") else abs(self.integer())

    def text(self, start: int) -> str:
        """The script from the token at `start` to the last one taken."""
        return self.batch.script[self.tokens[start].start : self.tokens[self.at - 1].end]

    def skip(self) -> None:
        """Passes one token, or all up to the parenthesis, brace or END that closes it."""
        closers: list[str] = []
        while True:
            word = self.take().word
            if word in _CLOSERS:
                closers.append(_CLOSERS[word])
                if len(closers) > limits.MAX_SQL_NESTING:
                    raise too_complex(f"it nests more than {limits.MAX_SQL_NESTING} levels deep")
            elif closers and word == closers[-1]:
                closers.pop()
            if not closers:
                return

    def skip_statement(self) -> None:
        while not self.at_statement_end:
            self.skip()

    def cut_expression(self) -> list[Token]:
        """Takes operands for as long as operators join them."""
        start = self.at
        while True:
            while self.word in _PREFIXES or self.word in (".", "=", ">"):  # `a..b`, and `> =`
                self.at += 1
            operand = self.token
            is_statement = operand.word in STATEMENT_WORDS and not self.sees("UPDATE", "(")
            if is_statement or operand.word in (")", ","):
                raise unreadable(operand)
            self.skip()
            is_callable = operand.kind not in CONSTANTS and operand.kind not in (
                "variable",
                "symbol",
            )
            if is_callable and self.word == "(" and operand.word not in ("NULL", "CASE"):
                self.skip()
            if self.word == "NOT" and self.peek().word in ("IN", "LIKE", "BETWEEN"):
                self.at += 1
            joined = (
                self.accept("IS", "DISTINCT", "FROM")
                or self.accept("IS", "NOT", "DISTINCT", "FROM")
                or self.accept("AT", "TIME", "ZONE")
                or (operand.word == "NEXT" and self.accept("VALUE", "FOR"))
            )
            if not joined and not self.accept_any(*_INFIXES):
                return self.tokens[start : self.at]

    def cut_query(self, until: Collection[str] = ()) -> list[Token]:
        """Takes a query, or the rest of one, up to the next statement or a word of `until`."""
        start = self.at
        while not self.at_end and self.word not in until:
            if self.word in _QUERY_ENDS and self.at > start and not self._continues_query():
                break
            self.skip()
        return self.tokens[start : self.at]

    def _continues_query(self) -> bool:
        before, after = self.tokens[self.at - 1].word, self.peek().word
        match self.word:
            case "SELECT":
                if before == "ALL":
                    return self.tokens[self.at - 2].word != "SYSTEM_TIME"
                return before in ("UNION", "EXCEPT", "INTERSECT")
            case "UPDATE":
                return after == "("
            case "WITH":
                return after in ("(", "TIES", "ROLLUP", "CUBE")
            case "FETCH":
                return before in ("ROW", "ROWS")
            case "MERGE":
                return after == "JOIN"
        return False
