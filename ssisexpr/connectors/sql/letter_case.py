"""Gives the names that were in brackets the letter case that they have in a PostgreSQL database."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import field
from functools import cache

from ...dataclass import dataclass
from ...errors import UnsupportedError, show
from ...sqltext.brackets import bracketed_names, double_quoted, folded
from ...sqltext.names import DottedName, name_at
from ...sqltext.tokens import Token, edited, tokenize, word_at, word_set
from ..names import listed
from .database import Database
from .servers import PostgreSql

_BEFORE_A_TABLE = word_set("FROM JOIN INTO UPDATE TABLE TRUNCATE USING REFERENCES VIEW")
_BEFORE_THE_NAME = word_set("IF NOT EXISTS ONLY LATERAL TABLE")
_QUERY_STARTS = word_set("SELECT WITH VALUES INSERT UPDATE DELETE")
_SET_OPERATORS = word_set("UNION EXCEPT INTERSECT")
_AFTER_THE_TABLES = word_set(
    "WHERE GROUP HAVING ORDER LIMIT OFFSET WINDOW RETURNING SET VALUES SELECT WHEN ADD ALTER DROP"
)
_NO_ALIASES = _AFTER_THE_TABLES | word_set("NATURAL FOR DEFAULT CASCADE RESTART OVERRIDING")


@dataclass
class _Table:
    """A table that a statement names. `columns` is None where the database does not have it."""

    label: str  # its alias or else its name, as it is sent
    columns: Collection[str] | None = None


@dataclass
class _Scope:
    """One query, or the part of a statement that is outside its queries."""

    outer: _Scope | None = None
    tables: list[_Table] = field(default_factory=list)

    def outwards(self) -> Iterator[_Scope]:
        scope: _Scope | None = self
        while scope:
            yield scope
            scope = scope.outer


@dataclass
class _Level:
    """What stands between two parentheses."""

    scope: _Scope
    is_query: bool = True  # or else its FROM is a function's, as in EXTRACT
    lists_tables: bool = False
    assigns: bool = False  # within SET
    is_source: bool = False  # a query in the place of a table


def in_real_case(statement: str, written: str, database: Database) -> str:
    """`statement` is one of those that `prepare` made of the text `written`."""
    if not isinstance(database.server, PostgreSql):
        return statement
    spellings = {folded(each.text): each.text for each in bracketed_names(written)}
    return _Resolver(statement, spellings, database.server).resolved() if spellings else statement


class _Resolver:
    """A column is looked for in its own query's tables first, and then further out.

    One spelling for the whole text would let a subquery take the outer table's column in silence.
    """

    def __init__(self, sql: str, spellings: dict[str, str], server: PostgreSql) -> None:
        self._sql, self._spellings, self._server = sql, spellings, server
        self._namesakes = cache(server.namesakes)
        self._tokens = tokenize(sql, "postgresql")
        self._real: dict[Token, str] = {}
        self._tables: list[_Table] = []
        self._columns: list[tuple[DottedName, _Scope]] = []
        self._aliases: set[str] = set()  # of columns, and not in brackets

    def resolved(self) -> str:
        self._read()
        for name, scope in self._columns:
            self._resolve_column(name, scope)
        edits = [(token.start, token.end, double_quoted(it)) for token, it in self._real.items()]
        return edited(self._sql, edits)

    def _read(self) -> None:
        tokens, levels, at = self._tokens, [_Level(_Scope())], 0
        is_index = "INDEX" in (word_at(tokens, 1), word_at(tokens, 2))
        wants_table, listed_table = False, None
        while at < len(tokens):
            token, level, after = tokens[at], levels[-1], at + 1
            word, before = token.word, word_at(tokens, at - 1)
            is_wanted, wants_table = wants_table, False
            owner, listed_table = listed_table, None
            if word == "(":
                if word_at(tokens, after) in _QUERY_STARTS:
                    levels.append(_Level(_Scope(level.scope), is_source=is_wanted))
                elif is_wanted and before != "USING":  # joins in parentheses
                    levels.append(_Level(level.scope, lists_tables=True))
                    wants_table = True
                else:
                    if before == "INSERT" and self._tables:  # of a MERGE
                        owner = self._tables[0]
                    scope = _Scope(None, [owner]) if owner else level.scope
                    levels.append(_Level(scope, is_query=False))
            elif word == ")" and len(levels) > 1:
                if levels.pop().is_source:
                    label, after = self._alias(after)
                    levels[-1].scope.tables.append(_Table(label))
            elif is_wanted and word in _BEFORE_THE_NAME:
                wants_table = True
            elif is_wanted and token.is_name and word not in _AFTER_THE_TABLES:
                listed_table, after = self._read_table(name_at(tokens, at))
                level.scope.tables.append(listed_table)
            elif word in _SET_OPERATORS or (word == "SELECT" and level.scope.tables):
                level.scope, level.lists_tables = _Scope(level.scope.outer), False
            elif word in _BEFORE_A_TABLE or (is_index and word == "ON"):
                if (level.is_query and before != "DISTINCT") or word == "REFERENCES":
                    wants_table, level.assigns = True, False
                    level.lists_tables = word not in ("REFERENCES", "INTO", "UPDATE")
            elif word in _AFTER_THE_TABLES:
                level.lists_tables &= word == "WHEN"
                level.assigns = word == "SET" or (level.assigns and word == "WHEN")
            elif word == ",":
                wants_table = level.lists_tables
            elif token.is_name:
                name, scope = name_at(tokens, at), level.scope
                if level.assigns and before in ("SET", ",") and word_at(tokens, name.after) == "=":
                    scope = _Scope(None, scope.tables[:1])
                if before == "AS" and not self._was_bracketed(token):
                    self._aliases.add(self._sent(token))
                self._columns.append((name, scope))
                after = name.after
            at = after

    def _parts(self, name: DottedName) -> list[Token]:
        return [token for token in self._tokens[name.first : name.after] if token.is_name]

    def _was_bracketed(self, token: Token) -> bool:
        return token.kind == "quoted" and token.text in self._spellings

    def _sent(self, token: Token) -> str:
        return self._real.get(token, token.text if token.kind == "quoted" else folded(token.text))

    def _matches(self, token: Token, names: Collection[str]) -> list[str]:
        if not self._was_bracketed(token):
            return [name for name in names if name == self._sent(token)]
        if (exact := self._spellings[token.text]) in names:
            return [exact]
        return [name for name in set(names) if name.lower() == exact.lower()]

    def _choose(self, token: Token, found: Collection[str]) -> bool:
        """Whether there is any."""
        if len(found := sorted(set(found))) > 1:
            message = f"the name {show(self._spellings[token.text])} could be {listed(found)}"
            hint = "qualify it with its table, or put the name in double quotes"
            raise UnsupportedError(message, code="cannot-prepare", hint=hint)
        if found and self._was_bracketed(token):
            self._real[token] = found[0]
        return bool(found)

    def _choose_schema(self, token: Token) -> str:
        if self._was_bracketed(token):
            self._choose(token, self._matches(token, self._server.schema_names()))
        return self._sent(token)

    def _read_table(self, name: DottedName) -> tuple[_Table, int]:
        *owners, last = self._parts(name)
        schema = self._choose_schema(owners[-1]) if owners else None
        known = {
            each.name: each.columns
            for each in self._namesakes(last.text)
            if (each.schema == schema if schema else each.is_visible)
        }
        self._choose(last, self._matches(last, known))
        label, after = self._alias(name.after)
        self._tables.append(_Table(label or self._sent(last), known.get(self._sent(last))))
        return self._tables[-1], after

    def _alias(self, at: int) -> tuple[str, int]:
        """The alias that starts at a token, if one does, and where the statement goes on."""
        own = at + (word_at(self._tokens, at) == "AS")
        for token in self._tokens[own : own + 1]:
            if token.is_identifier and token.word not in _NO_ALIASES:
                return self._sent(token), own + 1
        return "", at

    def _resolve_column(self, name: DottedName, scope: _Scope) -> None:
        parts = self._parts(name)
        column = parts.pop() if name.parts[-1] else None  # none in `t.*`
        candidates = [each.tables for each in scope.outwards()]
        if len(parts) > 1:
            self._choose_schema(parts[-2])
        if parts:
            for tables in candidates:
                if self._choose(parts[-1], self._matches(parts[-1], [t.label for t in tables])):
                    candidates = [[t for t in tables if t.label == self._sent(parts[-1])]]
                    break
        if not (column and self._was_bracketed(column)) or word_at(self._tokens, name.after) == "(":
            return
        for tables in candidates:
            if self._choose(column, self._columns_like(column, tables)):
                return
            if any(table.columns is None for table in tables):
                break
        # It is an alias, a new column, or one that comes out of a subquery.
        found = self._columns_like(column, self._tables)
        self._choose(column, found + self._matches(column, self._aliases))

    def _columns_like(self, token: Token, tables: list[_Table]) -> list[str]:
        return [name for table in tables for name in self._matches(token, table.columns or ())]
