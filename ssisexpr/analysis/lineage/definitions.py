"""The tables, views and procedures that SQL creates."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from ...errors import Error
from ...sqltext.batches import cut_batches
from ...sqltext.names import name_at
from ...sqltext.statements import comma_list, cut_statements, group_at, module_at, outermost
from ...sqltext.tokens import Tokens, word_at
from .catalogue import Catalogue, Module, ServerScope
from .graph import DataStore
from .parsing import literal_sql

_NOT_COLUMNS = ("CONSTRAINT", "PRIMARY", "UNIQUE", "FOREIGN", "CHECK", "INDEX", "KEY", "PERIOD")
_SELF_FILLED = {"IDENTITY", "ROWVERSION", "GENERATED"}


def statements_of(script: str) -> Iterator[list[Tokens]]:
    """The statements of each batch."""
    return (cut_statements(batch.tokens[:-1]) for batch in cut_batches(script))


def learn_definitions(catalogue: Catalogue, server: ServerScope, script: str) -> None:
    """Read them before any other SQL, since one package may use what another creates."""
    lower = script.lower()
    if "create" not in lower and "alter" not in lower:
        return
    with suppress(Error):
        for statement in (each for batch in statements_of(script) for each in batch):
            if statement[0].word == "USE":
                server = replace(server, database=name_at(statement, 1).parts[-1])
            elif at := module_at(statement):
                _learn_module(catalogue, server, script, statement, at)
            elif (statement[0].word, word_at(statement, 1)) == ("CREATE", "TABLE"):
                name, _, after = name_at(statement, 2)
                if not name[-1].startswith("#"):
                    declare_columns(catalogue.table(server, name), statement, after)
            elif statement[0].word in ("EXEC", "EXECUTE") and (inner := literal_sql(statement)):
                learn_definitions(catalogue, server, inner)


def declare_columns(store: DataStore, statement: Tokens, at: int) -> None:
    """`at` is where the list of columns starts."""
    columns = [each for each in group_at(statement, at) if each[0].word not in _NOT_COLUMNS]
    if columns:
        store.columns = [column[0].text for column in columns]
        store.declared = [
            column[0].text
            for column in columns
            if word_at(column, 1) != "AS" and not _SELF_FILLED & {each.word for each in column[1:]}
        ]
    for name in (column[0].text for column in columns if word_at(column, 1) == "AS"):
        store.column(name).gap = f"{name} is a computed column of {store.name}"


def _learn_module(
    catalogue: Catalogue, server: ServerScope, script: str, statement: Tokens, at: int
) -> None:
    name, _, after = name_at(statement, at + 1)
    body = len(statement)
    for position, word in outermost(statement):
        before = statement[position - 1]
        if word == "AS" and before.kind != "variable" and before.word not in ("EXEC", "EXECUTE"):
            body = position
            break
    listed = group_at(statement, after) or comma_list(statement[after:body])
    if statement[at].word == "VIEW":
        known, names = catalogue.views, [each[0].text for each in group_at(statement, after)]
    elif statement[at].word in ("PROC", "PROCEDURE"):
        known, names = catalogue.procedures, [e[0].text for e in listed if e[0].kind == "variable"]
    else:
        return
    module = Module(server, script, tuple(names), statement[body + 1 :])
    known[server.key(name)].setdefault(tuple(token.text for token in statement[after:]), module)
