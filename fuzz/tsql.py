"""Texts between NULs, as T-SQL. Each must run, or raise one of our own errors."""

import re
from contextlib import suppress
from functools import partial
from pathlib import Path

import ssisexpr
from ssisexpr import tsql
from ssisexpr.sqltext.tokens import RESERVED
from ssisexpr.tsql.binder.builtins.declaration import AGGREGATES, SCALARS, WINDOWS
from tests.tsql.test_cases import CASES, read_cases

WORDS = [*sorted(RESERVED), *SCALARS, *AGGREGATES, *WINDOWS, *"()[],.;'+-*/%=<>?", "\nGO\n", "/*"]
WORDS += ["NULL", "''", "N'é'", "0", "-1", "2147483648", "1.5", "1e0", "0x", "@v", "#t", "(max)"]
WORDS += ["i", "d", "m", "f", "b", "s", "u", "dt", "da", "bit", "time", "datetimeoffset", "text"]
_PIECE = re.compile(r"N?'(?:[^']|'')*'|[\w@#$]+|[^\s\0]")


def seeds():
    """A third of the statements of the cases, many to a seed, as each run makes a database."""
    steps = [step for case in read_cases() for step in case.values[0]]
    texts = [
        re.sub(r"^\d+ ", "", text) for word, text in steps if word in ("run", "query", "error")
    ]
    for start in range(0, len(texts), 72):
        yield "\0".join(texts[start : start + 72 : 3]).encode()


def mutate(data, rng):
    text = data.decode(errors="replace")
    for _ in range(1 + text.count("\0")):
        pieces = list(_PIECE.finditer(text))
        if not pieces:
            break
        chosen = rng.choice(pieces)
        other = rng.choice([rng.choice(WORDS), rng.choice(WORDS[-25:]), rng.choice(pieces)[0], ""])
        kept = chosen[0] if rng.random() < 0.2 else ""
        text = f"{text[: chosen.start()]} {other} {kept}{text[chosen.end() :]}"
    return text.encode()


def _own_errors_only(work):
    try:
        work()
    except ssisexpr.Error as error:
        if "the form of this statement" in str(error):  # DuckDB refused what we printed
            raise AssertionError(str(error)) from error


def run(data):
    with ssisexpr.Database() as db:
        for name in ("shop.sql", "values.sql"):
            db.execute(Path(CASES, name))
        session = db.session()
        for text in data.decode(errors="replace").split("\0"):
            with suppress(ssisexpr.LimitError):
                tsql.inspect(text)
            with db.deadline(1):
                _own_errors_only(partial(session.run, text))
        session.close()
        for name in db.tables():
            _own_errors_only(partial(db.query, f"SELECT * FROM {name.quoted}"))
